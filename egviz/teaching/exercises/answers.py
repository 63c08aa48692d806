"""Answers as they are written in a hand-in, and whether they are right.

An answer is a few strings: the option chosen, the graph drawn, the graph after each move, or the vertices to
adjust for. No strings are no answer.
"""

from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import Move
from egviz.graphs.moves.perlman import perlman_moves
from egviz.graphs.text import parse_graph
from egviz.teaching.exercises.catalogue import Adjust, Complete, Hidden, Posed, Reach

Answer = tuple[str, ...]


def first_drawing(exercise: Complete | Hidden) -> MixedGraph:
    """What there is on the canvas before any answer. It is never right."""
    return exercise.dag if isinstance(exercise, Complete) else MixedGraph.build(exercise.solution.nodes)


def drawing_in(answer: Answer, exercise: Complete | Hidden) -> MixedGraph:
    start = first_drawing(exercise)
    return parse_graph(_single(answer)).over(start.nodes) if answer else start


def moves_in(answer: Answer, exercise: Reach) -> tuple[Move, ...]:
    moves = list[Move]()
    for graph in map(parse_graph, answer):
        legal = perlman_moves(moves[-1].result if moves else exercise.start)
        if (move := next((move for move in legal if move.result == graph), None)) is None:
            raise EgvizError(f"No move leads to {graph}.")
        moves.append(move)
    return tuple(moves)


def is_right(answer: Answer, exercise: Posed) -> bool:
    """By the checks of the practice page. An answer that the page cannot have written is refused."""
    if not answer:
        return False
    match exercise:
        case Complete() | Hidden():
            verdict = exercise.check(drawing_in(answer, exercise))
        case Reach():
            moves = moves_in(answer, exercise)
            return bool((reached := exercise.check(moves)) and reached.right)
        case Adjust(graph):
            if any(name not in graph.nodes or graph.roles.of(name) for name in answer):
                raise EgvizError("That cannot be adjusted for.")
            verdict = exercise.check(frozenset(answer))
        case _:
            if (label := _single(answer)) not in exercise.options:
                raise EgvizError("That is none of the options.")
            verdict = exercise.options[label]
    return verdict.right


def _single(answer: Answer) -> str:
    if len(answer) != 1:
        raise EgvizError("The question takes one answer.")
    return answer[0]
