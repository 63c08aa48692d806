from itertools import combinations

import pytest

from egviz import EgvizError, parse_graph, protections, violations
from tests import brute


@pytest.mark.parametrize(("n", "count"), [(1, 1), (2, 2), (3, 11), (4, 185)])
def test_exactly_the_unions_of_classes_pass(n, count):
    passing = {graph for graph in brute.mixed_graphs(n) if not violations(graph)}
    assert passing == set(brute.classes(n))
    assert len(passing) == count


def test_every_witness_shows_what_it_claims():
    for graph in brute.mixed_graphs(4):
        found = violations(graph)
        for violation in found:
            w = violation.witness
            around = list(zip(w, w[1:] + w[:1], strict=True))
            assert len(set(w)) == len(w)
            if violation.condition == 1:
                assert all(step in graph.arrows or set(step) in graph.lines for step in around)
                assert any(step in graph.arrows for step in around)
            elif violation.condition == 2:
                assert len(w) >= 4
                assert {frozenset(p) for p in combinations(w, 2)} & graph.lines == set(map(frozenset, around))
            elif violation.condition == 3:
                assert w[:2] in graph.arrows and set(w[1:]) in graph.lines and not graph.edge(w[0], w[2])
        unprotected = {v.witness for v in found if v.condition == 4}
        assert unprotected == {arrow for arrow in graph.arrows if not protections(graph, *arrow)}


@pytest.mark.parametrize(
    ("text", "configuration"),
    [("c -> a -> b", 1), ("a -> b <- c", 2), ("a -> b; a -> c -> b", 3), ("a -> b; a -- {c d} -> b", 4)],
)
def test_the_four_configurations(text, configuration):
    graph = parse_graph(text)
    (protection,) = protections(graph, "a", "b")
    assert protection.configuration == configuration
    assert set(protection.edges) == set(graph.edges)


def test_opposite_arrows_are_a_cycle():
    assert str(violations(parse_graph("a -> b; b -> a"))[0]).startswith("b → a → b is a semi-directed cycle")


def test_a_long_chordless_cycle_is_found_among_triangles():
    (violation,) = violations(parse_graph("x -- {a b}; a -- b -- c -- d -- e -- f -- a; y -- {d e}"))
    assert set(violation.witness) == set("abcdef")


def test_a_line_has_no_protection():
    with pytest.raises(EgvizError, match="no arrow a → b"):
        protections(parse_graph("a -- b"), "a", "b")
