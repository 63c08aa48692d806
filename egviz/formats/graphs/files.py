"""Read a graph in whatever format it comes, and write it in the format asked for."""

import re
from collections.abc import Callable
from os.path import isfile
from pathlib import Path
from typing import NamedTuple

from egviz.errors import EgvizError, listing
from egviz.formats.files import MEGABYTE, as_text, read_bytes, require_size, write_bytes
from egviz.formats.graph_file import GraphFile
from egviz.formats.graphs.arcs import arc_header, arcs_text, is_arc_list, is_pair_list, parse_arcs
from egviz.formats.graphs.dot import dagitty_text, dot_text, is_dot, parse_dagitty, parse_dot
from egviz.formats.graphs.graphml import graphml_text, is_graphml, parse_graphml
from egviz.formats.graphs.matrix import (
    MAX_MATRIX_VERTICES,
    has_empty_diagonal,
    is_matrix,
    matrix_rows,
    matrix_text,
    parse_matrix,
)
from egviz.formats.graphs.model_string import is_model_string, model_string, parse_model_string
from egviz.formats.graphs.tetrad import is_tetrad, parse_tetrad, tetrad_text
from egviz.formats.knowledge import is_knowledge
from egviz.formats.networks import is_bif, parse_bif
from egviz.graphs.mixed import MixedGraph, Positions

MAX_GRAPH_CHARACTERS = 10 * MEGABYTE
_OPENING = 200_000
_FILE_NAME = re.compile(
    r'[^\n"\[\]{};>]*\.(?:txt|csv|tsv|dot|gv|graphml|xml|bif|gz|dag|dagitty|tetrad|json)|[\w.~:-]*[/\\][\w./\\-]*',
    re.I,
)


class Format(NamedTuple):
    title: str
    suffix: str
    parse: Callable[[str], GraphFile]
    write: Callable[[MixedGraph, Positions], str]


FORMATS = {
    "dagitty": Format("DAGitty", ".dagitty.txt", parse_dagitty, dagitty_text),
    "tetrad": Format("Tetrad text", ".tetrad.txt", parse_tetrad, lambda graph, _: tetrad_text(graph)),
    "dot": Format("Graphviz DOT", ".dot", parse_dot, dot_text),
    "graphml": Format("GraphML", ".graphml", parse_graphml, graphml_text),
    "matrix": Format(
        "Matrix, row → column", ".matrix.csv", parse_matrix, lambda graph, _: matrix_text(graph)
    ),
    "pcalg": Format(
        "Matrix for pcalg, column → row",
        ".pcalg.csv",
        lambda text: parse_matrix(text, transposed=True),
        lambda graph, _: matrix_text(graph, transposed=True),
    ),
    "causal-learn": Format(
        "Matrix for causal-learn",
        ".causal-learn.csv",
        parse_matrix,
        lambda graph, _: matrix_text(graph, endpoints=True),
    ),
    "arcs": Format("Arc list", ".arcs.csv", parse_arcs, lambda graph, _: arcs_text(graph)),
    "bnlearn": Format(
        "bnlearn model string", ".bnlearn.txt", parse_model_string, lambda graph, _: model_string(graph)
    ),
}
_PLAIN_SUFFIXES = {".txt": "dagitty", ".dagitty": "dagitty", ".gv": "dot", ".csv": "matrix"}


def read_graph(path: str | Path, format: str | None = None, transposed: bool = False) -> MixedGraph:
    """The graph in the file at `path`.

    :param format: "bif" or a format of `graph_text`. By default the content tells.
    :param transposed: Read a matrix as column → row, as pcalg writes it.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     egviz.write_graph(egviz.parse_graph("a -> b"), f"{folder}/g.csv")
    ...     print(egviz.read_graph(f"{folder}/g.csv", transposed=True))
    b -> a
    """
    return parse_graph_file(read_bytes(path), format, transposed).graph


def parse_graph_file(content: bytes | str, format: str | None = None, transposed: bool = False) -> GraphFile:
    """The graph in uploaded or pasted `content`, with `format` and `transposed` as for `read_graph`.

    >>> egviz.parse_graph_file("[A][B][C|A:B]").reading
    'bnlearn model string: 3 vertices, 2 arrows, 0 lines.'
    """
    text = as_text(content)
    if not text.strip():
        raise EgvizError("There is no graph to read: the text is empty.")
    if format == "bif" or (format is None and is_bif(text)):
        network = parse_bif(text)
        return GraphFile(network.dag, "BIF", network=network)
    require_size(len(text), MAX_GRAPH_CHARACTERS, "The graph's text")
    if is_knowledge(text):
        raise EgvizError("This is a file of background knowledge, not a graph.")
    if re.match(r"\s*+(?:graph|flowchart) +(?:TD|TB|BT|LR|RL)\s*?[;\n]\s*+[^{]", text):
        raise EgvizError("This is a Mermaid diagram. Give its edges alone, as in a -> b; b -> c.")
    format = format or declared_format(text) or _loose_format(text)
    if transposed and format in ("matrix", "causal-learn"):
        format = "pcalg"
    return _named(format).parse(text)


def declared_format(text: str) -> str | None:
    """The format whose header the text carries, if any."""
    if is_graphml(text):
        return "graphml"
    if is_dot(text):
        return "dot"
    if re.match(r'(?:\s++|#[^\n]*+|https?://\S++)*+(?:p?dag|[mp]ag)\b[^{}\n;>,"]{0,200}\s*\{', text, re.I):
        return "dagitty"
    return "tetrad" if is_tetrad(text) else None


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
    if is_matrix(rows):
        return "matrix"
    if header and not any(re.search(r"->|<-|--", cell) for cell in rows[header[0]].cells):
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
        return is_pair_list(opening) or is_arc_list(matrix_rows(opening))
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
        return as_text(read_bytes(source))
    return source


def graph_argument(source: str, transposed: bool = False) -> GraphFile:
    """A graph from a file or from the text itself. Empty text is the graph without edges."""
    if not source.strip():
        return parse_dagitty("")
    return parse_graph_file(file_or_text(source), transposed=transposed)


def graph_text(graph: MixedGraph, format: str, positions: Positions | None = None) -> str:
    """A `graph` as the text of a file, with its `positions` if the format is DAGitty, DOT or GraphML.

    :param format: dagitty, tetrad, dot, graphml, matrix, pcalg, causal-learn, arcs or bnlearn.

    >>> egviz.graph_text(egviz.parse_graph("a -- b"), "bnlearn").strip()
    '[a][b|a]'
    """
    return _named(format).write(graph, positions or {})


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
    suffixes = {known.suffix: key for key, known in FORMATS.items()} | _PLAIN_SUFFIXES
    format = format or next((key for end, key in suffixes.items() if str(path).lower().endswith(end)), None)
    if format is None:
        raise EgvizError(f"The name {Path(path).name} tells no format; end it in {listing(suffixes, 20)}.")
    write_bytes(path, graph_text(graph, format, positions).encode())


def _named(format: str) -> Format:
    if format not in FORMATS:
        raise EgvizError(f"There is no graph format {format!r}; choose from {listing(FORMATS, 20)}.")
    return FORMATS[format]
