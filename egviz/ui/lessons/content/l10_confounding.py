"""Confounding and the back door, on data whose true effect is known."""

import streamlit as st

from egviz.plots.answers import intervals_figure
from egviz.questions.effects import PossibleEffect, effect
from egviz.teaching.causes import GYM, TRUE_EFFECT, back_door, check_adjustment, gym_data, gym_file
from egviz.ui.lessons.slide import Slide
from egviz.ui.teaching.adjusting import adjusted_for, adjusting
from egviz.ui.teaching.handover import Handover
from egviz.ui.widgets import chart, say, say_answer

TITLE = "Confounding and the back door"

POSITIONS = {
    "gym": (0, 110),
    "training": (160, 110),
    "age": (330, 0),
    "fitness": (330, 110),
    "clinic": (330, 220),
    "health": (500, 110),
    "diet": (660, 110),
}
_TRUTH = PossibleEffect(TRUE_EFFECT, (TRUE_EFFECT, TRUE_EFFECT), 0.0)


def _stage(slide: Slide) -> Handover:
    given = adjusted_for(slide)
    (found,) = effect(GYM, gym_data(), adjust=given).alternatives
    with slide.stage:
        sketch = adjusting(slide, GYM, POSITIONS, 290)
        words, plot = st.columns([45, 55])
        with words.container(gap="xsmall"):
            say_answer(f"Estimate: {found.figures}")
            say(back_door(GYM).objection(given) or "No biasing path is open, so this estimates the effect.")
        with plot:
            chart(
                intervals_figure({"Your estimate": found, "The truth": _TRUTH}, "health", "The truth"),
                "estimate",
            )
    return Handover((GYM,), sketch.positions, gym_file())


def closing(slide: Slide) -> Handover:
    slide.explain(
        "An association is an effect plus whatever the back door lets in",
        f"In these {gym_data().rows:,} simulated people, a unit of training adds {TRUE_EFFECT:g} to health, "
        "along the green path. But the young train more and are healthier anyway. Age is a <confounder>, and "
        "the orange path through it is a <back door>.",
        "Adjusting for a variable compares people who are alike in it. That closes a path through it, unless "
        "it is a <collider> there, which it opens.",
        try_this="Adjust for *fitness*, a <mediator>, and then for *clinic*. More is not safer.",
    )
    given = adjusted_for(slide)
    slide.task("Adjust so that only the causal path is open.", given, lambda: check_adjustment(GYM, given))
    return _stage(slide)


def narrowing(slide: Slide) -> Handover:
    slide.explain(
        "Of the sets that are right, some are more precise",
        "Once age is in it, an <adjustment set> may hold *gym* or *diet* or both, "
        "and the estimate aims at the truth.",
        "They differ in width. A cause of the outcome soaks up its noise. A cause of the exposure alone uses "
        "up the very variation that the comparison needs.",
        try_this="With *age* adjusted for, watch the interval as you add *gym*, and then *diet*.",
    )
    given = adjusted_for(slide)
    slide.task(
        "Find the valid set with the narrowest interval.", given, lambda: check_adjustment(GYM, given, True)
    )
    return _stage(slide)


PARTS = {"Close the back door": closing, "Narrow the interval": narrowing}
