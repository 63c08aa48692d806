"""The share link: a graph, its layout and history, and a recipe for the data. It has no place for a file."""

import base64
import binascii
import re
import zlib
from dataclasses import replace

from pydantic import Field

from egviz.errors import EgvizError
from egviz.formats.files import MEGABYTE
from egviz.formats.samples import SAMPLES
from egviz.graphs.essential import member_dag
from egviz.workspace.dataset import MAX_SIMULATED_ROWS, Upload
from egviz.workspace.edits import drawable
from egviz.workspace.history import History, Step
from egviz.workspace.saved import (
    Saved,
    SavedDrawing,
    SavedSample,
    SavedSimulation,
    recipe,
    require_version,
    validated,
)
from egviz.workspace.state import Workspace

VERSION = 1
MAX_TOKEN_CHARACTERS = 7_800  # leaves room for the address within 8 kB
MAX_UNPACKED_BYTES = MEGABYTE
MAX_SIMULATED_CELLS = 100_000  # of the probability tables, which double with each parent
MAX_DRAWN_SNP_ROWS = 1_000
_NAMES_A_SOURCE = re.compile(r"(No edges, on|The variables of|Open) (.*)", re.DOTALL)
_SUBJECT = "The link"


class _Link(Saved):
    drawing: SavedDrawing
    data: SavedSample | SavedSimulation | None = Field(discriminator="source")


def share_token(workspace: Workspace, history: bool = True) -> str:
    """The value of the link's one parameter."""
    steps = workspace.history.steps if history else (workspace.history.current,)
    shared = replace(
        workspace,
        history=History(tuple(map(_discreet, steps))).jumped(workspace.history.at),
        positions={name: (round(x, 1), round(y, 1)) for name, (x, y) in workspace.positions.items()},
    )
    dataset = workspace.dataset
    data = (
        None
        if dataset is None or isinstance(dataset.source, Upload)
        else recipe(dataset.source, dataset.choices)
    )
    link = _Link(drawing=SavedDrawing.of(shared), data=data)
    _require_little_work(link)
    content = link.as_json()
    token = f"{VERSION}.{base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip('=')}"
    if len(token) > MAX_TOKEN_CHARACTERS or len(content) > MAX_UNPACKED_BYTES:
        raise EgvizError("This is too much for a link, whose limit is 8 kB. Save a workspace file instead.")
    return token


def parse_token(token: str) -> Workspace:
    if len(token) > MAX_TOKEN_CHARACTERS:
        raise EgvizError("The link is longer than the limit of 8 kB.")
    # A mail program may wrap a link, or take in the full stop after it.
    match = re.fullmatch(r"([1-9][0-9]{0,5})\.([\w-]*)[.,;)>]*", "".join(token.split()), re.ASCII)
    damaged = EgvizError("The link is cut short or damaged. Copy the whole of it.")
    if match is None:
        raise damaged
    require_version(int(match[1]), VERSION, _SUBJECT)
    unpacker = zlib.decompressobj()
    try:
        content = unpacker.decompress(base64.urlsafe_b64decode(match[2] + "=="), MAX_UNPACKED_BYTES + 1)
    except (binascii.Error, zlib.error):
        raise damaged from None
    if len(content) > MAX_UNPACKED_BYTES:
        raise EgvizError(f"The link unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB.")
    if not unpacker.eof:
        raise damaged
    link = validated(_Link, content, _SUBJECT)
    _require_little_work(link)
    return link.drawing.restore(link.data.restore() if link.data else None)


def _discreet(step: Step) -> Step:
    """Even a file's name may say more than its owner means to share."""
    if step.kind is None and (named := _NAMES_A_SOURCE.fullmatch(step.label)):
        public = named[2] in (sample.title for sample in SAMPLES.values()) or named[2].startswith(
            "Simulated from"
        )
        return step if public else replace(step, label=f"{named[1]} a file")
    return step


def _require_little_work(link: _Link) -> None:
    """A link is followed without a question, so it may not keep the server busy."""
    for step in link.drawing.steps:
        drawable(step.graph.restore())
    if isinstance(link.data, SavedSimulation):
        parents = member_dag(drawable(link.data.graph.restore())).pa
        if sum(2 ** (mask.bit_count() + 1) for mask in parents) > MAX_SIMULATED_CELLS:
            raise EgvizError(f"A link's simulation has a limit of {MAX_SIMULATED_CELLS:,} probabilities.")
    elif link.data:
        most = MAX_DRAWN_SNP_ROWS if link.data.name.startswith("snps") else MAX_SIMULATED_ROWS
        if (link.data.choices.sample_size or 0) > most:
            raise EgvizError(f"A link has a limit of {most:,} rows for this sample.")
