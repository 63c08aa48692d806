"""The page's link with its tab (tab.js): which work is the tab's, the edits that it sends, and saving."""

import json
import secrets
import time
from collections.abc import Callable
from html import escape

import streamlit as st

from egviz.assets import asset
from egviz.runtime.turns import Turns
from egviz.ui.session import SESSIONS, attach, holder, session
from egviz.ui.sessions import Session
from egviz.ui.widgets import plain
from egviz.workspace.edits import Edit, apply_edit

COOKIE = "egviz-browser"
WORKSPACE = "workspace"
"""Where the edits of the work itself are sent."""


def connect() -> None:
    """Find the visitor's session, and take in its edits. A browser that has been here is first asked."""
    sent, known = st.session_state.get("tab", {}), st.context.cookies.get(COOKIE)
    known = known if isinstance(known, str) and len(known) >= 32 else None
    secret = st.session_state.setdefault("secret", known or secrets.token_hex(24))
    # A tab that reconnects resends its old answer and edits, so they are addressed to one connection.
    claim = (sent.get("claim") or {}).get(holder())
    if claim is not None or "session" in st.session_state or not known:
        attach(secret, *map(str, (claim or ())[:2]))
    mine: Session | None = st.session_state.get("session")
    path = (
        f"/{st.get_option('server.baseUrlPath').strip('/')}"  # other apps on the host must not get the secret
    )
    data = {"cookie": f"{COOKIE}={secret}; path={path}", "holder": holder(), "token": mine and mine.token}
    confirmed = mine and _received(mine)
    tab = st.components.v2.component("egviz_tab", js=asset("ui/tab.js"))
    tab(
        key="tab",
        data=data | {"confirmed": confirmed},
        on_claim_change=lambda: None,
        on_outbox_change=lambda: None,
    )


_TURNS = Turns(0.1)
_LIVE = """export default ({ data, setStateValue }) => {
  window.egvizTab?.redrawn(data, setStateValue);
};
"""


def live(draw: Callable[[], object], frame: Callable[[], object]) -> None:
    """The last part of a page. An edit redraws it alone, unless it changes what the `frame` above shows."""

    def around() -> object:
        mine = session()
        return mine, mine.holder, mine.notice, mine.problem, frame()

    drawn, told = around(), session().news

    @st.fragment
    @_TURNS.taken()
    def part() -> None:
        mine = session()
        confirmed = _received(mine) if mine.holder == holder() else {}
        if around() != drawn or mine.news not in ("", told):
            st.rerun()
        data = json.dumps({"confirmed": confirmed, "unsaved": mine.unsaved, "run": run_name()})
        st.components.v2.component("egviz_live", js=_LIVE)(
            key="live", data=data, on_outbox_change=lambda: None
        )
        draw()
        end_run()

    part()


def _received(mine: Session) -> dict[str, int]:
    """Streamlit loses one-off events during a rerun, so a tab resends its edits until they are confirmed."""
    with mine.lock:
        confirmed: dict[str, int] = mine.kept.setdefault("confirmed", {})
        outboxes = (st.session_state.get(key, {}).get("outbox") or {} for key in ("tab", "live"))
        for page, edits in (sent for outbox in outboxes for sent in outbox.get(holder(), {}).items()):
            for edit in (edit for edit in edits if edit["serial"] > confirmed.get(page, 0)):
                confirmed[page], mine.kept["vis"] = edit["serial"], edit.get("vis") and mine.holder
                if edit["target"] == WORKSPACE:
                    _edit(mine, edit)
                elif receiver := mine.kept.get("receivers", {}).get(edit["target"]):
                    receiver(edit)
        return dict(list(confirmed.items())[-4:])


def _edit(mine: Session, edit: Edit) -> None:
    if not mine.update(lambda now: apply_edit(now, edit)) and edit["action"] == "text":
        mine.kept["refused-text"] = mine.workspace.history, edit["text"]


def refused_text() -> str | None:
    """What was typed and refused stays in its box, until the work moves on."""
    history, text = session().kept.get("refused-text", (None, None))
    return text if history is session().workspace.history else None


def receive(name: str, receiver: Callable[[Edit], object]) -> None:
    """Have the edits that are sent to `name` passed on, in order and once each."""
    session().kept.setdefault("receivers", {})[name] = receiver


def vis_loaded() -> bool:
    """Whether the tab has said that it has the canvas's library."""
    return session().kept.get("vis") == holder() if "session" in st.session_state else False


def run_name() -> str:
    """It changes with each run that reaches the end of the page, and the tab waits for that."""
    return f"{holder()}-{st.session_state.get('runs', 0)}"


def end_run() -> None:
    st.html(f'<span data-run="{run_name()}"></span>')
    st.session_state["runs"] = st.session_state.get("runs", 0) + 1


def whereabouts() -> str:
    """Where work is kept, in a sentence or two."""
    if SESSIONS.room:
        return (
            "Your drawings and lesson progress are saved on the server, for this browser alone. Files that "
            "you upload are only in its memory, so download a workspace file to keep them."
        )
    folder = session().browser.store.root
    return f"Your work and its data are saved as you go, for this browser alone, in {folder}."


_ASKING = """export default ({ setStateValue }) => {
  window.egvizAskSaving = () => setStateValue("asked", Date.now());
};
"""


@st.fragment
def saving(title: str) -> None:
    """Whether the work is safe. Saving ends after the page is drawn, so the tab asks again."""
    mine = session()
    state = "Not saved" if mine.problem else "Saving" if mine.unsaved else "Saved" if mine.changed else ""
    words = state + ", but not your file" * (
        state == "Saved" and mine.browser.store.withholds(mine.workspace)
    )
    st.html(
        # The tab writes "Saving" over this after an edit, so it must be new each time.
        f'<p class="eg-title" data-saving="{state}" data-at="{time.monotonic()}">'
        f'<small title="{escape(whereabouts())}">{words}</small> '
        # The navigation bar does not show which page of a menu is open.
        f"<span><i>egviz · </i><b>{title}</b></span></p>"
    )
    st.components.v2.component("egviz_saving", js=_ASKING)(key="check-saving", on_asked_change=lambda: None)
    if mine.problem:
        st.error(
            plain(f"Your latest work is not saved: {mine.problem}. Download it under Open and save."),
            icon=":material/sync_problem:",
        )
