"""Seeded random use of the workbench, without a browser."""

import random
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from egviz.errors import EgvizError
from egviz.workspace.edits import apply_edit

STEPS = 15
APP = str(Path(__file__).parents[2] / "app.py")
ACTIONS = ["line", "arrow", "arrow", "flip", "delete", "vertex", "select", "select", "undo", "redo", "clear"]


@pytest.mark.parametrize("sample", ["titanic", "heads", "none"])
def test_no_sequence_of_edits_and_clicks_breaks_the_page(sample):
    rng, app = random.Random(sample), AppTest.from_file(APP, default_timeout=60).run()
    app.selectbox(key="data-picker").select(sample).run()
    session = app.session_state["session"]
    for _ in range(STEPS):
        nodes = session.workspace.graph.nodes
        names = rng.sample(nodes, min(len(nodes), rng.choice([1, 2, 2, 2])))
        try:
            session.workspace = apply_edit(session.workspace, {"action": rng.choice(ACTIONS), "names": names})
        except EgvizError:
            continue
        app.session_state["workbench-tabs"] = rng.choice(["Moves", "Moves", "History", "Class"])
        assert not app.run().exception
        rng.choice([button for button in app.button if not button.disabled] or app.button).click().run()
        assert not app.exception, session.workspace.history
        assert app.text_area(key="graph-text").value == str(session.workspace.graph)
