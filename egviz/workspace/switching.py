"""Turning to other data, or to another reading of it: which graph and which settings come along."""

from dataclasses import replace

from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import Family, ModelSettings
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.graphs.figure1 import FIGURE_1, FIGURE_1_POSITIONS
from egviz.graphs.mixed import MixedGraph
from egviz.scores.bdeu import BDeu
from egviz.scores.default import usual_score
from egviz.workspace.dataset import FIGURE_1_DATA, Bundled, Dataset, Simulation, Source, load
from egviz.workspace.history import MOST_SHOWN, Step, restricted
from egviz.workspace.state import Workspace

OF_THE_DATA = "score", "binned", "edge_penalty"


def latest_reading(now: Workspace, source: Source) -> Dataset:
    """The source as it was last read in this work, or else as found."""
    return next((dataset for dataset in now.datasets if dataset.source == source), None) or load(source)


def with_data(now: Workspace, dataset: Dataset | None) -> Workspace:
    """One step. The graph stays if it applies; data that was used before returns as it was left."""
    before, step = now.dataset, now.step
    if dataset == before:
        return now
    if dataset is None:
        return now.take("Without data", dataset=None, chosen=step.settings)
    earlier = next((s for s in reversed(now.history.steps) if s.origin == dataset.origin), None)
    if before and before.origin == dataset.origin:
        step = _over(_without(step, dataset.left_out), dataset, set(dataset.names) - set(before.names))
        return _taken(now, step, "Another reading of", dataset, now.step.chosen)
    columns = *dataset.names, *dataset.left_out
    corrected = before is not None and before.own and dataset.own and alike(before.names, columns)
    # Two samples may both call a variable A and mean different things.
    unrelated = before and isinstance(before.source, Bundled) and isinstance(dataset.source, Bundled)
    fits = not unrelated and set(step.graph.nodes) <= set(dataset.names)
    respelled = {name.casefold() for name in step.graph.nodes} <= {name.casefold() for name in columns}
    waiting = dataset.own and (before is None or bool(step.unknown) or corrected or respelled)
    keeps = bool(step.graph.edges) and (fits or waiting)
    chosen = now.shelved.get(dataset.origin, earlier.chosen if earlier else None)
    if chosen is None and (corrected or (keeps and before is None)):
        chosen = step.chosen if dataset.own else restricted(step.chosen, dataset.names)
    elif chosen is None:
        related = before is None or (keeps and isinstance(dataset.source, Simulation))
        chosen = restricted(step.chosen, dataset.names) if related else ModelSettings()
        chosen = chosen.changed(**{name: getattr(ModelSettings(), name) for name in OF_THE_DATA if before})
    now = replace(now, shelved={key: kept for key, kept in now.shelved.items() if key != dataset.origin})
    if keeps:
        # Only a vertex that has an edge, or is spelled differently, is worth a question.
        known, graph = {name.casefold() for name in dataset.names}, step.graph
        gone = {
            n for n, adj in zip(graph.nodes, graph.adj, strict=True) if not adj and n.casefold() not in known
        }
        step = _without(step, frozenset(gone if before else ()) | dataset.left_out)
        return _taken(now, _over(step, dataset), "The graph on", dataset, chosen)
    if dataset.source == FIGURE_1_DATA and not dataset.left_out:
        graph, at = FIGURE_1["G"], FIGURE_1_POSITIONS
        return now.open(graph, "Figure 1's G", at, dataset=dataset, chosen=chosen, family=ESSENTIAL).select(
            "bc"
        )
    if earlier and earlier.dataset == dataset:
        return _taken(now, earlier, "Back to", dataset, chosen)
    return _afresh(now, dataset, chosen)


def alike(names: tuple[str, ...], columns: tuple[str, ...]) -> bool:
    """Whether at least half of the names are among the columns, in any letter case."""
    folded = {name.casefold() for name in columns}
    return 2 * sum(name.casefold() in folded for name in names) >= len(names) > 0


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
    return step.renamed({name: name for name in step.graph.nodes if name not in names})


def _over(step: Step, dataset: Dataset, wanted: set[str] | None = None) -> Step:
    """With a vertex for each variable, or each that is `wanted`, as far as the canvas can use them."""
    drawn = set(step.graph.nodes)
    if not drawn <= set(dataset.names):
        return step  # its names are yet to be matched
    new = [name for name in dataset.names if name not in drawn and (wanted is None or name in wanted)]
    drawn.update(new[: max(MOST_SHOWN - len(drawn), 0)])
    return replace(step, graph=step.graph.over([name for name in dataset.names if name in drawn]))
