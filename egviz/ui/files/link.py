"""Follow a share link, and open other work without touching what is on screen."""

import streamlit as st

from egviz.errors import EgvizError
from egviz.ui.session import SESSIONS, session, turn_to
from egviz.workspace.state import Workspace

PARAMETER = "share"


def follow_link() -> None:
    """Runs before every page. The address is then cleared, so that a refresh loses nothing."""
    token = st.query_params.get(PARAMETER)
    if token is None:
        return
    from egviz.workspace.link import parse_token  # kept off the first screen's path

    try:
        begin(parse_token(token))
    except EgvizError as error:
        session().notice = str(error)
    del st.query_params[PARAMETER]
    st.rerun()  # the tab has yet to hear which work is now its own


def begin(workspace: Workspace | None = None) -> None:
    """Other work, or a fresh start."""
    before = session()
    turn_to(SESSIONS.begin(before.browser, workspace))
    if before.changed:
        searching = " Its search will stop, and keep what it has found." * any(
            j.active for j in before.jobs.values()
        )
        session().news = f"Your earlier work is under Open and save, in Recent work.{searching}"
