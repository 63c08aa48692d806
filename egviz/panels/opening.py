"""What a workbench outside the app starts with, from a caller's arguments."""

from typing import Any

from egviz.errors import EgvizError, unknown_variables
from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import ModelSettings
from egviz.families.search import Target, space_of
from egviz.graphs.figure1 import FIGURE_1, FIGURE_1_POSITIONS
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.graphs.text import as_graph, parse_drawing
from egviz.graphs.theory import observed_names
from egviz.searches.space import Space
from egviz.workspace.history import MOST_SHOWN, drawable
from egviz.workspace.state import Workspace


def opened(
    graph: MixedGraph | str | None, data: Target | None, settings: dict[str, Any]
) -> tuple[MixedGraph, Positions, Space[Any] | None]:
    """The graph, any positions that go with it, and the space of essential graphs if there is data."""
    if graph is None and data is None:
        example = Workspace.figure_1()
        assert example.dataset
        graph, data = example.graph, example.dataset.data
    if data is None and settings:
        raise EgvizError(f"{next(iter(settings))} does not apply without data.")
    space = None if data is None else space_of(data, ESSENTIAL.key, **ModelSettings(**settings))[0]
    if graph is None:
        graph = MixedGraph.build(space.names[:MOST_SHOWN] if space else ())
    graph, positions = parse_drawing(graph) if isinstance(graph, str) else (as_graph(graph), {})
    if space and (unknown := [name for name in observed_names(graph) if name not in space.names]):
        raise unknown_variables(unknown, space.names)
    return drawable(graph), positions or (FIGURE_1_POSITIONS if graph in FIGURE_1.values() else {}), space
