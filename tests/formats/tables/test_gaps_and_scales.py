"""Missing cells that stay gaps, and the scale of each measurement."""

import json

import numpy as np
import pandas as pd
import pytest

from egviz import Binning, Choices, EgvizError, compare, parse_data, read_table
from egviz.plots.distribution import distribution_figure, heights

GAPPY = pd.DataFrame(
    {
        "job": ["farm", None, "shop", "farm", None, "shop", "shop"],
        "pay": [1.5, 2.5, None, 7.25, None, 4.5, 3.75],
        "rare": [None, None, None, "a", None, "b", "a"],
        "same": ["k"] * 7,
    }
)


def test_a_gap_costs_a_cell_and_an_empty_row_is_dropped():
    table = read_table(GAPPY)
    expected = GAPPY.drop(index=4)[["job", "pay"]].reset_index(drop=True)
    assert table.to_pandas().astype(expected.dtypes).equals(expected)
    assert table.codes[:, 1:3].tolist() == [[2, 1], [0, 3]]
    assert table.reading.rows_sentence == (
        "6 rows used, 1 dropped for having no values. "
        "2 cells are missing, in job (1), pay (1); their rows are kept."
    )
    assert json.loads(json.dumps(table.reading.record()))["gaps"] == {"job": 1, "pay": 1}
    for name in table.names:
        assert (
            sum(heights(table, name))
            == sum(sum(bars.y) for bars in distribution_figure(table, name).data)
            == 5
        )


def test_a_mostly_empty_column_is_left_out_unless_it_is_named():
    assert "rare (mostly empty, 57% missing)" in str(read_table(GAPPY).reading)
    for choices in (
        {"roles": {"rare": "category"}},
        {"columns": ["job", "rare"]},
        {"missing_as_level": ["rare"]},
    ):
        assert "rare" in read_table(GAPPY, **choices).names
    tally = {"a": ["x", "y", None], "b": ["u", "v", "v"], "count": [1, 1, 8]}
    assert read_table(tally).reading.column("a").note == "mostly empty, 80% missing"


def test_own_bins_keep_gaps():
    table = read_table(GAPPY, bins={"pay": Binning(cuts=[3])})
    assert (table.levels[1], table.gaps["pay"], table.categorical) == (("≤ 3", "> 3"), 1, True)


@pytest.mark.parametrize(
    ("draw", "ranked"),
    [
        (lambda rng: rng.normal(size=40), False),
        (lambda rng: rng.normal(size=4000), False),
        (lambda rng: rng.uniform(size=4000), False),
        (lambda rng: rng.normal(size=4000) + 2 * (rng.random(4000) < 0.3), False),
        (lambda rng: rng.lognormal(0, 0.05, 50_000), False),
        (lambda rng: rng.lognormal(0, 0.3, 4000), True),
        (lambda rng: rng.lognormal(0, 0.5, 400), True),
        (lambda rng: rng.exponential(size=400), True),
        (lambda rng: rng.standard_t(4, 2000), True),
        (lambda rng: np.append(rng.normal(size=50), 40), True),
    ],
)
def test_clear_skew_and_heavy_tails_are_ranked_in_any_unit(draw, ranked):
    x = np.append(draw(np.random.default_rng(0)), np.nan)
    table = read_table({"x": x, "huge": -1e200 * x, "tiny": 1e-200 * x, "moved": 1e6 + x})
    assert table.scales == dict.fromkeys(table.names if ranked else (), "ranks")
    assert ("so scored by its normal scores" in str(table.reading)) == ranked


def test_the_user_chooses_scales():
    rng = np.random.default_rng(0)
    columns = {"a": rng.lognormal(size=300), "b": rng.lognormal(size=300), "c": rng.normal(size=300)}
    table = read_table(columns, scales={"a": "log", "b": "none", "c": "ranks"})
    assert table.scales == {"a": "log", "c": "ranks"}
    assert [column.scale for column in table.reading.columns] == ["log", "none", "ranks"]
    assert table.scored("a") == pytest.approx(np.log(columns["a"]))
    assert not read_table(columns, scale="none").scales and not read_table("growth").scales
    with pytest.raises(EgvizError, match=r"c holds -.*, which has no logarithm"):
        read_table(columns, scale="log")


def fork(cause, seed, rows=1200):
    rng = np.random.default_rng(seed)
    dose = cause(rng, rows)
    return pd.DataFrame(
        {"dose": dose, "u": 2 * dose + rng.normal(size=rows), "v": rng.normal(size=rows) - dose}
    )


@pytest.mark.parametrize(
    "cause",
    [
        lambda rng, rows: rng.lognormal(0, 0.8, rows),
        lambda rng, rows: rng.exponential(2, rows),
        lambda rng, rows: rng.standard_t(3, rows),
    ],
)
def test_a_skewed_cause_that_acts_linearly_keeps_its_values_and_separates_its_effects(cause):
    frame = fork(cause, 3)
    gappy = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    for table in map(read_table, (frame, gappy, frame.iloc[::-1, ::-1] * [1e90, -1e-90, 3] + [0, 0, 1e6])):
        assert not table.scales and "ranks would bend" in table.reading.column("dose").note
        assert compare("u -- dose -- v", "u -- dose -- v -- u", table).log_bayes_factor < 0


@pytest.mark.parametrize("seed", range(5))
def test_transforms_of_normal_columns_and_shared_outliers_still_get_ranks(seed):
    normal = fork(lambda rng, rows: rng.normal(size=rows), seed, 400)
    assert len(read_table(np.exp(normal)).scales) == 3
    assert read_table(normal.assign(dose=np.exp(normal.dose))).scales == {"dose": "ranks"}
    rng = np.random.default_rng(seed)
    weak = normal + rng.normal(0, 3, normal.shape)
    for frame in weak, pd.DataFrame(rng.lognormal(size=(400, 3)), columns=list("abc")):
        frame.iloc[0] = 500
        assert len(read_table(frame).scales) == 3


def test_a_cell_may_mean_missing_in_one_column_alone():
    text = b"vote,age,pulse\nyes,99,99\nDon't know,31.5,72.5\nNA,47,99\nno,NA,64\nyes,52,81"
    table = parse_data(text, choices=Choices(missing_in={"vote": ["Don't know"], "age": ["99"]}))
    assert table.gaps == {"vote": 2, "age": 2} and table.levels[0] == ("no", "yes")
    assert table.numbers("pulse").tolist() == [99, 72.5, 99, 64, 81]
    with pytest.raises(EgvizError, match="no column named agee"):
        parse_data(text, choices=Choices(missing_in={"agee": ["99"]}))


def test_a_linear_chain_with_skewed_noise_throughout_keeps_its_values():
    chain = np.random.default_rng(0).lognormal(size=(2000, 4))
    for k in range(1, 4):
        chain[:, k] += 0.5 * chain[:, k - 1]
    assert not read_table(pd.DataFrame(chain, columns=list("abcd"))).scales
