"""Seeded random use of the workbench, without a browser."""

import random
import re
from functools import partial
from itertools import count
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from egviz.workspace.edits import apply_edit
from egviz.workspace.history import DRAWABLE
from tests.ui.pages import text

STEPS = 8
APP = str(Path(__file__).parents[2] / "app.py")
ACTIONS = ["line", "arrow", "arrow", "flip", "delete", "vertex", "select", "select", "undo", "redo", "clear"]


@pytest.mark.parametrize(
    ("sample", "family"),
    [
        ("titanic", "essential"),
        ("heads", "essential"),
        ("none", "essential"),
        ("titanic", "hierarchical"),
        ("heads", "gaussian"),
        ("none", "gaussian"),
    ],
)
def test_no_sequence_of_edits_and_clicks_breaks_the_page(sample, family):
    rng, app = random.Random(sample), AppTest.from_file(APP, default_timeout=60).run()
    app.selectbox(key="data-picker").select(sample).run()
    session, serials = app.session_state["session"], count(1)
    session.update(lambda now: now.in_family(DRAWABLE[family]))
    for _ in range(STEPS):
        nodes = session.workspace.graph.nodes
        edit = {
            "action": rng.choice(ACTIONS),
            "names": rng.sample(nodes, min(len(nodes), rng.choice([1, 2, 2, 2]))),
        }
        if not session.update(partial(apply_edit, edit=edit)):
            continue
        assert not app.run().exception
        for name in rng.sample(
            found := re.findall(r'data-send="(.*?)"(?![^>]*disabled)', text(app)), min(2, len(found))
        ):
            app.session_state["tab"] = {
                "outbox": {session.holder: {"test": [{"target": name, "serial": next(serials)}]}}
            }
            assert not app.run().exception
        rng.choice([button for button in app.button if not button.disabled]).click().run()
        assert not app.exception, session.workspace.history
