"""Opening a file or pasted text, and matching its names to the data's."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from egviz.errors import counted, listing
from egviz.families.essential.family import ESSENTIAL
from egviz.formats.graph_file import GraphFile
from egviz.formats.graphs import matrix
from egviz.graphs.conditions import violations
from egviz.graphs.essential import completion
from egviz.plots.marks import PLAIN, Marks, witness
from egviz.ui.files.link import begin
from egviz.ui.navigation import page_of
from egviz.ui.session import change_button, session, update
from egviz.ui.widgets import file_box, picture, plain, say, say_answer, say_note, term
from egviz.workspace.dataset import Upload
from egviz.workspace.history import Step
from egviz.workspace.matching import in_order, likely_matches, matched, unmatched
from egviz.workspace.opening import Kind, Opened, open_file, open_text, sample_network
from egviz.workspace.state import FAMILY_NAMES, Workspace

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


def opening_panel(now: Workspace) -> None:
    file_box(
        "Open a workspace, a graph, a network or background knowledge",
        "open-file",
        _open,
        help="Graphs: DAGitty, Tetrad text, DOT, GraphML, GML, adjacency matrices, arc lists and bnlearn "
        "model strings. Networks: BIF. Knowledge: Tetrad's files. The content tells which it is.",
    )
    with st.expander("Paste a graph or a link instead"), st.form("paste", border=False):
        st.text_area("Text", key="pasted", placeholder="[A][B|A][C|A:B]", label_visibility="collapsed")
        st.form_submit_button("Open the text", on_click=_pasted)
    last: _Last | None = session().kept.get(_LAST)
    if last and last.step is not now.step:
        last = None
    with st.container(key="reading", gap="xsmall"):
        if last:
            say_answer(f"Opened {last.name}")
            say(last.reading)
        _on_screen(now, last)


def _on_screen(now: Workspace, last: _Last | None) -> None:
    graph, found = now.graph, violations(now.graph)
    if undirected := now.step.family is not ESSENTIAL:
        found = []
    essential = completion(graph) if found else None
    if undirected:
        say(f"On screen: {FAMILY_NAMES[now.step.family]}, with {counted(len(graph.edges), 'edge')}.")
    elif not found:
        size = f"{counted(len(graph.nodes), 'vertex', 'vertices')} and {counted(len(graph.edges), 'edge')}"
        say("On screen: an ", term("essential graph"), f" with {size}.")
    elif essential and not graph.lines:
        say("On screen: a DAG. Some of its arrows differ among the DAGs of its class.")
    else:
        say("On screen: not an ", term("essential graph"), f". {found[0]}")
    with st.container(horizontal=True, vertical_alignment="center"):
        if essential:
            label = "Complete to the essential graph"
            change_button(
                "Show its essential graph", lambda w: w.push(essential.with_roles(graph.roles), label)
            )
        if last and last.file and last.file.format == matrix.TITLE:
            st.button(
                "Flip the arrows",
                help="Read the matrix the other way round. The numbers alone cannot tell which is meant.",
                on_click=_open,
                args=(last.name, last.content, not last.file.transposed),
            )
            if matrix.TRIANGULAR in last.file.convention:
                change_button(
                    "Read as lines",
                    lambda w: w.push(graph.skeleton(), "Read the matrix as lines"),
                    help="For a matrix that holds each line of an undirected graph once.",
                )
        if last and last.kind == "network" and now.dataset and now.dataset.title != last.name:
            change_button(
                "Simulate data from it",
                lambda w: sample_network(w, last.name, last.content),
                help="Rows drawn from the network's tables take the place of your uploaded data.",
            )
        st.page_link(page_of("workbench"), label="Go to the workbench", icon=":material/arrow_forward:")
        if essential or graph.roles.exposure:
            st.page_link(
                page_of("ask"), label="Test it, or estimate an effect", icon=":material/arrow_forward:"
            )
    if 0 < len(graph.nodes) <= _MOST_DRAWN:
        plain_marks = Marks(shaded=()) if undirected else PLAIN
        picture(
            now.directed(graph),
            now.positions,
            witness(found[0]) if found and not essential else plain_marks,
            280,
        )


def _pasted() -> None:
    text = st.session_state["pasted"]
    _take("pasted text", text.encode(errors="replace"), lambda now: open_text(now, text))


def _open(name: str, content: bytes, transposed: bool | None = None) -> None:
    _take(name, content, lambda now: open_file(now, name, content, transposed))


def _take(name: str, content: bytes, opener: Callable[[Workspace], Opened]) -> None:
    def change(now: Workspace) -> Workspace:
        after, kind, reading, file = opener(now)
        session().kept[_LAST] = _Last(name, kind, reading, after.step, file, content if file else b"")
        if kind != "workspace":
            return after
        begin(after)
        return now

    update(change)


_MOST_ASKED = 24
_MOST_OFFERED = 500
_DELETE = ""  # which no variable is named


def matching_panel(now: Workspace) -> None:
    names, variables = unmatched(now)
    if not names or now.dataset is None:
        return
    key = *names, now.dataset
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
