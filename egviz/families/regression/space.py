"""The regressions of one response on at most k predictors. A move adds, deletes or swaps one predictor."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from egviz.data.table import Floats
from egviz.errors import EgvizError, listing
from egviz.families.regression.chains import MAX_CANDIDATES, FlipSampler, SlotSampler
from egviz.families.regression.linear import LinearScore
from egviz.families.regression.model import Regression, parse_regression
from egviz.families.regression.scores import CountScore
from egviz.graphs.mixed import MixedGraph
from egviz.scores.scoring import Scoring
from egviz.scores.subset import usual_penalty
from egviz.searches.space import Load, Neighbourhood, Sampler, Space

COUNT_PREDICTORS = 3
# Without a cap, starts and budgets allow for regressions of this size.
TYPICAL_PREDICTORS = 30
MAX_ENUMERATED, MAX_ENUMERATED_RECORDS = 40_000, 200_000_000
MIN_BUDGET, SCANS_IN_BUDGET = 300_000, 100
WIDE, WIDE_RESTARTS = 1_000, 20
FLIP_TOLERANCE, SLOT_TOLERANCE = 0.002, 0.01

Predictors = tuple[int, ...]


class RegressionSpace(Space[Regression]):
    """The prior is uniform over the sets of predictors, times exp(-penalty × their number)."""

    def __init__(
        self, score: CountScore | LinearScore, max_predictors: int | None = None, penalty: float | None = None
    ) -> None:
        if not score.candidates:
            raise EgvizError(f"The data has no other variable that could predict {score.response}.")
        # A predictor costs what an edge does, until that would expect fewer than one of the candidates.
        self.score, usual = score, min(usual_penalty(score.subsets.data), math.log(len(score.candidates)))
        self.edge_penalty = usual if penalty is None else penalty
        self.names, self.rows, self.subsets = score.names, score.subsets.rows, score.subsets
        default = COUNT_PREDICTORS if isinstance(score, CountScore) else len(score.candidates)
        self.max_predictors = min(max_predictors or default, len(score.candidates))

    @cached_property
    def size(self) -> int:
        """The number of regressions."""
        total = term = 1
        for k in range(self.max_predictors):
            term = term * (len(self.score.candidates) - k) // (k + 1)
            total += term
        return total

    @cached_property
    def scoring(self) -> Scoring | None:
        return (found := super().scoring) and replace(found, part="predictor")

    def regression(self, predictors: Iterable[int]) -> Regression:
        return Regression(self.score.response, tuple(self.names[v] for v in sorted(predictors)))

    def empty(self) -> Regression:
        return self.regression(())

    def key(self, model: Regression) -> Predictors:
        return tuple(sorted(self.score.numbered(model.predictors)))

    def log_prior(self, model: Regression) -> float:
        return -self.edge_penalty * len(model.predictors)

    def log_score(self, model: Regression) -> float:
        return self.score.log_marginal(self.key(model)) + self.log_prior(model)

    def neighbours(self, model: Regression) -> Neighbourhood[Regression]:
        return _Moves(self, self.key(model))

    def graph(self, model: Regression) -> MixedGraph:
        return model.graph()

    def parse(self, text: str) -> Regression:
        model = parse_regression(text)
        if model.response != self.score.response:
            raise EgvizError(f"The response is {self.score.response}, but the formula has {model.response}.")
        predictors = self.key(model)
        if constant := [self.names[v] for v in predictors if v not in self.score.candidates]:
            raise EgvizError(f"A column with one value in every row cannot predict: {listing(constant)}.")
        if len(predictors) > self.max_predictors:
            raise EgvizError(
                f"The formula has {len(predictors)} predictors, but at most {self.max_predictors} are "
                "allowed; raise max_predictors."
            )
        return self.regression(predictors)

    def random_model(self, rng: np.random.Generator) -> Regression:
        size = rng.integers(1, min(self.max_predictors, TYPICAL_PREDICTORS) + 1)
        return self.regression(rng.choice(self.score.candidates, size, replace=False).tolist())

    def every_model(self) -> Sequence[Regression] | None:
        if not self.enumerable:
            return None
        names = [self.names[v] for v in self.score.candidates]
        sizes = range(self.max_predictors + 1)
        return [Regression(self.score.response, chosen) for k in sizes for chosen in combinations(names, k)]

    def sampler(
        self, start: Regression, chains: int, rng: np.random.Generator, load: Load
    ) -> Sampler[Regression]:
        if self.flips and isinstance(self.score, LinearScore):
            return FlipSampler(self.score, self.edge_penalty, rng)
        starts = [start, *(self.random_model(rng) for _ in range(chains - 1))]
        return SlotSampler(
            self.score, self.edge_penalty, self.max_predictors, list(map(self.key, starts)), rng
        )

    @property
    def flips(self) -> bool:
        """Whether chains can move by one predictor in or out. Under a cap they need swaps."""
        uncapped = len(self.score.candidates) == self.max_predictors <= MAX_CANDIDATES
        return uncapped and isinstance(self.score, LinearScore) and self.score.narrow

    def defaults(self, method: str) -> Mapping[str, object]:
        chains = {} if self.flips or self.enumerable or method == "mc3" else {"tolerance": SLOT_TOLERANCE}
        if method not in ("auto", "moss", "sss") or (method == "auto" and self.enumerable):
            return chains
        # Few samples leave so many regressions nearly tied that MOSS would take hours to empty its list.
        scan = len(self.score.candidates) * min(self.max_predictors, TYPICAL_PREDICTORS)
        usual = {**chains, "max_models": max(MIN_BUDGET, SCANS_IN_BUDGET * scan)}
        if method == "auto" and len(self.score.candidates) >= WIDE:
            # With so many modes, many short runs find better ones than a few thorough runs do.
            return {**usual, "c_prime": 0.1, "restarts": WIDE_RESTARTS}
        if method == "auto" and self.flips:
            return {**usual, "edges": "chains", "tolerance": FLIP_TOLERANCE}
        return usual

    @property
    def enumerable(self) -> bool:
        records = len(self.score.table.weights) if isinstance(self.score, CountScore) else 1
        return self.size <= min(MAX_ENUMERATED, MAX_ENUMERATED_RECORDS // records)


class _Moves(Neighbourhood[Regression]):
    """First the deletions. Then, for each base, that base with each absent candidate in turn.

    The bases are the model less one predictor, for swaps, and the model itself if it has room to grow.
    """

    def __init__(self, space: RegressionSpace, predictors: Predictors) -> None:
        self._space = space
        self._predictors = predictors
        self._absent = len(space.score.candidates) - len(predictors)
        self._bases = len(predictors) + (len(predictors) < space.max_predictors)

    def __len__(self) -> int:
        return len(self._predictors) + self._bases * self._absent

    def key(self, i: int) -> Predictors:
        if i < len(self._predictors):
            return self._base(i)
        base, position = divmod(i - len(self._predictors), self._absent)
        candidates = self._space.score.candidates
        for v in self._predictors:
            position += v <= candidates[position]
        return tuple(sorted((*self._base(base), candidates[position])))

    def model(self, i: int) -> Regression:
        return self._space.regression(self.key(i))

    def log_score(self, i: int) -> float:
        predictors = self.key(i)
        return self._space.score.log_marginal(predictors) - self._space.edge_penalty * len(predictors)

    def batches(self) -> Iterator[Floats]:
        score = self._space.score
        yield np.array([self.log_score(i) for i in range(len(self._predictors))])
        absent = np.delete(score.candidates, [bisect_left(score.candidates, v) for v in self._predictors])
        for base in map(self._base, range(self._bases if self._absent else 0)):
            yield score.extensions(base)[absent] - self._space.edge_penalty * (len(base) + 1)

    def _base(self, i: int) -> Predictors:
        return self._predictors[:i] + self._predictors[i + 1 :]
