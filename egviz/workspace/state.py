"""All of a user's work as one immutable value. Each transition returns a new one or raises EgvizError."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from egviz.families.family import FAMILIES, SETTINGS, ModelSettings
from egviz.families.result import SearchResult
from egviz.graphs.figure1 import FIGURE_1, FIGURE_1_POSITIONS
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.graphs.moves.move import BlockedMove, Move
from egviz.plots.layout import layout, placed
from egviz.scores.comparison import MAX_RANKED_VERTICES
from egviz.scores.default import usual_score
from egviz.scores.subset import SubsetScore
from egviz.workspace.dataset import FIGURE_1_DATA, Bundled, Dataset, Upload, load


@dataclass(frozen=True)
class Step:
    """A graph and how it was reached. `kind` names the move, if it was one.

    A hierarchical log-linear model says more than its graph, so such a step also has its `generators`.
    `private` is the end of the label if that names a file, which a share link leaves out.
    """

    graph: MixedGraph
    label: str
    kind: str | None = None
    generators: tuple[tuple[str, ...], ...] | None = None
    private: str = ""


@dataclass(frozen=True)
class History:
    steps: tuple[Step, ...]
    at: int = 0

    @property
    def current(self) -> Step:
        return self.steps[self.at]

    @property
    def past(self) -> tuple[Step, ...]:
        """The steps before the current one, latest first."""
        return self.steps[: self.at][::-1]

    def pushed(self, step: Step) -> Self:
        """With a new step after the current one, in place of any that were undone."""
        return replace(self, steps=(*self.steps[: self.at + 1], step), at=self.at + 1)

    def jumped(self, at: int) -> Self:
        return replace(self, at=min(max(at, 0), len(self.steps) - 1))


MAX_KEPT_SEARCHES = 20
OF_THE_DATA = "score", "binned", "edge_penalty"


@dataclass(frozen=True)
class KeptSearch:
    """A result with the data and the settings under which it holds."""

    dataset: Dataset
    settings: ModelSettings
    result: SearchResult

    def holds(self, dataset: Dataset | None, settings: ModelSettings) -> bool:
        """A setting that only another family reads, such as a regression's response, makes no difference."""
        own, data = FAMILIES[self.result.space.family].own, self.dataset.data
        same_data = dataset is not None and dataset.fingerprint == self.dataset.fingerprint
        return same_data and own(settings, data) == own(self.settings, data)


@dataclass(frozen=True)
class Workspace:
    """`selection` is up to two vertices. `upload` keeps the user's own data while they look at a sample."""

    history: History
    positions: Positions
    dataset: Dataset | None = None
    settings: ModelSettings = field(default_factory=ModelSettings)
    searches: tuple[KeptSearch, ...] = ()
    upload: Dataset | None = None
    selection: tuple[str, ...] = ()
    preview: Move | BlockedMove | None = None
    shelved: Mapping[str, ModelSettings] = field(default_factory=dict)

    @classmethod
    def of(
        cls, graph: MixedGraph, dataset: Dataset | None = None, positions: Positions | None = None
    ) -> Workspace:
        return cls(History((Step(graph, "Start"),)), placed(graph, positions or {}), dataset)

    @classmethod
    def figure_1(cls) -> Workspace:
        """What the app opens with."""
        return cls.of(FIGURE_1["G"], load(FIGURE_1_DATA), FIGURE_1_POSITIONS).select(("b", "c"))

    @property
    def graph(self) -> MixedGraph:
        return self.history.current.graph

    def unknown(self, graph: MixedGraph | None = None) -> list[str]:
        """The vertices, of `graph` or the current one, that the data lacks."""
        if self.dataset is None:
            return []
        variables = set(self.dataset.data.names)
        return [name for name in (graph or self.graph).nodes if name not in variables]

    @property
    def score(self) -> SubsetScore | None:
        """The score, if there is data for every vertex."""
        return self.dataset.score(self.settings) if self.dataset and not self.unknown() else None

    @property
    def results(self) -> list[SearchResult]:
        """The searches that hold for the present data and settings, latest first."""
        return [kept.result for kept in reversed(self.searches) if kept.holds(self.dataset, self.settings)]

    def keep(self, search: KeptSearch) -> Workspace:
        return replace(self, searches=(*self.searches, search)[-MAX_KEPT_SEARCHES:])

    def push(self, step: Step) -> Workspace:
        """Take a step. Vertices stay where they are."""
        current = self.history.current
        if (step.graph, step.generators) == (current.graph, current.generators):
            return self
        return self._showing(self.history.pushed(step))

    def open(self, step: Step, positions: Positions | None = None) -> Workspace:
        """Take a step to a graph from elsewhere, which brings its own layout or gets a new one."""
        arranged = placed(step.graph, positions) if positions else layout(step.graph)
        return self.push(step).moved(arranged)

    def amend(self, step: Step, before: MixedGraph) -> Workspace:
        """A small change from `before` leaves the picture alone; a different graph gets its own layout."""
        fresh = len(step.graph.skeleton().lines - before.skeleton().lines)
        return self.open(step) if fresh > max(2, len(step.graph.edges) / 2) else self.push(step)

    def apply(self, move: Move) -> Workspace:
        return self.push(Step(move.result, str(move), move.kind))

    def jump(self, at: int) -> Workspace:
        return self._showing(self.history.jumped(at))

    def undo(self) -> Workspace:
        return self.jump(self.history.at - 1)

    def redo(self) -> Workspace:
        return self.jump(self.history.at + 1)

    def moved(self, positions: Positions) -> Workspace:
        return replace(self, positions={**self.positions, **positions})

    def select(self, names: Iterable[str]) -> Workspace:
        chosen = [name for name in dict.fromkeys(names) if name in self.graph.nodes]
        return replace(self, selection=tuple(chosen[:2]), preview=None)

    def previewing(self, move: Move | BlockedMove | None) -> Workspace:
        return replace(self, preview=move)

    def with_settings(self, **changes: Any) -> Workspace:
        return replace(self, settings=self.settings.changed(**changes))

    def with_score(self, key: str | None) -> Workspace:
        """Choose a score. The data's usual one is no choice, and so follows changes to its columns."""
        usual = self.dataset and usual_score(self.dataset.data).key
        return self.with_settings(score=None if key == usual else key, binned=False)

    def with_data(self, dataset: Dataset | None) -> Workspace:
        """Switch data. The graph stays if it still applies, and otherwise starts afresh as a new step."""
        if dataset is None:
            return replace(self._with_settings_for(None), dataset=None, preview=None)
        own = isinstance(dataset.source, Upload)
        before = self.dataset.source if self.dataset else None
        # Two samples may both call a variable A and mean different things.
        unrelated = (
            isinstance(before, Bundled) and isinstance(dataset.source, Bundled) and before != dataset.source
        )
        switched = self._with_settings_for(dataset, unrelated)
        switched = replace(switched, dataset=dataset, upload=dataset if own else self.upload, preview=None)
        if dataset.source == before or not (unrelated or switched.unknown()):
            return switched.on_the_data(keep_edges=True)
        # A graph that was waiting for its data stays, so that differing names can be matched.
        if own and self.graph.edges and (before is None or self.unknown()):
            return switched
        if dataset.source == FIGURE_1_DATA:
            return switched.open(Step(FIGURE_1["G"], "Figure 1's G"), FIGURE_1_POSITIONS).select(("b", "c"))
        return switched.on_the_data()

    def objection(self, graph: MixedGraph) -> str | None:
        """How a graph breaks the background knowledge about its vertices, if it does."""
        knowledge = self.settings.knowledge
        return knowledge.restricted(graph.nodes).objection(graph) if knowledge else None

    def on_the_data(self, keep_edges: bool = False) -> Workspace:
        """A vertex for each variable, or for as many of a wide table's as the canvas can use."""
        if self.dataset is None:
            return self
        names = self.dataset.data.names
        drawn = set(self.graph.nodes if keep_edges else ()).intersection(names)
        shown = drawn.union(
            names[: max(MAX_RANKED_VERTICES - len(drawn), 0)] if len(names) > MAX_RANKED_VERTICES else names
        )
        nodes = [name for name in names if name in shown]
        title = self.dataset.title
        graph = self.graph.induced(nodes) if keep_edges else MixedGraph.build(nodes)
        step = Step(graph, f"{'The variables of' if keep_edges else 'No edges, on'} {title}")
        step = replace(step, private=title) if isinstance(self.dataset.source, Upload) else step
        if not keep_edges:
            return self.open(step)
        return self if graph == self.graph else self.push(step)

    def _with_settings_for(self, dataset: Dataset | None, unrelated: bool = False) -> Workspace:
        """The score, the model prior and settings that name variables belong to their data.

        They are shelved with it, and return with it.
        """
        naming = [name for name, each in SETTINGS.items() if each.variables]
        about = ModelSettings(**{n: getattr(self.settings, n) for n in ("knowledge", *naming, *OF_THE_DATA)})
        shelved = dict(self.shelved)
        if self.dataset and about:
            shelved[self.dataset.origin] = about
        if dataset is None:
            return replace(self, shelved=shelved)
        own = shelved.get(dataset.origin, ModelSettings() if self.dataset else self.settings)
        wanted = shelved.pop(dataset.origin, ModelSettings() if unrelated else self.settings)
        names = dataset.data.names
        kept = {name: _among(getattr(wanted, name), names) for name in naming}
        kept |= {name: getattr(own, name) for name in OF_THE_DATA}
        knowledge = (wanted.knowledge and wanted.knowledge.restricted(names)) or None
        return replace(self, shelved=shelved).with_settings(knowledge=knowledge, **kept)

    def _showing(self, history: History) -> Workspace:
        positions = placed(history.current.graph, self.positions)
        return replace(self, history=history, positions=positions, selection=(), preview=None)


def _among(value: str | tuple[str, ...] | None, names: tuple[str, ...]) -> str | tuple[str, ...] | None:
    if isinstance(value, tuple):
        return tuple(name for name in value if name in names)
    return value if value in names else None
