"""Formats that egviz does not read. Each is refused by its name, or its text might pass for another's."""

import re

from egviz.errors import EgvizError
from egviz.formats.files import MAX_TEXT_BYTES, as_text, require_size, unzipped

_OPENING = 4096
_NOTES = r"(?:\s++|(?:%|//|#)[^\n]*+|```\w*+)*+"
_XML = r"(?:\s++|<\?[^>]*+>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*+)?>)*+<"
_BIF = "Save the network as BIF."
_GRAPH = "Save the graph as GraphML, DOT or a list of arcs."
_EDGES = "Give its edges alone, as in a -> b; b -> c."
_EXPORT = "Export a table as CSV, or a graph as GraphML, DOT or a matrix."

# Each is matched at the start of the file, from which zero bytes have been dropped.
_UNREAD = (
    ("a Hugin NET network", rf"{_NOTES}(?:net\s*+\{{|class\s++\w++\s*+\{{\s*+inputs\b)", _BIF),
    ("a GeNIe XDSL network", rf"{_XML}smile\b", _BIF),
    ("a GeNIe DSL network", rf"{_NOTES}net\s++\w++\s*+\{{", _BIF),
    ("a Netica network", rf"{_NOTES}bnet\s++\w++\s*+\{{", _BIF),
    ("a DSC network", rf'{_NOTES}belief network\s++"', _BIF),
    ("an XMLBIF network", rf"{_XML}BIF\b", "Save the network as plain BIF."),
    ("a UAI network", r"\s*+(?:BAYES|MARKOV)\s++\d++\s++\d++ \d", _BIF),
    ("a Pajek graph", rf"{_NOTES}(?i:\*network[^\n]*+\s++)?(?i:\*vertices)\s++\d", _GRAPH),
    ("a GEXF graph", rf"{_XML}gexf\b", _GRAPH),
    ("a GXL graph", rf"{_XML}gxl\b", _GRAPH),
    ("an XGMML or Tetrad XML graph", rf"{_XML}graph[\s>]", _GRAPH),
    ("a GDF graph", r"\s*+nodedef>", _GRAPH),
    ("a UCINET DL graph", r"\s*+(?i:dl[\s,]++n[rc]?\s*+=)", _GRAPH),
    ("a LEDA graph", rf"{_NOTES}LEDA\.GRAPH", _GRAPH),
    ("a Trivial Graph Format file", r"(?:\d++(?: [^\n]*+)?\r?\n)++#\s++\d++ \d", _GRAPH),
    ("a networkx adjacency list", r"#[^\n]*+\n# GMT \w{3} \w{3} ", _GRAPH),
    ("an LGL graph", r"# \S++\r?\n(?:[^\s#,;]++(?: [-+.\de]++)?\r?\n)++# \S++\r?\n", _GRAPH),
    ("a DIMACS graph", r"(?:c(?: [^\n]*+)?\n)*+p (?:edge|col|max|sp) \d++ \d", _GRAPH),
    ("a graph6 file", r">>(?:(?:di)?graph|sparse)6<<", _GRAPH),
    ("a Matrix Market file", r"%%MatrixMarket", _EXPORT),
    ("a graph in JSON", r'\s*+\{(?!.*"egviz ).*"(?:nodes|edges|links|elements)"\s*+:\s*+[\[{]', _GRAPH),
    ("a yEd Live drawing", rf"{_XML}graphml\b[^>]*?yfiles-common/[23]", _EDGES),
    ("a draw.io diagram", rf"{_XML}mx(?:file|GraphModel)\b", _EDGES),
    ("a Mermaid diagram", rf"{_NOTES}(?:graph|flowchart) +(?:TD|TB|BT|LR|RL)\s*?[;\n]\s*+[^{{]", _EDGES),
    ("a PlantUML diagram", r"\s*+@startuml", _EDGES),
    ("LaTeX or TikZ", rf"{_NOTES}\\(?:documentclass|begin|usetikzlibrary|definecolor)\b", _EXPORT),
    ("an SVG picture", rf"{_XML}svg\b", _EXPORT),
    ("a picture", r"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a", _EXPORT),
    ("a PDF document", r"%PDF-\d", _EXPORT),
    ("an R data file", r"RD[XAB][23]\n|X\n[\x02\x03][\x02-\x09]", _EXPORT),
    ("a Python pickle", r"\x80(?:[\x04\x05]\x95|[\x02\x03][c}\]])", _EXPORT),
    ("a NumPy array", r"\x93NUMPY", _EXPORT),
    ("a MATLAB file", r"MATLAB \d\.\d MAT-file", _EXPORT),
    ("an HDF5 file", r"\x89HDF\r\n", _EXPORT),
    ("an SQLite database", r"SQLite format 3", _EXPORT),
    ("a Weka ARFF file", rf"{_NOTES}(?i:@relation)\s", _EXPORT),
    ("a bzip2, xz or 7-Zip archive", r"BZh\d1AY&SY|\xfd7zXZ|7z\xbc\xaf", "Unpack it first."),
)
_AS_CSV = "Save a matrix or a list of arcs as CSV."
_READ_ELSEWHERE = (
    ("a workbook or a zip archive", r"PK\x03\x04|\xd0\xcf\x11\xe0", _AS_CSV),
    ("a Parquet table", r"PAR1\x15", _AS_CSV),
    ("an SPSS table", r"\$FL[23]@", _AS_CSV),
    ("a Stata table", r"<stata_dta>", _AS_CSV),
    (
        "work saved by egviz",
        r'\s*+\{.*"format"\s*+:\s*+"egviz ',
        "Open it in the app, and export from there.",
    ),
)


def refuse_foreign(content: bytes | str) -> None:
    """Raise if the `content`, which is not gzipped, is in a format that no part of egviz reads."""
    _refuse(content, _UNREAD, "which egviz does not read")


def model_text(content: bytes | str) -> str:
    """The text of a file that should hold a graph, a network or knowledge."""
    require_size(len(content), MAX_TEXT_BYTES, "The file")
    content = content if isinstance(content, str) else unzipped(content)
    refuse_foreign(content)
    _refuse(content, _READ_ELSEWHERE, "not a graph, a network or knowledge as text")
    return as_text(content)


def _refuse(content: bytes | str, formats: tuple[tuple[str, str, str], ...], why: str) -> None:
    opening = content[:_OPENING] if isinstance(content, str) else content[:_OPENING].decode("latin-1")
    # Without its zero bytes and its byte-order mark, UTF-16 has the same signatures as UTF-8.
    opening = re.sub("^(?:\ufeff|\xef\xbb\xbf|\xff\xfe|\xfe\xff)", "", opening.replace("\0", ""))
    for name, signature, advice in formats:
        if re.match(signature, opening, re.DOTALL):
            raise EgvizError(f"This is {name}, {why}. {advice}")
