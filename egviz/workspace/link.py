"""The share link: a graph, its layout and history, and a recipe for the data. It has no place for a file."""

import base64
import binascii
import re
import zlib
from dataclasses import replace

from egviz.errors import EgvizError
from egviz.formats.files import MEGABYTE
from egviz.formats.samples import SAMPLES
from egviz.graphs.essential import member_dag
from egviz.saved import format1, format2
from egviz.workspace import saved
from egviz.workspace.dataset import MAX_SIMULATED_ROWS
from egviz.workspace.history import History, drawable
from egviz.workspace.sharing import on_show, veiled, without_uploads
from egviz.workspace.state import Workspace

MAX_TOKEN_CHARACTERS = 7_800  # leaves room for the address within 8 kB
MAX_UNPACKED_BYTES = MEGABYTE
MAX_SIMULATED_CELLS = 100_000  # of the probability tables, which double with each parent
MAX_DRAWN_SNP_ROWS = 1_000
_SUBJECT = "The link"


def share_token(workspace: Workspace, history: bool = True) -> str:
    """The value of the link's one parameter."""
    if not history:
        alone = replace(workspace.step, label="Start", kind=None, private="")
        workspace = replace(workspace, history=History.along([alone]))
    shown = without_uploads(on_show(workspace))
    rounded = tuple({n: (round(x, 1), round(y, 1)) for n, (x, y) in each.items()} for each in shown.layouts)
    dataset = shown.dataset
    drawing = saved.saved_drawing(replace(shown, layouts=rounded), {dataset: 0} if dataset else {})
    link = format2.Link.model_validate(
        {"drawing": drawing, "data": dataset and saved.recipe(veiled(dataset))}
    )
    _require_little_work(link)
    content = link.model_dump_json().encode()
    token = f"{saved.VERSION}.{base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip('=')}"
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
    saved.require_version(version := int(match[1]), _SUBJECT)
    unpacker = zlib.decompressobj()
    try:
        content = unpacker.decompress(base64.urlsafe_b64decode(match[2] + "=="), MAX_UNPACKED_BYTES + 1)
    except (binascii.Error, zlib.error):
        raise damaged from None
    if len(content) > MAX_UNPACKED_BYTES:
        raise EgvizError(f"The link unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB.")
    if not unpacker.eof:
        raise damaged
    link = saved.in_newest_format(format1.Link, format2.Link, version, content, _SUBJECT)
    _require_little_work(link)
    return saved.restored_drawing(link.drawing, [saved.followed(link.data)] if link.data else [], _SUBJECT)


def _require_little_work(link: format2.Link) -> None:
    """A link is followed without a question, so it may not keep the server busy."""
    for step in link.drawing.steps:
        drawable(saved.restored_graph(step.graph))
    if isinstance(link.data, format1.Simulation):
        parents = member_dag(drawable(saved.restored_graph(link.data.graph))).pa
        if sum(2 ** (mask.bit_count() + 1) for mask in parents) > MAX_SIMULATED_CELLS:
            raise EgvizError(f"A link's simulation has a limit of {MAX_SIMULATED_CELLS:,} probabilities.")
    elif link.data:
        genotypes = link.data.name in SAMPLES and not SAMPLES[link.data.name].file
        most = MAX_DRAWN_SNP_ROWS if genotypes else MAX_SIMULATED_ROWS
        if (link.data.choices.sample_size or 0) > most:
            raise EgvizError(f"A link has a limit of {most:,} rows for this sample.")
