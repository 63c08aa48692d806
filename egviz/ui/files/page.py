"""The page that opens and saves, and the whole of the work as a file, a report, a script or a link."""

from urllib.parse import urljoin, urlsplit

import streamlit as st

from egviz.errors import EgvizError, counted, listing
from egviz.ui.data_bar import data_bar, settings_in_force
from egviz.ui.files.exports import export_panel, fitted_panel
from egviz.ui.files.link import PARAMETER
from egviz.ui.files.live_page import live_page_download
from egviz.ui.files.opening import matching_panel, opening_panel
from egviz.ui.files.recent import recent_panel
from egviz.ui.session import LOOPBACK, session, workspace
from egviz.ui.widgets import explained_download, open_tab, say, say_note, strong
from egviz.workspace.exports import DATA_FILE, replay_script, report_html, travels_apart
from egviz.workspace.file import workspace_bytes
from egviz.workspace.link import share_token
from egviz.workspace.saved import copy_of
from egviz.workspace.sharing import contents, on_show
from egviz.workspace.state import Workspace


def page() -> None:
    data_bar()
    now = workspace()
    settings_in_force(now.step.family, searching=False)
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
    mine, dataset, shown = session(), now.dataset, on_show(now)
    files = listing(dict.fromkeys(each.title for each in now.uploads), 6)
    explained_download(
        "Workspace",
        lambda: workspace_bytes(mine.workspace),
        "workspace.egviz.json",
        "For yourself: every step and search, to reopen here. "
        + f"It holds the whole of {files}." * bool(files),
        primary=True,
    )
    with st.container(key="going-out", gap="xxsmall", border=True):
        say(strong("For others. "), "These hold ", " ".join(contents(shown)))
        say_note(
            "The report names every column in use, drawn or not, and the script holds it. " * bool(dataset),
            "Nothing goes out of other data, of undone steps, or of columns that you leave out under Data.",
        )
    searches = f" and {counted(len(shown.searches), 'search', 'searches')}" * bool(shown.searches)
    named = f" It names {dataset.title} and its {counted(len(dataset.names), 'variable')}," if dataset else ""
    explained_download(
        "Report",
        lambda: report_html(mine.workspace),
        "report.html",
        f"Those steps{searches}, as a page to read offline.{named}{' but has no rows.' * bool(dataset)}",
    )
    rows, apart = "", dataset is not None and travels_apart(dataset)
    if dataset and dataset.own and not apart:
        rows = f" It holds {counted(dataset.data.rows, 'row')} of {listing(dataset.names, 12)}."
    explained_download(
        "Python script",
        lambda: replay_script(mine.workspace),
        "replay.py",
        f"Replays those steps{searches}"
        + (f", with the same numbers.{rows}" if dataset else ", once there is data."),
        disabled=dataset is None,
    )
    if dataset and apart:
        purpose = "Every row of the columns in use. The script needs this file beside it."
        explained_download("Its data", lambda: copy_of(dataset)[0].content, DATA_FILE, purpose)
    live_page_download(now)
    with st.container(key="share", gap="xsmall"):
        _link(now, own_data=bool(dataset and dataset.own))


def _link(now: Workspace, own_data: bool) -> None:
    held = "those steps and their layout"
    try:
        try:
            token = share_token(now)
        except EgvizError:
            token = share_token(now, history=False)
            held = "only the last step, as the others are too long for a link"
    except EgvizError as error:
        say(strong("Share link. "), str(error))
        return
    data = (
        "Of your data it has only the variables' names." if own_data else "It also says which data to load."
    )
    say(strong("Share link. "), f"It holds {held}. ", data if now.dataset else "")
    here = st.context.url or ""
    st.code(f"{urljoin(here, './')}?{PARAMETER}={token}", language=None)
    if urlsplit(here).hostname in LOOPBACK:
        say_note("The address is on your own computer, so others should paste the link into this page.")


_PANELS = {
    "Save and share": saving_panel,
    "Recent work": recent_panel,
    "Export the graph": export_panel,
    "Probability tables": fitted_panel,
}
