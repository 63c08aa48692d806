"""The editor of background knowledge."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from egviz.errors import listing
from egviz.formats.knowledge import knowledge_text, parse_knowledge
from egviz.graphs.knowledge import Knowledge
from egviz.ui.session import bound, update, workspace
from egviz.ui.widgets import file_box, plain, say_note
from egviz.workspace.dataset import Dataset
from egviz.workspace.state import Workspace

_RULES = {
    "required": ("must point to", "{} → {} is required"),
    "forbidden": ("must not point to", "{} → {} is forbidden"),
    "forbidden_adjacencies": ("must not be adjacent to", "{} and {} are not adjacent"),
}
_MOST_RULES_SHOWN = 30


def knowledge_editor(dataset: Dataset) -> None:
    names = dataset.names
    known, shown = (
        workspace().step.chosen.knowledge or Knowledge(),
        workspace().settings.knowledge or Knowledge(),
    )
    hidden = [name for name in known.variables if name in dataset.left_out]
    with st.container(border=True, key="knowledge"):
        say_note(
            "A model is allowed if one of its DAGs obeys all of this.",
            f" What you said of {listing(hidden)} waits until it is back in use." * bool(hidden),
        )
        tiers, rules, file = st.columns([4, 5, 3], gap="medium")
        with tiers.container(gap="xsmall"):
            _tiers(known, names, hidden)
        with rules.container(gap="xsmall"):
            _rules(shown, names)
        with file.container(gap="xsmall"):
            _file(shown, names)


def _edited(now: Workspace, edit: Callable[[Knowledge], dict[str, Any]]) -> Workspace:
    known = now.step.chosen.knowledge or Knowledge()
    return now.with_settings(knowledge=Knowledge(**dict(known) | edit(known)) or None)


def _edit(edit: Callable[[Knowledge], dict[str, Any]]) -> None:
    update(partial(_edited, edit=edit))


def _tiers(known: Knowledge, names: Sequence[str], hidden: Sequence[str]) -> None:
    def fill(k: int, now: Workspace, chosen: list[str]) -> Workspace:
        # A variable put in one tier leaves the others.
        tiers = [[name for name in tier if name not in chosen] for tier in (*known.tiers, ())]
        tiers[k] = [*chosen, *(name for name in tiers[k] if name in hidden)]
        used = [j for j, tier in enumerate(tiers) if tier]
        closed = [used.index(j) for j in known.closed_tiers if j in used]
        return _edited(now, lambda _: {"tiers": [tiers[j] for j in used], "closed_tiers": closed})

    def close(k: int, now: Workspace, closed: bool) -> Workspace:
        others = set(known.closed_tiers) - {k}
        return _edited(now, lambda _: {"closed_tiers": sorted(others | {k} if closed else others)})

    for k, whole in enumerate((*known.tiers, ())):
        tier = [name for name in whole if name not in hidden]
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            st.multiselect(
                f"Tier {k + 1}" + (", the earliest" if k == 0 else ""),
                dict.fromkeys([*names, *tier]),
                help="No arrow points to an earlier tier. A variable in no tier is free." if k == 0 else None,
                placeholder="Choose variables",
                **bound(f"tier-{k}", tier, partial(fill, k)),
            )
            if tier:
                closed = bound(f"tier-{k}-closed", k in known.closed_tiers, partial(close, k))
                st.checkbox("No edges inside", **closed)


def _rules(known: Knowledge, names: Sequence[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"):
        a = st.selectbox("A rule", names, key="rule-a")
        kind = st.selectbox(
            "Relation",
            _RULES,
            format_func=lambda k: _RULES[k][0],
            key="rule-kind",
            label_visibility="hidden",
            width=215,
        )
        b = st.selectbox(
            "Other variable", names, index=min(1, len(names) - 1), key="rule-b", label_visibility="hidden"
        )

        def add(old: Knowledge) -> dict[str, Any]:
            return {kind: tuple(dict.fromkeys([*getattr(old, kind), (a, b)]))}

        st.button("Add", key="rule-add", on_click=_edit, args=(add,))
    listed = [(kind, pair) for kind in _RULES for pair in dict.fromkeys(getattr(known, kind))]
    with st.container(horizontal=True, gap="xsmall"):
        for i, (rule, pair) in enumerate(listed[:_MOST_RULES_SHOWN]):
            st.button(
                plain(_RULES[rule][1].format(*pair)),
                icon=":material/close:",
                key=f"rule-{i}",
                size="small",
                on_click=_edit,
                args=(partial(_without, rule, pair),),
            )
    if len(listed) > _MOST_RULES_SHOWN:
        say_note(f"and {len(listed) - _MOST_RULES_SHOWN:,} more, which the saved file lists")
    st.number_input(
        "Most parents of any variable",
        0,
        max(len(names), known.max_parents or 0),
        value=None,
        placeholder="no limit",
        width=220,
        **bound("max-parents", known.max_parents, lambda now, n: _edited(now, lambda _: {"max_parents": n})),
    )


def _without(kind: str, pair: tuple[str, str], known: Knowledge) -> dict[str, Any]:
    return {kind: [other for other in getattr(known, kind) if other != pair]}


def _file(known: Knowledge, names: Sequence[str]) -> None:
    def read(content: bytes, now: Workspace) -> Workspace:
        found = parse_knowledge(content, names)
        found.check(names)
        return now.with_settings(knowledge=found or None)

    label = "Or a Tetrad knowledge file"
    file_box(label, "knowledge-file", lambda _, content: update(partial(read, content)), max_upload_size=5)
    with st.container(horizontal=True):
        st.download_button(
            "Save", partial(knowledge_text, known), "knowledge.txt", disabled=not known, on_click="ignore"
        )
        st.button(
            "Clear",
            key="knowledge-clear",
            disabled=not known,
            on_click=_edit,
            args=(lambda _: dict(Knowledge()),),
        )
