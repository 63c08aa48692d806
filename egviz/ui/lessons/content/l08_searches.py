"""MOSS, SSS and MC³, one step at a time, on a space small enough to see whole."""

from functools import cache, lru_cache

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from egviz.plots.atlas import polygon
from egviz.searches.method import SearchOptions
from egviz.teaching.atlas import Landscape
from egviz.teaching.feedback import percent
from egviz.teaching.searching import (
    Frame,
    check_threshold,
    occams_window,
    summit_options,
    telling_proposal,
    visit_share,
    walk,
)
from egviz.ui.atlas.map import atlas_map, candidate_table, frame_overlay, frame_picture
from egviz.ui.lessons.slide import Slide, sample_score
from egviz.ui.teaching.handover import Handover
from egviz.ui.widgets import say
from egviz.workspace.dataset import Bundled

TITLE = "MOSS, SSS and MC³"

C = SearchOptions().c
C_PRIMES = (0.1, 0.05, 0.01, 0.001)


@cache
def _landscape() -> Landscape:
    return Landscape(sample_score("czech", "ABCE"))


@lru_cache(maxsize=32)
def _run(method: str, seed: int, **choices: float) -> list[Frame]:
    """Every run starts on the lowest peak, where greedy search would stay."""
    landscape = _landscape()
    start = landscape.atlas.graphs[landscape.optima[-1]]
    return walk(landscape.score, method, landscape.neighbourhood, seed=seed, start=start, **choices)


def _stepped(slide: Slide, method: str, **choices: float) -> tuple[list[Frame], int]:
    """The rest of the row of controls."""
    seed = st.number_input("Seed", 0, 10**6, width=110, **slide.widget("seed", 0))
    frames = _run(method, seed, **choices)
    return frames, slide.stepper("step", len(frames) - 1, about=(seed, choices))


def _shown(slide: Slide, frames: list[Frame], at: int, note: str = "") -> Handover:
    landscape = _landscape()
    with slide.stage:
        atlas_map(landscape.atlas, landscape, frame_overlay(landscape.atlas, frames, at), 385)
        graph, story, neighbours = st.columns([16, 36, 48], vertical_alignment="center")
        with graph:
            frame_picture(frames, at, 120)
        with story:
            say(frames[at].story, note)
        with neighbours:
            candidate_table(frames[at], 4)
    return Handover((frames[at].graph,), polygon(landscape.atlas.names, 1.8), Bundled("czech"))


def _controls(slide: Slide) -> DeltaGenerator:
    return slide.stage.container(horizontal=True, vertical_alignment="bottom")


def moss(slide: Slide) -> Handover:
    landscape = _landscape()
    slide.explain(
        "MOSS keeps a list of the promising graphs",
        f"Each dot is one of the {len(landscape.atlas.graphs)} essential graphs on four of the Czech risk "
        "factors; hover to see it. We start on a <local optimum>, where greedy search would stay for good.",
        "<MOSS> draws an unexplored graph from its list, favouring the probable ones, and scores all its "
        "neighbours. The list keeps whatever is at least *c′* times as probable as the best so far. It stops "
        "when nothing is left to explore. (Its random pruning is off here.)",
        try_this="Step to the end. Raise c′, and the list no longer reaches into the valleys.",
    )
    with _controls(slide):
        c_prime = slide.pick("c-prime", "c′", C_PRIMES, C_PRIMES[-1], "{:g}".format)
        frames, at = _stepped(slide, "moss", c_prime=c_prime, q=0)
    runs = {each: _run("moss", slide.get("seed", 0), c_prime=each, q=0) for each in C_PRIMES}
    slide.task(
        f"{len(occams_window(landscape, C))} graphs lie in <Occam's window|M(c)>, at least {C:g} times as "
        "probable as the best. Choose the largest c′ with which MOSS still finds them all.",
        (c_prime, frames),
        lambda: check_threshold(landscape, runs, c_prime, C),
    )
    return _shown(slide, frames, at)


def sss(slide: Slide) -> Handover:
    slide.explain(
        "SSS scores every neighbour and draws one",
        "<Shotgun stochastic search|SSS> keeps no list to explore. It scores all the neighbours of the graph "
        "it stands on, and moves to one of them, drawn in proportion to its <posterior probability>.",
        "Along the way it remembers the best graphs that it has scored, visited or not. A *temperature* "
        "above 1 evens out the chances, so that it roams further.",
        try_this="Step until it reaches ★. Then raise the temperature and drag the slider to the end.",
    )
    with _controls(slide):
        temperature = slide.pick("temperature", "Temperature", (0.5, 1.0, 3.0, 10.0), 1.0, "{:g}".format)
        frames, at = _stepped(slide, "sss", temperature=temperature)
    slide.ask("SSS stands on the best graph of all. What does it do next?", summit_options(_landscape()))
    return _shown(slide, frames, at)


def mc3(slide: Slide) -> Handover:
    landscape = _landscape()
    slide.explain(
        "MC³ visits each graph as often as it deserves",
        "<MC³> proposes one neighbour at random and scores only that. Its chance of moving there is the "
        "ratio of the two <posteriors|posterior probability>, times the number of neighbours here over the "
        "number there. Anything above 1 counts as 1.",
        "In the long run its share of time at each graph is that graph's probability. But most proposals "
        "fail, so the long run can be very long.",
        try_this="Drag the slider to the end, and compare the time at ★ across a few seeds.",
    )
    with _controls(slide):
        frames, at = _stepped(slide, "mc3")
    proposal, best = telling_proposal(landscape), landscape.ranking[0]
    slide.ask(
        f"A graph with {proposal.here} neighbours proposes one that is {proposal.ratio:.2f} times as "
        f"probable and has {proposal.there} neighbours. What is the chance of moving?",
        proposal.options(),
    )
    share = visit_share(frames[: at + 1], landscape.atlas.graphs[best])
    note = f" Time at ★ so far: {percent(share)}. Its exact posterior: {percent(landscape.posterior[best])}."
    return _shown(slide, frames, at, note)


PARTS = {"MOSS": moss, "SSS": sss, "MC³": mc3}
