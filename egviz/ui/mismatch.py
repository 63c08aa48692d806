"""What to do when the graph has vertices that the data lacks."""

import streamlit as st

from egviz.errors import listing
from egviz.ui.navigation import page_of
from egviz.ui.session import update, workspace
from egviz.ui.widgets import say
from egviz.workspace.dataset import Simulation, load
from egviz.workspace.state import Workspace

_ROWS = 1000


def missing_data() -> None:
    """Say why there are no numbers, and offer the ways to get some."""
    unknown = workspace().unknown()
    cause = f"The data has no variable named {listing(unknown)}" if unknown else "There is no data"
    say(f"{cause}, so there are formulas but no numbers.", style="note")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Simulate from this graph", size="small", on_click=update, args=(_simulated,))
        if unknown:
            st.button(
                "Use the data's variables", size="small", on_click=update, args=(Workspace.on_the_data,)
            )
            st.page_link(page_of("files"), label="Match names")


def _simulated(now: Workspace) -> Workspace:
    return now.with_data(load(Simulation(now.graph, _ROWS)))
