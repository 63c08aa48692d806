"""Which columns are ordered, on tables drawn so that the answer is known."""

import numpy as np
import pandas as pd
import pytest

from egviz import SAMPLES, EgvizError, parse_data, read_table

AGREEMENT = [
    "Strongly disagree",
    "Somewhat disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
]


def survey(rng, items=6, points=5, shift=0.0, rows=600, cause=0.0):
    """Ratings of one trait, every third of them reversed."""
    trait = rng.normal(size=rows) + cause
    cuts = np.linspace(-1.3, 1.3, points - 1) + shift
    latent = (0.7 * (-trait if k % 3 == 2 else trait) + 0.7 * rng.normal(size=rows) for k in range(items))
    return pd.DataFrame({f"q{k}": np.searchsorted(cuts, z) + 1 for k, z in enumerate(latent)})


@pytest.mark.parametrize("points", [4, 5, 7])
@pytest.mark.parametrize(("items", "shift"), [(3, 0), (4, 0.8), (12, 0.8)])
def test_rating_scales_are_ordered(points, items, shift):
    frame = survey(np.random.default_rng(points), items, points, shift)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)
    assert read_table(frame).ordered == read_table(frame.iloc[::-1, ::-1]).ordered == set(frame)
    assert not read_table(frame, infer_order=False).ordered
    assert not read_table(frame, numbers="category").ordered
    assert not read_table(frame, missing="level").ordered


@pytest.mark.parametrize("effects", [[0, 1, -1, 0.3], [0.5, -1, 1, -0.5, 0], [0, 1, -1, 1, 0, -1, 0.5, 0, 1]])
@pytest.mark.parametrize("first", [0, 1])
def test_a_numbered_code_stays_a_category_unless_its_numbers_are_an_order(effects, first):
    rng = np.random.default_rng(first)
    code = rng.integers(len(effects), size=600)
    items = survey(rng, cause=np.take(effects, code))
    assert read_table(items.assign(x=code + first)).ordered == set(items)
    for slopes, expected in (effects, set()), (np.linspace(-2, 2, len(effects)), {"x"}):
        frame = pd.DataFrame({"x": code + first, "y": np.take(slopes, code) + rng.normal(size=600)})
        assert read_table(frame).ordered == expected
        assert not read_table(frame.rename(columns={"x": "homeRegion"})).ordered


def test_shape_decides_where_the_data_is_silent():
    rng = np.random.default_rng(0)
    columns = {"visits": rng.poisson(2, 300), "x": rng.integers(1, 10, 300), "y": rng.normal(size=300)}
    columns["unanswered"] = rng.choice([0, 1, 2, 3, 4, 99], 300)
    table = read_table(columns, missing_codes="real")
    assert table.ordered == {"visits"} and "visits: small counts." in str(table.reading)


def test_tables_that_suit_the_score_for_counts_keep_it():
    rng = np.random.default_rng(0)
    alarm = SAMPLES["alarm"].network().sample(2000, 1)
    assert read_table(dict(zip(alarm.names, alarm.codes, strict=True))).categorical
    assert read_table(alarm.to_pandas().astype(str)).categorical
    assert read_table(survey(rng, 8, 3)).categorical
    assert read_table(survey(rng, 2, 4)).categorical
    a, b = rng.integers(5, size=(2, 2000))
    modular = (a + b + (rng.random(2000) < 0.3)) % 5
    assert read_table({"a": a, "b": b, "c": modular}).categorical
    assert read_table({"a": a, "b": b, "c": np.maximum(a, b)}).categorical
    inherited = {name: np.where(rng.random(2000) < 0.5, a, rng.integers(5, size=2000)) for name in "abc"}
    assert read_table(inherited).categorical


def test_frequencies_count_as_rows():
    frame = survey(np.random.default_rng(0), 3).assign(x=np.random.default_rng(1).integers(2, size=600))
    counted = frame.value_counts().reset_index()
    for choices in {}, {"roles": {"q0": "ordered"}}:
        table = read_table(counted, **choices)
        assert (table.rows, table.ordered) == (600, {"q0", "q1", "q2"})


@pytest.mark.parametrize(
    "scale",
    [
        AGREEMENT,
        ["Disagree strongly", "Disagree a little", "Neutral", "Agree a little", "Agree strongly"],
        ["Very dissatisfied", "Dissatisfied", "Neutral", "Somewhat satisfied", "Very satisfied"],
        ["Extremely unlikely", "Unlikely", "Not sure", "Likely", "Extremely likely"],
        ["Not at all useful", "Not very useful", "Moderately useful", "Very useful", "Extremely useful"],
        ["Very difficult", "Difficult", "Neither easy nor difficult", "Easy", "Very easy"],
        ["Never", "Seldom", "About half the time", "Most of the time", "Always"],
        ["1 - Strongly disagree", "2", "3", "4", "5 - Strongly agree"],
        ["Never (0)", "Rarely (1)", "Sometimes (2)", "Often (3)", "Always (4)"],
    ],
)
def test_scales_in_words(scale):
    numbers = survey(np.random.default_rng(0), 2, rows=200)
    table = read_table(numbers.map(lambda k: scale[k - 1]))
    assert table.ordered == {"q0", "q1"} and table.levels[0] == tuple(scale)
    assert (table.codes + 1 == numbers.T).all(axis=None)


@pytest.mark.parametrize(
    "words", [["1 - North", "2 - South", "3 - East"], ["red", "very red", "blue"], [*AGREEMENT, "Don't know"]]
)
def test_other_words_are_not_a_scale(words):
    assert not read_table({"x": words * 9, "y": np.arange(9 * len(words)) / 7}).ordered


def test_the_user_and_the_source_may_give_the_order(tmp_path):
    sizes = ["S", "M", "L", "XL"]
    frame = pd.DataFrame({"size": sizes * 6, "n": [1, 2, 3] * 8, "two": [0, 1] * 12})
    table = read_table(frame, roles={"size": "ordered", "two": "ordered"}, levels={"size": sizes})
    assert table.ordered == {"size"} and table.numbers("size")[:4].tolist() == [1, 2, 3, 4]
    assert read_table(frame, numbers="ordered").ordered == {"n"}
    frame["size"] = pd.Categorical(frame["size"], sizes, ordered=True)
    for table in read_table(frame), parse_data(frame.to_parquet()), read_table(read_table(frame).to_pandas()):
        assert table.ordered == {"size"} and table.levels[0] == tuple(sizes)
    assert not read_table(frame, infer_order=False).ordered
    frame.loc[0, "size"] = None
    assert not read_table(frame, roles={"size": "ordered"}, missing="level").ordered


@pytest.mark.parametrize(
    "bands",
    [
        ["<15k", "15-50k", "50-120k", ">120k"],
        ["Under 18", "18–24", "25 to 64", "65+"],
        ["Less than $5,000", "$5,000 - $19,999", "$20,000 - $99,999", "$100,000 or more"],
        ["0", "1-2", "3-10", "11 or more"],
        ["up to 1 year", "2-5 years", "6-10 years", "over 10 years"],
        ["≤ -2.5", "(-2.5, 10]", "(10, 200]", "> 200"],
        ["<500", "500-1k", "1k-2m", "2m+"],
        [*(f"{age}-{age + 4}" for age in range(0, 85, 5)), "85 and over"],
    ],
)
def test_bands_are_ordered_and_the_account_shows_how(bands):
    table = read_table({"x": bands[::-1] * 9, "y": np.arange(9 * len(bands)) / 7})
    assert table.ordered == {"x"} and table.levels[0] == tuple(bands)
    assert f"x: from low to high, {'; '.join(bands)}." in str(table.reading)


@pytest.mark.parametrize(
    "words",
    [
        ["school", "college", "doctorate"],
        ["S", "M", "L"],
        ["1-5", "3-8", "9+"],
        ["1-6 days", "7-8 weeks", "9+ years"],
        ["2-1", "3-0", "4-4"],
        ["<10", "10-20", "Prefer not to say"],
    ],
)
def test_an_order_that_cannot_be_told_is_asked_for(words):
    frame = pd.DataFrame({"x": words * 9, "y": np.arange(27) / 7})
    assert not read_table(frame).ordered
    for source in frame, frame.astype({"x": "category"}):
        with pytest.raises(EgvizError, match=r"x is to be ordered.*Declare its levels"):
            read_table(source, roles={"x": "ordered"})
    assert read_table(frame, roles={"x": "ordered"}, levels={"x": words}).levels[0] == tuple(words)


@pytest.mark.parametrize(
    "series", [["A", "B", "F"], ["Stage IV", "Stage V", "Stage IX"], ["1st", "2nd", "10th"]]
)
def test_a_series_tells_its_order_when_asked(series):
    assert read_table({"x": series[::-1] * 9}, roles={"x": "ordered"}).levels[0] == tuple(series)
