"""A survey tool's export gives the answers, and nothing else."""

import io
import zipfile

import pandas as pd
import pytest

from egviz import Choices, EgvizError, parse_data, read_table
from tests.formats.tables import exports
from tests.formats.tables.exports import BIKE, BOXES, GRID, ITEMS, TOOLS, answers, as_csv
from tests.formats.test_tables import xlsx


def cells(table):
    frame = table.to_pandas().astype(object).fillna("")
    return [[f"{x:g}" if isinstance(x, float) else x for x in frame[name]] for name in frame]


def expected(said):
    return [column for key, column in said.items() if key != "last"]


@pytest.mark.parametrize("size", [8, 25, 700])
@pytest.mark.parametrize("tool", TOOLS)
def test_every_answer_is_read_and_nothing_else(tool, size):
    said = answers(size)
    table = parse_data(as_csv(tool(said)))
    assert cells(table) == expected(said)
    assert table.reading.column(table.names[0]).description == BIKE
    assert max(map(len, table.names)) <= 40


def zipped(**files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("tool", TOOLS)
def test_the_other_forms_of_an_export(tool):
    columns = tool(said := answers(12))
    for file in (
        as_csv(columns, "utf-16", delimiter="\t"),
        as_csv(columns, "utf-8-sig", delimiter=";", quoting=1),
        zipped(export=as_csv(columns)),
        xlsx([list(row) for row in zip(*columns, strict=True)]),
    ):
        assert cells(parse_data(file)) == expected(said)


@pytest.mark.parametrize("tool", TOOLS[:2])
def test_an_export_that_pandas_read_first(tool):
    frame = pd.read_csv(io.BytesIO(as_csv(tool(said := answers(12)))))
    assert cells(read_table(frame)) == expected(said)


@pytest.mark.parametrize("lost", [1, 2])
def test_qualtrics_with_one_of_its_rows_deleted(lost):
    said = answers(9)
    columns = [column[:lost] + column[lost + 1 :] for column in exports.qualtrics(said)]
    assert cells(parse_data(as_csv(columns)))[:6] == expected(said)[:6]


def test_surveymonkey_without_its_metadata():
    assert cells(parse_data(as_csv(exports.surveymonkey(said := answers(9))[6:]))) == expected(said)


def test_previews_are_no_responses():
    columns = exports.qualtrics(said := answers(12))
    columns[1][3] = "Survey Preview"
    table = parse_data(as_csv(columns))
    assert cells(table) == [column[1:] for column in expected(said)] and "1 preview" in str(table.reading)


def test_long_questions_get_short_names_that_differ():
    table = parse_data(as_csv(exports.google_forms(answers(9))))
    assert table.names == (
        "own bicycle working order",
        "lock when leave outside own",
        exports.AGE,
        *ITEMS,
        *BOXES,
    )
    assert table.reading.column(ITEMS[1]).description == f"{GRID} [{ITEMS[1]}]"
    start = "How satisfied were you during last month's visit with the"
    headings = [
        f"{start} food?",
        f"{start} service?",
        f"{start} food?",
        *(f"{x} [Bus]" for x in (GRID, BIKE)),
    ]
    file = as_csv([heading, *"xyxy"] for heading in headings)
    names = parse_data(file).names
    assert len(set(names)) == 5 and "food" in names[0] and "service" in names[1] and "bicycle" in names[4]
    assert parse_data(file, choices=Choices(plain=True)).names[1] == headings[1]


def test_common_words_are_metadata_only_in_an_export():
    columns = {name: [*"abab"] for name in ("StartDate", "Status", "Progress", "therapy_complete")}
    assert read_table(columns).names == tuple(columns)
    raw = {"record_id": [1, 2, 3, 4], "redcap_event_name": [*"aabb"], "pain___1": [0, 1, 1, 0]}
    assert read_table(raw | {"intake_complete": [2, 2, 0, 2]}).names == ("pain___1",)


def test_new_names_change_no_number_and_serve_in_other_choices():
    file, names = as_csv(exports.qualtrics(answers(40))), {"Q1": "count", "Q3": "id"}
    before = parse_data(file, choices=Choices(columns=["Q1", "Q3"], where="Q3 > 25", scales={"Q3": "log"}))
    choices = Choices(names=names, columns=["count", "Q3"], where="id > 25", scales={"id": "log"})
    after = parse_data(file, choices=choices)
    assert (after.names, after.scales, cells(after)) == (("count", "id"), {"id": "log"}, cells(before))
    assert after.reading.column("count").description == BIKE
    for wrong, message in (
        ({"Q1": "Q2"}, "has a column of that name"),
        ({"Q1": "a", "Q2": "a"}, "cannot both be named a"),
        ({"Q9": "a"}, "no column named Q9"),
        ({"Q1": " "}, "is empty"),
    ):
        with pytest.raises(EgvizError, match=message):
            parse_data(file, choices=Choices(names=wrong))


def test_a_person_with_several_visits_is_not_counted_twice_unasked():
    raw = {"record_id": [1, 2, 3, 4] * 2, "redcap_event_name": [*"aaaabbbb"], "pain": [0, 1, 1, 0] * 2}
    with pytest.raises(EgvizError, match="such as redcap_event_name = a"):
        read_table(raw)
    assert read_table(raw, where="redcap_event_name = a").rows == 4
    assert read_table(raw, roles={"redcap_event_name": "category"}).rows == 8


def test_a_short_name_comes_from_the_question_and_not_from_its_preamble():
    heading = "Thinking of the last twelve months, how often did you swim? (Please choose one answer)"
    assert parse_data(f'"{heading}",sex\nNever,f\nDaily,m\nNever,m'.encode()).names == ("often swim", "sex")
