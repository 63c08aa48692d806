"""Between a workspace and the schemas in `egviz.saved`: what the file and the share link both hold.

The rules of reading, the samples and numpy's random numbers may all change between releases, and saved
results belong to the table as it was. So a file has each table's digest, and a copy in case it has changed.
"""

import base64
import gzip
import hashlib
import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from egviz.data.covariance import Data
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.families.result import restored_settings, saved_settings
from egviz.formats.files import MAX_TABLE_BYTES, unzipped
from egviz.formats.graph_file import excerpt
from egviz.formats.tables.choices import Choices
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.plots.layout import placed
from egviz.saved import format1, format2
from egviz.saved.migrations import upgraded
from egviz.workspace.dataset import Bundled, Dataset, Simulation, Upload, load
from egviz.workspace.state import History, Step, Workspace

VERSION = 2
MAX_COPIED_CELLS, MAX_COPIED_COLUMNS = 5_000_000, 2_000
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


def saved_drawing(workspace: Workspace) -> format2.Drawing:
    """A workspace without its data and its searches."""
    steps = workspace.history.steps
    drawn = {name for step in steps for name in step.graph.nodes}
    return format2.Drawing(
        steps=tuple(
            format2.Step.model_validate(vars(step) | {"graph": saved_graph(step.graph)}) for step in steps
        ),
        at=workspace.history.at,
        positions={n: np.clip(at, -1e9, 1e9).tolist() for n, at in workspace.positions.items() if n in drawn},
        selection=workspace.selection,
        settings=saved_settings(workspace.settings),
    )


def restored_drawing(saved: format2.Drawing, dataset: Dataset | None) -> Workspace:
    steps = tuple(
        Step(restored_graph(s.graph), s.label, s.kind, s.generators, s.private) for s in saved.steps
    )
    for step in steps:
        # This refuses a name that is no vertex.
        step.graph.mask(name for term in step.generators or () for name in term)
    history = History(steps).jumped(saved.at)
    positions = placed(history.current.graph, saved.positions)
    settings = restored_settings(saved.settings, dataset.data if dataset else None)
    return Workspace(history, positions, dataset, settings).select(saved.selection)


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
    how: format2.Sample | format2.Simulation | format2.Upload, uploads: Sequence[Upload] = ()
) -> Dataset:
    choices = Choices(**how.choices.model_dump())
    if isinstance(how, format2.Sample):
        return load(Bundled(how.name), choices)
    if isinstance(how, format2.Simulation):
        return load(Simulation(restored_graph(how.graph), how.rows, how.seed), choices)
    if how.file >= len(uploads):
        raise EgvizError("The workspace file is damaged: it refers to a file that it does not hold.")
    return load(uploads[how.file], choices)


def saved_data(dataset: Dataset, uploads: Sequence[Upload], copied: bool) -> dict[str, Any]:
    copy = _copy(dataset) if copied else None
    return {"recipe": recipe(dataset, uploads), "digest": digest(dataset.data), "as_read": copy}


def restored_data(saved: format2.Data, uploads: Sequence[Upload]) -> tuple[Dataset, bool]:
    """The data, and whether it is the copy."""
    if saved.as_read is None:
        return followed(saved.recipe, uploads), False
    with suppress(EgvizError):
        if digest((dataset := followed(saved.recipe, uploads)).data) == saved.digest:
            return dataset, False
    return load(restored_file(saved.as_read.file), Choices(**saved.as_read.choices.model_dump())), True


def saved_file(upload: Upload) -> format1.File:
    return format1.File(filename=upload.filename, content=packed(upload.content))


def restored_file(saved: format1.File) -> Upload:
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


def _copy(dataset: Dataset) -> dict[str, Any] | None:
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
        else pa.DictionaryArray.from_arrays(codes.astype(np.int32), list(levels), mask=codes == len(levels))
        for name, levels, codes in zip(table.names, table.levels, table.codes, strict=True)
    }
    roles = {name: "measurement" if name in table.measurements else "category" for name in table.names}
    roles |= {name: "ordered" for name in table.names if name in table.ordered}
    counts = "count" if "count" not in roles else max(roles, key=len) + " count"
    content = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns | {counts: table.weights}), content)
    title = dataset.title.removesuffix(" (as saved)")
    choices = Choices().changed(
        roles=roles | {counts: "frequency"}, missing_values=(), scale="none", scales=table.scales
    )
    return {
        "file": saved_file(Upload(f"{title} (as saved)", content.getvalue())),
        "choices": choices.model_dump(),
    }
