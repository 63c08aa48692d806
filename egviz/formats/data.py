"""Reading data: one set of rules for the library, the command line and the app."""

from __future__ import annotations

import re
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from egviz.data.covariance import Covariance
from egviz.data.network import BayesianNetwork
from egviz.data.table import Table
from egviz.errors import EgvizError, listing
from egviz.formats.files import decode, read_bytes, require_size, unzipped
from egviz.formats.graphs.files import declared_format
from egviz.formats.knowledge import is_knowledge
from egviz.formats.networks import is_bif, parse_bif
from egviz.formats.tables import workbook
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.coding import code_table
from egviz.formats.tables.covariance import is_covariance, parse_covariance
from egviz.formats.tables.delimited import parse_delimited
from egviz.formats.tables.sheet import SIMULATED, Sheet, sheet_of_frame

if TYPE_CHECKING:
    import pandas as pd

MAX_FILE_BYTES = 1_000_000_000
MAX_GUNZIPPED_BYTES = 500_000_000
NETWORK_ROWS = 10_000
_OPENING = 2_000

Source = Sheet | Table | Covariance
"""What a data file holds, before roles, bins and levels are chosen."""


def read_table(
    source: str | PathLike[str] | pd.DataFrame | Table, choices: Choices | None = None, **more: Any
) -> Table:
    """Records or frequencies from a file, a sample's name or a DataFrame, or simulated ones.

    Keywords are fields of `Choices`.

    >>> print(read_table("titanic", columns=["Sex", "Survived"]).reading.rows_sentence)
    2,201 rows used, none dropped.
    """
    data = read_data(source, choices, **more)
    if isinstance(data, Covariance):
        raise EgvizError("The file holds a covariance matrix and no rows. Read it with read_data.")
    return data


def read_data(
    source: str | PathLike[str] | pd.DataFrame | Table, choices: Choices | None = None, **more: Any
) -> Table | Covariance:
    """As `read_table`, but a covariance or correlation matrix is welcome too."""
    from egviz.formats.samples import SAMPLES

    choices = (choices or Choices()).changed(**more)
    if isinstance(source, Table):
        if source.reading and SIMULATED not in source.reading.notes:
            raise EgvizError("This table has been read already. Pass its file, or its to_pandas().")
        return code_table(source, choices)
    if not isinstance(source, str | PathLike):
        return code_table(sheet_of_frame(source), choices)
    if isinstance(source, str) and source.replace("_", "").isalnum() and len(source) < 100:
        if not Path(source).is_file() and source.lower() in SAMPLES:
            return SAMPLES[source.lower()].load(choices)
        if not Path(source).exists():
            raise EgvizError(f"No file or sample is named {source}. The samples are {listing(SAMPLES, 20)}.")
    path = Path(source)
    with suppress(OSError):  # reading reports it
        require_size(path.stat().st_size, MAX_FILE_BYTES, path.name)
    return apply_choices(parse_source(read_bytes(path, MAX_FILE_BYTES), path.name, choices), choices)


def parse_data(content: bytes, filename: str = "", choices: Choices | None = None) -> Table | Covariance:
    """The data in an uploaded or pasted file. Its content decides its format."""
    choices = choices or Choices()
    return apply_choices(parse_source(content, filename, choices), choices)


def parse_source(content: bytes, filename: str, choices: Choices) -> Source:
    """Of the choices, this uses only the sheet, header, delimiter, sample size and seed."""
    require_size(len(content), MAX_FILE_BYTES, "The file")
    content = unzipped(content, MAX_GUNZIPPED_BYTES)
    if content.startswith(b"PAR1") or (content and filename.lower().endswith(".parquet")):
        from egviz.formats.tables.workbook import parse_parquet

        return parse_parquet(content)
    if content.startswith(workbook.SIGNATURES):
        return workbook.parse_workbook(content, choices)
    text = decode(content)
    del content  # a long file should not be in memory twice
    if is_bif(text):
        return draw_rows(parse_bif(text), choices)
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


def apply_choices(source: Source, choices: Choices) -> Table | Covariance:
    if not isinstance(source, Covariance):
        return code_table(source, choices)
    wanted = source.names if choices.columns is None else choices.columns
    for name in choices.named:
        source.index(name)
    kept = [name for name in wanted if choices.roles.get(name) != "omit"]
    if not kept:
        raise EgvizError("No variable of the matrix is chosen.")
    return source if kept == list(source.names) else source.select(kept)


def draw_rows(network: BayesianNetwork, choices: Choices) -> Table:
    return network.sample(choices.sample_size or NETWORK_ROWS, choices.seed)
