"""A search of essential graphs frame by frame, and questions on how MOSS, SSS and MC³ behave."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from egviz.families.search import search_steps, space_of
from egviz.graphs.mixed import MixedGraph
from egviz.scores.subset import SubsetScore
from egviz.searches.method import METHODS
from egviz.searches.methods.local import ScanStep
from egviz.searches.methods.mc3 import Mc3Step, acceptance_chance
from egviz.searches.methods.moss import MossStep
from egviz.searches.space import Space
from egviz.teaching.atlas import Landscape
from egviz.teaching.feedback import Feedback, Options, edge_list, percent, signed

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


def occams_window(landscape: Landscape, c: float) -> list[int]:
    """The graphs at least c times as probable as the best."""
    return [k for k in landscape.ranking if landscape.shortfall(k) <= -math.log(c)]


def check_threshold(
    landscape: Landscape, runs: Mapping[float, Sequence[Frame]], c_prime: float, c: float
) -> Feedback:
    """Among runs of MOSS by their c′, whether this is the largest that ends with all of Occam's window."""
    graphs, window = landscape.atlas.graphs, occams_window(landscape, c)
    missed = {each: [k for k in window if graphs[k] not in run[-1].listed] for each, run in runs.items()}
    if lost := missed[c_prime]:
        return Feedback(
            False,
            f"MOSS stops with {len(window) - len(lost)} of the {len(window)}. It misses "
            f"{edge_list(graphs[lost[0]])}, of probability {percent(landscape.posterior[lost[0]])}: "
            "every way there leads through a graph too poor for the list.",
        )
    found = f"MOSS finds all {len(window)} by exploring {len(runs[c_prime])} of the {len(graphs)} graphs."
    if any(each > c_prime and not missed[each] for each in runs):
        return Feedback(False, f"{found} But a larger c′, with a shorter list, finds them too.")
    gain = runs[c_prime][0].candidates[0].gain
    return Feedback(
        True,
        f"{found} The best way off the first peak is at {signed(gain)}, a ratio of {math.exp(gain):.2f}, "
        "and c′ has to be below that.",
    )


def summit_options(landscape: Landscape) -> Options:
    """What does SSS do next when it stands at the best graph?"""
    best = landscape.atlas.graphs[landscape.ranking[0]]
    likeliest = walk(landscape.score, "sss", landscape.neighbourhood, start=best)[0].candidates[0]
    assert likeliest.chance is not None
    truth = (
        "The present graph is not among those drawn, so SSS always moves: here most likely "
        f"({percent(likeliest.chance)}) to a neighbour at {signed(likeliest.gain)}."
    )
    return {
        "It stops": Feedback(False, f"That is greedy search. SSS has no end of its own. {truth}"),
        "It usually stays put": Feedback(False, f"That is MC³. {truth}"),
        "It moves downhill": Feedback(True, f"{truth} That is how it escapes lesser peaks too."),
    }


class Proposal(NamedTuple):
    """A neighbour `ratio` times as probable, with the sizes of the neighbourhoods here and there."""

    ratio: float
    here: int
    there: int

    def options(self) -> Options:
        """What is the chance that MC³ accepts it?"""
        log_ratio = math.log(self.ratio)
        chance = acceptance_chance(log_ratio, self.here, self.there)
        working = f"{self.ratio:.2f} × {self.here} / {self.there} = {chance:.2f}"
        verdicts = {
            self.ratio: Feedback(
                False,
                "That is the ratio of posteriors alone. The chain would then visit graphs with many "
                "neighbours too often, because they are proposed more often.",
            ),
            acceptance_chance(log_ratio, self.there, self.here): Feedback(
                False, "The two counts are the wrong way up: the present graph's count goes on top."
            ),
            chance: Feedback(
                True, f"{working}. The counts make the flow there equal the flow back, at the posterior."
            ),
        }
        return {f"{value:.2f}": verdicts[value] for value in sorted(verdicts)}


def telling_proposal(landscape: Landscape) -> Proposal:
    """The downhill proposal whose chance depends most on the sizes of the two neighbourhoods."""
    links, scores = landscape.atlas.links, landscape.log_scores
    proposals = [
        Proposal(round(math.exp(scores[j] - scores[i]), 2), len(links[i]), len(links[j]))
        for i, near in enumerate(links)
        for j in near
        if scores[j] < scores[i]
    ]
    below_one = [p for p in proposals if p.ratio * max(p.here / p.there, p.there / p.here) < 1]
    return max(below_one, key=lambda p: p.ratio * abs(1 - p.here / p.there))
