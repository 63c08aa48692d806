"""What surrounds every page: the visitor's session, the style, the navigation and the notice."""

import gc
import threading
from functools import cache, partial
from importlib import import_module

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import net_util

from egviz.assets import asset
from egviz.panels.markup import COLOURS
from egviz.plots import palette
from egviz.plots.network import vis_library
from egviz.ui.data_bar import asking_about_gaps
from egviz.ui.files.link import follow_link
from egviz.ui.navigation import DRAFT, PANEL, current_page, page_of
from egviz.ui.session import SESSIONS, forget, session
from egviz.ui.tab import connect, end_run, run_name, saving, vis_loaded
from egviz.ui.widgets import plain, refusal, reporting

# Streamlit would fetch a named icon from the web.
_ICON = (
    f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32" fill="{palette.BLUE}">'
    f'<path d="M6 7 16 25 26 7" fill="none" stroke="{palette.BLUE}" stroke-width="3"/>'
    '<circle cx="6" cy="7" r="5"/><circle cx="26" cy="7" r="5"/><circle cx="16" cy="25" r="5"/></svg>'
)
_PROJECTOR = ":root{--formula:1.4em} .katex{font-size:1.4em!important} html{font-size:17px!important}"


def main() -> None:
    stay_offline()
    MultiPartParser.spool_max_size = 0  # no limit; an upload above it would pass through a temporary file
    st.set_page_config(page_title="egviz", page_icon=_ICON, layout="wide")
    page = current_page()
    with st.container(key="plumbing"):
        connect()
        projector = "session" in st.session_state and session().projector
        st.html(f"<style>{_style()}{_PROJECTOR * projector}</style>")
        # The library stays in the browser once loaded, and Streamlit would hash it again at every click.
        if not vis_loaded():
            st.components.v2.component("egviz_vis", js=_vis_loader())(key="vis")
    notices = st.container(key="notice", gap=None)
    if "session" not in st.session_state:
        return
    mine = session()
    if mine.kept.setdefault("page", page.url_path) != page.url_path:
        mine.notice = ""
        forget(PANEL)
    mine.kept["page"] = page.url_path
    follow_link()
    _ask_about_unread()
    mine = session()
    with notices:
        saving(page.title)
        if mine.notice:
            refusal(mine.notice)
            if (draft := mine.kept.get(DRAFT)) and draft.problem == mine.notice and page.url_path != "data":
                st.page_link(page_of("data"), label="Choose how to read it, on the Data page")
    run = run_name()
    with (
        reporting(refusal),
        st.container(key=f"page-{page.url_path or page.title.lower()}"),
        asking_about_gaps(),
    ):
        page.run()
    if mine.news:
        st.toast(plain(mine.news), duration="long")
        mine.news = ""
    _warm_up()
    if run_name() == run:  # or else the page's live part has ended it
        end_run()


def _ask_about_unread() -> None:
    """Once for each tab, unless its work has settled how to read the table that `egviz FILE` named."""
    mine = session()
    for upload in SESSIONS.unread:
        if not (mine.kept.get("asked") or any(each.source == upload for each in mine.workspace.uploads)):
            from egviz.ui.draft import offer

            mine.kept["asked"] = True
            mine.update(partial(offer, upload=upload))
            st.switch_page(page_of("data"))


def stay_offline() -> None:
    """Streamlit asks an outside service for this machine's address when a foreign page knocks."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


@st.cache_resource(show_spinner=False)
def _warm_up() -> None:
    """While the first visitor reads the first screen, import what their next click may need."""

    def load() -> None:
        for module in ("egviz.formats.tables.parsing", "scipy.stats"):
            import_module(module)
        # The libraries' objects are permanent, and scanning them again would stall a click.
        gc.freeze()
        gc.set_threshold(50_000)  # ranking all moves makes that many objects, and no cycles

    timer = threading.Timer(1.5, load)
    timer.daemon = True
    timer.start()


@cache
def _style() -> str:
    return f":root{{{COLOURS}}}{asset('plots/independence.css')}{asset('ui/style.css')}"


@cache
def _vis_loader() -> str:
    return f"{vis_library()}\nwindow.dispatchEvent(new Event('egviz-vis'));\nexport default () => {{}};\n"
