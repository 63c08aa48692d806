"""Do the data bear the graph out? Its implications, worst first, and what would mend one."""

from functools import cached_property, partial

import streamlit as st

from egviz.formats.csv_out import safe_csv
from egviz.graphs.mixed import MixedGraph
from egviz.plots.marks import PLAIN, Marks, differences
from egviz.questions.local_tests import LocalTest, Repair, repairs
from egviz.questions.prediction import HeldOut, held_out_steps
from egviz.ui.ask.panel import Panel
from egviz.ui.buttons import button, row
from egviz.ui.evidence import MoveRow, data_behind, move_list
from egviz.ui.job_panel import watch
from egviz.ui.session import session, update
from egviz.ui.widgets import (
    Html,
    csv_download,
    figure,
    gathered,
    joined,
    say,
    say_answer,
    say_note,
    strong,
    term,
)
from egviz.workspace.answers import data_of, held_out_options
from egviz.workspace.state import Workspace

_PAGE = 6


class CheckPanel(Panel):
    tip = "Click a vertex to see its worst implication."

    @cached_property
    def _picked(self) -> dict[str, object]:
        return session().memo("check-picked", self.about, dict)

    @cached_property
    def _shown(self) -> LocalTest | None:
        tests = self.checked.tests if self.checked else ()
        return next(
            (each for each in tests if each.statement == self._picked.get("statement")),
            next(iter(tests), None),
        )

    @cached_property
    def _repairs(self) -> list[Repair]:
        now, shown = self.now, self._shown
        if shown is None or now.score is None or not (shown.refuted or shown.bayes_factor.value > 0):
            return []
        mend = partial(
            repairs, now.graph, shown.statement, now.score, now.settings.knowledge, now.history.keeps_arrows
        )
        return session().memo("repair", (self.about, now.graph.roles, shown.statement), mend)

    def picture(self) -> tuple[MixedGraph, Marks]:
        if self._shown is None:
            return self.graph, PLAIN
        statement, graph = (
            self._shown.statement,
            self.now.directed(self._repairs[0].graph) if self._repairs else self.graph,
        )
        marks = differences(self.graph, graph).plus("support", statement.given)
        return graph, marks.plus("selected", (statement.a, statement.b))

    def clicked(self, now: Workspace, names: list[str]) -> Workspace:
        tests = (each.statement for each in (self.checked.tests if self.checked else ()))
        if about := next((each for each in tests if names and {*names} <= {each.a, each.b}), None):
            self._picked["statement"] = about
        return now

    def legend(self) -> None:
        if self._shown:
            mended = " Thick green is the edge on offer, which is not yet in your graph." * bool(
                self._repairs
            )
            say_note("Dark blue vertices are the pair, and light blue ones are given.", mended)

    def question(self) -> None:
        def describe(each: LocalTest) -> MoveRow:
            size, _, p = each.figures
            note = f"{'✗ refuted · ' * each.refuted}effect {size} · corrected p {p}"
            pick, weight = partial(self._picked.update, statement=each.statement), each.bayes_factor
            return MoveRow(str(each.statement), weight.value, each is self._shown, pick, weight.exact, [note])

        if (found := self.checked) is None:
            say_note("Testing the graph's implications.")
            return
        with gathered():
            say(strong(found.headline))
            if found.tests:
                say_note("Smallest p first, with the log ", term("Bayes factor"), " against each.")
                move_list(found.tests, describe, _PAGE, self.about)

    def answer(self) -> None:
        if (shown := self._shown) and (score := self.now.score):
            with gathered():
                self._verdict(shown)
            data_behind(score, shown.statement)
        self._held_out()

    def _verdict(self, shown: LocalTest) -> None:
        statement, (size, _, p) = shown.statement, shown.figures
        verdict = "refute" if shown.refuted else "do not refute" if shown.test.df else "are too few to test"
        say_answer(f"The data {verdict} the claim that {statement.in_words()}")
        say(
            term("effect size", "Effect size"), f" {size}, ", term("corrected p"), f" {p}. ", f"{shown.test}."
        )
        for k, mended in enumerate(self._repairs):
            weight = figure(mended.bayes_factor, "+", 2)
            if k:
                words = joined(
                    "Or, if this way makes more sense: ", strong(str(mended.edge)), f", for {weight}"
                )
            else:
                gain = f", for a log Bayes factor of {weight} ({mended.bayes_factor.accuracy})"
                words = joined("Repair: ", strong(str(mended)), gain)
            take = partial(update, partial(self._mended, mended))
            # Between two directions, what the variables mean should decide.
            look = "primary" * (len(self._repairs) == 1)
            apply = button("repair-other" if k else "repair", take, "Apply", look=look, data_once="")
            row(Html(f'<p class="eg-text">{words}</p>'), apply, look="eg-offer")
        if shown.refuted and not self._repairs:
            say_note("No edge between the two is allowed by your knowledge and your arrows.")

    def _mended(self, by: Repair, now: Workspace) -> Workspace:
        return now.push(by.graph, str(by), kind="Insert") if now.step is self.now.step else now

    def _held_out(self) -> None:
        mine = session()
        job = mine.jobs.current("held-out", self.about)
        if job:
            watch(job, key="held-out")
        if job and isinstance(found := job.latest, HeldOut):
            with gathered():
                say(strong(found.verdict))
                say_note(
                    f"Gain in log density per unseen row: {found.graph}, and for the best graph {found.best}."
                )
        with st.container(horizontal=True, gap="xsmall"):
            why = "Five-fold cross-validation, beside the empty graph and the best that a search finds."
            if not (job and (job.active or job.state == "done")) and st.button(
                "Predict held-out rows", key="held-out", help=why
            ):
                work = partial(held_out_steps, self.graph, data_of(self.now), **held_out_options(self.now))
                mine.jobs.start("held-out", work, self.about)
                update(lambda now: now.asking(held_out=True))
                st.rerun()
            if (tested := self.checked) and tested.tests:
                csv_download(
                    lambda: safe_csv(tested.to_pandas().assign(given=lambda t: t["given"].map(", ".join))),
                    "tests.csv",
                )
