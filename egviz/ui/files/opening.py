"""Opening a file or pasted text, and matching its names to the data's."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from egviz.errors import counted, listing
from egviz.formats.graph_file import GraphFile
from egviz.formats.graphs import matrix
from egviz.graphs.conditions import violations
from egviz.graphs.essential import completion
from egviz.plots.marks import PLAIN, witness
from egviz.ui.files.link import SET_ASIDE, set_aside
from egviz.ui.navigation import page_of
from egviz.ui.session import change_button, session, update
from egviz.ui.widgets import picture, plain, say, say_answer, say_note, term
from egviz.workspace.dataset import Upload
from egviz.workspace.matching import in_order, likely_matches, matched, unmatched
from egviz.workspace.opening import Kind, Opened, open_file, open_text, sample_network
from egviz.workspace.state import Step, Workspace

_LAST = "last-opened"
_MOST_DRAWN = 150


class _Last(NamedTuple):
    """The last thing opened, which is described for as long as its step is on screen."""

    name: str
    kind: Kind
    reading: str
    step: Step
    file: GraphFile | None
    content: bytes
    transposed: bool


def opening_panel(now: Workspace) -> None:
    # A new key empties the box, so that the same file can be opened again.
    key = f"open-file-{st.session_state.get('files-opened', 0)}"
    with st.container(key="open-file"):
        st.file_uploader(
            "Open a workspace, a graph, a network or background knowledge",
            key=key,
            on_change=_uploaded,
            args=(key,),
            help="Graphs: DAGitty, Tetrad text, DOT, GraphML, adjacency matrices, arc lists and bnlearn "
            "model strings. Networks: BIF. Knowledge: Tetrad's files. The content tells which it is.",
        )
    with st.expander("Paste a graph or a link instead"), st.form("paste", border=False):
        st.text_area("Text", key="pasted", placeholder="[A][B|A][C|A:B]", label_visibility="collapsed")
        st.form_submit_button("Open the text", on_click=_pasted)
    last: _Last | None = session().kept.get(_LAST)
    if last and last.step != now.history.current:
        last = None
    with st.container(key="reading", gap="xsmall"):
        if last:
            say_answer(f"Opened {last.name}")
            say(last.reading)
        _on_screen(now, last)


def _on_screen(now: Workspace, last: _Last | None) -> None:
    graph, found = now.graph, violations(now.graph)
    if loglinear := now.history.current.generators is not None:
        found = []
    essential = completion(graph) if found else None
    if loglinear:
        say("On screen: the graph of a ", term("hierarchical model", "log-linear model"), ".")
    elif not found:
        size = f"{counted(len(graph.nodes), 'vertex', 'vertices')} and {counted(len(graph.edges), 'edge')}"
        say("On screen: an ", term("essential graph"), f" with {size}.")
    elif essential and not graph.lines:
        say("On screen: a DAG. Some of its arrows differ among the DAGs of its class.")
    else:
        say("On screen: not an ", term("essential graph"), f". {found[0]}")
    with st.container(horizontal=True, vertical_alignment="center"):
        if essential:
            step = Step(essential, "Complete to the essential graph")
            change_button("Show its essential graph", lambda w: w.push(step), type="primary")
        if last and last.file and last.file.format == matrix.TITLE:
            st.button(
                "Flip the arrows",
                help="Read the matrix the other way round. The numbers alone cannot tell which is meant.",
                on_click=_open,
                args=(last.name, last.content, not last.transposed),
            )
        if last and last.kind == "network" and now.dataset and now.dataset.title != last.name:
            change_button(
                "Simulate data from it",
                lambda w: _sampled(w, last),
                help="Rows drawn from the network's tables take the place of your uploaded data.",
            )
        if SET_ASIDE in session().kept:
            change_button("Back to the earlier work", _swapped, icon=":material/history:")
        path, where = ("loglinear", "Log-linear page") if loglinear else ("workbench", "workbench")
        st.page_link(page_of(path), label=f"Go to the {where}", icon=":material/arrow_forward:")
    if 0 < len(graph.nodes) <= _MOST_DRAWN:
        picture(graph, now.positions, witness(found[0]) if found and not essential else PLAIN, height=320)


def _uploaded(key: str) -> None:
    if file := st.session_state[key]:
        st.session_state["files-opened"] = st.session_state.get("files-opened", 0) + 1
        _open(file.name, file.getvalue())


def _pasted() -> None:
    text = st.session_state["pasted"]
    _take("pasted text", text.encode(errors="replace"), False, lambda now: open_text(now, text))


def _open(name: str, content: bytes, transposed: bool = False) -> None:
    _take(name, content, transposed, lambda now: open_file(now, name, content, transposed))


def _take(name: str, content: bytes, transposed: bool, opener: Callable[[Workspace], Opened]) -> None:
    def change(now: Workspace) -> Workspace:
        after, kind, reading, file = opener(now)
        if kind == "workspace":
            set_aside(now)
        session().kept[_LAST] = _Last(
            name, kind, reading, after.history.current, file, content if file else b"", transposed
        )
        return after

    update(change)


def _sampled(now: Workspace, last: _Last) -> Workspace:
    sampled = sample_network(now, last.name, last.content)
    set_aside(now)
    return sampled


def _swapped(now: Workspace) -> Workspace:
    earlier: Workspace = session().kept.pop(SET_ASIDE, now)
    session().kept.pop(_LAST, None)
    set_aside(now)
    return earlier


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
        say_note(f"The data has no variable named {listing(names, 4)}. Upload yours, or choose a sample.")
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
            say_note(f"The other {len(names) - len(asked):,} follow once these are matched.")
        with st.container(horizontal=True):
            st.form_submit_button("Use these names", type="primary", on_click=apply)
            if ordered := in_order(now):
                st.form_submit_button(
                    "Match by position",
                    help="The first vertex is the first variable, and so on, as in a matrix without labels.",
                    on_click=update,
                    args=(lambda w: matched(w, ordered),),
                )
