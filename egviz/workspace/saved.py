"""What the workspace file and the share link both hold, as plain values. Nothing in them names a path."""

from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from egviz.errors import EgvizError
from egviz.formats.graph_file import excerpt
from egviz.formats.tables.choices import Choices
from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.plots.layout import placed
from egviz.searches.settings import ModelSettings
from egviz.workspace.dataset import Bundled, Dataset, Simulation, load
from egviz.workspace.history import History, Step
from egviz.workspace.state import Workspace

_FARTHEST = 1e9
Coordinate = Annotated[float, Field(ge=-_FARTHEST, le=_FARTHEST)]


class Saved(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def as_json(self) -> bytes:
        # A search tells an option that the user set from one left at its default.
        return self.model_dump_json(exclude_unset=True).encode()


class SavedGraph(Saved):
    nodes: tuple[str, ...]
    arrows: tuple[tuple[str, str], ...]
    lines: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, graph: MixedGraph) -> Self:
        arrows, lines = (tuple(e[:2] for e in graph.edges if e.directed == kind) for kind in (True, False))
        return cls(nodes=graph.nodes, arrows=arrows, lines=lines)

    def restore(self) -> MixedGraph:
        edges = [Edge(a, b, True) for a, b in self.arrows] + [Edge(a, b, False) for a, b in self.lines]
        return MixedGraph.from_edges(self.nodes, edges)


class SavedStep(Saved):
    graph: SavedGraph
    label: str
    kind: str | None
    generators: tuple[tuple[str, ...], ...] | None

    @classmethod
    def of(cls, step: Step) -> Self:
        graph = SavedGraph.of(step.graph)
        return cls(graph=graph, label=step.label, kind=step.kind, generators=step.generators)

    def restore(self) -> Step:
        graph = self.graph.restore()
        for generator in self.generators or ():
            graph.mask(generator)  # refuses a name that is no vertex
        return Step(graph, self.label, self.kind, self.generators)


class SavedSample(Saved):
    source: Literal["sample"]
    name: str
    choices: Choices

    def restore(self) -> Dataset:
        return load(Bundled(self.name), self.choices)


class SavedSimulation(Saved):
    source: Literal["simulation"]
    graph: SavedGraph
    rows: int
    seed: int
    choices: Choices

    def restore(self) -> Dataset:
        return load(Simulation(self.graph.restore(), self.rows, self.seed), self.choices)


def recipe(source: Bundled | Simulation, choices: Choices) -> SavedSample | SavedSimulation:
    """How to make again data that is nobody's own."""
    choices = Choices(**choices.model_dump(exclude_defaults=True))
    if isinstance(source, Bundled):
        return SavedSample(source="sample", name=source.key, choices=choices)
    graph = SavedGraph.of(source.graph)
    return SavedSimulation(
        source="simulation", graph=graph, rows=source.rows, seed=source.seed, choices=choices
    )


class SavedDrawing(Saved):
    """A workspace without its data and its searches."""

    steps: tuple[SavedStep, ...] = Field(min_length=1)
    at: int
    positions: dict[str, tuple[Coordinate, Coordinate]]
    selection: tuple[str, ...]
    settings: ModelSettings

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        drawn = {name for step in workspace.history.steps for name in step.graph.nodes}
        return cls(
            steps=tuple(map(SavedStep.of, workspace.history.steps)),
            at=workspace.history.at,
            positions={name: _within_reach(at) for name, at in workspace.positions.items() if name in drawn},
            selection=workspace.selection,
            settings=workspace.settings,
        )

    def restore(self, dataset: Dataset | None) -> Workspace:
        history = History(tuple(step.restore() for step in self.steps)).jumped(self.at)
        positions: Positions = placed(history.current.graph, self.positions)
        return Workspace(history, positions, dataset, self.settings).select(self.selection)


def _within_reach(point: tuple[float, float]) -> tuple[float, float]:
    x, y = (min(max(value, -_FARTHEST), _FARTHEST) for value in point)
    return x, y


S = TypeVar("S", bound=BaseModel)


def validated(model: type[S], content: bytes, subject: str) -> S:
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    if first["type"] == "json_invalid":
        raise EgvizError(f"{subject} is cut short or damaged: {first['msg'].removeprefix('Invalid JSON: ')}.")
    place = excerpt(".".join(map(str, first["loc"])), 80)
    raise EgvizError(f"{subject} is damaged at {place}: {first['msg'].rstrip('.')}.")


def require_version(version: int, newest: int, subject: str) -> None:
    if version > newest:
        raise EgvizError(
            f"{subject} was made by a newer egviz: it is in format {version}, and this one reads up to "
            f"format {newest}. Upgrade egviz to open it."
        )
