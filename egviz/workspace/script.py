"""A Python script that replays a workspace through the public API. Users' text enters only as literals."""

from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from string import Template
from textwrap import indent
from typing import Any

from pydantic import BaseModel

from egviz.assets import asset
from egviz.errors import EgvizError
from egviz.formats.files import MEGABYTE
from egviz.workspace.dataset import Bundled, Dataset, Simulation
from egviz.workspace.saved import packed
from egviz.workspace.state import Workspace
from egviz.workspace.steps import ScoredStep, scored_steps

MAX_EMBEDDED_BYTES = 5 * MEGABYTE


def replay_script(workspace: Workspace) -> str:
    """The steps up to the one on screen, and the searches that hold for the present data and settings."""
    if workspace.dataset is None:
        raise EgvizError("A script replays the numbers, and without data there are none.")
    steps = list(map(_step, scored_steps(workspace)))
    searches = [_plain(result.record().arguments()) for result in reversed(workspace.results)]
    return Template(asset("workspace/script.py.txt")).substitute(
        settings=repr(dict(workspace.settings.changed(knowledge=None, explanatory=()))),
        steps=_listed(steps),
        searches=_listed(searches),
        data=indent(_loading(workspace.dataset), "    "),
    )


def _step(entry: ScoredStep) -> tuple[str, str | None, str, str | bool]:
    if entry.model is None or entry.estimate is None:
        return entry.step.label, None, entry.reason, False
    within = entry.within.key if entry.within else entry.bayes_factor is not None
    return entry.step.label, entry.model.family.key, entry.model.text, within


def _plain(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value.model_dump(exclude_defaults=True) if isinstance(value, BaseModel) else value
        for name, value in arguments.items()
    }


def _listed(values: Iterable[object]) -> str:
    return "[\n" + "".join(f"    {value!r},\n" for value in values) + "]"


def _loading(dataset: Dataset) -> str:
    """The body of the function that gives the data."""
    source = dataset.source
    chosen = ", ".join(f"{k}={v!r}" for k, v in dataset.choices.model_dump(exclude_defaults=True).items())
    choices = f"choices = egviz.Choices({chosen})\n"
    if isinstance(source, Bundled):
        return f"{choices}return egviz.SAMPLES[{source.key!r}].load(choices)"
    if isinstance(source, Simulation):
        graph = f"egviz.parse_graph({str(source.graph)!r}).over({source.graph.nodes!r})"
        table = f"egviz.simulate(graph, rows={source.rows}, seed={source.seed})"
        return f"{choices}graph = {graph}\nreturn egviz.read_table({table}, choices)"
    if len(source.content) > MAX_EMBEDDED_BYTES:
        name = PureWindowsPath(source.filename).name  # which knows both kinds of slash
        return (
            f"{choices}# The file is too large to include. Put it beside this script.\n"
            f"return egviz.read_data(Path(__file__).with_name({name!r}), choices)"
        )
    copy = packed(source.content)
    lines = "".join(f'    "{copy[at : at + 96]}"\n' for at in range(0, len(copy), 96))
    return (
        f"{choices}# A copy of the data file, gzipped. For the file itself: egviz.read_data(path, choices).\n"
        f"copy = (\n{lines})\n"
        f"return egviz.parse_data(gzip.decompress(base64.b64decode(copy)), {source.filename!r}, choices)"
    )
