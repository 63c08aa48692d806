"""Choose an exercise, or arrive at one by its link."""

import secrets

import streamlit as st

from egviz.teaching.exercises.catalogue import (
    MAX_SEED,
    VERTICES,
    Assignment,
)
from egviz.teaching.exercises.wording import TITLES
from egviz.ui.data_bar import projector_toggle
from egviz.ui.exercises.desk import Desk
from egviz.ui.exercises.stage import show_exercise
from egviz.ui.memory import Address, Memory
from egviz.ui.teaching.prose import load_style

_FIELDS = ("kind", "vertices", "seed")


def page() -> None:
    load_style()
    memory, first = Memory("exercises"), Assignment()

    def assign(assignment: Assignment) -> None:
        for name in _FIELDS:
            memory.set(name, getattr(assignment, name))

    address = Address(_FIELDS, lambda query: assign(Assignment.from_query(query)))
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with bar:
        st.selectbox(
            "Exercise",
            TITLES,
            format_func=TITLES.__getitem__,
            label_visibility="collapsed",
            width=300,
            **memory.widget("kind", first.kind),
        )
        vertices = memory.pick("vertices", "Vertices", VERTICES, show="{} vertices".format, labelled=False)
        st.caption("Seed", width="content")
        seed = st.number_input(
            "Seed", 0, MAX_SEED, label_visibility="collapsed", width=130, **memory.widget("seed", first.seed)
        )
        st.button(
            "Another",
            icon=":material/casino:",
            on_click=lambda: memory.set("seed", secrets.randbelow(MAX_SEED + 1)),
        )
        st.space("stretch")
    assignment = Assignment(memory.get("kind", first.kind), vertices, seed)
    handover = show_exercise(Desk(f"exercise-{assignment.kind}", assignment, assignment.exercise))
    with bar:
        handover.button("From an exercise")
        address.show(assignment.query, "exercise")
        projector_toggle()
