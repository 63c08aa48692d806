"""Plain HTML buttons, for what is redrawn at every click. tab.js reports them, in order with the canvas."""

from collections.abc import Callable, Iterable
from functools import partial

from egviz.panels.markup import in_a_row, keyed_button
from egviz.ui.session import Change, choices, session, update
from egviz.ui.tab import receive
from egviz.ui.widgets import Html, html


def button(key: str, action: Callable[[], object] | None, *label: str, look: str = "", **more: str) -> Html:
    """Without an `action` it is disabled. `look` has its classes, and `more` any other attributes."""
    if action:
        receive(key, lambda _: action())
    return keyed_button(key, action, *label, look=look, **more)


def changing(key: str, change: Change, /, *label: str, look: str = "", **more: str) -> Html:
    """A `button` that changes the work."""
    return button(key, partial(update, change), *label, look=look, **more)


def row(*parts: str, look: str = "") -> None:
    html(in_a_row(*parts, look=look))


def open_one(key: str, names: Iterable[str]) -> str:
    """Of `tabs`. It is the first until another is picked."""
    names = list(names)
    picked: str = choices().get(key, "")
    return picked if picked in names else names[0]


def tabs(key: str, names: Iterable[str], look: str = "tab") -> str:
    names = list(names)
    picked, pick = open_one(key, names), partial(_choose, key)
    each = (
        button(
            f"{key}-{k}",
            partial(pick, name),
            name,
            look=look,
            role="tab",
            aria_selected=str(name == picked).lower(),
        )
        for k, name in enumerate(names)
    )
    html(f'<div class="eg-row eg-{look}s" role="tablist">{"".join(each)}</div>')
    return picked


def _choose(key: str, name: str) -> None:
    choices()[key], session().notice = name, ""
