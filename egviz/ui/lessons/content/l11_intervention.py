"""Seeing a value against setting it, in the chest clinic."""

import streamlit as st

from egviz.plots.answers import probability_bars, query_marks
from egviz.teaching.causes import chest_clinic, smoking_options
from egviz.ui.lessons.content.l03_independences import CLINIC, CLINIC_POSITIONS
from egviz.ui.lessons.slide import Slide
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import prose
from egviz.ui.widgets import html, picture
from egviz.workspace.dataset import Bundled

TITLE = "Seeing against doing"


def seeing(slide: Slide) -> Handover:
    slide.explain(
        "What you see is a clue; what you do is not",
        "*Seeing* bronchitis suggests a smoker, and so raises the chance of lung cancer. Evidence flows "
        "along every open path, also against the arrows.",
        "*Giving* someone bronchitis is an <intervention>. It replaces the usual causes, so the arrows into "
        "it are cut, and only its descendants change. A ticked bar shows where the probability started.",
        try_this="Change *lung* and watch *xray*. With no <back door> between them, seeing and doing agree.",
    )
    network = chest_clinic()
    with slide.stage:
        name = slide.pick("changed", "This becomes yes", CLINIC.nodes, "bronc")
        target = slide.pick("watched", "Watch", [other for other in CLINIC.nodes if other != name], "lung")
        values, nothing, before = {name: "yes"}, dict[str, str](), network.distribution(target)
        sides = (f"See {name} = yes", values, nothing), (f"Do {name} = yes", nothing, values)
        for column, (title, given, do) in zip(st.columns(2), sides, strict=True):
            with column.container(border=True, gap="xsmall"):
                prose(f"*{title}*")
                picture(CLINIC, CLINIC_POSITIONS, query_marks(CLINIC, target, given, do), 200)
                prose(f"The probability of *{target}*:")
                html(probability_bars(network.distribution(target, given, do), before))
    slide.ask(
        "You make someone breathless, by a run upstairs. What happens to the chance that they smoke?",
        smoking_options(),
    )
    return Handover((CLINIC,), CLINIC_POSITIONS, Bundled("asia"))


PARTS = {"Seeing and doing": seeing}
