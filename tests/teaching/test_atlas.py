import random
from collections import Counter
from itertools import combinations, pairwise
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_t

from egviz import BDeu, EgvizError, MixedGraph, parse_graph, perlman_moves, read_table
from egviz.plots.atlas import Overlay, atlas_svg, places
from egviz.scores.default import default_score
from egviz.teaching.atlas import Atlas, Landscape, shortest_route
from egviz.teaching.searching import walk
from tests import brute


@pytest.mark.parametrize(("n", "graphs", "boundary", "perlman"), [(3, 11, 42, 30), (4, 185, 1512, 804)])
def test_the_counts_and_links_equal_enumeration(n, graphs, boundary, perlman):
    atlas = Atlas(tuple(brute.NAMES[:n]))
    assert len(atlas.graphs) == graphs
    assert set(atlas.graphs) == set(brute.classes(n))
    for graph, near in zip(atlas.graphs, atlas.links, strict=True):
        assert Counter(atlas.graphs[k] for k in near) == Counter(brute.inclusion_boundaries(n)[graph])
    assert (atlas.move_count, Atlas(atlas.names, "perlman").move_count) == (boundary, perlman)
    assert atlas.lacking() == []


def test_perlman_lacks_the_links_of_the_three_immoralities():
    atlas = Atlas(tuple("abc"), "perlman")
    lacking = atlas.lacking()
    assert len(lacking) == 9
    assert all(atlas.graphs[i].arrows or atlas.graphs[j].arrows for i, j in lacking)


@pytest.mark.parametrize(("columns", "ess", "penalty"), [("abc", 1, 0), ("abcd", 1, 0), ("dbca", 5, 0.7)])
def test_the_posterior_and_optima_equal_enumeration(columns, ess, penalty):
    table = brute.random_table([2, 3, 2, 4, 2], records=25, seed=1)
    landscape = Landscape(BDeu(table, ess, penalty).changed(columns))
    scores = {
        graph: brute.bdeu(table.select(columns), dags[0], ess) - penalty * len(dags[0])
        for graph, dags in brute.classes(len(columns)).items()
    }
    graphs, around = landscape.atlas.graphs, brute.inclusion_boundaries(len(columns))
    assert landscape.posterior == pytest.approx(softmax([scores[graph] for graph in graphs]), rel=1e-8)
    peaks = [graph for graph in scores if all(scores[other] < scores[graph] for other in around[graph])]
    assert [graphs[k] for k in landscape.optima] == sorted(peaks, key=scores.get, reverse=True)


def test_the_posterior_of_measurements_equals_a_product_of_student_densities():
    marks, names = read_table("marks"), ["mechanics", "algebra", "statistics"]
    landscape = Landscape(default_score(marks).changed(names))
    values = np.column_stack([marks.numbers(name) for name in names])
    standard = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    # Any n - 1 rows with the same cross-products will do in place of the centred ones.
    rows = np.vstack([np.linalg.cholesky(standard.T @ standard).T, np.zeros((marks.rows - 4, 3))])

    def log_f(subset):
        total, scale = 0.0, np.eye(len(subset))
        for k, row in enumerate(rows[:, ["abc".index(name) for name in subset]] if subset else ()):
            total += multivariate_t.logpdf(row, shape=scale / (3 + k), df=3 + k)
            scale = scale + np.outer(row, row)
        return total

    f = {subset: log_f(subset) for size in range(4) for subset in combinations("abc", size)}
    expected = []
    for graph in Atlas(tuple("abc")).graphs:
        parents = {v: sorted(a for a, b in brute.classes(3)[graph][0] if b == v) for v in "abc"}
        expected.append(sum(f[tuple(sorted([v, *pa]))] - f[tuple(pa)] for v, pa in parents.items()))
    assert landscape.posterior == pytest.approx(softmax(expected), rel=1e-6)


@pytest.mark.parametrize("sample", ["titanic", "marks"])
def test_the_atlas_and_the_workbench_give_one_bayes_factor(sample):
    data = read_table(sample)
    landscape, whole = Landscape(default_score(data).changed(data.names[:3])), default_score(data)
    assert np.diff(landscape.log_scores) == pytest.approx(np.diff([whole(g) for g in landscape.atlas.graphs]))


@pytest.mark.parametrize("names", ["ab", "abcde", "aab"])
def test_other_sizes_are_refused(names):
    with pytest.raises(EgvizError, match="three or four different"):
        Atlas(tuple(names))


def is_route(route, start, end):
    graphs = [start, *(move.result for move in route)]
    return [move.source for move in route] == graphs[:-1] and graphs[-1] == end


@pytest.mark.parametrize("neighbourhood", ["boundary", "perlman"])
def test_routes_are_as_short_as_networkx_finds(neighbourhood):
    graphs, rng = list(brute.classes(4)), random.Random(0)
    perlman = {graph: [move.result for move in perlman_moves(graph)] for graph in graphs}
    space = nx.Graph(perlman if neighbourhood == "perlman" else brute.inclusion_boundaries(4))
    for start, end in [(graphs[7], graphs[7]), *(rng.sample(graphs, 2) for _ in range(40))]:
        route = shortest_route(start, end, neighbourhood)
        assert is_route(route, start, end)
        assert len(route) == nx.shortest_path_length(space, start, end)


def test_a_route_on_five_vertices_and_the_limit():
    empty, complete = MixedGraph.build("abcde"), MixedGraph.build(lines=combinations("abcde", 2))
    route = shortest_route(empty, complete, "boundary")
    assert is_route(route, empty, complete) and len(route) == 10
    with pytest.raises(EgvizError, match="up to 5 vertices"):
        shortest_route(complete, parse_graph("f"))
    with pytest.raises(EgvizError, match="not essential"):
        shortest_route(empty, parse_graph("a -> b"))


@pytest.mark.parametrize("neighbourhood", ["boundary", "perlman"])
@pytest.mark.parametrize("method", ["greedy", "moss", "sss", "mc3"])
def test_a_walk_keeps_to_the_atlas(method, neighbourhood):
    landscape = Landscape(BDeu(read_table("czech").select("ABCE")), neighbourhood)
    atlas, scores = landscape.atlas, landscape.log_scores
    frames = walk(landscape.score, method, neighbourhood, seed=3, start=atlas.graphs[40])
    assert frames[0].graph == atlas.graphs[40]
    for frame in frames:
        here = atlas.numbers[frame.graph]
        for graph, gain, _ in frame.candidates:
            assert atlas.numbers[graph] in atlas.links[here]
            assert gain == pytest.approx(scores[atlas.numbers[graph]] - scores[here], abs=1e-8)
    for frame, following in pairwise(frames):
        assert following.graph in (frame.waiting if method == "moss" else [frame.chosen or frame.graph])
    if method == "greedy":
        assert atlas.numbers[frames[-1].graph] in landscape.optima


@pytest.mark.parametrize("names", [("<script>", "a & b", " a & b"), ("<script>", "b", "c", "d")])
def test_the_map_has_every_graph_in_its_layer_and_names_stay_text(names):
    atlas = Atlas(names)
    depths = tuple(len(graph.edges) for graph in atlas.graphs)
    at = places(depths, atlas.links, 500)
    assert min(np.hypot(*np.subtract(p, q)) for p, q in combinations(at, 2)) > 20
    assert all(at[i][1] < at[j][1] for i, j in combinations(range(len(at)), 2) if depths[i] < depths[j])
    even = [1 / len(at)] * len(at)
    svg = atlas_svg(atlas.graphs, at, atlas.links, 500, Overlay(0, [0, 1], [1], [0], [0]), even, [2, 3])
    assert len(ElementTree.fromstring(svg).findall("*[@data-graph]")) == len(at)
    assert "<sc" not in svg
