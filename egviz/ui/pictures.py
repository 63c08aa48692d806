"""Buttons that save a drawing."""

import streamlit as st

from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.marks import Marks
from egviz.plots.network import graph_page
from egviz.plots.printing import font_fault, graph_pdf, graph_png
from egviz.plots.svg import graph_svg
from egviz.plots.tikz import graph_tikz
from egviz.ui.widgets import download, say_note


def picture_downloads(graph: MixedGraph, positions: Positions | None, marks: Marks, filename: str) -> None:
    fault = font_fault(graph.nodes)
    with st.container(horizontal=True, gap="xsmall"):
        download("SVG", lambda: graph_svg(graph, positions, marks, "black"), f"{filename}.svg")
        download("PDF", lambda: graph_pdf(graph, positions, marks), f"{filename}.pdf", disabled=bool(fault))
        download("PNG", lambda: graph_png(graph, positions, marks), f"{filename}.png", disabled=bool(fault))
        download("TikZ", lambda: graph_tikz(graph, positions, marks), f"{filename}.tex")
        download("Interactive page", lambda: graph_page(graph, positions, marks), f"{filename}.html")
    if fault:
        say_note(fault)
