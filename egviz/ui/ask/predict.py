"""What does the graph predict? One variable's distribution, as evidence is clicked."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial

import streamlit as st

from egviz.data.distribution import Distribution
from egviz.errors import decimals, number
from egviz.formats.csv_out import safe_csv
from egviz.graphs.mixed import MixedGraph
from egviz.plots.answers import MOST_BARS, density_figure, probability_bars, query_marks
from egviz.plots.marks import Marks
from egviz.questions.fitted import Fitted
from egviz.ui.ask.panel import Panel
from egviz.ui.background import awaited
from egviz.ui.buttons import button, row, tabs
from egviz.ui.files.exports import parameter_table
from egviz.ui.session import bound, choices, remembered, session, update
from egviz.ui.widgets import chart, csv_download, gathered, html, say, say_answer, say_note, strong, term
from egviz.workspace.answers import fitted
from egviz.workspace.state import Workspace

_FOCUS, _MOST_CHIPS = "ask-focus", 16
_WAYS = "It is seen", "It is set"


class PredictPanel(Panel):
    tip = "Click a vertex to give it a value."

    @cached_property
    def _fitted(self) -> Fitted | None:
        return awaited("ask-fitted", self.about, partial(fitted, self.now))

    @cached_property
    def _target(self) -> str:
        """At first the outcome, or else the vertex with most parents."""
        graph, known = self.graph, {name for name, _ in (*self.asked.given, *self.asked.do)}
        names = sorted(self.now.step.observed, key=lambda name: -graph.pa[graph.index(name)].bit_count())
        return self.asked.target or next(
            (n for n in (*graph.roles.outcome, *names) if n not in known), names[0]
        )

    @property
    def captions(self) -> Mapping[str, str]:
        values = {name: f"= {value}" for name, value in self.asked.given}
        values |= {name: f"set to {value}" for name, value in self.asked.do}
        return values | {self._target: "predicted"}

    def picture(self) -> tuple[MixedGraph, Marks]:
        slopes = self._fitted.path_coefficients if self._fitted else {}
        marks = query_marks(self.graph, self._target, dict(self.asked.given), dict(self.asked.do))
        return self.graph, replace(
            marks, labels={frozenset(pair): number(slope) for pair, slope in slopes.items()}
        )

    def clicked(self, now: Workspace, names: list[str]) -> Workspace:
        if len(names) == 1 and names[0] in now.step.observed:
            choices()[_FOCUS] = names[0]
        return now

    def legend(self) -> None:
        if model := self._fitted:
            if model.path_coefficients:
                say_note(
                    "Numbers on the edges are ",
                    term("path coefficient", "path coefficients"),
                    ". An arrow into a category, or from one of many levels, has none.",
                )
            if self.asked.do:
                say_note("Setting a variable cuts the arrows into it, which are dashed.")

    def _valued(self, name: str, value: object, setting: bool, now: Workspace) -> Workspace:
        text = None if value is None else value if isinstance(value, str) else f"{value:.10g}"
        return now.asking(replace(now.asked, target=self._target).observing(name, text, setting))

    def question(self) -> None:
        names, asked = self.now.step.observed, self.asked

        def aimed(now: Workspace, name: str) -> Workspace:
            return now.asking(now.asked.observing(name, None), target=name)

        st.selectbox("Predict", names, **bound("ask-target", self._target, aimed, labels=names))
        if (
            not (others := [name for name in names if name != self._target])
            or (model := self._fitted) is None
        ):
            return
        first = next(
            (name for name in (*self.graph.roles.exposure, *model.parents(self._target)) if name in others),
            others[0],
        )
        name = st.selectbox("Give a value to", others, **remembered(_FOCUS, first, others, labels=others))
        value, setting = dict((*asked.given, *asked.do)).get(name), name in dict(asked.do)
        if value is None:
            setting = tabs("ask-way", _WAYS, "chip") == _WAYS[1]
        else:
            row(
                *(
                    button(
                        f"ask-way-{k}",
                        partial(update, partial(self._valued, name, value, bool(k))),
                        way,
                        look="chip",
                        aria_pressed=str(setting == k).lower(),
                    )
                    for k, way in enumerate(_WAYS)
                )
            )
        self._values(model, name, value, setting)
        with gathered():
            say_note(
                "A value that is ",
                term("intervention", "set"),
                " is imposed from outside, as in an experiment.",
            )
            for words, values in (("Seen: ", asked.given), ("Set: ", asked.do)):
                for other, level in values:
                    forget = partial(update, partial(self._valued, other, None, False))
                    html(
                        button(
                            f"ask-forget-{names.index(other)}",
                            forget,
                            words,
                            strong(f"{other} = {level}"),
                            "✕",
                            look="listed",
                            title="Take it back",
                        )
                    )

    def _values(self, model: Fitted, name: str, value: str | None, setting: bool) -> None:
        def give(now: Workspace, picked: object) -> Workspace:
            return self._valued(name, picked, setting, now)

        usual = session().memo("ask-usual", (model, name), partial(model.distribution, name))
        offered = usual.levels or [
            number(x, decimals(usual.sd)).replace(",", "").replace("−", "-") for x in usual.quartiles
        ]
        if len(offered) > _MOST_CHIPS:
            st.selectbox(
                "Level",
                offered,
                **bound("ask-level", value if value in offered else None, give, labels=offered),
            )
            return
        row(
            *(
                button(
                    f"ask-value-{k}",
                    partial(update, partial(give, picked=None if each == value else each)),
                    each,
                    aria_pressed=str(each == value).lower(),
                )
                for k, each in enumerate(offered)
            )
        )
        if not usual.levels:
            st.text_input(
                "Those are its quartiles. Or type a number",
                **bound(
                    "ask-number", value or "", lambda now, text: give(now, text.strip() or None), labels=name
                ),
            )

    def answer(self) -> None:
        if (model := self._fitted) is None:
            say_note("Fitting the graph.")
            return
        target, given, do = self._target, self.asked.given, self.asked.do
        found = session().memo(
            "ask-found",
            (model, target, given, do),
            partial(model.distribution, target, dict(given), dict(do)),
        )
        before = (
            session().memo("ask-before", (model, target), partial(model.distribution, target))
            if given or do
            else None
        )
        _distribution(found, before)
        with (
            details := st.expander(
                "Fitted parameters, with 95% intervals", key="ask-parameters", on_change="rerun"
            )
        ):
            if details.open:
                parameter_table(model, target, 250)
                csv_download(lambda: safe_csv(model.to_pandas()), "parameters.csv")


def _distribution(found: Distribution, before: Distribution | None) -> None:
    with gathered():
        say_answer(found.headline)
        say(
            f"{found.conditions[:1].upper()}{found.conditions[1:]}." if before else "With nothing else known."
        )
        if found.levels:
            html(probability_bars(found, before))
    if not found.levels:
        chart(density_figure(found, before), "ask-density")
    notes = [f"For the fitted parameters, this is {found.accuracy}."]
    notes += [" A tick marks the probability with nothing known."] * bool(before and found.levels)
    say_note(*notes, f" The {MOST_BARS} likeliest levels are shown." * (len(found.levels) > MOST_BARS))
