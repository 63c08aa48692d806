from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import pytest

import egviz
from egviz import MixedGraph, parse_graph
from egviz.graphs.moves.boundary import each_boundary_move
from egviz.graphs.moves.perlman import each_perlman_move
from tests import brute

COUNTS = {
    3: [12, 3, 0, 0, 0, 9, 3, 3, 42],
    4: [264, 78, 84, 60, 24, 186, 54, 54, 1512],
    5: [13850, 4180, 14670, 10730, 3940, 9670, 4180, 4180, 118260],
}


def edits_by_definition(g):
    """Each transformation whose precondition holds, as its kind and the edited graph."""
    lines = nx.Graph([tuple(line) for line in g.lines])
    lines.add_nodes_from(g.nodes)
    tau = {v: frozenset(part) for part in nx.connected_components(lines) for v in part}
    pa = {v: {a for a, b in g.arrows if b in tau[v]} for v in g.nodes}
    digraph = g.to_networkx()

    def precedes(a, b):
        return tau[a] != tau[b] and nx.has_path(digraph, a, b)

    def comparable(a, b):
        return tau[a] == tau[b] or precedes(a, b) or precedes(b, a)

    def bundles(tails, t):
        return MixedGraph.build(g.nodes, g.arrows ^ {(a, v) for a in tails for v in tau[t]}, g.lines)

    for a, b in permutations(g.nodes, 2):
        toggled = MixedGraph.build(g.nodes, (), g.lines ^ {frozenset((a, b))})
        if tau[a] == tau[b]:
            yield "Aα" if {a, b} in g.lines else "Aβ", MixedGraph.build(g.nodes, g.arrows, toggled.lines)
        elif a in pa[b]:
            yield "Bα", bundles(a, b)
        elif precedes(a, b):
            yield "Bβ", bundles(a, b)
        elif not comparable(a, b) and pa[a] != pa[b]:
            yield "Bγ", bundles(a, b)
        elif not comparable(a, b):
            yield "Bδ", MixedGraph.build(g.nodes, g.arrows, toggled.lines)
        if len(tau[a]) == len(tau[b]) == 1 and not g.edge(a, b):
            for t in set(g.nodes) - {a, b}:
                if {a, b} <= pa[t]:
                    yield "Cα", bundles((a, b), t)
                elif not {a, b} & pa[t] and not precedes(t, a) and not precedes(t, b):
                    yield "Cβ", bundles((a, b), t)


@pytest.mark.parametrize("n", [2, 3, 4])
def test_both_neighbourhoods_equal_their_definitions(n):
    for graph in brute.classes(n):
        legal = {edit for edit in edits_by_definition(graph) if edit[1] in brute.classes(n)}
        assert Counter((move.kind, move.result) for move in egviz.perlman_moves(graph)) == Counter(legal)
        reached = Counter(move.result for move in egviz.boundary_moves(graph))
        assert reached == Counter(brute.inclusion_boundaries(n)[graph])


@pytest.mark.parametrize("seed", range(25))
def test_the_local_legality_check_on_larger_graphs(seed):
    graph = egviz.essential_graph(brute.random_dag(8, 0.15 + seed / 50, seed))
    legal = {edit for edit in set(edits_by_definition(graph)) if egviz.is_essential(edit[1])}
    assert {(move.kind, move.result) for move in egviz.perlman_moves(graph)} == legal


@pytest.mark.parametrize("n", COUNTS)
def test_move_counts(n):
    kinds = Counter(move.kind for graph in brute.classes(n) for move in each_perlman_move(graph))
    boundary = sum(1 for graph in brute.classes(n) for _ in each_boundary_move(graph))
    assert [kinds[k] for k in ("Aα", "Aβ", "Bα", "Bβ", "Bγ", "Bδ", "Cα", "Cβ")] + [boundary] == COUNTS[n]


def test_moves_at_a_pair_are_those_that_change_it_and_blocked_ones_have_witnesses():
    for graph in brute.classes(4):
        everywhere = egviz.perlman_moves(graph)
        for a, b in combinations(graph.nodes, 2):
            legal, blocked = egviz.perlman_moves_at(graph, a, b)
            changing = {m.result for m in everywhere if m.result.edge(a, b) != graph.edge(a, b)}
            assert {move.result for move in legal} == changing
            assert legal or blocked
            assert all(move.violation in egviz.violations(move.attempt) for move in blocked)


def test_chordality_is_not_enough_for_a_beta():
    legal, (blocked,) = egviz.perlman_moves_at(parse_graph("a -- d -- b; a -> c <- b"), "a", "b")
    assert (legal, blocked.kind, blocked.violation.condition) == ([], "Aβ", 4)


def test_figure_1_needs_the_boundary():
    g, *removals = egviz.FIGURE_1.values()
    legal, (blocked,) = egviz.perlman_moves_at(g, "b", "c")
    assert not legal and set(blocked.violation.witness) == set("abcd")
    assert [move.result for move in egviz.boundary_moves_at(g, "b", "c")] == removals
