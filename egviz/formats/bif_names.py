"""Names in BIF. Other programs read only plain words, so the user's own names travel in properties."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

_KEYWORDS = frozenset(
    {"default", "discrete", "network", "probability", "property", "table", "type", "variable"}
)
_SPELLED = {"<=": "le", "≤": "le", ">=": "ge", "≥": "ge", "<": "lt", ">": "gt", "+": "_plus", "–": "_to_"}
_PROPERTY = re.compile(r'property\s+egviz_(name|states)\s*=\s*"([^"]*)"\s*')


def plain_variables(names: Sequence[str]) -> list[str]:
    """Words that pgmpy and pyAgrum accept. pgmpy takes names that differ only in case for the same."""
    return _plain(names, r"[A-Za-z_][A-Za-z0-9_.-]*", "v", fold=True)


def plain_states(states: Sequence[str]) -> list[str]:
    return _plain(states, r"[A-Za-z_][A-Za-z0-9_.-]*|-?[0-9]{1,9}", "s", fold=False)


def _plain(names: Sequence[str], pattern: str, prefix: str, fold: bool) -> list[str]:
    def is_plain(word: str) -> bool:
        return bool(re.fullmatch(pattern, word)) and word not in _KEYWORDS

    def key(word: str) -> str:
        return word.lower() if fold else word

    owners = {key(name): name for name in reversed(names) if is_plain(name)}
    words = []
    for k, name in enumerate(names, 1):
        word = name if is_plain(name) else _in_ascii(name) or f"{prefix}{k}"
        if not is_plain(word):
            word = f"{prefix}_{word}"
        while owners.setdefault(key(word), name) != name:
            word += f"_{k}"
        words.append(word)
    return words


def _in_ascii(name: str) -> str:
    spelled = re.sub("|".join(map(re.escape, _SPELLED)), lambda match: _SPELLED[match[0]], name)
    letters = unicodedata.normalize("NFKD", spelled).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9.-]+", "_", letters).strip("_")


def name_property(kind: str, names: Iterable[str]) -> str:
    """The line that keeps a variable's `name` or its `states`, percent-encoded."""
    encoded = ",".join(quote(name, safe="") for name in names)
    return f'property egviz_{kind} = "{encoded}" ;'


def original_names(
    name: str, states: tuple[str, ...], statements: Iterable[str]
) -> tuple[str, tuple[str, ...]]:
    """A variable's name and states as they were before they were made plain."""
    for match in filter(None, map(_PROPERTY.fullmatch, statements)):
        kept = tuple(map(unquote, match[2].split(",")))
        if match[1] == "name":
            name = kept[0]
        elif len(kept) == len(set(kept)) == len(states):
            states = kept
    return name, states
