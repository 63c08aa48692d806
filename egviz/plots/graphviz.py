"""The one call to Graphviz. It is given numbers and never a name, so no name can upset it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]
Attributes = Mapping[str, object]

_ONE_AT_A_TIME = Lock()  # Graphviz keeps its state in globals
INCH = 72


class Box(NamedTuple):
    """Its centre, and half its width and height."""

    at: complex
    across: float
    down: float


def around(boxes: Iterable[Box]) -> Box:
    corners = np.array([box.at + side * complex(*box[1:]) for box in boxes for side in (-1, 1)])
    low, high = (complex(pick(corners.real), pick(corners.imag)) for pick in (np.min, np.max))
    half = (high - low) / 2
    return Box(low + half, half.real, half.imag)


def graphviz(
    engine: str,
    options: Attributes,
    boxes: Mapping[int, Box],
    edges: Sequence[tuple[int, int, Attributes]],
    clusters: Iterable[Iterable[int]] = (),
) -> tuple[dict[int, complex], list[Points]]:
    """Each box's centre, with y upwards, and the Bézier control points of each edge that was routed."""
    from pygraphviz import AGraph  # the first screen does without it

    with _ONE_AT_A_TIME, closing(AGraph(directed=True, strict=False)) as graph:
        graph.graph_attr.update({"splines": "none", **options})
        graph.node_attr.update(shape="box", fixedsize="true", label="")
        graph.edge_attr.update(dir="none")
        for v, (at, across, down) in boxes.items():
            place = {"pos": f"{at.real:f},{at.imag:f}"} if engine.startswith("nop") else {}
            graph.add_node(v, width=f"{2 * across / INCH:f}", height=f"{2 * down / INCH:f}", **place)
        for k, cluster in enumerate(clusters):
            graph.add_subgraph(list(cluster), f"cluster{k}")
        for u, v, attributes in edges:
            graph.add_edge(u, v, **attributes)
        graph.layout(engine)
        routed = graph.edges() if "splines" in options else ()
        return (
            {v: complex(_points(graph.get_node(v).attr["pos"])[0]) for v in boxes},
            [_points(edge.attr["pos"] or "") for edge in routed],
        )


def _points(text: str) -> Points:
    return np.array([complex(*map(float, pair.split(","))) for pair in text.split()], complex)
