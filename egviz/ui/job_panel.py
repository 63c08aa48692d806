"""A background job on a page: its place in the queue, its progress, a Stop button and its live charts."""

import time
from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from egviz.errors import counted
from egviz.ui.background import POLL_SECONDS
from egviz.ui.jobs import Job
from egviz.ui.widgets import chart, plain

STOPPED = "Stopped early. "
ENDINGS = {"stopped": STOPPED, "failed": "Cut short. "}
OUTDATED = "Out of date, as the data or the settings have changed. "


def watch(job: Job, draw: Callable[[Job], object] | None = None, key: str = "job") -> None:
    """Call `draw` under the job's status, repeatedly while it is active, and rerun the page when it ends.

    The status shows the `stage` and `fraction` of the job's latest item, if it has them.
    """
    active = job.active

    @st.fragment(run_every=POLL_SECONDS if active else None)
    def panel() -> None:
        if active and not job.active:
            st.rerun()
        with st.container(key=f"{key}-status"):
            if active:
                _status(job, key)
            elif job.message:
                (st.error if job.state == "failed" else st.info)(plain(job.message))
        if draw is not None and job.latest is not None:
            draw(job)

    panel()


def caveat(job: Job, stale: bool) -> str:
    """What a headline must begin with, if the job's results are not the full answer to what is now asked."""
    return OUTDATED * stale + ENDINGS.get("stopped" if job.stopping else job.state, "")


def _stop(job: Job) -> None:
    job.stop()
    # Most jobs end at once, and their result need not wait for the next poll.
    job.wait(POLL_SECONDS)


def _status(job: Job, key: str) -> None:
    if job.stopping:
        text = "Stopping"
    elif (ahead := job.ahead) is not None:
        place = f"{counted(ahead, 'other')} ahead of you" if ahead else "you are next"
        text = f"Waiting for a turn, as the server is busy with other searches: {place}"
    elif job.latest is None:
        text = "Starting"
    else:
        text = f"{getattr(job.latest, 'stage', 'Running')} · {job.seconds:.0f} s"
    fraction = min(getattr(job.latest, "fraction", None) or 0.0, 1.0)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Stop",
            icon=":material/stop:",
            key=f"{key}-stop",
            on_click=_stop,
            args=(job,),
            disabled=job.stopping,
        )
        st.progress(float(fraction), plain(text))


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
