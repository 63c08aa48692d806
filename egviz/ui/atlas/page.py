"""The atlas: choose the columns and the links, then open a graph, step a search or replay a path."""

import streamlit as st

from egviz.errors import counted
from egviz.plots.atlas import Overlay
from egviz.teaching.atlas import ATLAS_SIZES, Atlas, Landscape
from egviz.teaching.feedback import percent
from egviz.ui.atlas.map import atlas_map
from egviz.ui.atlas.panels import View, graph_panel, route_panel, search_panel
from egviz.ui.data_bar import data_bar
from egviz.ui.glossary import GLOSSARY
from egviz.ui.session import session, workspace
from egviz.ui.teaching.memory import Memory
from egviz.ui.teaching.prose import load_style
from egviz.ui.widgets import say, term

LINKS = {"boundary": "Inclusion", "perlman": "Perlman's moves"}
PANELS = {"Graph": graph_panel, "Search": search_panel, "Shortest path": route_panel}


def page() -> None:
    load_style()
    data_bar()
    now, choices = workspace(), Memory("atlas")
    # With fewer than three columns there is still a map, but no posterior.
    dataset = now.dataset if now.dataset and len(now.dataset.data.names) >= min(ATLAS_SIZES) else None
    variables = dataset.data.names if dataset else tuple("abcd")
    left, right = st.columns([67, 33], gap="medium")
    with left.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            names = st.multiselect(
                "Three or four columns",
                variables,
                max_selections=max(ATLAS_SIZES),
                placeholder="Choose three or four columns",
                label_visibility="collapsed",
                **Memory("atlas-data", variables).widget("columns", list(variables[: max(ATLAS_SIZES)])),
            )
            st.caption("Links", width="content", help=GLOSSARY["neighbourhood"])
            neighbourhood = choices.pick("links", "Links", LINKS, show=LINKS.__getitem__, labelled=False)
        if len(names) not in ATLAS_SIZES:
            say("Choose three or four columns to see every essential graph on them.", style="answer")
            return
        atlas, landscape = Atlas(tuple(names), neighbourhood), None
        if dataset:
            score, known = dataset.score(now.settings), now.settings.knowledge
            known = (known and known.restricted(names)) or None
            landscape = session().memo(
                "landscape",
                (score, atlas, known),
                lambda: Landscape(score.changed(names), neighbourhood, known),
            )
        _headline(atlas, landscape)
        chart = st.container()
    view = View(atlas, landscape, Memory("atlas-view", (dataset, atlas.names, now.settings.knowledge)))
    with right.container(gap="xsmall", key="panel"):
        overlay: Overlay = PANELS[choices.pick("panel", "Panel", PANELS, labelled=False)](view)
    with chart:
        atlas_map(atlas, landscape, overlay, 520, view.click)


def _headline(atlas: Atlas, landscape: Landscape | None) -> None:
    counts = (
        f"{len(atlas.graphs)} ",
        term("essential graph", "essential graphs"),
        f", {atlas.move_count:,} moves",
    )
    if landscape is None:
        say(*counts, ". Choose data with three or more columns to shade them.", style="answer")
        return
    others = len(landscape.optima) - 1
    peaks = counted(others, "other local optimum", "other local optima") if others else "no other peak"
    say(
        *counts,
        f". Your knowledge allows {len(landscape.ranking)}" if landscape.knowledge else "",
        ". The best has ",
        term("posterior probability", "probability"),
        f" {percent(landscape.posterior.max())}, with ",
        term("local optimum", peaks),
        style="answer",
    )
