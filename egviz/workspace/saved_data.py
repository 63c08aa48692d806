"""The data in a workspace file: how to read it again, and a copy in case that gives another table.

The rules of reading, the samples and numpy's random numbers may all change between releases. Saved results
belong to the table as it was.
"""

import base64
import binascii
import gzip
import hashlib
import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from egviz.data.covariance import Covariance
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.formats.files import MEGABYTE, unzipped
from egviz.formats.tables.choices import Choices
from egviz.workspace.dataset import Dataset, Upload, load
from egviz.workspace.saved import Saved, SavedSample, SavedSimulation, recipe

MAX_DATA_BYTES = 1_000 * MEGABYTE
MAX_COPIED_CELLS, MAX_COPIED_COLUMNS = 5_000_000, 2_000


class SavedFile(Saved):
    """`content` is gzipped and in base64. The name is only a title."""

    filename: str
    content: str

    @classmethod
    def of(cls, upload: Upload) -> Self:
        return cls(filename=upload.filename, content=packed(upload.content))

    def restore(self) -> Upload:
        try:
            content = base64.b64decode(self.content, validate=True)
        except (binascii.Error, ValueError):
            raise EgvizError("The workspace file is damaged: its data is not in base64.") from None
        return Upload(self.filename, unzipped(content, MAX_DATA_BYTES))


class SavedUpload(Saved):
    """`file` is a place in the workspace's list of files."""

    source: Literal["upload"]
    file: int = Field(ge=0)
    choices: Choices


class SavedCopy(Saved):
    """A table as Parquet, with choices that leave nothing to be inferred."""

    file: SavedFile
    choices: Choices


class SavedData(Saved):
    """`digest` is of the data as it was read."""

    recipe: Annotated[SavedSample | SavedSimulation | SavedUpload, Field(discriminator="source")]
    digest: str
    as_read: SavedCopy | None

    @classmethod
    def of(cls, dataset: Dataset, uploads: Sequence[Upload], copied: bool) -> Self:
        source, choices = dataset.source, dataset.choices
        return cls(
            recipe=SavedUpload(source="upload", file=uploads.index(source), choices=choices)
            if isinstance(source, Upload)
            else recipe(source, choices),
            digest=digest(dataset.data),
            as_read=_copy(dataset) if copied else None,
        )

    def restore(self, uploads: Sequence[Upload]) -> tuple[Dataset, bool]:
        """The data, and whether it is the copy."""
        if self.as_read is None:
            return self._reread(uploads), False
        with suppress(EgvizError):
            if digest((dataset := self._reread(uploads)).data) == self.digest:
                return dataset, False
        return load(self.as_read.file.restore(), self.as_read.choices), True

    def _reread(self, uploads: Sequence[Upload]) -> Dataset:
        if not isinstance(self.recipe, SavedUpload):
            return self.recipe.restore()
        if self.recipe.file >= len(uploads):
            raise EgvizError("The workspace file is damaged: it refers to a file that it does not hold.")
        return load(uploads[self.recipe.file], self.recipe.choices)


def packed(content: bytes) -> str:
    """A data file as text: gzipped, in base64."""
    return base64.b64encode(gzip.compress(content, compresslevel=3, mtime=0)).decode()


def digest(data: Table | Covariance) -> str:
    """Saved workspaces hold these, so the recipe must not change."""
    found = hashlib.sha256(ascii((data.names, data.rows)).encode())
    if isinstance(data, Table):
        arrays = [np.array(data.sizes, "<i8"), data.weights.astype("<i8")]
        arrays += [codes.astype("<u2") for codes in data.codes]
        arrays += [values.astype("<f4") for values in data.measurements.values()]
    else:
        arrays = [data.matrix.astype("<f4")]
    for array in arrays:
        found.update(array.tobytes())
    return found.hexdigest()[:16]


def _copy(dataset: Dataset) -> SavedCopy | None:
    import pyarrow as pa
    import pyarrow.parquet

    table = dataset.data
    if not isinstance(table, Table) or table.codes.size > MAX_COPIED_CELLS:
        return None
    if len(table.names) > MAX_COPIED_COLUMNS:
        return None
    columns = {
        name: table.measurements[name]
        if name in table.measurements
        else pa.DictionaryArray.from_arrays(codes.astype(np.int32), list(levels))
        for name, levels, codes in zip(table.names, table.levels, table.codes, strict=True)
    }
    roles = {name: "measurement" if name in table.measurements else "category" for name in table.names}
    counts = "count" if "count" not in roles else max(roles, key=len) + " count"
    content = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns | {counts: table.weights}), content)
    title = dataset.title.removesuffix(" (as saved)")
    return SavedCopy(
        file=SavedFile.of(Upload(f"{title} (as saved)", content.getvalue())),
        choices=Choices().changed(roles=roles | {counts: "frequency"}, missing_values=()),
    )
