"""Which columns are variables, and which tables are records."""

import numpy as np
import pandas as pd
import pytest

from egviz import Choices, EgvizError, parse_data, read_table
from tests.formats.tables.test_coding import beside, read
from tests.formats.test_tables import CLEAN, FRAME, content

_RNG = np.random.default_rng(0)
MEASURED = pd.DataFrame(
    _RNG.normal([40, 170, 7], [9, 8, 1], (30, 3)).round(2), columns=["age", "cm", "sleep"]
)
WORDS = pd.DataFrame({"sex": [*"mfmffmmf"], "job": ["farm", "shop"] * 4, "car": ["no"] * 5 + ["yes"] * 3})


@pytest.mark.parametrize(
    ("name", "cells", "role", "note"),
    [
        ("celsius", range(12, 31), "measurement", ""),
        ("Jahr", range(2001, 2021), "measurement", ""),
        ("rank", range(1, 25), "measurement", ""),
        ("x", range(1001, 1025), "omit", "identifier"),
        ("Mobile", [7_700_900_000 + 37 * k for k in range(9)], "omit", "identifier"),
        ("x", [2_025_550_100 + 7 * k for k in range(12)], "omit", "identifier"),
        ("telephone", [f"(202) 555-01{k % 9:02}" for k in range(10)], "omit", "identifier"),
        ("phone", ["yes", "no", "shared"] * 2, "category", ""),
        ("x", [f"4/2/2025 9:{k // 2:02}:00" for k in range(8)], "omit", "dates"),
        ("wave", ["2024-01-01", "2024-07-01", "2025-01-01"] * 4, "category", ""),
        ("Notes", ["ill", "ill", "late", *[None] * 5], "omit", "remarks"),
        ("x", [*(f"it rained on day {k}" for k in range(9)), "none", "none"], "omit", "remarks"),
        ("feedback", ["given", "withheld"] * 4, "category", ""),
        ("home", ["007", "007", "012", "012", "12A", *(f"0{k}" for k in range(20, 31))] * 3, "category", ""),
    ],
)
def test_roles(name, cells, role, note):
    column = beside(name, cells).reading.column(name)
    assert (column.role, column.note) == (role, note)


@pytest.mark.parametrize("values", [range(14), [*"abcdefghijklmn"]])
def test_a_one_way_tally(values):
    table = read({"kind": values, "count": [40, 9, 7, 7, 5, 4, 4, 3, 2, 2, 1, 1, 1, 1]})
    assert (table.names, table.sizes, table.rows) == (("kind",), (14,), 87)


def test_a_slip_among_a_few_numbers_is_asked_about():
    with pytest.raises(EgvizError, match="row 13 has 2 cups"):
        beside("x", [1, 2, 3, 4] * 3 + ["2 cups"])
    assert beside("x", [1, 2, 3, 4] * 3 + ["5+"]).sizes[0] == 5


@pytest.mark.parametrize(
    "matrix",
    [
        MEASURED.corr(),
        MEASURED.cov().add_prefix("cov.").assign(center=0, n=30),
        MEASURED.corr().where(np.tri(3, dtype=bool)),
        pd.concat([MEASURED.agg(["mean", "std", "count"]), MEASURED.corr()]).rename_axis("_NAME_"),
    ],
)
def test_a_matrix_is_never_records(matrix):
    for source in matrix, matrix.rename_axis("names").reset_index():
        with pytest.raises(EgvizError, match="matrix"):
            read_table(source)


@pytest.mark.parametrize("frame", [FRAME, MEASURED, WORDS])
def test_a_transposed_table_is_asked_about_and_then_read(frame):
    across = frame.T
    named = across.set_axis([f"P{k}" for k in frame.index], axis=1).rename_axis("who")
    straight = content(parse_data(frame.to_csv(index=False).encode()))
    for file in across.to_csv(), across.to_csv(header=False), named.to_csv():
        with pytest.raises(EgvizError, match="whether it is transposed"):
            parse_data(file.encode())
        assert content(parse_data(file.encode(), choices=Choices(transposed=True))) == straight
    assert content(read_table(across, transposed=True)) == straight
    assert parse_data(named.to_csv().encode(), choices=Choices(transposed=False)).rows == frame.shape[1]


def test_a_wide_table_of_records_is_not_asked_about():
    genes = pd.DataFrame(_RNG.normal(size=(6, 30)) + np.arange(30), [*"abcdef"]).add_prefix("gene")
    assert parse_data(genes.to_csv().encode()).rows == 6


@pytest.mark.parametrize(("word", "encoding"), [("Łódź", "cp1250"), ("Омск", "windows-1251")])
def test_the_encoding_that_was_assumed_is_named_and_can_be_chosen(word, encoding):
    file = f"town,x\n{word},1\nBonn,2\n".encode(encoding)
    assert "read as windows-1252" in str(parse_data(file).reading)
    table = parse_data(file, choices=Choices(encoding=encoding))
    assert word in table.levels[0] and not table.reading.notes + parse_data(CLEAN.encode()).reading.notes
    for wrong, message in ("utf-8", "not text in utf-8"), ("rot13", "one of utf-8"):
        with pytest.raises(EgvizError, match=message):
            parse_data(file, choices=Choices(encoding=wrong))
