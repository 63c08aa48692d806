"""A search of essential graphs as a list of frames, one for each step, each with its story."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from egviz.families.binding import space_of
from egviz.families.search import search_steps
from egviz.graphs.mixed import MixedGraph
from egviz.scores.subset import SubsetScore
from egviz.searches.method import METHODS
from egviz.searches.methods.local import ScanStep
from egviz.searches.methods.mc3 import Mc3Step, acceptance_chance
from egviz.searches.methods.moss import MossStep
from egviz.searches.space import Space
from egviz.teaching.feedback import percent, signed

STEP_LIMITS = {"greedy": 100, "moss": 500, "sss": 100, "mc3": 1000}


class Candidate(NamedTuple):
    """A scored neighbour: its gain in log score, and its chance of being moved to, where there is one."""

    graph: MixedGraph
    gain: float
    chance: float | None = None


@dataclass(frozen=True)
class Frame:
    """The search stands at `graph` and has scored `candidates`, best first. `story` says what follows."""

    graph: MixedGraph
    log_score: float
    candidates: tuple[Candidate, ...]
    story: str
    chosen: MixedGraph | None = None
    listed: tuple[MixedGraph, ...] = ()
    """MOSS's list after the step, of which `waiting` are still unexplored."""
    waiting: tuple[MixedGraph, ...] = ()


def walk(score: SubsetScore, method: str, neighbourhood: str = "boundary", **choices: Any) -> list[Frame]:
    """One run of greedy search, MOSS, SSS or MC³. `choices` are those of `search`, such as start and seed."""
    space, choices = space_of(score, neighbourhood=neighbourhood, **choices)
    limit, frames = STEP_LIMITS[method], []
    single = {"restarts": 1, "iterations": limit} if method != "mc3" else {"chains": 1, "iterations": limit}
    single = {name: value for name, value in single.items() if name in METHODS[method].Options.declared()}
    for step, _ in islice(search_steps(space, method, **single, **choices), limit):
        if isinstance(step, MossStep):
            frames.append(_explored(step))
        else:
            frames.append(_proposed(step, space) if isinstance(step, Mc3Step) else _scanned(step, method))
    return frames


def visit_share(frames: Sequence[Frame], graph: MixedGraph) -> float:
    """MC³'s estimate of a graph's posterior probability."""
    return sum(frame.graph == graph for frame in frames) / len(frames)


def _candidates(step: ScanStep[MixedGraph] | MossStep[MixedGraph]) -> tuple[Candidate, ...]:
    chances = step.chances.tolist() if isinstance(step, ScanStep) else [None] * len(step.scores)
    scored = enumerate(zip(step.scores.tolist(), chances, strict=True))
    found = [Candidate(step.neighbours.model(i), s - step.log_score, chance) for i, (s, chance) in scored]
    return tuple(sorted(found, key=lambda candidate: -candidate.gain))


def _scanned(step: ScanStep[MixedGraph], method: str) -> Frame:
    opening = f"It scores all {len(step.scores)} neighbours"
    if step.chosen is None:
        story = f"{opening}. None is better, so it stops."
        return Frame(step.model, step.log_score, _candidates(step), story)
    gain = signed(step.scores[step.chosen] - step.log_score)
    if method == "greedy":
        story = f"{opening} and moves to the best, at {gain}."
    else:
        story = f"{opening} and draws one at {gain}, whose chance was {percent(step.chances[step.chosen])}."
    return Frame(step.model, step.log_score, _candidates(step), story, step.neighbours.model(step.chosen))


def _explored(step: MossStep[MixedGraph]) -> Frame:
    listed = tuple(kept.model for kept in step.listed)
    waiting = tuple(graph for graph, flag in zip(listed, step.unexplored, strict=True) if flag)
    story = (
        f"It scores all {len(step.scores)} neighbours, lists {step.added} and drops {step.dropped}"
        + (", as the coin cuts the list to Occam's window. " if step.cut else ". ")
        + f"The list holds {len(listed)}, "
        + (f"with {len(waiting)} still to explore." if waiting else "all explored, so it stops.")
    )
    return Frame(step.model, step.log_score, _candidates(step), story, None, listed, waiting)


def _proposed(step: Mc3Step[MixedGraph], space: Space[MixedGraph]) -> Frame:
    graph, gain = step.neighbours.model(step.proposed), step.proposed_score - step.log_score
    here, there = len(step.neighbours), len(space.neighbours(graph))
    chance = acceptance_chance(gain, here, there) or math.ulp(0)
    story = (
        f"It proposes one of {here} neighbours, at {signed(gain)}, which has {there} of its own. The chance "
        f"to accept is {percent(chance)}, and it {'moves' if step.accepted else 'stays'}."
    )
    candidates = (Candidate(graph, gain, chance),)
    return Frame(step.model, step.log_score, candidates, story, graph if step.accepted else None)
