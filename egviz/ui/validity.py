"""Theorem 1 as a checklist."""

from collections.abc import Sequence

import streamlit as st

from egviz.graphs.conditions import CONDITIONS, Violation
from egviz.ui.widgets import say, term

_TERMS = {1: "semi-directed cycle", 2: "chordal", 3: "flag", 4: "strongly protected"}


def checklist(found: Sequence[Violation], explain: bool = True) -> None:
    """The four conditions, and a sentence on the first violation, whose witness the caller lights up."""
    broken = {violation.condition for violation in found}
    items = "".join(
        ('<li class="broken">✗ ' if k in broken else "<li>✓ ") + f"{term(_TERMS[k], name)}</li>"
        for k, name in CONDITIONS.items()
    )
    st.html(f'<ul class="eg-checks" aria-label="The four conditions of Theorem 1">{items}</ul>')
    if found and explain:
        say(str(found[0]), f" ({len(found) - 1} more to fix.)" if len(found) > 1 else "", style="witness")
