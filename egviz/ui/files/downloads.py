"""A download that is made only when it is asked for."""

from collections.abc import Callable

import streamlit as st

from egviz.ui.widgets import say

_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "json": "application/json",
    "png": "image/png",
    "svg": "image/svg+xml",
}


def download(
    label: str, make: Callable[[], str | bytes], filename: str, primary: bool = False, disabled: bool = False
) -> None:
    st.download_button(
        label,
        make,
        filename,
        _TYPES.get(filename.rpartition(".")[2], "application/octet-stream"),
        key=f"download-{filename.replace('.', '-')}",
        icon=":material/download:",
        type="primary" if primary else "secondary",
        disabled=disabled,
        on_click="ignore",
        width=185,
    )


def explained_download(
    label: str, make: Callable[[], str | bytes], filename: str, purpose: str, **options: bool
) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        download(label, make, filename, **options)
        say(purpose, style="note")
