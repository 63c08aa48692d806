"""A workspace for others to read: a report that fetches nothing, a script that replays it, and LaTeX."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pprint import pformat
from string import Template
from textwrap import indent
from typing import Any

from markupsafe import Markup
from pydantic import BaseModel

from egviz.assets import asset, rendered
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import FAMILIES
from egviz.formats.data import data_lines
from egviz.formats.tables.choices import Choices
from egviz.graphs.adjustment import some_minimal_sets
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
from egviz.scores.scoring import Scoring
from egviz.workspace.answers import (
    answers,
    data_of,
    effect_options,
    fit_options,
    held_out_options,
    questions,
    searched,
    theory,
)
from egviz.workspace.asked import pair_of
from egviz.workspace.dataset import Bundled, Dataset, Simulation
from egviz.workspace.history import Step
from egviz.workspace.saved import copy_of, packed
from egviz.workspace.sharing import on_show, veiled
from egviz.workspace.state import Workspace
from egviz.workspace.steps import ScoredStep, scored_steps, space_of

_LARGEST_THUMBNAIL = 60


def report_html(workspace: Workspace) -> str:
    """The model, the steps and the searches. It describes the data but holds none of its rows."""
    workspace = on_show(workspace)

    def picture(graph: MixedGraph, before: MixedGraph | None = None) -> Markup:
        """In the layout on screen, if that is of the same variables."""
        known = workspace.positions if set(graph.nodes) <= set(workspace.graph.nodes) else {}
        return Markup(graph_svg(graph, known, differences(before, graph) if before else PLAIN))

    dataset, (given, refused) = workspace.dataset, answers(workspace)
    pair = pair_of(workspace.graph)
    reading = dataset.data.reading if dataset and isinstance(dataset.data, Table) else None
    return rendered(
        "workspace/report.html",
        {
            "number": lambda value, sign="": f"{value:{sign}z.4f}".replace("-", "−"),
            "plain": lambda value: f"{value:g}" if isinstance(value, float) else value,
            "counted": "{:,}".format,
        },
        version=version("egviz"),
        font=Markup(asset("plots/independence.css")),
        now=workspace,
        entries=scored_steps(workspace.history),
        data_lines=reading.of_variables().sentences() if reading else dataset and data_lines(dataset.data),
        gaps=dataset and isinstance(dataset.data, Table) and dataset.data.gaps,
        priors=dataset and dataset.score(workspace.settings).Settings.declared().values(),
        scoring=dataset and _scoring(workspace.step),
        families=FAMILIES,
        essential=ESSENTIAL,
        answers=given,
        refused=refused,
        sets=some_minimal_sets(theory(workspace), *pair) if "effect" in given and pair else [],
        largest_thumbnail=_LARGEST_THUMBNAIL,
        picture=picture,
        violations=violations,
        class_size=class_size,
        factors=factors,
        cancelled=cancelled_text,
        strength=strength,
    )


def _scoring(step: Step) -> Scoring | None:
    with suppress(EgvizError):
        return space_of(step).scoring
    return step.dataset.space(ESSENTIAL, step.settings).scoring if step.dataset else None


MAX_EMBEDDED_CELLS = 2_000_000
DATA_FILE = "replay-data.parquet"


def replay_script(workspace: Workspace) -> str:
    """The steps up to the one on screen, and the searches that hold for the present data and settings."""
    if workspace.dataset is None:
        raise EgvizError("A script replays the numbers, and without data there are none.")
    steps = list(map(_step_row, scored_steps(on_show(workspace).history)))
    searches = [_plain(result.record().arguments()) for result in reversed(workspace.results)]
    return Template(asset("workspace/script.py.txt")).substitute(
        steps=_listed(steps),
        searches=_listed(searches),
        questions=pformat(_questions(on_show(workspace)), width=110, sort_dicts=False),
        data=indent(_loading(veiled(workspace.dataset)), "    "),
    )


def _questions(now: Workspace) -> dict[str, Any]:
    """The arguments of each call that the report makes."""
    if not (asked := questions(now)):
        return {}
    settings = dict(ESSENTIAL.own(now.settings.changed(knowledge=None), data_of(now)))
    query = {"name": now.asked.target, "given": dict(now.asked.given), "do": dict(now.asked.do)}
    arguments: dict[str, Any] = {
        "check": {},
        "held_out": _plain(held_out_options(now)),
        "prediction": {"variables": now.step.observed, "fit": fit_options(now), "query": query},
        "effect": effect_options(now),
        "average": {
            "search": next((k for k, r in enumerate(now.results[::-1]) if r is searched(now)), 0),
            **effect_options(now, True),
        },
        "comparison": {"rival": str(now.asked.rival)},
    }
    return {
        "graph": str(theory(now)),
        "nodes": now.graph.nodes,
        "family": ESSENTIAL.key,
        "settings": settings,
    } | {name: arguments[name] for name in asked}


def _step_row(entry: ScoredStep) -> dict[str, Any]:
    step = entry.step
    if step.dataset is None or entry.estimate is None:
        return {"label": step.label, "model": entry.reason}
    settings = dict(step.settings.changed(knowledge=None, explanatory=()))
    row: dict[str, Any] = {
        "label": step.label,
        "model": entry.text,
        "family": step.family.key,
        "settings": settings,
    }
    if step.variables != step.dataset.names:
        row["variables"] = step.variables
    against = {"against": entry.against, "within": entry.within.key if entry.within else True}
    return row | (against if entry.bayes_factor else {})


def _plain(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value.model_dump(exclude_defaults=True) if isinstance(value, BaseModel) else value
        for name, value in arguments.items()
    }


def _listed(values: Iterable[object]) -> str:
    return "[\n" + "".join(f"    {value!r},\n" for value in values) + "]"


def travels_apart(dataset: Dataset) -> bool:
    """Whether the rows are too many to stand in the script."""
    return dataset.own and isinstance(dataset.data, Table) and dataset.data.codes.size > MAX_EMBEDDED_CELLS


def _loading(dataset: Dataset) -> str:
    """The body of the function that gives the data. Of a file, it has only the rows and columns in use."""
    source, data = dataset.source, dataset.data
    if isinstance(source, Bundled):
        return f"{_chosen(dataset.choices)}return egviz.SAMPLES[{source.key!r}].load(choices)"
    if isinstance(source, Simulation):
        graph = f"egviz.parse_graph({str(source.graph)!r}).over({source.graph.nodes!r})"
        table = f"egviz.simulate(graph, rows={source.rows}, seed={source.seed})"
        return f"{_chosen(dataset.choices)}graph = {graph}\nreturn egviz.read_table({table}, choices)"
    if not isinstance(data, Table):
        matrix = _listed(data.matrix.tolist())
        return f"matrix = {matrix}\nreturn egviz.Covariance.from_matrix({data.names!r}, matrix, {data.rows})"
    file, choices = copy_of(dataset)
    if travels_apart(dataset):
        return (
            f"{_chosen(choices)}# The rows are too many to include. Put their file beside this script.\n"
            f"return egviz.read_data(Path(__file__).with_name({DATA_FILE!r}), choices)"
        )
    copy = packed(file.content)
    lines = "".join(f'    "{copy[at : at + 96]}"\n' for at in range(0, len(copy), 96))
    return (
        f"{_chosen(choices)}# The rows and columns in use, as gzipped Parquet.\ncopy = (\n{lines})\n"
        'return egviz.parse_data(gzip.decompress(base64.b64decode(copy)), "data.parquet", choices)'
    )


def _chosen(choices: Choices) -> str:
    made = ", ".join(f"{k}={v!r}" for k, v in choices.model_dump(exclude_defaults=True).items())
    return f"choices = egviz.Choices({made})\n"


_MOST_STATEMENTS = 12


def formulas_latex(workspace: Workspace) -> str:
    r"""The model on screen, then the Bayes factor of each step. It needs \usepackage{amsmath}."""
    entries = scored_steps(on_show(workspace).history)
    lines = [r"% Needs \usepackage{amsmath}. f(a \mid b) stands for f(D_a \mid D_b).", *_model(entries[-1])]
    for number, entry in enumerate(entries):
        lines += _step_lines(number, entry)
    return "\n".join(lines) + "\n"


def _model(entry: ScoredStep) -> list[str]:
    lines = []
    if entry.essential:
        lines.append(rf"\[ f(D \mid G) = {factorisation_latex(entry.essential)} \]")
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
