"""Files as people save them give the same table as the clean one, or a message that names the cause."""

import gzip
import io
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egviz import Choices, EgvizError, read_data, read_table
from egviz.formats.data import parse_data
from egviz.formats.files import decode
from egviz.formats.tables import delimited, workbook
from egviz.formats.tables import parsing as tables
from egviz.formats.tables import workbook as parquet

HEADER = ["sex", "âge", "income", "home region", "visits"]
ROWS = [
    [
        ("Male", "Female")[k % 2],
        20 + k * 7 % 53,
        987.25 + 311.5 * k,
        ("Süd", "North East", "West")[k % 3],
        k % 4,
    ]
    for k in range(14)
]
FRAME = pd.DataFrame(ROWS, columns=HEADER)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
LINES = CLEAN.splitlines()


def content(table):
    measurements = {name: values.tolist() for name, values in table.measurements.items()}
    return table.names, table.levels, table.codes.tolist(), table.weights.tolist(), measurements


def read(text, **choices):
    return parse_data(text if isinstance(text, bytes) else text.encode(), "", Choices(**choices))


def written(**options):
    return FRAME.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def with_income(form, sep):
    return FRAME.assign(income=FRAME.income.map(form)).to_csv(index=False, sep=sep)


def xlsx(*sheets, merged=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for k, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Sheet{k + 1}")
        for row in rows:
            sheet.append(row)
    if merged:
        sheet.merge_cells(merged)
    book.save(file := io.BytesIO())
    return file.getvalue()


def r_table(sep):
    rows = (
        [f'"{k + 1}"', *(f'"{x}"' if isinstance(x, str) else str(x) for x in row)]
        for k, row in enumerate(ROWS)
    )
    return "\n".join(map(sep.join, [[f'"{name}"' for name in HEADER], *rows]))


FORMS = {
    "semicolons": written(sep=";"),
    "tabs": written(sep="\t"),
    "bars": written(sep="|"),
    "spaces": written(sep=" "),
    "aligned with spaces": "\n".join(
        "  " + "   ".join(f'"{x}"' for x in row) + " " for row in [HEADER, *ROWS]
    ),
    "decimal commas": written(sep=";", decimal=","),
    "decimal commas and tabs": written(sep="\t", decimal=","),
    "decimal commas and spaces": written(sep=" ", decimal=","),
    "quoted decimal commas": written(decimal=","),
    "thousands and currency": with_income("${:,.2f}".format, ","),
    "continental thousands": with_income(lambda x: f"{x:_.2f} €".replace(".", ",").replace("_", "."), ";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": written(sep="\t").encode("utf-16"),
    "decomposed accents": CLEAN.replace("â", "a\u0302"),
    "gzip": gzip.compress(CLEAN.encode()),
    "Excel's delimiter line": "sep=;\n" + written(sep=";"),
    "title": "Household survey\n\n" + CLEAN,
    "title with a comma": "Household survey, 2024\nExported by Ann\n" + CLEAN,
    "headings over groups": "Person,,Money,,Health\n" + CLEAN,
    "padded title": "Household survey,,,,\n,,,,\n" + CLEAN,
    "title over spaces": "A survey of five things\n\n" + written(sep=" "),
    "comments": "# one, two, three, four, five\n# more\n" + CLEAN + "# end\n",
    "commented header": "# " + CLEAN,
    "empty rows": "\n\n" + CLEAN.replace("\nMale", "\n\n,,,,\nMale"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter on rows": "\n".join([LINES[0], *(line + "," for line in LINES[1:])]),
    "trailing delimiter on header": CLEAN.replace("\n", ",\n", 1),
    "margin": "".join(f",{line}\n" for line in LINES),
    "spaces around cells": CLEAN.replace(",", " , "),
    "spaces before quotes": written(quoting=1).replace(",", ", "),
    "no-break spaces": CLEAN.replace("North East", "North\u00a0East\u00a0"),
    "footnote": CLEAN + "\nSource: the census\n",
    "totals": CLEAN + "Total,,42169,,19\n",
    "means": CLEAN + "Mean,45.5,3012,,1.4\nSD,16.1,1303,,1.2\n",
    "questions under the names": "\n".join([LINES[0], "Your sex?,Age?,Pay?,Home?,Visits?", *LINES[1:]]),
    "repeated header": "\n".join([*LINES[:8], LINES[0], *LINES[8:]]),
    "Markdown": "```\n"
    + "".join(f"| {x.replace(',', ' | ')} |\n" for x in [LINES[0], "---," * 4 + "---", *LINES[1:]])
    + "```",
    "unnamed row names": written(index=True),
    "rownames": written(index=True, index_label="rownames"),
    "header one short": r_table(","),
    "header one short, with spaces": r_table(" "),
    "xlsx": xlsx([HEADER, *ROWS]),
    "xlsx with a cover, title and margin": xlsx(
        [["About"], ["us"]], [["Survey"], [], *([None, *r] for r in [HEADER, *ROWS])]
    ),
    "xlsx with a note in the margin": xlsx([HEADER, [*ROWS[0], None, "check"], *ROWS[1:]]),
    "xlsx with numbers as text": xlsx([HEADER, *(list(map(str, row)) for row in ROWS[:5]), *ROWS[5:]]),
    "Parquet": FRAME.to_parquet(),
    "Parquet with an index": FRAME.set_axis(range(50, 8, -3)).to_parquet(),
}


def test_the_clean_file():
    table = read(CLEAN)
    assert table.names == tuple(HEADER)
    assert list(table.measurements) == ["âge", "income"]
    assert table.levels[3] == ("North East", "Süd", "West")
    assert table.to_pandas().astype(FRAME.dtypes).equals(FRAME)
    assert content(read_table(FRAME)) == content(table)


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_table(form):
    table = read(FORMS[form])
    assert content(table) == content(read(CLEAN))
    assert table.reading.rows_dropped == 0


@pytest.mark.parametrize("form", [name for name, text in FORMS.items() if isinstance(text, str)])
def test_reading_in_blocks_changes_nothing(form, monkeypatch):
    expected = content(read(CLEAN))
    for name, value in {"_HEAD": 1, "FOOT_ROWS": 3, "_HEAD_LINES": 13, "BLOCK": 70, "_BLOCK_ROWS": 1}.items():
        monkeypatch.setattr(delimited, name, value)
    assert content(read(FORMS[form])) == expected


def test_a_long_file_keeps_quoted_line_breaks_and_names_its_ragged_line(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 5000)
    lines = ["a,b", *['"two\nlines",1', 'say "x",2', "plain,1"] * 6000]
    table = read("\n".join(lines))
    assert table.levels[0] == ("plain", 'say "x"', "two lines")
    assert table.contingency([0]).tolist() == [6000] * 3
    with pytest.raises(EgvizError, match="Line 20,002 has 3 fields"):
        read("\n".join([*lines[:15001], "x,1,2", *lines[15001:]]))


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1.5 2.5\n3.5 1.0\n2.2 0.1\n", ("V1", "V2"), 3),
        ("1,0\n0,1\n1,1\n1,0\n", ("V1", "V2"), 4),
        ("0,1,2\n0,1,2\n1,2,0\n0,1,1\n2,0,2\n", ("0", "1", "2"), 4),
        ("a,b\na,b\nb,a\na,b\nb,a\n", ("a", "b"), 4),
        ("5.1,setosa\n4.9,setosa\n6.3,virginica\n", ("V1", "V2"), 3),
        ("0,1,2\n1,0,1\n0,1,0\n", ("0", "1", "2"), 2),
        ("65,170\n80,182\n72,175\n", ("V1", "V2"), 3),
        ("5.1,NA,a\n4.9,3.0,a\n6.3,2.5,b\n", ("V1", "V2", "V3"), 3),
        ("id,1,2\np,1,2\nq,2,1\nr,1,1\n", ("1", "2"), 3),
        ("2019,2020\n1,0\n0,1\n", ("2019", "2020"), 2),
        ("rating\nvery good\nvery bad\nvery good\nquite good\n", ("rating",), 4),
        ("x\n1,5\n2,5\n3,25\n", ("x",), 3),
        ("a b\nx y\ny x\nx x\n", ("a", "b"), 3),
        ("a b\nr1 x u\nr2 y v\n", ("a", "b"), 2),
        ("a,b\nx,y\ny,x\n", ("a", "b"), 2),
        ("a,b, a \n1,2,3\n2,1,1\n", ("a", "b", "a (2)"), 2),
        ("Title\na,b\nx,y\ny,x\nx,x\n", ("a", "b"), 3),
        ("a,b,c\nx,u,\ny,v,\nx,v,p\ny,u,q\nx,u,\nx,v,\n", ("a", "b"), 6),
        ("colour,size\n#f00,1\n#0f0,2\n#f00,2\n#0f0,1\n", ("colour", "size"), 4),
        ("#,a,b\n1,x,u\n2,y,v\n3,x,v\n", ("a", "b"), 3),
        ("# of cars,b\n1,u\n2,v\n1,v\n", ("# of cars", "b"), 3),
        ("a,b\nTotal,1\nPartial,2\nTotal,2\n", ("a", "b"), 3),
        ("a,b\na,1\nb,2\na,2\nb,1\n", ("a", "b"), 4),
        ("a;b\nx,y;1\nx,z;2\nx,y;2\n", ("a", "b"), 3),
        ("social-class,年齢,a_b$%#}\n1,2,1\n2,1,2\n", ("social-class", "年齢", "a_b$%#}"), 2),
    ],
)
def test_small_tables_are_laid_out_rightly(text, names, rows):
    table = read(text)
    assert (table.names, table.rows) == (names, rows)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,c\n1,2,3\n1,2\n2,1,3\n", "Line 3 has 2 fields where the table has 3"),
        ("a,b,c\n1,2,3\n\n2,1,3\n1,2,3,4\n", "Line 5 has 4 fields where the table has 3"),
        ("a,b,c\n1,2,3\n2,1,3\n1", "Line 4 has 1 field where"),
        ("a,b\n1,2,3\n2,1\n1,1\n", "Line 2 has 3 fields"),
        ("a,b\n1,2\n2,1,1\n", "Line 3 has 3 fields"),
        ("a,b\nx,y,z\nx,z,y\ny,y,y\n", "Line 2 has 3 fields"),
        ("a,b\n1,2,3,4\n2,1,4,3\n1,1,3,3\n", "Line 2 has 4 fields"),
        ("a b c\n1 2 3\n1 2\n2 1 3\n", "Line 3 has 2 fields"),
        ('a,b\n1,x\n2,"y\n1,y\n2,x\n', "quotation mark on line 3"),
        ("a,b\n1," + "x" * 200_000, "line 2 is over the limit of 131,072"),
        ("yes,red\nno,blue\nyes,blue\nno,red\n", "Choose whether it is a header"),
        ("dag {\na -> b\nb -> c\n}", "holds a graph"),
        ("/knowledge\naddtemporal\n1 a\n2 b", "background knowledge, not data"),
        ("P1,M,51\nP2,F,34\nP3,M,27\n", "Choose whether it is a header"),
        ("5.1,3.2,rare\n4.9,3.0,a\n6.3,2.5,a\n", "Choose whether it is a header"),
        ('[{"a":1,"b":2},\n{"a":2,"b":1},\n{"a":1,"b":1}]', "JSON, XML or HTML"),
        ("<table>\n<tr><td>a</td></tr>\n<tr><td>1</td></tr>", "JSON, XML or HTML"),
        ("0,1\n1,0\n1,1\n0,0\n", "Choose whether it is a header"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "a picture"),
        (b"\0\1\2\3" * 9, "not text"),
        (b"net\n{\n}\nnode rain\n{\n}", "Hugin NET"),
        (b"PK\x03\x04 damaged", "not an Excel workbook"),
        (b"PAR1 damaged", "not a Parquet table"),
        (xlsx([]), "empty"),
    ],
    # A workbook's bytes hold the time, and every worker must collect the same ids.
    ids=lambda value: value[:40] if isinstance(value, str) else "file",
)
def test_a_refusal_names_the_cause_and_place(file, message):
    with pytest.raises(EgvizError, match=message):
        read(file)


def test_the_user_settles_what_is_ambiguous():
    assert read("yes,red\nno,blue\nyes,blue\nno,red\n", header=False).rows == 4
    assert read("yes,red\nno,blue\nyes,blue\nno,red\n", header=True).names == ("yes", "red")
    text = "a\tb\n1,234\tx\n2,500\ty\n987\tx\n"
    with pytest.raises(EgvizError, match="1,234 may hold a decimal or a thousands mark"):
        read(text)
    assert read(text, decimal=".").numbers("a").tolist() == [1234, 2500, 987]
    assert read(text, decimal=",").numbers("a").tolist() == [1.234, 2.5, 987]


def test_one_column_tells_the_decimal_mark_of_another():
    assert read("a;b\n1.234;0,5\n2.500;1,25\n987;2,5\n").numbers("a").tolist() == [1234, 2500, 987]
    assert read("a;b\n1.234;0.5\n2.500;1.25\n987;2.5\n").numbers("a").tolist() == [1.234, 2.5, 987]


@pytest.mark.parametrize("text", ["âge,溃抗啦拒\n" + "1,2\n" * 40, "ÉÈÀ,ÇÙ\nÉ,È\n", "é", ""])
def test_utf8_is_never_mistaken_for_another_encoding(text):
    assert decode(text.encode()) == text


def test_workbooks():
    other = [["p", "q"], [True, date(2024, 1, 1)], [False, date(2024, 1, 2)]]
    file = xlsx([HEADER, *ROWS], other)
    assert "Read the sheet Sheet1, and not Sheet2." in read(file).reading.notes
    assert read(file, sheet="Sheet2").levels == (("FALSE", "TRUE"), ("2024-01-01", "2024-01-02"))
    with pytest.raises(EgvizError, match=r"no sheet named x\. Its sheets are Sheet1, Sheet2"):
        read(file, sheet="x")
    pivot = [["a", "b", "count"], ["x", "u", 1], [None, "v", 2], ["y", "u", 4]]
    assert read(xlsx(pivot, merged="A2:A3")).contingency([0]).tolist() == [3, 4]


def test_parquet_keeps_declared_levels_and_named_indexes():
    frame = pd.DataFrame({"a": pd.Categorical(["z", "x"], ["z", "y", "x"]), "b": ["v", "u"], "count": [3, 4]})
    table = read(frame.set_index(["b"]).to_parquet())
    assert dict(zip(table.names, table.levels, strict=True)) == {"b": ("u", "v"), "a": ("z", "y", "x")}
    assert table.rows == 7


def test_matrices_and_networks_are_recognised():
    matrix = "x,y,z\n1,.3,.1\n.3,1,.2\n.1,.2,1\n"
    with pytest.raises(EgvizError, match="sample size"):
        read(matrix)
    chosen = read(matrix, sample_size=50, columns=["x", "z"])
    assert (chosen.names, chosen.rows) == (("x", "z"), 50)
    triangle = xlsx([[None, "x", "y"], ["x", 1], ["y", 0.125, 1]])
    assert read(triangle, sample_size=9).correlation.tolist() == [[1, 0.125], [0.125, 1]]
    network = "network n {} variable a { type discrete [2] { NA, ? }; } probability (a) { table 0.5, 0.5; }"
    table = read(network, sample_size=30, columns=["a"])
    assert (table.rows, table.levels) == (30, (("NA", "?"),))
    assert "simulated" in str(table.reading)


def test_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "titanic").write_text(CLEAN, "utf-8")
    assert read_table("titanic").rows == len(ROWS)
    for path, message in (
        ("nope", "No file or sample is named nope"),
        ("a.csv", "Cannot read a.csv"),
        (".", "Cannot read"),
    ):
        with pytest.raises(EgvizError, match=message):
            read_data(path)


def test_limits_are_named(monkeypatch, tmp_path):
    far_apart = openpyxl.Workbook()
    far_apart.active["A1"] = far_apart.active["XFD1048576"] = 1
    far_apart.save(tmp_path / "far.xlsx")
    with pytest.raises(EgvizError, match="limit is 20,000,000"):
        read_table(tmp_path / "far.xlsx")
    with pytest.raises(EgvizError, match="50,001 columns; the limit is 50,000"):
        read(",".join(f"x{k}" for k in range(50_001)) + "\n" + "1," * 50_000 + "1")
    with zipfile.ZipFile(bomb := io.BytesIO(FORMS["xlsx"]), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(2_000_000))
    noise = pd.DataFrame(np.random.default_rng(0).random((200_000, 1)), columns=["x"]).to_parquet()
    for module, limit, file in [
        (workbook, "MAX_UNZIPPED_BYTES", bomb.getvalue()),
        (parquet, "MAX_UNPACKED_BYTES", noise),
        (tables, "MAX_GUNZIPPED_BYTES", gzip.compress(bytes(2_000_000))),
        (tables, "MAX_TABLE_BYTES", bytes(2_000_000)),
    ]:
        monkeypatch.setattr(module, limit, 1_000_000)
        with pytest.raises(EgvizError, match="limit of 1 MB"):
            read(file)


PIECES = [bytes([byte]) for byte in b'\0\n\r\t "#,.;|-19e\xe9\xff'] + [
    b"",
    b"NA",
    b"count",
    b"1e999",
    b"\n\n",
]


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(sorted(FORMS)),
    st.lists(
        st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 9, 90, 900]), st.sampled_from(PIECES)), max_size=5
    ),
)
def test_a_mutated_file_gives_a_table_or_our_error(form, edits):
    file = bytearray(FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form])
    for share, length, piece in edits:
        at = int(share * len(file))
        file[at : at + length] = piece
    try:
        data = read(bytes(file))
    except EgvizError as error:
        assert "\n" not in str(error)
    else:
        assert data.rows > 0 and data.names


@pytest.mark.parametrize(
    "order", [["x", "y", "z", "names"], ["z", "names", "x", "y"], ["mean", "names", *"xyz"]]
)
def test_a_matrix_with_its_names_elsewhere_is_not_read_as_records(order):
    matrix = pd.DataFrame([[1, 0.3, 0.1], [0.3, 1, 0.2], [0.1, 0.2, 1]], columns=[*"xyz"])
    with pytest.raises(EgvizError, match="matrix"):
        read(matrix.assign(names=[*"xyz"], mean=[4.5, 2.5, 7.1])[order].to_csv(index=False))


@pytest.mark.parametrize("second", ["age,town\nold,x\nyoung,y\nold,y\n", "dose,hours\n1,2\n2,2\n1,3\n"])
def test_a_second_table_below_the_first_is_refused(second):
    first = "sex,job\nm,a\nf,b\nm,b\nf,a\n\n"
    with pytest.raises(EgvizError, match="second table starts at line 7"):
        parse_data((first + second).encode(), "two.csv")
    assert parse_data((first + "x,c\nf,b\nm,a\n").encode(), "one.csv").rows == 7


def test_outline_codes_are_not_decimals():
    def levels(*values):
        rows = "".join(f"{value},{'uv'[k % 2]}\n" for k, value in enumerate(values * 6))
        return parse_data(f"item,x\n{rows}".encode(), "codes.csv").levels[0]

    assert levels("1.1", "1.10", "1.2") == ("1.1", "1.2", "1.10")
    assert levels("1.1", "1.10", "1.25") == ("1.1", "1.25")
