"""What the visitor has chosen on a page, kept so that it outlives a refresh, and named in the address."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar, cast
from urllib.parse import urlencode

import streamlit as st

from egviz.errors import EgvizError
from egviz.ui.session import remembered, session
from egviz.ui.widgets import plain

T = TypeVar("T")


class Memory:
    """Values by name, and widgets that show them. All are forgotten when what they are `about` changes."""

    def __init__(self, page: str, about: object = None) -> None:
        self.page = page
        if session().kept.get(page, (None, None))[0] != (about,):
            session().kept[page] = (about,), {}
        self._values: dict[str, Any] = session().kept[page][1]

    def key(self, name: str) -> str:
        return f"{self.page}-{name}"

    def get(self, name: str, default: T) -> T:
        return cast(T, self._values.setdefault(self.key(name), default))

    def set(self, name: str, value: object) -> None:
        self._values[self.key(name)] = value

    def widget(self, name: str, default: object, **options: Any) -> dict[str, Any]:
        """Arguments that tie a widget to a value."""
        return remembered(self.key(name), self.get(name, default), None, self._values, **options)

    def pick(
        self,
        name: str,
        label: str,
        options: Iterable[T],
        default: T | None = None,
        show: Callable[[T], str] = str,
        labelled: bool = True,
    ) -> T:
        """One of a row of options: at first `default`, or else the first."""
        options = list(options)
        first = default if default in options and default is not None else options[0]
        if self.get(name, first) not in options:
            self.set(name, first)
        st.segmented_control(
            label,
            options,
            format_func=show,
            required=True,
            label_visibility="visible" if labelled else "collapsed",
            **self.widget(name, first, labels=list(map(show, options))),
        )
        return self.get(name, first)

    def stepper(self, name: str, last: int, about: object = None, first: int = 0) -> int:
        """Back and forward through steps 0 to `last`. It returns to `first` when `about` changes."""
        if self.get(f"{name}-about", about) != about or self.get(name, first) > last:
            self.set(name, first)
            self.set(f"{name}-about", about)
        at = self.get(name, 0)

        def go(by: int) -> None:
            self.set(name, min(max(self.get(name, 0) + by, 0), last))

        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            st.button("Back", key=self.key(f"{name}-back"), disabled=at == 0, on_click=go, args=(-1,))
            st.button(
                "Step",
                key=self.key(f"{name}-on"),
                type="primary",
                disabled=at == last,
                on_click=go,
                args=(1,),
            )
            if last:
                st.slider("Step number", 0, last, label_visibility="collapsed", **self.widget(name, 0))
        return at


def clicker(name: str, at: int, last: int, go: Callable[[int], None]) -> None:
    """Previous and Next through screens 0 to `last`, with the keys of a slide clicker."""
    for label, shortcut, to in (("Previous", "PageUp", at - 1), ("Next", "PageDown", at + 1)):
        turn = partial(go, min(max(to, 0), last))
        st.button(
            label, f"{name}-{label.lower()}", on_click=turn, disabled=not 0 <= to <= last, shortcut=shortcut
        )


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

    def show(self, query: dict[str, str], what: str, offer: bool = True) -> None:
        """Write the parameters, and `offer` the whole link for copying."""
        # The explanation stays for as long as the page shows what took the link's place.
        if self._fault or query != st.session_state.get("address"):
            st.session_state.update({"address": query, "address-fault": self._fault})
        if fault := st.session_state["address-fault"]:
            self._alert.error(plain(fault), icon=":material/link_off:")
        if st.query_params.to_dict() != query:
            st.query_params.from_dict(query)
        if not offer:
            return
        with st.popover("Link", icon=":material/link:", key="link"):
            st.caption(f"Whoever opens this gets the same {what}, and none of your own work.")
            st.code(f"{st.context.url or ''}?{urlencode(query)}", language=None, wrap_lines=True)
