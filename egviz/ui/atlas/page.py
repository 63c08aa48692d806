"""The atlas: choose the columns and the links, then open a graph, step a search or replay a path."""

from dataclasses import dataclass

import streamlit as st

from egviz.errors import EgvizError, counted
from egviz.families.essential.family import ESSENTIAL
from egviz.graphs.classes import class_size
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import KINDS, Move
from egviz.graphs.separation import implications
from egviz.graphs.text import parse_graph
from egviz.plots.atlas import Overlay, polygon
from egviz.plots.marks import PLAIN, differences
from egviz.scores.scoring import Scoring
from egviz.searches.method import METHODS
from egviz.teaching.atlas import ATLAS_SIZES, MAX_ROUTE_VERTICES, Atlas, Landscape, shortest_route
from egviz.teaching.feedback import edge_list, percent
from egviz.teaching.searching import STEP_LIMITS, walk
from egviz.ui.atlas.map import atlas_map, candidate_table, frame_overlay, frame_picture, standing
from egviz.ui.data_bar import data_bar, settings_in_force
from egviz.ui.memory import Memory
from egviz.ui.session import session, workspace
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import load_style, table
from egviz.ui.widgets import (
    GLOSSARY,
    figure,
    picture,
    say,
    say_answer,
    say_fault,
    say_note,
    scoring_note,
    strong,
    term,
)

LINKS = {"boundary": "Inclusion", "perlman": "Perlman's moves"}


def page() -> None:
    load_style()
    data_bar()
    settings_in_force(ESSENTIAL, searching=False)
    now, choices = workspace(), Memory("atlas")
    # With fewer than three columns there is still a map, but no posterior.
    dataset = now.dataset if now.dataset and len(now.dataset.data.names) >= min(ATLAS_SIZES) else None
    variables = dataset.data.names if dataset else tuple("abcd")
    left, right = st.columns([67, 33], gap="medium")
    with left.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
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
            say_answer("Choose three or four columns to see every essential graph on them.")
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
        if landscape:
            scoring_note(Scoring.of(landscape.score))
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
        say_answer(*counts, ". Choose data with three or more columns to shade them.")
        return
    others = len(landscape.optima) - 1
    peaks = counted(others, "other local optimum", "other local optima") if others else "no other peak"
    say_answer(
        *counts,
        f". Your knowledge allows {len(landscape.ranking)}" if landscape.knowledge else "",
        ". The best has ",
        term("posterior probability", "probability"),
        f" {percent(landscape.posterior.max())}, with ",
        term("local optimum", peaks),
    )


@dataclass(frozen=True)
class View:
    atlas: Atlas
    landscape: Landscape | None
    memory: Memory

    @property
    def best(self) -> int:
        """Without data, the complete graph."""
        return self.landscape.ranking[0] if self.landscape else len(self.atlas.graphs) - 1

    def click(self, k: int) -> None:
        """A click opens a graph, starts the search from it, or sets the path's ends in turn."""
        match Memory("atlas").get("panel", ""):
            case "Graph" | "Search" if self.landscape and k not in self.landscape.ranking:
                session().notice = "That graph breaks your background knowledge."
            case "Graph":
                self.memory.set("open", k)
            case "Search":
                self.memory.set("start", k)
            case _:
                end = self.memory.get("next-end", "from")
                self.memory.set(end, str(self.atlas.graphs[k]))
                self.memory.set("next-end", "to" if end == "from" else "from")

    def chooser(self, name: str, label: str, default: int) -> int:
        """The keyboard's way to click the map: every graph, best first."""
        graphs, landscape = self.atlas.graphs, self.landscape

        def show(k: int) -> str:
            return edge_list(graphs[k]) + (f"  ({percent(landscape.posterior[k])})" if landscape else "")

        order = landscape.ranking if landscape else range(len(graphs))
        st.selectbox(label, order, format_func=show, **self.memory.widget(name, default))
        return self.memory.get(name, default)


def graph_panel(view: View) -> Overlay:
    k = view.chooser("open", "Click a graph on the map, or choose one here", view.best)
    graph, positions = view.atlas.graphs[k], polygon(view.atlas.names)
    picture(graph, positions, height=210)
    say(standing(view.atlas, view.landscape, k), f" It stands for {counted(class_size(graph), 'DAG')}.")
    if view.landscape:
        score = view.landscape.score
        say(
            "Log ",
            term("marginal likelihood"),
            " ",
            strong(figure(score.estimate(score(graph)))),
            ", of these columns.",
        )
    claims = ";  ".join(map(str, implications(graph))) or "nothing"
    say("It ", term("⫫", "implies"), " ", strong(claims), ".")
    Handover((graph,), polygon(view.atlas.names, 1.8), of_the_work=True).button("From the atlas")
    return Overlay(current=k, looked_at=view.atlas.links[k])


def search_panel(view: View) -> Overlay:
    if view.landscape is None:
        say("A search needs data. Choose some above.")
        return Overlay()
    memory, score, neighbourhood = view.memory, view.landscape.score, view.atlas.neighbourhood
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        method = memory.pick("method", "Method", STEP_LIMITS, show=lambda key: METHODS[key].title)
        seed = st.number_input("Seed", 0, 10**6, disabled=method == "greedy", **memory.widget("seed", 0))
    simplest, known = min(view.landscape.ranking), view.landscape.knowledge
    start = view.atlas.graphs[
        view.chooser("start", "Click a graph to start from, or choose one here", simplest)
    ]
    run = view.landscape, method, seed, start
    frames = session().memo(
        "atlas-walk", run, lambda: walk(score, method, neighbourhood, seed=seed, start=start, knowledge=known)
    )
    at = memory.stepper("step", len(frames) - 1, about=(neighbourhood, method, seed, start))
    picture_side, story_side = st.columns([2, 3], vertical_alignment="center")
    with picture_side:
        frame_picture(frames, at, 125)
    with story_side:
        say(frames[at].story)
    candidate_table(frames[at], 4)
    Handover((frames[at].graph,), polygon(view.atlas.names, 1.8), of_the_work=True).button(
        "From a search of the atlas"
    )
    return frame_overlay(view.atlas, frames, at)


def route_panel(view: View) -> Overlay:
    atlas, memory = view.atlas, view.memory
    say_note(f"Click two graphs in turn, or type any two on up to {MAX_ROUTE_VERTICES} vertices.")
    texts = []
    for end, default in (("from", 0), ("to", view.best)):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.caption(end.title(), width=36)
            widget = memory.widget(end, str(atlas.graphs[default]))
            texts.append(st.text_input(end.title(), label_visibility="collapsed", **widget))
    try:
        start, route = session().memo("route", (*texts, atlas), lambda: _route(texts, atlas))
    except EgvizError as error:
        say_fault(str(error))
        return Overlay()
    graphs = [start, *(move.result for move in route)]
    say_answer(f"The fewest moves: {len(route)}")
    at = memory.stepper("hop", len(route), about=graphs)
    picture_side, list_side = st.columns([2, 3], vertical_alignment="center")
    with picture_side:
        picture(graphs[at], polygon(start.nodes), differences(*graphs[at - 1 : at + 1]) if at else PLAIN, 150)
    with list_side:
        table([], [[f"{k}.", move.kind, str(move)] for k, move in enumerate(route, 1)], lit=[at - 1])
    if at:
        move = route[at - 1]
        verb = "asserts" if move.removes else "drops"
        say_note(f"{KINDS[move.kind]}. It {verb} {' and '.join(map(str, move.tests))}.")
    Handover(tuple(graphs), polygon(start.nodes, 1.8), of_the_work=True).button("Along a shortest path")
    if start.nodes != atlas.names:
        say_note("These graphs have other vertices than the map, so it does not show them.")
        return Overlay()
    numbers = [atlas.numbers[graph] for graph in graphs]
    return Overlay(current=numbers[at], trail=numbers)


def _route(texts: list[str], atlas: Atlas) -> tuple[MixedGraph, list[Move]]:
    """On the map's vertices if they are enough, and otherwise on just those that were typed."""
    start, end = map(parse_graph, texts)
    typed = tuple(dict.fromkeys(start.nodes + end.nodes))
    names = atlas.names if set(typed) <= set(atlas.names) else tuple(sorted(typed))
    return start.over(names), shortest_route(start.over(names), end.over(names), atlas.neighbourhood)


PANELS = {"Graph": graph_panel, "Search": search_panel, "Shortest path": route_panel}
