"""Arrowheads that would merge at a vertex, moved apart along its rim."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from egviz.data.table import Floats
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.plots.geometry import RADIUS, head_width, leaving, near, spines
from egviz.plots.graphviz import Points

_FARTHEST = 26  # that an arrowhead may slide
_WIDTH = head_width(3)  # whatever the stroke, so that marking an edge moves none
_TURNS = np.linspace(-np.pi / 2, np.pi / 2, 13)
_Path = tuple[complex, ...]


def fanned(
    graph: MixedGraph, centres: Points, edges: Sequence[Edge], paths: list[list[complex]]
) -> list[list[complex]]:
    """The `paths`, with crowded arrows aimed at points of their own on the rim, in the same order."""
    paths, places = list(paths), tuple(centres.tolist())
    arriving: dict[str, list[int]] = {}
    for k, edge in enumerate(edges):
        if edge.directed:
            arriving.setdefault(edge.b, []).append(k)
    for name, arrows in arriving.items():
        if len(arrows) > 1:
            own = tuple((graph.index(edges[k].a), tuple(paths[k])) for k in arrows)
            for k, path in zip(arrows, _fan(graph.nodes, places, graph.index(name), own), strict=True):
                paths[k] = list(path)
    return paths


@lru_cache(maxsize=2048)  # a click changes the arrows at few vertices
def _fan(names: tuple[str, ...], places: _Path, v: int, arrows: tuple[tuple[int, _Path], ...]) -> list[_Path]:
    """The paths of the `arrows` into v, which come with their sources."""
    halves, centres, paths = spines(names), np.array(places), [path for _, path in arrows]
    cut = [leaving(list(path[::-1]), names[v])[::-1] for path in paths]
    tips, backs = np.array([(path[-1] - centres[v], path[-2] - path[-1]) for path in cut]).T
    for k, (tip, port) in enumerate(zip(tips, _slid(tips, backs, halves[v]), strict=True)):
        if abs(port - tip) > 1.5:
            path = np.array(cut[k])
            lengths = np.append(0, np.abs(np.diff(path)).cumsum())
            path += (port - tip) * lengths / max(lengths[-1], 1)
            _, met = near(path[:-1], path[1:], centres, halves, RADIUS + 2)
            if set(met.tolist()) <= {v, arrows[k][0]}:
                paths[k] = (*path.tolist(), paths[k][-1])
    return paths


def _slid(tips: Points, backs: Points, half: float) -> Points:
    """The nearest points of the rim, about the origin, at which the heads lie side by side."""
    cap = half + RADIUS * np.exp(1j * _TURNS)
    rim = np.concatenate([cap, -cap, cap[:1]])
    around = np.append(0, np.abs(np.diff(rim)).cumsum())
    steps = np.arange(0, around[-1], max(0.5, around[-1] / 2_000))
    places = steps[np.abs(np.interp(steps, around, rim) - tips[:, None]).argmin(axis=1)]
    # A head that comes in at a slant takes more of the rim.
    normals = tips - tips.real.clip(-half, half)
    widths = _WIDTH / np.cos(np.angle(backs * normals.conj())).clip(0.6, 1)
    # The ring is cut open at its widest gap.
    order = np.argsort(places, kind="stable")
    order = np.roll(order, -1 - int(np.diff(places[order], append=places.min() + around[-1]).argmax()))
    wanted, widths = (places[order] - places[order[0]]) % around[-1], widths[order]
    offsets = (widths.cumsum() - widths / 2) * min(1, around[-1] / widths.sum())
    slides = _rising(wanted - offsets) + offsets - wanted
    slides *= _FARTHEST / max(np.abs(slides).max(), _FARTHEST)
    places[order] += slides
    ports: Points = np.interp(places % around[-1], around, rim)
    ports[order[np.abs(slides) < 1]] = tips[order[np.abs(slides) < 1]]
    return ports


def _rising(values: Floats) -> Floats:
    """The nearest sequence that never falls, by pooling neighbours."""
    pools: list[list[float]] = []
    for value in values.tolist():
        pools.append([value])
        while len(pools) > 1 and sum(pools[-2]) / len(pools[-2]) > sum(pools[-1]) / len(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    return np.array([sum(pool) / len(pool) for pool in pools for _ in pool])
