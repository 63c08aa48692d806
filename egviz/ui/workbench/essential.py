"""Essential graphs on the workbench: Theorem 1's checklist, the moves, the class, or a repair."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

import streamlit as st

from egviz.errors import counted, listing
from egviz.families.search import compare
from egviz.graphs.classes import chain_components, class_members, class_size, sample_members
from egviz.graphs.conditions import Protection, Violation, is_essential, protections, violations
from egviz.graphs.essential import essential_graph
from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.graphs.moves.move import KINDS, BlockedMove, Move
from egviz.graphs.moves.perlman import perlman_moves_at
from egviz.graphs.theory import uncheckable
from egviz.plots.canvas import ALL_TOOLS
from egviz.plots.formulas import factor_latex, factors
from egviz.plots.marks import PLAIN, Marks, differences, witness
from egviz.runtime.compiling import load_in_background
from egviz.scores.comparison import weigh_move
from egviz.scores.counting import KERNELS, kernels
from egviz.scores.ranking import RankedMove, Ranking, rankings
from egviz.ui.background import Task
from egviz.ui.buttons import button, row
from egviz.ui.canvas.component import selection_picker
from egviz.ui.evidence import MoveRow, checklist, move_list, same_model, step_evidence
from egviz.ui.session import change_button, choices, session, update
from egviz.ui.widgets import (
    gathered,
    html,
    picture,
    reporting,
    say,
    say_answer,
    say_fault,
    say_note,
    strong,
    term,
)
from egviz.ui.workbench.bench import Bench, Offer
from egviz.workspace.history import Step
from egviz.workspace.state import FAMILY_NAMES, Workspace, move_words

_PAGE, _MOST_KEPT, _MOST_TRIED = 6, 30, 300
_MANY_VERTICES = 15  # from here on, the compiled kernels rank noticeably faster


class EssentialBench(Bench):
    tools, placeholder, details = ALL_TOOLS, "a -- b; b -> c; d", "Class"

    @cached_property
    def found(self) -> list[Violation]:
        return _faults(self.now.graph)

    @cached_property
    def pictured(self) -> Step:
        now = self.now
        match now.preview:
            case Move() as move:
                return replace(now.step, graph=now.after(move) or move.result)
            case BlockedMove(attempt=graph):
                return replace(now.step, graph=graph.with_roles(now.graph.roles))
        return now.step

    @cached_property
    def _unchecked(self) -> list[Edge]:
        step = self.pictured
        return uncheckable(step.graph, step.essential) if step.essential else []

    @cached_property
    def _guards(self) -> list[Protection]:
        now = self.now
        edge = now.graph.edge(*now.selection) if len(now.selection) == 2 else None
        return (
            protections(now.graph, edge.a, edge.b)
            if edge and edge.directed and edge not in self._unchecked
            else []
        )

    def picture(self) -> tuple[MixedGraph, Marks]:
        now, graph = self.now, self.pictured.graph
        if now.preview:
            marks = differences(now.graph, graph)
        else:
            marks = PLAIN.plus("support", edges=[edge for guard in self._guards for edge in guard.edges[1:]])
        if isinstance(now.preview, BlockedMove):
            return graph, witness(now.preview.violation, marks)
        if self.found and not now.preview and (now.step.essential is None or self.found[0].condition < 4):
            marks = witness(self.found[0], marks)
        plain = (edge for edge in self._unchecked if frozenset(edge[:2]) not in marks.edges)
        return now.directed(graph), replace(marks.plus("unchecked", edges=plain), shaded=marks.groups(graph))

    def caption(self) -> None:
        checklist(_faults(self.pictured.graph), explain=False)

    def remarks(self) -> None:
        now, graph = self.now, self.pictured.graph
        if now.preview:
            say_note(
                strong("Preview. "), "Thick green is added, dashed is removed, and orange is redirected."
            )
        elif guards := self._guards:
            protected = strong(str(guards[0].edges[0])), " is ", term("strongly protected")
            say(*protected, ", by the light blue edges.")
            for guard in guards[:3]:
                say_note(f"Configuration {guard.configuration}. {guard.reason}")
        if hidden := graph.roles.unobserved:
            say_note(
                f"Unobserved, and not scored: {listing(hidden, 4)}. "
                "What they make dependent counts as joined."
            )
        if known := [str(e) for e in now.directed(graph).edges if e.directed and e[:2] not in graph.arrows]:
            say_note(f"Your knowledge directs {listing(known, 6)}. The data alone cannot.")
        if now.step.essential and not now.preview and (objection := now.objection(graph)):
            say_fault(f"It breaks your background knowledge. {objection}")

    def moves(self, suggest: bool) -> Offer | None:
        now = self.now
        if now.step.essential is None:
            repair_panel(now.graph, self.found)
            return None
        if self.found:
            _not_essential(now, self.found[0], uncheckable(now.graph, now.step.essential))
        selection_picker()
        pair = (now.selection[0], now.selection[1]) if len(now.selection) == 2 else None
        if pair and (hidden := [name for name in pair if name not in now.step.observed]):
            say_note(
                f"{hidden[0]} is unobserved, so the data cannot weigh its edges. You can still draw them."
            )
            return None
        with reporting(say_note):
            return self._ranked(pair, suggest)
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
                say_note("Ranking the moves. Meanwhile you can draw, or select two vertices.")
            else:
                best = _legal(
                    now, ranked if pair else _filtered(ranked), ranked.complete and (suggest or bool(pair))
                )
            if pair:
                _blocked(now, () if now.history.keeps_arrows else perlman_moves_at(graph, *pair)[1])
                row(
                    button(
                        "all-moves",
                        partial(update, lambda w: w.select(())),
                        "Show all legal moves",
                        look="chip",
                    )
                )
        if not isinstance(move := now.preview or best, Move):
            return None
        # A double click must not apply the move to its own result.
        return Offer(move, lambda w: w.apply(move) if w.step is now.step else w, move.kind, _words(now, move))

    def interjects(self) -> bool:
        if isinstance(blocked := self.now.preview, BlockedMove):
            say(f"{blocked.kind} · ", strong(blocked.description))
            say_answer("This move is blocked")
            say_fault(f"Afterwards, {blocked.violation}")
            say_note("Perlman's moves redirect nothing, so the edited graph must already be essential.")
        return isinstance(blocked, BlockedMove) or self.now.step.essential is None

    def weigh(self, offer: Offer) -> None:
        move, score = offer.move, self.now.score
        if objection := self.now.objection(self.now.after(move) or move.result):
            say_fault(f"It breaks your background knowledge. {objection}")
        step_evidence(
            session().memo("step", (move.source, move.result, score), lambda: weigh_move(move, score))
        )

    def weigh_taken(self, before: Step) -> None:
        g, h, score = before.essential, self.now.step.essential, self.now.score
        assert g is not None and h is not None
        if g == h:
            same_model(before.graph, self.now.graph)
        else:
            step_evidence(session().memo("step", (g, h, score), lambda: compare(g, h, score)))

    def show_details(self) -> None:
        if (graph := self.now.step.essential) is None:
            repair_panel(self.now.graph, self.found)
            return
        left, right = st.columns([25, 34], gap="medium")
        with left.container(gap="xsmall"):
            class_panel(graph, graph != self.now.graph)
        with right.container(gap="xsmall"):
            gallery(graph, self.now.positions)


BENCH = EssentialBench


def _faults(graph: MixedGraph) -> list[Violation]:
    return [] if is_essential(graph) else violations(graph)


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


def _words(now: Workspace, move: Move) -> str:
    return (
        move_words(move, now.graph, now.after(move) or move.result) if now.history.keeps_arrows else str(move)
    )


def _legal(now: Workspace, every: Ranking, suggest: bool) -> Move | None:
    ranked: Sequence[RankedMove] = every
    lead, exact = counted(len(every), "legal move"), not now.score or now.score.exact
    if now.history.keeps_arrows:
        kept = (entry for entry in every[:_MOST_TRIED] if now.after(entry.move))
        ranked = session().memo("moves-kept", (every, now.step.model), lambda: list(islice(kept, _MOST_KEPT)))
        few = len(ranked) < _MOST_KEPT and len(every) <= _MOST_TRIED
        lead = (
            f"{'' if few else 'The first '}{counted(len(ranked), 'legal move')} that "
            f"keep{'s' * (len(ranked) == 1)} your arrows"
        )
    offered = ranked[0].move if suggest and ranked else None

    def describe(entry: RankedMove) -> MoveRow:
        move = entry.move
        more = f" and {len(move.tests) - 1} more" if len(move.tests) > 1 else ""
        notes = [f"{move.kind} · {'asserts' if move.removes else 'drops'} {move.tests[0]}{more}"]
        if now.settings.knowledge and now.objection(now.after(move) or move.result):
            notes.append("⚠ Breaks your knowledge")
        pick, chosen = (
            partial(update, partial(_previewing, now.graph, move)),
            _same(move, now.preview or offered),
        )
        return MoveRow(_words(now, move), entry.log_bayes_factor, chosen, pick, exact, notes)

    order = (", by log ", term("Bayes factor"), ". Click to preview.") if now.score else (".",)
    say_note(lead if every.complete else f"Still ranking. The best so far of {every.total:,} moves", *order)
    move_list(ranked, describe, _PAGE - (now.graph != now.step.essential), (now.graph, now.selection))
    return offered


def _same(move: Move, other: object) -> bool:
    return isinstance(other, Move) and (move.kind, move.statements) == (other.kind, other.statements)


def _previewing(source: MixedGraph, move: Move | BlockedMove, now: Workspace) -> Workspace:
    return now.previewing(move if now.graph == source else None)


def _blocked(now: Workspace, blocked: Sequence[BlockedMove]) -> None:
    if not blocked:
        return
    say_note("Blocked. Click one to see why.")
    for k, move in enumerate(blocked[:_PAGE]):
        pick, pressed = (
            partial(update, partial(_previewing, now.graph, move)),
            str(move == now.preview).lower(),
        )
        html(
            button(
                f"blocked-{k}",
                pick,
                f"⊘ {move.kind} · {move.description}",
                look="listed",
                aria_pressed=pressed,
            )
        )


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


_MOST_LISTED = 4


def _not_essential(now: Workspace, fault: Violation, unchecked: Sequence[Edge]) -> None:
    """A DAG, or a partly directed graph, is welcome as it is."""
    graph = now.graph

    def completed(now: Workspace) -> Workspace:
        return now.push(essential_graph(graph).with_roles(graph.roles), "Complete to the essential graph")

    with gathered():
        if graph.lines:
            say("Not an ", term("essential graph"), " yet, so it is scored as its class.")
        else:
            say("Your ", term("DAG"), " is scored as its class.")
        if fault.condition < 4:
            say_fault(str(fault))
        if unchecked:
            say_note(
                f"Data cannot check which way the dashed arrows point: {listing(map(str, unchecked), 2)}."
            )
        label = "Complete it" if graph.lines else "Turn this DAG into its essential graph"
        why = "Keep every adjacency and immorality, and direct exactly the edges that they force."
        row(button("complete", partial(update, completed), label, look="chip", title=why))


def repair_panel(graph: MixedGraph, found: Sequence[Violation]) -> None:
    say_answer("Not an ", term("essential graph"), " yet")
    say_fault(str(found[0]))
    say("No DAG has these arrows and immoralities. Change an edge, or undo.")
    if not graph.arrows:
        say_note("An undirected model may have such a cycle. Take it as a:")
        for family, name in list(FAMILY_NAMES.items())[1:]:
            change_button(name, partial(Workspace.in_family, family=family), size="small")
    for violation in found[1:_MOST_LISTED]:
        say_note(f"Also, {violation}")
    if len(found) > _MOST_LISTED:
        say_note(f"And {len(found) - _MOST_LISTED:,} more.")
