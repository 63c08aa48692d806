import math
import pickle
from itertools import combinations

import numpy as np
import pytest

from egviz.errors import EgvizError
from egviz.families.family import ModelSettings, make_space
from egviz.families.loglinear import components
from egviz.families.search import search
from egviz.formats.data import read_table
from egviz.graphs.knowledge import Knowledge
from tests.families.loglinear.tables import random_counts, table_of

FAMILIES = ["decomposable", "graphical", "hierarchical"]
FOUR = table_of(random_counts((2, 3, 2, 2)))
SEVEN = table_of(random_counts((2, 3, 2, 2, 2, 2, 2), 400))
ROCHDALE = read_table("rochdale")


def neighbours_of(space, model):
    neighbours = space.neighbours(model)
    return [neighbours.model(i) for i in range(len(neighbours))]


@pytest.mark.parametrize(("family", "count"), list(zip(FAMILIES, [61, 64, 114], strict=True)))
def test_neighbours_are_all_the_models_one_step_away(family, count):
    space = make_space(family, FOUR)
    models = list(space.every_model())
    assert len({space.key(model) for model in models}) == len(models) == count
    parts = {m: set(m.terms) if family == "hierarchical" else m.graph.lines for m in models}
    for model in models:
        assert space.parse(str(model)) == model
        found = neighbours_of(space, model)
        assert len(found) == len(set(found))
        assert set(found) == {other for other in models if len(parts[model] ^ parts[other]) == 1}


@pytest.mark.parametrize("marginal", ["best", "laplace"])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_neighbours_local_score_is_its_whole_score(family, marginal):
    space = make_space(family, SEVEN, ModelSettings(edge_penalty=0.7, marginal=marginal, ess=2))
    space, rng = pickle.loads(pickle.dumps(space)), np.random.default_rng(0)
    for _ in range(12):
        neighbours = space.neighbours(space.random_model(rng))
        for i in range(len(neighbours)):
            model = neighbours.model(i)
            whole = space.score(model, "laplace" if marginal == "laplace" else "corrected").value
            assert neighbours.log_score(i) == pytest.approx(whole - 0.7 * len(model.graph.edges), abs=1e-6)
            assert neighbours.key(i) == space.key(model)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("settings", "allowed"),
    [
        (ModelSettings(explanatory=("A", "B", "C")), lambda m: m.holds(0b111)),
        (
            ModelSettings(
                knowledge=Knowledge(required=[("A", "B")], forbidden=[("C", "D"), ("D", "C"), ("A", "C")])
            ),
            lambda m: m.holds(0b11) and not m.holds(0b1100),
        ),
    ],
)
def test_constraints_leave_exactly_the_models_that_obey_them(family, settings, allowed):
    space, everything = make_space(family, FOUR, settings), list(make_space(family, FOUR).every_model())
    reached = [space.empty()]
    for model in reached:
        reached += [other for other in neighbours_of(space, model) if other not in reached]
    assert set(reached) == set(space.every_model()) == set(filter(allowed, everything))
    for model in set(everything) - set(reached):
        with pytest.raises(EgvizError):
            space.parse(str(model))


def test_a_required_cycle_gets_a_chord_that_is_allowed():
    known = Knowledge(required=list(map(tuple, ["AB", "BC", "CD", "AD"])), forbidden_adjacencies=[("B", "D")])
    assert str(make_space("decomposable", FOUR, ModelSettings(knowledge=known)).empty()) == "[ABC][ACD]"


def test_a_model_of_a_wider_family_is_refused_with_the_reason():
    with pytest.raises(EgvizError, match="has no chord"):
        make_space("decomposable", FOUR).parse("[AB][BC][CD][AD]")
    with pytest.raises(EgvizError, match=r"every pair in \[ABC\]"):
        make_space("graphical", FOUR).parse("[AB][BC][AC]")


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_a_search_steps_around_models_that_cannot_be_fitted(family, monkeypatch):
    monkeypatch.setattr(components, "MAX_CELLS", 4)
    result = search(FOUR, "moss", family=family, start="[AB][BC][CD][AD]", workers=1)
    assert all(scored.model.is_decomposable and math.isfinite(scored.log_score) for scored in result.models)


@pytest.mark.parametrize("family", FAMILIES)
def test_no_move_touches_a_constant(family):
    space = make_space(family, table_of(random_counts((2, 1, 2, 2))))
    pairs = {line for model in neighbours_of(space, space.empty()) for line in model.graph.lines}
    assert pairs == set(map(frozenset, combinations("ACD", 2)))


def test_the_decomposable_posterior_of_the_czech_table():
    result = search(read_table("czech"), family="decomposable")
    assert (result.evaluated, result.log_evidence) == (18_154, pytest.approx(-6731.068398, abs=1e-5))
    expected = {
        "[ACE][BC][DE][F]": 0.248861,
        "[ACE][ADE][BC][F]": 0.104017,
        "[ACE][AD][BC][F]": 0.101431,
        "[AC][BC][BE][DE][F]": 0.059810,
        "[ACE][BC][BF][DE]": 0.051217,
    }
    assert {str(m.model): m.probability for m in result.models[:5]} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_defaults_find_rochdales_best_decomposable_model(seed):
    result = search(ROCHDALE, family="decomposable", seed=seed, workers=1)
    assert str(result.best.model) == "[ACG][ADG][BDG][BDH][BEG][EFG]"
    assert result.best.log_score == pytest.approx(-2695.9565, abs=1e-4)
    assert len(result.window()) == 5


@pytest.mark.parametrize(("family", "best"), [("graphical", -2681.84), ("hierarchical", -2675.06)])
def test_one_run_finds_rochdales_other_winners(family, best):
    result = search(ROCHDALE, family=family, restarts=1, finalists=3, workers=1)
    assert result.best.log_score == pytest.approx(best, abs=0.2)
    assert 0 < result.best.standard_error < 0.05
