"""The one description of a figure. The canvas, SVG and TikZ only write it down in their own terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, pairwise
from typing import NamedTuple

import numpy as np

from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.plots.geometry import RADIUS, along, distances, half_width, text_width, trimmed
from egviz.plots.graphviz import Box, Points, around
from egviz.plots.marks import Key, Marks
from egviz.plots.palette import TINTS, Stroke
from egviz.plots.ports import fanned
from egviz.plots.routes import routable, routes

SMALL_SIZE = 16  # of labels, captions and the legend
SWATCH = 34
_MARGIN = 14
_MOST_FILLED_EDGES = 60
_SHARES = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8])
_SIDES = np.array([1j, -1j, 1, -1, 1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j])


class Text(NamedTuple):
    words: str
    at: complex
    size: float = SMALL_SIZE

    @property
    def box(self) -> Box:
        return Box(self.at, text_width(self.words, self.size) / 2 + 2, 0.6 * self.size)


class Vertex(NamedTuple):
    name: str
    at: complex
    rim: Stroke | None
    fill: str | None

    @property
    def box(self) -> Box:
        return Box(self.at, half_width(self.name), RADIUS)


class Link(NamedTuple):
    """An edge, with its `path` from centre to centre."""

    edge: Edge
    path: list[complex]
    stroke: Stroke | None

    @property
    def visible(self) -> list[complex]:
        return trimmed(self.path, self.edge.a, self.edge.b)


class Shade(NamedTuple):
    """All that is within `reach` of its `patches`: single vertices, edges and triangles."""

    patches: list[tuple[str, ...]]
    tint: str
    reach: int


@dataclass(frozen=True)
class Drawing:
    """`labels` are by link, and `captions` by name, with the side of the vertex that they are on."""

    graph: MixedGraph
    vertices: list[Vertex]
    links: list[Link]
    shades: list[Shade]
    labels: dict[int, Text]
    captions: dict[str, tuple[Text, complex]]
    keys: tuple[Key, ...]

    @property
    def texts(self) -> list[Text]:
        return [*self.labels.values(), *(text for text, _ in self.captions.values())]

    def outlines(self, shade: Shade) -> Iterator[tuple[list[complex], bool]]:
        """Each patch's points, and whether they enclose it."""
        paths: dict[tuple[str, ...], list[complex]] = {link.edge[:2]: link.path for link in self.links}
        for patch in shade.patches:
            points = [self.vertices[self.graph.index(name)].at for name in patch]
            if len(patch) == 1:
                spine = max(half_width(patch[0]) - RADIUS, 0.1)
                points = [points[0] - spine, points[0] + spine]
            yield paths.get(patch, points), len(patch) == 3

    @cached_property
    def _body(self) -> Box:
        shades = sorted(self.shades, key=lambda shade: shade.reach)
        reach = {name: shade.reach - RADIUS for shade in shades for name, *_ in shade.patches}
        boxes = [Box(v.at, v.box.across + (r := reach.get(v.name, 0)), RADIUS + r) for v in self.vertices]
        boxes += [Box(point, 0, 0) for link in self.links for point in link.path[1:-1]]
        return around([*boxes, *(text.box for text in self.texts)] or [Box(0j, 0, 0)])

    @cached_property
    def legend(self) -> list[tuple[Key, list[complex], Text]]:
        """In rows beneath the graph: each key, the two ends of its swatch, and its words."""
        centre, across, down = self._body
        size = SMALL_SIZE * min(max(across / 450, 1), 2)  # a wide figure is printed smaller
        found, x, y = [], 0.0, down + 2 * size
        for key in self.keys:
            words = text_width(key.words, size)
            if x and x + SWATCH + 8 + words > max(2 * across, 300):
                x, y = 0, y + 1.6 * size
            start = centre + complex(x - across, y)
            found.append(
                (key, [start, start + SWATCH], Text(key.words, start + SWATCH + 8 + words / 2, size))
            )
            x += SWATCH + 8 + words + 1.5 * size
        return found

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """Its left, top, width and height."""
        centre, across, down = around([self._body, *(text.box for *_, text in self.legend)])
        across, down = across + _MARGIN, down + _MARGIN
        return centre.real - across, centre.imag - down, 2 * across, 2 * down


def described(graph: MixedGraph, at: Positions, marks: Marks) -> Drawing:
    vertices = [Vertex(n, complex(*at[n]), marks.rim(graph, n), marks.fills.get(n)) for n in graph.nodes]
    edges = (*graph.edges, *marks.ghosts)
    paths = routes(edges, graph, at)
    strokes = [marks.edges.get(frozenset(edge[:2])) for edge in edges]
    if routable(graph, edges):
        paths = fanned(graph, np.array([vertex.at for vertex in vertices]), edges, paths)
    links = list(map(Link, edges, paths, strokes))
    room = _Room(vertices, links)
    captions = {
        vertex.name: room.beside(vertex, words)
        for vertex in vertices
        if (words := marks.captions.get(vertex.name) or graph.roles.of(vertex.name))
    }
    labels = {
        k: text
        for k, link in enumerate(links)
        if (words := marks.labels.get(frozenset(link.edge[:2]))) and (text := room.along(link, words))
    }
    shades: list[Shade] = []
    groups = marks.groups(graph)
    for k, (group, tint) in enumerate(zip(groups, cycle(TINTS))):
        # Groups that share a vertex differ in reach, so that each one's border shows.
        taken = [shades[j].reach for j in range(k) if not set(group).isdisjoint(groups[j])]
        reach = min((30, 37, 25, 44), key=taken.count)
        shades.append(Shade(_patches(group, graph, at, links[: len(graph.edges)]), tint, reach))
    return Drawing(graph, vertices, links, shades, labels, captions, marks.legend)


class _Room:
    """Finds texts the places where they cover least."""

    def __init__(self, vertices: list[Vertex], links: list[Link]) -> None:
        self.vertices, self.links, self.texts = vertices, links, list[Box]()

    @cached_property
    def _pills(self) -> list[Box]:
        return [vertex.box for vertex in self.vertices]

    @cached_property
    def _segments(self) -> Points:
        return np.array([pair for link in self.links for pair in pairwise(link.path)], complex).reshape(-1, 2)

    def _best(self, words: str, spots: Points) -> tuple[int, bool]:
        """The earliest that is clearest, and whether it covers a vertex or a text."""
        _, across, down = Text(words, 0j).box
        centres, widths, heights = map(np.array, zip(*self._pills, *self.texts, strict=True))
        apart = spots[:, None] - centres
        covered = ((np.abs(apart.real) < widths + across) & (np.abs(apart.imag) < heights + down)).sum(axis=1)
        starts, ends = self._segments.T
        crossed = (distances(starts, ends, spots, np.array([max(across - down, 0)])) < down).sum(axis=0)
        best = int(np.argmin(1000 * covered + crossed))
        return best, bool(covered[best])

    def beside(self, vertex: Vertex, words: str) -> tuple[Text, complex]:
        _, across, down = Text(words, 0j).box
        spots = _SIDES.real * (vertex.box.across + across + 4) + 1j * _SIDES.imag * (RADIUS + down + 4)
        best, _ = self._best(words, vertex.at + spots)
        self.texts.append((text := Text(words, complex(vertex.at + spots[best]))).box)
        return text, complex(_SIDES[best])

    def along(self, link: Link, words: str) -> Text | None:
        """Beside the edge, since an export has no background to mask it with. None if there is no room."""
        path, (_, across, down) = np.array(link.visible), Text(words, 0j).box
        points = along(path, _SHARES)
        normals = 1j * np.exp(1j * np.angle(along(path, _SHARES + 0.01) - points))
        normals *= np.where(normals.imag > 0, -1, 1)
        away = np.abs(normals.real) * across + np.abs(normals.imag) * down
        away += 1 + (link.stroke.width if link.stroke else 2) / 2
        spots = (points[:, None] + (normals * away)[:, None] * [1, -1]).ravel()
        best, covers = self._best(words, spots)
        if covers:
            return None
        self.texts.append((text := Text(words, complex(spots[best]))).box)
        return text


def _patches(
    group: Sequence[str], graph: MixedGraph, at: Positions, links: list[Link]
) -> list[tuple[str, ...]]:
    """A group's vertices, its edges, and those of its triangles that cover no outsider."""
    inside, own = graph.mask(group), set(group)
    pairs = [link.edge[:2] for link in links if own.issuperset(link.edge[:2])]
    found: list[tuple[str, ...]] = [*((name,) for name in group), *pairs]
    if len(pairs) <= _MOST_FILLED_EDGES:
        outsiders = [complex(*at[name]) for name in graph.names(graph.everything & ~inside)]
        common = {(a, b): graph.adj[graph.index(a)] & graph.adj[graph.index(b)] & inside for a, b in pairs}
        triangles = {tuple(sorted((*pair, c))) for pair, third in common.items() for c in graph.names(third)}
        for triangle in sorted(triangles):
            corners = [complex(*at[name]) for name in triangle]
            if not any(_covers(corners, point) for point in outsiders):
                found.append(triangle)
    return found


def _covers(triangle: list[complex], point: complex) -> bool:
    sides = pairwise([*triangle, triangle[0]])
    return len({((b - a).conjugate() * (point - a)).imag > 0 for a, b in sides}) == 1
