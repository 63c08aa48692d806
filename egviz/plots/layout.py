"""Where to put the vertices: Graphviz's `dot` sets arrows in rows, and its `neato` the rest by springs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from graphlib import CycleError, TopologicalSorter
from itertools import count, islice, pairwise, product
from operator import itemgetter, or_
from random import Random

import numpy as np

from egviz.bits import connected_parts, members, union
from egviz.data.table import Floats
from egviz.errors import EgvizError
from egviz.graphs.components import component_masks
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.crossings import ends_of, faults, untangled
from egviz.plots.geometry import RADIUS, half_width, spines
from egviz.plots.graphviz import INCH, Attributes, Box, Points, graphviz
from egviz.plots.packing import packed
from egviz.plots.page import LEGIBLE, PAGE, SCREEN, Crowd, printing_cost, scale
from egviz.plots.values import FEW, EdgeValues, dense, edge_weights, relative
from egviz.scores.subset import SubsetScore

SPACING = 120.0
MOST_VERTICES, MOST_EDGES = 500, 2_000
_MOST_STOPS = 6_000  # `dot` works on a stop for each edge in each row that it passes

Links = list[tuple[int, int, int]]
"""Tails, heads and the least number of rows between them."""


def layout(
    graph: MixedGraph, *, weights: EdgeValues | SubsetScore | None = None, tiers: Iterable[Iterable[str]] = ()
) -> dict[str, tuple[float, float]]:
    """Each vertex of a `graph` with its (x, y) in pixels, y downwards. It is the same each time.

    Arrows point down, or right if the picture can then be much larger. Chain components stay together.

    :param weights: Numbers by pair of names, or a score that gives each edge's strength. In a graph of lines,
        or a dense one, strong edges are then short.
    :param tiers: Groups of names, each placed wholly before the next, unless an arrow goes against them.

    >>> at = egviz.layout(egviz.parse_graph("a -> b <- c"))
    >>> at["a"][1] == at["c"][1] < at["b"][1]
    True
    """
    if isinstance(tiers, str):
        raise EgvizError("Give the tiers as lists of names, earliest first.")
    drawn, sizes = set(graph.nodes), edge_weights(weights, graph) if weights is not None else {}
    masks = tuple(filter(None, (graph.mask(drawn.intersection(tier)) for tier in tiers)))
    strengths = tuple(abs(sizes.get(frozenset(edge[:2]), 0)) for edge in graph.edges) if sizes else ()
    points = _points(graph.nodes, graph.pa, graph.nb, masks if len(masks) > 1 else (), strengths)
    points = points - np.round(points.sum() / max(len(points), 1))
    return {
        name: (round(p.real), round(p.imag)) for name, p in zip(graph.nodes, points.tolist(), strict=True)
    }


def placed(graph: MixedGraph, known: Positions, weights: EdgeValues | None = None) -> Positions:
    """`known`, and a free spot near its neighbours for each vertex that has no position yet."""
    taken = {name: complex(*known[name]) for name in graph.nodes if name in known}
    if len(taken) == len(graph.nodes):
        return known
    if len(taken) < len(graph.nodes) / 2 or len(graph.nodes) - len(taken) > MOST_VERTICES:
        return {**known, **layout(graph, weights=weights)}
    spiral, added = _sunflower(min(4 * len(graph.nodes) + 20, 1000)) * SPACING, {}
    for v, name in enumerate(graph.nodes):
        if name not in taken:
            near = [taken[other] for other in graph.names(graph.adj[v]) if other in taken]
            spots = spiral + np.mean(near or list(taken.values()))
            apart = spots[:, None] - np.array(list(taken.values()))
            across = np.maximum(np.abs(apart.real) - spines(taken) - spines([name]), 0)
            room = np.hypot(across, apart.imag).min(axis=1)
            taken[name] = spot = complex(spots[np.argmax(np.minimum(room, 0.9 * SPACING))])
            added[name] = (round(spot.real), round(spot.imag))
    return {**known, **added}


@lru_cache(maxsize=256)
def _points(
    nodes: tuple[str, ...],
    pa: tuple[int, ...],
    nb: tuple[int, ...],
    tiers: tuple[int, ...],
    strengths: tuple[float, ...],
) -> Points:
    graph, size = MixedGraph(nodes, pa, nb), len(nodes)
    if not graph.edges and not tiers:
        return _widened(graph, _circle(size) if size <= 14 else _sunflower(size))
    links, _ = _links(graph, tiers)
    depths = _depths(links)
    if tiers and depths is None:
        return _points(nodes, pa, nb, (), strengths)
    springs = not tiers and (not any(pa) or (bool(strengths) and dense(graph)))
    stops = _stops(size, links)
    if size > MOST_VERTICES or len(graph.edges) > MOST_EDGES or (stops > _MOST_STOPS and not springs):
        return _widened(graph, _rows([(depths or {}).get(v, 0) for v in range(size)]))
    pairs = (frozenset(edge[:2]) for edge in graph.edges)
    shares = dict(zip(pairs, relative(np.array(strengths or [1.0] * len(graph.edges))), strict=True))
    masks, parts, directions = _parts(graph, tiers), [], ["TB", "LR"]
    for mask in masks:
        part = graph.induced(graph.names(mask))
        # The parts share the time that one graph would get.
        work = len(part.nodes) / size
        if len(part.nodes) == 1:
            at = np.zeros(1, complex)
        elif springs:
            at = _sprung(part, np.array([shares[frozenset(edge[:2])] for edge in part.edges]), work)
        else:
            own = tuple(part.mask(graph.names(tier)) for tier in tiers if tier & mask)
            at, direction = _layered(part, own, directions, work)
            directions = [direction]  # the largest part decides for all
        parts.append((part, at))
    points = np.zeros(size, complex)
    for mask, at in zip(masks, packed(parts) if len(parts) > 1 else [parts[0][1]], strict=True):
        points[list(members(mask))] = at
    return points


def _parts(graph: MixedGraph, tiers: tuple[int, ...]) -> list[int]:
    """Those that can be laid out alone, the largest first. Tiers join their vertices as edges do."""
    tiered = reduce(or_, tiers, 0)
    joined = [near | tiered * (tiered >> v & 1) for v, near in enumerate(graph.adj)]
    return sorted(connected_parts(joined, graph.everything), key=lambda part: -part.bit_count())


def _stops(size: int, links: Links) -> int:
    depths = _depths(links)
    return size + sum(depths[v] - depths[u] if depths else 5 for u, v, _ in links)


def _links(graph: MixedGraph, tiers: tuple[int, ...]) -> tuple[Links, list[list[int]]]:
    """What must come before what, and the chain components. Further vertices stand between the tiers."""
    tier = {v: k for k, mask in enumerate(tiers) for v in members(mask)}
    parts, level = [tau for tau in component_masks(graph) if tau.bit_count() > 1], dict[int, int]()
    for tau in parts:
        # A component fans out from its earliest or best connected vertex.
        seen = layer = 1 << min(members(tau), key=lambda v: (tier.get(v, math.inf), -graph.nb[v].bit_count()))
        for step in count():
            level |= dict.fromkeys(members(layer), step)
            if not (layer := union(graph.nb, layer) & ~seen):
                break
            seen |= layer
    links = [(graph.index(a), graph.index(b), 1) for a, b, directed in graph.edges if directed]
    for v, k in tier.items():
        border = len(graph.nodes) + k
        links += [(v, border, 1)] * (k < len(tiers) - 1) + [(border - 1, v, 1)] * (k > 0)
    # A line hangs whichever way the tiers allow.
    depths = (_depths(links) or {}) if tiers else {}
    rank = {v: (depths.get(v, 0), step) for v, step in level.items()}
    for line in (edge for edge in graph.edges if not edge.directed):
        u, v = sorted((graph.index(line.a), graph.index(line.b)), key=lambda w: (rank[w], w))
        links.append((u, v, int(rank[u] != rank[v])))
    return links, [list(members(tau)) for tau in parts]


def _depths(links: Links) -> dict[int, int] | None:
    """The first row in which each can lie, unless there is a cycle."""
    before: dict[int, dict[int, int]] = {}
    for u, v, rows in links:
        before.setdefault(v, {})[u] = rows
    depths: dict[int, int] = {}
    try:
        for v in TopologicalSorter(before).static_order():
            depths[v] = max((depths[u] + rows for u, rows in before.get(v, {}).items()), default=0)
    except CycleError:
        return None
    return depths


def _layered(
    graph: MixedGraph, tiers: tuple[int, ...], directions: list[str], work: float
) -> tuple[Points, str]:
    """`dot`'s answer depends on the order of its input, so this takes the clearest of several."""
    size, random, (links, clusters) = len(graph.nodes), Random(0), _links(graph, tiers)
    stops = _stops(size, links)
    order = [(graph.index(a), graph.index(b)) for a, b, directed in graph.edges if directed]
    order += [pair for early, late in pairwise(tiers) for pair in product(members(early), members(late))]
    effort = {"nslimit": 4, "mclimit": f"{min(1, 12 * size / stops):f}"}
    # The room between vertices is in their boxes, since `nodesep` is also left beside each passing edge.
    boxes = list(_boxes(graph, 10).items())
    boxes += [(v, Box(0j, 1, 1)) for v in sorted({v for _, v, _ in links if v >= size})]
    edges: list[tuple[int, int, Attributes]] = [
        (u, v, {"minlen": rows, "weight": int(max(u, v) < size)}) for u, v, rows in links
    ]

    def attempt(direction: str) -> Points:
        apart = {"TB": (0.5, 0.25), "LR": (0.65, 0.15)}[direction]
        options = {"rankdir": direction, "ranksep": apart[0], "nodesep": apart[1], "newrank": "true"}
        found, _ = graphviz("dot", options | effort, dict(boxes), edges, clusters)
        random.shuffle(boxes)
        random.shuffle(edges)
        points: Points = np.array([found[v] for v in range(size)]).conj()
        # Where the frame has height to spare, rows farther apart let edges run steeply between them.
        spare = np.ptp(points.real) / max(np.ptp(points.imag), 1) * SCREEN.imag / SCREEN.real
        stretch = np.clip(spare, 1, 2.5) if direction == "TB" and scale(graph, points, SCREEN) < 1 else 1
        # A narrow picture is widened, which leaves room for labels.
        width = np.clip(0.6 * SCREEN.real / max(np.ptp(points.real), 1), 1, 1.6) if direction == "TB" else 1
        return float(width if 0 < spare < 0.6 else 1) * points.real + 1j * float(stretch) * points.imag

    def finished(direction: str, first: Points, work: float) -> tuple[Points, str]:
        flow = 1j if direction == "TB" else 1
        tries = max(1, min(24, int(work * _MOST_STOPS / stops)))
        points = _clearest(graph, (attempt(direction) if k else first for k in range(tries)))
        points = untangled(graph, points, clusters, flow, bool(tiers), work)
        return Crowd(graph, order, flow).squeezed(points, work), direction

    firsts = {directions[0]: (first := attempt(directions[0]))}
    if len(directions) > 1 and (shown := scale(graph, first, SCREEN)) < 0.8:
        across = attempt("LR")
        down, right = (scale(graph, at, PAGE) for at in (first, across))
        if max(down, right) >= LEGIBLE:
            # On its side it may suit a screen better, and be near enough to the page to be squeezed in.
            if down < LEGIBLE or (right > 0.75 and scale(graph, across, SCREEN) > 1.2 * shown):
                firsts = {"LR": across}
        elif stops < work * _MOST_STOPS / 6:
            firsts["LR"] = across  # only squeezing both tells which will print larger
        elif right > down:
            firsts = {"LR": across}
    found = [finished(*each, work / len(firsts)) for each in firsts.items()]
    return min(found, key=lambda each: printing_cost(graph, each[0])) if len(found) > 1 else found[0]


def _sprung(graph: MixedGraph, shares: Floats, work: float) -> Points:
    """An edge's length falls with its strength, to a third of that of the weakest."""
    size = len(graph.nodes)
    unit = (70 + 2 * np.mean([half_width(name) for name in graph.nodes])) / INCH
    edges: list[tuple[int, int, Attributes]] = [
        (graph.index(edge.a), graph.index(edge.b), {"len": f"{unit * (3 - 2 * share):f}"})
        for edge, share in zip(graph.edges, shares, strict=True)
    ]
    boxes = _boxes(graph, 16)
    area = 4 * sum(box.across * box.down for box in boxes.values())

    def sprung(seed: int) -> Points:
        found, _ = graphviz("neato", {"start": seed, "maxiter": 150}, boxes, edges)
        return _lengthways(np.array(list(found.values())))

    def parted(points: Points) -> Points:
        spaced = {v: box._replace(at=points[v]) for v, box in boxes.items()}
        found, _ = graphviz("nop", {"overlap": "vpsc", "sep": "+0"}, spaced, [])
        return np.array(list(found.values()))

    starts = map(sprung, range(1, max(1, int(min(12, work * 300 / size, work * 2_000 / len(edges)))) + 1))
    if size > FEW and shares.min() < 1:
        points, _ = min((_clustered(graph, shares, at) for at in islice(starts, 6)), key=itemgetter(1))
        crowd = Crowd(graph, firm=shares**2)
        # The gaps between clusters narrow, up to a point, before the figure outgrows the page.
        roomy = min(max(PAGE.real * PAGE.imag, 3 * area), 4.5 * area)
        points = crowd.settled(_filling(_lengthways(points), roomy), 12)
        return points if crowd.sound(points) else parted(points)
    # Roomy enough that parting the boxes moves them little.
    points = _clearest(graph, (parted(at * max(1, math.sqrt(area / 2) / at.std())) for at in starts))
    return Crowd(graph).squeezed(points, work)


def _clustered(graph: MixedGraph, shares: Floats, points: Points) -> tuple[Points, float]:
    """Springs fill the page evenly. From there, t-SNE's descent draws strong neighbours together.

    With the points comes their cross-entropy, which is less where they suit the strengths better.
    """
    size, (u, v) = len(points), ends_of(graph).T
    wanted = np.zeros((size, size))
    wanted[u, v] = wanted[v, u] = shares**2 + 1e-3
    wanted /= np.maximum(wanted.sum(axis=1, keepdims=True), 1e-9)
    wanted = (wanted + wanted.T) / (2 * wanted.sum())
    points = points / points.std()
    for _ in range(min(150, 4_000_000 // size**2)):
        near = 1 / (1 + (points.real[:, None] - points.real) ** 2 + (points.imag[:, None] - points.imag) ** 2)
        np.fill_diagonal(near, 0)
        pull = (1.2 * wanted - near / near.sum()) * near
        points = points - 0.7 * size * (pull.sum(axis=1) * points - (pull * points).sum(axis=1))
    return points, float(-(wanted * np.log(near / near.sum() + 1e-12)).sum())


def _lengthways(points: Points) -> Points:
    """About the origin, with its longer side level."""
    points = points - points.mean()
    turned: Points = points * np.exp(-0.5j * np.angle((points**2).sum()))
    return turned


def _filling(points: Points, area: float) -> Points:
    """Stretched over an area: in the shape of a screen, then as wide as a page, then in its shape."""
    width = math.sqrt(area * SCREEN.real / SCREEN.imag)
    width = max(min(width, PAGE.real), math.sqrt(area * PAGE.real / PAGE.imag))
    if area / width > width:
        points = 1j * points
    across, down = (max(np.ptp(side), np.abs(points).max() / 2) for side in (points.real, points.imag))
    filled: Points = width / across * points.real + 1j * area / width / down * points.imag
    return filled


def _boxes(graph: MixedGraph, room: float = 0) -> dict[int, Box]:
    # Graphviz refuses a box of over 10,000 inches.
    return {
        v: Box(0j, min(half_width(name), 2_000) + room, RADIUS + room) for v, name in enumerate(graph.nodes)
    }


def _clearest(graph: MixedGraph, attempts: Iterator[Points]) -> Points:
    """With few faults, and a shape that can be shown large."""
    best, least = np.zeros(0, complex), math.inf
    for points in attempts:
        if (cost := (faults(graph, points) + 1) / scale(graph, points, SCREEN)) < least:
            best, least = points, cost
        if least == 1:
            break
    return best


def _widened(graph: MixedGraph, points: Points) -> Points:
    """From units to pixels. Long names need more room across than down."""
    widest = min(max(map(half_width, graph.nodes), default=0), 400)
    return points.real * max(SPACING, 2.3 * widest + 30) + 1j * SPACING * points.imag


def _circle(size: int) -> Points:
    ring: Points = np.exp(1j * np.pi * ((2 * np.arange(size) - 1) / max(size, 1) - 0.5))
    return ring * max(0.8, size / 6.5)


def _sunflower(size: int) -> Points:
    """Evenly spread points, no three in a row, so that an edge drawn later seldom meets a vertex."""
    k = np.arange(size)
    spiral: Points = 0.55 * np.sqrt(k + 0.5) * np.exp(1j * k * np.pi * (3 - math.sqrt(5)))
    return spiral


def _rows(depths: list[int]) -> Points:
    """For a graph on which Graphviz would take many seconds: one band of rows for each depth."""
    width, points, slot, last = math.isqrt(len(depths)) + 1, np.zeros(len(depths), complex), 0, 0
    for v in sorted(range(len(depths)), key=depths.__getitem__):
        if depths[v] != last:
            slot, last = -(-slot // width) * width, depths[v]
        points[v] = complex(slot % width + slot // width % 2 / 2, slot // width)
        slot += 1
    return points
