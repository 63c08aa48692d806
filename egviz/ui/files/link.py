"""Follow a share link, and keep whatever work it or a workspace file takes the place of."""

import streamlit as st

from egviz.ui.session import session, updated
from egviz.workspace.state import Workspace

PARAMETER = "share"
SET_ASIDE = "set-aside"


def follow_link() -> None:
    """Runs before every page. The address is then cleared, so that a refresh loses nothing."""
    token = st.query_params.get(PARAMETER)
    if token is None:
        return
    from egviz.workspace.link import parse_token  # kept off the first screen's path

    del st.query_params[PARAMETER]
    before = session().workspace
    if updated(lambda _: parse_token(token)) and set_aside(before):
        st.toast("The link's graph is on screen. Your earlier work waits under Open and save.")


def set_aside(replaced: Workspace) -> bool:
    """Keep a workspace that had work in it, and say whether it had."""
    worked = bool(len(replaced.history.steps) > 1 or replaced.upload or replaced.searches)
    if worked:
        session().kept[SET_ASIDE] = replaced
    return worked
