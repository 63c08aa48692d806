"""A chart that changes while it is being watched."""

import time
from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from egviz.ui.widgets import chart

REDRAW_SECONDS = 0.9


def live_chart(build: Callable[[], go.Figure], key: str, live: bool = True) -> None:
    """Streamlit blanks a chart whenever its figure changes. So each new figure is laid over the last one."""
    if not live:
        st.session_state.pop(f"{key}:layers", None)
        chart(build(), key)
        return
    layers, top, due = st.session_state.get(f"{key}:layers", ({}, 1, 0.0))
    if time.monotonic() >= due:
        top = 1 - top
        layers[top] = build()
        st.session_state[f"{key}:layers"] = layers, top, time.monotonic() + REDRAW_SECONDS
    with st.container(key=key, gap=None):
        for layer, figure in layers.items():
            chart(figure, f"{key}-{layer}")
    st.html(
        f"<style>.st-key-{key} {{ display: grid; grid-template-columns: minmax(0, 1fr) }}"
        f".st-key-{key} > * {{ grid-area: 1 / 1 }} .st-key-{key}-{top} {{ z-index: 1 }}</style>"
    )
