"""The map of an atlas, and a search on it frame by frame."""

from collections.abc import Callable, Sequence
from html import escape

import streamlit as st

from egviz.assets import asset
from egviz.errors import counted, number
from egviz.plots.atlas import Overlay, atlas_svg, places, polygon, thumbnail
from egviz.plots.marks import PLAIN, differences
from egviz.teaching.atlas import Atlas, Landscape
from egviz.teaching.feedback import edge_list, percent, signed
from egviz.teaching.searching import Frame
from egviz.ui.session import session
from egviz.ui.teaching.prose import table
from egviz.ui.widgets import picture, term


def atlas_map(
    atlas: Atlas,
    landscape: Landscape | None,
    overlay: Overlay,
    height: int,
    on_click: Callable[[int], object] | None = None,
) -> None:
    def receive() -> None:
        click = st.session_state["atlas-map"].get("click")
        if on_click and click and click["number"] in range(len(atlas.graphs)):
            on_click(click["number"])

    # Both kinds of link share the layout, so that switching between them moves nothing.
    at = places(tuple(len(graph.edges) for graph in atlas.graphs), Atlas(atlas.names).links, height)
    shading = (landscape.posterior.tolist(), landscape.optima) if landscape else ()
    pictures = session().memo("atlas-pictures", atlas.names, lambda: list(map(thumbnail, atlas.graphs)))
    data = {
        "svg": atlas_svg(atlas.graphs, at, atlas.links, height, overlay, *shading),
        "cards": [svg + escape(standing(atlas, landscape, k)) for k, svg in enumerate(pictures)],
        "clickable": on_click is not None,
    }
    render = st.components.v2.component(
        "egviz_atlas", css=asset("ui/atlas/map.css"), js=asset("ui/atlas/map.js")
    )
    render(key="atlas-map", data=data, on_click_change=receive)


def standing(atlas: Atlas, landscape: Landscape | None, k: int) -> str:
    """One graph's place in the space, in a sentence."""
    neighbours = counted(len(atlas.links[k]), "neighbour")
    if landscape is None:
        return f"{neighbours}."
    if k not in landscape.ranking:
        return f"It breaks your background knowledge. {neighbours}."
    chance = f"Posterior {percent(landscape.posterior[k])}"
    if k == landscape.ranking[0]:
        return f"{chance}: the best graph. {neighbours}."
    peak = f"A local optimum: none of its {neighbours} is better" if k in landscape.optima else neighbours
    return f"{chance}, {number(landscape.shortfall(k))} log units below the best. {peak}."


def frame_overlay(atlas: Atlas, frames: Sequence[Frame], at: int) -> Overlay:
    """MOSS jumps about its list, so it has rings where the other searches leave a trail."""
    frame, number = frames[at], atlas.numbers.__getitem__
    return Overlay(
        current=number(frame.graph),
        trail=[] if frame.listed else [number(f.graph) for f in frames[: at + 1]],
        looked_at=[number(candidate.graph) for candidate in frame.candidates],
        listed=list(map(number, frame.listed)),
        waiting=list(map(number, frame.waiting)),
    )


def frame_picture(frames: Sequence[Frame], at: int, height: int) -> None:
    """The present graph, with what the last move changed."""
    graph = frames[at].graph
    moved = at and frames[at - 1].chosen
    picture(graph, polygon(graph.nodes), differences(frames[at - 1].graph, graph) if moved else PLAIN, height)


def candidate_table(frame: Frame, most: int) -> None:
    """The best neighbours, and always the chosen one."""
    shown = list(frame.candidates[:most])
    shown[-1] = next((c for c in frame.candidates[most:] if c.graph == frame.chosen), shown[-1])
    drawn = shown[0].chance is not None
    table(
        ["Neighbour", term("gain", "Gain"), "Chance" if drawn else "Listed"],
        [
            [
                edge_list(graph),
                signed(gain),
                percent(chance) if chance is not None else "yes" if graph in frame.listed else "no",
            ]
            for graph, gain, chance in shown
        ],
        lit=[k for k, candidate in enumerate(shown) if candidate.graph == frame.chosen],
    )
