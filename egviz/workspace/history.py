"""The steps taken so far, and the one on screen."""

from dataclasses import dataclass, replace
from typing import Self

from egviz.graphs.mixed import MixedGraph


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
