"""The top models side by side, each with its differences from the best."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from egviz.errors import counted, number
from egviz.families.result import SearchResult
from egviz.formats.csv_out import safe_csv
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.layout import layout
from egviz.plots.marks import PLAIN, Marks, changes_in_words, dense_marks, differences
from egviz.plots.values import strengths
from egviz.searches.result import ScoredModel
from egviz.searches.space import Space
from egviz.ui.navigation import PAGES, go_to
from egviz.ui.pictures import picture_downloads
from egviz.ui.session import remembered, session
from egviz.ui.views import view_of
from egviz.ui.widgets import csv_download, figure, picture, say, say_note, strong, term

OPENED = "opened-model"
MOST_DRAWN = 250
MOST_ON_A_CARD = 16
_WINDOWS = (1.0, 0.3, 0.1, 0.05, 0.01, 0.001, 0.0001)
_ACROSS, _CARDS = 4, 8
KEY = "Thick green edges are added, dashed ones removed, and orange ones redirected."


def score_text(scored: ScoredModel[object], digits: int = 2) -> str:
    return "≈ " * (scored.standard_error is None) + figure(scored.estimate, digits=digits)


def open_button(
    space: Space[Any],
    model: Any,
    label: str,
    key: str,
    positions: Positions | None = None,
    brief: bool = False,
) -> None:
    """Takes a model to the workbench, or to its family's own page, if it has either."""
    view = view_of(space.family)
    if not (view.opened or view.page):
        return
    where = "in the workbench" if view.opened else f"under {PAGES[view.page].title}"
    if st.button("Open" if brief else f"Open {where}", key=key, size="small"):
        if opened := view.opened:
            go_to("workbench", lambda now: opened(now, model, label, positions))
        session().kept[OPENED] = str(model)
        go_to(view.page, lambda now: now)


def drawing(
    graph: MixedGraph, positions: Positions | None = None, marks: Marks = PLAIN, height: int = 160
) -> None:
    if len(graph.nodes) > MOST_DRAWN:
        say_note(f"{len(graph.nodes):,} vertices are too many to draw here.")
    else:
        picture(graph, positions, marks, height)


def downloadable(
    graph: MixedGraph, positions: Positions | None, marks: Marks, height: int, filename: str
) -> None:
    """A drawing, over a menu that saves just what it shows."""
    with st.container(key=f"figure-{filename}", gap="small"):
        drawing(graph, positions, marks, height)
        if len(graph.nodes) <= MOST_DRAWN:
            with st.popover("Save figure", icon=":material/download:", type="tertiary", size="small"):
                picture_downloads(graph, positions, marks, filename)


def drawn_layout(space: Space[Any], graph: MixedGraph) -> Positions | None:
    """Of a graph that is small enough to be drawn, by any tiers or strengths."""
    if len(graph.nodes) > MOST_DRAWN:
        return None
    knowledge = space.problem.settings.knowledge if space.problem else None
    tiers = knowledge.tiers if knowledge and view_of(space.family).directed else ()
    return layout(space.as_known(graph), weights=strengths(graph, space.subsets), tiers=tiers)


def cards(count: int) -> Iterator[DeltaGenerator]:
    """Bordered boxes, in as many rows as they need."""
    for first in range(0, count, _ACROSS):
        for column in st.columns(_ACROSS, gap="xsmall")[: count - first]:
            yield column.container(gap="xxsmall", border=True, height="stretch")


def unmarked(space: Space[Any]) -> Marks:
    """Chain components are shaded only where arrows give them a meaning."""
    return PLAIN if view_of(space.family).directed else Marks(shaded=())


def weighed(space: Space[Any], graph: MixedGraph) -> Marks:
    """For a model shown alone. A dense one shows the strengths of its edges."""
    return unmarked(space).over(dense_marks(graph, space.subsets))


def compared(result: SearchResult, graph: MixedGraph, height: int = 130) -> None:
    """A graph against the best one, in marks and in words. Of a large graph, only the part that differs."""
    nodes = tuple(dict.fromkeys(result.best.graph.nodes + graph.nodes))
    best, graph = (result.space.as_known(each).over(nodes) for each in (result.best.graph, graph))
    marks = replace(differences(best, graph), shaded=unmarked(result.space).shaded)
    changes, part = changes_in_words(best, graph), ""
    if len(nodes) > MOST_ON_A_CARD and marks.edges:
        touched = set().union(*marks.edges)
        best, graph = (whole.induced(name for name in nodes if name in touched) for whole in (best, graph))
        marks, part = replace(marks, shaded=()), " Only the part that differs is drawn."
    drawing(graph, drawn_layout(result.space, best) if best.edges else None, marks, height)
    if changes:
        say_note(changes, part)


def top_models_view(result: SearchResult) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        words = st.container(gap=None)
        c = st.selectbox(
            "Occam's window",
            _WINDOWS,
            format_func="Window c = {:g}".format,
            label_visibility="collapsed",
            width=185,
            **remembered("search-window", 0.1),
        )
        pages = range(0, len(result.models), _CARDS)
        first = st.selectbox(
            "Ranks",
            pages,
            format_func=lambda i: f"Ranks {i + 1}–{min(i + _CARDS, len(result.models))}",
            label_visibility="collapsed",
            key="search-ranks",
            width=165,
        )
        csv_download(lambda: safe_csv(result.to_pandas(), index=True), "models.csv")
    window = result.window(c)
    with words:
        full = len(window) == len(result.models) and len(window) in (
            result.options.top,
            result.options.finalists,
        )
        count = ("at least " if full else "") + counted(len(window), "model")
        say(
            term("M(c)", "Occam's window M(c)"),
            " holds ",
            strong(count),
            f" at least {c:g} times as probable as the best.",
        )
        say_note(f"{KEY} {result.probability_note}")
    shown = result.models[first : first + _CARDS]
    for rank, (card, scored) in enumerate(zip(cards(len(shown)), shown, strict=True), first + 1):
        with card:
            _card(result, rank, scored, rank <= len(window))


def _card(result: SearchResult, rank: int, scored: ScoredModel[object], inside: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        say(strong(f"{rank}."), f" {score_text(scored)}")
        label, positions = f"Model {rank} of a search", drawn_layout(result.space, result.best.graph)
        open_button(result.space, scored.model, label, f"open-{rank}", positions, brief=True)
    compared(result, scored.graph)
    if not view_of(result.space.family).told_by_graph:
        say_note(str(scored.model))
    standing = [f"Log Bayes factor {figure(scored.bayes_factor, digits=2)}" if rank > 1 else "The best"]
    if (
        abs((odds := scored.log_score - result.best.log_score) - scored.log_bayes_factor) > 0.005
        and result.space.edge_penalty
    ):
        standing.append(f"with the prior, {number(odds)}")
    if scored.probability is not None:
        standing.append(
            f"probability {scored.probability:.3f}" if scored.probability >= 0.001 else "probability < 0.001"
        )
    say_note(" · ".join(standing + ["outside M(c)"] * (not inside)))
