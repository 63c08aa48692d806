import numpy as np
import pandas as pd
import pytest
from scipy import stats

from egviz import read_table
from egviz.families.regression import validation
from egviz.families.regression.validation import CountValidation, cross_validate, deal_folds, roc_curve


@pytest.mark.parametrize("seed", range(5))
def test_the_area_is_the_mann_whitney_statistic(seed):
    rng = np.random.default_rng(seed)
    positive, scores, weights = rng.random(40) < 0.4, rng.integers(6, size=40) / 5, rng.integers(1, 5, 40)
    cases, controls = (np.repeat(scores[side], weights[side]) for side in (positive, ~positive))
    curve = roc_curve(positive, scores, weights)
    assert curve.auc == pytest.approx(
        stats.mannwhitneyu(cases, controls).statistic / len(cases) / len(controls)
    )
    assert [curve.false_positive[[0, -1]].tolist(), curve.true_positive[[0, -1]].tolist()] == [[0, 1], [0, 1]]


def test_the_standard_error_of_guessing_is_that_of_the_rank_sum():
    curve = roc_curve(np.array([True, False]), np.zeros(2), np.array([17, 25]))
    assert curve.standard_error == pytest.approx(np.sqrt((17 + 25 + 1) / (12 * 17 * 25)))


@pytest.mark.parametrize("folds", [2, 5, 23])
def test_folds_part_the_rows_evenly_within_each_stratum(folds):
    weights, strata = np.array([1, 9, 2, 4, 1, 6]), np.array([0, 0, 1, 1, 2, 2])
    shares = np.array(deal_folds(weights, strata, folds, np.random.default_rng(0)))
    assert shares.sum(axis=0).tolist() == weights.tolist()
    for rows in (*(strata == stratum for stratum in range(3)), slice(None)):
        assert np.ptp(shares[:, rows].sum(axis=1)) <= 1


def test_folds_of_a_frequency_table_are_samples_and_not_scaled_copies():
    shares = deal_folds(np.full(20, 1000), np.zeros(20, int), 5, np.random.default_rng(0))
    assert np.std(shares) == pytest.approx(np.sqrt(1000 * 0.2 * 0.8), rel=0.25)


def test_each_level_that_occurs_has_a_curve():
    observed = np.array([0, 1, 3, 0, 1, 3])
    found = CountValidation(2, tuple("abcd"), observed, np.eye(4)[observed], np.ones(6, int))
    assert {level: curve.auc for level, curve in found.curves.items()} == {"a": 1, "b": 1, "d": 1}
    assert not found.better_than_guessing  # perfect, but on six rows


def test_noise_is_seldom_better_than_guessing_though_the_folds_overlap():
    rng, verdicts, strays = np.random.default_rng(0), [], []
    for _ in range(300):
        # Each row is predicted by its likeness to the rows of the other folds, which is mutual.
        x, y, fold = rng.normal(size=(80, 8)), np.arange(80) % 2, np.arange(80) // 16
        likeness = np.where(fold[:, None] == fold, 0, x @ x.T) @ (y - 0.5)
        found = CountValidation(5, ("a", "b"), y, np.stack([-likeness, likeness], axis=1), np.ones(80, int))
        verdicts.append(found.better_than_guessing)
        strays.append((found.auc - 0.5) / found.curves["b"].standard_error)
    assert np.mean(verdicts) < 0.05 and 0.85 < np.std(strays) < 1.15


def test_a_fold_bins_its_predictors_without_the_rows_held_out(monkeypatch):
    rng, seen, averaged = np.random.default_rng(0), [], validation.averaged
    table = read_table(pd.DataFrame({"x": rng.normal(size=45), "y": rng.choice(["a", "b"], 45)}))
    monkeypatch.setattr(validation, "averaged", lambda r: seen.append(r.space.score.table) or averaged(r))
    cross_validate(table, "y", binned=True)
    assert [fold.contingency([0]).tolist() for fold in seen] == [[12, 12, 12]] * 5
