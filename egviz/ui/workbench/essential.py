"""Essential graphs on the workbench: Theorem 1's checklist, the moves, the class, or a repair."""

from collections.abc import Iterable
from functools import cached_property, partial

import streamlit as st

from egviz.errors import counted
from egviz.families.search import compare
from egviz.graphs.classes import chain_components, class_members, class_size, sample_members
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.graphs.moves.move import KINDS, BlockedMove, Move
from egviz.panels.essential import RANKING, Drawing, faults, why_blocked
from egviz.panels.evidence import same_model
from egviz.plots.canvas import ALL_TOOLS
from egviz.plots.formulas import factor_latex, factors
from egviz.plots.marks import Marks
from egviz.runtime.compiling import load_in_background
from egviz.scores.comparison import weigh_move
from egviz.scores.counting import KERNELS, kernels
from egviz.scores.ranking import RankedMove, Ranking, rankings
from egviz.ui.background import Task
from egviz.ui.buttons import button, changing, row
from egviz.ui.canvas.component import selection_picker
from egviz.ui.evidence import MoveRow, checklist, move_list, step_evidence
from egviz.ui.session import change_button, choices, session, update
from egviz.ui.widgets import (
    gathered,
    html,
    picture,
    reporting,
    say,
    say_answer,
    say_note,
    show,
    strong,
    term,
)
from egviz.ui.workbench.bench import Bench, Offer
from egviz.workspace.history import Step
from egviz.workspace.state import FAMILY_NAMES, Workspace

_PAGE = 6
_MANY_VERTICES = 15  # from here on, the compiled kernels rank noticeably faster


class EssentialBench(Bench):
    tools, placeholder, details = ALL_TOOLS, "a -- b; b -> c; d", "Class"

    @cached_property
    def drawing(self) -> Drawing:
        return Drawing(self.now)

    @property
    def pictured(self) -> Step:
        return self.drawing.pictured

    def picture(self) -> tuple[MixedGraph, Marks]:
        return self.drawing.picture()

    def caption(self) -> None:
        checklist(faults(self.pictured.graph), explain=False)

    def remarks(self) -> None:
        show(self.drawing.remarks())

    def moves(self, suggest: bool) -> Offer | None:
        if self.now.step.essential is None:
            repair_panel(self.drawing)
            return None
        with gathered():
            show(self.drawing.not_essential(changing))
        selection_picker()
        if why := self.drawing.unweighable():
            html(why)
            return None
        with reporting(say_note):
            return self._ranked(self.drawing.pair, suggest)
        return None

    def _ranked(self, pair: tuple[str, str] | None, suggest: bool) -> Offer | None:
        now, score, graph = self.now, self.now.score, self.now.step.essential
        assert graph is not None
        if score and len(now.graph.nodes) > _MANY_VERTICES and score.marginals().load:
            load_in_background(KERNELS, kernels)
        task = session().memo(
            f"moves-{bool(pair)}", (graph, score, pair), lambda: Task(rankings(graph, score, pair))
        )
        ranked, best = task.latest(), None
        with gathered():
            if ranked is None:
                html(RANKING)
            else:
                best = _legal(self.drawing, ranked if pair else _filtered(ranked), ranked.complete, suggest)
            show(self.drawing.after_moves(changing))
        if not isinstance(move := now.preview or best, Move):
            return None
        return Offer(move, self.drawing.taking(move), move.kind, self.drawing.words(move))

    def interjects(self) -> bool:
        if isinstance(blocked := self.now.preview, BlockedMove):
            show(why_blocked(blocked))
        return isinstance(blocked, BlockedMove) or self.now.step.essential is None

    def weigh(self, offer: Offer) -> None:
        move, score = offer.move, self.now.score
        show(self.drawing.objection_to(move))
        step_evidence(
            session().memo("step", (move.source, move.result, score), lambda: weigh_move(move, score))
        )

    def weigh_taken(self, before: Step) -> None:
        g, h, score = before.essential, self.now.step.essential, self.now.score
        assert g is not None and h is not None
        if g == h:
            show(same_model(before.graph, self.now.graph))
        else:
            step_evidence(session().memo("step", (g, h, score), lambda: compare(g, h, score)))

    def show_details(self) -> None:
        if (graph := self.now.step.essential) is None:
            repair_panel(self.drawing)
            return
        left, right = st.columns([25, 34], gap="medium")
        with left.container(gap="xsmall"):
            class_panel(graph, graph != self.now.graph)
        with right.container(gap="xsmall"):
            gallery(graph, self.now.positions)


BENCH = EssentialBench


def _filtered(ranked: Ranking) -> Ranking:
    """Only the kinds of move that are switched on, if any are."""
    wanted: set[str] = choices().setdefault("move-kinds", set())
    offered = [kind for kind in KINDS if kind in ranked.kinds_found or kind in wanted]
    row(
        *(
            button(
                f"kind-{k}",
                partial(wanted.symmetric_difference_update, [kind]),
                kind,
                look="chip",
                title=f"Only: {KINDS[kind]}",
                aria_pressed=str(kind in wanted).lower(),
            )
            for k, kind in enumerate(offered)
        )
    )
    key = ranked, frozenset(wanted)
    return session().memo("moves-filtered", key, lambda: ranked.of_kinds(key[1])) if wanted else ranked


def _legal(drawing: Drawing, every: Ranking, complete: bool, suggest: bool) -> Move | None:
    now = drawing.now
    key = every, now.step.model, now.history.keeps_arrows
    ranked, lead = session().memo("moves-kept", key, lambda: drawing.legal(every))
    offered = drawing.suggestion(ranked, complete, suggest)

    def describe(entry: RankedMove) -> MoveRow:
        words, notes, chosen, exact, picks = drawing.listed(entry, offered)
        return MoveRow(words, entry.log_bayes_factor, chosen, partial(update, picks), exact, notes)

    html(lead)
    move_list(ranked, describe, _PAGE - (now.graph != now.step.essential), (now.graph, now.selection))
    return offered


_MOST_MEMBERS = 12
_MOST_PICTURED_VERTICES = 15
_MOST_FACTORS = 60


def class_panel(graph: MixedGraph, drawn_otherwise: bool) -> None:
    size, components = class_size(graph), chain_components(graph)
    say_answer(f"{'Its class has' if drawn_otherwise else 'It stands for'} {counted(size, 'DAG')}")
    say(
        f"They all imply the same independences. It has {len(components):,} ",
        term("chain component", "chain component" + "s" * (len(components) != 1)),
        ".",
    )
    with st.container(height=470, border=False, gap="xsmall"):
        terms = [factor_latex(factor) for factor in factors(graph)]
        if len(terms) <= _MOST_FACTORS:
            st.latex(r"\begin{aligned} f(D \mid G) = {}& " + r" \\ & ".join(terms) + r"\end{aligned}")
        for tau in [tau for tau in components if len(tau.nodes) > 1][:_MOST_MEMBERS]:
            separators = (
                (" and ", term("separator", "separators"), f" {_sets(tau.separators)}")
                if tau.separators
                else ()
            )
            say_note(
                strong(_sets([tau.nodes])),
                " has ",
                term("clique", "cliques"),
                f" {_sets(tau.cliques)}",
                *separators,
                ".",
            )


def gallery(graph: MixedGraph, positions: Positions) -> None:
    if len(graph.nodes) > _MOST_PICTURED_VERTICES:
        return
    listed = class_size(graph) <= _MOST_MEMBERS
    say("Every DAG of the class" if listed else f"{_MOST_MEMBERS} DAGs of the class, drawn at random")
    with st.grid(2, min_column_width=120, gap="xxsmall"):
        for dag in class_members(graph) if listed else sample_members(graph, _MOST_MEMBERS):
            picture(dag, positions, height=82 if len(graph.nodes) < 7 else 170)


def _sets(sets: Iterable[Iterable[str]]) -> str:
    return " ".join("{" + ", ".join(names) + "}" for names in sets)


def repair_panel(drawing: Drawing) -> None:
    show(drawing.no_model())
    if not drawing.now.graph.arrows:
        say_note("An undirected model may have such a cycle. Take it as a:")
        for family, name in list(FAMILY_NAMES.items())[1:]:
            change_button(name, partial(Workspace.in_family, family=family), size="small")
    show(drawing.other_faults())
