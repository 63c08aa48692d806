"""The workspace file: all of a user's work as versioned JSON, with the data."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field

from egviz.errors import EgvizError, counted
from egviz.families.family import FAMILIES, ModelSettings
from egviz.families.result import SearchRecord, restored_settings, saved_settings
from egviz.formats.files import MEGABYTE, require_size
from egviz.saved import format1, format2
from egviz.searches.method import methods_of
from egviz.workspace import saved
from egviz.workspace.dataset import Upload
from egviz.workspace.state import OF_THE_DATA, KeptSearch, Workspace

MAX_WORKSPACE_BYTES = 1_500 * MEGABYTE
_SUBJECT = "The workspace file"


class _Header(BaseModel):
    format: Literal["egviz workspace"]
    version: int = Field(ge=1)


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
    file = {
        "format": "egviz workspace",
        "version": saved.VERSION,
        "drawing": saved.saved_drawing(workspace),
        "current": places[workspace.dataset.fingerprint] if workspace.dataset else None,
        "upload": places[workspace.upload.fingerprint] if workspace.upload else None,
        "shelved": {origin: saved_settings(settings) for origin, settings in workspace.shelved.items()},
        "searches": [
            {
                "data": places[k.dataset.fingerprint],
                "settings": saved_settings(k.settings),
                "record": k.result.record(),
            }
            for k in searches
        ],
        "data": [
            saved.saved_data(dataset, uploads, copied=dataset in in_use) for dataset in datasets.values()
        ],
        "files": list(map(saved.saved_file, uploads)),
    }
    return format2.Workspace.model_validate(file).model_dump_json().encode()


def parse_workspace(content: bytes) -> tuple[Workspace, list[str]]:
    """The workspace, and sentences on whatever did not come back just as it was saved."""
    file = _validated(content)
    uploads = list(map(saved.restored_file, file.files))
    datasets, notes = {}, []
    for place in {file.current, file.upload}:
        if place is not None:
            datasets[place], copied = saved.restored_data(file.data[place], uploads)
            if copied:
                notes.append(f"This egviz reads the data differently, so it uses {datasets[place].title}.")
    for place in {search.data for search in file.searches}.difference(datasets):
        with suppress(EgvizError):
            datasets[place], _ = saved.restored_data(file.data[place], uploads)
    unchanged = {place: d for place, d in datasets.items() if saved.digest(d.data) == file.data[place].digest}
    searches = []
    for search in file.searches:
        dataset = unchanged.get(search.data)
        settings = restored_settings(search.settings, dataset.data if dataset else None)
        key, method = search.record.family, search.record.options.get("method")
        # Opening without it, and saving again, would lose the search.
        if key not in FAMILIES or str(method) not in methods_of(FAMILIES[key].methods):
            raise EgvizError(f"A search ({key}, {method}) needs a plug-in. Name its file in EGVIZ_PLUGINS.")
        if dataset:
            with suppress(EgvizError):
                result = SearchRecord(**dict(search.record)).restore(dataset.data)
                searches.append(KeptSearch(dataset, settings, result))
    if lost := len(file.searches) - len(searches):
        notes.append(f"Left out {counted(lost, 'search', 'searches')} of data that now reads differently.")
    current, upload = (None if place is None else datasets[place] for place in (file.current, file.upload))
    workspace = saved.restored_drawing(file.drawing, current)
    shelved = {origin: restored_settings(settings) for origin, settings in file.shelved.items()}
    # In format 1, one score and one model prior served all data.
    for dataset in datasets.values() if file.drawing.settings.score == format2.BY_BINS else ():
        then = restored_settings(file.drawing.settings, dataset.data)
        own = {name: then[name] for name in OF_THE_DATA if name in then}
        if own and dataset is not current:
            shelved[dataset.origin] = shelved.get(dataset.origin, ModelSettings()).changed(**own)
    return replace(workspace, searches=tuple(searches), upload=upload, shelved=shelved), notes


def _validated(content: bytes) -> format2.Workspace:
    require_size(len(content), MAX_WORKSPACE_BYTES, _SUBJECT)
    content = content.removeprefix(b"\xef\xbb\xbf")
    if is_workspace(content) and b'"egviz workspace"' not in content and content.rstrip().endswith(b"}"):
        raise EgvizError("This JSON file is not an egviz workspace.")
    version = saved.validated(_Header, content, _SUBJECT).version
    file = saved.in_newest_format(format1.Workspace, format2.Workspace, version, content, _SUBJECT)
    places = [file.current, file.upload, *(search.data for search in file.searches)]
    if any(place is not None and place >= len(file.data) for place in places):
        raise EgvizError(f"{_SUBJECT} is damaged: it refers to data that it does not hold.")
    return file
