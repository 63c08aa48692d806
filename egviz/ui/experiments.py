"""The slides' four Gaussian experiments, run live, and what each has found so far."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st

from egviz.errors import counted, listing, number
from egviz.experiments.efficiency import Efficiency, efficiency
from egviz.experiments.five_cycle import TRUE_K12, FiveCycle, five_cycle
from egviz.experiments.growth import Growth, growth, relevant
from egviz.experiments.yuan_lin import MEASURES, YuanLin, yuan_lin
from egviz.families.family import FAMILIES
from egviz.families.gaussian.family import GAUSSIAN, GAUSSIAN_DECOMPOSABLE
from egviz.formats.samples import SAMPLES
from egviz.plots.experiments import five_cycle_figure, growth_figure, yuan_lin_figure
from egviz.ui.job_panel import caveat, live_chart, watch
from egviz.ui.search.race import show_standings
from egviz.ui.session import remembered, session
from egviz.ui.widgets import open_tab, plain, say, say_answer, say_note, strong, switch, term


def page() -> None:
    panels = {
        "The five-cycle": _five_cycle,
        "Efficiency of MOSS": _efficiency,
        "Yuan and Lin's models": _yuan_lin,
        "Growth determinants": _growth,
    }
    with open_tab(panels, "experiments") as panel, st.container(gap="xsmall", key="experiment"):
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
            width=290,
            **remembered("experiment-family", families[0]),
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
    return int(
        st.number_input(label, least, most, step=step, width=150, **remembered(f"experiment-{label}", value))
    )


def _run(
    name: str,
    experiment: Callable[..., Iterable[Any]],
    show: Callable[[Any, bool, str], None],
    settings: Callable[[], dict[str, Any]],
) -> None:
    """A Run button beside the settings, over the job's progress and what it has found so far."""
    jobs, key = session().jobs, f"experiment-{name}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run = st.button("Run", type="primary", icon=":material/play_arrow:", key=f"{key}-run")
        chosen = settings() | {
            "seed": st.number_input("Seed", 0, 10**6, width=150, **remembered(f"{key}-seed", 0))
        }
    job = jobs.start(key, partial(experiment, **chosen), chosen) if run else jobs.get(key)
    if job is not None:
        watch(job, lambda now: show(now.latest, now.active, caveat(now, now.tag != chosen)), key)


def show_five_cycle(state: FiveCycle, live: bool, caveat: str) -> None:
    most = max(state.draws)
    prior, last = state.draws[0], state.draws[most]
    say_answer(
        caveat,
        f"After {most} observations, K₁₂ is {number(last.mean())} ± {number(last.std())}, against the "
        f"prior's {number(prior.mean(), 1)} ± {number(prior.std(), 1)} and the true {TRUE_K12}",
    )
    left, right = st.columns([7, 5], gap="medium")
    with left.container(gap="xxsmall"):
        live_chart(partial(five_cycle_figure, state), "five-cycle", live)
        say_note(f"From {len(last):,} draws each, by block Gibbs sampling. After ± is a standard deviation.")
    with right.container(gap="xsmall"):
        say(
            "A cycle has no closed form for its ",
            term("G-Wishart constant", "normalising constant"),
            ". Its log:",
        )
        rows = [
            {
                "": f"n = {n}" if n else "Prior",
                "Monte Carlo": _with_error(by["monte carlo"].value, by["monte carlo"].standard_error, 3),
                "Corrected Laplace": number(by["corrected"].value, 3),
                "Plain Laplace": number(by["laplace"].value, 3),
            }
            for n, by in state.constants.items()
        ]
        st.table(rows, border="horizontal", hide_index=True)
        say_note(
            term("plain Laplace", "Plain Laplace"),
            " is far too low for the prior, which is why the slides turn to Monte Carlo there.",
        )


def show_efficiency(state: Efficiency, _live: bool, caveat: str) -> None:
    show_standings(state.standings, "efficiency", caveat, {"true graph": state.true_score})
    say_note(
        f"The true graph has {len(state.truth.edges)} edges. With so few observations, graphs with chance "
        "edges can outscore it."
    )


def show_yuan_lin(state: YuanLin, live: bool, caveat: str) -> None:
    wins = state.wins()
    settings = sum(wins.values())
    others = "; ".join(f"{method} in {count}" for method, count in wins.items() if method != "MOSS")
    say_answer(
        caveat,
        f"MOSS has the lowest loss in {wins.get('MOSS', 0)} of {counted(settings, 'setting')}",
        f"; {others}" if others else "",
    )
    measure = switch("Measure", MEASURES, format_func=MEASURES.__getitem__, key="yuan-lin-measure")
    sizes = list(dict.fromkeys(trial.size for trial in state.trials))
    for column, size in zip(st.columns(max(len(sizes), 2), gap="medium"), sizes, strict=False):
        with column.container(gap="xxsmall"):
            say(strong(f"{size} variables"))
            live_chart(partial(yuan_lin_figure, state, measure, size, 290), f"yuan-lin-{size}", live)
    say_note(
        "Means with standard errors; lower is better. The ",
        term("Kullback-Leibler loss"),
        " measures the whole matrix. The graphical lasso stands in for Yuan and Lin's estimator.",
    )


def show_growth(state: Growth, live: bool, caveat: str) -> None:
    if not state.inclusion:
        return
    cut = len(relevant(state.inclusion))
    graph = f", and the graphs {len(relevant(state.adjacency))}" if state.adjacency else ""
    say_answer(caveat, f"Regression finds {cut} determinants more likely than not{graph}")
    left, right = st.columns([7, 5], gap="medium")
    with left.container(gap="xxsmall"):
        live_chart(partial(growth_figure, state), "growth", live)
        border = [
            f"{name} at {p:.3f}" for name, p in list(state.inclusion.items())[max(cut - 1, 0) : cut + 1]
        ]
        say_note(f"In the regression, the line at one half passes between {' and '.join(border)}.")
    if not state.runs:
        return
    with right.container(gap="xsmall"):
        if len(state.runs) > 1:
            same = len({run.neighbours for run in state.runs}) == 1
            say(
                f"The runs' probabilities differ by at most {state.disagreement:.2f}. "
                if state.adjacency
                else "",
                "Their best graphs give growth the same neighbours: "
                if same
                else "Their best graphs differ, but all join growth to ",
                strong(listing(state.common_neighbours, 12) or "nothing"),
                ".",
            )
        shared = state.common_neighbours if len(state.runs) > 1 else []
        rows = [
            {
                "Run": k,
                "Best log score": _with_error(run.log_score, run.standard_error, digits=1),
                "Edges": run.edges,
                "Also joins growth to" if shared else "Joins growth to": plain(
                    listing((name for name in run.neighbours if name not in shared), 12)
                ),
            }
            for k, run in enumerate(state.runs, 1)
        ]
        st.table(rows, border="horizontal", hide_index=True)
        say_note("A great many graphs score almost alike, so trust the probabilities over any one graph.")


def _with_error(value: float, error: float | None, digits: int) -> str:
    return number(value, digits) + (f" ± {number(error, digits)}" if error else "")
