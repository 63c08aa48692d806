"""Theorem 1: the four conditions, and the four ways to protect an arrow."""

import streamlit as st

from egviz.graphs.conditions import protections, violations
from egviz.graphs.mixed import Edge
from egviz.graphs.text import parse_graph
from egviz.plots.atlas import polygon
from egviz.plots.marks import PLAIN, witness
from egviz.teaching.validity import check_mended, protection_options
from egviz.ui.evidence import checklist
from egviz.ui.lessons.slide import Slide
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import prose
from egviz.ui.teaching.sketch import Sketch
from egviz.ui.widgets import picture, say_note

TITLE = "The four conditions"

BROKEN = {
    "(i) A cycle": parse_graph("a -> b -> c -> d -> a"),
    "(ii) No chord": parse_graph("a -- b -- c -- d -- a"),
    "(iii) A flag": parse_graph("a -> b <- c; b -- d"),
    "(iv) A loose arrow": parse_graph("a -> b -> c -> d"),
}
CONFIGURATIONS = [
    (parse_graph("c -> a -> b"), {"a": (0, 0), "b": (130, 0), "c": (0, -110)}),
    (parse_graph("a -> b <- c"), {"a": (0, 0), "b": (130, 0), "c": (130, -110)}),
    (parse_graph("a -> b; a -> c -> b"), {"a": (0, 0), "b": (130, 0), "c": (65, -110)}),
    (parse_graph("a -> b; a -- {c d} -> b"), {"a": (0, 0), "b": (130, 0), "c": (65, -65), "d": (65, 65)}),
]
MIXED = parse_graph("p -- {q r}; {p q r} -> s -> t; q -> t")
MIXED_POSITIONS = {"p": (0, 0), "q": (120, -85), "r": (120, 85), "s": (240, 0), "t": (370, -85)}


def four_conditions(slide: Slide) -> Handover:
    slide.explain(
        "Four checks tell whether a graph is essential",
        "Theorem 1 recognises an <essential graph> without listing any DAG.",
        "*(i)* It has no <semi-directed cycle>, since DAGs have no cycles.",
        "*(ii)* Its lines are <chordal>. A ring without a chord cannot be directed without an <immorality>.",
        "*(iii)* It has no <flag>, a → b – c. That line could only point away from b.",
        "*(iv)* Every arrow is <strongly protected>. Otherwise some equivalent DAG reverses it.",
        try_this="Each example breaks just one condition. Change an edge and watch the checklist.",
    )
    with slide.stage:
        example = slide.pick("example", "Example", BROKEN, "(iii) A flag", labelled=False)
        start = BROKEN[example]
        sketch = Sketch(slide, start, polygon(start.nodes, 1.7), f"sketch-{list(BROKEN).index(example)}")
        found = violations(sketch.graph)
        sketch.editor(witness(found[0]) if found else PLAIN, height=380)
        checklist(found)
    slide.task(
        "Make the graph essential. You may direct a line, reverse an arrow or turn it into a line, but the "
        "same pairs must stay joined.",
        sketch.graph,
        lambda: check_mended(start, sketch.graph),
    )
    return Handover((sketch.graph,), sketch.positions)


def protection(slide: Slide) -> Handover:
    slide.explain(
        "An arrow needs a reason to be an arrow",
        "An arrow stays in the essential graph only if reversing it would do damage: make an <immorality>, "
        "destroy one, or close a cycle. There are just four ways for that to happen, drawn here for a → b.",
        "Each must appear exactly as drawn. The missing edges matter too: join c to b in the first, and "
        "reversing a → b does no harm.",
        try_this="Reverse a → b in all four and find the damage. Then pick each arrow of the graph below.",
    )
    with slide.stage:
        reverse = st.toggle("Reverse a → b", **slide.widget("reverse", False))
        for column, (graph, at) in zip(st.columns(4, border=True, gap="xsmall"), CONFIGURATIONS, strict=True):
            (guard,) = protections(graph, "a", "b")
            marks = PLAIN.plus("support", edges=guard.edges[1:])
            marks = marks.plus("changed" if reverse else "selected", edges=["ab"])
            with column.container(gap="xxsmall"):
                prose(f"*Configuration {guard.configuration}*")
                picture(graph.with_edge(Edge("b", "a", True)) if reverse else graph, at, marks, height=125)
                say_note(guard.reason)
        arrows = [edge for edge in MIXED.edges if edge.directed]
        arrow = slide.pick("arrow", "Arrow", arrows, labelled=False)
    slide.ask(f"In the lower graph, what protects *{arrow}*?", protection_options(MIXED, arrow.a, arrow.b))
    with slide.stage:
        picture(MIXED, MIXED_POSITIONS, slide.marks(PLAIN.plus("selected", edges=[arrow])), height=240)
    return Handover((MIXED,), MIXED_POSITIONS, selection=(arrow.a, arrow.b))


PARTS = {"Theorem 1": four_conditions, "Protecting an arrow": protection}
