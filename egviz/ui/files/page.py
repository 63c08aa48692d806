"""Files in on the left, and the user's work out on the right."""

import streamlit as st

from egviz.ui.data_bar import data_bar
from egviz.ui.files.exports import export_panel
from egviz.ui.files.fitted import fitted_panel
from egviz.ui.files.matching import matching_panel
from egviz.ui.files.opening import opening_panel
from egviz.ui.files.saving import saving_panel
from egviz.ui.session import workspace

_PANELS = {
    "Save and share": saving_panel,
    "Export the graph": export_panel,
    "Probability tables": fitted_panel,
}


def page() -> None:
    data_bar(history=True)
    now = workspace()
    left, right = st.columns(2, gap="large")
    with left.container(gap="xsmall", key="files-in"):
        opening_panel(now)
    with right.container(gap="xsmall", key="files-out"):
        with st.container():
            matching_panel(now)
        tabs = st.tabs(list(_PANELS), key="files-tabs", on_change="rerun")
        for tab, panel in zip(tabs, _PANELS.values(), strict=True):
            if tab.open:
                with tab:
                    panel(now)
