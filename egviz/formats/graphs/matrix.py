"""Adjacency matrices: the usual convention, pcalg's transpose of it, and causal-learn's endpoints."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import dropwhile

import numpy as np
from numpy.typing import NDArray

from egviz.bits import members
from egviz.errors import EgvizError
from egviz.formats.csv_out import csv_text
from egviz.formats.graph_file import (
    GraphFile,
    Row,
    excerpt,
    line_error,
    require_edge_count,
    require_tabular,
    split_rows,
    without_margin,
)
from egviz.formats.graphs.links import Link, assembled
from egviz.graphs.mixed import MixedGraph

TITLE = "Adjacency matrix"
MAX_MATRIX_VERTICES = 2_000
TRIANGULAR = "It is triangular, which is also how BDgraph and others write an undirected graph."
# The numbers cannot tell which way they are meant, so a cell that R and pandas ignore says it.
_TRANSPOSED_CORNER = "column to row"
_WORDS = {"": 0.0, ".": 0.0, "-": 0.0, "false": 0.0, "f": 0.0, "true": 1.0, "t": 1.0}
_GENERATED = re.compile(r"[VX]?\d+|\[\d+,\]|\[,\d+\]")


def matrix_rows(text: str) -> list[Row]:
    """The rows of a matrix, also as Python prints one, without the titles and notes around it."""
    if re.match(r"\s*(?:(?:np\.)?array\()?\[\s*\[", text):
        text = "\n".join(re.sub(r"[\s,]+", " ", row) for row in re.findall(r"\[([^\[\]]*+)\]", text))
    rows = split_rows(text)
    width = max((len(cells) for _, cells in rows), default=0)
    if width > 2:
        rows = list(dropwhile(lambda row: _is_note(row.cells, width), rows))
        # A name alone on the last line is a row of blanks.
        names = set(rows[0].cells)
        while _is_note(rows[-1].cells, width) and rows[-1].cells[0] not in names:
            del rows[-1]
    return without_margin(rows)


def _is_note(cells: list[str], width: int) -> bool:
    comment = cells[0].startswith("#") and len(cells) != width
    return _number(cells[0]) is None and (len(cells) == 1 or comment)


def is_matrix(rows: list[Row]) -> bool:
    """Whether the rows are about square, and all numbers but for the first row and column."""
    width = max((len(cells) for _, cells in rows), default=0)
    body = {cell for _, cells in rows[1:50] for cell in cells[1:]}
    return bool(body) and abs(len(rows) - width) <= 1 and all(_number(cell) is not None for cell in body)


def has_only_marks(rows: list[Row]) -> bool:
    return all(_number(cell) in (0, 1, -1) for _, cells in rows[1:50] for cell in cells[1:])


def has_empty_diagonal(rows: list[Row]) -> bool:
    """True of an adjacency matrix, and not of a covariance matrix or of a small table."""
    last = max(len(cells) for _, cells in rows) - 1
    diagonal = [cells[last - k : last - k + 1] for k, (_, cells) in enumerate(rows[:0:-1]) if k < last]
    return all(_number(cell) == 0 for cells in diagonal for cell in cells)


def parse_matrix(text: str, transposed: bool | None = None, endpoints: bool = False) -> GraphFile:
    """A graph from M[a,b] = 1 for a → b or, if `transposed`, for b → a. Any −1 means causal-learn's marks."""
    cells = matrix_rows(text)
    names, rows = _labelled(cells)
    if transposed is None:
        corner, *columns = cells[0].cells
        transposed = corner.lower() == _TRANSPOSED_CORNER and len(columns) == len(names)
    m = _entries(names, rows)
    for v in np.flatnonzero(m.diagonal())[:1]:
        raise line_error(TITLE, rows[v].line, f"the diagonal joins {names[v]} to itself")
    if transposed:
        m = m.T
    a, b = ("column", "row") if transposed else ("row", "column")
    require_edge_count(int(((m != 0) | (m.T != 0)).sum()) // 2)
    links = []
    if endpoints or (m < 0).any():
        heads = np.argwhere(np.triu((m == 1) & (m.T == 1))).tolist()
        links = [Link(names[u], names[v], "bidirected") for u, v in heads]
        for u, v in np.argwhere((m != 0) & (m.T == 0))[:1]:
            raise EgvizError(
                f"{TITLE}: the edge between {names[u]} and {names[v]} has a mark at one end only."
            )
        arcs = m < 0
        convention = f"Read as causal-learn's: −1 opposite 1 is {a} → {b}, and −1 both ways is a line."
    else:
        arcs = m > 0
        other = "Most programs write the transpose." if transposed else "pcalg writes the transpose."
        convention = f"A 1 is read as {a} → {b}, and 1 both ways as a line. {other}"
        if np.triu(arcs).any() != np.tril(arcs).any():
            convention += f" {TRIANGULAR}"
    for u, v in np.argwhere(arcs & ~np.tril(arcs.T)).tolist():
        links.append(Link(names[u], names[v], "line" if arcs[v, u] else "arrow"))
    return replace(assembled(TITLE, names, links, convention), transposed=transposed)


def _labelled(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The vertices, and a row of entries for each. The shape tells which labels there are."""
    width = max((len(cells) for _, cells in rows), default=0)
    _require_size(min(len(rows), width) - 1)
    if not rows or abs(len(rows) - width) > 1:
        raise EgvizError(
            f"An adjacency matrix is square, but this has {len(rows):,} rows of {width:,} cells."
        )
    top = rows[0].cells
    if len(rows) == width + 1:
        return _distinct(top, width), rows[1:]
    if len(rows) == width - 1:
        if not top[0] or any(_number(cell) is None for cell in top[1:]):
            raise EgvizError(f"The matrix has {width - 1} columns but {len(rows) - 1} rows; is it cut short?")
        return _distinct([c[0] for _, c in rows], len(rows)), [Row(n, c[1:]) for n, c in rows]
    if top[0] and len(top) == width and _number(top[0]) is not None:
        return [f"X{v + 1}" for v in range(width)], rows
    count = width - 1
    columns = _distinct(top if len(top) == count else top[1:], count)
    labels = _distinct([cells[0] for _, cells in rows[1:]], count)
    by_label = {cells[0]: Row(line, cells[1:]) for line, cells in rows[1:]}
    if set(labels) == set(columns):
        return columns, [by_label[name] for name in columns]
    if all(_GENERATED.fullmatch(label) or _number(label) is not None for label in labels):
        names = [f"X{v + 1}" for v in range(count)] if columns[0] == "[,1]" else columns
        return names, list(by_label.values())
    if not all(map(_GENERATED.fullmatch, columns)):
        for label, column, row in zip(labels, columns, rows[1:], strict=True):
            # R rewrites a column's name, social-class as social.class, and leaves the row's alone.
            if re.sub(r"^X|\W", "", label).casefold() != re.sub(r"^X|\W", "", column).casefold():
                problem = f"the row is named {excerpt(label)} but its column {excerpt(column)}"
                raise line_error(TITLE, row.line, problem)
    return labels, list(by_label.values())


def _distinct(names: list[str], count: int) -> list[str]:
    if len(names) != count or not all(names):
        raise EgvizError(f"The matrix has {count} vertices but {sum(map(bool, names))} names for them.")
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise EgvizError(f"The matrix names {excerpt(repeated[0])} twice; is a row missing or one too many?")
    return names


def _entries(names: list[str], rows: list[Row]) -> NDArray[np.int8]:
    _require_size(len(names))
    m = np.zeros((len(names), len(names)), dtype=np.int8)
    # A spreadsheet may leave zeros blank. Where zeros are written out, a short row has lost a cell.
    blanks = not any(cell and _number(cell) == 0 for _, cells in rows for cell in cells)
    for u, (line, cells) in enumerate(rows):
        if len(cells) > len(names) or (len(cells) < len(names) and not blanks and len(cells) != u):
            raise line_error(TITLE, line, f"the row has {len(cells)} entries, not {len(names)}")
        values = [_number(cell) for cell in cells]
        if not set(values) <= {0, 1, -1}:
            v = next(v for v, value in enumerate(values) if value not in (0, 1, -1))
            circle = " (2 or 3 marks an end in a PAG, and circle edges have no meaning here)" * (
                values[v] in (2, 3)
            )
            problem = f"{excerpt(cells[v])} between {names[u]} and {names[v]} is not 0, 1 or −1{circle}"
            raise line_error(TITLE, line, problem)
        m[u, : len(values)] = np.array(values)
    return m


@lru_cache(256)
def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return _WORDS.get(cell.lower())


def _require_size(vertices: int) -> None:
    if vertices > MAX_MATRIX_VERTICES:
        raise EgvizError(f"A matrix has a limit of {MAX_MATRIX_VERTICES:,} vertices; use an arc list.")


def matrix_text(graph: MixedGraph, transposed: bool = False, endpoints: bool = False) -> str:
    """A labelled matrix as CSV. With `endpoints`, M[a,b] is the mark at a: −1 for a tail, 1 for a head."""
    _require_size(len(graph.nodes))
    if not graph.nodes:
        raise EgvizError("An adjacency matrix cannot hold a graph without vertices.")
    require_tabular(graph, "An adjacency matrix")
    m = np.zeros((len(graph.nodes), len(graph.nodes)), dtype=np.int8)
    for v in range(len(graph.nodes)):
        m[v, list(members(graph.ch[v] | graph.nb[v]))] = -1 if endpoints else 1
        m[v, list(members(graph.pa[v]))] = 1 if endpoints else 0
    rows = ([name, *row] for name, row in zip(graph.nodes, (m.T if transposed else m).tolist(), strict=True))
    return csv_text([[_TRANSPOSED_CORNER * transposed, *graph.nodes], *rows], quote_text=True)
