import pickle
import threading
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from egviz.data.covariance import Covariance
from egviz.data.simulate import planted_snps, simulated_snps
from egviz.errors import EgvizError
from egviz.families.family import ModelSettings, make_space
from egviz.families.regression.selection import Selection, select_predictors
from egviz.families.regression.validation import cross_validate, deal_folds
from egviz.formats.data import read_table
from egviz.runtime.worker import streamed
from tests import brute

COUNTS = brute.random_table([2, 3, 2, 2, 3, 2], records=14)
Y = COUNTS.names[2]


def frame(rows=25, columns=7):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    return pd.DataFrame(x).add_prefix("x").assign(y=x[:, 0] - 0.5 * x[:, 1] + rng.normal(size=rows))


MEASURED = read_table(frame())


def space_of(data, response, **settings):
    return make_space("regression", data, ModelSettings(response=response, **settings))


def with_response(table, values):
    return replace(table, codes=np.vstack([values.astype(table.codes.dtype), table.codes[1:]]))


@pytest.mark.parametrize("cap", [1, 2, 9])
@pytest.mark.parametrize(("data", "response"), [(COUNTS, Y), (MEASURED.select(["x0", "y", "x1", "x2"]), "y")])
def test_neighbours_are_all_the_additions_deletions_and_swaps(data, response, cap):
    space = pickle.loads(pickle.dumps(space_of(data, response, max_predictors=cap, edge_penalty=0.7)))
    models = space.every_model()
    assert len(set(models)) == len(models) == space.size
    for model in models:
        mine, moves = set(model.predictors), space.neighbours(model)
        near = [m for m in models if max(len(mine - {*m.predictors}), len({*m.predictors} - mine)) == 1]
        listed = [moves.model(i) for i in range(len(moves))]
        assert sorted(listed, key=space.key) == sorted(near, key=space.key)
        assert [moves.key(i) for i in range(len(moves))] == [space.key(m) for m in listed]
        assert np.concatenate(list(moves.batches())) == pytest.approx([space.log_score(m) for m in listed])
        assert space.parse(str(model)) == model


def test_enumeration_equals_brute_force():
    others = [name for name in COUNTS.names if name != Y]
    sets = [chosen for size in range(4) for chosen in combinations(others, size)]
    posterior = softmax([brute.bdeu(COUNTS, [(x, Y) for x in s], 20) - 2 * len(s) for s in sets])
    found = select_predictors(COUNTS, Y, ess=20, edge_penalty=2)
    assert found.basis == "enumeration"
    assert found.result.best.model.predictors == sets[posterior.argmax()]
    assert found.inclusion == pytest.approx({x: posterior[[x in s for s in sets]].sum() for x in others})


@pytest.mark.parametrize("method", ["moss", "sss", "mc3", "greedy"])
def test_each_algorithm_finds_the_proven_best(method):
    restarts = None if method == "mc3" else 5
    found = select_predictors(MEASURED, "y", method=method, max_models=3000, restarts=restarts, workers=1)
    assert found.result.best.model == select_predictors(MEASURED, "y").result.best.model


@pytest.mark.parametrize("penalty", [0, 1])
def test_chains_agree_with_enumeration(penalty):
    exact = select_predictors(MEASURED, "y", edge_penalty=penalty)
    sampled = select_predictors(MEASURED, "y", edge_penalty=penalty, method="greedy", edges="chains")
    assert sampled.basis == "chains"
    assert sampled.inclusion == pytest.approx(exact.inclusion, abs=4 * sampled.result.edges.standard_error)
    assert sampled.predict(frame()).to_numpy() == pytest.approx(exact.predict(frame()).to_numpy(), abs=0.08)
    assert Selection(sampled.result.record().replay(MEASURED)).inclusion == sampled.inclusion


def test_chains_name_their_doubts_and_if_too_short_give_way_to_a_labelled_window():
    choices = {"method": "greedy", "edges": "chains", "tolerance": 1e-6}
    found = select_predictors(MEASURED, "y", chain_steps=900, **choices)
    assert not found.result.convergence.agree
    assert found.basis == "chains" and "disagree on" in found.inclusion_note
    found = select_predictors(MEASURED, "y", chain_steps=100, **choices)
    assert found.basis == "window" and "not probabilities" in found.inclusion_note


def test_seventeen_determinants_of_growth():
    found = select_predictors(read_table("growth"), "growth", tolerance=0.005, max_models=5000, workers=1)
    assert (found.basis, len(found.chosen)) == ("chains", 17)
    assert list(found.inclusion.values())[16:18] == pytest.approx([0.53, 0.474], abs=0.015)


def test_planted_snps_are_recovered_and_predict():
    table = simulated_snps(300, 1000)
    found = select_predictors(table, "response", workers=1)
    assert (found.basis, tuple(sorted(found.chosen))) == ("chains", planted_snps(table))
    assert cross_validate(table, "response", restarts=1).auc > 0.85


def test_without_the_prior_a_shuffled_response_is_fitted_well_and_predicted_by_chance():
    table, areas = simulated_snps(42, 1000), []
    for seed in range(8):
        shuffled = with_response(table, np.random.default_rng(seed).permutation(table.codes[0]))
        areas.append(cross_validate(shuffled, "response", restarts=1, seed=seed, top=20, edge_penalty=0).auc)
    assert not select_predictors(shuffled, "response", workers=1).chosen
    fitted = select_predictors(shuffled, "response", workers=1, edge_penalty=0).predict(shuffled.to_pandas())
    assert np.mean(fitted.to_numpy().argmax(axis=1) == shuffled.codes[0]) > 0.9
    assert np.mean(areas) == pytest.approx(0.5, abs=0.1)


def test_a_held_out_response_cannot_touch_its_own_prediction():
    held = deal_folds(MEASURED.weights, np.zeros(25, int), 5, np.random.default_rng(0))[0] > 0
    changed = replace(
        MEASURED, measurements={**MEASURED.measurements, "y": MEASURED.numbers("y") + 50 * held}
    )
    before, after = (cross_validate(table, "y") for table in (MEASURED, changed))
    assert after.observed[:5] == pytest.approx(before.observed[:5] + 50)
    assert after.predicted[:5].tolist() == before.predicted[:5].tolist()
    assert not np.allclose(after.predicted[5:], before.predicted[5:])
    assert before.r_squared > 0.2


def test_a_rare_dummy_is_a_linear_predictor_and_survives_the_folds():
    table = read_table(frame(columns=2).assign(rare=[1] + [0] * 24))
    *reports, validation = streamed(cross_validate, table, "y")
    assert "rare" in select_predictors(table, "y").average.slopes().index
    assert reports[-1].stage == "Searching without fold 5 of 5"
    assert validation.weights.sum() == 25


def test_units_order_and_a_bare_matrix_change_nothing():
    expected = select_predictors(MEASURED, "y").inclusion
    rescaled = frame().iloc[:, ::-1] * np.logspace(-4, 3, 8) + 7
    for data in (rescaled, Covariance.from_matrix(rescaled.columns, rescaled.cov(), 25)):
        assert select_predictors(data, "y").inclusion == pytest.approx(expected)


def test_only_explanatory_variables_that_vary_are_candidates():
    assert set(select_predictors(MEASURED, "y", explanatory=("x3", "x0")).inclusion) == {"x0", "x3"}
    constant = with_response(COUNTS, np.zeros(14))
    assert COUNTS.names[0] not in select_predictors(constant, Y).inclusion
    with pytest.raises(EgvizError, match="one value in every row"):
        space_of(constant, Y).parse(f"{Y} ~ {COUNTS.names[0]}")


def stopped():
    event = threading.Event()
    event.set()
    return event


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: space_of(COUNTS, None), "needs a response"),
        (lambda: space_of(COUNTS, "nobody"), "no variable named nobody"),
        (lambda: space_of(COUNTS.select([Y]), Y), "no other variable"),
        (lambda: space_of(with_response(COUNTS, np.zeros(14)), COUNTS.names[0]), "nothing to predict"),
        (lambda: space_of(MEASURED, "y").parse("x0 ~ x1"), "The response is y"),
        (lambda: space_of(MEASURED, "y", max_predictors=1).parse("y ~ x0 + x1"), "at most 1"),
        (lambda: cross_validate(MEASURED, "y", 26), "2 to 25 folds"),
        (lambda: cross_validate(MEASURED, "y", start="y ~ x0"), "no start"),
        (lambda: cross_validate(MEASURED, "y", stop=stopped()), "stopped"),
        (lambda: cross_validate(Covariance.from_matrix("xy", np.eye(2), 9), "y"), "needs the records"),
        (lambda: cross_validate(with_response(simulated_snps(9, 3), np.eye(9)[0]), "response"), "two rows"),
    ],
)
def test_refusals_name_their_cause(call, message):
    with pytest.raises(EgvizError, match=message):
        call()
