import numpy as np
import pandas as pd
import pytest

from egviz.data.simulate import planted_snps, simulated_snps
from egviz.families.regression.selection import select_predictors
from egviz.families.regression.validation import CountValidation, cross_validate
from egviz.plots.regression import held_out_figure, inclusion_figure, roc_figure


def test_a_genome_wide_plot_is_small_and_marks_the_planted_columns():
    table = simulated_snps(300)
    selection = select_predictors(table, "response", method="greedy")
    figure = inclusion_figure(selection, planted_snps(table))
    assert list(figure.data[-1].x) == [table.index(name) for name in planted_snps(table)]
    assert {note.text for note in figure.layout.annotations} == set(planted_snps(table))
    assert figure.layout.yaxis.title.text == "Inclusion probability"
    assert len(figure.to_json()) < 50_000


def test_names_stay_text():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=["<b>y", "<b>a", "%{x}"])
    for figure in (
        inclusion_figure(select_predictors(frame, "<b>y")),
        held_out_figure(cross_validate(frame, "<b>y"), "<b>y"),
    ):
        assert "<b>" not in str(figure.to_dict())


def test_a_long_roc_curve_is_thinned_and_keeps_its_ends():
    rng = np.random.default_rng(0)
    chances = rng.random(20_000)
    observed = (rng.random(20_000) < chances).astype(int)
    held_out = CountValidation(5, ("no", "yes"), observed, np.c_[1 - chances, chances], np.ones(20_000, int))
    curve = roc_figure(held_out).data[-1]
    assert len(curve.x) < 2000
    assert (curve.x[0], curve.y[0], curve.x[-1], curve.y[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(5 / 6, abs=0.01)
