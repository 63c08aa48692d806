"""Figure 1: each Bayes factor is a test of one independence, and its evidence grows with the sample."""

import streamlit as st

from egviz.families.search import compare
from egviz.graphs.figure1 import FIGURE_1, FIGURE_1_POSITIONS
from egviz.plots.figure import curves_figure
from egviz.plots.marks import differences
from egviz.scores.comparison import strength
from egviz.teaching.feedback import signed
from egviz.teaching.independence import SIZES, STEPS, evidence_curves, forecast_options, statement_options
from egviz.ui.evidence import step_evidence
from egviz.ui.lessons.slide import Slide, source_score
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import prose
from egviz.ui.widgets import chart, picture
from egviz.workspace.dataset import Simulation

TITLE = "Bayes factors as tests"

G = FIGURE_1["G"]
DATA = Simulation(FIGURE_1["G1"], 500)
NOW, LATER = 1000, 100_000


def three_tests(slide: Slide) -> Handover:
    slide.explain(
        "Removing one edge tests one independence",
        "Delete b – c from G, and a ring with no chord is left. Some of its lines must become arrows, and "
        "the paper's Figure 1 shows the three ways to do it.",
        "Divide the new graph's <marginal likelihood> by G's. Nearly everything cancels, and the <Bayes "
        "factor> that remains, such as equation (25), compares “b and c are independent given S” with "
        "“they are not”. The three tests differ only in S.",
        try_this=f"These {DATA.rows} rows were simulated from G1. See what the data say of each graph.",
    )
    slide.ask(f"Which graph tests {STEPS['G2'].tests[0]}? Look at the arrows.", statement_options("G2"))
    pictures, evidence = slide.stage.columns([42, 58], gap="medium")
    with pictures.container(gap="xsmall"):
        prose("*G*")
        picture(G, FIGURE_1_POSITIONS, height=190)
        name = slide.pick("graph", "Remove b – c to get", STEPS)
        picture(FIGURE_1[name], FIGURE_1_POSITIONS, differences(G, FIGURE_1[name]), height=190)
    with evidence.container(gap="xsmall"):
        step_evidence(compare(G, FIGURE_1[name], source_score(DATA)), "lesson-evidence")
    return Handover((G, FIGURE_1[name]), FIGURE_1_POSITIONS, DATA)


def growing(slide: Slide) -> Handover:
    slide.explain(
        "False claims sink fast, and true ones rise slowly",
        "If an independence is false, each row counts against it on average, so its "
        "log <Bayes factor> falls in "
        "proportion to the sample size N.",
        "If it is true, both graphs fit equally well. The smaller wins only because it spends less of its "
        "prior on tables that never turn up. Unlike a <p-value|classical test>, this is evidence *for* "
        "independence, but it comes slowly.",
        try_this="Grow the sample. Change the seed to see how little a few dozen rows settle.",
    )
    with slide.stage:
        with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
            truth = slide.pick("truth", "The data come from", FIGURE_1, "G1")
            rows = st.select_slider("Rows, N", SIZES, format_func="{:,}".format, **slide.widget("rows", NOW))
            seed = st.number_input("Seed", 0, 10**6, width=120, **slide.widget("seed", 0))
        curves, sizes = evidence_curves(truth, seed), SIZES[: SIZES.index(rows) + 1]
        figure = curves_figure(
            {
                f"{name}: {step.tests[0]}": (sizes, map(curves[name].__getitem__, sizes))
                for name, step in STEPS.items()
            },
            330,
            "rows (log scale)",
            "log Bayes factor against G",
            markers=True,
            xaxis={"type": "log", "range": [0.9, 5.1], "dtick": 1, "tickformat": ","},
            yaxis={"range": [-40, 20]},
        )
        chart(figure, "growth")
        for column, name in zip(st.columns(len(STEPS), border=True, gap="xsmall"), STEPS, strict=True):
            with column.container(gap="xxsmall"):
                weight = curves[name][rows]
                side = "for" if weight > 0 else "against"
                prose(f"*{name}: {signed(weight)}*, {strength(weight)} {side}")
                picture(FIGURE_1[name], FIGURE_1_POSITIONS, height=105)
    slide.ask(
        f"With data from G1 and seed 0, G1 stands at {signed(evidence_curves('G1', 0)['G1'][NOW])} after "
        f"{NOW:,} rows. Predict, before you slide: where is it after {LATER:,}?",
        forecast_options("G1", 0, NOW, LATER),
    )
    return Handover((G,), FIGURE_1_POSITIONS, Simulation(FIGURE_1[truth], rows, seed), ("b", "c"))


PARTS = {"Figure 1": three_tests, "As the sample grows": growing}
