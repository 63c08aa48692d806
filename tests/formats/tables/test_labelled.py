"""SPSS, Stata and SAS files. Each costs a process, so they are few."""

import gzip
import io
import os
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from egviz import Choices, EgvizError, parse_data, parse_graph
from egviz.formats.tables import labelled, readstat
from egviz.formats.tables.coding import code_table
from egviz.workspace.dataset import Upload, load
from egviz.workspace.exports import replay_script
from egviz.workspace.saved import digest
from egviz.workspace.state import Workspace
from tests.formats.tables.test_surveys import zipped

SMOKE = {1: "Never", 2: "Former", 3: "Current"}
FRAME = pd.DataFrame({"smoke": [3.0, 1, 2, 1] * 6, "age": np.arange(24) * 2.0 + 20})
CATALOGUE = gzip.decompress(Path(__file__).with_name("smoke.sas7bcat.gz").read_bytes())
"""The format SMOKE, as ReadStat writes it."""


@pytest.fixture
def written(tmp_path):
    def write(kind, frame=FRAME, **options):
        getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "file", **options)
        return (tmp_path / "file").read_bytes()

    return write


def in_process(content, catalogue=b"", **choices):
    found = readstat.variables(labelled.reader_of(content), content, catalogue, None, None)
    return code_table(labelled.sheet_of(found), Choices(**choices))


def test_spss_in_a_workspace_and_its_script(written):
    frame = FRAME.assign(seen=[date(2025, 1, k + 1) for k in range(24)], town=["A", "B", "X"] * 8)
    frame.loc[0, "smoke"], frame.loc[[1, 2], "age"] = 9, [998, 999]
    file = written(
        "sav",
        frame,
        column_labels={"smoke": "Do you smoke?", "seen": "Date of the visit"},
        variable_value_labels={"smoke": SMOKE | {9: "Refused"}, "town": {"A": "Århus", "B": "Bern"}},
        missing_ranges={"smoke": [9], "age": [{"lo": 998, "hi": 999}], "town": ["X"]},
        variable_measure={"smoke": "ordinal"},
        compress=True,
    )
    dataset = load(Upload("clinic.zsav", file))
    table = dataset.data
    assert table.levels[::2] == (tuple(SMOKE.values()), ("Århus", "Bern")) and table.ordered == {"smoke"}
    assert table.gaps == {"smoke": 1, "age": 2, "town": 8} and dataset.meanings == {"smoke": "Do you smoke?"}
    exec(
        replay_script(Workspace.of(parse_graph("smoke; age; town"), dataset)),
        script := {"__name__": "replay"},
    )
    assert digest(script["load_data"]()) == digest(table)


@pytest.mark.parametrize("version", [114, 118])
def test_stata_as_pandas_writes_it(version):
    labels = {
        "value_labels": {"smoke": SMOKE, "age": {20: "20 or under"}},
        "variable_labels": {"age": "Years"},
    }
    FRAME.astype("int16").to_stata(file := io.BytesIO(), write_index=False, version=version, **labels)
    table = in_process(file.getvalue())
    assert table.to_pandas().smoke.tolist() == FRAME.smoke.map(SMOKE).tolist()
    assert table.numbers("age").tolist() == FRAME.age.tolist()
    assert table.reading.column("age").description == "Years"


def test_lettered_missing_values_and_codes_that_were_not_declared(written):
    frame = FRAME.astype(object)
    frame.loc[0, "age"], frame.loc[[4, 5], "smoke"] = "a", -9.0
    labels = {"smoke": SMOKE | {-9: "Refused"}}
    file = written("dta", frame, missing_user_values={"age": ["a"]}, variable_value_labels=labels)
    with pytest.raises(EgvizError, match="smoke holds Refused"):
        in_process(file)
    assert in_process(file, missing_codes="missing").gaps == {"smoke": 2, "age": 1}


@pytest.mark.parametrize("kind", ["sas7bdat", "xport", "por"])
def test_other_formats(written, kind):
    table = in_process(written(kind, column_labels=["Smoking", "Years"]))
    assert table.to_pandas().astype(float).to_numpy().tolist() == FRAME.to_numpy().tolist()
    assert table.reading.columns[1].description == "Years"


def test_sas_with_its_catalogue(written):
    file = zipped(formats=CATALOGUE, data=written("sas7bdat", variable_format={"smoke": "SMOKE8."}))
    assert parse_data(file).levels[0] == tuple(SMOKE.values())
    with pytest.raises(EgvizError, match="Zip it together"):
        parse_data(CATALOGUE)


def test_files_that_are_cut_short_or_too_large(written, monkeypatch):
    with pytest.raises(EgvizError, match="damaged"):
        in_process(written("sav")[:-30])
    monkeypatch.setattr(readstat, "MAX_CELLS", 40)
    for kind in "sav", "xport":
        with pytest.raises(EgvizError, match="limit of 40 cells"):
            in_process(written(kind))


@pytest.mark.parametrize("patience", [60, 0])
def test_a_reader_that_dies_or_stalls_takes_nothing_with_it(written, monkeypatch, patience):
    monkeypatch.setattr(labelled, "PATIENCE", patience)
    if patience:
        monkeypatch.setattr(labelled, "partial", lambda *_: Fatal())
    with pytest.raises(EgvizError, match="crashed or stalled"):
        parse_data(written("sav"))


class Fatal:
    def __reduce__(self):
        return os._exit, (139,)


def test_a_label_for_no_answer_is_no_point_of_a_scale(written):
    frame = pd.DataFrame({"trust": [1.0, 2, 3, 4] * 9, "age": [*np.arange(33) + 20.0, 53, 53, 53]})
    labels = {"trust": {1: "Low", 2: "Some", 3: "High", 4: "Don't know"}, "age": {53: "Refused"}}
    content = written("sav", frame, variable_value_labels=labels, variable_measure={"trust": "ordinal"})
    with pytest.raises(EgvizError, match=r"trust holds Don't know, which may .* age holds 53"):
        in_process(content)
    table = in_process(content, missing_codes="missing")
    assert table.levels[0] == ("Low", "Some", "High")
    assert table.to_pandas()["age"].max() == 52
