"""Keep the address bar in step with what a page shows, so that copying it shares the page."""

from collections.abc import Callable, Mapping
from urllib.parse import urlencode

import streamlit as st

from egviz.errors import EgvizError
from egviz.ui.widgets import plain


def follow_address(names: tuple[str, ...], go: Callable[[Mapping[str, str]], object]) -> None:
    """Pass on these parameters if a link brought them. A link that `go` refuses is explained."""
    query = {name: st.query_params[name] for name in names if name in st.query_params}
    with st.container(key="link-fault"):
        if query and query != st.session_state.get("address"):
            try:
                go(query)
            except EgvizError as error:
                st.error(plain(f"That link could not be followed. {error}"), icon=":material/link_off:")


def show_address(query: dict[str, str], what: str) -> None:
    """Write the parameters, and offer the whole link for copying."""
    st.session_state["address"] = query
    if st.query_params.to_dict() != query:
        st.query_params.from_dict(query)
    with st.popover("Link", icon=":material/link:", key="link"):
        st.caption(f"Whoever opens this gets the same {what}, and none of your own work.")
        st.code(f"{st.context.url or ''}?{urlencode(query)}", language=None, wrap_lines=True)
