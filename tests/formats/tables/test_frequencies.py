"""Counts are found however they are laid out, never invented, and asked about where the form cannot tell."""

import numpy as np
import pandas as pd
import pytest

from egviz import Choices, EgvizError, read_table
from egviz.formats.data import parse_data
from egviz.formats.tables.coding import Survey
from egviz.formats.tables.parsing import parse_source

COUNTS = [[30, 51], [12, 97]]
LONG = "x,No,30\nx,Yes,51\ny,No,12\ny,Yes,97\n"
RECORDS = pd.DataFrame(
    {"a": np.repeat([*"xxyy"], np.ravel(COUNTS)), "b": np.repeat(["No", "Yes"] * 2, np.ravel(COUNTS))}
)


def read(text, **choices):
    return parse_data(text.encode(), "", Choices(**choices))


FORMS = {
    **{
        name: f"a,b,{name}\n{LONG}"
        for name in ("Anzahl", "effectif", "n()", "count(*)", "Count of ID", "obs")
    },
    "labels written once": "a,b,Freq\nx,No,30\n,Yes,51\ny,No,12\n,Yes,97\n",
    "subtotals": "a,b,count\nx,No,30\nx,Yes,51\nx,Total,81\ny,No,12\ny,Yes,97\ny,Total,109\nTotal,,190\n",
    "all margins": f"a,b,Freq\n{LONG}Sum,No,42\nSum,Yes,148\nx,Sum,81\ny,Sum,109\nSum,Sum,190\n",
    "a total without a label": f"a,b,count\n{LONG},,190\n",
    "a total on top": f"a,b,count\nTotal,,190\n{LONG}",
    "spellings tallied apart": "a,b,count\nx,No,30\nx,Yes,50\nx,yes,1\ny,No,12\ny,Yes,97\n",
    "shares and running totals": "a,b,n,pct,Cumulative n\nx,No,30,37%,30\nx,Yes,51,63%,81\ny,No,12,11%,93\n"
    "y,Yes,97,89%,190\n",
    "two-way": "a,No,Yes\nx,30,51\ny,12,97\n",
    "two-way with a blank corner": ",No,Yes\nx,30,51\ny,12,97\n",
    "two-way with a divided corner": "a\\b,u,v\nx,30,51\ny,12,97\n",
    "two-way with totals": "a,No,Yes,Total\nx,30,51,81\ny,12,97,109\nTotal,42,148,190\n",
    "pivot table": "Count of id,Column Labels,,\nRow Labels,u,v,Grand Total\nx,30,51,81\ny,12,97,109\n"
    "Grand Total,42,148,190\n",
    "printed by R": "   b\na    No Yes\n  x  30  51\n  y  12  97\n",
    "pandas' crosstab": pd.crosstab(RECORDS.a, RECORDS.b, margins=True).to_csv(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_same_counts(form):
    table = read(FORMS[form])
    assert len(table.names) == 2 and table.contingency([0, 1]).tolist() == COUNTS
    assert table.reading.rows_sentence == "190 rows used, none dropped."


def test_a_table_that_may_be_two_way_waits_for_the_user():
    text = "dept,sex,admitted,rejected\nA,M,512,313\nA,F,89,19\nB,M,353,207\nB,F,17,8\n"
    with pytest.raises(EgvizError, match=r"may be a two-way table\. If admitted, rejected hold counts"):
        read(text)
    assert len(Survey(parse_source(text.encode(), "", Choices()), Choices()).columns_found()) == 4
    assert read(text, roles={"admitted": "measurement"}).rows == 4
    table = read(text, roles=dict.fromkeys(["admitted", "rejected"], "frequency"), columns=["sex", "outcome"])
    assert table.levels == (("F", "M"), ("admitted", "rejected"))
    assert table.contingency([0, 1]).tolist() == [[106, 27], [865, 520]]
    assert read_table(pd.crosstab(RECORDS.a, RECORDS.b)).rows == 190


@pytest.mark.parametrize(
    ("text", "name", "total"),
    [
        (f"a,b,patients\n{LONG}", "patients", 190),
        (LONG, "V3", 190),
        ("sex,diet,weight\nm,a,71\nm,b,82\nf,a,60\nf,b,58\n", "weight", 271),
        ("age,days,frequency\n34,210,2\n51,14,7\n27,95,1\n45,33,12\n", "frequency", 22),
        ("a,b,count,freq\nx,u,3,3\nx,v,1,1\ny,u,4,4\ny,v,2,2\n", "count", 10),
    ],
)
def test_a_column_that_may_count_waits_for_the_user(text, name, total):
    with pytest.raises(EgvizError, match=f"{name}.*Choose .* role"):
        read(text)
    assert read(text, roles={name: "frequency"}).rows == total


@pytest.mark.parametrize(("cell", "message"), [("<5", "<5 is not a number"), ("1.364", "count has 1.364")])
def test_a_spoilt_count_does_not_turn_a_tally_into_records(cell, message):
    with pytest.raises(EgvizError, match=message):
        read(f"a,b,count\n{LONG}".replace("51", cell))


def test_counts_at_doses_are_frequencies():
    lines = [f"{dose / 4},{dead},{dose + 3}" for dose in range(1, 8) for dead in ("no", "yes")]
    assert read("\n".join(["dose,dead,count", *lines])).rows == 98


@pytest.mark.parametrize("name", ["total", "cases", "Count of children", "Frequency of exercise"])
def test_a_survey_item_is_not_taken_for_frequencies(name):
    items = pd.DataFrame(np.random.default_rng(0).integers(2, size=(30, 20))).add_prefix("q")
    assert read_table(items.assign(**{name: np.arange(30) % 7})).rows == 30


def test_levels_called_total_and_missing_labels_are_not_margins():
    assert read("cut,b,count\nTotal,u,5\nTotal,v,7\nPartial,u,5\nPartial,v,7\n").rows == 24
    assert read("a,b,count\nx,u,3\nx,v,4\ny,u,5\ny,v,6\n,u,7\n").gaps == {"a": 7}


def test_a_square_table_of_counts_is_no_covariance_matrix():
    with pytest.raises(EgvizError, match="may be a two-way table"):
        read("father,low,mid,high\nlow,50,19,3\nmid,10,60,7\nhigh,4,8,40\n")


def test_a_few_named_people_are_records():
    assert read("name,height,weight\nAnn,171,60\nBo,185,82\nCy,164,75\n").names == ("height", "weight")


@pytest.mark.parametrize("header", ["ward,a,b,All", "ward,a,b,Grand Total", "ward\\kind,a,b", "ward,yes,no"])
def test_a_long_two_way_table_is_never_taken_for_records(header):
    rows = [(f"w{k}", 3 * k + 1, 90 - 2 * k, 91 + k) for k in range(30)]
    text = "\n".join([header, *(",".join(map(str, row[: header.count(",") + 1])) for row in rows)])
    if "yes" in header:
        with pytest.raises(EgvizError, match="may be a two-way table"):
            read(text)
    else:
        assert (read(text).rows, read(text).sizes) == (sum(row[3] for row in rows), (30, 2))
