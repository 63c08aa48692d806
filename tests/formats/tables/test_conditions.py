"""Filtering rows gives the table of a file with only those rows."""

import numpy as np
import pandas as pd
import pytest

from egviz import Choices, Covariance, EgvizError, parse_data, read_data, read_table
from egviz.workspace.saved import digest

_RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "age": _RNG.integers(5, 90, 200),
        "sex": _RNG.choice(["female", "male"], 200),
        "a b": _RNG.choice(["x", "y", "z, too", None], 200),
        "age > 60 in %": _RNG.integers(3, size=200),
        "how": _RNG.choice(["never", "sometimes", "often", "always"], 200),
    }
)


def read(frame, **choices):
    return parse_data(frame.to_csv(index=False).encode(), "", Choices(**choices))


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("age>=18", PEOPLE.age >= 18),
        (["sex = Female", "age < 60.5"], (PEOPLE.sex == "female") & (PEOPLE.age <= 60)),
        ("a b != x", PEOPLE["a b"].isin(["y", "z, too"])),
        ('"a b" in x, "z, too"', PEOPLE["a b"].isin(["x", "z, too"])),
        ("a b not in ('x', 'y')", PEOPLE["a b"] == "z, too"),
        ("age > 60 in % == 1.0", PEOPLE["age > 60 in %"] == 1),
        ("how ≥ often", PEOPLE.how.isin(["often", "always"])),
    ],
)
def test_a_filter_is_a_smaller_file(where, rows):
    expected = read(PEOPLE[rows])
    for table in read(PEOPLE, where=where), read_table(PEOPLE, where=where):
        assert (digest(table), table.levels) == (digest(expected), expected.levels)
        assert table.reading.columns == expected.reading.columns
        assert f"removed {(~rows).sum()} rows. {rows.sum()} rows used" in str(table.reading)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("age", "age is not a condition"),
        ("age >=", "is not a condition"),
        ("height > 3", "no column named height"),
        ("sex = f", "sex has no level f. Its levels are female, male"),
        ("sex > male", "have no order"),
        ("age > 3 and sex = male", "Give each condition on its own"),
        (["age > 50", "age < 40"], "No row meets age < 40 and the conditions before it"),
    ],
)
def test_a_bad_condition_is_named(where, message):
    with pytest.raises(EgvizError, match=message):
        read(PEOPLE, where=where)


def test_frequencies_with_totals_and_labels_written_once():
    text = b"a,b,count\nx,u,1\n,v,2\ny,u,4\n,v,8\nz,u,16\n,v,32\n"
    table = parse_data(text, "", Choices(where="b = v"))
    assert (table.contingency([0]).tolist(), table.reading.rows_filtered) == ([2, 8, 32], 21)
    table = parse_data(b"a,count\nx,1\ny,2\nz,4\nTotal,7\n", "", Choices(where="a != x"))
    assert (table.levels, table.rows, table.reading.rows_filtered) == ((("y", "z"),), 6, 1)


def test_samples_simulations_merges_and_matrices():
    women = read_table("titanic", where="Sex = Female")
    assert (women.rows, women.names) == (470, ("Class", "Age", "Survived"))
    merged = read_table("titanic", where="Class != 1st", merges={"Class": {"1st": "up", "2nd": "up"}})
    assert merged.levels[0] == ("up", "3rd", "Crew")
    assert (
        read_table("asia", where="smoke = yes").rows == (read_table("asia").to_pandas().smoke == "yes").sum()
    )
    with pytest.raises(EgvizError, match="no rows to filter"):
        read_data(Covariance.from_matrix("xy", np.eye(2), 9), where="x > 0")
