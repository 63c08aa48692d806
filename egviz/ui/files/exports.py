"""The graph on screen as a picture, as formulas, and as a file for another program."""

import streamlit as st

from egviz.errors import EgvizError
from egviz.formats.graphs.files import FORMATS, graph_text
from egviz.plots.network import graph_page
from egviz.plots.png import graph_png, name_fonts
from egviz.plots.svg import graph_svg
from egviz.plots.tikz import graph_tikz
from egviz.ui.files.downloads import download
from egviz.ui.widgets import say, strong
from egviz.workspace.latex import formulas_latex
from egviz.workspace.state import Workspace

_LONGEST_SHOWN = 20_000
_NOTES = {
    "bnlearn": "A model string holds one DAG of the class.",
    "arcs": "A line is listed in both directions, and an isolated vertex has an empty second cell.",
    "graphml": "A line runs both ways, and each edge has the attribute kind.",
}


def export_panel(now: Workspace) -> None:
    graph, positions = now.graph, now.positions
    try:
        name_fonts(graph)
        no_png = ""
    except EgvizError as error:
        no_png = str(error)
    say(strong("For a paper or a talk"), ", in the layout on screen")
    with st.container(horizontal=True, gap="xsmall"):
        download("SVG", lambda: graph_svg(graph, positions, ink="black"), "graph.svg")
        download("PNG", lambda: graph_png(graph, positions), "graph.png", disabled=bool(no_png))
        download("TikZ", lambda: graph_tikz(graph, positions), "graph.tex")
        download("Interactive page", lambda: graph_page(graph, positions), "graph.html")
        download("Formulas in LaTeX", lambda: formulas_latex(now), "formulas.tex")
    if no_png:
        say(no_png, style="note")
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
            text, note = graph_text(graph, format, positions), _NOTES.get(format, "")
        except EgvizError as error:
            text, note = "", str(error)
        download("Graph file", lambda: text, f"graph{FORMATS[format].suffix}", disabled=not text)
    if note:
        say(note, style="note" if text else "witness")
    if 0 < len(text) <= _LONGEST_SHOWN:
        st.code(text, language=None, height=260 if text.count("\n") > 10 else "content")
