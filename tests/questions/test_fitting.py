import numpy as np
import pytest
from scipy.stats import beta

from egviz import Covariance, EgvizError, Knowledge, Table, class_members, parse_graph, simulate
from egviz.questions.prediction import fit

TABLE = Table.from_codes({"A": "01", "B": "012"}, np.array([[0, 0, 1, 1], [0, 1, 0, 0]]))


def test_means_and_intervals_are_those_of_the_dirichlet_posterior():
    table = fit(parse_graph("A -> B"), TABLE, ess=6).table("B", coverage=0.9)
    assert table["given"].tolist() == ["A = 0"] * 3 + ["A = 1"] * 3
    assert table["probability"].tolist() == pytest.approx([0.4, 0.4, 0.2, 0.6, 0.2, 0.2])
    assert table.loc[3, ["lower", "upper"]].tolist() == pytest.approx(beta(3, 2).interval(0.9))
    assert table.loc[3, ["count", "rows"]].tolist() == [2, 2]


def test_every_dag_of_a_class_has_the_same_joint_distribution():
    graph = parse_graph("a -- b; b -- c; b -> d; e -> d")
    table = simulate(graph, 60)

    def joint(dag):
        network = fit(dag, table, ess=2).network
        assert network.dag == dag
        axes = [[*map(table.index, network.dag.names(pa)), v] for v, pa in enumerate(network.dag.pa)]
        return np.einsum(*(x for pair in zip(network.tables, axes, strict=True) for x in pair), range(5))

    first, *others = map(joint, class_members(graph))
    assert len(others) == 2 and all(np.allclose(first, other) for other in others)


@pytest.mark.parametrize("first", "abcd")
def test_the_dag_keeps_to_the_knowledge(first):
    graph = parse_graph("a -- b -- c -- d")
    knowledge = Knowledge(tiers=[[first], sorted(set("abcd") - {first})])
    fitted = fit(graph, simulate(graph, 10), knowledge=knowledge)
    assert fitted.parents(first) == () and fitted.dag in class_members(graph)


def test_tables_too_large_to_hold_are_refused_by_name():
    names = [f"v{k}" for k in range(25)]
    table = Table.from_codes(dict.fromkeys(names, "01"), np.zeros((25, 3), dtype=int))
    with pytest.raises(EgvizError, match="that of v0 and its 24 parents"):
        fit(parse_graph("{" + " ".join(names[1:]) + "} -> v0"), table)


def test_the_data_may_be_any_source_of_a_table():
    graph, columns = parse_graph("A -> B"), {"A": list("xxyy"), "B": list("uvuu")}
    assert fit(graph, columns).counts[1].tolist() == [[1, 1], [2, 0]]
    assert fit(parse_graph("Sex -> Survived"), "titanic").table("Sex")["count"].sum() == 2201
    assert fit(graph, Covariance.from_matrix("AB", [[1, 1], [1, 4]], 10)).path_coefficients == {
        ("A", "B"): pytest.approx(0.5)
    }
