"""Arc lists, as bnlearn's arcs() gives them: a line appears in both directions."""

import re
import unicodedata
from collections.abc import Iterable

from egviz.errors import EgvizError
from egviz.formats.csv_out import csv_text
from egviz.formats.graph_file import (
    GraphFile,
    arcs_as_edges,
    excerpt,
    line_error,
    meaningless_edge,
    require_edge_count,
    require_names,
    require_no_opposite_arrows,
)
from egviz.formats.graph_rows import Row, split_rows, without_margin
from egviz.graphs.mixed import Edge, MixedGraph

TITLE = "Arc list"
_HEADERS = (("from", "to"), ("source", "target"), ("parent", "child"), ("tail", "head"), ("cause", "effect"))
_ARC_COLUMNS = {"", "rownames", "id", "label", "kind", "type", "weight", "strength", "direction"}
_LINES = ("line", "undirected", "--", "---")
_ARROWS = ("arrow", "directed", "->", "-->")


def arc_header(rows: list[Row]) -> tuple[int, int, int] | None:
    """The row that heads an arc list, and the columns of the tails and the heads."""
    for k, (_, cells) in enumerate(rows[:10]):
        titles = [cell.lower() for cell in cells]
        for tail, head in _HEADERS:
            if tail in titles and head in titles:
                return k, titles.index(tail), titles.index(head)
    return None


def is_arc_list(rows: list[Row]) -> bool:
    """Data may have columns named parent and child too, but then has others, or pairs that recur."""
    if not (header := arc_header(rows)):
        return False
    k, tail, head = header
    pairs = [(*cells[tail : tail + 1], *cells[head : head + 1]) for _, cells in rows[k + 1 :]]
    others = {title.lower() for column, title in enumerate(rows[k].cells) if column not in (tail, head)}
    measured = any(re.fullmatch(r"-?\d*[.,]\d+", name) for pair in pairs for name in pair)
    return others <= _ARC_COLUMNS and len(set(pairs)) == len(pairs) and not measured


def parse_arcs(text: str) -> GraphFile:
    rows = without_margin(split_rows(text))
    require_edge_count(len(rows))
    tail, head, width, kind_column = 0, 1, 2, None
    if header := arc_header(rows):
        k, tail, head = header
        titles, rows = [cell.lower() for cell in rows[k].cells], rows[k + 1 :]
        width = len(titles)
        kind_column = next((titles.index(title) for title in ("kind", "type") if title in titles), None)
        if "strength" in titles and "direction" in titles:
            raise EgvizError(
                "This is a table of arc strengths, not a graph; export averaged.network() of it."
            )
        # R writes no heading above its row numbers.
        numbered = all(re.fullmatch(r"\d+|\[\d+,\]", cells[0]) for _, cells in rows)
        if numbered and rows and len(rows[0].cells) == width + 1:
            rows = [Row(line, cells[1:]) for line, cells in rows]

    nodes: dict[str, None] = {}
    edges, arcs = [], []
    for line, cells in rows:
        a, b, kind = (cells[k] if k is not None and k < len(cells) else "" for k in (tail, head, kind_column))
        if len(cells) > width or not a:
            raise line_error(TITLE, line, f"expected two vertices but found {excerpt(' | '.join(cells))}")
        nodes.update(dict.fromkeys(filter(None, (a, b))))
        kind = kind.lower()
        if kind in ("bidirected", "<->") or re.fullmatch("circle|o-[->o]|[-<]-o", kind):
            circle = "o" in kind or kind == "circle"
            raise line_error(TITLE, line, meaningless_edge(a, b, "circle" if circle else "bidirected"))
        if b and kind in (*_LINES, *_ARROWS):
            edges.append(Edge(a, b, kind in _ARROWS))
        elif b:
            arcs.append((a, b))
    _require_one_spelling(nodes)
    convention = "An arc listed in both directions is read as a line." if arcs else ""
    if not header:
        convention = f"There is no from,to header, so each row points from its first name. {convention}"
    return GraphFile(MixedGraph.from_edges(nodes, edges + arcs_as_edges(arcs)), TITLE, convention=convention)


def _require_one_spelling(names: Iterable[str]) -> None:
    """An arc list declares no vertices, so a typing slip would add one. X and x may both be meant."""
    first: dict[str, str] = {}
    for name in names:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if len(key) > 2 and first.setdefault(key, name) != name:
            raise EgvizError(
                f"An arc list cannot tell whether {first[key]!r} and {name!r} are one vertex or two."
            )


def arcs_text(graph: MixedGraph) -> str:
    """A row for each arrow, two for each line, and one with an empty `to` for each isolated vertex."""
    require_names(graph.nodes, r"^\s|\s$|[\r\x00]", "An arc list", "spaces around a cell are not kept")
    require_no_opposite_arrows(graph, "An arc list")
    _require_one_spelling(graph.nodes)
    rows = [("from", "to")]
    for a, b, directed in graph.edges:
        rows += [(a, b)] if directed else [(a, b), (b, a)]
    rows += [(name, "") for name, adjacent in zip(graph.nodes, graph.adj, strict=True) if not adjacent]
    return csv_text(rows, quote_text=True)
