"""Widgets made from the library's declarations of settings and options."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from egviz.checked import Option
from egviz.ui.session import bound, remembered, workspace
from egviz.ui.widgets import plain

_LARGEST = 2**53 - 1  # that a browser can count to


def setting_control(option: Option, key: str, names: Sequence[str] = (), usual: Any = "") -> None:
    """A setting belongs to the workspace. The `usual` value shows while it is left empty."""
    value = getattr(workspace().settings, option.name)
    shown = list(value) if option.kind is tuple else value
    binding = bound(key, shown, lambda now, picked: now.with_settings(**{option.name: picked}))
    _control(option, names, binding, usual)


def option_control(option: Option, key: str, default: Any) -> Any:
    """An option belongs to its page. It is None while it is left at the `default` that suits the family."""
    number = option.kind in (int, float)
    picked = _control(
        option, (), remembered(key, None if number else default), "" if default is None else default
    )
    return None if picked == default else picked


def _control(option: Option, names: Sequence[str], binding: dict[str, Any], usual: Any = "") -> Any:
    label, binding = plain(option.title), binding | {"help": plain(option.help) or None}
    if option.labels:
        show = lambda value: plain(option.labels[value])  # noqa: E731
        return st.radio(label, option.labels, format_func=show, horizontal=True, **binding)
    if option.kind is bool:
        return st.toggle(label, **binding)
    if option.kind is tuple:
        return st.multiselect(label, names, accept_new_options=not option.variables, **binding)
    if option.kind not in (int, float):
        if option.variables:
            return st.selectbox(label, names, None, **binding)
        return st.text_input(label, **binding)
    bounds, kind = option.bounds, option.kind
    low, high = bounds.get("ge", bounds.get("gt")), bounds.get("le", bounds.get("lt", _LARGEST))
    # Only a box that starts empty can be cleared again.
    empty: dict[str, Any] = {"value": None} if usual != "" or option.default is None else {}
    return st.number_input(
        label,
        None if low is None else kind(low),
        kind(high),
        step=kind(1) if high > 1 else high / 10,
        format="%g" if kind is float else "%d",
        placeholder=f"{usual:g}" if usual != "" else "default",
        width=190,
        **empty,
        **binding,
    )
