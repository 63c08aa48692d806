"""The workspace file: all of a user's work as versioned JSON, with the data."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field

from egviz.errors import EgvizError, counted
from egviz.formats.files import MEGABYTE, require_size
from egviz.searches.record import SearchRecord
from egviz.searches.settings import ModelSettings
from egviz.workspace.dataset import Upload
from egviz.workspace.saved import Saved, SavedDrawing, require_version, validated
from egviz.workspace.saved_data import SavedData, SavedFile, digest
from egviz.workspace.state import KeptSearch, Workspace

VERSION = 1
MAX_WORKSPACE_BYTES = 1_500 * MEGABYTE
MAX_SEARCHES = 100
MAX_DRAWS = 100_000
_SUBJECT = "The workspace file"


class SavedSearch(Saved):
    """`data` is a place in the file's list."""

    data: int = Field(ge=0)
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
    searches: tuple[SavedSearch, ...] = Field(max_length=MAX_SEARCHES)
    data: tuple[SavedData, ...] = Field(max_length=MAX_SEARCHES + 2)
    files: tuple[SavedFile, ...] = Field(max_length=2)


def is_workspace(content: bytes) -> bool:
    """Whether a file begins as a JSON object does. No graph or table does."""
    return bool(re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*"[^"]*"\s*:', content[:1000]))


def workspace_bytes(workspace: Workspace) -> bytes:
    """The file. It leaves out searches of files that the user has since replaced, and so those files too."""
    in_use = [dataset for dataset in (workspace.dataset, workspace.upload) if dataset]
    uploads = list(dict.fromkeys(d.source for d in in_use if isinstance(d.source, Upload)))
    searches = [
        kept
        for kept in workspace.searches
        if not isinstance(kept.dataset.source, Upload) or kept.dataset.source in uploads
    ]
    datasets = {dataset.fingerprint: dataset for dataset in (*(kept.dataset for kept in searches), *in_use)}
    places = {fingerprint: k for k, fingerprint in enumerate(datasets)}
    return WorkspaceFile(
        format="egviz workspace",
        version=1,
        drawing=SavedDrawing.of(workspace),
        current=places[workspace.dataset.fingerprint] if workspace.dataset else None,
        upload=places[workspace.upload.fingerprint] if workspace.upload else None,
        shelved=dict(workspace.shelved),
        searches=tuple(
            SavedSearch(data=places[k.dataset.fingerprint], settings=k.settings, record=k.result.record())
            for k in searches
        ),
        data=tuple(SavedData.of(dataset, uploads, copied=dataset in in_use) for dataset in datasets.values()),
        files=tuple(map(SavedFile.of, uploads)),
    ).as_json()


def parse_workspace(content: bytes) -> tuple[Workspace, list[str]]:
    """The workspace, and sentences on whatever did not come back just as it was saved."""
    file = _validated(content)
    uploads = [saved.restore() for saved in file.files]
    datasets, notes = {}, []
    for place in {file.current, file.upload}:
        if place is not None:
            datasets[place], copied = file.data[place].restore(uploads)
            if copied:
                notes.append(f"This egviz reads the data differently, so it uses {datasets[place].title}.")
    for place in {search.data for search in file.searches}.difference(datasets):
        with suppress(EgvizError):
            datasets[place], _ = file.data[place].restore(uploads)
    unchanged = {place: d for place, d in datasets.items() if digest(d.data) == file.data[place].digest}
    searches = []
    for search in file.searches:
        if dataset := unchanged.get(search.data):
            with suppress(EgvizError):
                result = search.record.restore(dataset.data)
                searches.append(KeptSearch(dataset, search.settings, result))
    if lost := len(file.searches) - len(searches):
        notes.append(f"Left out {counted(lost, 'search', 'searches')} of data that now reads differently.")
    current, upload = (None if place is None else datasets[place] for place in (file.current, file.upload))
    workspace = file.drawing.restore(current)
    return replace(workspace, searches=tuple(searches), upload=upload, shelved=file.shelved), notes


def _validated(content: bytes) -> WorkspaceFile:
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
    return file
