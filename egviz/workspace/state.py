"""All of a user's work as one immutable value. Each transition returns a new one or raises EgvizError."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from egviz.checked import Option
from egviz.errors import EgvizError, listing
from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import FAMILIES, SETTINGS, Family, ModelSettings
from egviz.families.gaussian.family import GAUSSIAN
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.families.result import SearchRecord, SearchResult
from egviz.graphs.components import moral_graph
from egviz.graphs.figure1 import FIGURE_1, FIGURE_1_POSITIONS
from egviz.graphs.mixed import NO_ROLES, MixedGraph, Positions
from egviz.graphs.moves.move import Move
from egviz.graphs.theory import apply_move, carried
from egviz.plots.layout import layout, placed
from egviz.plots.values import dense, strengths
from egviz.scores.default import usual_score
from egviz.scores.subset import SubsetScore
from egviz.workspace.asked import NOTHING, Asked, pair_of
from egviz.workspace.dataset import FIGURE_1_DATA, Dataset, load
from egviz.workspace.history import Generators, History, Step

SWITCH = "Family"
"""The kind of a step that only takes the model into another family."""
FAMILY_NAMES = {ESSENTIAL: "Essential graph", HIERARCHICAL: "Log-linear model", GAUSSIAN: "Gaussian graph"}


@dataclass(frozen=True)
class KeptSearch:
    """A result with the data and the settings under which it holds."""

    dataset: Dataset
    settings: ModelSettings
    result: SearchResult

    @cached_property
    def record(self) -> SearchRecord:
        return self.result.record()

    def holds(self, dataset: Dataset | None, settings: ModelSettings) -> bool:
        """A setting that only another family reads, such as a regression's response, makes no difference."""
        own = FAMILIES[self.result.space.family].own
        return dataset == self.dataset and own(settings, dataset.data) == own(self.settings, dataset.data)


@dataclass(frozen=True)
class Workspace:
    """Steps share `layouts`, so that Undo leaves dragged vertices alone. `selection` is up to two vertices.

    `shelved` has settings that a file of format 1 kept for other data, by its origin. `questions` are
    by origin too, and Undo leaves them alone.
    """

    history: History
    layouts: tuple[Positions, ...]
    searches: tuple[KeptSearch, ...] = ()
    selection: tuple[str, ...] = ()
    preview: Any = None
    shelved: Mapping[str, ModelSettings] = field(default_factory=dict)
    questions: Mapping[str | None, Asked] = field(default_factory=dict)

    @classmethod
    def of(
        cls, graph: MixedGraph, dataset: Dataset | None = None, positions: Positions | None = None
    ) -> Workspace:
        return cls(History((Step(graph, "Start", dataset=dataset),)), (placed(graph, positions or {}),))

    @classmethod
    def figure_1(cls) -> Workspace:
        """What the app opens with."""
        return cls.of(FIGURE_1["G"], load(FIGURE_1_DATA), FIGURE_1_POSITIONS).select(("b", "c"))

    @property
    def step(self) -> Step:
        return self.history.current

    @property
    def graph(self) -> MixedGraph:
        return self.step.graph

    @property
    def dataset(self) -> Dataset | None:
        return self.step.dataset

    @property
    def settings(self) -> ModelSettings:
        return self.step.settings

    @property
    def positions(self) -> Positions:
        return self.layouts[self.step.layout]

    @property
    def datasets(self) -> list[Dataset]:
        """Every reading of every source in the work: the present one, then the latest first."""
        used = [step.dataset for step in (self.step, *self.history.steps[::-1])]
        return list(dict.fromkeys(filter(None, used + [kept.dataset for kept in self.searches[::-1]])))

    @property
    def uploads(self) -> list[Dataset]:
        """The latest reading of each of the user's files."""
        latest = {dataset.origin: dataset for dataset in self.datasets[::-1] if dataset.own}
        return [dataset for dataset in self.datasets if latest.get(dataset.origin) is dataset]

    @property
    def score(self) -> SubsetScore | None:
        """The score of essential graphs, if there is data for every vertex."""
        return self.dataset.score(self.settings) if self.dataset and not self.step.unknown else None

    @property
    def results(self) -> list[SearchResult]:
        """The searches that hold for the present data and settings, latest first."""
        return [kept.result for kept in reversed(self.searches) if kept.holds(self.dataset, self.settings)]

    @cached_property
    def asked(self) -> Asked:
        asked = self.questions.get(self.step.origin, NOTHING)
        return asked.of(self.graph, self.dataset.names if self.dataset else ())

    def asking(self, asked: Asked | None = None, **changes: Any) -> Workspace:
        asked = replace(asked or self.asked, pair=pair_of(self.graph), **changes)
        return replace(self, questions={**self.questions, self.step.origin: asked})

    def keep(self, search: KeptSearch) -> Workspace:
        return replace(self, searches=(*self.searches, search))

    def take(self, label: str, positions: Positions | None = None, **changes: Any) -> Workspace:
        """A step that changes these fields of the present one, and with `positions` its layout."""
        now, layouts = self.step, self.layouts
        step = replace(replace(now, label=label, kind=None, private=""), **changes)
        if positions is not None and any(self.positions.get(name) != at for name, at in positions.items()):
            step, layouts = replace(step, layout=len(layouts)), (*layouts, positions)
        if (
            replace(step, label=now.label, kind=now.kind, private=now.private) == now
            and step.graph.roles == now.graph.roles
        ):
            return self
        return replace(self, layouts=layouts)._showing(self.history.pushed(step))

    def push(
        self,
        graph: MixedGraph,
        label: str,
        positions: Positions | None = None,
        generators: Generators | None = None,
        **changes: Any,
    ) -> Workspace:
        """A step to another model. It stays in the present family, if it can."""
        family = (
            HIERARCHICAL
            if generators
            else ESSENTIAL
            if graph.arrows or graph.roles.unobserved
            else self.step.family
        )
        return self.take(label, positions, graph=graph, generators=generators, **{"family": family} | changes)

    def open(
        self, graph: MixedGraph, label: str, positions: Positions | None = None, **changes: Any
    ) -> Workspace:
        """`push` for a graph from elsewhere, which brings its own layout or gets a new one."""
        at = placed(graph, positions) if positions else laid_out(replace(self.step, graph=graph, **changes))
        return self.push(graph, label, at, **changes)

    def amend(self, graph: MixedGraph, label: str, **changes: Any) -> Workspace:
        """A small change leaves the picture alone; a different graph gets its own layout."""
        fresh = len(graph.skeleton().lines - self.graph.skeleton().lines)
        return (self.open if fresh > max(2, len(graph.edges) / 2) else self.push)(graph, label, **changes)

    def after(self, move: Move) -> MixedGraph | None:
        """The graph that a move of its class leads to, unless it would turn one of the user's own arrows."""
        if self.history.keeps_arrows:
            return carried(self.graph, move.source, move.result)
        return move.result.with_roles(self.graph.roles)

    def apply(self, move: Move) -> Workspace:
        graph = (
            apply_move(self.graph, move)
            if self.history.keeps_arrows
            else move.result.with_roles(self.graph.roles)
        )
        return self.push(graph, move_words(move, self.graph, graph), kind=move.kind)

    def marked(self, names: Iterable[str], role: str) -> Workspace:
        """With just these vertices in a role."""
        names, graph = tuple(names), self.graph
        graph = graph.marked(getattr(graph.roles, role), None).marked(names, role)
        words = f"Mark {listing(names, 4) or 'nothing'} as {'the ' * (role != 'unobserved')}{role}"
        return self.push(graph, words, family=ESSENTIAL)

    def in_family(self, family: Family) -> Workspace:
        """The same model, or the nearest that the family has. After a mere look, the earlier one returns."""
        step, label = self.step, FAMILY_NAMES[family]
        while step.family is not family and step.kind == SWITCH and step.parent is not None:
            step = self.history.steps[step.parent]
        if step.family is not family:
            seen = self.step.essential if self.graph.roles.unobserved else None
            undirected = moral_graph(seen or self.graph).with_roles(NO_ROLES)
            step = Step(self.graph if family is ESSENTIAL else undirected, label)
            label += ", from the moral graph" * (step.graph != self.graph)
        return self.take(label, graph=step.graph, generators=step.generators, family=family, kind=SWITCH)

    def jump(self, at: int | None) -> Workspace:
        return self if at is None else self._showing(self.history.jumped(at))

    def undo(self) -> Workspace:
        return self.jump(self.step.parent)

    def redo(self) -> Workspace:
        return self.jump(self.history.following)

    def moved(self, positions: Positions) -> Workspace:
        layouts = list(self.layouts)
        layouts[self.step.layout] = {**self.positions, **positions}
        return replace(self, layouts=tuple(layouts))

    def select(self, names: Iterable[str]) -> Workspace:
        chosen = [name for name in dict.fromkeys(names) if name in self.graph.nodes]
        return replace(self, selection=tuple(chosen[:2]), preview=None)

    def previewing(self, move: object) -> Workspace:
        return replace(self, preview=move)

    def with_settings(self, **changes: Any) -> Workspace:
        """What is selected or previewed stays, so that its evidence can be watched as the prior changes."""
        chosen = self.step.chosen.changed(**changes)
        changed = (name for name in changes if getattr(chosen, name) != getattr(self.step.chosen, name))
        after = self.take("; ".join(setting_words(name, chosen) for name in changed), chosen=chosen)
        return replace(after, selection=self.selection, preview=self.preview)

    def with_score(self, key: str | None) -> Workspace:
        """Choose a score. The data's usual one is no choice, and so follows changes to its columns."""
        usual = self.dataset and usual_score(self.dataset.data).key
        return self.with_settings(score=None if key == usual else key, binned=False)

    def restoring(self, search: KeptSearch) -> Workspace:
        """With the settings of a search of the present data."""
        then = (
            s.chosen
            for s in reversed(self.history.steps)
            if s.dataset == self.dataset and s.settings == search.settings
        )
        return self.take("The settings of an earlier search", chosen=next(then, search.settings))

    def objection(self, graph: MixedGraph) -> str | None:
        """How a graph breaks the background knowledge about its vertices, if it does."""
        knowledge = self.settings.knowledge
        return knowledge.objection_to(graph) if knowledge else None

    def directed(self, graph: MixedGraph) -> MixedGraph:
        """A graph of the present family, with the lines directed that the knowledge decides."""
        knowledge = self.settings.knowledge if self.step.family is ESSENTIAL else None
        return knowledge.directed(graph) if knowledge else graph

    def _showing(self, history: History) -> Workspace:
        after = replace(self, history=history, selection=(), preview=None)
        if after.dataset and after.dataset is not self.dataset:
            _ = after.dataset.data  # a file that can no longer be read is refused now, and not on every page
            for step in history.steps:
                if step.dataset and step.dataset not in (self.dataset, after.dataset):
                    step.dataset.release()
        positions = placed(after.graph, after.positions)
        return after if positions is after.positions else after.moved(positions)


def laid_out(step: Step) -> Positions:
    """Afresh: in the tiers of the knowledge, or by the strengths of a Gaussian or dense graph's edges."""
    graph, knowledge, weights = step.graph, step.settings.knowledge, None
    if step.dataset and graph.edges and not step.unknown:
        with suppress(EgvizError):  # the evidence says why there are no numbers
            if step.family is GAUSSIAN:
                space = step.dataset.space(GAUSSIAN, step.settings, step.variables)
                weights = strengths(graph, space.subsets)
            elif dense(graph):
                weights = strengths(graph, step.dataset.score(step.settings))
    if step.family is ESSENTIAL and knowledge:
        return layout(knowledge.directed(graph), weights=weights, tiers=knowledge.tiers)
    return layout(graph, weights=weights)


def move_words(move: Move, before: MixedGraph, after: MixedGraph) -> str:
    """With its edges as they are drawn, which may be the user's arrows where the class has lines."""
    edges = ((before if move.removes else after).edge(edge.a, edge.b) or edge for edge in move.edges)
    return f"{'Remove' if move.removes else 'Add'} {', '.join(map(str, edges))}"


def setting_words(name: str, settings: ModelSettings) -> str:
    """A setting and its value, for a label."""
    option, value = SETTINGS[name], getattr(settings, name)
    if name not in settings:
        return f"{option.title}: {'none' if name == 'knowledge' else 'the default'}"
    return option_words(option, value.summary if name == "knowledge" else value)


def option_words(option: Option, value: Any) -> str:
    if isinstance(value, bool):
        return f"{option.title}: {'on' if value else 'off'}"
    if isinstance(value, tuple):
        return f"{option.title}: {listing(value, 4)}"
    return f"{option.title}: {option.labels.get(value) or format(value, 'g' * isinstance(value, float))}"
