"""Figure 1 of the paper, computed: three ways to remove one line, and the data's verdict on each."""

import streamlit as st

from egviz.errors import counted, number
from egviz.families.family import ModelSettings
from egviz.families.search import compare
from egviz.graphs.classes import chain_components
from egviz.graphs.figure1 import FIGURE_1, FIGURE_1_POSITIONS
from egviz.plots.formulas import cancelled_latex, factor_latex, factors
from egviz.plots.marks import differences
from egviz.scores.comparison import Comparison, strength
from egviz.ui.data_bar import projector_toggle
from egviz.ui.navigation import go_to
from egviz.ui.session import remembered
from egviz.ui.teaching.handover import Handover
from egviz.ui.widgets import Html, picture, say, say_answer, say_note, strong, term
from egviz.workspace.dataset import Dataset, Simulation, load

_NO_BREAK = "\u00a0"
_SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)


def page() -> None:
    heading = st.container(gap="xxsmall")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        binding = remembered("figure-truth", "G1")
        truth: str = st.segmented_control("The data come from", FIGURE_1, required=True, **binding)
        binding = remembered("figure-rows", 500)
        rows: int = st.select_slider("Sample size", _SIZES, format_func="{:,}".format, width=420, **binding)
        seed = st.number_input("Seed", 0, 10**6, width=130, **remembered("figure-seed", 0))
        projector_toggle()
    dataset = load(Simulation(FIGURE_1[truth], rows, seed))
    score = dataset.score(ModelSettings())
    steps = {name: compare(FIGURE_1["G"], graph, score) for name, graph in FIGURE_1.items()}
    winner = max(FIGURE_1, key=lambda name: score(FIGURE_1[name]))
    with heading:
        outcome = "and it did generate them" if winner == truth else f"though {truth} generated them"
        say_answer(f"On {rows:,} simulated rows, {winner} scores best, {outcome}")
        say(
            "Removing the line b – c from G gives three different ",
            term("essential graph", "essential graphs"),
            ". Each tests another independence. The line removed is dashed, and the new arrows are orange.",
        )
    for column, (name, step) in zip(st.columns(4, border=True, gap="xsmall"), steps.items(), strict=True):
        with column.container(gap="xsmall", height="stretch", key=f"figure-{name}"):
            _column(name, step, name == winner, dataset)


def _column(name: str, step: Comparison, best: bool, dataset: Dataset) -> None:
    graph, components = step.h, chain_components(step.h)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        say_answer(f"{name} ★ best" if best else name)
        if st.button("Open in the workbench", key=f"open-{name}", size="small"):
            handover = Handover((step.g,), FIGURE_1_POSITIONS, dataset.source)
            go_to(
                "workbench", lambda now: handover.apply(now, "Figure 1's G").push(graph, f"Figure 1's {name}")
            )
    picture(graph, FIGURE_1_POSITIONS, differences(step.g, graph), height=150)
    assert step.score and step.log_bayes_factor is not None
    if step.tests:
        side = "for" if step.log_bayes_factor >= 0 else "against"
        verdict = f"{strength(step.log_bayes_factor).capitalize()} evidence {side} "
        say(strong(verdict), Html(f"<b>{term('⫫', str(step.tests[0]).replace(' ', _NO_BREAK))}</b>"))
        say("Log ", term("Bayes factor"), " against G: ", strong(number(step.log_bayes_factor, signed=True)))
        st.latex(cancelled_latex(step, in_full=True))
        say_note(term("classical test", str(step.classical_test)))
    else:
        say("Log ", term("marginal likelihood"), " ", strong(number(step.score(graph))))
        say(
            "The other three are weighed against G. They are its neighbours in the ",
            term("inclusion boundary"),
            ".",
        )
        say_note("None is one of Perlman's moves: deleting b – c alone leaves a cycle with no chord.")
    with st.container(height="stretch", vertical_alignment="bottom", gap="xxsmall"):
        listed = " ".join("{" + ",".join(tau.nodes) + "}" for tau in components)
        say_note(term("chain component", counted(len(components), "component")), f": {listed}")
        say_note(term("f", "Factorisation (24)"))
        # Braces keep a line from breaking inside a factor.
        st.markdown(" ".join(f"${{{factor_latex(factor)}}}$" for factor in factors(graph)))
