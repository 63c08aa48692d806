"""Say which variable each unknown name stands for."""

import streamlit as st

from egviz.errors import counted, listing
from egviz.ui.session import session, update
from egviz.ui.widgets import plain, say
from egviz.workspace.dataset import Upload
from egviz.workspace.matching import in_order, likely_matches, matched, unmatched
from egviz.workspace.state import Workspace

_MOST_ASKED = 24
_MOST_OFFERED = 500
_DELETE = ""  # which no variable is named


def matching_panel(now: Workspace) -> None:
    names, variables = unmatched(now)
    if not names or now.dataset is None:
        return
    key = tuple(names), now.dataset.fingerprint
    proposed = session().memo("matches", key, lambda: likely_matches(names, variables))
    own = isinstance(now.dataset.source, Upload)
    if not proposed and not own:
        say(
            f"The data has no variable named {listing(names, 4)}. Upload yours, or choose a sample.",
            style="note",
        )
    title = f"Match {counted(len(names), 'name')} to the data's variables"
    asked = names[:_MOST_ASKED]
    offered = list(dict.fromkeys([*variables[:_MOST_OFFERED], *proposed.values(), _DELETE]))
    keys = {name: f"match-{hash((key, name)):x}" for name in asked}

    def apply() -> None:
        picked = {name: st.session_state[keys[name]] for name in asked}
        update(lambda w: matched(w, {old: new or None for old, new in picked.items() if new is not None}))

    with (
        st.expander(title, expanded=bool(proposed or in_order(now)) or (own and len(names) <= 8)),
        st.form("matching", border=False),
    ):
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom"):
            for name in asked:
                st.selectbox(
                    plain(name),
                    offered,
                    index=offered.index(proposed[name]) if name in proposed else None,
                    format_func=lambda variable: variable or "(delete it)",
                    placeholder="No change",
                    accept_new_options=len(variables) > _MOST_OFFERED,
                    key=keys[name],
                    width=140,
                )
        if len(names) > len(asked):
            say(f"The other {len(names) - len(asked):,} follow once these are matched.", style="note")
        with st.container(horizontal=True):
            st.form_submit_button("Use these names", type="primary", on_click=apply)
            if ordered := in_order(now):
                st.form_submit_button(
                    "Match by position",
                    help="The first vertex is the first variable, and so on, as in a matrix without labels.",
                    on_click=update,
                    args=(lambda w: matched(w, ordered),),
                )
