"""Roles, levels, bins and missing values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egviz import BDeu, Binning, Choices, EgvizError, parse_graph, read_table
from egviz.formats.data import parse_data
from egviz.formats.tables.coding import bin_values

OTHER = ["u", "v"] * 20


def read(columns, /, **choices):
    """Through the text of a CSV file."""
    text = pd.DataFrame(columns).to_csv(index=False)
    return parse_data(text.encode(), "", Choices(**choices))


def beside(name, cells, **choices):
    return read({name: list(cells), "other": (OTHER * 10)[: len(cells)]}, **choices)


def tally(table, name):
    v = table.index(name)
    return dict(zip(table.levels[v], table.contingency([v]).tolist(), strict=True))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["None", "Some", "None", "Marked"], {"None": 2, "Some": 1, "Marked": 1}),
        (["null", "present", "null"], {"null": 2, "present": 1}),
        (["Yes", "yes ", "Yes", "No", "NO", "No"], {"No": 3, "Yes": 3}),
        (["Y", "y", "N", "Y"], {"N": 1, "Y": 3}),
        (["Male", "Male.", "Ｍａｌｅ", "Male", "Female"], {"Female": 1, "Male": 4}),
        (["1", "1.0", "2", "02"], {"1": 2, "2": 2}),
        (["1", "1.0", "1", "2", "3+"], {"1": 3, "2": 1, "3+": 1}),
        (["AA", "Aa", "aa", "Aa"], {"AA": 1, "Aa": 2, "aa": 1}),
        (["AaBb", "AABB", "aabb"], {"AABB": 1, "AaBb": 1, "aabb": 1}),
        (["A/A", "A/a", "a/a"], {"A/A": 1, "A/a": 1, "a/a": 1}),
        (["Rh/Rh", "Rh/rh", "rh/rh"], {"Rh/Rh": 1, "Rh/rh": 1, "rh/rh": 1}),
        (["*", "**", "***", "*"], {"*": 2, "**": 1, "***": 1}),
        ([10**18, 10**18 + 1, 10**18], {str(10**18): 2, str(10**18 + 1): 1}),
        (["yes", "no", "#NULL!", "n.a.", "#REF!"], {"no": 1, "yes": 1}),
        (["0/0", "0/1", "1/1", "0/1"], {"0/0": 1, "0/1": 2, "1/1": 1}),
        (["+", "-", "-"], {"+": 1, "-": 2}),
        (["high", "low", "medium"], {"low": 1, "medium": 1, "high": 1}),
        (["q10", "q2", "q2"], {"q2": 2, "q10": 1}),
        (["10", "9", "-1", "9", "10", "-1"], {"-1": 2, "9": 2, "10": 2}),
    ],
)
def test_levels_and_their_order(cells, expected):
    assert list(tally(beside("x", cells, missing="drop"), "x").items()) == list(expected.items())


@pytest.mark.parametrize(
    ("name", "cells", "role", "note"),
    [
        ("x", [1, 2, 3, 4, 5] * 4, "category", ""),
        ("x", list(range(20)) * 3, "category", ""),
        ("x", [*range(1, 13), 40] * 3, "category", ""),
        ("dose", [0.5, 1, 2] * 4, "category", ""),
        ("x", list(range(18, 36)) * 3, "measurement", ""),
        ("height", [171, 165, 180, 158, 177], "measurement", ""),
        ("x", np.linspace(0, 1, 30), "measurement", ""),
        ("year", range(1990, 2020), "measurement", ""),
        ("ID", [57, 46, 77, 17], "omit", "identifier"),
        ("patientId", [k // 2 * 7 for k in range(60)], "omit", "identifier"),
        ("Patient number", [5071, 3312, 9040, 1278], "omit", "identifier"),
        ("id", [100 + k // 5 for k in range(60)], "omit", "identifier"),
        ("x", [f"{50 + k % 15} kg" for k in range(90)], "measurement", "in kg"),
        ("x", [f"2024-01-{k % 28 + 1:02}T10:00" for k in range(90)], "omit", "dates"),
        ("x", [f"{k % 28 + 1} Jan 2024" for k in range(90)], "omit", "dates"),
        ("x", ["late", "ill", *[None] * 38], "omit", "occasional remarks"),
        ("site_id", [1, 2, 3] * 4, "category", ""),
        ("valid", [57, 46, 77, 17], "measurement", ""),
        ("x", range(30, 0, -1), "omit", "identifier"),
        ("x", [f"P{k}" for k in range(12)], "omit", "identifier"),
        ("x", [f"2024-01-{k % 28 + 1:02}" for k in range(90)], "omit", "dates"),
        ("x", [f"remark {k}" for k in (*range(30), 1)], "omit", "30 different texts"),
        ("x", ["same"] * 5, "omit", "constant"),
        ("x", [7, 7, None, 7], "omit", "constant"),
        ("x", [None] * 4, "omit", "empty"),
    ],
)
def test_roles_are_inferred_and_stated(name, cells, role, note):
    table = beside(name, cells)
    column = table.reading.column(name)
    assert (column.role, column.note) == (role, note)
    assert (name in table.names) == (role != "omit")
    assert name in str(table.reading)
    assert table.rows == len(cells)


CELLS = {"a": ["x", "x", "y", "y", "z"], "b": ["u", "v", "u", "v", "u"]}


@pytest.mark.parametrize("name", ["count", "Freq", "frequency", "Counts", "n", "N"])
def test_frequencies_with_a_level_that_only_a_zero_declares(name):
    table = read({"id": range(5), **CELLS, name: [3, 1, 4, 12, 0]})
    assert table.names == ("a", "b")
    assert tally(table, "a") == {"x": 4, "y": 16, "z": 0}
    graph = parse_graph("a -- b")
    assert BDeu(table)(graph) == pytest.approx(BDeu(read_table(table.to_pandas()))(graph))


def test_frequencies_outlast_a_choice_of_columns_and_ignore_shares():
    columns = {**CELLS, "count": [3, 1, 4, 13, 0], "percent": [14.3, 4.8, 19.0, 61.9, 0]}
    assert read(columns).names == ("a", "b")
    assert tally(read(columns, columns=["b"]), "b") == {"u": 7, "v": 14}
    assert tally(read(columns, roles={"a": "omit"}), "b") == {"u": 7, "v": 14}


def test_a_count_is_a_variable_unless_it_tallies_distinct_rows():
    repeated = beside("count", [3, 1, 4, 1])
    assert repeated.rows == 4
    assert "rows of the other columns repeat" in str(repeated.reading)
    assert beside("count", [3, 1, 4, 1], roles={"count": "frequency"}).rows == 9
    assert read({"temp": [1.5, 2.5, 0.1, 7.7], "count": [31, 12, 45, 17]}).rows == 4
    letters = np.random.default_rng(0).integers(2, size=(15, 12))
    assert read(dict(zip("ABCDEFGHIJKLMNO", letters, strict=True))).rows == 12


@pytest.mark.parametrize("marker", ["", "NA", "NaN", "?", "*"])
@pytest.mark.parametrize("values", [["p", "q"], ["1", "2"]])
def test_missing_values_stay_gaps_drop_rows_or_become_a_level(marker, values):
    cells = [*values, marker, *values, marker]
    assert (beside("x", cells).rows, beside("x", cells).gaps) == (6, {"x": 2})
    dropped = beside("x", cells, missing="drop")
    assert (dropped.rows, dropped.reading.rows_dropped, dropped.gaps) == (4, 2, {})
    for choices in ({"missing": "level"}, {"missing_as_level": ["x"]}):
        assert tally(beside("x", cells, **choices), "x") == {values[0]: 2, values[1]: 2, "missing": 2}


def test_dropped_rows_are_accounted_for_and_leave_no_trace():
    columns = {"a": [*"xyxy?zx"], "b": [*"uuvv???"], "c": [*"pqqp?pq"], "count": [1, 2, 3, 4, 10, 20, 30]}
    table = read(columns, missing="drop")
    assert table.reading.rows_sentence == (
        "10 rows used, 60 dropped for missing values in b (60), a (10), c (10)."
    )
    assert table.levels[0] == ("x", "y")
    assert read(columns, roles={"b": "omit"}, missing="drop").rows == 60


def test_the_user_says_what_is_missing():
    assert tally(beside("x", ["NA", "EU", "NA"], missing_values=[]), "x") == {"EU": 1, "NA": 2}
    assert beside("x", [1.5, -99.0, 2.5, 7.1], missing_values=["-99"]).gaps == {"x": 1}
    assert tally(beside("ticked", ["x", "", "x"], missing="level"), "ticked") == {"x": 2, "missing": 1}


@pytest.mark.parametrize("code", [-99, -999, 9999])
def test_a_code_for_missing_is_not_scored_as_a_measurement(code):
    cells = [*np.linspace(20, 80, 30), code]
    with pytest.raises(EgvizError, match=f"x holds {code}, which may stand for no answer"):
        beside("x", cells)
    assert beside("x", cells, missing_values=[str(code)]).complete().rows == 30
    assert beside("x", cells, roles={"x": "measurement"}).rows == 31
    assert beside("x", np.linspace(code, -code, 30)).rows == 30


def test_a_word_among_measurements_is_missing_but_a_spoilt_number_is_refused():
    numbers = [f"{k}.5" for k in range(20)]
    table = beside("x", [*numbers, "refused"])
    assert (table.complete().rows, table.sizes[0]) == (20, 3)
    assert "refused counted as missing" in str(table.reading)
    with pytest.raises(EgvizError, match="x holds numbers, but row 21 has <5"):
        beside("x", [*numbers, "<5"])
    assert beside("x", [*numbers, "<5"], missing_values=["<5"]).complete().rows == 20
    assert beside("x", [*numbers, "<5"], roles={"x": "category"}).sizes[0] == 21
    few = beside("x", ["1.25", "2.5", "7.75", "refused", "3.1", "9.9", "4.4", "0.2"])
    assert "x" in few.measurements


@pytest.mark.parametrize(
    ("binning", "expected"),
    [
        (None, {"≤ 4": 3, "(4, 30]": 3, "> 30": 3}),
        (Binning(method="width", count=2), {"≤ 50.5": 7, "> 50.5": 2}),
        (Binning(cuts=(1000, 3)), {"≤ 3": 3, "(3, 1000]": 6, "> 1000": 0}),
    ],
)
def test_measurements_are_binned(binning, expected):
    table = beside("x", [1, 2, 3, 5, 8, 13, 50, 75, 100], bins={"x": binning} if binning else {})
    assert tally(table, "x") == expected
    assert ("x" in table.measurements) == (binning is None)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.integers(1, 4)),
        min_size=1,
        max_size=20,
    ),
    st.integers(2, 6),
)
def test_quantile_bins_are_ordered_filled_and_count_frequencies_as_rows(pairs, count):
    values, weights = map(np.array, zip(*pairs, strict=True))
    levels, codes, _ = bin_values(values, weights, Binning(count=count))
    assert min(2, len(set(values))) <= len(set(levels)) == len(levels) == len(set(codes)) <= count
    assert (np.diff(codes[values.argsort()]) >= 0).all()
    assert bin_values(values.repeat(weights), np.ones(weights.sum(), int), Binning(count=count))[0] == levels


def test_merging_and_declaring_levels():
    merged = beside("x", [*"abcab"], merges={"x": {"a": "vowel", "b": "rest", "c": "rest"}})
    assert tally(merged, "x") == {"vowel": 2, "rest": 3}
    table = read({"A": [0, 0, 1, 1], "B": [0, 1, 0, 0]}, levels={"B": ["0", "1", "2"]})
    assert BDeu(table)(parse_graph("A -- B")) == pytest.approx(-8.3992, abs=5e-5)


def test_codes_beside_measurements_still_have_numbers():
    columns = {"x": [1.5, 2.25, 0.5, 9.0], "dummy": [1, 0, 0, 1]}
    table = read(columns)
    assert table.numeric and not table.continuous
    assert table.numbers("dummy").tolist() == [1, 0, 0, 1]
    assert read(columns, numbers="measurement").continuous
    with pytest.raises(EgvizError, match="other does not hold numbers"):
        beside("x", columns["x"]).numbers("other")


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"columns": ["a", "q"]}, "no column named q. Its columns are a, b, w"),
        ({"roles": {"a": "measurement"}}, "a cannot be a measurement: x is not a number"),
        ({"roles": {"w": "frequency"}}, "row 2 of w has -1"),
        ({"roles": {"w": "frequency", "a": "frequency"}}, "a cannot be a frequency"),
        ({"roles": {"a": "size"}}, "roles cannot be 'size'"),
        ({"merges": {"a": {"q": "x"}}}, "a has no level q"),
        ({"levels": {"a": ["x", "y"]}}, "a also holds z"),
        ({"bins": {"w": {"method": "cuts"}}}, "at least one cut"),
        ({"columns": []}, "No column is left"),
        (
            {"missing": "drop", "missing_values": ["u", "v"], "roles": {"b": "category"}},
            "No row is complete.*b \\(5\\)",
        ),
    ],
)
def test_a_bad_choice_is_named(choices, message):
    with pytest.raises(EgvizError, match=message):
        read({**CELLS, "w": [1, -1, 2, 3, 1]}, **choices)


def test_data_frames_of_every_type():
    frame = pd.DataFrame(
        {
            "flag": [True, False, True, False],
            "nullable": pd.array([1, 2, 1, None], "Int64"),
            "mixed": [1, "1.0", 2, 2],
            "declared": pd.Categorical(["b", "a", "a", "b"], ["b", "a", "c"]),
            "lists": [[1], [2], [1], [2]],
            7: [0.25, 1.5, 9.0, 4.0],
        }
    )
    table = read_table(frame)
    assert table.levels[:4] == (("False", "True"), ("1", "2"), ("1", "2"), ("b", "a", "c"))
    assert table.numbers("7").tolist() == [0.25, 1.5, 9.0, 4.0] and table.gaps == {"nullable": 1}
    assert BDeu(frame)(parse_graph("")) == BDeu(table)(parse_graph(""))


@pytest.mark.parametrize("seed", range(5))
def test_the_order_and_names_of_columns_and_rows_do_not_change_a_score(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": rng.choice(["Yes", "yes", "no", "?"], 80),
            "b": rng.integers(3, size=80),
            "c": rng.normal(size=80).round(1),
            "d": rng.choice(["AA", "Aa", "aa"], 80),
        }
    )
    shuffled = frame.iloc[rng.permutation(80), rng.permutation(4)].rename(
        columns=dict(zip("abcd", "zyxw", strict=True))
    )
    assert BDeu(read(shuffled, missing="drop"))(parse_graph("z -> x <- y; x -> w")) == pytest.approx(
        BDeu(read(frame, missing="drop"))(parse_graph("a -> c <- b; c -> d")), rel=1e-12
    )
