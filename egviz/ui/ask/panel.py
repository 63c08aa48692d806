"""What the page asks of a kind of question."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

from egviz.graphs.mixed import MixedGraph
from egviz.plots.marks import Marks
from egviz.questions.local_tests import Check, checks
from egviz.ui.background import Task
from egviz.ui.session import session, update
from egviz.workspace.answers import theory
from egviz.workspace.state import Workspace


class Panel(ABC):
    """One run's view of the work. `tip` says what a click on the canvas does."""

    tip = "Drag a vertex to move it."
    needs_data = True

    def __init__(self, now: Workspace) -> None:
        self.now, self.asked = now, now.asked

    @cached_property
    def graph(self) -> MixedGraph:
        return theory(self.now)

    @property
    def about(self) -> tuple[object, ...]:
        """What every answer depends on."""
        return self.now.step.model, self.now.dataset, self.now.settings

    @cached_property
    def checked(self) -> Check | None:
        """The graph's implications against the data, as far as they have been tested."""
        score = self.now.score
        assert score is not None
        return session().memo("check", self.about, lambda: Task(checks(self.now.graph, score))).latest()

    @property
    def captions(self) -> Mapping[str, str]:
        return {}

    @abstractmethod
    def picture(self) -> tuple[MixedGraph, Marks]: ...

    def clicked(self, now: Workspace, names: list[str]) -> Workspace:
        """A vertex, or the two ends of an edge."""
        return now

    def legend(self) -> None:
        """What stands under the canvas."""
        return

    @abstractmethod
    def question(self) -> None: ...

    @abstractmethod
    def answer(self) -> None: ...


def asking(**changes: Any) -> Callable[[], None]:
    """For a button."""
    return partial(update, lambda now: now.asking(**changes))
