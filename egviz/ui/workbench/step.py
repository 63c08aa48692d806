"""The step under discussion: the move on offer, a blocked one, or the one just taken."""

from html import escape

from egviz.families.binding import compare
from egviz.graphs.conditions import is_essential
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import KINDS, BlockedMove, Move
from egviz.scores.comparison import weigh_move
from egviz.ui.evidence import step_evidence
from egviz.ui.mismatch import missing_data
from egviz.ui.move_list import apply_row, taken_row
from egviz.ui.session import session
from egviz.ui.widgets import Html, say, strong
from egviz.workspace.edits import shown_step, taken_from
from egviz.workspace.state import Workspace


def step_panel(now: Workspace, offered: Move | None, essential: bool) -> None:
    chosen = now.preview or offered
    if isinstance(chosen, BlockedMove):
        say(_kind(chosen.kind), strong(chosen.description))
        say("This move is blocked", style="answer")
        say(f"Afterwards, {chosen.violation}", style="witness")
        say("Perlman's moves redirect nothing, so the edited graph must already be essential.", style="note")
    elif chosen:
        _on_offer(now, chosen)
    elif essential:
        _taken(now)
    if now.score is None:
        missing_data()


def _kind(kind: str) -> Html:
    return Html(f'<abbr title="{escape(KINDS[kind])}">{kind}</abbr> · ')


def _on_offer(now: Workspace, move: Move) -> None:
    def applied(w: Workspace) -> Workspace:
        # A double click must not apply the move to its own result.
        return taken_from(w, shown_step(w, undirected=False), w.apply(move)) if w.graph == move.source else w

    apply_row(str(move), applied, "apply", [_kind(move.kind)])
    if objection := now.objection(move.result):
        say(f"It breaks your background knowledge. {objection}", style="witness")
    score = now.score
    step_evidence(session().memo("step", (move, score), lambda: weigh_move(move, score)))


def previous_graph(now: Workspace) -> tuple[int, MixedGraph] | None:
    """The last essential graph and how many steps back it is, if it is another one on the same vertices."""
    for back, step in enumerate(now.history.past, 1):
        if is_essential(step.graph):
            comparable = set(step.graph.nodes) == set(now.graph.nodes) and step.graph != now.graph
            # A step to or from a hierarchical model has another Bayes factor than its graphs have.
            comparable &= step.generators is None and now.history.current.generators is None
            return (back, step.graph) if comparable else None
    return None


def _taken(now: Workspace) -> None:
    if (previous := previous_graph(now)) is None:
        say("Choose a move to weigh it", style="answer")
        say("Pick one under Moves, click an edge or two vertices, or draw on the canvas.")
        return
    (back, before), score, kind = previous, now.score, now.history.current.kind
    taken_row(now.history, [_kind(kind)] if kind in KINDS else [], back)
    step_evidence(
        session().memo("step", (before, now.graph, score), lambda: compare(before, now.graph, score))
    )
