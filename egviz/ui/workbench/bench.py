"""What the workbench asks of a family. The canvas, the history and the frame of the evidence are shared."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

from egviz.graphs.mixed import MixedGraph
from egviz.plots.marks import Marks
from egviz.searches.space import Space
from egviz.ui.canvas.component import UNDIRECTED_TOOLS
from egviz.ui.session import Change
from egviz.workspace.history import Step
from egviz.workspace.state import Workspace
from egviz.workspace.steps import space_of


class Offer(NamedTuple):
    """A `move` that is being weighed, and the change that takes it."""

    move: Any
    take: Change
    kind: str | None = None
    label: str = ""


class Bench(ABC):
    """One run's view of the work. `details` names its third tab, which takes the evidence's room too."""

    tools: tuple[str, ...] = UNDIRECTED_TOOLS
    placeholder, details = "a -- b; b -- c", "Estimates"

    def __init__(self, now: Workspace, detailed: bool) -> None:
        self.now, self.detailed = now, detailed

    @cached_property
    def space(self) -> Space[Any] | None:
        step = self.now.step
        if step.dataset is None or step.unknown or not step.graph.nodes or self.objection:
            return None
        return space_of(step, self.variables)

    @property
    def variables(self) -> tuple[str, ...]:
        """Those that its moves and estimates are of."""
        return self.now.step.variables

    @cached_property
    def objection(self) -> str | None:
        step = self.now.step
        return step.family.objection(step.dataset.data) if step.dataset else None

    @property
    def text(self) -> str:
        return str(self.now.graph)

    @property
    def pictured(self) -> Step:
        """The model on the canvas, which may be a preview. All that stands beneath it is about this one."""
        return self.now.step

    @abstractmethod
    def picture(self) -> tuple[MixedGraph, Marks]: ...

    @abstractmethod
    def caption(self) -> None:
        """What kind of model is pictured."""

    def remarks(self) -> None:
        """What follows its score."""
        return

    @abstractmethod
    def moves(self, suggest: bool) -> Offer | None:
        """List the moves, and give the one to weigh: that picked or, to `suggest`, the best."""

    @abstractmethod
    def weigh(self, offer: Offer) -> None: ...

    @abstractmethod
    def weigh_taken(self, before: Step) -> None: ...

    def interjects(self) -> bool:
        """Whether it has put something in place of the evidence."""
        return False

    @abstractmethod
    def show_details(self) -> None: ...

    def example(self) -> None:
        """A way to a published example."""
        return
