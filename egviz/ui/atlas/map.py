"""The map as a component: hovering shows a picture of a graph, and a click reports its number."""

from collections.abc import Callable
from html import escape

import streamlit as st

from egviz.assets import asset
from egviz.errors import counted
from egviz.plots.atlas import Overlay, atlas_svg, places, thumbnail
from egviz.teaching.atlas import Atlas, Landscape
from egviz.teaching.feedback import percent
from egviz.ui.session import session
from egviz.ui.widgets import number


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
