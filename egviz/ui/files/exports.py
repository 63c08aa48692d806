"""The graph on screen for use elsewhere: as a picture, as formulas, as a file, and with fitted tables."""

from importlib import import_module

import streamlit as st

from egviz.data.table import Table
from egviz.errors import EgvizError, listing
from egviz.formats.csv_out import safe_csv
from egviz.formats.graphs.files import FORMATS, exported
from egviz.formats.networks import bif_text, respelled
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.theory import as_implied
from egviz.plots.marks import Marks
from egviz.questions.fitted import Fitted
from egviz.questions.tables import FittedNetwork, fit_tables
from egviz.ui.buttons import open_one
from egviz.ui.navigation import PANEL
from egviz.ui.pictures import picture_downloads
from egviz.ui.session import session
from egviz.ui.views import view_of
from egviz.ui.widgets import download, say, say_note, strong, table_height, term
from egviz.ui.workbench.bench import Bench
from egviz.workspace.exports import formulas_latex
from egviz.workspace.state import Workspace

_LONGEST_SHOWN = 20_000
_NOTES = {
    "arcs": "A line is listed in both directions, and an isolated vertex has an empty second cell.",
    "graphml": "A line runs both ways, and each edge has the attribute kind.",
}


def _pictured(now: Workspace) -> tuple[MixedGraph, Marks]:
    """What the workbench shows when nothing is selected."""
    kind: type[Bench] = import_module(f"egviz.ui.workbench.{view_of(now.step.family.key).bench}").BENCH
    detailed = open_one(PANEL, ("", kind.details)) == kind.details
    return kind(now.select(()), detailed).picture()


def export_panel(now: Workspace) -> None:
    graph, positions = now.directed(now.graph), now.positions
    say(strong("For a paper or a talk"), ", as on the workbench")
    pictured, marks = _pictured(now)
    picture_downloads(pictured, positions, marks, "graph")
    download("Formulas in LaTeX", lambda: formulas_latex(now), "formulas.tex")
    say(strong("For another program"))
    with st.container(horizontal=True, gap="xsmall"):
        format: str = st.selectbox(
            "Format",
            FORMATS,
            format_func=lambda key: FORMATS[key].title,
            key="graph-format",
            label_visibility="collapsed",
        )
        try:
            text, fault = exported(graph.with_roles(now.graph.roles), format, positions)
        except EgvizError as error:
            text, fault = "", str(error)
        download("Graph file", lambda: text, f"graph{FORMATS[format].suffix}", disabled=not text)
    if fault:
        say(fault, style="witness" if not text or any(now.graph.roles) else "note")
    if text and format in _NOTES:
        say_note(_NOTES[format])
    if 0 < len(text) <= _LONGEST_SHOWN:
        st.code(text, language=None, height=260 if text.count("\n") > 10 else "content")


_MOST_ROWS = 2_000


def fitted_panel(now: Workspace) -> None:
    data = now.dataset.data if now.dataset else None
    if not isinstance(data, Table) or now.step.unknown or not now.graph.nodes:
        say("Probability tables need rows of data, with a variable for every vertex.")
        return
    settings = now.settings
    key = now.step.model, now.graph.nodes, now.dataset, settings
    try:
        fitted = session().memo(
            "fitted",
            key,
            lambda: fit_tables(
                as_implied(now.directed(now.graph)), data.select(now.step.observed), settings.ess
            ),
        )
    except EgvizError as error:
        say(str(error))
        return
    nodes = fitted.dag.nodes
    name: str = st.selectbox(
        "Variable",
        nodes,
        index=max(range(len(nodes)), key=lambda v: bool(fitted.dag.pa[v])),
        format_func=lambda name: " given ".join(filter(None, [name, listing(fitted.parents(name), 4)])),
        key="fitted-variable",
        label_visibility="collapsed",
    )
    parameter_table(fitted, name)
    say_note(
        "Posterior means with 95% credible intervals, under an ",
        term("equivalent sample size"),
        f" of {settings.ess:g}. Where no row meets a condition, the prior alone speaks.",
    )
    with st.container(horizontal=True, gap="xsmall"):
        download("All tables as BIF", lambda: bif_text(fitted.network), "network.bif")
        download("All tables as CSV", lambda: safe_csv(fitted.to_pandas()), "probabilities.csv")
    _notes(now, fitted, data)


def parameter_table(fitted: Fitted, name: str, height: int = 353) -> None:
    table = fitted.table(name)
    digits = "%.3f" if "probability" in table else "%.4g"
    empty = [column for column in ("given", "level") if column in table and not table[column].any()]
    st.dataframe(
        table.head(_MOST_ROWS).drop(columns=["variable", *empty]),
        hide_index=True,
        height=table_height(len(table), height),
        column_config={
            "given": "Given",
            "level": "Level",
            "term": "Term",
            "estimate": st.column_config.NumberColumn("Estimate", format="%.4g"),
            "probability": st.column_config.ProgressColumn(
                "Probability", min_value=0, max_value=1, format="%.3f", width=110
            ),
            "lower": st.column_config.NumberColumn("2.5%", format=digits),
            "upper": st.column_config.NumberColumn("97.5%", format=digits),
            "count": st.column_config.NumberColumn(
                "Count", help="Rows that meet the condition and have the level"
            ),
            "rows": st.column_config.NumberColumn(
                "Of" if "count" in table else "Rows", help="Rows that meet the condition"
            ),
        },
    )
    if len(table) > _MOST_ROWS:
        say_note(f"The first {_MOST_ROWS:,} of {len(table):,} rows. The downloads have them all.")


def _notes(now: Workspace, fitted: FittedNetwork, data: Table) -> None:
    if chosen := [str(edge) for edge in fitted.dag.edges if frozenset(edge[:2]) in now.graph.lines]:
        say_note(
            f"The lines are directed as {listing(chosen, 5)}. ",
            "Any other DAG of the class gives the same joint distribution.",
        )
    if binned := [name for name in fitted.dag.nodes if name in data.measurements]:
        say_note(f"Measurements are in bins: {listing(binned, 5)}.")
    if words := respelled(fitted.network):
        changes = listing((f"{name} as {word}" for name, word in words.items()), 3)
        say_note(f"BIF takes only plain words, so other programs will see {changes}.")
