"""Questions on how MOSS, SSS and MC³ behave, checked against the exact posterior of an atlas."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from egviz.searches.methods.mc3 import acceptance_chance
from egviz.teaching.atlas import Landscape
from egviz.teaching.feedback import Feedback, Options, edge_list, percent, signed
from egviz.teaching.walks import Frame, walk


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
