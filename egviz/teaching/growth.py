"""Bayes factors as tests: the evidence for Figure 1's three statements as the sample grows."""

import math
from functools import lru_cache

from egviz.data.simulate import dependent_network
from egviz.graphs.figure1 import FIGURE_1
from egviz.scores.bdeu import BDeu
from egviz.scores.comparison import compare
from egviz.teaching.feedback import Feedback, Options, signed

SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000)
STEPS = {name: compare(FIGURE_1["G"], graph) for name, graph in FIGURE_1.items() if name != "G"}


@lru_cache(maxsize=64)
def evidence_curves(truth: str, seed: int = 0) -> dict[str, dict[int, float]]:
    """The log Bayes factor of G1, G2 and G3 against G, on the first rows of one long sample from `truth`."""
    network = dependent_network(FIGURE_1[truth], seed)
    scores = {rows: BDeu(network.sample(rows, seed)) for rows in SIZES}
    return {
        name: {rows: score(step.h) - score(step.g) for rows, score in scores.items()}
        for name, step in STEPS.items()
    }


def statement_options(wanted: str) -> Options:
    """Which of the three graphs tests the statement that `wanted` tests?"""
    options = {}
    for name, step in STEPS.items():
        (test,) = step.tests
        colliders = [v for v in "ad" if v not in test.given]
        options[name] = Feedback(
            test == STEPS[wanted].tests[0],
            f"{name} tests {test}. Its arrows meet head to head at {' and '.join(colliders)}, and "
            "conditioning on a collider would open a path from b to c.",
        )
    return options


def forecast_options(truth: str, seed: int, now: int, later: int) -> Options:
    """From the evidence for a true statement on `now` rows, what will it be on `later` rows?"""
    curve, factor = evidence_curves(truth, seed)[truth], later // now
    # Each free parameter that the statement saves is worth half the logarithm of the sample size.
    saved = 2 ** len(STEPS[truth].tests[0].given)
    guesses = {
        "About the same": curve[now],
        "A few units more": curve[now] + saved / 2 * math.log(factor),
        f"About {factor} times as much": curve[now] * factor,
    }
    nearest = min(guesses, key=lambda guess: abs(guesses[guess] - curve[later]))
    reason = (
        f"It goes from {signed(curve[now])} to {signed(curve[later])}. The simpler model wins only by the "
        f"{saved} parameters it saves, each worth about ½ log N."
    )
    return {guess: Feedback(guess == nearest, reason) for guess in guesses}
