"""The workspace file: all of a user's work as versioned JSON, with the data."""

import base64
import binascii
import gzip
import hashlib
import re
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from egviz.data.choices import Choices
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.formats.files import MEGABYTE, require_size, unzipped
from egviz.formats.samples import SAMPLES
from egviz.searches.options import SearchOptions
from egviz.searches.record import SearchRecord
from egviz.searches.settings import ModelSettings
from egviz.workspace.dataset import AS_FOUND, FIGURE_1_DATA, Bundled, Dataset, Simulation, Upload, load
from egviz.workspace.saved import (
    Saved,
    SavedDrawing,
    SavedSample,
    SavedSimulation,
    recipe,
    require_version,
    validated,
)
from egviz.workspace.state import MAX_KEPT_SEARCHES, KeptSearch, Workspace

VERSION = 1
MAX_WORKSPACE_BYTES = 1_500 * MEGABYTE
MAX_DATA_BYTES = 1_000 * MEGABYTE
MAX_DRAWS = 100_000
_SUBJECT = "The workspace file"


class SavedUpload(Saved):
    """`content` is the user's file, gzipped and in base64. Its name is only a title."""

    source: Literal["upload"]
    filename: str
    choices: Choices
    content: str

    def restore(self) -> Dataset:
        try:
            packed = base64.b64decode(self.content, validate=True)
        except (binascii.Error, ValueError):
            raise EgvizError(f"{_SUBJECT} is damaged: its data is not in base64.") from None
        return load(Upload(self.filename, unzipped(packed, MAX_DATA_BYTES)), self.choices)


SavedData = Annotated[SavedSample | SavedSimulation | SavedUpload, Field(discriminator="source")]


class SavedSearch(Saved):
    """`data` is a place in the file's list. `digest` is of that data as it was read for the search."""

    data: int = Field(ge=0)
    digest: str
    settings: ModelSettings
    record: SearchRecord


class _Header(BaseModel):
    format: Literal["egviz workspace"]
    version: int = Field(ge=1)


class WorkspaceFile(Saved):
    """`current` and `upload` are places in `data`."""

    format: Literal["egviz workspace"]
    version: Literal[1]
    drawing: SavedDrawing
    current: int | None = Field(ge=0)
    upload: int | None = Field(ge=0)
    shelved: dict[str, ModelSettings]
    searches: tuple[SavedSearch, ...] = Field(max_length=MAX_KEPT_SEARCHES)
    data: tuple[SavedData, ...] = Field(max_length=MAX_KEPT_SEARCHES + 2)


def is_workspace(content: bytes) -> bool:
    """Whether a file begins as a JSON object does. No graph or table does."""
    return bool(re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*"[^"]*"\s*:', content[:1000]))


def workspace_bytes(workspace: Workspace) -> bytes:
    """The file. It leaves out searches of files that the user has since replaced, and so those files too."""
    datasets = {d.fingerprint: d for d in (workspace.dataset, workspace.upload) if d}
    for kept in workspace.searches:
        if kept.data not in datasets and (sample := _sample_of(kept)):
            datasets[kept.data] = sample
    places = {fingerprint: k for k, fingerprint in enumerate(datasets)}
    searches = [
        SavedSearch(
            data=places[kept.data],
            digest=_digest(datasets[kept.data]),
            settings=kept.settings,
            record=_local(kept.result.record()),
        )
        for kept in workspace.searches
        if kept.data in places
    ]
    return WorkspaceFile(
        format="egviz workspace",
        version=1,
        drawing=SavedDrawing.of(workspace),
        current=places[workspace.dataset.fingerprint] if workspace.dataset else None,
        upload=places[workspace.upload.fingerprint] if workspace.upload else None,
        shelved=dict(workspace.shelved),
        searches=tuple(searches),
        data=tuple(map(_saved_data, datasets.values())),
    ).as_json()


def parse_workspace(content: bytes) -> tuple[Workspace, int]:
    """The workspace, and how many of its searches were dropped because their data now reads differently."""
    require_size(len(content), MAX_WORKSPACE_BYTES, _SUBJECT)
    content = content.removeprefix(b"\xef\xbb\xbf")
    if is_workspace(content) and b'"egviz workspace"' not in content and content.rstrip().endswith(b"}"):
        raise EgvizError("This JSON file is not an egviz workspace.")
    require_version(validated(_Header, content, _SUBJECT).version, VERSION, _SUBJECT)
    file = validated(WorkspaceFile, content, _SUBJECT)
    places = [file.current, file.upload, *(search.data for search in file.searches)]
    if any(place is not None and place >= len(file.data) for place in places):
        raise EgvizError(f"{_SUBJECT} is damaged: it refers to data that it does not hold.")
    if any(sum(map(abs, search.record.draws.values())) > MAX_DRAWS for search in file.searches):
        raise EgvizError(f"{_SUBJECT} passes the limit of {MAX_DRAWS:,} sampled models in one search.")
    datasets = {place: file.data[place].restore() for place in dict.fromkeys(places) if place is not None}
    searches = tuple(
        KeptSearch(dataset.fingerprint, search.settings, _local(search.record).restore(dataset.data))
        for search in file.searches
        if _digest(dataset := datasets[search.data]) == search.digest
    )
    current, upload = (None if place is None else datasets[place] for place in (file.current, file.upload))
    workspace = replace(file.drawing.restore(current), searches=searches, upload=upload, shelved=file.shelved)
    return workspace, len(file.searches) - len(searches)


def packed(content: bytes) -> str:
    """A data file as text: gzipped, in base64."""
    return base64.b64encode(gzip.compress(content, compresslevel=3, mtime=0)).decode()


def _saved_data(dataset: Dataset) -> SavedSample | SavedSimulation | SavedUpload:
    source, choices = dataset.source, dataset.choices
    if isinstance(source, Upload):
        return SavedUpload(
            source="upload", filename=source.filename, choices=choices, content=packed(source.content)
        )
    return recipe(source, choices)


def _sample_of(kept: KeptSearch) -> Dataset | None:
    """The sample, as the picker offers it, that a search was of."""
    sources: list[Bundled | Simulation] = [FIGURE_1_DATA, *map(Bundled, SAMPLES)]
    origin = kept.result.space.source
    candidates = (Dataset(source, AS_FOUND, origin.data) for source in sources if origin)
    return next((load(d.source) for d in candidates if d.fingerprint == kept.data), None)


def _local(record: SearchRecord) -> SearchRecord:
    """Without the address of a scheduler, which a file must neither give away nor make the app contact."""

    def local(options: SearchOptions) -> SearchOptions:
        return SearchOptions(
            **{k: v for k, v in options.given().items() if k not in ("scheduler", "workers")}
        )

    return record.model_copy(
        update={name: local(getattr(record, name)) for name in ("options", "replay_options")}
    )


def _digest(dataset: Dataset) -> str:
    data = dataset.data
    digest = hashlib.sha256(ascii((data.names, data.rows)).encode())
    if isinstance(data, Table):
        arrays = [np.array(data.sizes, "<i8"), data.weights.astype("<i8"), data.codes]
        arrays += [values.astype("<f4") for values in data.measurements.values()]
    else:
        arrays = [data.matrix.astype("<f4")]
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]
