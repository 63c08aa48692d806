"""Read a log-linear model from its generators or from its graph."""

import re
from collections.abc import Iterator, Sequence
from typing import NoReturn

from egviz.errors import EgvizError, unknown_variables
from egviz.families.loglinear.model import LogLinearModel
from egviz.graphs.text import parse_graph

_TOKEN = re.compile(
    r"""(?P<quoted>"(?:[^"\\]|\\.)*"|“[^”]*”) | (?P<mark>[\[\]]) | (?P<skip>[\s,;\ufeff]+)
      | (?P<bare>[^\[\],;"“\n\r]+) | (?P<unclosed>.)""",
    re.VERBOSE | re.DOTALL,
)


def parse_model(text: str, names: Sequence[str]) -> LogLinearModel:
    """The model on `names` whose `text` is `[AB][BC]`, `[age,sex][sex,job]` or as a graph, `A -- B -- C`.

    A name with punctuation goes in double quotes. Variables left out have only their main effects.

    >>> print(egviz.parse_model("[job, sex] [sex]", ["age", "sex", "job"]))
    [age][sex,job]
    """
    names = tuple(names)
    if _bracketed(text):
        return LogLinearModel.build(names, _generators(text, names))
    return LogLinearModel.from_graph(parse_graph(text).over(names))


def mentioned(text: str) -> list[str]:
    """The variables in a model's text, where no data names them. Without a comma, each letter is one.

    >>> mentioned("[AB][BC]"), mentioned("[age,sex][job]")
    (['A', 'B', 'C'], ['age', 'sex', 'job'])
    """
    if not _bracketed(text):
        return list(parse_graph(text).nodes)
    lettered = not re.search(r'\[[^\]]*[,"“]', text)
    found: list[str] = []
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "quoted":
            found.append(_unquoted(token[0]))
        elif token.lastgroup == "bare" and token[0].strip() != "+":
            found += re.findall(r"[^\s:*]", token[0]) if lettered else [token[0].strip()]
    return list(dict.fromkeys(found))


def _bracketed(text: str) -> bool:
    return text.lstrip("\ufeff").lstrip().startswith("[")


def _unquoted(token: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", token[1:-1])


def _generators(text: str, names: Sequence[str]) -> Iterator[list[str]]:
    term: list[str] | None = None
    for token in _TOKEN.finditer(text):
        kind, found = token.lastgroup, token[0]
        if kind == "skip" or (term is None and found.strip() == "+"):
            continue
        if kind == "unclosed":
            _fail(token.start(), "a quotation mark is never closed")
        if term is None:
            if found != "[":
                _fail(token.start(), f"expected [ but found {found[:20]}")
            term = []
        elif found == "[":
            _fail(token.start(), "the previous [ is never closed")
        elif found == "]":
            yield term
            term = None
        elif kind == "quoted":
            term.append(_unquoted(found))
        else:
            term += _variables(found.strip(), names)
    if term is not None:
        _fail(len(text) - 1, "the last [ is never closed")


def _variables(text: str, names: Sequence[str]) -> list[str]:
    """One name if it is one; else names parted by spaces, : or *; else a run of one-letter names."""
    if text in names:
        return [text]
    words = re.findall(r"[^\s:*]+", text)
    lettered = all(len(name) == 1 for name in names)
    found = [
        name
        for word in words
        for name in (word if lettered or (word not in names and set(word) <= set(names)) else [word])
    ]
    if unknown := [name for name in found if name not in names]:
        raise unknown_variables([text] if len(unknown) == len(found) else unknown, names)
    return found


def _fail(at: int, problem: str) -> NoReturn:
    raise EgvizError(
        f"Model text, character {at + 1}: {problem}. Write terms as [AB][BC] or [age,sex][sex,job]."
    )
