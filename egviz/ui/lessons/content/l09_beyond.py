"""Beyond decomposable models: the four-cycle, IPF, and how good Laplace's approximation is."""

from functools import cache

import streamlit as st

from egviz.errors import number
from egviz.families.loglinear.model import LogLinearModel
from egviz.plots.atlas import polygon
from egviz.plots.figure import curves_figure
from egviz.plots.marks import Marks
from egviz.teaching.feedback import Options, percent
from egviz.teaching.loglinear import Coin, Estimates, bias_options, constants, ipf_steps, one_sweep_options
from egviz.ui.lessons.slide import Slide, sample_score
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import prose, table
from egviz.ui.widgets import chart, picture, term
from egviz.workspace.dataset import Bundled

TITLE = "Beyond decomposable"

COLUMNS = "ABCE"
CYCLE = LogLinearModel.build(COLUMNS, ["AC", "BC", "BE", "AE"])
CHAIN = LogLinearModel.build(COLUMNS, ["AC", "BC", "AE"])
MODELS = {
    "Four-cycle": CYCLE,
    "With a chord": LogLinearModel.build(COLUMNS, ["ACE", "BCE"]),
    "Triangle of pairs": LogLinearModel.build(COLUMNS, ["AC", "AE", "CE", "BC"]),
}
SQUARE = polygon("ACBE", 1.4)
SWEEPS = 5


def _handover(model: LogLinearModel, alpha: float = 1.0) -> Handover:
    generators = tuple(map(model.variables, model.generators))
    return Handover((model.graph,), SQUARE, Bundled("czech"), ess=alpha, generators=generators)


def fitting(slide: Slide) -> Handover:
    data = sample_score("czech", COLUMNS).table
    slide.explain(
        "A ring without a chord has no formula",
        "The four-cycle says that A and B are independent given C and E, and C and E given A and B. "
        "No "
        "<essential graph> says just that, and the model is not <decomposable|decomposable model>: there are "
        "no cliques and separators to multiply out.",
        "<IPF> fits it anyway. Start from a flat table and rescale it to match one observed margin. That "
        "spoils the others, so go round again. Each sweep spoils them less.",
        try_this="Step through a sweep of the Czech data. The margin just rescaled is always exact.",
    )
    slide.ask("Which model does a single sweep fit exactly?", one_sweep_options(data, MODELS))
    with slide.stage:
        with st.container(horizontal=True, vertical_alignment="center"):
            model = MODELS[slide.pick("model", "Model", MODELS, labelled=False)]
            steps = ipf_steps(data, model, SWEEPS)
            at = slide.stepper("step", len(steps) - 1, about=model)
        step = steps[at]
        drawing, margins = st.columns([30, 70], vertical_alignment="center")
        with drawing:
            lit = model.graph.induced(step.scaled)
            picture(model.graph, SQUARE, Marks(shaded=()).plus("selected", lit.nodes, lit.edges), height=220)
        with margins.container(gap="xsmall"):
            done = f"rescaled to match [{''.join(step.scaled)}]" if at else "every cell the same"
            prose(f"*{model}*, step {at}: {done}")
            table(
                [term("generator", "Margin"), "Observed counts", "Fitted counts", "Off by"],
                [
                    [
                        f"[{''.join(margin.names)}]",
                        ", ".join(f"{count:.0f}" for count in margin.observed),
                        ", ".join(f"{count:.1f}" for count in margin.fitted),
                        f"{margin.misfit:.3f}",
                    ]
                    for margin in step.margins
                ],
                lit=[k for k, margin in enumerate(step.margins) if margin.names == step.scaled],
            )
        figure = curves_figure(
            {"so far": (range(at + 1), [s.misfit for s in steps[: at + 1]])},
            280,
            "rescalings",
            "largest misfit, in observations",
            markers=True,
            references={"to come": (range(at, len(steps)), [s.misfit for s in steps[at:]])},
            xaxis={"range": [-0.3, len(steps) - 0.7], "dtick": len(model.generators)},
            yaxis={"type": "log", "range": [-9.5, 3], "dtick": 3, "exponentformat": "power"},
        )
        chart(figure, "ipf")
    return _handover(model)


@cache
def _integrals(alpha: float) -> tuple[tuple[Estimates, Estimates], Options]:
    data = sample_score("czech", COLUMNS).table
    return constants(data, CYCLE, alpha), bias_options(data, CHAIN, CYCLE, alpha)


def laplace(slide: Slide) -> Handover:
    slide.explain(
        "Laplace is fine for the data and poor for the prior",
        "The four-cycle's <marginal likelihood> is a ratio of two <integrals|I>, the posterior's over the "
        "prior's, and neither has a formula. <Laplace's method|plain Laplace> swaps each integrand for the "
        "bell curve that matches its peak.",
        "With plenty of counts the match is excellent. A prior of <size α|equivalent sample size> = 1 has "
        "heavy tails that the bell misses. egviz <corrects|corrected Laplace> for that while it searches, "
        "and checks its finalists by <Monte Carlo|bridge sampling>.",
        try_this="Raise α and watch the gap close.",
    )
    with slide.stage:
        alpha = slide.pick("alpha", "Size of the prior, α", (0.25, 1.0, 4.0, 16.0, 64.0), 1.0, "{:g}".format)
        coin, (integrals, options) = Coin(alpha), _integrals(alpha)
        theta, integrand, bell = coin.curves()
        prose(f"*The prior of a single coin.* The bell curve has {percent(coin.captured)} of the true area.")
        curves = {"the integrand": (theta, integrand), "Laplace's bell curve": (theta, bell)}
        chart(curves_figure(curves, 360, "log odds θ", "height"), "coin")
        prose(f"*The four-cycle {CYCLE}* on the Czech data. All three columns are estimates of log I.")
        table(
            ["Integral", "Plain Laplace", "Corrected", "Monte Carlo", "Plain Laplace is off by"],
            [
                [
                    name,
                    number(e.laplace),
                    number(e.corrected),
                    f"{number(e.sampled)} ± {number(max(e.error, 0.01))}",
                    number(e.laplace - e.sampled, signed=True),
                ]
                for name, e in zip(("Prior", "Posterior"), integrals, strict=True)
            ],
        )
    slide.ask(
        f"Compare the four-cycle with the smaller {CHAIN}. At α = {alpha:g}, which way does plain Laplace "
        "push the Bayes factor?",
        options,
    )
    return _handover(CYCLE, alpha)


PARTS = {"The four-cycle and IPF": fitting, "How good is Laplace?": laplace}
