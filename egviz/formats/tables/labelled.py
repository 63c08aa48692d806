"""SPSS, Stata and SAS files, whose variables and values have labels."""

import re
import threading
from collections import Counter
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from egviz.errors import EgvizError
from egviz.formats.tables import readstat
from egviz.formats.tables.missing import says_no_answer, suspect_numbers
from egviz.formats.tables.sheet import Sheet, cell_text, check_size, coded_cells, number_text, tidy
from egviz.runtime.worker import Worker, WorkerDied

PATIENCE = 15
"""Seconds to wait for the reader, and one more for each 100 kB."""
_MOST_UNLABELLED = 20
_SAS = rb"\x00{12}\xc2\xea\x81%b\xb3\x14\x11\xcf"
_READERS = {
    "read_sav": rb"\$FL[23]",
    "read_por": rb"(?s).{0,600}?SPSSPORT",
    "read_dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "read_sas7bdat": _SAS % b"\x60",
    "read_xport": rb"HEADER RECORD\*{7}LIB",
}


def reader_of(content: bytes) -> str | None:
    return next((reader for reader, signature in _READERS.items() if re.match(signature, content)), None)


def is_catalogue(content: bytes) -> bool:
    return bool(re.match(_SAS % b"\x63", content))


def parse_labelled(reader: str, content: bytes, catalogue: bytes, encoding: str | None) -> Sheet:
    with closing(Worker()) as worker:
        timer = threading.Timer(PATIENCE + len(content) / 100_000, worker.kill)
        timer.start()
        try:
            found = worker.call(partial(readstat.variables, reader, content, catalogue, encoding), print)
        except WorkerDied:
            raise EgvizError("The file is damaged: its reader crashed or stalled. Save it again.") from None
        finally:
            timer.cancel()
    return sheet_of(found)


def sheet_of(variables: list[readstat.Variable]) -> Sheet:
    """Labels become levels, in the order of their codes. A few labels among many numbers do not."""
    check_size(0, len(variables))
    cells = [pa.array(v.values, pa.string() if v.values.dtype == object else None) for v in variables]
    sheet = Sheet.build([v.name for v in variables], cells, [v.description for v in variables])
    declared, ordered, suspects = {}, set(), {}
    for k, (name, variable) in enumerate(zip(sheet.names, variables, strict=True)):
        values, numeric = variable.values, variable.values.dtype != object
        if not (
            labels := {code: text for code, label in variable.labels.items() if (text := tidy(label or ""))}
        ):
            continue
        present = ~np.isnan(values) if numeric else values != ""
        seen, index = np.unique(values[present], return_inverse=True)
        bare = sum(code not in labels for code in seen.tolist())
        no_answers = [code for code in seen.tolist() if says_no_answer(labels.get(code, ""))]
        if numeric and (bare > _MOST_UNLABELLED or 2 * bare >= len(seen)):
            suspects[name] = tuple(map(number_text, no_answers))
            continue
        levels = {code: labels.get(code) or cell_text(code) for code in seen.tolist()}
        times = Counter(levels.values())
        levels = {code: f"{x} ({cell_text(code)})" if times[x] > 1 else x for code, x in levels.items()}
        codes = np.full(len(values), -1)
        codes[present] = index
        declared[name] = tuple(levels.values())
        cells[k] = coded_cells(codes, declared[name])
        # Without an order, "Don't know" is a level like any other.
        odd = (suspect_numbers(values) if numeric else []) + no_answers * variable.ordinal
        suspects[name] = tuple(level for code, level in levels.items() if code in odd)
        ordered |= {name} if variable.ordinal else set()
    return replace(
        sheet, cells=tuple(cells), declared=declared, ordered=frozenset(ordered), suspects=suspects
    )
