"""What would changing one variable do to another? The paths, what to adjust for, and the effect."""

from contextlib import suppress
from functools import cached_property, partial

import streamlit as st

from egviz.data.table import Table
from egviz.errors import EgvizError, listing
from egviz.families.essential.family import ESSENTIAL
from egviz.graphs.adjustment import BackDoor, identifying, posed, some_minimal_sets
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.theory import as_implied
from egviz.plots.answers import effect_marks, intervals_figure, posterior_figure
from egviz.plots.marks import PLAIN, Marks
from egviz.questions.contrasts import contrast_of
from egviz.questions.effects import Effect
from egviz.ui.ask.panel import Panel, asking
from egviz.ui.background import awaited
from egviz.ui.buttons import button, row, tabs
from egviz.ui.navigation import page_of
from egviz.ui.search.questions import averaging
from egviz.ui.session import bound, update
from egviz.ui.widgets import Html, chart, gathered, html, say, say_answer, say_fault, say_note, term
from egviz.workspace.answers import effect_in, effect_options, searched
from egviz.workspace.asked import pair_of
from egviz.workspace.state import Workspace

_MOST_SETS, _MOST_ALTERNATIVES = 4, 6
_SOURCES, _RAW = ("In this graph", "Averaged over the search"), "Not adjusted"


class EffectPanel(Panel):
    needs_data = False

    def __init__(self, now: Workspace) -> None:
        super().__init__(now)
        self.pair, roles = pair_of(now.graph), now.graph.roles
        self.wanted = "exposure" if not roles.exposure else "" if roles.outcome else "outcome"
        self.tip = (
            f"Click the {self.wanted}." if self.wanted else "Click a vertex to adjust for it, or not to."
        )

    @cached_property
    def _parts(self) -> list[tuple[tuple[Edge, ...], BackDoor]]:
        """One for each possible effect."""
        graph, x, y = posed(self.graph, *self.pair or (None, None))
        return [(arrows, BackDoor(part, x, y)) for arrows, part in identifying(graph, x, y)]

    @cached_property
    def _best(self) -> tuple[str, ...] | None:
        door = self._parts[0][1]
        return (
            None
            if len(self._parts) > 1 or door.optimal is None or not door.causal
            else door.dag.names(door.optimal)
        )

    @property
    def _given(self) -> frozenset[str]:
        return frozenset((self._best or ()) if self.asked.adjust is None else self.asked.adjust)

    def picture(self) -> tuple[MixedGraph, Marks]:
        if not self.pair:
            return self.graph, PLAIN.plus("selected", self.graph.roles.exposure + self.graph.roles.outcome)
        lines = [arrow for arrows, _ in self._parts for arrow in arrows]
        return self.graph, effect_marks(self.graph, self._parts[0][1], self._given).plus(
            "witness", edges=lines
        )

    def clicked(self, now: Workspace, names: list[str]) -> Workspace:
        if len(names) != 1 or now.graph.roles.of(names[0]):
            return now
        return (
            now.marked(names, self.wanted)
            if self.wanted
            else now.asking(adjust=tuple(sorted(self._given ^ {*names})))
        )

    def legend(self) -> None:
        if self.pair:
            say_note(
                "Green paths are causal. Orange ones are ",
                term("back door", "biasing"),
                ", and dashed where adjusting for the shaded vertices closes them.",
                " The direction of a pink line decides which is which." * (len(self._parts) > 1),
            )

    def question(self) -> None:
        graph, seen = self.now.graph, self.now.step.observed
        for role, column in zip(("exposure", "outcome"), st.columns(2, gap="xsmall"), strict=True):
            held = next(iter(getattr(graph.roles, role)), None)
            binding = bound(f"ask-{role}", held, partial(_marked, role), labels=seen)
            column.selectbox(role.capitalize(), seen, None, placeholder="Choose", **binding)
        if self.pair:
            with gathered():
                self._sets(*self.pair)
        with (
            menu := st.popover(
                "More", icon=":material/tune:", key="ask-more", on_change="rerun", size="small"
            )
        ):
            if menu.open:
                self._options()

    def _sets(self, x: str, y: str) -> None:
        if len(self._parts) > 1:
            say("Which way is it? An arrow that you choose joins your graph.")
            for k, (arrows, _) in enumerate(self._parts[:_MOST_ALTERNATIVES]):
                words = " and ".join(map(str, arrows))
                html(
                    button(
                        f"ask-assume-{k}",
                        partial(update, partial(_assuming, arrows)),
                        f"Assume {words}",
                        look="listed",
                    )
                )
        elif (best := self._best) is not None:
            minimal = some_minimal_sets(self.graph, x, y, _MOST_SETS + 1)
            say("Any of these ", term("adjustment set", "adjustment sets"), " will do:")
            for k, names in enumerate(dict.fromkeys([best, *minimal[:_MOST_SETS]])):
                note = " · ".join(["★ most efficient"] * (names == best) + ["minimal"] * (names in minimal))
                label, pressed = listing(names, 12) or "Nothing", str({*names} == self._given).lower()
                pick = asking(adjust=None if names == best else names)
                html(
                    button(
                        f"ask-set-{k}",
                        pick,
                        label,
                        Html(f"<small>{note}</small>"),
                        look="listed",
                        aria_pressed=pressed,
                    )
                )
            if len(minimal) > _MOST_SETS:
                say_note("There are further minimal sets.")
        if self.asked.adjust is not None:
            row(button("ask-own-set", asking(adjust=None), "Back to the graph's own choice", look="chip"))

    def _options(self) -> None:
        now = self.now
        free = [name for name in now.graph.nodes if name not in (self.pair or ())]
        hidden = list(now.graph.roles.unobserved)
        st.multiselect(
            "Unobserved",
            free,
            **bound("ask-unobserved", hidden, lambda w, names: w.marked(names, "unobserved")),
        )
        if not self.pair:
            return
        seen = [name for name in free if name not in hidden]
        st.multiselect(
            "Adjust for",
            seen,
            **bound("ask-adjust", sorted(self._given), lambda w, names: w.asking(adjust=tuple(names))),
        )
        data = now.dataset.data if now.dataset and not now.step.unknown else None
        if not isinstance(data, Table):
            return
        x, y = (None if name in data.measurements else data.levels[data.index(name)] for name in self.pair)
        contrast = contrast_of(data, **effect_options(now, averaged=True))
        if x is None:

            def typed(now: Workspace, text: str) -> Workspace:
                values = contrast_of(data, *contrast[:2], text.replace(" to ", " ").split()).levels
                return now.asking(levels=values)

            binding = bound("ask-values", " to ".join(contrast.levels or ()), typed, typed=True)
            st.text_input("Move the exposure from", placeholder="Such as 10 to 20", **binding)
        else:
            shown = contrast.levels or (None, None)

            def compared(k: int, now: Workspace, level: str) -> Workspace:
                other = (
                    shown[1 - k]
                    if shown[1 - k] not in (level, None)
                    else shown[k] or next(v for v in x if v != level)
                )
                return now.asking(levels=(other, level) if k else (level, other))

            for k, label in ((1, "Set the exposure to"), (0, "In place of")):
                st.selectbox(
                    label,
                    x,
                    None,
                    placeholder="One step",
                    **bound(f"ask-level-{k}", shown[k], partial(compared, k), labels=x),
                )
        if y:
            level = contrast.level
            binding = bound("ask-outcome-level", level, lambda w, level: w.asking(level=level), labels=y)
            st.selectbox("The outcome is the probability of", y, None, placeholder="Its mean", **binding)

    def answer(self) -> None:
        now = self.now
        if not self.pair:
            say_answer(
                f"Choose {'an exposure and an outcome' if not now.graph.roles.exposure else 'an outcome'}"
            )
            say("You get the paths between them, what to adjust for, and the effect of the one on the other.")
            return
        if now.dataset is None or now.step.unknown:
            self._without_data(*self.pair)
            return
        search, key = searched(now), (self.about, self.pair, self.asked.levels, self.asked.level)
        search = search or next((each for each in now.results if each.space.family == ESSENTIAL.key), None)
        if search and tabs("ask-source", _SOURCES, "chip") == _SOURCES[1]:
            if not averaging(search):
                return
            if found := awaited(
                "ask-average",
                (key[1:], id(search.models), id(search.posterior)),
                partial(effect_in, now, search),
            ):
                self._effect(found)
            else:
                say_note("Averaging over the graphs.")
            return
        found = awaited("ask-effect", (key, self.asked.adjust), partial(effect_in, now))
        raw = found and awaited("ask-raw", key, partial(effect_in, now.asking(adjust=())))
        if found and raw:
            self._effect(found, raw)
        else:
            say_note("Estimating the effect.")
        if not search:
            st.page_link(page_of("search"), label="Unsure of the graph? Search, and average over it")

    def _without_data(self, x: str, y: str) -> None:
        door = self._parts[0][1]
        if len(self._parts) > 1:
            say_answer(f"The graph leaves the effect of {x} on {y} open")
        elif not door.causal:
            say_answer(f"In this graph, {x} is no cause of {y}")
        elif door.blocks(door.dag.mask(self._given)):
            say_answer(
                f"Adjusting for {listing(sorted(self._given), 12) or 'nothing'} gives the effect "
                f"of {x} on {y}"
            )
        else:
            say_answer("This adjustment does not give the effect")
            self._why_not()

    def _why_not(self) -> None:
        say_fault(next(filter(None, (door.objection(self._given) for _, door in self._parts)), ""))

    def _say_if_refuted(self) -> None:
        with suppress(EgvizError):  # a graph too large to check
            if (checked := self.checked) and checked.refuted:
                worst = checked.refuted[0].statement
                say_fault(f"The data refute this graph at {worst.a} and {worst.b}. Check offers a repair.")

    def _effect(self, found: Effect, raw: Effect | None = None) -> None:
        with gathered():
            say_answer(found.headline)
            if raw and len(found.alternatives) == 1 and not found.identified:
                self._why_not()
            if raw:
                self._say_if_refuted()
            for line in found.details[: _MOST_ALTERNATIVES + 1]:
                say(line)
            say_note(found.assumptions)
        if raw is None:
            if found.no_effect < 1 - 1e-9:
                chart(posterior_figure(found), "ask-posterior")
            return
        rows = {
            f"If {' and '.join(map(str, each.arrows))}"
            if each.arrows
            else "Adjusted"
            if each.adjust
            else "The effect": each
            for each in found.alternatives[:_MOST_ALTERNATIVES]
            if each.interval and (found.valid or each.adjust)
        }
        chart(
            intervals_figure(rows | {_RAW: raw.alternatives[0]}, found.contrast.measure, _RAW),
            "ask-intervals",
        )


def _marked(role: str, now: Workspace, name: str | None) -> Workspace:
    return now.marked([name] if name else [], role)


def _assuming(arrows: tuple[Edge, ...], now: Workspace) -> Workspace:
    graph = now.graph
    for arrow in arrows:
        graph = graph.with_edge(arrow)
    return now.push(as_implied(graph), f"Assume {' and '.join(map(str, arrows))}")
