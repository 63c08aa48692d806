"""What surrounds every page: the visitor's session, the style, the navigation and the notice."""

import gc
import secrets
import threading
from functools import cache
from importlib import import_module

import streamlit as st
from streamlit import net_util

from egviz.assets import asset
from egviz.plots import palette
from egviz.plots.network import vis_library
from egviz.ui.data_bar import asking_about_gaps
from egviz.ui.files.link import follow_link
from egviz.ui.navigation import current_page
from egviz.ui.session import attach, session
from egviz.ui.widgets import refusal, reporting

# Streamlit would fetch a named icon from the web.
_ICON = (
    f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32" fill="{palette.BLUE}">'
    f'<path d="M6 7 16 25 26 7" fill="none" stroke="{palette.BLUE}" stroke-width="3"/>'
    '<circle cx="6" cy="7" r="5"/><circle cx="26" cy="7" r="5"/><circle cx="16" cy="25" r="5"/></svg>'
)
_PROJECTOR = ".katex{font-size:1.4em!important} html{font-size:17px!important}"


def main() -> None:
    stay_offline()
    st.set_page_config(page_title="egviz", page_icon=_ICON, layout="wide")
    page = current_page()
    with st.container(key="plumbing"):
        _settle()
    with st.container(key="notice", gap=None):
        notice = st.empty()
        # The navigation bar does not show which page of a menu is open.
        st.html(f'<p class="eg-title">egviz · <b>{page.title}</b></p>')
    if "session" not in st.session_state:
        return
    mine = session()
    if mine.kept.setdefault("page", page.url_path) != page.url_path:
        mine.kept["page"], mine.notice = page.url_path, ""
    follow_link()
    if mine.notice:
        with notice:
            refusal(mine.notice)
    with reporting(refusal), st.container(key=f"page-{page.url_path or 'workbench'}"), asking_about_gaps():
        page.run()
    st.session_state["runs"] = runs = st.session_state.get("runs", 0) + 1
    _warm_up()
    # Browser tests and benchmarks wait for this to change.
    st.container(key="end").html(f'<span data-run="{runs}"></span>')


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


def _settle() -> None:
    """Find the visitor's session. A browser that has been here is first asked for its token."""
    # A tab that reconnects after a long sleep resends its old answer, so each question is numbered.
    question = st.session_state.setdefault("question", secrets.token_hex(4))
    answer = (st.session_state.get("tab", {}).get("token") or {}).get(question)
    if answer is not None or "session" in st.session_state or st.context.cookies.get("egviz") != "1":
        attach(answer)
    mine = st.session_state.get("session")
    tab = st.components.v2.component("egviz_tab", js=asset("ui/tab.js"))
    tab(
        key="tab",
        data={"token": mine.token if mine else None, "question": question, "heard": answer is not None},
        on_token_change=lambda: None,
    )
    # Constant and apart from the canvas, so that the browser receives the library only once.
    st.components.v2.component("egviz_vis", js=_vis_loader())(key="vis")
    st.html(f"<style>{_style()}{_PROJECTOR if mine and mine.projector else ''}</style>")


@cache
def _style() -> str:
    names = ("BLUE", "GREEN", "VERMILLION", "PINK", "GREY")
    colours = "".join(f"--{name.lower()}:{getattr(palette, name)};" for name in names)
    return f":root{{{colours}}}{asset('plots/independence.css')}{asset('ui/style.css')}"


@cache
def _vis_loader() -> str:
    return f"{vis_library()}\nwindow.dispatchEvent(new Event('egviz-vis'));\nexport default () => {{}};\n"
