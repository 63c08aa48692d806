"""Open any file into a workspace: a saved workspace, data, a graph, a network or knowledge."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from egviz.data.table import Floats
from egviz.errors import Ambiguous, EgvizError, counted
from egviz.formats.data import data_lines
from egviz.formats.files import as_text, read_bytes
from egviz.formats.foreign import refuse_foreign
from egviz.formats.graph_file import GraphFile
from egviz.formats.graphs.files import as_named, is_graph, parse_graph_file
from egviz.formats.knowledge import is_knowledge, parse_knowledge
from egviz.formats.networks import is_bif
from egviz.formats.samples import SAMPLES
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.geometry import RADIUS, half_width
from egviz.workspace.dataset import Bundled, Upload, load
from egviz.workspace.file import MAX_WORKSPACE_BYTES, is_workspace, parse_workspace
from egviz.workspace.history import History, drawable
from egviz.workspace.link import parse_token
from egviz.workspace.saved import Stored
from egviz.workspace.state import Workspace
from egviz.workspace.store import beside
from egviz.workspace.switching import with_data
from egviz.workspace.uploading import read_upload

Kind = Literal["workspace", "data", "network", "graph", "knowledge"]
_ORDER: tuple[Kind, ...] = ("workspace", "data", "graph", "knowledge")
_GAP = 36
_ASPECT = 1.8
_WIDEST = 20_000


class Opened(NamedTuple):
    """`reading` tells the user what was read. `file` is the graph's, if it was one."""

    workspace: Workspace
    kind: Kind
    reading: str
    file: GraphFile | None = None


def open_files(
    paths: Iterable[Path],
    tell: Callable[[str], object] = print,
    ask: Callable[[Upload], object] | None = None,
) -> Workspace:
    """What `egviz FILE...` starts with, telling how each file was read. A sample's name counts as data.

    A table that needs a choice from the user is left out, if there is a way to `ask` about it.
    """
    files: dict[Kind, tuple[str, bytes | Bundled]] = {}
    stored: Stored = dict[str, bytes]().get
    for path in paths:
        sample = str(path).lower() in SAMPLES and not path.is_file()
        content = Bundled(str(path).lower()) if sample else read_bytes(path, MAX_WORKSPACE_BYTES)
        kind = "data" if isinstance(content, Bundled) else kind_of(content)
        kind = "graph" if kind == "network" else kind
        if kind in files:
            raise EgvizError(f"{files[kind][0]} and {path.name} are of one kind ({kind}); open one of them.")
        files[kind] = path.name, content
        if kind == "workspace":  # an autosave has its data beside it
            stored = partial(beside, path.parent)
    workspace = Workspace.of(MixedGraph.build())
    for name, content in (files[kind] for kind in _ORDER if kind in files):
        if isinstance(content, Bundled):
            workspace = with_data(workspace, load(content))
            continue
        try:
            workspace, _, reading, _ = open_file(
                workspace, name, content, sampling="data" not in files, stored=stored
            )
        except EgvizError as error:
            if not (ask and isinstance(error, Ambiguous)):
                raise EgvizError(f"{name}: {error}") from None
            ask(Upload(name, content))
            reading = "The app has a question about how to read it."
        tell(f"Opened {name}. {reading}")
    if "workspace" in files:
        return workspace
    start = replace(workspace.step, label="Start", private="", layout=0)
    return Workspace(History.along([start]), (workspace.positions,))


def opening_of(workspace: Workspace, unread: Iterable[Upload] = ()) -> str:
    """Equal whenever the same files are opened."""
    steps = [
        (str(s.graph), s.dataset and s.dataset.fingerprint, repr(s.chosen)) for s in workspace.history.steps
    ]
    content = b"".join([ascii(steps).encode(), *(each.content for each in unread)])
    return hashlib.sha256(content).hexdigest()[:16]


def kind_of(content: bytes) -> Kind:
    """What a file holds, by its content. Whatever is nothing else is taken for data."""
    if is_workspace(content):
        return "workspace"
    if content.startswith((b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0")):
        return "data"
    try:
        text = as_text(content)
    except EgvizError:  # too long for a graph, or no text: the reader of tables will say which
        return "data"
    if is_workspace(text[:1000].encode()):
        return "workspace"
    if is_bif(text):
        return "network"
    if is_knowledge(text):
        return "knowledge"
    return "graph" if is_graph(text) else "data"


def open_file(
    workspace: Workspace,
    name: str,
    content: bytes,
    transposed: bool | None = None,
    sampling: bool = True,
    stored: Stored = lambda _: None,
) -> Opened:
    """A workspace file is other work; all else is a step. With `sampling`, a network brings data."""
    match kind := kind_of(content):
        case "workspace":
            return _open_workspace(content, stored)
        case "data":
            dataset, kept = read_upload(workspace, Upload(name, content))
            return Opened(with_data(workspace, dataset), kind, " ".join([*data_lines(dataset.data), kept]))
        case "knowledge":
            return _open_knowledge(workspace, content)
        case "graph" | "network":
            file = parse_graph_file(content, transposed=as_named(name, transposed))
            opened = open_graph(workspace, name, file)
            # The user's own data is never displaced by a simulation.
            files = (each.source for each in workspace.uploads if isinstance(each.source, Upload))
            if kind == "graph" or not sampling or any(kind_of(own.content) != "network" for own in files):
                return opened
            sampled = sample_network(opened.workspace, name, content)
            reading = f"{opened.reading} The data is simulated from its tables."
            return opened._replace(workspace=sampled, kind="network", reading=reading)


def open_text(workspace: Workspace, text: str) -> Opened:
    """Pasted text, which is taken for a graph unless it is plainly something else."""
    if link := re.fullmatch(r"\s*<?https?://\S*?[?&]share=(.*)", text, re.DOTALL):
        return Opened(parse_token(link[1]), "workspace", "A share link.")
    content = text.encode(errors="replace")
    if kind_of(content) == "data":
        return open_graph(workspace, "pasted text", parse_graph_file(text))
    return open_file(workspace, "pasted text", content)


def open_graph(workspace: Workspace, name: str, file: GraphFile) -> Opened:
    """The graph as it is, DAG or not, in the file's layout if it has one."""
    after = workspace.open(drawable(file.graph), f"Open {name}", _spread(file.positions), private=name)
    kind: Kind = "network" if file.network else "graph"
    return Opened(after, kind, file.reading, file)


def sample_network(workspace: Workspace, name: str, content: bytes) -> Workspace:
    """With rows drawn from a BIF file as the data."""
    return with_data(workspace, load(Upload(name, content)))


def _open_workspace(content: bytes, stored: Stored) -> Opened:
    if not is_workspace(content):  # it was gzipped, or saved again in another encoding
        content = as_text(content).encode()
    try:
        workspace, notes = parse_workspace(content, stored)
    except EgvizError:
        refuse_foreign(content)  # another program's JSON
        raise
    steps, searches = len(workspace.history.steps), len(workspace.searches)
    on = f", on {workspace.dataset.title}" if workspace.dataset else ""
    reading = f"Workspace: {counted(steps, 'step')} and {counted(searches, 'search', 'searches')}{on}."
    return Opened(workspace, "workspace", " ".join([reading, *notes]))


def _open_knowledge(workspace: Workspace, content: bytes) -> Opened:
    knowledge = parse_knowledge(content, workspace.dataset.names if workspace.dataset else ())
    reading = (
        f"Knowledge: {counted(len(knowledge.tiers), 'tier')}, {len(knowledge.forbidden):,} "
        f"forbidden and {len(knowledge.required):,} required arrows. Searches of graphs keep to it."
    )
    return Opened(workspace.with_settings(knowledge=knowledge or None), "knowledge", reading)


def _spread(positions: Positions) -> Positions:
    """The same picture at a size where names stay apart. DAGitty's coordinates are of the order of 1."""
    if len(positions) < 2:
        return {}
    points = np.array(list(positions.values()))
    halves = np.array([half_width(name) for name in positions])
    with np.errstate(all="ignore"):
        if 0 < _enlargement(points, halves) < 1.5 and np.abs(points).max() < _WIDEST:
            return positions
        # DAGitty stretches a picture to its window, so its coordinates have no shape of their own.
        points = np.nan_to_num((points - points.mean(axis=0)) / np.ptp(points, axis=0)) * (_ASPECT, 1)
        points *= _enlargement(points, halves)
    if not 0 < np.abs(points).max() < _WIDEST:
        return {}
    return {name: (round(x), round(y)) for name, (x, y) in zip(positions, points.tolist(), strict=True)}


def _enlargement(points: Floats, halves: Floats) -> float:
    """The factor at which most pills clear each other. A few that nearly coincide must not decide it."""
    across, down = np.abs(points[:, None] - points).T
    needed = np.minimum((halves[:, None] + halves + _GAP) / across, (2 * RADIUS + _GAP) / down)
    return float(np.quantile(np.where(np.isfinite(needed), needed, 0).max(axis=1), 0.8))
