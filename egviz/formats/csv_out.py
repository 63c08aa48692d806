"""Write CSV in which no label runs as a spreadsheet formula."""

import csv
import io
import re
from collections.abc import Iterable

from egviz.lazy import pd

# A spreadsheet set to another delimiter also starts a cell after a semicolon, a tab or a line break.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=['" ]*[=+\-@＝＋－＠])"""
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def safe_csv(frame: "pd.DataFrame", index: bool = False) -> str:
    """A table as CSV. A label that begins like a formula gets the apostrophe that marks it as text.

    >>> import pandas as pd
    >>> print(safe_csv(pd.DataFrame({"level": ["=1+1", "-2"], "effect": [-0.5, 1.0]})), end="")
    level,effect
    '=1+1,-0.5
    -2,1.0
    """
    if index:
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), "")
    return csv_text([frame.columns, *cells.itertuples(index=False, name=None)])


def csv_text(rows: Iterable[Iterable[object]], quote_text: bool = False) -> str:
    out = io.StringIO()
    writer = csv.writer(
        out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC if quote_text else csv.QUOTE_MINIMAL
    )
    for row in rows:
        writer.writerow([cell if isinstance(cell, int | float) else guarded(str(cell)) for cell in row])
    return out.getvalue()


def guarded(label: str) -> str:
    # Left unquoted by the csv module, a lone carriage return would end the row.
    label = label.replace("\r", "\n")
    return label if _NUMBER.fullmatch(label) else re.sub(_CELL_START + _FORMULA, r"\1'", label)


def unguarded(cell: str) -> str:
    """The label that `guarded` wrote."""
    return re.sub(_CELL_START + "'" + _FORMULA, r"\1", cell) if "'" in cell else cell
