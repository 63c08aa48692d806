"""The slides' four Gaussian experiments, run live."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st

from egviz.experiments.efficiency import efficiency
from egviz.experiments.five_cycle import five_cycle
from egviz.experiments.growth import growth
from egviz.experiments.yuan_lin import yuan_lin
from egviz.families.family import FAMILIES
from egviz.families.gaussian.family import GAUSSIAN, GAUSSIAN_DECOMPOSABLE
from egviz.formats.samples import SAMPLES
from egviz.ui.gaussian.findings import show_efficiency, show_five_cycle, show_growth, show_yuan_lin
from egviz.ui.job_panel import watch
from egviz.ui.session import session
from egviz.ui.widgets import say, term

_SETTING: dict[str, Any] = {"width": 150, "persist_state": "session"}


def page() -> None:
    panels = {
        "The five-cycle": _five_cycle,
        "Efficiency of MOSS": _efficiency,
        "Yuan and Lin's models": _yuan_lin,
        "Growth determinants": _growth,
    }
    for tab, panel in zip(
        st.tabs(list(panels), key="experiments", on_change="rerun"), panels.values(), strict=True
    ):
        if tab.open:
            with tab.container(gap="xsmall", key="experiment"):
                panel()


def _five_cycle() -> None:
    say(
        "How quickly does data overcome a ",
        term("G-Wishart"),
        " prior? Five variables form a cycle, and the entry K₁₂ of their ",
        term("precision matrix"),
        " is 0.5. Draw it from the prior and the posteriors for 10 and 25 simulated observations.",
    )
    _run("five-cycle", five_cycle, show_five_cycle, lambda: {"draws": _count("Draws", 10_000, 100, 200_000)})


def _efficiency() -> None:
    say(
        "Which search finds the most probable graphs? There are 50 simulated observations of 25 variables, "
        "of which 10 are linked. MOSS, SSS and MC³ start from one random graph, evaluate equally many, and "
        "each keep their best 250. The slides offer this as evidence for MOSS."
    )

    def settings() -> dict[str, Any]:
        families = [GAUSSIAN_DECOMPOSABLE.key, GAUSSIAN.key]
        family = st.selectbox(
            "Search among",
            families,
            format_func=lambda key: FAMILIES[key].title,
            key="experiment-family",
            width=290,
            persist_state="session",
        )
        return {"family": family, "max_models": _count("Graphs each", 20_000, 500, 500_000)}

    _run("efficiency", efficiency, show_efficiency, settings)


def _yuan_lin() -> None:
    say(
        "Which method best recovers a ",
        term("precision matrix"),
        " from 25 observations? Eight models of 5 and 10 variables are estimated by MOSS, two lassos and ",
        term("SIN"),
        ". The slides repeat this 100 times, and say that MOSS does consistently better.",
    )
    _run("yuan-lin", yuan_lin, show_yuan_lin, lambda: {"replicates": _count("Replicates", 3, 1, 100)})


def _growth() -> None:
    say(
        "Which of 41 variables bear on the economic growth of 72 countries? The slides find 17 by "
        "regression, and seven plus a marginal one among growth's neighbours in a graph of all 42. This "
        "takes about a minute."
    )
    experiment = partial(growth, session().memo("growth-data", None, SAMPLES["growth"].load))
    _run("growth", experiment, show_growth, lambda: {"runs": _count("Independent runs", 3, 2, 8)})


def _count(label: str, value: int, least: int, most: int) -> int:
    step = 1 if value < 100 else value // 2
    return int(st.number_input(label, least, most, value, step, key=f"experiment-{label}", **_SETTING))


def _run(
    name: str,
    experiment: Callable[..., Iterable[Any]],
    show: Callable[[Any, bool], None],
    settings: Callable[[], dict[str, Any]],
) -> None:
    """A Run button beside the settings, over the job's progress and what it has found so far."""
    jobs, key = session().jobs, f"experiment-{name}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run = st.button("Run", type="primary", icon=":material/play_arrow:", key=f"{key}-run")
        chosen = settings() | {"seed": st.number_input("Seed", 0, 10**6, key=f"{key}-seed", **_SETTING)}
    job = jobs.start(key, partial(experiment, **chosen), chosen) if run else jobs.get(key)
    if job is not None:
        if job.tag != chosen:
            say("These results are from other settings. Press Run to renew them.", style="witness")
        watch(job, lambda now: show(now.latest, now.active), key)
