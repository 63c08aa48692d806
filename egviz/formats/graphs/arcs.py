"""Arc lists, as bnlearn's arcs() gives them: a line appears in both directions."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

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
from egviz.formats.graphs.links import NO, YES, Link, assembled, kind_named
from egviz.graphs.mixed import MixedGraph

TITLE = "Arc list"
_HEADERS = (
    *(("from", "to"), ("source", "target"), ("parent", "child"), ("tail", "head"), ("cause", "effect")),
    *(("node1", "node2"), ("node 1", "node 2")),
)
# These head data as often as arcs, so they count only where the text is known to be a graph.
_GENERIC_HEADERS = {("var1", "var2"), ("v1", "v2"), ("x1", "x2"), ("src", "dst"), ("start", "end")}
_KIND_COLUMNS = ("kind", "type", "edge", "interaction", "directed")
_ARC_COLUMNS = {"", "rownames", "id", "label", "weight", "strength", "direction", *_KIND_COLUMNS}
_DIRECTED = dict.fromkeys(YES, "arrow") | dict.fromkeys(NO, "line")
_DAGITTY = {"v", "w", "e"}  # how R's dagitty heads its edges(): two ends and a kind
_EDGE_LIST = re.compile(
    r"(?:\s++|#[^\n]*+)*+(?:(?!->|<-|--)[^\n{}\[\]\"])+?([ \t,;])\{(?:'[^\n]*)?\}[^\S\n]*+$", re.MULTILINE
)


def arc_header(rows: list[Row]) -> tuple[int, int, int] | None:
    """The row that heads an arc list, and the columns of the tails and the heads."""
    for k, (_, cells) in enumerate(rows[:10]):
        titles = [cell.lower() for cell in cells]
        for tail, head in _HEADERS:
            if tail in titles and head in titles:
                return k, titles.index(tail), titles.index(head)
        if _DAGITTY.issubset(titles) and all(any(map(kind_named, row.cells)) for row in rows[k + 1 : k + 10]):
            return (k, titles.index("v"), titles.index("w")) if rows[k + 1 :] else None
    return None


def is_arc_list(rows: list[Row], quoted: bool) -> bool:
    """Data may have columns named parent and child too, but then has others, or pairs that recur.

    Numbers that are `quoted`, as we write them, are names and not measurements.
    """
    if not (header := arc_header(rows)):
        return False
    k, tail, head = header
    pairs = [(*cells[tail : tail + 1], *cells[head : head + 1]) for _, cells in rows[k + 1 :]]
    others = {title.lower() for column, title in enumerate(rows[k].cells) if column not in (tail, head)}
    measured = any(re.fullmatch(r"-?\d*[.,]\d+", name) for pair in pairs for name in pair)
    if rows[k].cells[tail].lower() == "v":
        return True
    return others <= _ARC_COLUMNS and len(set(pairs)) == len(pairs) and (quoted or not measured)


def is_pair_list(text: str) -> bool:
    """Whether the text is a list of tuples, as networkx and pgmpy print their edges."""
    return bool(re.match(r"""\s*+(?:\w*EdgeView\()?\[\s*+\(\s*+['"\d]""", text))


def is_edge_list(text: str) -> bool:
    """Whether the text begins as networkx's write_edgelist does, with two names and a dictionary."""
    found = _EDGE_LIST.match(text[:10_000])
    return found is not None and found[1] in found[0].strip().rpartition("\n")[2].partition("{")[0][:-1]


def parse_edge_list(text: str) -> GraphFile:
    import networkx as nx

    found = _EDGE_LIST.match(text[:10_000])
    delimiter = found[1].strip(" ") if found else ""
    lines = [line.strip() for line in text.split("\n") if not line.lstrip().startswith("#")]
    require_edge_count(len(lines))
    # networkx passes over a line that it cannot split.
    if short := [line for line in lines if line and len(line.split(delimiter or None)) < 2]:
        raise EgvizError(f"Edge list: expected two vertices but found {excerpt(short[0])}.")
    try:
        # A name may hold a #, so the mark of a comment is one that no text has.
        graph: Any = nx.parse_edgelist(lines, "\0", delimiter or None, nx.MultiDiGraph)
    except Exception as error:  # it hands each line's attributes to a function as keywords
        raise EgvizError(f"An edge list has lines such as 'a b {{}}': {excerpt(str(error), 100)}.") from None
    edges = graph.edges(data="kind", default="")
    links = [Link(a, b, kind_named(str(kind)) or "arc") for a, b, kind in edges]
    note = "The file does not say whether its edges are directed, so each points from its first name."
    return assembled("networkx edge list", graph, links, note)


def _pairs(text: str) -> list[tuple[str, str]]:
    name = r"""\s*+(?:'([^'"\\]*+)'|"([^"\\]*+)"|(\d++))\s*+"""
    pair = re.compile(rf"\({name},{name}\)")
    if not re.fullmatch(r"\s*+(?:\w*EdgeView\()?\[[\s,]*+\]\)?\s*+", pair.sub("", text)):
        raise EgvizError("A list of edges holds only pairs of names, as in [('a', 'b'), ('b', 'c')].")
    return [("".join(found[:3]), "".join(found[3:])) for found in pair.findall(text)]


def parse_arcs(text: str) -> GraphFile:
    if is_pair_list(text):
        text = "\n".join(["from,to", *(f'"{a}","{b}"' for a, b in _pairs(text))])
    # Comments go, but not their lines, by which a message counts.
    text = re.sub(r"\A(?:#[ \t][^\n]*+\n++)++", lambda notes: "\n" * notes[0].count("\n"), text)
    rows = without_margin(split_rows(text))
    require_edge_count(len(rows))
    tail, head, width, kind_column = 0, 1, 2, None
    titles: list[str] = []
    if header := arc_header(rows) or _generic_header(rows):
        k, tail, head = header
        titles, rows = [cell.lower() for cell in rows[k].cells], rows[k + 1 :]
        width = len(titles)
        kinds = ("e",) if titles[tail] == "v" else _KIND_COLUMNS
        kind_column = next((titles.index(title) for title in kinds if title in titles), None)
        if "strength" in titles and "direction" in titles:
            raise EgvizError(
                "This is a table of arc strengths, not a graph; export averaged.network() of it."
            )
        # R writes no heading above its row numbers.
        numbered = all(re.fullmatch(r"\d+|\[\d+,\]", cells[0]) for _, cells in rows)
        if numbered and rows and len(rows[0].cells) == width + 1:
            rows = [Row(line, cells[1:]) for line, cells in rows]
    elif is_weighted(rows):
        width = 3

    nodes: dict[str, None] = {}
    links = []
    for line, cells in rows:
        a, b, kind = (cells[k] if k is not None and k < len(cells) else "" for k in (tail, head, kind_column))
        if len(cells) > width or not a:
            raise line_error(TITLE, line, f"expected two vertices but found {excerpt(' | '.join(cells))}")
        nodes.update(dict.fromkeys(filter(None, (a, b))))
        kind = kind.lower()
        if kind_column is not None and titles[kind_column] == "directed":
            kind = _DIRECTED.get(kind, kind)
        if b:
            links.append(Link(a, b, kind_named(kind) or "arc", line))
    _require_one_spelling(nodes)
    note = "There is no from,to header, so each row points from its first name." * (not header)
    return assembled(TITLE, nodes, links, note)


def is_weighted(rows: list[Row]) -> bool:
    """Whether each row is two names and a number, as networkx and igraph write weighted edges."""
    number = re.compile(r"[-+]?[\d.]+(?:e[-+]?\d+)?", re.IGNORECASE).fullmatch
    named = any(len(cells) == 3 and not number(cells[1]) for _, cells in rows)
    return named and all(len(cells) == 3 and number(cells[2]) for _, cells in rows)


def _generic_header(rows: list[Row]) -> tuple[int, int, int] | None:
    if not rows or tuple(cell.lower() for cell in rows[0].cells) not in _GENERIC_HEADERS:
        return None
    # V1,V2 is an arc where other rows have such names too.
    alike = {name.rstrip("0123456789") for name in rows[0].cells}
    others = {name.rstrip("0123456789") for _, cells in rows[1:] for name in cells}
    return (0, 0, 1) if others and not alike & others else None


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
    require_tabular(graph, "An arc list")
    _require_one_spelling(graph.nodes)
    rows = [("from", "to")]
    for a, b, directed in graph.edges:
        rows += [(a, b)] if directed else [(a, b), (b, a)]
    rows += [(name, "") for name, adjacent in zip(graph.nodes, graph.adj, strict=True) if not adjacent]
    return csv_text(rows, quote_text=True)
