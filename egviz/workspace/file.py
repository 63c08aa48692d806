"""The workspace file: all of a user's work as versioned JSON, with the data."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache
from typing import Literal

from pydantic import BaseModel, Field

from egviz.errors import EgvizError, counted
from egviz.families.family import FAMILIES, SETTINGS, ModelSettings
from egviz.families.result import SearchRecord, restored_settings, saved_settings
from egviz.formats.files import MEGABYTE, require_size
from egviz.saved import format1, format2
from egviz.searches.method import methods_of
from egviz.workspace import saved
from egviz.workspace.dataset import Dataset, Upload
from egviz.workspace.state import KeptSearch, Workspace
from egviz.workspace.switching import with_data

MAX_WORKSPACE_BYTES = 1_500 * MEGABYTE
_SUBJECT = "The workspace file"


class _Header(BaseModel):
    format: Literal["egviz workspace"]
    version: int = Field(ge=1)


def is_workspace(content: bytes) -> bool:
    """Whether a file begins as a JSON object does. No graph or table does."""
    return bool(re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*"[^"]*"\s*:', content[:1000]))


def workspace_bytes(
    workspace: Workspace, kept: Callable[[Upload], format2.File] = saved.embedded, copies: bool = True
) -> bytes:
    """The file, with every step and search. It has each data file as that is `kept`."""
    places = {dataset: k for k, dataset in enumerate(workspace.datasets)}
    uploads = list(dict.fromkeys(d.source for d in places if isinstance(d.source, Upload)))
    data, room = [], 2 * saved.MAX_COPIED_CELLS * copies
    for dataset in places:
        digest, copy, cells = saved.reading_of(dataset)
        as_read = None
        if copy and cells <= room:
            as_read, room = {"file": kept(copy[0]), "choices": copy[1].model_dump()}, room - cells
        data.append({"recipe": saved.recipe(dataset, uploads), "digest": digest, "as_read": as_read})
    file = {
        "format": "egviz workspace",
        "version": saved.VERSION,
        "drawing": saved.saved_drawing(workspace, places),
        "searches": [
            {"data": places[k.dataset], "settings": saved_settings(k.settings), "record": k.record}
            for k in workspace.searches
        ],
        "data": data,
        "files": list(map(kept, uploads)),
        "upload": None,
        "shelved": {origin: saved_settings(settings) for origin, settings in workspace.shelved.items()},
    }
    return format2.Workspace.model_validate(file).model_dump_json().encode()


def parse_workspace(content: bytes, stored: saved.Stored = lambda _: None) -> tuple[Workspace, list[str]]:
    """The workspace, and sentences on whatever did not come back just as it was saved."""
    file = _validated(content)
    uploads = [saved.restored_file(each, stored) for each in file.files]
    datasets: list[Dataset | None] = []
    notes = [
        f"It does not hold {f.filename}." for f, found in zip(file.files, uploads, strict=True) if not found
    ]
    needed = {file.upload, *(step.data for step in file.drawing.steps)}
    for place, data in enumerate(file.data):
        dataset, copied = None, False
        with nullcontext() if place in needed else suppress(EgvizError):
            dataset, copied = saved.restored_data(data, uploads, stored)
        datasets.append(dataset)
        if dataset and copied:
            notes.append(f"This egviz reads the data differently, so it uses {dataset.title}.")
    searches = _searches(file, datasets)
    if lost := len(file.searches) - len(searches):
        notes.append(f"Left out {counted(lost, 'search', 'searches')} of data that now reads differently.")
    workspace = replace(saved.restored_drawing(file.drawing, datasets, _SUBJECT), searches=searches)
    return _with_other_data(workspace, file, datasets), list(dict.fromkeys(notes))


def _searches(file: format2.Workspace, datasets: Sequence[Dataset | None]) -> tuple[KeptSearch, ...]:
    @cache
    def unchanged(place: int) -> Dataset | None:
        with suppress(EgvizError):
            if (dataset := datasets[place]) and saved.digest(dataset.data) == file.data[place].digest:
                return dataset
        return None

    searches = []
    for search in file.searches:
        dataset = unchanged(search.data)
        settings = restored_settings(search.settings, dataset.data if dataset else None)
        key, method = search.record.family, search.record.options.get("method")
        # Opening without it, and saving again, would lose the search.
        if key not in FAMILIES or str(method) not in methods_of(FAMILIES[key].methods):
            raise EgvizError(f"A search ({key}, {method}) needs a plug-in. Name its file in EGVIZ_PLUGINS.")
        if dataset:
            with suppress(EgvizError):
                result = SearchRecord(**dict(search.record)).restore(dataset.data)
                searches.append(KeptSearch(dataset, settings, result))
    return tuple(searches)


def _with_other_data(
    now: Workspace, file: format2.Workspace, datasets: Sequence[Dataset | None]
) -> Workspace:
    """Format 1 kept a file and settings apart from the steps, and one score and prior served all its data."""
    shelved = {origin: restored_settings(settings) for origin, settings in file.shelved.items()}
    if (settings := file.drawing.settings[0]).score == format2.BY_BINS:
        for dataset in (each for each in datasets if each and each.origin != now.step.origin):
            then = restored_settings(settings, dataset.data)
            own = {n: v for n, v in then.items() if n != "knowledge" and not SETTINGS[n].variables}
            if own:
                shelved[dataset.origin] = shelved.get(dataset.origin, ModelSettings()).changed(**own)
    now = replace(now, shelved=shelved)
    if file.upload is None or (upload := datasets[file.upload]) in (None, now.dataset):
        return now
    aside = with_data(now, upload)
    history = replace(aside.history, at=now.history.at, tip=now.history.tip)
    return replace(aside, history=history, selection=now.selection)


def _validated(content: bytes) -> format2.Workspace:
    require_size(len(content), MAX_WORKSPACE_BYTES, _SUBJECT)
    content = content.removeprefix(b"\xef\xbb\xbf")
    if is_workspace(content) and b'"egviz workspace"' not in content and content.rstrip().endswith(b"}"):
        raise EgvizError("This JSON file is not an egviz workspace.")
    version = saved.validated(_Header, content, _SUBJECT).version
    file = saved.in_newest_format(format1.Workspace, format2.Workspace, version, content, _SUBJECT)
    places = [file.upload, *(search.data for search in file.searches)]
    if any(place is not None and place >= len(file.data) for place in places):
        raise EgvizError(f"{_SUBJECT} is damaged: it refers to data that it does not hold.")
    return file
