"""Asking, and saying at once whether the answer is right and why."""

from collections.abc import Callable
from html import escape

import streamlit as st

from egviz.teaching.feedback import Feedback, Options
from egviz.ui.teaching.memory import Memory
from egviz.ui.teaching.prose import unbroken
from egviz.ui.widgets import plain


def show_feedback(feedback: Feedback | None) -> Feedback | None:
    """The space is always there, so that a screen reader hears it change."""
    verdict = ""
    if feedback:
        style, word = ("right", "✓ Right.") if feedback.right else ("wrong", "✗ Not yet.")
        verdict = f'<p class="eg-verdict {style}"><b>{word}</b> {escape(unbroken(feedback.reason))}</p>'
    st.html(f'<div role="status">{verdict}</div>')
    return feedback


def multiple_choice(memory: Memory, options: Options, about: object = None) -> Feedback | None:
    """A button for each option. The answer is forgotten when what the question is `about` changes."""
    asked, chosen = memory.get("answer", (about, ""))
    chosen = chosen if asked == about else ""
    with st.container(horizontal=True, gap="xsmall"):
        for k, label in enumerate(options):
            st.button(
                plain(label),
                key=f"option-{k}",
                type="primary" if label == chosen else "secondary",
                on_click=memory.set,
                args=("answer", (about, label)),
            )
    return show_feedback(options.get(chosen))


def checked(memory: Memory, work: object, check: Callable[[], Feedback]) -> Feedback | None:
    """A Check button. Its verdict stands until the `work` changes."""
    if st.button("Check", key="check", type="primary"):
        memory.set("checked", (work,))
    return show_feedback(check() if memory.get("checked", object()) == (work,) else None)
