from itertools import combinations, pairwise

import pytest

from egviz.graphs.mixed import MixedGraph
from egviz.plots.geometry import RADIUS, half_width
from egviz.plots.layout import layout
from egviz.plots.search import wide_layout


@pytest.mark.parametrize("stem", ["v", "Concentration "])
def test_a_deep_graph_lies_on_its_side_with_no_names_overlapping(stem):
    names = [f"{stem}{k}" for k in range(12)]
    graph = MixedGraph.build(names, arrows=[*pairwise(names), *zip(names, names[2:], strict=False)])
    at = wide_layout(graph)
    assert all(at[edge.a][0] < at[edge.b][0] for edge in graph.edges)
    for a, b in combinations(names, 2):
        across, down = (abs(p - q) for p, q in zip(at[a], at[b], strict=True))
        assert across > half_width(a) + half_width(b) or down > 2 * RADIUS


@pytest.mark.parametrize("graph", [MixedGraph.build(), MixedGraph.build(arrows=["ab", "cb"])])
def test_a_small_graph_stays_upright(graph):
    assert wide_layout(graph) == layout(graph)
