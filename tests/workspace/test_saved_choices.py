"""Gaps, orders, scales and filters in saved work, and their absence from that of format 1."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from egviz import Binning, Choices, parse_graph
from egviz.saved import format1, format2
from egviz.workspace import choosing, file, saved
from egviz.workspace.dataset import Upload, load
from egviz.workspace.exports import replay_script
from egviz.workspace.state import Workspace
from tests.workspace.examples import FROZEN

_RNG = np.random.default_rng(0)
ANSWERS = ("Very unlikely", "Unlikely", "Neither", "Likely", "Very likely")
FRAME = pd.DataFrame(
    {
        "buy": _RNG.choice(ANSWERS, 200),
        "pay": _RNG.lognormal(size=200),
        "rent": _RNG.lognormal(size=200),
        "age": _RNG.uniform(10, 80, 200),
        "job": _RNG.choice(["farm", "shop"], 200),
    }
).mask(_RNG.random((200, 5)) < 0.1)
UPLOAD = Upload("people.csv", FRAME.to_csv(index=False).encode())
CHOICES = Choices(scales={"rent": "log"}, where="age > 18", bins={"age": Binning(count=2)})


def test_the_recipe_the_copy_and_the_script_give_the_same_table():
    dataset = load(UPLOAD, CHOICES)
    table = dataset.data
    assert (table.ordered, table.scales) == ({"buy"}, {"pay": "ranks", "rent": "log"}) and table.gaps
    (data,) = format2.Workspace.model_validate_json(
        file.workspace_bytes(Workspace.of(parse_graph("buy"), dataset))
    ).data
    assert saved.restored_data(data, [UPLOAD], {}.get) == (dataset, False)
    copy, copied = saved.restored_data(data, [Upload("people.csv", b"a\nx\ny")], {}.get)
    assert copied and copy.data.to_pandas().equals(table.to_pandas())
    script = {"__name__": "replay"}
    exec(replay_script(Workspace.of(parse_graph("buy; job"), dataset)), script)
    assert saved.digest(copy.data) == saved.digest(script["load_data"]()) == data.digest
    for other in replace(table, ordered=frozenset()), replace(table, scales={"pay": "log", "rent": "log"}):
        assert saved.digest(other) != data.digest


def test_format_1_reads_as_it_did():
    old = json.loads((FROZEN / "format-1-survey.egviz.json").read_bytes())
    old |= {"searches": [], "files": [saved.embedded(UPLOAD).model_dump(exclude={"sha256"})]}
    old["data"][0] |= {"recipe": {"source": "upload", "file": 0, "choices": {}}, "as_read": None}
    table = file.parse_workspace(json.dumps(old).encode())[0].dataset.data
    assert (table.rows, table.ordered, table.scales) == (len(FRAME.dropna()), set(), {})
    assert table.levels[0] == tuple(sorted(ANSWERS))


def test_format_2_has_every_choice():
    assert format2.Choices().model_dump() == Choices().model_dump()
    assert format1.Choices().missing == "drop"


def test_merged_levels_of_an_ordered_column_stay_in_order():
    column = load(UPLOAD).data.reading.column("buy")
    table = load(UPLOAD, choosing.with_merge(Choices(), column, ANSWERS[:2], "No")).data
    assert table.ordered == {"buy"} and table.levels[0] == ("No", *ANSWERS[2:])
