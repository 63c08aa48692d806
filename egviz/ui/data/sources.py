"""Getting other data: by upload, by pasting, or by simulation from the graph."""

import streamlit as st

from egviz.graphs.essential import completion
from egviz.ui.data.draft import discard, entered, offer
from egviz.ui.session import session, update, updated, workspace
from egviz.ui.widgets import picture, say
from egviz.workspace.dataset import MAX_SIMULATED_ROWS, MAX_SIMULATED_VERTICES, Simulation, Upload, load

TABS = ("Columns", "Preview", "Upload or paste", "Simulate")
TAB_KEY = "data-tab"


def bring() -> None:
    upload, paste = st.columns(2, gap="medium")
    with upload:
        st.file_uploader("A file", key="data-file", on_change=_uploaded)
        say(
            "CSV, TSV, text with spaces, Excel or Parquet: a row for each observation, or for each cell "
            "of a table with its count."
        )
        say(
            "A covariance or correlation matrix works too. From a BIF network, rows are simulated.",
            style="note",
        )
    with paste, st.form("data-paste", border=False):
        st.text_area(
            "Or cells copied from a spreadsheet",
            session().kept.get("data-pasted", ""),
            key="data-pasted",
            height=240,
            placeholder="smoker, cough, count\nyes, yes, 31\nyes, no, 12\nno, yes, 9\nno, no, 48",
        )
        st.form_submit_button("Read the table", type="primary", on_click=_pasted, key="data-paste-go")


def _uploaded() -> None:
    if file := entered("data-file"):
        update(lambda now: offer(now, Upload(file.name, file.getvalue())))
        st.session_state[TAB_KEY] = TABS[0]


def _pasted() -> None:
    text = session().kept["data-pasted"] = entered("data-pasted")
    upload = Upload("Pasted table", text.encode(errors="replace"))
    # Refused text stays in view, to be corrected.
    if updated(lambda now: offer(now, upload)):
        st.session_state[TAB_KEY] = TABS[0]


def simulate() -> None:
    now = workspace()
    graph = now.graph
    controls, drawing = st.columns(2, gap="medium")
    if 0 < len(graph.nodes) <= MAX_SIMULATED_VERTICES:
        with drawing:
            picture(graph, now.positions, height=320)
    with controls:
        say(
            "Draw yes-or-no data from the graph in the workbench, with every edge a clear dependence. "
            "Then see whether the evidence, or a search, finds that graph again."
        )
        possible = bool(graph.nodes) and completion(graph) is not None
        if not possible:
            say(
                "No DAG has this graph's arrows and lines, so there is nothing to draw from.", style="witness"
            )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.number_input("Rows", 1, MAX_SIMULATED_ROWS, 1000, 500, key="data-simulated-rows", width=170)
            st.number_input("Seed", 0, value=0, key="data-simulated-seed", width=140)
            st.button(
                "Simulate", type="primary", disabled=not possible, on_click=_simulated, key="data-simulate"
            )
        say("To draw from probabilities of your own, upload a BIF network.", style="note")


def _simulated() -> None:
    rows, seed = entered("data-simulated-rows"), entered("data-simulated-seed")
    if updated(lambda now: now.with_data(load(Simulation(now.graph, rows, seed)))):
        discard()
        st.session_state[TAB_KEY] = TABS[0]
