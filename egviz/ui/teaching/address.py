"""Keep the address bar in step with what a page shows, so that copying it shares the page."""

from collections.abc import Callable, Mapping
from urllib.parse import urlencode

import streamlit as st

from egviz.errors import EgvizError
from egviz.ui.widgets import plain


class Address:
    """Passes the parameters `names` to `go` if a link brought them. A link that `go` refuses is explained."""

    def __init__(self, names: tuple[str, ...], go: Callable[[Mapping[str, str]], object]) -> None:
        self._alert, self._fault = st.container(), ""
        query = {name: st.query_params[name] for name in names if name in st.query_params}
        if query and query != st.session_state.get("address"):
            try:
                go(query)
            except EgvizError as error:
                self._fault = f"That link could not be followed. {error}"

    def show(self, query: dict[str, str], what: str) -> None:
        """Write the parameters, and offer the whole link for copying."""
        # The explanation stays for as long as the page shows what took the link's place.
        if self._fault or query != st.session_state.get("address"):
            st.session_state.update({"address": query, "address-fault": self._fault})
        if fault := st.session_state["address-fault"]:
            self._alert.error(plain(fault), icon=":material/link_off:")
        if st.query_params.to_dict() != query:
            st.query_params.from_dict(query)
        with st.popover("Link", icon=":material/link:", key="link"):
            st.caption(f"Whoever opens this gets the same {what}, and none of your own work.")
            st.code(f"{st.context.url or ''}?{urlencode(query)}", language=None, wrap_lines=True)
