"""Codes for "no answer" are missing or asked about, and real values are neither."""

import numpy as np
import pytest

from egviz import Choices, EgvizError, parse_data
from egviz.formats.tables.missing import suspect_numbers
from egviz.formats.tables.sheet import parse_numbers
from tests.formats.tables.test_coding import beside, read, tally

RATINGS, AGES = [1, 2, 3, 4, 5] * 8, list(range(21, 70))


@pytest.mark.parametrize(
    ("real", "codes", "role"),
    [
        (AGES, [998, 999], "measurement"),
        (AGES, [-1], "measurement"),
        (AGES, [-99, 777, 999], "measurement"),
        ([x + 0.25 for x in range(40)], [-9, -8], "measurement"),
        (RATINGS, [-9], "category"),
        (RATINGS, [-2, -1], "category"),
        (RATINGS, [98, 99], "category"),
        ([1, 2] * 20, [7, 9], "category"),
        ([0] * 25 + [1, 2, 3, 4] * 4, [-1], "category"),
        (["north", "south"] * 9, [-99], "category"),
    ],
)
def test_a_code_is_asked_about_in_every_role(real, codes, role):
    cells = [*real, *codes, *codes]
    with pytest.raises(EgvizError, match=f"x holds {' and '.join(map(str, codes))}, which may"):
        beside("x", cells)
    table = beside("x", cells, missing_codes="missing")
    listed = beside("x", cells, missing_in={"x": list(map(str, codes))})
    assert table.gaps == {"x": 2 * len(codes)} and table.to_pandas().equals(listed.to_pandas())
    assert not beside("x", cells, missing_codes="real").gaps
    assert not beside("x", cells, roles={"x": role}).gaps
    assert beside("x", cells, roles={"x": role}, missing_codes="missing").gaps == table.gaps


@pytest.mark.parametrize("how", [{"roles": {"x": "ordered"}}, {"numbers": "measurement"}])
def test_a_choice_that_says_nothing_of_the_codes_leaves_the_question(how):
    with pytest.raises(EgvizError, match="x holds -9"):
        beside("x", [*RATINGS, -9], **how)


def test_scales_through_zero_and_tails_are_seldom_asked_about():
    rng = np.random.default_rng(0)
    for scale in [-1, 1], [-1, 0, 1], [-2, -1, 1, 2], range(-3, 4), range(1, 10), range(100):
        assert not suspect_numbers(rng.choice(scale, 400).astype(float))
    draws = [
        values
        for size in (30, 300) * 30
        for values in (rng.normal(12, 6, size), rng.normal(3, 2, size), rng.poisson(2.5, size) * 1.0)
    ]
    assert sum(bool(suspect_numbers(values.round(k))) for values in draws for k in (0, 1)) <= 7  # 2%


def test_a_filter_does_not_hide_a_code():
    cells = [1, 1, 2, 1, -9, 2, *RATINGS]
    columns = {"x": cells, "first": ["yes"] * 6 + ["no"] * len(RATINGS)}
    assert read(columns, where="first = yes", missing_codes="missing").levels == (("1", "2"),)


def test_a_frequency_of_999_is_a_frequency():
    file = b"a,b,count\nx,u,3\nx,v,999\ny,u,999\ny,v,8\nz,u,999\nz,v,5"
    assert parse_data(file, choices=Choices(missing_codes="missing")).rows == parse_data(file).rows == 3013


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["1", "2", ".a", ".z"], {"1": 1, "2": 1}),
        (["good", "poor", ".d", "._"], {"good": 1, "poor": 1}),
        (["F", "M", "-", "–"], {"F": 1, "M": 1}),
        ([".c", ".py", ".c"], {".c": 2, ".py": 1}),
        (["-", "+", "++"], {"+": 1, "++": 1, "-": 1}),
        (["x", "-", "-"], {"-": 2, "x": 1}),
    ],
)
def test_dots_and_dashes(cells, levels):
    assert tally(beside("x", cells), "x") == levels


def test_a_dash_can_be_declared_a_level():
    assert tally(beside("x", [*"ab-"], levels={"x": [*"ab-"]}), "x") == dict.fromkeys("ab-", 1)


def test_a_quoted_na_among_abbreviations_is_one_of_them():
    table = parse_data(b'"to","kg","job"\n"NA",1,"a"\n"EU","NA","NA"\nNA,2,"b"\n"AF",1,"a"\n')
    assert table.levels[0] == ("AF", "EU", "NA") and table.gaps == {"to": 1, "kg": 1, "job": 1}


@pytest.mark.parametrize("listed", ["other", "c"])
def test_a_level_is_listed_as_missing_before_or_after_merging(listed):
    merges = {"x": {"c": "other", "d": "other"}}
    for how in {"missing_in": {"x": [listed]}}, {"missing_values": [listed]}:
        table = beside("x", [*"abcd"], merges=merges, levels={"x": ["b", "a", "other"]}, **how)
        assert tally(table, "x") == {"b": 1, "a": 1} | ({"other": 1} if listed == "c" else {})


@pytest.mark.parametrize(
    ("text", "mark", "numbers"),
    [
        ("20,000 50,000", ".", [20_000, 50_000]),
        ("20.000 50.000", ",", [20_000, 50_000]),
        ("2,5 4,5", ",", [2.5, 4.5]),
        ("2,5; 4,5", ".", [2.5, 4.5]),
        ("1,125", ",", [1.125]),
        ("2.5 4.5", ",", [2.5, 4.5]),
        ("-1, 30, 60,", ".", [-1, 30, 60]),
        ("30,60,90", ",", [30, 60, 90]),
    ],
)
def test_cuts_as_people_type_them(text, mark, numbers):
    assert parse_numbers(text, mark) == numbers


def test_thousands_with_spaces_are_not_taken_for_cuts():
    with pytest.raises(EgvizError, match="000 is not a number"):
        parse_numbers("20 000 50 000")
