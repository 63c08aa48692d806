"""Nothing within the limits crashes, freezes or exhausts memory."""

import numpy as np
import pandas as pd
import pytest

import egviz
from benchmarks.cases import uncovered
from egviz.plots.evidence import legible
from egviz.plots.statement import data_view
from tests import awkward


@pytest.mark.parametrize("seed", [3, 9, 12])
def test_every_command_and_family_ends_in_a_result_or_our_error(seed, tmp_path):
    _, cases = awkward.cases(seed, tmp_path, small=True)
    assert sum(case() for case in cases.values()) >= 5


def test_every_public_function_and_command_is_timed():
    assert uncovered() == []


def test_a_table_of_huge_counts_gets_a_bayes_factor_and_a_test():
    frame = pd.DataFrame({"a": list("xxyy"), "b": list("uvuv"), "count": [7 * 10**9, 7 * 10**9, 5, 0]})
    step = egviz.compare("a; b", "a -- b", frame)
    assert np.isfinite(step.log_bayes_factor) and step.classical_test.p_value == pytest.approx(2 / 2**5)


def test_fifteen_copies_of_a_column_have_a_proven_best_model():
    values = np.random.default_rng(0).choice(["elm", "oak"], 100)
    result = egviz.search(pd.DataFrame({f"v{k}": values for k in range(15)}), "exact", top=5)
    assert result.proven and len(egviz.chain_components(result.best.model)) == 1


def test_rounding_does_not_keep_a_climb_going():
    """Three records leave ten measurements collinear."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 10)), columns=list("abcdefghij"))
    frame = frame.assign(kind=["elm", "oak", "ash"], count=[50_000, 30_000, 4 * 10**9])
    result = egviz.search(egviz.read_table(frame, roles={"count": "frequency"}), "ges", max_models=200_000)
    assert result.ending == "finished"


@pytest.mark.parametrize("score", [egviz.BDeu, egviz.MixedScore])
def test_thousands_of_levels_are_drawn_as_a_dozen(score):
    codes = np.random.default_rng(0).zipf(1.3, (3, 8_000)) % [[5_000], [5_000], [2]]
    many = [f"k{k}" for k in range(5_000)]
    table = egviz.Table.from_codes({"a": many, "b": many, "c": many[:2]}, codes)
    statement = egviz.Independence("a", "b", frozenset("c"))
    picture, caption = data_view(score(table), statement)
    assert len(picture) < 100_000 and "any of 4,989 others" in picture and "joined into 12" in caption
    counts = legible(table, statement).contingency([0])
    assert counts.sum() == 8_000 and counts[:-1].tolist() == np.bincount(codes[0])[1:12].tolist()
    assert 0 < score(table).classical_test([statement]).p_value < 1
