"""The inclusion order, and why greedy search on Perlman's moves stalls."""

from functools import cache

import streamlit as st

from egviz.errors import number
from egviz.graphs.text import parse_graph
from egviz.plots.atlas import Overlay, polygon
from egviz.plots.figure import curves_figure
from egviz.plots.marks import PLAIN, differences
from egviz.teaching.atlas import Atlas
from egviz.teaching.feedback import edge_list
from egviz.teaching.moves import Climbs, missed_neighbour_options
from egviz.ui.atlas.map import atlas_map
from egviz.ui.lessons.slide import Slide, sample_score
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import prose
from egviz.ui.widgets import chart, picture
from egviz.workspace.dataset import Bundled

TITLE = "The inclusion order"

LINKS = {"boundary": "Inclusion boundary", "perlman": "Perlman's moves"}
ONE_LINE, *OTHERS = (
    parse_graph(text).over("abc")
    for text in ("a -- b", "a", "a -- b -- c", "a -> b <- c", "a -- b -- c -- a")
)
RING = polygon("ACEFGHBD", 1.1)


def order(slide: Slide) -> Handover:
    slide.explain(
        "The natural neighbours differ by one statement",
        "One model lies inside another if it makes all of the other's <independence|⫫> claims, and more. "
        "This map has every essential graph on three vertices, with the most claims at the top.",
        "A graph's <inclusion boundary> is the models directly above and below it, with none in between. "
        "Each link adds or removes one edge and tests one statement. <Perlman's moves> are simpler to "
        "make, but they miss some of these links.",
        try_this="Switch to Perlman's moves. Which links go, and which new ones skip a row?",
    )
    slide.ask(
        f"Start from the ringed graph, {edge_list(ONE_LINE)}. Which graph is in its inclusion boundary "
        "but is not one of Perlman's moves away?",
        missed_neighbour_options(ONE_LINE, OTHERS),
    )
    with slide.stage:
        atlas = Atlas(
            ONE_LINE.nodes, slide.pick("links", "Links", LINKS, show=LINKS.__getitem__, labelled=False)
        )
        atlas_map(atlas, None, Overlay(current=atlas.numbers[ONE_LINE], lacking=atlas.lacking()), 570)
    return Handover((ONE_LINE,), polygon(ONE_LINE.nodes, 1.8), selection=("b", "c"))


@cache
def _climbs() -> Climbs:
    return Climbs(sample_score("rochdale"))


def stalling(slide: Slide) -> Handover:
    climbs = _climbs()
    ends = {key: climbs.shortfall(frames[-1]) for key, frames in climbs.frames.items()}
    slide.explain(
        f"Missing links leave a search {ends['perlman']:.0f} log units short",
        "Greedy search takes the best move until none improves the score. On the Rochdale households, "
        "<Perlman's moves> start faster, because Cβ adds two arrows at once.",
        "But they commit to directions early, and no move can turn an arrow round. The search stops at a "
        f"<local optimum> {number(ends['perlman'])} below the proven best graph. With the <inclusion "
        f"boundary>, which redirects edges as it goes, it ends {number(ends['boundary'])} below.",
        try_this="Drag back to 0 and step through both searches. Orange edges have just been redirected.",
    )
    escape, stall = climbs.escape, len(climbs.frames["perlman"]) - 1
    longest = max(map(len, climbs.frames.values()))
    slide.ask(
        f"Where Perlman's search stops, removing {escape.edges[0]} would gain "
        f"{number(climbs.score.log_bayes_factor(escape))}. Which fault would that leave?",
        climbs.escape_options,
    )
    with slide.stage:
        at = slide.stepper("step", longest - 1, first=longest - 1)
        shown = {key: frames[: at + 1] for key, frames in climbs.frames.items()}
        for column, (key, frames) in zip(
            st.columns(2, border=True, gap="xsmall"), shown.items(), strict=True
        ):
            with column.container(gap="xxsmall"):
                now = frames[-1]
                state = "stopped, " if now.chosen is None else ""
                prose(f"*{LINKS[key]}:* {state}{number(climbs.shortfall(now))} short")
                marks = differences(frames[-2].graph, now.graph) if 0 < at < len(frames) else PLAIN
                if key == "perlman" and at >= stall:
                    marks = slide.marks().plus(
                        "removed" if slide.feedback else "selected", edges=escape.edges
                    )
                picture(now.graph, RING, marks, height=275)
        figure = curves_figure(
            {LINKS[key]: (range(len(f)), map(climbs.shortfall, f)) for key, f in shown.items()},
            210,
            "step",
            "short of the best",
            markers=True,
            xaxis={"range": [-0.3, longest - 0.7], "dtick": 1},
            yaxis={"type": "log", "range": [2.7, -2.1], "dtick": 1, "tickformat": "~g"},
        )
        chart(figure, "climbs")
    return Handover(tuple(frame.graph for frame in shown["perlman"]), RING, Bundled("rochdale"))


PARTS = {"The map": order, "Stalling on Rochdale": stalling}
