"""Markov equivalence, and the essential graph as the union of a class."""

import streamlit as st

from egviz.errors import counted
from egviz.graphs.figure1 import FIGURE_1_POSITIONS
from egviz.graphs.text import parse_graph
from egviz.plots.marks import PLAIN
from egviz.teaching.validity import check_source, equivalent_dags, forced_arrow_options, same_class, union_of
from egviz.ui.lessons.slide import Slide
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import prose
from egviz.ui.teaching.sketch import Sketch
from egviz.ui.widgets import picture, say, say_note, strong

TITLE = "Markov equivalence"

START = parse_graph("a -> {b c}; {b c} -> d -> e")
WIDER = parse_graph("a -> b -> c; a -> d; {c d} -> e -> f")
WIDER_POSITIONS = {
    "a": (0, 65),
    "b": (20, -65),
    "c": (140, -65),
    "d": (140, 65),
    "e": (240, 0),
    "f": (360, 0),
}
GALLERY = 4


def reversing(slide: Slide) -> Handover:
    slide.explain(
        "Different DAGs can say the same thing",
        "A <DAG> is a list of <independences|⫫> in disguise. Both a → b → c and a ← b → c say only that a "
        "and c are independent once b is known, so no data can tell them apart. They are <Markov "
        "equivalent>, and belong to one *class*.",
        "a → b ← c is different: a and c are independent until b is known. That shape is an <immorality>. "
        "Two DAGs are equivalent exactly when they have the same <skeleton> and the same immoralities.",
        try_this="Reverse a → b, and the class stays. Reverse d → e, and it changes.",
    )
    sketch = Sketch(slide, START, FIGURE_1_POSITIONS)
    dag, members = sketch.graph, equivalent_dags(sketch.graph)
    slide.task(
        "Reverse arrows until c has no parents, ending in the class that you started in.",
        dag,
        lambda: check_source(START, dag, "c"),
    )

    def reverse(names: list[str]) -> None:
        if len(names) == 2:
            sketch.edit({"action": "flip", "names": names})

    with slide.stage:
        status = same_class(START, dag)
        sketch.clickable(reverse, "Click an arrow to reverse it.", status.marks, height=310)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            for a, b, _ in START.edges:
                st.button(
                    f"Reverse {dag.edge(a, b)}", key=f"reverse-{a}{b}", on_click=reverse, args=([a, b],)
                )
            sketch.start_again()
        say(
            strong("In the starting class. " if status.right else "Out of the starting class. "),
            status.reason,
        )
        if members:
            say_note(f"This DAG's class has {counted(len(members), 'member')}. Yours is in blue.")
            for column, member in zip(st.columns(max(GALLERY, len(members))), members, strict=False):
                with column:
                    marks = PLAIN.plus("selected", edges=member.edges if member == dag else ())
                    picture(member, FIGURE_1_POSITIONS, marks, height=110)
    return Handover((dag,), sketch.positions)


def union(slide: Slide) -> Handover:
    members = equivalent_dags(WIDER)
    slide.explain(
        "One graph can stand for the whole class",
        "Lay the DAGs of a class on top of each other. Where they all agree, keep the arrow. Where any two "
        "disagree, draw a line. This union is the <essential graph>.",
        "Its arrows are the directions that data can reveal. Its lines join the vertices into <chain "
        "components|chain component>, shaded here. The paper's plan is to score and search these graphs "
        "directly, so that each model is met once instead of once for every DAG.",
        try_this=f"Add the {len(members)} DAGs to the pile one at a time, and watch arrows turn into lines.",
    )
    slide.ask(
        "Which arrow survives in the union although it is part of no immorality?", forced_arrow_options(WIDER)
    )
    with slide.stage:
        count = slide.pick("count", "DAGs in the pile", range(1, len(members) + 1))
        graph = union_of(members[:count])
        for k, (column, member) in enumerate(
            zip(st.columns(len(members), border=True), members, strict=True)
        ):
            with column.container(gap="xxsmall"):
                prose(f"*✓ DAG {k + 1}*" if k < count else f"DAG {k + 1}, not yet added", "note")
                turned = PLAIN.plus("changed", edges=member.arrows - members[0].arrows)
                picture(member, WIDER_POSITIONS, turned if k < count else PLAIN, height=90)
        whole = ", which is the essential graph" if count == len(members) else ""
        prose(
            f"*The union of {counted(count, 'DAG')}{whole}.* Orange arrows above differ from the first DAG's."
        )
        picture(graph, WIDER_POSITIONS, slide.marks(), height=300)
    return Handover((graph,), WIDER_POSITIONS)


PARTS = {"Reverse an arrow": reversing, "The union": union}
