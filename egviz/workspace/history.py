"""Every state that the work has been in. A step holds its own data, family and settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from egviz.errors import EgvizError
from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import SETTINGS, Family, ModelSettings
from egviz.families.gaussian.family import GAUSSIAN
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import KINDS
from egviz.graphs.theory import class_if_any, observed_names
from egviz.workspace.dataset import Dataset

DRAWABLE = {family.key: family for family in (ESSENTIAL, HIERARCHICAL, GAUSSIAN)}
"""The families whose models can be drawn. Each includes the narrower ones that a search offers."""
MAX_DRAWN_VERTICES, MAX_DRAWN_EDGES = 1000, 5000
MOST_SHOWN = 50
"""The variables of a wide table that the canvas starts with."""
Generators = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Step:
    """A model, all that its numbers depend on, and how it was reached. `kind` names the move, if any.

    A log-linear model that says more than its graph also has its `generators`. `private` is the end of the
    label if that names a file. `chosen` has the settings, with what they say of columns that are left out.
    `layout` is a place among the workspace's layouts, and `parent` one among its steps.
    """

    graph: MixedGraph
    label: str
    kind: str | None = None
    generators: Generators | None = None
    private: str = ""
    family: Family = ESSENTIAL
    dataset: Dataset | None = None
    chosen: ModelSettings = field(default_factory=ModelSettings)
    layout: int = 0
    parent: int | None = None

    @cached_property
    def settings(self) -> ModelSettings:
        """Those in force."""
        mentioned = named_in(self.chosen)
        hidden = self.dataset.left_out.intersection(mentioned) if self.dataset and mentioned else None
        return restricted(self.chosen, set(mentioned) - hidden) if hidden else self.chosen

    @property
    def model(self) -> tuple[Family, MixedGraph, frozenset[str], Generators | None]:
        return self.family, self.graph, frozenset(self.graph.roles.unobserved), self.generators

    @cached_property
    def essential(self) -> MixedGraph | None:
        """The essential graph that has its model, if there is one. A DAG stands for its class."""
        return class_if_any(self.graph) if self.generators is None else None

    @cached_property
    def observed(self) -> tuple[str, ...]:
        return observed_names(self.graph)

    @property
    def origin(self) -> str | None:
        """Equal for all readings of one source."""
        return self.dataset.origin if self.dataset else None

    @cached_property
    def unknown(self) -> list[str]:
        """The observed vertices that the data lacks."""
        known = set(self.dataset.names if self.dataset else self.graph.nodes)
        return [name for name in self.observed if name not in known]

    @property
    def variables(self) -> tuple[str, ...]:
        """What its score is of: the data's, unless they are too many for an undirected model."""
        if self.dataset is None or self.unknown:
            return self.graph.nodes
        narrow = self.family is ESSENTIAL or len(self.dataset.names) <= MOST_SHOWN
        return self.dataset.names if narrow else self.graph.nodes

    def renamed(self, kept: Mapping[str, str]) -> Step:
        """With only these vertices, under their new names."""
        terms = (tuple(kept[name] for name in term if name in kept) for term in self.generators or ())
        graph = self.graph.induced(kept).renamed(kept)
        return replace(self, graph=graph, generators=self.generators and tuple(filter(None, terms)))

    def discreet(self) -> Step:
        """Even a file's name may say more than its owner means to share."""
        label = f"{self.label.removesuffix(self.private)}a file" if self.private else self.label
        return replace(self, label=label, private="")


@dataclass(frozen=True)
class History:
    """A tree, so that a step taken after Undo discards nothing. Redo leads from `at` towards `tip`."""

    steps: tuple[Step, ...]
    at: int = 0
    tip: int = 0

    @classmethod
    def along(cls, steps: Iterable[Step]) -> Self:
        """Steps that follow one another, at the last."""
        line = tuple(replace(step, parent=k - 1 if k else None) for k, step in enumerate(steps))
        return cls(line, len(line) - 1, len(line) - 1)

    @property
    def current(self) -> Step:
        return self.steps[self.at]

    def leading_to(self, end: int) -> list[int]:
        """The places of a step and of those that it came from, earliest first."""
        places = [end]
        while (parent := self.steps[places[-1]].parent) is not None:
            places.append(parent)
        return places[::-1]

    @property
    def following(self) -> int | None:
        """Where Redo leads."""
        return next((k for k in self.leading_to(self.tip) if k > self.at), None)

    @cached_property
    def keeps_arrows(self) -> bool:
        """Whether the arrows are the user's own: it is not essential, or moves led here from such a graph."""
        step = self.current
        while step.graph == step.essential:
            if step.parent is None or (
                step.kind not in KINDS and step.graph != self.steps[step.parent].graph
            ):
                return False
            step = self.steps[step.parent]
        return True

    def pushed(self, step: Step) -> Self:
        return type(self)((*self.steps, replace(step, parent=self.at)), len(self.steps), len(self.steps))

    def jumped(self, at: int) -> Self:
        """On another branch, Redo follows the latest steps."""
        if at in self.leading_to(self.tip):
            return replace(self, at=at)
        tip, latest = at, {step.parent: k for k, step in enumerate(self.steps)}
        while tip in latest:
            tip = latest[tip]
        return replace(self, at=at, tip=tip)


def drawable(graph: MixedGraph) -> MixedGraph:
    """The graph, unless it is too large for the canvas."""
    if len(graph.nodes) > MAX_DRAWN_VERTICES or len(graph.edges) > MAX_DRAWN_EDGES:
        raise EgvizError(
            f"The canvas holds up to {MAX_DRAWN_VERTICES:,} vertices and {MAX_DRAWN_EDGES:,} edges."
        )
    return graph


def named_in(settings: ModelSettings) -> list[str]:
    """The variables that settings mention."""
    names = list(settings.knowledge.variables) if settings.knowledge else []
    for value in (value for name, value in settings.items() if SETTINGS[name].variables):
        names += value if isinstance(value, tuple) else [value]
    return names


def restricted(settings: ModelSettings, names: Iterable[str]) -> ModelSettings:
    """Without what they say of other variables."""
    return renamed_in(settings, {name: name for name in names})


def renamed_in(settings: ModelSettings, kept: Mapping[str, str]) -> ModelSettings:
    """With only these variables, under their new names."""
    changes: dict[str, object] = {
        name: tuple(kept[x] for x in value if x in kept) if isinstance(value, tuple) else kept.get(value)
        for name, value in settings.items()
        if SETTINGS[name].variables
    }
    knowledge = settings.knowledge and settings.knowledge.restricted(kept).renamed(kept)
    return settings.changed(knowledge=knowledge or None, **changes)
