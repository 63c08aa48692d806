"""The call to ReadStat. It runs in a worker process, since a damaged file can crash that C library."""

import io
from typing import Any, NamedTuple

import numpy as np

from egviz.errors import EgvizError

MAX_CELLS = 20_000_000


class Variable(NamedTuple):
    """`values` are numbers with NaN, or texts with "", where the file declares them missing."""

    name: str
    description: str
    values: np.typing.NDArray[Any]
    labels: dict[Any, str]
    ordinal: bool


def variables(
    reader: str, content: bytes, catalogue: bytes, encoding: str | None, _: object
) -> list[Variable]:
    """What pyreadstat's function of this name finds. SAS keeps value labels apart, in a `catalogue`."""
    import pyreadstat

    def read(function: str, file: bytes, **options: Any) -> Any:
        return getattr(pyreadstat, function)(io.BytesIO(file), output_format="dict", **options)

    options = {"encoding": encoding} if encoding and reader != "read_por" else {}
    try:
        about = read(reader, content, metadataonly=True, **options)[1]
        most = MAX_CELLS // max(about.number_columns, 1)
        too_large = EgvizError(
            f"The file has more than the limit of {MAX_CELLS:,} cells. Save fewer variables."
        )
        if (about.number_rows or 0) > most:
            raise too_large
        # Some files do not state their length.
        columns, about = read(reader, content, row_limit=0 if about.number_rows else most + 1, **options)
        if any(len(values) > most for values in columns.values()):
            raise too_large
        found = read("read_sas7bcat", catalogue, **options)[1].value_labels if catalogue else {}
        formats = {_format(name): labels for name, labels in found.items()}
        return [
            Variable(
                str(name),
                about.column_names_to_labels.get(name) or "",
                _array(columns.pop(name)),
                about.variable_value_labels.get(name)
                or formats.get(_format(about.variable_to_label.get(name, "")), {}),
                about.variable_measure.get(name) == "ordinal",
            )
            for name in list(columns)
        ]
    except EgvizError:
        raise
    except Exception as error:  # besides its own errors, it raises whatever a damaged value causes
        raise EgvizError(
            f"The file may be damaged, or need its encoding chosen: {str(error)[:80].rstrip('.')}."
        ) from None


def _format(name: str) -> str:
    """A SAS format's name, without its width."""
    return name.rstrip("0123456789.").upper()


def _array(values: list[Any]) -> np.typing.NDArray[Any]:
    if isinstance(next((value for value in values if value is not None), 0), float | int):
        return np.array(values, np.float64)
    return np.array(["" if value is None or value != value else str(value) for value in values], object)
