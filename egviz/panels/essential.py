"""An essential graph on a workbench: what to picture, what to say of it, and which moves to list."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple, Protocol

from egviz.errors import EgvizError, counted, listing
from egviz.graphs.conditions import Protection, Violation, is_essential, protections, violations
from egviz.graphs.essential import essential_graph
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.moves.move import BlockedMove, Move
from egviz.graphs.moves.perlman import perlman_moves_at
from egviz.graphs.theory import uncheckable
from egviz.panels.evidence import likelihood, scoring_account, verb
from egviz.panels.markup import Html, answer, fault, figure, in_a_row, note, paragraph, strong, term
from egviz.plots.marks import PLAIN, Key, Marks, dense_marks, differences, witness
from egviz.plots.palette import STROKES
from egviz.plots.values import dense
from egviz.scores.estimate import Estimate
from egviz.scores.ranking import RankedMove, Ranking
from egviz.workspace.history import Step
from egviz.workspace.state import Workspace, move_words
from egviz.workspace.steps import space_of

Change = Callable[[Workspace], Workspace]
_MOST_KEPT, _MOST_TRIED, _MOST_BLOCKED, _MOST_FAULTS = 30, 300, 6, 4
_UNCHECKED = Key("Data cannot check the direction", STROKES["unchecked"])
RANKING = note("Ranking the moves. Meanwhile you can draw, or select two vertices.")


class Button(Protocol):
    """Makes a button, and sees to it that a press makes the change."""

    def __call__(self, key: str, change: Change, /, *label: str, look: str = "", **more: str) -> Html: ...


class Listed(NamedTuple):
    """A legal move in a list: whether it is the `chosen` one, and the change that `picks` it."""

    words: str
    notes: list[str]
    chosen: bool
    exact: bool
    picks: Change


def faults(graph: MixedGraph) -> list[Violation]:
    return [] if is_essential(graph) else violations(graph)


@dataclass(frozen=True)
class Drawing:
    """The work as it is `now`, with its selection and preview."""

    now: Workspace

    @cached_property
    def found(self) -> list[Violation]:
        return faults(self.now.graph)

    @cached_property
    def pictured(self) -> Step:
        now = self.now
        match now.preview:
            case Move() as move:
                return replace(now.step, graph=now.after(move) or move.result)
            case BlockedMove(attempt=graph):
                return replace(now.step, graph=graph.with_roles(now.graph.roles))
        return now.step

    @property
    def pair(self) -> tuple[str, str] | None:
        selection = self.now.selection
        return (selection[0], selection[1]) if len(selection) == 2 else None

    @cached_property
    def _unchecked(self) -> list[Edge]:
        step = self.pictured
        return uncheckable(step.graph, step.essential) if step.essential else []

    @cached_property
    def _guards(self) -> list[Protection]:
        edge = self.now.graph.edge(*self.pair) if self.pair else None
        guarded = edge and edge.directed and edge not in self._unchecked
        return protections(self.now.graph, edge.a, edge.b) if edge and guarded else []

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
        if plain := [edge for edge in self._unchecked if frozenset(edge[:2]) not in marks.edges]:
            marks = replace(marks.plus("unchecked", edges=plain), legend=(*marks.legend, _UNCHECKED))
        marks = replace(marks, shaded=marks.groups(graph))
        if dense(graph):
            with suppress(EgvizError):  # the evidence says why there are no numbers
                marks = marks.over(dense_marks(graph, now.score))
        return now.directed(graph), marks

    def remarks(self) -> Iterator[Html]:
        now, graph = self.now, self.pictured.graph
        if now.preview:
            yield note(
                strong("Preview. "), "Thick green is added, dashed is removed, and orange is redirected."
            )
        elif guards := self._guards:
            protected = strong(str(guards[0].edges[0])), " is ", term("strongly protected")
            yield paragraph(*protected, ", by the light blue edges.")
            for guard in guards[:3]:
                yield note(f"Configuration {guard.configuration}. {guard.reason}")
        if hidden := graph.roles.unobserved:
            yield note(
                f"Unobserved, and not scored: {listing(hidden, 4)}. "
                "What they make dependent counts as joined."
            )
        if known := [str(e) for e in now.directed(graph).edges if e.directed and e[:2] not in graph.arrows]:
            yield note(f"Your knowledge directs {listing(known, 6)}. The data alone cannot.")
        if now.step.essential and not now.preview:
            yield from _objection(now, graph)

    def no_model(self) -> Iterator[Html]:
        """For a drawing that no DAG fits."""
        yield answer("Not an ", term("essential graph"), " yet")
        yield fault(str(self.found[0]))
        yield paragraph("No DAG has these arrows and immoralities. Change an edge, or undo.")

    def other_faults(self) -> Iterator[Html]:
        for violation in self.found[1:_MOST_FAULTS]:
            yield note(f"Also, {violation}")
        if len(self.found) > _MOST_FAULTS:
            yield note(f"And {len(self.found) - _MOST_FAULTS:,} more.")

    def not_essential(self, button: Button) -> Iterator[Html]:
        """A DAG, or a partly directed graph, is welcome as it is."""
        graph, essential = self.now.graph, self.now.step.essential
        if not self.found or essential is None:
            return
        if graph.lines:
            yield paragraph("Not an ", term("essential graph"), " yet, so it is scored as its class.")
        else:
            yield paragraph("Your ", term("DAG"), " is scored as its class.")
        if self.found[0].condition < 4:
            yield fault(str(self.found[0]))
        if unchecked := uncheckable(graph, essential):
            yield note(f"Data cannot check which way these arrows point: {listing(map(str, unchecked), 2)}.")
        label = "Complete it" if graph.lines else "Turn this DAG into its essential graph"
        why = "Keep every adjacency and immorality, and direct exactly the edges that they force."
        yield in_a_row(button("complete", partial(completed, graph), label, look="chip", title=why))

    def unweighable(self) -> Html | None:
        """Why the selected pair has no moves, if it cannot have any."""
        if hidden := [name for name in self.pair or () if name not in self.now.step.observed]:
            return note(
                f"{hidden[0]} is unobserved, so the data cannot weigh its edges. You can still draw them."
            )
        return None

    def words(self, move: Move) -> str:
        now = self.now
        if now.history.keeps_arrows:
            return move_words(move, now.graph, now.after(move) or move.result)
        return str(move)

    def notes(self, move: Move) -> list[str]:
        more = f" and {len(move.tests) - 1} more" if len(move.tests) > 1 else ""
        notes = [f"{move.kind} · {verb(move.tests[0])} {move.tests[0]}{more}"]
        if self.now.settings.knowledge and any(self.objection_to(move)):
            notes.append("⚠ Breaks your knowledge")
        return notes

    def objection_to(self, move: Move) -> Iterator[Html]:
        return _objection(self.now, self.now.after(move) or move.result)

    def legal(self, every: Ranking) -> tuple[Sequence[RankedMove], Html]:
        """The moves to list, and the line that goes above them."""
        now, lead = self.now, counted(len(every), "legal move")
        ranked: Sequence[RankedMove] = every
        if now.history.keeps_arrows:
            ranked = list(islice((each for each in every[:_MOST_TRIED] if now.after(each.move)), _MOST_KEPT))
            few = len(ranked) < _MOST_KEPT and len(every) <= _MOST_TRIED
            lead = (
                f"{'' if few else 'The first '}{counted(len(ranked), 'legal move')} that "
                f"keep{'s' * (len(ranked) == 1)} your arrows"
            )
        if not every.complete:
            lead = f"Still ranking. The best so far of {every.total:,} moves"
        return ranked, above_moves(lead, now.score is not None)

    def suggestion(self, ranked: Sequence[RankedMove], complete: bool, invited: bool) -> Move | None:
        """The move to weigh: that picked, or else the best once all are ranked, if `invited` or at a pair."""
        if self.now.preview:
            return self.now.preview if isinstance(self.now.preview, Move) else None
        return ranked[0].move if ranked and complete and (invited or self.pair) else None

    def listed(self, entry: RankedMove, offered: Move | None) -> Listed:
        move, score = entry.move, self.now.score
        exact = not score or score.exact
        return Listed(
            self.words(move), self.notes(move), same_move(move, offered), exact, self.previewing(move)
        )

    def previewing(self, move: Move | BlockedMove) -> Change:
        return lambda now: now.previewing(move if now.graph == self.now.graph else None)

    def taking(self, move: Move) -> Change:
        """A double click must not apply the move to its own result."""
        return lambda now: now.apply(move) if now.step is self.now.step else now

    @cached_property
    def blocked(self) -> list[BlockedMove]:
        now = self.now
        if not (self.pair and now.step.essential) or now.history.keeps_arrows:
            return []
        return perlman_moves_at(now.step.essential, *self.pair)[1][:_MOST_BLOCKED]

    def after_moves(self, button: Button) -> Iterator[Html]:
        """The blocked moves of a selected pair, and the way back to all moves."""
        if self.blocked:
            yield note("Blocked. Click one to see why.")
        for k, move in enumerate(self.blocked):
            label, pressed = f"⊘ {move.kind} · {move.description}", str(move == self.now.preview).lower()
            yield button(f"blocked-{k}", self.previewing(move), label, look="listed", aria_pressed=pressed)
        if self.pair:
            yield in_a_row(button("all-moves", lambda w: w.select(()), "Show all legal moves", look="chip"))


COMPLETED = "Complete to the essential graph"


def completed(graph: MixedGraph, now: Workspace) -> Workspace:
    return now.push(essential_graph(graph).with_roles(graph.roles), COMPLETED)


def above_moves(lead: str, scored: bool) -> Html:
    return note(lead, *((", by log ", term("Bayes factor"), ". Click to preview.") if scored else (".",)))


def same_move(move: Move, other: object) -> bool:
    return isinstance(other, Move) and (move.kind, move.statements) == (other.kind, other.statements)


def why_blocked(blocked: BlockedMove) -> Iterator[Html]:
    yield paragraph(f"{blocked.kind} · ", strong(blocked.description))
    yield answer("This move is blocked")
    yield fault(f"Afterwards, {blocked.violation}")
    yield note("Perlman's moves redirect nothing, so the edited graph must already be essential.")


def score_lines(
    step: Step, found: Estimate, of_drawn: Callable[[], Estimate], previewed: bool
) -> Iterator[Html]:
    """A step's score as it was `found`, and what that is of. It serves every family."""
    assert step.dataset
    yield likelihood(figure(found), found.accuracy, previewed)
    drawn, every = len(step.observed), len(step.dataset.names)
    if drawn < len(step.variables):
        rest, alone = counted(every - drawn, "variable"), figure(of_drawn())
        yield note(f"That counts the {rest} not drawn as independent. The {drawn:,} drawn have {alone}.")
    elif drawn < every:
        yield note(f"That is of the {drawn:,} variables drawn, out of {every:,}.")
    if scoring := space_of(step).scoring:
        yield scoring_account(scoring, prior=False)


def _objection(now: Workspace, graph: MixedGraph) -> Iterator[Html]:
    if objection := now.objection(graph):
        yield fault(f"It breaks your background knowledge. {objection}")
