"""Turning to other data, or to another reading of it: which graph and which settings come along."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from typing import Any

from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import Family, ModelSettings
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.graphs.figure1 import FIGURE_1, FIGURE_1_POSITIONS
from egviz.graphs.mixed import MixedGraph
from egviz.scores.bdeu import BDeu
from egviz.scores.default import usual_score
from egviz.workspace.dataset import FIGURE_1_DATA, Bundled, Dataset, Simulation, Source, load
from egviz.workspace.history import MOST_SHOWN, Step, named_in, renamed_in, restricted
from egviz.workspace.matching import letters, likely_matches
from egviz.workspace.state import Workspace

RECENT_FILES = 5
"""How many of the latest uploads a new one may be a corrected copy of."""


def latest_reading(now: Workspace, source: Source) -> Dataset:
    """The source as it was last read in this work, or else as found."""
    return next((dataset for dataset in now.datasets if dataset.source == source), None) or load(source)


def example_settings(now: Workspace, dataset: Dataset | None, **settings: Any) -> ModelSettings:
    """A published example has its own prior. What the user knows of its data changes no score, and stays."""
    earlier = dataset and _last_on(now, dataset)
    return ModelSettings(knowledge=earlier and earlier.chosen.knowledge, **settings)


def with_data(now: Workspace, dataset: Dataset | None) -> Workspace:
    """One step. The graph stays if it applies; data that was used before returns as it was left."""
    if dataset == now.dataset:
        return now
    if dataset is None:
        return now.take("Without data", dataset=None, chosen=now.settings)
    if now.step.origin == dataset.origin:
        if now.dataset and now.dataset.choices.names != dataset.choices.names:
            new = _new_names(now.dataset, dataset)
            now = now.moved({new[name]: at for name, at in now.positions.items() if name in new})
        step = _reread(now, dataset)
        return _taken(now, step, "Another reading of", dataset, _as_named(now.step, dataset).chosen)
    earlier, original = _last_on(now, dataset), _original(now, dataset)
    step = now.step if earlier or not original or _waiting(now.step) else original
    keeps = bool(step.graph.edges) and (step is original or _applies(now, dataset))
    known = now.shelved.get(dataset.origin, then.chosen if (then := earlier or original) else None)
    chosen = _carried(now, dataset, keeps) if known is None else known
    now = replace(now, shelved={key: kept for key, kept in now.shelved.items() if key != dataset.origin})
    if keeps:
        return _taken(
            now, _over(_without(step, _gone(step, dataset)), dataset), "The graph on", dataset, chosen
        )
    if dataset.source == FIGURE_1_DATA and not dataset.left_out:
        graph, at = FIGURE_1["G"], FIGURE_1_POSITIONS
        return now.open(graph, "Figure 1's G", at, dataset=dataset, chosen=chosen, family=ESSENTIAL).select(
            "bc"
        )
    if earlier and earlier.dataset == dataset:
        return _taken(now, earlier, "Back to", dataset, chosen)
    return _afresh(now, dataset, chosen)


def alike(earlier: Dataset, columns: Iterable[str]) -> bool:
    """Whether a file with these columns passes for a corrected copy: it has at least half of the others."""
    found, names = set(map(letters, columns)), _headings(earlier)
    return 2 * sum(letters(name) in found for name in names) >= len(names)


def _headings(dataset: Dataset) -> list[str]:
    headings = dataset.choices.headings
    return [headings.get(name, name) for name in (*dataset.names, *dataset.left_out)]


def _new_names(before: Dataset, after: Dataset) -> dict[str, str]:
    """The columns that two readings of one source call differently."""
    old, new = before.choices.names, after.choices.names
    return {old.get(x, x): new.get(x, x) for x in (*old, *new) if old.get(x) != new.get(x)}


def _as_named(step: Step, dataset: Dataset) -> Step:
    """With its graph and its settings in the names of another reading of its data."""
    if step.dataset is None or not (new := _new_names(step.dataset, dataset)):
        return step
    vertices, named = (
        {x: new.get(x, x) for x in names} for names in (step.graph.nodes, named_in(step.chosen))
    )
    return replace(step.renamed(vertices), chosen=renamed_in(step.chosen, named))


def _last_on(now: Workspace, dataset: Dataset) -> Step | None:
    steps = (now.step, *reversed(now.history.steps))
    return next((step for step in steps if step.origin == dataset.origin), None)


def _original(now: Workspace, dataset: Dataset) -> Step | None:
    """The last step on a file of which this one is a corrected copy."""
    columns, files = _headings(dataset), now.uploads[: RECENT_FILES * dataset.own]
    return next((_last_on(now, each) for each in files if alike(each, columns)), None)


def _waiting(step: Step) -> bool:
    """Whether it has a graph for which data is yet to come."""
    return bool(step.graph.edges) and (step.dataset is None or bool(step.unknown))


def _applies(now: Workspace, dataset: Dataset) -> bool:
    """Whether the graph on screen may be about this data, if need be once names are matched."""
    steps, nodes = now.history.steps, now.step.observed
    line = takewhile(lambda k: steps[k].graph == now.graph, now.history.leading_to(now.history.at)[::-1])
    drawn_on = next((data.source for k in line if (data := steps[k].dataset)), None)
    # Two samples may both call a variable A and mean different things.
    if isinstance(drawn_on, Bundled) and isinstance(dataset.source, Bundled) and drawn_on != dataset.source:
        return False
    if not dataset.own:
        return set(nodes) <= set(dataset.names)
    return _waiting(now.step) or set(map(letters, nodes)) <= set(map(letters, dataset.names))


def _gone(step: Step, dataset: Dataset) -> frozenset[str]:
    """The columns of other data that this lacks under any spelling. They may have been removed on purpose."""
    theirs, ours = set(step.dataset.names if step.dataset else ()), set(dataset.names)
    lacking = [name for name in step.graph.nodes if name in theirs and name not in ours]
    spare = [name for name in dataset.names if name not in step.graph.nodes]
    return dataset.left_out.union(lacking).difference(likely_matches(lacking, spare))


def _carried(now: Workspace, dataset: Dataset, with_graph: bool) -> ModelSettings:
    """Settings made without data go to the first that comes, and a simulation has those of its graph."""
    if now.dataset is None:
        return now.settings if with_graph and dataset.own else restricted(now.settings, dataset.names)
    if with_graph and isinstance(dataset.source, Simulation):
        return restricted(now.settings, dataset.names).changed(score=None, binned=False, edge_penalty=None)
    return ModelSettings()


def _reread(now: Workspace, dataset: Dataset) -> Step:
    """A column that returns has its edges again, unless the rest of the graph has changed since."""
    assert now.dataset is not None
    step, new = _as_named(now.step, dataset), _new_names(now.dataset, dataset)
    back = frozenset(dataset.names).difference(new.get(name, name) for name in now.dataset.names)
    line = (now.history.steps[k] for k in now.history.leading_to(now.history.at)[::-1])
    readings = (_as_named(s, dataset) for s in line if back and s.origin == step.origin)
    then = next((s for s in readings if back.intersection(s.graph.nodes)), None)
    if then and _without(then, frozenset(then.graph.nodes).difference(step.graph.nodes)).model == step.model:
        step = replace(then, layout=step.layout)
    return _over(_without(step, dataset.left_out), dataset, back)


def on_the_data(now: Workspace) -> Workspace:
    """No edges, on the data's own variables."""
    return _afresh(now, now.dataset, now.step.chosen) if now.dataset else now


def _afresh(now: Workspace, dataset: Dataset, chosen: ModelSettings) -> Workspace:
    graph = _over(Step(MixedGraph.build(), ""), dataset).graph
    family = now.step.family if _suits(now.step.family, dataset) else ESSENTIAL
    label, private = f"No edges, on {dataset.title}", dataset.title * dataset.own
    return now.open(graph, label, dataset=dataset, chosen=chosen, family=family, private=private)


def _suits(family: Family, dataset: Dataset) -> bool:
    """A log-linear model would cut measurements into bins, which is never the default."""
    binned = family is HIERARCHICAL and usual_score(dataset.data) is not BDeu
    return not binned and not family.objection(dataset.data)


def _taken(now: Workspace, step: Step, words: str, dataset: Dataset, chosen: ModelSettings) -> Workspace:
    kept = {name: getattr(step, name) for name in ("graph", "generators", "family", "layout")}
    label, private = f"{words} {dataset.title}", dataset.title * dataset.own
    return now.take(label, dataset=dataset, chosen=chosen, private=private, **kept)


def _without(step: Step, names: frozenset[str]) -> Step:
    names = names.difference(step.graph.roles.unobserved)
    return step.renamed({name: name for name in step.graph.nodes if name not in names})


def _over(step: Step, dataset: Dataset, wanted: frozenset[str] | None = None) -> Step:
    """With a vertex for each variable, or each that is `wanted`, as far as the canvas can use them."""
    drawn = set(step.graph.nodes)
    if not set(step.observed) <= set(dataset.names):
        return step  # its names are yet to be matched
    new = [name for name in dataset.names if name not in drawn and (wanted is None or name in wanted)]
    drawn.update(new[: max(MOST_SHOWN - len(drawn), 0)])
    order = dict.fromkeys([*(name for name in dataset.names if name in drawn), *step.graph.roles.unobserved])
    return replace(step, graph=step.graph.over(list(order)))
