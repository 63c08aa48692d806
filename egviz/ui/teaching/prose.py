"""The text of lessons and exercises: paragraphs, tables, questions and their feedback."""

import re
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Literal

import streamlit as st

from egviz.assets import asset
from egviz.teaching.exercises.wording import MARKUP
from egviz.teaching.feedback import Feedback, Options
from egviz.ui.memory import Memory
from egviz.ui.widgets import Html, plain, say, strong, term


def load_style() -> None:
    st.html(f"<style>{asset('ui/teaching/style.css')}</style>")


def unbroken(text: str) -> str:
    """Keep an edge or a statement on one line."""
    return re.sub(r" ([→←–⫫=|]) ", "\u00a0\\1\u00a0", text)


def prose(text: str, style: Literal["answer", "text", "note"] = "text") -> None:
    """Our own text, never a user's. *Stars* are bold; <term> or <words|term> has a glossary definition."""
    parts = MARKUP.split(unbroken(text))
    say(*(_marked(part) if k % 2 else part for k, part in enumerate(parts)), style=style)


def _marked(part: str) -> Html:
    shown, _, name = part[1:-1].partition("|")
    return strong(part[1:-1]) if part[0] == "*" else term(name or shown, shown)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], lit: Iterable[int] = ()) -> None:
    """A small table. Cells are escaped as in `say`, and the rows numbered in `lit` stand out."""

    def cells(tag: str, row: Sequence[str]) -> str:
        return "".join(f"<{tag}>{cell if isinstance(cell, Html) else escape(cell)}</{tag}>" for cell in row)

    lit = set(lit)
    body = "".join(
        f"<tr class={'lit' if k in lit else 'dim'}>{cells('td', r)}</tr>" for k, r in enumerate(rows)
    )
    st.html(f'<table class="eg-table"><tr>{cells("th", heads)}</tr>{body}</table>')


def show_feedback(feedback: Feedback | None) -> Feedback | None:
    """The space is always there, so that a screen reader hears it change."""
    verdict = ""
    if feedback:
        style, word = ("right", "✓ Right.") if feedback.right else ("wrong", "✗ Not yet.")
        verdict = f'<p class="eg-verdict {style}"><b>{word}</b> {escape(unbroken(feedback.reason))}</p>'
    st.html(f'<div role="status">{verdict}</div>')
    return feedback


def multiple_choice(memory: Memory, options: Options, about: object = None) -> Feedback | None:
    return show_feedback(options.get(chosen_option(memory, options, about)))


def chosen_option(memory: Memory, options: Iterable[str], about: object = None) -> str:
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
    return chosen


def checked(memory: Memory, work: object, check: Callable[[], Feedback]) -> Feedback | None:
    """A Check button. Its verdict stands until the `work` changes."""
    if st.button("Check", key="check", type="primary"):
        memory.set("checked", (work,))
    return show_feedback(check() if memory.get("checked", object()) == (work,) else None)
