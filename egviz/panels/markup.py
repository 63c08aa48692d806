"""Paragraphs, terms and buttons. Users' text goes through them, and stays text."""

import tomllib
from functools import partial
from html import escape
from typing import Literal

from egviz.assets import asset
from egviz.plots import palette
from egviz.scores.estimate import Estimate

GLOSSARY = {name: " ".join(text.split()) for name, text in tomllib.loads(asset("ui/glossary.toml")).items()}
COLOURS = "".join(
    f"--{name.lower()}:{getattr(palette, name)};" for name in ("BLUE", "GREEN", "VERMILLION", "PINK", "GREY")
)
"""The variables that style.css reads."""
Style = Literal["answer", "text", "note", "witness"]


class Html(str):
    """Markup of our own, which `joined` does not escape."""


def joined(*parts: str) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts))


def term(name: str, shown: str | None = None) -> Html:
    """A word or symbol whose definition is one hover away."""
    return Html(f'<abbr title="{escape(GLOSSARY[name])}">{escape(shown or name)}</abbr>')


def strong(text: str) -> Html:
    return Html(f"<b>{escape(text)}</b>")


def paragraph(*parts: str, style: Style = "text") -> Html:
    """From plain strings and `term`s or `strong`s."""
    return Html(f'<p class="eg-{style}">{joined(*parts)}</p>')


answer = partial(paragraph, style="answer")
note = partial(paragraph, style="note")
fault = partial(paragraph, style="witness")


def figure(found: Estimate, sign: str = "", digits: int = 4) -> str:
    return found.figure(f"{sign}z,", digits).replace("-", "−")


def keyed_button(key: str, enabled: object, *label: str, look: str = "", **more: str) -> Html:
    """The page reports a press by its `key`. `look` has its classes, and `more` any other attributes."""
    others = "".join(f' {name.replace("_", "-")}="{escape(value)}"' for name, value in more.items())
    tag = f'<button class="eg-button {look}" data-send="{key}"{others}{"" if enabled else " disabled"}>'
    return Html(f"{tag}{joined(*label)}</button>")


def in_a_row(*parts: str, look: str = "") -> Html:
    return Html(f'<div class="eg-row {look}">{joined(*parts)}</div>')
