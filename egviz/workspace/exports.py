"""A workspace for others to read: a report that fetches nothing, a script that replays it, and LaTeX."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import PureWindowsPath
from string import Template
from textwrap import indent
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from pydantic import BaseModel

from egviz.assets import asset
from egviz.errors import EgvizError
from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import FAMILIES
from egviz.formats.data import data_lines
from egviz.formats.files import MEGABYTE
from egviz.graphs.classes import class_size
from egviz.graphs.conditions import violations
from egviz.graphs.mixed import MixedGraph
from egviz.plots.formulas import (
    cancelled_latex,
    cancelled_text,
    escape_latex,
    factorisation_latex,
    factors,
    set_latex,
    statement_latex,
)
from egviz.plots.marks import PLAIN, differences
from egviz.plots.svg import graph_svg
from egviz.scores.comparison import strength
from egviz.scores.estimate import Estimate
from egviz.workspace.dataset import Bundled, Dataset, Simulation
from egviz.workspace.saved import packed
from egviz.workspace.state import Workspace
from egviz.workspace.steps import ScoredStep, scored_steps

_LARGEST_THUMBNAIL = 60


def report_html(workspace: Workspace) -> str:
    """The model, the steps and the searches. It describes the data but holds none of its rows."""

    def picture(graph: MixedGraph, before: MixedGraph | None = None) -> Markup:
        """In the layout on screen, if that is of the same variables."""
        known = workspace.positions if set(graph.nodes) <= set(workspace.graph.nodes) else {}
        return Markup(graph_svg(graph, known, differences(before, graph) if before else PLAIN))

    dataset = workspace.dataset
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["number"] = lambda value, sign="": f"{value:{sign}z.4f}".replace("-", "−")
    environment.filters["plain"] = lambda value: f"{value:g}" if isinstance(value, float) else value
    environment.filters["counted"] = "{:,}".format
    return environment.from_string(asset("workspace/report.html")).render(
        version=version("egviz"),
        font=Markup(asset("plots/independence.css")),
        now=workspace,
        entries=scored_steps(workspace),
        data_lines=data_lines(dataset.data) if dataset else [],
        priors=dataset and dataset.score(workspace.settings).Settings.declared().values(),
        scoring=dataset and dataset.space(ESSENTIAL, workspace.settings).scoring,
        families=FAMILIES,
        largest_thumbnail=_LARGEST_THUMBNAIL,
        picture=picture,
        violations=violations,
        class_size=class_size,
        factors=factors,
        cancelled=cancelled_text,
        strength=strength,
    )


MAX_EMBEDDED_BYTES = 5 * MEGABYTE


def replay_script(workspace: Workspace) -> str:
    """The steps up to the one on screen, and the searches that hold for the present data and settings."""
    if workspace.dataset is None:
        raise EgvizError("A script replays the numbers, and without data there are none.")
    steps = list(map(_step_row, scored_steps(workspace)))
    searches = [_plain(result.record().arguments()) for result in reversed(workspace.results)]
    return Template(asset("workspace/script.py.txt")).substitute(
        settings=repr(dict(workspace.settings.changed(knowledge=None, explanatory=()))),
        steps=_listed(steps),
        searches=_listed(searches),
        data=indent(_loading(workspace.dataset), "    "),
    )


def _step_row(entry: ScoredStep) -> tuple[str, str | None, str, str | bool]:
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


_MOST_STATEMENTS = 12


def formulas_latex(workspace: Workspace) -> str:
    r"""The model on screen, then the Bayes factor of each step. It needs \usepackage{amsmath}."""
    entries = scored_steps(workspace)
    lines = [r"% Needs \usepackage{amsmath}. f(a \mid b) stands for f(D_a \mid D_b).", *_model(entries[-1])]
    for number, entry in enumerate(entries):
        lines += _step_lines(number, entry)
    return "\n".join(lines) + "\n"


def _model(entry: ScoredStep) -> list[str]:
    lines = []
    if entry.model and entry.model.essential:
        lines.append(rf"\[ f(D \mid G) = {factorisation_latex(entry.model.essential)} \]")
    elif entry.step.generators:
        lines.append(rf"\[ G = {''.join(f'[{set_latex(term)}]' for term in entry.step.generators)} \]")
    if entry.estimate:
        lines.append(rf"\[ \log f(D \mid G) {_relation(entry.estimate)} \]")
    return lines


def _step_lines(number: int, entry: ScoredStep) -> list[str]:
    step, lines = entry.comparison, []
    if step:
        lines.append(rf"\[ B_{{{number}}} = {cancelled_latex(step)} \]")
        if 0 < len(step.tests) <= _MOST_STATEMENTS:
            tests = (f"{'asserts' if t.asserted else 'drops'} ${statement_latex(t)}$" for t in step.tests)
            lines.append(f"The step {', '.join(tests)}.")
    if entry.bayes_factor:
        lines.append(rf"\[ \log B_{{{number}}} {_relation(entry.bayes_factor)} \]")
    # The label goes in a comment, since pdfLaTeX lacks its arrows and Greek letters.
    return ["", f"% Step {number}: {escape_latex(entry.step.label)}", *lines] if lines else []


def _relation(found: Estimate) -> str:
    return ("=" if found.exact else r"\approx") + f" {found.value:.4f}"
