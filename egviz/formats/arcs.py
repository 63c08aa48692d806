"""Arc lists, as bnlearn's arcs() gives them: a line appears in both directions."""

import re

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
        if rows and all(len(c) == width + 1 and re.fullmatch(r"\d+|\[\d+,\]", c[0]) for _, c in rows):
            rows = [Row(line, cells[1:]) for line, cells in rows]

    nodes: dict[str, None] = {}
    edges, arcs = [], []
    for line, cells in rows:
        padded = cells + [""] * (width - len(cells))
        a, b = padded[tail], padded[head]
        if len(cells) > width or not a:
            raise line_error(TITLE, line, f"expected two vertices but found {excerpt(' | '.join(cells))}")
        nodes.update(dict.fromkeys(filter(None, (a, b))))
        kind = "" if kind_column is None else padded[kind_column].lower()
        if kind in ("bidirected", "<->") or re.fullmatch("circle|o-[->o]|[-<]-o", kind):
            circle = "o" in kind or kind == "circle"
            raise line_error(TITLE, line, meaningless_edge(a, b, "circle" if circle else "bidirected"))
        if b and kind in (*_LINES, *_ARROWS):
            edges.append(Edge(a, b, kind in _ARROWS))
        elif b:
            arcs.append((a, b))
    convention = "An arc listed in both directions is read as a line." if arcs else ""
    if not header:
        convention = f"There is no from,to header, so each row points from its first name. {convention}"
    return GraphFile(MixedGraph.from_edges(nodes, edges + arcs_as_edges(arcs)), TITLE, convention=convention)


def arcs_text(graph: MixedGraph) -> str:
    """A row for each arrow, two for each line, and one with an empty `to` for each isolated vertex."""
    require_names(graph.nodes, r"^\s|\s$|\r", "An arc list", "spaces around a cell are not kept")
    require_no_opposite_arrows(graph, "An arc list")
    rows = [("from", "to")]
    for a, b, directed in graph.edges:
        rows += [(a, b)] if directed else [(a, b), (b, a)]
    rows += [(name, "") for name, adjacent in zip(graph.nodes, graph.adj, strict=True) if not adjacent]
    return csv_text(rows, quote_text=True)
