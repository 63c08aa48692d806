"""Read a graph in whatever format it comes, and write it in the format asked for."""

import re
import warnings
from collections.abc import Callable, Collection
from os.path import isfile
from pathlib import Path
from typing import NamedTuple

from egviz.errors import EgvizError, listing
from egviz.formats.files import MEGABYTE, read_bytes, require_size, write_bytes
from egviz.formats.foreign import model_text
from egviz.formats.graph_file import GraphFile, marks, require_names
from egviz.formats.graphs.arcs import (
    arc_header,
    arcs_text,
    is_arc_list,
    is_edge_list,
    is_pair_list,
    is_weighted,
    parse_arcs,
    parse_edge_list,
)
from egviz.formats.graphs.dagitty import dagitty_text, is_dagitty, parse_dagitty
from egviz.formats.graphs.dot import dot_text, is_dot, parse_dot
from egviz.formats.graphs.gml import is_gml, parse_gml
from egviz.formats.graphs.graphml import graphml_text, is_graphml, parse_graphml
from egviz.formats.graphs.matrix import (
    MAX_MATRIX_VERTICES,
    has_empty_diagonal,
    has_only_marks,
    is_matrix,
    matrix_rows,
    matrix_text,
    parse_matrix,
)
from egviz.formats.graphs.model_string import is_model_string, model_string, parse_model_string
from egviz.formats.graphs.tetrad import is_tetrad, parse_tetrad, tetrad_text
from egviz.formats.knowledge import is_knowledge
from egviz.formats.networks import is_bif, parse_bif
from egviz.graphs.mixed import MixedGraph, Positions, Roles

MAX_GRAPH_CHARACTERS = 10 * MEGABYTE
_OPENING = 200_000
_NO_TEXT = r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]"
_FILE_NAME = re.compile(
    r'[^\n"\[\]{};>]*\.(?:txt|csv|tsv|dot|gv|graphml|gml|edgelist|xml|bif|gz|dag|dagitty|tetrad|json)|[\w.~:-]*[/\\][\w./\\-]*',
    re.I,
)


class Format(NamedTuple):
    """A format that is written, with the `roles` that it can hold."""

    title: str
    suffix: str
    write: Callable[[MixedGraph, Positions], str]
    roles: tuple[str, ...] = ()


FORMATS = {
    "dagitty": Format("DAGitty", ".dagitty.txt", dagitty_text, Roles._fields),
    "tetrad": Format("Tetrad text", ".tetrad.txt", lambda graph, _: tetrad_text(graph), ("unobserved",)),
    "dot": Format("Graphviz DOT", ".dot", dot_text, Roles._fields),
    "graphml": Format("GraphML", ".graphml", graphml_text, Roles._fields),
    "matrix": Format("Matrix, row → column", ".matrix.csv", lambda graph, _: matrix_text(graph)),
    "pcalg": Format(
        "Matrix for pcalg, column → row", ".pcalg.csv", lambda graph, _: matrix_text(graph, transposed=True)
    ),
    "causal-learn": Format(
        "Matrix for causal-learn", ".causal-learn.csv", lambda graph, _: matrix_text(graph, endpoints=True)
    ),
    "arcs": Format("Arc list", ".arcs.csv", lambda graph, _: arcs_text(graph)),
    "bnlearn": Format("bnlearn model string", ".bnlearn.txt", lambda graph, _: model_string(graph)),
}
_READERS: dict[str, Callable[[str], GraphFile]] = {
    "dagitty": parse_dagitty,
    "tetrad": parse_tetrad,
    "dot": parse_dot,
    "graphml": parse_graphml,
    "gml": parse_gml,
    "edgelist": parse_edge_list,
    "arcs": parse_arcs,
    "bnlearn": parse_model_string,
}
_MATRICES = ("matrix", "pcalg", "causal-learn")
_HEADERS = {
    "graphml": is_graphml,
    "dot": is_dot,
    "gml": is_gml,
    "dagitty": is_dagitty,
    "tetrad": is_tetrad,
    "edgelist": is_edge_list,
}
_PLAIN_SUFFIXES = {".txt": "dagitty", ".dagitty": "dagitty", ".gv": "dot", ".csv": "matrix"}


def read_graph(path: str | Path, format: str | None = None, transposed: bool | None = None) -> MixedGraph:
    """The graph in the file at `path`.

    :param format: "bif", "gml", "edgelist" or a format of `graph_text`. By default the content tells.
    :param transposed: Read a matrix as column → row, as pcalg writes it. By default, only one that egviz
        wrote for pcalg, or whose name ends in .pcalg.csv.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     egviz.write_graph(egviz.parse_graph("a -> b"), f"{folder}/g.csv")
    ...     print(egviz.read_graph(f"{folder}/g.csv", transposed=True))
    b -> a
    """
    return parse_graph_file(read_bytes(path), format, as_named(path, transposed)).graph


def as_named(path: str | Path, transposed: bool | None) -> bool | None:
    """`transposed`, or else what the file's name says. A browser numbers a second download."""
    named = re.search(r"\.pcalg ?(?:\(\d+\))?\.csv(?:\.gz)?$", str(path), re.IGNORECASE)
    return True if transposed is None and named else transposed


def parse_graph_file(
    content: bytes | str, format: str | None = None, transposed: bool | None = None
) -> GraphFile:
    """The graph in uploaded or pasted `content`, with `format` and `transposed` as for `read_graph`.

    >>> egviz.parse_graph_file("[A][B][C|A:B]").reading
    'bnlearn model string: 3 vertices, 2 arrows, 0 lines.'
    """
    text = model_text(content)
    if not text.strip():
        raise EgvizError("There is no graph to read: the text is empty.")
    if format == "bif" or (format is None and is_bif(text)):
        network = parse_bif(text)
        return GraphFile(network.dag, "BIF", network=network)
    require_size(len(text), MAX_GRAPH_CHARACTERS, "The graph's text")
    if is_knowledge(text):
        raise EgvizError("This is a file of background knowledge, not a graph.")
    format = format or declared_format(text) or _loose_format(text)
    if format in _MATRICES:
        return parse_matrix(text, format == "pcalg" or transposed, endpoints=format == "causal-learn")
    _require_format(format, [*_READERS, *_MATRICES, "bif"])
    return _READERS[format](text)


def declared_format(text: str) -> str | None:
    """The format whose header the text carries, if any."""
    return next((format for format, carries in _HEADERS.items() if carries(text)), None)


def _loose_format(text: str) -> str:
    if is_pair_list(text):
        return "arcs"
    if is_model_string(text) and not re.match(r"\s*\[,1\]", text):
        return "bnlearn"
    try:
        rows = matrix_rows(text)
    except EgvizError:
        return "dagitty"
    header = arc_header(rows)
    if header and len(rows[header[0]].cells) == 2 and not re.search(r"->|<-|--", rows[header[0]].cells[0]):
        return "arcs"
    headed = header and not any(re.search(r"->|<-|--", cell) for cell in rows[header[0]].cells)
    # Two vertices of a matrix may be named from and to, and a short list of numbered arcs is square.
    numbered = len(rows) > 2 and all(len(cells) == 2 and "".join(cells).isdecimal() for _, cells in rows)
    if is_matrix(rows) and (not (headed or numbered) or (has_only_marks(rows) and has_empty_diagonal(rows))):
        return "matrix"
    # In graph text, commas only part statements, so a column of edge marks would join the wrong names.
    marked = re.search(r"(?m)^[^,\n]*+,[^,\n]*+,(?:[^,\n]*+,)?(?:--|->|<-|-->|---)(?:,|$)", text)
    if headed or marked or (is_weighted(rows) and not _has_edges(text)):
        return "arcs"
    # Without this, a table would pass for a list of isolated vertices.
    if not _has_edges(text) and sum(len(cells) > 1 for _, cells in rows) > 1:
        return "arcs" if max(len(cells) for _, cells in rows) == 2 else "matrix"
    return "dagitty"


def is_graph(text: str) -> bool:
    """Whether a file that could also be data is plainly a graph."""
    opening = text[: text.find("\n", _OPENING) + 1 or None]
    if declared_format(opening):
        return True
    if len(text) > MAX_GRAPH_CHARACTERS:
        return False
    format = _loose_format(opening)
    if format == "arcs":
        return is_pair_list(opening) or is_arc_list(
            matrix_rows(opening), opening.startswith('"from","to"\n"')
        )
    if format == "matrix":
        # Rows of data are more than the columns, and are not split here in vain.
        rows = matrix_rows(text) if text.count("\n") <= 2 * MAX_MATRIX_VERTICES else []
        return is_matrix(rows) and has_empty_diagonal(rows)
    if format == "bnlearn":
        return text.rstrip().rstrip("\"'").endswith("]")
    # A table may have a level such as "--" or "5 – 10", but its rows recur or are split alike.
    lines = [line for line in opening.split("\n") if line.strip()]
    if not lines or not re.search("->|<-|--|[→←]", opening):
        return False
    split_alike = any(2 * sum(gap in line.strip("; \t") for line in lines) > len(lines) for gap in ",;\t|")
    return bool(re.search("->|<-|--|[→←]", lines[0])) or not (split_alike or len(set(lines)) < len(lines))


def _has_edges(text: str) -> bool:
    unquoted = re.sub(r'"(?:[^"\\]++|\\.)*+"?|“[^”]*+”?', "q", text)
    return bool(re.search(r"->|<-|--|[{}→←↔–—@]|\s-\s|\[pos", unquoted))


def file_or_text(source: str) -> str:
    """The text of the file that a command-line argument names, or else the argument itself."""
    # Unlike Path.is_file, this is False for text too long to be a path.
    if isfile(source) or (_FILE_NAME.fullmatch(source) and not re.search("--|<-", source)):  # noqa: PTH113
        return model_text(read_bytes(source))
    return source


def graph_argument(source: str, transposed: bool = False) -> GraphFile:
    """A graph from a file or from the text itself. Empty text is the graph without edges."""
    if not source.strip():
        return parse_dagitty("")
    return parse_graph_file(file_or_text(source), transposed=as_named(source, transposed or None))


def graph_text(graph: MixedGraph, format: str, positions: Positions | None = None) -> str:
    """A `graph` as the text of a file, with its `positions` if the format is DAGitty, DOT or GraphML.

    It warns if the format cannot mark the graph's unobserved vertices.

    :param format: dagitty, tetrad, dot, graphml, matrix, pcalg, causal-learn, arcs or bnlearn.

    >>> egviz.graph_text(egviz.parse_graph("a -- b"), "bnlearn").strip()
    '[a][b|a]'
    """
    text, losses = exported(graph, format, positions)
    if graph.roles.unobserved and "unobserved" not in FORMATS[format].roles:
        warnings.warn(losses, stacklevel=2)
    return text


def exported(graph: MixedGraph, format: str, positions: Positions | None = None) -> tuple[str, str]:
    """The text of a file, and sentences on whatever will not come back from it."""
    _require_format(format, FORMATS)
    require_names(graph.nodes, _NO_TEXT, "A graph file", "it has a control character")
    losses = ["A model string holds one DAG of the class."] if format == "bnlearn" and graph.lines else []
    if lost := {role: names for role, names in marks(graph).items() if role not in FORMATS[format].roles}:
        unmarked = "; ".join(f"{listing(names, 4)} as {role}" for role, names in lost.items())
        losses.append(f"This format cannot mark {unmarked}.")
        losses += ["Whatever reads it will take every vertex for observed."] * ("unobserved" in lost)
        losses.append("DAGitty, DOT and GraphML keep roles.")
    text = FORMATS[format].write(graph, positions or {})
    if len(text) > MAX_GRAPH_CHARACTERS:
        losses.append(f"The file is past the {MAX_GRAPH_CHARACTERS // MEGABYTE} MB that egviz reads.")
    return text, " ".join(losses)


def write_graph(
    graph: MixedGraph, path: str | Path, format: str | None = None, positions: Positions | None = None
) -> None:
    """Save a `graph` and its `positions` at `path`, whose ending chooses the `format` unless one is given.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     egviz.write_graph(egviz.parse_graph("a -- b"), f"{folder}/g.dot")
    ...     print(egviz.read_graph(f"{folder}/g.dot"))
    a -- b
    """
    write_bytes(path, graph_text(graph, format or format_for(path), positions).encode())


def format_for(path: str | Path) -> str:
    suffixes = {known.suffix: key for key, known in FORMATS.items()} | _PLAIN_SUFFIXES
    for suffix, format in suffixes.items():
        if str(path).lower().endswith(suffix):
            return format
    raise EgvizError(f"The name {Path(path).name} tells no format; end it in {listing(suffixes, 20)}.")


def _require_format(format: str, known: Collection[str]) -> None:
    if format not in known:
        raise EgvizError(f"There is no graph format {format!r}; choose from {listing(known, 20)}.")
