"""Telling what a data file holds, and making data of it."""

import re

from egviz.data.covariance import Covariance, Data
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.formats.files import MAX_TABLE_BYTES, decode, require_size, unzipped
from egviz.formats.graphs.files import declared_format
from egviz.formats.knowledge import is_knowledge
from egviz.formats.networks import draw_rows, is_bif, parse_bif
from egviz.formats.tables import workbook
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.coding import code_table
from egviz.formats.tables.covariance import is_covariance, parse_covariance
from egviz.formats.tables.delimited import parse_delimited
from egviz.formats.tables.sheet import Sheet

MAX_GUNZIPPED_BYTES = 500_000_000
_OPENING = 2_000

Source = Sheet | Table | Covariance
"""What a data file holds, before roles, bins and levels are chosen."""


def parse_source(content: bytes, filename: str, choices: Choices) -> Source:
    """Of the choices, this uses only the sheet, header, delimiter, sample size and seed."""
    require_size(len(content), MAX_TABLE_BYTES, "The file")
    content = unzipped(content, MAX_GUNZIPPED_BYTES)
    if content.startswith(b"PAR1") or (content and filename.lower().endswith(".parquet")):
        return workbook.parse_parquet(content)
    if content.startswith(workbook.SIGNATURES):
        return workbook.parse_workbook(content, choices)
    text = decode(content)
    del content  # a long file should not be in memory twice
    if is_bif(text):
        return draw_rows(parse_bif(text), choices.sample_size, choices.seed)
    _require_table(text[:_OPENING])
    if is_covariance(text):
        return parse_covariance(text, choices.sample_size)
    return parse_delimited(text, choices)


def _require_table(opening: str) -> None:
    """Such text would split into cells, and pass for a table of identifiers."""
    if declared_format(opening) or is_knowledge(opening):
        raise EgvizError("The file holds a graph or background knowledge, not data.")
    if re.match(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:|\s*<(?:\?xml|!doctype|html|table)\b', opening, re.I):
        raise EgvizError("The file is JSON, XML or HTML, not a table of cells. Save it as CSV or xlsx.")


def apply_choices(source: Source, choices: Choices) -> Data:
    if not isinstance(source, Covariance):
        return code_table(source, choices)
    if choices.where or {choices.scale, *choices.scales.values()} & {"log", "ranks"}:
        raise EgvizError("A covariance matrix has no rows to filter, and no values to put on another scale.")
    wanted = source.names if choices.columns is None else choices.columns
    for name in choices.named:
        source.index(name)
    kept = [name for name in wanted if choices.roles.get(name) != "omit"]
    if not kept:
        raise EgvizError("No variable of the matrix is chosen.")
    return source if kept == list(source.names) else source.select(kept)
