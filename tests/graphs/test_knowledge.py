import random
from itertools import combinations, permutations

import pytest

import egviz
from egviz import parse_graph
from egviz.errors import EgvizError
from egviz.graphs.knowledge import Knowledge
from tests.brute import NAMES, classes
from tests.brute_knowledge import allowed_classes, random_knowledge


@pytest.mark.parametrize("seed", range(40))
def test_a_class_is_allowed_iff_one_of_its_dags_complies(seed):
    knowledge = random_knowledge(4, seed)
    allowed = allowed_classes(4, knowledge)
    assert {graph for graph in classes(4) if knowledge.allows(graph)} == allowed
    simplest = knowledge.simplest(NAMES[:4])
    assert simplest in allowed
    assert len(simplest.edges) == min(len(graph.edges) for graph in allowed)
    assert Knowledge.model_validate_json(knowledge.model_dump_json()) == knowledge


def test_forbidding_an_arrow_leaves_the_opposite_one():
    line = parse_graph("a -- b")
    assert Knowledge(forbidden=[("a", "b")]).allows(line)
    assert not Knowledge(forbidden_adjacencies=[("a", "b")]).allows(line)


@pytest.mark.parametrize(
    ("values", "graph", "reason"),
    [
        ({"required": [("a", "z")]}, "a -- b", "no edge between a and z"),
        ({"required": [("c", "a")]}, "a -> c; b -> c", "has a → c, but c → a is required"),
        ({"tiers": [["a", "b"]], "closed_tiers": [0]}, "a -- b", "but tier 1 allows no edges inside it."),
        (
            {"tiers": [["a"], ["b"]], "forbidden": [("a", "b")]},
            "a -- b",
            "forbidden and b is in a later tier",
        ),
        ({"max_parents": 1}, "a -> c; b -> c", ", c has more parents than the cap of 1"),
        ({"max_parents": 1}, "a -- b; b -- c; a -- c", "one of a, b, c has more parents"),
        ({"tiers": [["a", "c"], ["b"]]}, "a -- b; b -- c", "directs lines as a → b, c → b"),
    ],
)
def test_an_objection_names_its_cause(values, graph, reason):
    assert reason in Knowledge(**values).objection(parse_graph(graph))


@pytest.mark.parametrize(
    ("values", "conflict"),
    [
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "a → b is required, but a → b is forbidden"),
        ({"required": [("a", "b")], "forbidden_adjacencies": [("b", "a")]}, "may not be adjacent"),
        ({"required": [("a", "b")], "tiers": [["b"], ["a"]]}, "a is in a later tier than b"),
        ({"required": [("a", "b")], "tiers": [["a", "b"]], "closed_tiers": [0]}, "tier 1 allows no edges"),
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, r"the cycle (?=.*a → b)(?=.*b → c)(?=.*c → a)"),
        ({"required": [("a", "c"), ("b", "c")], "max_parents": 1}, "c must have a, b as parents"),
        ({"tiers": [["a"], ["b", "a"]]}, "a is in both tier 1 and tier 2"),
        ({"forbidden": [("a", "a")]}, "from a to itself"),
        ({"max_parents": -1}, "0 or more"),
        ({"tiers": [["a"]], "closed_tiers": [1]}, "counted from 0"),
        ({"required": ["ab"]}, "required is malformed"),
    ],
)
def test_a_contradiction_is_named(values, conflict):
    with pytest.raises(EgvizError, match=conflict):
        Knowledge(**values)


def test_knowledge_follows_the_variables():
    knowledge = Knowledge(tiers=[["a"], ["b"]], required=[("a", "b")], forbidden=[("c", "a")])
    assert knowledge.renamed({"a": "x"}).required == (("x", "b"),)
    assert knowledge.restricted("ac") == Knowledge(tiers=[["a"], []], forbidden=[("c", "a")])
    assert not Knowledge(tiers=[[]])
    assert Knowledge(max_parents=0)
    with pytest.raises(EgvizError, match="no variable named c"):
        knowledge.simplest(["a", "b"])


def test_knowledge_directs_just_the_lines_on_which_its_dags_agree():
    rng, names, directed = random.Random(0), "abcde", 0
    for _ in range(200):
        order = rng.sample(names, 5)
        graph = egviz.essential_graph(
            egviz.MixedGraph.build(names, [p for p in combinations(order, 2) if rng.random() < 0.6])
        )
        forbidden = rng.sample(list(permutations(names, 2)), 3)
        dags = [dag.arrows for dag in egviz.class_members(graph) if not dag.arrows & set(forbidden)]
        found = egviz.Knowledge(forbidden=forbidden).directed(graph)
        assert found.arrows == (frozenset.intersection(*dags) if dags else graph.arrows)
        directed += found != graph
    assert directed > 50
