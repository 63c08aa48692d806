"""What the lessons and the exercise on causes compute and check."""

from functools import cache

import numpy as np

from egviz.data.covariance import Data
from egviz.data.network import BayesianNetwork
from egviz.formats.csv_out import safe_csv
from egviz.formats.samples import SAMPLES
from egviz.graphs.adjustment import BackDoor, posed, some_minimal_sets
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.text import parse_graph
from egviz.lazy import pd
from egviz.plots.answers import effect_marks
from egviz.teaching.feedback import Feedback, Options, braces, percent
from egviz.workspace.dataset import Upload, load

GYM = parse_graph(
    "training [exposure]; health [outcome]; age -> {training health}; training -> fitness -> health;"
    "{training health} -> clinic; gym -> training; diet -> health"
)
_SLOPES = {
    "age": {},
    "gym": {},
    "diet": {},
    "training": {"age": -0.8, "gym": 0.7},
    "fitness": {"training": 0.8},
    "health": {"fitness": 0.625, "age": -1.0, "diet": 1.2},
    "clinic": {"training": 0.8, "health": -0.8},
}
TRUE_EFFECT = _SLOPES["fitness"]["training"] * _SLOPES["health"]["fitness"]


@cache
def gym_file(rows: int = 1000) -> Upload:
    """Linear, with standard normal noise, so that the true effect is known."""
    rng, columns = np.random.default_rng(0), dict[str, np.ndarray]()
    for name, slopes in _SLOPES.items():
        columns[name] = sum(slope * columns[parent] for parent, slope in slopes.items()) + rng.normal(
            size=rows
        )
    return Upload("Simulated gym", safe_csv(pd.DataFrame(columns).round(3)).encode())


@cache
def gym_data() -> Data:
    return load(gym_file()).data


def back_door(graph: MixedGraph) -> BackDoor:
    """Between a DAG's exposure and its outcome."""
    return BackDoor(*posed(graph, None, None))


def check_adjustment(graph: MixedGraph, given: frozenset[str], efficient: bool = False) -> Feedback:
    """Any valid set is right, unless the most `efficient` is asked for."""
    door = back_door(graph)
    if hidden := sorted(given.intersection(graph.roles.unobserved)):
        return Feedback(False, f"{hidden[0]} is unobserved, so it cannot be adjusted for.")
    marks, best = effect_marks(graph, door, given), frozenset(graph.names(door.optimal or 0))
    if objection := door.objection(given):
        return Feedback(False, objection, marks)
    if efficient and given != best:
        hint = "What explains the outcome helps, and what only explains the exposure hurts."
        return Feedback(False, f"That set is valid, but another gives a narrower interval. {hint}", marks)
    minimal = " or ".join(map(braces, some_minimal_sets(graph, None, None)))
    reason = (
        "Every biasing path is closed, and the causal ones are untouched. "
        f"The least that does it is {minimal}."
    )
    return Feedback(True, reason + " Yours is the most efficient set." * (given == best), marks)


@cache
def chest_clinic() -> BayesianNetwork:
    network = SAMPLES["asia"].network()
    assert network is not None
    return network


def smoking_options() -> Options:
    """Whether making someone breathless, in the chest clinic, would change the chance that they smoke."""
    network = chest_clinic()
    before, seen, done = (
        percent(network.distribution("smoke", *values).probabilities[0])
        for values in ((), ({"dysp": "yes"},), (None, {"dysp": "yes"}))
    )
    cut = "Setting dysp cuts the arrows into it, so it is no longer a clue to its causes."
    return {
        "It rises": Feedback(False, f"Seeing breathlessness raises it, from {before} to {seen}. {cut}"),
        "It stays the same": Feedback(
            True, f"{cut} The chance stays at {done}, where seeing would give {seen}."
        ),
        "It falls": Feedback(False, f"No arrow leads from dysp to smoke. {cut}"),
    }
