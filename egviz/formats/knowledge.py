"""Tetrad's knowledge files: tiers, and forbidden and required arrows."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path

from egviz.errors import EgvizError
from egviz.formats.files import MEGABYTE, read_bytes, require_size
from egviz.formats.foreign import model_text
from egviz.formats.graph_file import excerpt, line_error, require_edge_count, require_names
from egviz.graphs.knowledge import Knowledge, Pair

TITLE = "Knowledge file"
MAX_KNOWLEDGE_CHARACTERS = 2 * MEGABYTE
MAX_TIERS = 1_000
_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
_TIER = re.compile(r"(\d{1,9})([*-]{0,2})")
# Tetrad has no cap on parents, and takes this line for a comment.
_CAP = re.compile(r"^// *max_parents +(\d{1,9}) *$", re.MULTILINE)
_WORD = re.compile(r'"([^"]++)"(?![^\s,;])|“([^”]++)”|([^\s,;]++)')
_Lines = list[tuple[int, list[str]]]


def read_knowledge(path: str | Path, variables: Sequence[str] = ()) -> Knowledge:
    """The knowledge in the Tetrad file at `path`, where a name like `X*` means the `variables` it matches.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "k.txt").write_text("/knowledge\\naddtemporal\\n1 X*\\n2 Y")
    ...     egviz.read_knowledge(f"{folder}/k.txt", ["X1", "X2", "Y"]).tiers
    (('X1', 'X2'), ('Y',))
    """
    return parse_knowledge(read_bytes(path), variables)


def is_knowledge(text: str) -> bool:
    return bool(
        re.match(rf"(?:\s++|(?://|#)[^\n]*+)*+(?:/knowledge|{'|'.join(_SECTIONS)})\s*?$", text, re.I | re.M)
    )


def parse_knowledge(content: bytes | str, variables: Sequence[str] = ()) -> Knowledge:
    text = model_text(content)
    require_size(len(text), MAX_KNOWLEDGE_CHARACTERS, "The knowledge file")
    if not is_knowledge(text):
        raise EgvizError("This is not a Tetrad knowledge file, which begins with the line /knowledge.")
    sections = _sections(text)
    # Tetrad writes a full stop for each space in a name.
    spelled = {name.replace(" ", "."): name for name in variables} | {name: name for name in variables}

    def expanded(words: Iterable[str]) -> list[str]:
        names = []
        for word in words:
            candidates = variables if "*" in word and word not in spelled else ()
            pattern = word.replace("[", "[[]").replace("?", "[?]")
            names += [name for name in candidates if fnmatchcase(name, pattern)] or [spelled.get(word, word)]
        return list(dict.fromkeys(names))

    def arrows(direct: _Lines, groups: _Lines) -> list[Pair]:
        for line, words in direct:
            if len(words) != 2:
                raise line_error(TITLE, line, f"expected two names but found {excerpt(' '.join(words))}")
        if len(groups) % 2:
            raise line_error(TITLE, groups[-1][0], "a group takes two lines, its tails and then its heads")
        ends = [(words[:1], words[1:]) for _, words in direct]
        ends += [(tails, heads) for (_, tails), (_, heads) in zip(groups[::2], groups[1::2], strict=True)]
        return _pairs((expanded(tails), expanded(heads)) for tails, heads in ends)

    numbered, marks = _tiers(sections["addtemporal"])
    tiers = [expanded(words) for words in numbered]
    # A tier marked "-" can cause only the next one.
    skipping = ((tiers[k], later) for k, mark in enumerate(marks) if "-" in mark for later in tiers[k + 2 :])
    cap = _CAP.search(text)
    return Knowledge(
        tiers=tiers,
        closed_tiers=[k for k, mark in enumerate(marks) if "*" in mark],
        forbidden=arrows(sections["forbiddirect"], sections["forbiddengroup"]) + _pairs(skipping),
        required=arrows(sections["requiredirect"], sections["requiredgroup"]),
        max_parents=int(cap[1]) if cap else None,
    )


def _sections(text: str) -> dict[str, _Lines]:
    sections: dict[str, _Lines] = {name: [] for name in _SECTIONS}
    current = ""
    for number, line in enumerate(text.split("\n"), 1):
        words = ["".join(found) for found in _WORD.findall(line)]
        heading = words[0].lower() if len(words) == 1 else ""
        if not words or heading == "/knowledge" or line.lstrip(" \t,;").startswith(("//", "#")):
            continue
        if any(word.startswith(('"', "“")) for word in words):
            raise line_error(TITLE, number, "a quotation mark is never closed")
        if heading in sections:
            current = heading
        elif not current:
            raise line_error(TITLE, number, f"expected {', '.join(_SECTIONS[:3])} but found {excerpt(line)}")
        else:
            sections[current].append((number, words))
    return sections


def _tiers(lines: _Lines) -> tuple[list[list[str]], list[str]]:
    """The names and the marks of each tier, in the order of their numbers."""
    names: dict[int, list[str]] = {}
    marks: dict[int, str] = {}
    for line, (first, *words) in lines:
        match = _TIER.fullmatch(first)
        if match is None:
            raise line_error(TITLE, line, f"a tier begins with its number, not with {excerpt(first)}")
        number, mark = int(match[1]), match[2]
        if words[:1] == ["*"] and len(words) > 1:
            raise line_error(TITLE, line, f"write {number}* without a space to forbid edges within the tier")
        names.setdefault(number, []).extend(words)
        marks[number] = marks.get(number, "") + mark
        if len(names) > MAX_TIERS:
            raise line_error(TITLE, line, f"the file passes the limit of {MAX_TIERS:,} tiers")
    return [names[k] for k in sorted(names)], [marks[k] for k in sorted(names)]


def _pairs(groups: Iterable[tuple[list[str], list[str]]]) -> list[Pair]:
    pairs: list[Pair] = []
    for tails, heads in groups:
        require_edge_count(len(pairs) + len(tails) * len(heads))
        pairs += [(a, b) for a, b in product(tails, heads) if a != b or len(tails) == len(heads) == 1]
    return list(dict.fromkeys(pairs))


def knowledge_text(knowledge: Knowledge) -> str:
    """Knowledge as Tetrad reads it. A forbidden adjacency becomes its two forbidden arrows."""
    rule = "its names have no asterisks, quotation marks or line breaks"
    require_names(knowledge.variables, r'[*"“\n\r\x00]', "A Tetrad knowledge file", rule)
    apart = [arrow for a, b in knowledge.forbidden_adjacencies for arrow in ((a, b), (b, a))]
    lines = [] if knowledge.max_parents is None else [f"// max_parents {knowledge.max_parents}"]
    lines += ["/knowledge", "addtemporal", ""]
    for k, tier in enumerate(knowledge.tiers):
        lines.append(_line([f"{k + 1}{'*' if k in knowledge.closed_tiers else ''}", *tier]))
    lines += ["", "forbiddirect", *map(_line, dict.fromkeys([*knowledge.forbidden, *apart]))]
    lines += ["", "requiredirect", *map(_line, knowledge.required)]
    return "\n".join(lines) + "\n"


def _line(words: Iterable[str]) -> str:
    return " ".join(f'"{word}"' if re.search(r"[\s,;]|^(?://|#)", word) else word for word in words)
