"""Between a workspace and the schemas in `egviz.saved`: what the file and the share link both hold.

The rules of reading, the samples and numpy's random numbers may all change between releases, and saved
results belong to the table as it was. So a file has each table's digest, and a copy in case it has changed.
"""

import base64
import gzip
import hashlib
import io
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from egviz.data.covariance import Data
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import Family, ModelSettings
from egviz.families.gaussian.family import GAUSSIAN
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.families.result import restored_settings, saved_settings
from egviz.formats.files import MAX_TABLE_BYTES, unzipped
from egviz.formats.graph_file import excerpt
from egviz.formats.tables.choices import Choices
from egviz.graphs.conditions import is_essential
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.saved import format1, format2
from egviz.saved.migrations import upgraded
from egviz.workspace.asked import NOTHING, Asked
from egviz.workspace.dataset import Bundled, Dataset, Simulation, Upload, load
from egviz.workspace.history import DRAWABLE, History, Step
from egviz.workspace.state import Workspace

VERSION = 2
MAX_COPIED_CELLS, MAX_COPIED_COLUMNS = 5_000_000, 2_000
_AS_THEY_ARE = "label", "kind", "generators", "private", "layout", "parent"
Stored = Callable[[str], bytes | None]
"""The content of a file that is kept apart, by its SHA-256."""
S = TypeVar("S", bound=BaseModel)


def require_version(version: int, subject: str) -> None:
    if version > VERSION:
        raise EgvizError(
            f"{subject} was made by a newer egviz: it is in format {version}, and this one reads up to "
            f"format {VERSION}. Upgrade egviz to open it."
        )


def in_newest_format(older: type[Any], newest: type[S], version: int, content: bytes, subject: str) -> S:
    require_version(version, subject)
    return validated(
        newest, content if version == VERSION else upgraded(validated(older, content, subject)), subject
    )


def validated(schema: type[S], content: bytes | dict[str, Any], subject: str) -> S:
    try:
        if isinstance(content, bytes):
            return schema.model_validate_json(content)
        return schema.model_validate(content)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    if first["type"] == "json_invalid":
        raise EgvizError(f"{subject} is cut short or damaged: {first['msg'].removeprefix('Invalid JSON: ')}.")
    place = excerpt(".".join(map(str, first["loc"])), 80)
    raise EgvizError(f"{subject} is damaged at {place}: {first['msg'].rstrip('.')}.")


def saved_graph(graph: MixedGraph) -> format1.Graph:
    arrows, lines = (tuple(e[:2] for e in graph.edges if e.directed == kind) for kind in (True, False))
    return format1.Graph(nodes=graph.nodes, arrows=arrows, lines=lines)


def restored_graph(saved: format1.Graph) -> MixedGraph:
    edges = [Edge(a, b, True) for a, b in saved.arrows] + [Edge(a, b, False) for a, b in saved.lines]
    return MixedGraph.from_edges(saved.nodes, edges)


def saved_drawing(workspace: Workspace, places: Mapping[Dataset, int]) -> dict[str, Any]:
    """A workspace without its data, which has these `places`, and without its searches."""
    history, settings = workspace.history, dict[ModelSettings, int]()
    origins = {None: None} | {dataset.origin: place for dataset, place in places.items()}
    steps = [
        {
            **{name: getattr(step, name) for name in _AS_THEY_ARE},
            "graph": saved_graph(step.graph),
            "roles": step.graph.roles._asdict(),
            "family": step.family.key,
            "data": places.get(step.dataset) if step.dataset else None,
            "settings": settings.setdefault(step.chosen, len(settings)),
        }
        for step in history.steps
    ]
    return {
        "steps": steps,
        "at": history.at,
        "tip": history.tip,
        "layouts": [
            {name: [min(max(x, -1e9), 1e9) for x in at] for name, at in layout.items()}
            for layout in workspace.layouts
        ],
        "settings": list(map(saved_settings, settings)),
        "selection": workspace.selection,
        "questions": [
            vars(asked)
            | {
                "data": origins[origin],
                "rival": asked.rival and (saved_graph(asked.rival), asked.rival.roles._asdict()),
            }
            for origin, asked in workspace.questions.items()
            if origin in origins and asked != NOTHING
        ],
    }


def _marked(saved: format1.Graph, roles: format2.Roles) -> MixedGraph:
    graph = restored_graph(saved)
    for role, names in roles:
        graph = graph.marked(names, role) if names else graph
    return graph


def restored_drawing(saved: format2.Drawing, datasets: Sequence[Dataset | None], subject: str) -> Workspace:
    @cache
    def settings(place: int, dataset: Dataset | None) -> ModelSettings:
        migrated = saved.settings[place].score == format2.BY_BINS
        return restored_settings(saved.settings[place], dataset.data if dataset and migrated else None)

    steps, damaged = [], EgvizError(f"{subject} is damaged: it refers to something that it does not hold.")
    for k, each in enumerate(saved.steps):
        limits = (each.parent, k), (each.data, len(datasets)), (each.layout, len(saved.layouts))
        if any(n is not None and n >= most for n, most in (*limits, (each.settings, len(saved.settings)))):
            raise damaged
        dataset = None if each.data is None else datasets[each.data]
        step = Step(
            _marked(each.graph, each.roles),
            dataset=dataset,
            chosen=settings(each.settings, dataset),
            **{name: getattr(each, name) for name in _AS_THEY_ARE},
        )
        # This refuses a name that is no vertex.
        step.graph.mask(name for term in step.generators or () for name in term)
        family = DRAWABLE[each.family] if each.family else _implied_family(step)
        if (family is not ESSENTIAL and (step.graph.arrows or each.roles.unobserved)) or (
            family is not HIERARCHICAL and step.generators
        ):
            raise EgvizError(f"{subject} is damaged: step {k} is no model of its family.")
        steps.append(replace(step, family=family))
    if max(saved.at, saved.tip) >= len(steps) or any(
        (q.data or -1) >= len(datasets) for q in saved.questions
    ):
        raise damaged
    origins = {None: None} | {place: dataset.origin for place, dataset in enumerate(datasets) if dataset}
    questions = {
        origins[each.data]: Asked(
            **each.model_dump(exclude={"data", "rival"}), rival=each.rival and _marked(*each.rival)
        )
        for each in saved.questions
        if each.data in origins
    }
    history = History(tuple(steps), saved.tip, saved.tip)
    return Workspace(history, saved.layouts, questions=questions).jump(saved.at).select(saved.selection)


def _implied_family(step: Step) -> Family:
    """In format 1, lines that are no essential graph were a model unless drawn among essential graphs."""
    if step.generators is not None:
        return HIERARCHICAL
    if step.graph.arrows or step.kind == "Drawn" or is_essential(step.graph):
        return ESSENTIAL
    return GAUSSIAN if step.dataset and step.dataset.score(step.settings).measurements else HIERARCHICAL


def recipe(dataset: Dataset, uploads: Sequence[Upload] = ()) -> dict[str, Any]:
    """How to make the data again. Nothing in it names a path."""
    match dataset.source:
        case Bundled(key):
            how: dict[str, Any] = {"source": "sample", "name": key}
        case Simulation(graph, rows, seed):
            how = {"source": "simulation", "graph": saved_graph(graph), "rows": rows, "seed": seed}
        case Upload() as upload:
            how = {"source": "upload", "file": uploads.index(upload)}
    return how | {"choices": dataset.choices.model_dump()}


def followed(
    how: format2.Sample | format2.Simulation | format2.Upload, uploads: Sequence[Upload | None] = ()
) -> Dataset | None:
    """None if its file was not kept. A file is read when it is needed."""
    choices = Choices(**how.choices.model_dump())
    if isinstance(how, format2.Sample):
        return load(Bundled(how.name), choices)
    if isinstance(how, format2.Simulation):
        return load(Simulation(restored_graph(how.graph), how.rows, how.seed), choices)
    if how.file >= len(uploads):
        raise EgvizError("The workspace file is damaged: it refers to a file that it does not hold.")
    return Dataset(upload, choices) if (upload := uploads[how.file]) else None


class Reading(NamedTuple):
    """What a file says of a table: its digest and, unless it is large, a copy of so many `cells`."""

    digest: str
    copy: tuple[Upload, Choices] | None = None
    cells: int = 0


def reading_of(dataset: Dataset) -> Reading:
    if dataset.saved is None:
        data = dataset.data
        cells = data.codes.size if isinstance(data, Table) else 0
        small = 0 < cells <= MAX_COPIED_CELLS and len(data.names) <= MAX_COPIED_COLUMNS
        dataset.saved = Reading(digest(data), copy_of(dataset) if small else None, cells)
    found: Reading = dataset.saved
    return found


def restored_data(
    saved: format2.Data, uploads: Sequence[Upload | None], stored: Stored
) -> tuple[Dataset | None, bool]:
    """The data, and whether it is the copy."""
    if saved.as_read is None:
        if (dataset := followed(saved.recipe, uploads)) and dataset.own:
            dataset.saved = Reading(saved.digest)
        return dataset, False
    with suppress(EgvizError):
        if (dataset := followed(saved.recipe, uploads)) and digest(dataset.data) == saved.digest:
            return dataset, False
    copy = restored_file(saved.as_read.file, stored)
    return (load(copy, Choices(**saved.as_read.choices.model_dump())), True) if copy else (None, False)


def embedded(upload: Upload) -> format2.File:
    return format2.File(filename=upload.filename, content=packed(upload.content), sha256=upload.sha256)


def restored_file(saved: format2.File, stored: Stored) -> Upload | None:
    if saved.content is None:
        content = stored(saved.sha256 or "")
        return None if content is None else Upload(saved.filename, content)
    try:
        content = base64.b64decode(saved.content, validate=True)
    except ValueError:
        raise EgvizError("The workspace file is damaged: its data is not in base64.") from None
    return Upload(saved.filename, unzipped(content, MAX_TABLE_BYTES))


def packed(content: bytes) -> str:
    """A data file as text: gzipped, in base64."""
    return base64.b64encode(gzip.compress(content, compresslevel=3, mtime=0)).decode()


def digest(data: Data) -> str:
    """Saved workspaces hold these, so the recipe must not change."""
    found = hashlib.sha256(ascii((data.names, data.rows)).encode())
    if isinstance(data, Table):
        arrays = [np.array(data.sizes, "<i8"), data.weights.astype("<i8")]
        arrays += [codes.astype("<u2") for codes in data.codes]
        # Not every NaN has the same bits.
        arrays += [np.where(np.isnan(x), np.nan, x).astype("<f4") for x in data.measurements.values()]
        if data.ordered or data.scales:
            found.update(ascii((sorted(data.ordered), sorted(data.scales.items()))).encode())
    else:
        arrays = [data.matrix.astype("<f4")]
    for array in arrays:
        found.update(array.tobytes())
    return found.hexdigest()[:16]


def copy_of(dataset: Dataset) -> tuple[Upload, Choices]:
    """Only the rows and columns in use, as a file with choices that leave nothing to be inferred."""
    import pyarrow as pa
    import pyarrow.parquet

    table = dataset.data
    assert isinstance(table, Table)
    columns = {
        name: table.measurements[name]
        if name in table.measurements
        else pa.DictionaryArray.from_arrays(
            codes.astype(np.int32), list(levels), mask=codes == len(levels), ordered=name in table.ordered
        )
        for name, levels, codes in zip(table.names, table.levels, table.codes, strict=True)
    }
    roles = {name: "measurement" if name in table.measurements else "category" for name in table.names}
    roles |= {name: "ordered" for name in table.names if name in table.ordered}
    counts = "count" if "count" not in roles else max(roles, key=len) + " count"
    content = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns | {counts: table.weights}), content)
    title = dataset.title.removesuffix(" (as saved)")
    choices = Choices().changed(
        roles=roles | {counts: "frequency"}, missing_values=(), scale="none", scales=table.scales, plain=True
    )
    return Upload(f"{title} (as saved)", content.getvalue()), choices
