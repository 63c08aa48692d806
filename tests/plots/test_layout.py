import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd
import pytest

import egviz
from egviz import Knowledge, MixedGraph, layout, parse_graph
from egviz.plots.drawing import described
from egviz.plots.geometry import RADIUS, along, arrow, half_width
from egviz.plots.layout import placed
from egviz.plots.marks import PLAIN, dense_marks
from egviz.plots.page import PAGE, SCREEN, scale
from egviz.plots.routes import routes
from egviz.workspace.dataset import Upload, load
from egviz.workspace.edits import apply_edit
from egviz.workspace.state import Workspace
from tests import brute


def flows(at, pairs):
    return any(all(at[a][axis] < at[b][axis] for a, b in pairs) for axis in (0, 1))


def apart(at):
    return all(
        abs(at[a][0] - at[b][0]) > half_width(a) + half_width(b) or abs(at[a][1] - at[b][1]) > 2 * RADIUS
        for a, b in combinations(at, 2)
    )


def behind(graph, at):
    found = []
    for edge, path, _ in described(graph, at, PLAIN).links:
        points = along(np.array(path), np.linspace(0, 1, 1000))
        for name in set(graph.nodes) - {edge.a, edge.b}:
            (x, y), spine = at[name], half_width(name) - RADIUS
            if np.abs(points - points.real.clip(x - spine, x + spine) - 1j * y).min() < RADIUS:
                found.append((edge, name))
    return found


@pytest.mark.parametrize("seed", range(6))
def test_arrows_flow_one_way_and_nothing_hides_anything(seed):
    graph = egviz.essential_graph(brute.random_dag(12, 0.25, seed))
    at = layout(graph)
    assert flows(at, graph.arrows) and apart(at) and not behind(graph, at)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a",
        "a -> b -> c -> a",
        "a -> b -> a",
        "a -- b -> c; d",  # Graphviz crashes if it is asked to pack this
        "; ".join(f"a_long_name_{k}" for k in range(40)),
        "; ".join(f"v{k} -> v{k + 7}" for k in range(600)),
    ],
    ids=range(7),
)
def test_any_graph_has_a_layout(text):
    graph = parse_graph(text)
    at = layout(graph)
    assert tuple(at) == graph.nodes and apart(at)


def test_odd_names_never_reach_graphviz():
    names = ['"', "\\", "<b>", "a\0b", "%1", "node", "\ud800", "x" * 20_000]
    assert len(set(layout(MixedGraph.build(names, arrows=pairwise(names))).values())) == len(names)


def test_a_deep_graph_lies_on_its_side_and_a_small_one_stays_upright():
    deep, small = layout(parse_graph(" -> ".join("abcdefghijkl"))), layout(parse_graph("a -> b -> c"))
    assert deep["a"][1] == deep["l"][1] and deep["a"][0] < deep["l"][0]
    assert small["a"][0] == small["c"][0] and small["a"][1] < small["c"][1]


def test_a_chain_component_has_no_outsider_within_it():
    graph = parse_graph("a -- b -- c -- d; b -- e; p -> a; p -> q -> r; q -> d; s -> r; s -> e")
    at = {name: np.array(point) for name, point in layout(graph).items()}
    low, high = (pick([at[name] for name in "abcde"], axis=0) for pick in (np.min, np.max))
    assert not any(((low <= at[name]) & (at[name] <= high)).all() for name in "pqrs")


def test_tidy_keeps_to_the_tiers():
    tiers, graph = ["ab", "cd", "ef"], parse_graph("a -> e; c -- g -- b; d; f -- e")
    now = Workspace.of(graph).with_settings(knowledge=Knowledge(tiers=[list(tier) for tier in tiers]))
    at = apply_edit(now, {"action": "tidy"}).positions
    assert flows(at, [pair for early, late in pairwise(tiers) for pair in product(early, late)])
    assert flows(layout(parse_graph("a -> b"), tiers=[["b"], ["a"]]), ["ab"])


def test_weights_alone_part_a_complete_graph_into_its_clusters():
    names, rng = [f"{group}{k}" for k in range(5) for group in "xyz"], np.random.default_rng(0)
    weights = {(a, b): rng.normal(-0.3 * (a[0] == b[0]), 0.04) for a, b in combinations(names, 2)}
    at = layout(MixedGraph.build(names, lines=weights), weights=weights)
    within, between = (
        [math.dist(at[a], at[b]) for a, b in weights if (a[0] == b[0]) == same] for same in (True, False)
    )
    assert max(within) < min(between) and apart(at)


def test_threads_and_other_processes_get_the_same_layouts():
    graphs = [brute.random_dag(9, 0.3, seed) for seed in range(3)]
    texts = [str(each) for g in graphs for each in (egviz.essential_graph(g), g.skeleton())]
    with ThreadPoolExecutor(6) as pool:
        here = list(pool.map(layout, map(parse_graph, texts)))
    script = f"import egviz; print([egviz.layout(egviz.parse_graph(t)) for t in {texts[::-1]}][::-1])"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    there = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert (there.stdout.strip(), there.stderr) == (str(here), "")


def test_a_new_vertex_moves_no_other():
    known = {"a": (0, 0), "b": (120, 0)}
    at = placed(parse_graph("a -- b -- c"), known)
    assert known.items() <= at.items() and min(math.dist(at["c"], p) for p in known.values()) > 100


@pytest.mark.parametrize("others", [[(200, 0)], [(200, 10), (210, -25)], [(130, 20), (260, -20), (200, 65)]])
def test_an_edge_goes_round_vertices_dragged_into_its_way_even_if_they_touch(others, capfd):
    at = {"a": (0, 0), "b": (400, 0)} | {f"other {k}": point for k, point in enumerate(others)}
    assert not behind(MixedGraph.build(at, arrows=["ab"]), at) and not capfd.readouterr().err


def test_an_edit_leaves_the_other_edges_as_they_were():
    graph, at = parse_graph("a -> c; a -> b"), {"a": (0, 0), "b": (120, 5), "c": (240, 0), "d": (120, 300)}
    more = parse_graph("a -> c; a -> b; d -> c; b -> c")
    before = routes(graph.edges, graph, at)
    assert routes(graph.edges, more, at) == before and sorted(len(path) > 2 for path in before) == [
        False,
        True,
    ]


def shown(graph, at, frame):
    return scale(graph, np.array([complex(*at[name]) for name in graph.nodes]), frame)


def test_a_dense_graph_of_arrows_is_placed_and_drawn_by_strength_and_a_sparse_one_flows():
    names, rng = [f"{group}{k}" for k in range(5) for group in "xyz"], np.random.default_rng(0)
    rows = np.tile(rng.normal(size=(500, 3)), 5) + rng.normal(size=(500, 15))
    dataset = load(Upload("rows.csv", pd.DataFrame(rows, columns=names).to_csv(index=False).encode()))
    score = dataset.score(egviz.ModelSettings())
    graph = MixedGraph.build(
        names, arrows=[(a, b) for a, b in combinations(names, 2) if a[0] == b[0] or a[1] == b[1]]
    )
    at, strokes = layout(graph, weights=score), dense_marks(graph, score).edges
    for name in names:
        assert min(set(names) - {name}, key=lambda other: math.dist(at[name], at[other]))[0] == name[0]
    assert apart(at) and not behind(graph, at)
    assert strokes[frozenset(("x0", "x1"))].width > 2 * strokes[frozenset(("x0", "y0"))].width
    assert "Weak dependence" in egviz.graph_svg(graph, weights=score)
    tidied = apply_edit(Workspace.of(graph, dataset, dict.fromkeys(names, (0, 0))), {"action": "tidy"})
    assert tidied.positions == at
    sparse = MixedGraph.build(names, arrows=pairwise(names))
    assert layout(sparse, weights=score) == layout(sparse) and dense_marks(sparse, score) == PLAIN
    assert flows(layout(graph, weights=score, tiers=[names[:3], names[3:]]), graph.arrows)


def test_a_curve_has_no_corners():
    graph, at = parse_graph("a -> b; c"), {"a": (0, 0), "b": (240, 0), "c": (120, 0)}
    steps = np.diff(routes(graph.edges, graph, at)[0])
    assert 0 < np.abs(np.angle(steps[1:] / steps[:-1], deg=True)).max() < 4


def test_arrowheads_lie_side_by_side_in_every_format():
    at = {"z": (0, 0), "a": (-50, -300), "b": (0, -300), "c": (50, -300)}
    graph = parse_graph("a -> z; b -> z; c -> z")
    heads = [np.real(arrow(link.visible, 2)[1]) for link in described(graph, at, PLAIN).links]
    assert all(left.max() < right.min() for left, right in pairwise(heads))
    assert egviz.graph_tikz(graph, at).count(f"(v{graph.index('z')}.") == 2


@pytest.mark.parametrize("joint", ["->", "--"])
def test_unconnected_parts_are_packed(joint):
    graph = parse_graph("; ".join(f"a{k} {joint} b{k}; alone{k}" for k in range(12)))
    at = layout(graph)
    assert shown(graph, at, SCREEN) > 0.9 and apart(at) and flows(at, graph.arrows)


def test_a_wide_and_deep_graph_is_squeezed_until_its_names_print_at_8_points():
    deep = pairwise(f"a_long_name_{k}" for k in range(9))
    graph = MixedGraph.build(arrows=[*deep, *(("a_long_name_4", f"an_effect_{k}") for k in range(14))])
    at = layout(graph)
    assert shown(graph, at, PAGE) > 0.8 and apart(at) and flows(at, graph.arrows) and not behind(graph, at)
