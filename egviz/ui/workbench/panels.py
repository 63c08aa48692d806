"""The workbench's middle column: the moves, the history, the members of the class, or a repair."""

from collections.abc import Iterable, Sequence
from functools import partial

import streamlit as st

from egviz.errors import EgvizError, counted
from egviz.graphs.classes import chain_components, class_members, class_size, sample_members
from egviz.graphs.conditions import Violation, is_essential
from egviz.graphs.essential import completion
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import KINDS, BlockedMove, Move
from egviz.graphs.moves.perlman import perlman_moves_at
from egviz.plots.evidence import history_figure
from egviz.plots.formulas import factor_latex, factors
from egviz.scores.comparison import RankedMove, ranked_moves
from egviz.ui.canvas.component import selection_picker
from egviz.ui.evidence import MoveRow, move_list
from egviz.ui.navigation import page_of
from egviz.ui.session import bound, change_button, session, update
from egviz.ui.views import GAUSSIAN_PAGE, LOG_LINEAR_PAGE
from egviz.ui.widgets import chart, number, picture, plain, say, say_answer, say_fault, say_note, strong, term
from egviz.workspace.state import Step, Workspace

_PAGE = 6


def moves_panel(now: Workspace, suggest: bool) -> Move | None:
    """Returns the move to weigh until the user picks one: the selection's best or, to `suggest`, any best."""
    selection_picker()
    pair = (now.selection[0], now.selection[1]) if len(now.selection) == 2 else None
    score = now.score
    try:
        ranked = session().memo(
            f"moves-{bool(pair)}", (now.graph, score, pair), lambda: ranked_moves(now.graph, score, pair)
        )
    except EgvizError as error:
        say_note(str(error))
        return None
    if pair is None:
        return _legal(now, _filtered(ranked), suggest)
    offered = _legal(now, ranked, suggest=True)
    _blocked(now, perlman_moves_at(now.graph, *pair)[1])
    change_button("Show all legal moves", lambda w: w.select(()), type="tertiary", icon=":material/list:")
    return offered


def _filtered(ranked: Sequence[RankedMove]) -> Sequence[RankedMove]:
    kinds = st.multiselect(
        "Kinds of move",
        KINDS,
        format_func=lambda kind: f"{kind}: {KINDS[kind]}",
        placeholder="Filter by kind",
        label_visibility="collapsed",
        key="move-kinds",
        persist_state="page",
    )
    return [entry for entry in ranked if entry.move.kind in kinds] if kinds else ranked


def _legal(now: Workspace, ranked: Sequence[RankedMove], suggest: bool) -> Move | None:
    offered, exact = ranked[0].move if suggest and ranked else None, not now.score or now.score.exact

    def describe(entry: RankedMove) -> MoveRow:
        move = entry.move
        more = f" and {len(move.tests) - 1} more" if len(move.tests) > 1 else ""
        notes = [f"{move.kind} · {'asserts' if move.removes else 'drops'} {move.tests[0]}{more}"]
        if now.objection(move.result):
            notes.append("⚠ Breaks your knowledge")
        pick = partial(update, partial(_previewing, move.source, move))
        return MoveRow(
            str(move), entry.log_bayes_factor, move is (now.preview or offered), pick, exact, notes
        )

    order = (", by log ", term("Bayes factor"), ". Click to preview.") if now.score else (".",)
    say_note(counted(len(ranked), "legal move"), *order)
    move_list("move", ranked, describe, _PAGE, (now.graph, now.selection))
    return offered


def _previewing(source: MixedGraph, move: Move | BlockedMove, now: Workspace) -> Workspace:
    return now.previewing(move if now.graph == source else None)


def _blocked(now: Workspace, blocked: Sequence[BlockedMove]) -> None:
    if not blocked:
        return
    say_note("Blocked. Click one to see why.")
    with st.container(gap="xxsmall", key="list-blocked"):
        for k, move in enumerate(blocked[:_PAGE]):
            change_button(
                f"{move.kind} · {plain(move.description)}",
                partial(_previewing, now.graph, move),
                key=f"blocked-{k}",
                icon=":material/block:",
                type="primary" if move == now.preview else "secondary",
                width="stretch",
                wrap=True,
            )


def history_panel(now: Workspace) -> None:
    steps = now.history.steps
    scores = session().memo("history", (steps, now.dataset, now.settings), lambda: _scores(now))
    if any(score is not None for score in scores):
        chart(history_figure(scores, [step.label for step in steps], now.history.at), "history-plot")
    else:
        say_note("The score appears here once a step has an essential graph and data for it.")

    def label(k: int) -> str:
        score = scores[k]
        return f"{k}\\. {plain(steps[k].label)}" + ("" if score is None else f" :small[({number(score)})]")

    with st.container(height=320, border=False):
        st.radio(
            "Go to step",
            range(len(steps)),
            format_func=label,
            **bound("history-at", now.history.at, Workspace.jump),
        )


def _scores(now: Workspace) -> list[float | None]:
    score = now.dataset.score(now.settings) if now.dataset else None
    return [
        score(step.graph)
        if score and not step.generators and not now.unknown(step.graph) and is_essential(step.graph)
        else None
        for step in now.history.steps
    ]


_MOST_MEMBERS = 12
_MOST_PICTURED_VERTICES = 15
_MOST_FACTORS = 60


def class_panel(now: Workspace) -> None:
    graph = now.graph
    size, components = class_size(graph), chain_components(graph)
    say_answer(f"It stands for {counted(size, 'DAG')}")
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


def gallery(now: Workspace) -> None:
    graph = now.graph
    if len(graph.nodes) > _MOST_PICTURED_VERTICES:
        return
    listed = class_size(graph) <= _MOST_MEMBERS
    say("Every DAG of the class" if listed else f"{_MOST_MEMBERS} DAGs of the class, drawn at random")
    with st.grid(2, min_column_width=120, gap="xxsmall"):
        for dag in class_members(graph) if listed else sample_members(graph, _MOST_MEMBERS):
            picture(dag, now.positions, height=82 if len(graph.nodes) < 7 else 170)


def _sets(sets: Iterable[Iterable[str]]) -> str:
    return " ".join("{" + ", ".join(names) + "}" for names in sets)


_MOST_LISTED = 4


def repair_panel(graph: MixedGraph, found: Sequence[Violation]) -> None:
    say_answer("Not an ", term("essential graph"), " yet")
    say_fault(str(found[0]))
    if completed := completion(graph):
        step = Step(completed, "Complete to the essential graph")
        change_button(
            "Complete it" if graph.lines else "Turn this DAG into its essential graph",
            lambda now: now.push(step),
            type="primary",
            help="Keep every adjacency and immorality, and direct exactly the edges that they force.",
        )
    else:
        say("No DAG has these arrows and immoralities. Change an edge, or undo.")
    if not graph.arrows:
        say_note("An undirected model may have such a cycle:")
        st.page_link(page_of(LOG_LINEAR_PAGE.path), label="Log-linear, for counts")
        st.page_link(page_of(GAUSSIAN_PAGE.path), label="Gaussian, for measurements")
    for violation in found[1:_MOST_LISTED]:
        say_note(f"Also, {violation}")
    if len(found) > _MOST_LISTED:
        say_note(f"And {len(found) - _MOST_LISTED:,} more.")
