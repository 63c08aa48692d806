"""Reading independences from a graph, and putting them to the data."""

import streamlit as st

from egviz.formats.samples import SAMPLES
from egviz.graphs.essential import completion, essential_graph
from egviz.graphs.separation import Independence, paths_between
from egviz.graphs.text import parse_graph
from egviz.plots.atlas import polygon
from egviz.teaching.feedback import signed
from egviz.teaching.independence import (
    check_separated,
    check_unrefuted,
    path_marks,
    weigh_implications,
    why_no_class,
)
from egviz.ui.lessons.slide import Slide, sample_score
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import table
from egviz.ui.teaching.sketch import Sketch
from egviz.ui.widgets import say_answer, say_fault, strong, term
from egviz.workspace.dataset import Bundled

TITLE = "Reading independences"

CLINIC = parse_graph(
    "asia -> tub -> either -> {xray dysp}; smoke -> {lung bronc}; lung -> either; bronc -> dysp"
)
CLINIC_POSITIONS = {
    "asia": (0, 0),
    "tub": (130, 0),
    "smoke": (0, 190),
    "lung": (130, 110),
    "bronc": (285, 190),
    "either": (285, 55),
    "xray": (440, 0),
    "dysp": (440, 135),
}
GOAL = Independence("tub", "smoke", frozenset({"dysp"}))
FACTORY = parse_graph("A -- C -- B; D -- E").over("ABCDEF")


def paths(slide: Slide) -> Handover:
    slide.explain(
        "Dependence flows along open paths",
        "Two variables are <independent|⫫> given a set when every path between them is blocked. A path is "
        "blocked at an ordinary vertex if that vertex is given.",
        "A <collider>, → v ←, works the other way round. It blocks the path *until* it or one of its "
        "descendants is given. Tuberculosis and lung cancer are unrelated, but in a breathless patient, "
        "ruling out one makes the other likelier.",
        try_this="Condition on *either* (tuberculosis or cancer), then on *lung* as well. Hover over a "
        "vertex for its meaning.",
    )

    def toggle(names: list[str]) -> None:
        if len(names) == 1:
            slide.set("given", sorted(set(slide.get("given", names[:0])) ^ set(names)))

    with slide.stage:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            a = st.selectbox("From", CLINIC.nodes, width=105, **slide.widget("a", GOAL.a))
            others = [name for name in CLINIC.nodes if name != a]
            if slide.get("b", GOAL.b) == a:
                slide.set("b", others[0])
            b = st.selectbox("To", others, width=105, **slide.widget("b", GOAL.b))
            others.remove(b)
            slide.set("given", [name for name in slide.get("given", others[:0]) if name in others])
            given = st.segmented_control("Given", others, selection_mode="multi", **slide.widget("given", []))
        statement, found = Independence(a, b, frozenset(given)), paths_between(CLINIC, a, b, given)
        sketch = Sketch(slide, CLINIC, CLINIC_POSITIONS)
        tip = "Click a vertex to condition on it. Open paths are thick, and blocked ones dashed."
        sketch.clickable(toggle, tip, path_marks(found, statement), 325, SAMPLES["asia"].variables)
        say_answer(strong(str(statement)), " does not follow." if found[0].open else " holds.")
        table(
            ["Path", "State", "Because"],
            [[str(path), "open" if path.open else "blocked", path.reason] for path in found],
            lit=[k for k, path in enumerate(found) if path.open],
        )
    slide.task(
        "A patient is short of breath. Condition on *dysp*, and then on more vertices until *tub* and "
        "*smoke* are independent.",
        statement,
        lambda: check_separated(CLINIC, statement, GOAL),
    )
    return Handover((essential_graph(CLINIC),), sketch.positions, Bundled("asia"), (a, b))


def against_the_data(slide: Slide) -> Handover:
    score, sample = sample_score("czech"), SAMPLES["czech"]
    slide.explain(
        "Every missing edge is a claim that data can refute",
        "Two vertices with no edge are always separated by some set, so the graph predicts an "
        "<independence|⫫>. An edge that is present predicts nothing.",
        f"These are six heart-disease risk factors in {score.rows:,} Czech car workers; hover over a vertex "
        "for its meaning. The <Bayes factor> is how many times better the data are predicted with the "
        "independence than without. We call a claim refuted when the evidence against it is "
        "<strong|Kass and Raftery>.",
        try_this="Delete B – C and see how loudly the data object.",
    )
    sketch = Sketch(slide, FACTORY, polygon(FACTORY.nodes, 1.3))
    slide.task(
        "Add a single edge so that nothing is refuted. Look at what the refuted statements share.",
        sketch.graph,
        lambda: check_unrefuted(sketch.graph, score, len(FACTORY.edges) + 1),
    )
    drawing, listing = slide.stage.columns([52, 48])
    with drawing.container(gap="xsmall"):
        sketch.editor(slide.marks(), 450, sample.variables)
    with listing:
        if completion(sketch.graph) is None:
            say_fault(why_no_class(sketch.graph))
        else:
            tested = weigh_implications(sketch.graph, score)
            table(
                ["The graph implies", term("Bayes factor", "Log BF"), "Verdict"],
                [[str(t.statement), signed(t.log_bayes_factor), t.verdict] for t in tested],
                lit=[k for k, t in enumerate(tested) if t.refuted],
            )
    return Handover((sketch.graph,), sketch.positions, Bundled("czech"))


PARTS = {"Open and blocked paths": paths, "Against the data": against_the_data}
