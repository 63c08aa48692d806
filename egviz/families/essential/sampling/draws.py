"""Independent draws from the posterior of up to a dozen variables (Talvitie, Vuoksenmaa and Koivisto, 2019).

The DAGs are drawn exactly, with no set of parents left out. Each then counts with its share of its class.
"""

import numpy as np

from egviz.data.table import Floats, Ints
from egviz.families.essential.enumeration import LocalScores
from egviz.families.essential.gains import Gains
from egviz.families.essential.sampling import kernels
from egviz.families.essential.sampling.arrays import Columns, as_rows, class_of, new_chain, new_table
from egviz.graphs.knowledge import Rules
from egviz.graphs.mixed import MixedGraph
from egviz.searches.space import Round, Sampler, Tick

BATCH, MODELS_PER_ROUND = 500, 40
# No share is above 1, so n draws whose mean share is s are worth at least n × s from the classes' posterior.
LEAST_MEAN_SHARE = 0.02


class ExactDraws(Sampler[MixedGraph]):
    """Its "chains" are separate streams of draws."""

    basis, least_steps, most_steps = "draws", 8 * BATCH, 400 * BATCH

    def __init__(
        self,
        names: tuple[str, ...],
        gains: Gains,
        rules: Rules,
        chains: int,
        rng: np.random.Generator,
        tick: Tick,
    ) -> None:
        self._names, self._streams, self._rng, p = names, chains, rng, len(names)
        families, sets, scores = LocalScores(gains, rules.max_parents, lambda *_: tick()), [], []
        for v in range(p):
            allowed = families.sets[families.comply(v, families.sets, rules)]
            own = families.log_scores(v, allowed)
            ranking = np.argsort(-own, kind="stable")
            sets.append(allowed[ranking])
            scores.append(own[ranking] - own.max())
        self._sets = np.concatenate(sets)
        first, rows = np.cumsum([0, *map(len, sets)]), as_rows(self._sets.tolist(), p)
        self._listed = kernels.Candidates(first, rows, np.concatenate(scores)[None])
        self._table, self._chain = new_table(p, self._listed), new_chain(rules, 1, rng)
        kernels.sum_within(self._table, p, self._listed, 0, np.inf)
        kernels.sum_dags(self._table, p)
        self._columns = Columns(names)
        self.edges = self._columns.edges
        self._mean_share = float(self._drawn(4 * BATCH, np.zeros((2, p, p)), tick)[1].mean())

    @property
    def efficient(self) -> bool:
        """It is not where the likely DAGs belong to huge classes, which hide the small ones."""
        return self._mean_share >= LEAST_MEAN_SHARE

    def round_steps(self, done: int) -> int:
        return max(BATCH, done // 4)

    def advance(self, steps: int, tick: Tick) -> Round[MixedGraph]:
        p = len(self._names)
        counts = np.zeros((self._streams, 2, p, p))
        drawn, shares = map(np.array, zip(*(self._drawn(steps, each, tick) for each in counts), strict=True))
        picked = self._rng.choice(
            shares.size, MODELS_PER_ROUND * self._streams, p=shares.ravel() / shares.sum()
        )
        models = [class_of(self._names, dag) for dag in self._sets[drawn.reshape(-1, p)[picked]].tolist()]
        return Round(self._columns.of(counts) / shares.sum(axis=1)[:, None], models)

    def _drawn(self, count: int, counts: Floats, tick: Tick) -> tuple[Ints, Floats]:
        drawn, shares = np.zeros((count, len(self._names)), np.int64), np.zeros(count)
        for start in range(0, count, BATCH):
            part = slice(start, start + BATCH)
            kernels.draw_dags(self._table, self._listed, 0, self._chain, drawn[part], shares[part], counts)
            tick()
        return drawn, shares
