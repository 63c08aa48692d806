"""Right and wrong answers to any question."""

from egviz import perlman_moves
from egviz.teaching.exercises.catalogue import Adjust, Complete, Hidden, Reach


def answer_to(exercise, right):
    match exercise:
        case Complete() | Hidden():
            first = exercise.solution.edges[0]
            return (str(exercise.solution if right else exercise.solution.without_edge(first.a, first.b)),)
        case Reach():
            moves = exercise.solution if right else perlman_moves(exercise.start)[:1]
            return tuple(str(move.result) for move in moves)
        case Adjust(graph):
            return exercise.solution if right else tuple(n for n in graph.nodes if not graph.roles.of(n))
    return (next(label for label, feedback in exercise.options.items() if feedback.right == right),)


def hand_in(paper, wrong=()):
    """With all questions right but those numbered in `wrong`."""
    questions = paper.course.questions
    return paper.hand_in([answer_to(paper.exercise(q), q.number not in wrong) for q in questions])
