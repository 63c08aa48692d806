"""The unconnected parts of a graph, side by side in one figure."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from egviz.graphs.mixed import MixedGraph
from egviz.plots.crossings import ends_of
from egviz.plots.geometry import RADIUS, spines
from egviz.plots.graphviz import Points
from egviz.plots.page import PAGE, SCREEN, bounds, extent
from egviz.plots.values import FEW

_BETWEEN = 36


def packed(parts: Sequence[tuple[MixedGraph, Points]]) -> list[Points]:
    """Unconnected parts in the block that prints largest. Small ones fill the corners that large ones leave.

    Graphviz packs only into a square, and crashes the process when there are clusters too.
    """
    sizes = np.array([extent(*part) for part in parts]) + _BETWEEN * (1 + 1j)
    area = (sizes.real * sizes.imag).sum()
    cell = max(math.sqrt(area) / 80, 10)
    corners = [bounds(spines(graph.nodes), at).at - extent(graph, at) / 2 for graph, at in parts]
    shapes = [
        _cells(graph, (at - corner) + _BETWEEN * (0.5 + 0.5j), size, cell)
        for (graph, at), corner, size in zip(parts, corners, sizes, strict=True)
    ]
    widest = max(shape.shape[1] for shape in shapes)
    widths = {
        max(widest, int(k * math.sqrt(area) / cell)) for k in (0, 0.7, 0.85, 1, 1.15, 1.3, 1.5, 1.8, 2.4)
    }

    def smallness(spots: Points) -> tuple[float, float]:
        ends = cell * spots + sizes - _BETWEEN * (1 + 1j)
        page, screen = (max(ends.real.max() / f.real, ends.imag.max() / f.imag) for f in (PAGE, SCREEN))
        return max(page, 1), screen

    spots = min((_first_fit(shapes, width) for width in sorted(widths, reverse=True)), key=smallness)
    return [at - corner + cell * spot for (_, at), corner, spot in zip(parts, corners, spots, strict=True)]


def _cells(graph: MixedGraph, points: Points, size: complex, cell: float) -> NDArray[np.bool_]:
    """The cells of a grid that a part takes: in each row, from the first that it comes near to the last."""
    rows, columns = math.ceil(size.imag / cell), math.ceil(size.real / cell)
    if len(points) <= FEW:
        return np.ones((rows, columns), bool)
    tails, heads = points[ends_of(graph).T]
    lines = (tails + np.linspace(0, 1, max(rows, columns))[:, None] * (heads - tails)).ravel()
    spots = np.concatenate([points - spines(graph.nodes), points + spines(graph.nodes), lines])
    reach = RADIUS + _BETWEEN + cell / 2
    level = np.abs(cell * (np.arange(rows)[:, None] + 0.5) - spots.imag) < reach
    left, right = (np.where(level, side * spots.real, np.inf).min(axis=1, keepdims=True) for side in (1, -1))
    across = cell * (np.arange(columns) + 0.5)
    taken: NDArray[np.bool_] = (left - reach < across) & (across < reach - right)
    return taken


def _first_fit(shapes: list[NDArray[np.bool_]], width: int) -> Points:
    """The column and row of each. The tallest go first, each to the highest spot that is free."""
    taken, bottom = np.zeros((sum(map(len, shapes)) + 1, width + 1), int), 0
    spots = np.zeros(len(shapes), complex)
    for k in sorted(range(len(shapes)), key=lambda k: -len(shapes[k])):
        down, across = shapes[k].shape
        sums = taken[: bottom + down + 1].cumsum(axis=0).cumsum(axis=1)
        sums = sums[down:] - sums[:-down]
        free = sums[:, across:] == sums[:, :-across]
        row, column = divmod(int(free.argmax()), free.shape[1])
        taken[row + 1 : row + 1 + down, column + 1 : column + 1 + across] = shapes[k]
        spots[k], bottom = complex(column, row), max(bottom, row + down)
    return spots
