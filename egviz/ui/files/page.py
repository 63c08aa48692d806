"""The page that opens and saves, and the whole of the work as a file, a report, a script or a link."""

from urllib.parse import urljoin, urlsplit

import streamlit as st

from egviz.errors import EgvizError
from egviz.ui.data_bar import data_bar
from egviz.ui.files.exports import export_panel, fitted_panel
from egviz.ui.files.link import PARAMETER
from egviz.ui.files.opening import matching_panel, opening_panel
from egviz.ui.session import session, workspace
from egviz.ui.views import WORKBENCH, view_of
from egviz.ui.widgets import explained_download, open_tab, say, say_note, strong
from egviz.workspace.dataset import Upload
from egviz.workspace.exports import MAX_EMBEDDED_BYTES, replay_script, report_html
from egviz.workspace.file import workspace_bytes
from egviz.workspace.link import share_token
from egviz.workspace.state import Workspace
from egviz.workspace.steps import model_of


def page() -> None:
    data_bar(history=True)
    now = workspace()
    left, right = st.columns(2, gap="large")
    with left.container(gap="xsmall", key="files-in"):
        opening_panel(now)
    with right.container(gap="xsmall", key="files-out"):
        with st.container():
            matching_panel(now)
        with open_tab(_PANELS, "files-tabs") as panel:
            panel(now)


def saving_panel(now: Workspace) -> None:
    # A search may end after the page is drawn, so each file is made from the session as it then stands.
    mine = session()
    source = now.dataset.source if now.dataset else None
    holds = f"It holds a copy of {now.upload.title}." if now.upload else ""
    explained_download(
        "Workspace",
        lambda: workspace_bytes(mine.workspace),
        "workspace.egviz.json",
        f"Everything, to reopen here: the graph, layout, history, settings, knowledge and searches. {holds}",
        primary=True,
    )
    explained_download(
        "Report",
        lambda: report_html(mine.workspace),
        "report.html",
        "The model, steps and searches as one page to read offline. It holds no rows of data.",
    )
    embeds = isinstance(source, Upload) and len(source.content) <= MAX_EMBEDDED_BYTES
    explained_download(
        "Python script",
        lambda: replay_script(mine.workspace),
        "replay.py",
        f"Replays the steps and searches, and prints the same numbers. {holds if embeds else ''}"
        if source
        else "Replays the steps and searches, once there is data.",
        disabled=source is None,
    )
    with st.container(key="share", gap="xsmall"):
        _link(now, own_data=isinstance(source, Upload))


def _link(now: Workspace, own_data: bool) -> None:
    held = "the graph, its layout and its history"
    try:
        try:
            token = share_token(now)
        except EgvizError:
            token = share_token(now, history=False)
            held = "the graph and its layout (the history is too long for a link)"
    except EgvizError as error:
        say(strong("Share link. "), str(error))
        return
    data = (
        "Of your data it has only the variables' names." if own_data else "It also says which data to load."
    )
    say(strong("Share link. "), f"It holds {held}. ", data if now.dataset else "")
    here = st.context.url or ""
    model = model_of(now, now.history.current)
    home = view_of(model.family.key).page if model else None
    page = home.path if home and home is not WORKBENCH else ""
    st.code(f"{urljoin(here, './' + page)}?{PARAMETER}={token}", language=None)
    if urlsplit(here).hostname in ("localhost", "127.0.0.1"):
        say_note("The address is on your own computer, so others should paste the link into this page.")


_PANELS = {
    "Save and share": saving_panel,
    "Export the graph": export_panel,
    "Probability tables": fitted_panel,
}
