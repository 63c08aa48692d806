"""The factorisation (4), the score (20), and the size of the prior."""

import streamlit as st

from egviz.families.search import compare
from egviz.formats.samples import SAMPLES
from egviz.graphs.figure1 import FIGURE_1, FIGURE_1_POSITIONS
from egviz.graphs.text import parse_graph
from egviz.plots.evidence import prior_size_figure
from egviz.plots.figure import curves_figure
from egviz.teaching.factorisation import (
    dag_latex,
    density_latex,
    gamma_latex,
    pieces,
    score_latex,
    unused_table_options,
)
from egviz.teaching.prior import CellPrior, check_overturned
from egviz.ui.evidence import verdict
from egviz.ui.lessons.slide import Slide, sample_score, source_score
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import prose
from egviz.ui.widgets import chart, picture, say_answer
from egviz.workspace.dataset import Bundled, Simulation

TITLE = "Factorisation and score"

GRAPHS = {
    "Two parents": (
        parse_graph("{a b} -> {c d e}; c -- d -- e"),
        {"a": (70, 0), "b": (230, 0), "c": (0, 130), "d": (150, 130), "e": (300, 130)},
    ),
    **{f"Figure 1's {name}": (FIGURE_1[name], FIGURE_1_POSITIONS) for name in ("G", "G2")},
}
ROWS = 500


def terms(slide: Slide) -> Handover:
    slide.explain(
        "The score is a product of small tables",
        "The distribution has one factor for each <chain component>, given its parents. Inside a component, "
        "multiply the <cliques|clique> and divide by the <separators|separator>, which would otherwise be "
        "counted twice. That is equation (4).",
        "A graph is scored by how probable it makes the data, averaged over its parameters: the <marginal "
        "likelihood>. Averaging keeps the shape of (4), so the result (20) needs only the counts in a few "
        "marginal tables. Any DAG of the class groups the factors differently and reaches the same total.",
        try_this="Light up each piece and find it in both formulas.",
    )
    controls, drawing = slide.stage.columns([54, 46], vertical_alignment="center")
    with controls.container(gap="xsmall"):
        name = slide.pick("graph", f"Graph, with {ROWS} rows simulated from it", GRAPHS)
        graph, positions = GRAPHS[name]
        listed = pieces(graph)
        if slide.get("piece", listed[-2]) not in listed:
            slide.set("piece", listed[0])
        st.pills("Piece", listed, required=True, size="small", **slide.widget("piece", listed[-2]))
    piece, data = slide.get("piece", listed[0]), Simulation(graph, ROWS)
    score = source_score(data)
    slide.ask(f"Which table does the score of “{name}” never need?", unused_table_options(graph))
    with drawing:
        picture(graph, positions, piece.marks(graph), height=195)
    with slide.stage.container(gap="xsmall", key="formulas"):
        for caption, latex in (
            ("*(4)* The distribution", density_latex(graph, piece)),
            ("*(20)* The score, with logarithms", score_latex(graph, score, piece)),
            ("*(23)* The same for one DAG", dag_latex(graph, score)),
            ("*(15)* Each <f>, from counts Nₖ", gamma_latex(piece, score)),
        ):
            words, formula = st.columns([14, 86], vertical_alignment="center")
            with words:
                prose(caption, "note")
            formula.latex(latex)
    return Handover((graph,), positions, data)


def prior_size(slide: Slide) -> Handover:
    paper, meanings = sample_score("rochdale"), SAMPLES["rochdale"].variables
    step = compare(parse_graph("A -- B"), parse_graph("A; B"), paper)
    slide.explain(
        "The prior is a number of imaginary observations",
        "Equation (21) spreads one imaginary observation evenly over a table's cells. Any other <size "
        "N′|equivalent sample size> works too. By (22), the larger it is, the less a cell's probability θ "
        "may stray from an even share.",
        "A tiny prior bets on extreme tables and loses, and a model with more cells loses more. So small "
        f"priors favour independence. Here we ask of {paper.rows} Rochdale households whether A "
        f"({meanings['A']}) is independent of B ({meanings['B']}).",
        try_this="Raise the size, and watch the prior gather and the verdict drift.",
    )
    with slide.stage:
        size = slide.pick(
            "size",
            "Size of the prior, N′",
            paper.Settings.declared()["ess"].prior_sizes,
            paper.ess,
            "{:g}".format,
        )
        score, by_size = paper.changed(ess=size), step.by_prior_size()
        cell = CellPrior.of_first_cell(score, step.g.nodes)
        left, right = st.columns(2, gap="medium")
        with left.container(gap="xsmall"):
            say_answer("The prior of one of the four cells")
            st.latex(
                rf"\operatorname{{Var}}\theta = \frac{{{cell.count:g}\,({size:g} - {cell.count:g})}}"
                rf"{{{size:g}^2\,({size:g} + 1)}} = {cell.variance:.4f} \qquad (22)"
            )
            observed = {"observed share": ([cell.observed] * 2, [0, 10])}
            axes = {"yaxis": {"range": [0, 10]}, "xaxis": {"range": [0, 1]}}
            figure = curves_figure({"prior": cell.density()}, 360, "θ", "density", False, observed, **axes)
            chart(figure, "cell-prior")
        with right.container(gap="xsmall"):
            verdict(step.of(step.g, step.h, score), str(step.tests[0]))
            chart(prior_size_figure(by_size, size, 310), "by-size")
    slide.task(
        "Find a size at which the same data favour the opposite answer to the paper's N′ = 1.",
        size,
        lambda: check_overturned(step.tests[0], score),
    )
    return Handover((step.g.over(paper.names),), None, Bundled("rochdale"), step.g.nodes, size)


PARTS = {"Term by term": terms, "The size of the prior": prior_size}
