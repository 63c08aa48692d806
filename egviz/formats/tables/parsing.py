"""Telling what a data file holds, and making data of it."""

import re
from dataclasses import replace

from egviz.data.covariance import Covariance, Data
from egviz.data.table import Table
from egviz.errors import EgvizError, NotATable
from egviz.formats.files import MAX_TABLE_BYTES, decoded, require_size, unzipped
from egviz.formats.foreign import refuse_foreign
from egviz.formats.graphs.files import declared_format
from egviz.formats.knowledge import is_knowledge
from egviz.formats.networks import draw_rows, is_bif, parse_bif
from egviz.formats.tables import labelled, orientation, surveys, workbook
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.coding import code_table
from egviz.formats.tables.covariance import is_covariance, parse_covariance
from egviz.formats.tables.delimited import parse_delimited
from egviz.formats.tables.sheet import Sheet, sheet_of_frame
from egviz.lazy import pd

MAX_GUNZIPPED_BYTES = 500_000_000
_OPENING = 2_000

Source = Sheet | Table | Covariance
"""What a data file holds, before roles, bins and levels are chosen."""


def parse_source(content: bytes, filename: str, choices: Choices) -> Source:
    """Of the choices, this uses only those that decide which cells there are."""
    require_size(len(content), MAX_TABLE_BYTES, "The file")
    content, catalogue = _unpacked(content)
    if reader := labelled.reader_of(content):
        return _arranged(labelled.parse_labelled(reader, content, catalogue, choices.encoding), choices)
    if content.startswith(b"PAR1") or (content and filename.lower().endswith(".parquet")):
        return _arranged(workbook.parse_parquet(content), choices)
    if content.startswith(workbook.SIGNATURES):
        found = workbook.parse_workbook(content, choices)
        return _arranged(found, choices, shorten=True) if isinstance(found, Sheet) else found
    refuse_foreign(b"" if choices.plain else content)
    text, assumed = decoded(content, choices.encoding)
    del content  # a long file should not be in memory twice
    if is_bif(text):
        return draw_rows(parse_bif(text), choices.sample_size, choices.seed)
    _require_table(text[:_OPENING])
    if is_covariance(text):
        return parse_covariance(text, choices.sample_size)
    sheet = parse_delimited(text, choices)
    if assumed:
        note = (
            f"The text is not Unicode, and was read as {assumed}. If letters look wrong, choose its encoding."
        )
        sheet = replace(sheet, notes=(*sheet.notes, note))
    return _arranged(sheet, choices, shorten=True)


def frame_source(frame: "pd.DataFrame", choices: Choices) -> Sheet:
    if choices.sideways and frame.index.name is None and frame.index.inferred_type == "string":
        frame = frame.reset_index(allow_duplicates=True)
    sheet = sheet_of_frame(frame)
    return _arranged(sheet if choices.plain else surveys.without_heading(sheet), choices)


def _unpacked(content: bytes) -> tuple[bytes, bytes]:
    """The data, and any catalogue of SAS formats that was zipped with it."""
    content = unzipped(content, MAX_GUNZIPPED_BYTES)
    zipped = workbook.archived(content, MAX_GUNZIPPED_BYTES) if content.startswith(b"PK") else []
    files = sorted(zipped or [content], key=labelled.is_catalogue)
    if labelled.is_catalogue(files[0]):
        raise EgvizError("This SAS catalogue holds only labels. Zip it together with its sas7bdat file.")
    if len(files) == 1:
        return files[0], b""
    return (files[0], files[1]) if labelled.is_catalogue(files[1]) else (content, b"")


def _arranged(sheet: Sheet, choices: Choices, shorten: bool = False) -> Sheet:
    """Only headings are to `shorten`, and not the names by which a program knows its columns."""
    if choices.sideways:
        sheet = orientation.transposed(sheet)
    return sheet if choices.plain else surveys.as_survey(sheet, shorten)


def _require_table(opening: str) -> None:
    """Such text would split into cells, and pass for a table of identifiers."""
    if re.match(r'\s*\{\s*"format"\s*:\s*"egviz workspace"', opening):
        raise NotATable("This is a saved workspace, not a table. Open it in the app, under Open and save.")
    if declared_format(opening) or is_knowledge(opening):
        raise NotATable("The file holds a graph or background knowledge, not data.")
    if re.match(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:|\s*<(?:\?xml|!doctype|html|table)\b', opening, re.I):
        raise EgvizError("The file is JSON, XML or HTML, not a table of cells. Save it as CSV or xlsx.")


def apply_choices(source: Source, choices: Choices) -> Data:
    if isinstance(source, Sheet) and choices.sideways is None and not choices.plain:
        orientation.require_records(source)
    if not isinstance(source, Covariance):
        return code_table(source, choices)
    if choices.where or {choices.scale, *choices.scales.values()} & {"log", "ranks"}:
        raise EgvizError("A covariance matrix has no rows to filter, and no values to put on another scale.")
    choices.require_free_names(source.names)
    choices = choices.by_heading()
    wanted = source.names if choices.columns is None else choices.columns
    for name in (*choices.named, *choices.names):
        source.index(name)
    kept = [name for name in wanted if choices.roles.get(name) != "omit"]
    if not kept:
        raise EgvizError("No variable of the matrix is chosen.")
    chosen = source if kept == list(source.names) else source.select(kept)
    return replace(chosen, names=tuple(choices.names.get(x, x) for x in kept)) if choices.names else chosen
