"""What the readers and writers of graph formats share."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from egviz.bits import lowest
from egviz.data.network import BayesianNetwork
from egviz.errors import EgvizError, clipped, counted, listing
from egviz.formats.csv_out import unguarded
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.graphs.text import MAX_EDGES

_QUOTED = r'"(?:[^"]++|"")*+"'


@dataclass(frozen=True)
class GraphFile:
    """A `graph` as a file gave it, with the title of the `format` and any `positions` of its vertices.

    :param convention, network: How the file was read where there was a choice, and a BIF file's tables.
    :param transposed: Whether a matrix was read as column → row.

    >>> egviz.parse_graph_file('dag { a [pos="1,2"] a -> b }').positions
    {'a': (1.0, 2.0)}
    """

    graph: MixedGraph
    format: str
    positions: Positions = field(default_factory=dict)
    convention: str = ""
    network: BayesianNetwork | None = None
    transposed: bool = False

    @property
    def reading(self) -> str:
        """What was read, for the user to check."""
        graph = self.graph
        vertices = counted(len(graph.nodes), "vertex", "vertices")
        counts = vertices, counted(len(graph.arrows), "arrow"), counted(len(graph.lines), "line")
        roles = (f"{role.capitalize()}: {listing(names, 4)}." for role, names in marks(graph).items())
        return " ".join(filter(None, [f"{self.format}: {', '.join(counts)}.", self.convention, *roles]))


def marks(graph: MixedGraph) -> dict[str, tuple[str, ...]]:
    """The roles that some vertex has."""
    return {role: names for role, names in graph.roles._asdict().items() if names}


def excerpt(text: str, most: int = 40) -> str:
    """A piece of a file, short and on one line, for a message."""
    text = " ".join(text.split())
    return repr(clipped(text, most + 1))


def error_at(format: str, text: str, offset: int, problem: str) -> EgvizError:
    return line_error(format, text.count("\n", 0, offset) + 1, problem)


def line_error(format: str, line: int, problem: str) -> EgvizError:
    return EgvizError(f"{format}, line {line}: {problem}.")


def require_edge_count(count: int) -> None:
    if count > MAX_EDGES:
        raise EgvizError(f"The graph passes the limit of {MAX_EDGES:,} edges.")


def require_names(names: Iterable[str], unwritable: str, format: str, rule: str) -> None:
    """Refuse to write the names in which the regular expression `unwritable` finds something."""
    if refused := [repr(name) for name in names if re.search(unwritable, name)]:
        raise EgvizError(f"{format} cannot hold the name {listing(refused)}: {rule}.")


def require_tabular(graph: MixedGraph, format: str) -> None:
    """Refuse a graph that would not come back from a matrix or an arc list as it went in."""
    require_names(graph.nodes, r"^\s|\s$", format, "spaces around a cell are not kept")
    for v, name in enumerate(graph.nodes):
        if both := graph.pa[v] & graph.ch[v]:
            other = graph.nodes[lowest(both)]
            raise EgvizError(f"{format} cannot hold the two opposite arrows between {name} and {other}.")


class Row(NamedTuple):
    line: int
    cells: list[str]


def split_rows(text: str) -> list[Row]:
    """The rows that are not empty, without spaces around their cells or empty cells at their end."""
    outside = [line for line in re.sub(_QUOTED, "q", text[:200_000]).split("\n") if line.strip()]
    lines_with = {delimiter: sum(delimiter in line.strip(" ") for line in outside) for delimiter in "\t;,"}
    delimiter = max(lines_with, key=lines_with.__getitem__)
    # R labels the rows of a printed matrix [1,] and its columns [,1]; those commas separate nothing.
    printed_by_r = any(re.match(r" *\[(1,|,1)\]", line) for line in outside[:10])
    if 2 * lines_with[delimiter] < len(outside) or printed_by_r:
        delimiter = " "
        text = "\n".join(line.replace("\t", " ").strip() for line in text.split("\n"))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = []
    clean = (lambda cell: unguarded(cell.strip())) if "'" in text else str.strip
    try:
        for cells in reader:
            cells = list(map(clean, cells))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(reader.line_num, cells))
    except csv.Error as error:
        raise EgvizError(f"Line {reader.line_num} cannot be split into cells: {error}.") from None
    return rows


def without_margin(rows: list[Row]) -> list[Row]:
    """The rows without the empty columns to their left."""
    margin = min((next(k for k, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    return [Row(line, cells[margin:]) for line, cells in rows] if margin else rows
