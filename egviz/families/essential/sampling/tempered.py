"""Tempered chains whose visits to classes follow the posterior. After the warm-up, no chain sees another."""

import numpy as np

from egviz.errors import counted
from egviz.families.essential.gains import Gains
from egviz.families.essential.sampling import kernels
from egviz.families.essential.sampling.arrays import Columns, as_sets, class_of
from egviz.families.essential.sampling.candidates import ParentSets
from egviz.families.essential.sampling.ladders import Ladders
from egviz.families.essential.sampling.warm_up import WarmUp
from egviz.graphs.knowledge import Rules
from egviz.graphs.mixed import MixedGraph
from egviz.searches.method import Method
from egviz.searches.run import Shortlist
from egviz.searches.space import Round, Sampler, Space, Tick

FIRST_ROUND, MODELS_PER_ROUND = 50, 40
# Chains that can afford it take the second number of steps before they may agree.
FEWEST_STEPS, USUAL_STEPS = 200, 800
AMPLE_WORK, MOST_WORK = 4.0, 45.0  # roughly in seconds


class TemperedChains(Sampler[MixedGraph]):
    """A step is a sweep of `Ladders`."""

    least_steps, most_steps, uses_time = FEWEST_STEPS, FEWEST_STEPS, True

    def __init__(
        self,
        space: Space[MixedGraph],
        gains: Gains,
        rules: Rules,
        start: MixedGraph,
        chains: int,
        rng: np.random.Generator,
    ) -> None:
        self._gains, self._rng, self._warm = gains, rng, False
        self._start, self._columns = start.over(space.names), Columns(space.names)
        self._ladders, self._finds = (
            Ladders(ParentSets(gains, rules), chains, rng),
            Shortlist(space, Method.keeps),
        )
        self.edges = self._columns.edges

    def round_steps(self, done: int) -> int:
        return max(FIRST_ROUND, done // 6)

    def advance(self, steps: int, tick: Tick) -> Round[MixedGraph]:
        ladders, names, first = self._ladders, self._start.nodes, not self._warm
        if first:
            self._warm_up(tick)
        counts, dags = np.zeros((len(ladders.chains), 2, len(names), len(names))), []
        moved, ladders.work, thinning = 0.0, 0.0, -(-steps // MODELS_PER_ROUND)
        for chain, own in zip(ladders.chains, counts, strict=True):
            for step in range(steps):
                moved += ladders.sweep(chain, step)
                kernels.tally(chain, 0, own)
                if step % thinning == 0:
                    dags.append(as_sets(chain.dags[0]))
                tick()
        if first:
            self.most_steps = max(int(MOST_WORK * steps / ladders.work), FEWEST_STEPS)
            self.least_steps = min(self.most_steps, USUAL_STEPS)
            self.ample_steps = AMPLE_WORK * steps / ladders.work
        models, scores = [class_of(names, dag) for dag in dags], [self._gains.of_dag(dag) for dag in dags]
        best = int(np.argmax(scores))
        self._finds.keep(models[best], scores[best])
        means = np.reshape(scores, (len(counts), -1)).mean(axis=1)
        return Round(self._columns.of(counts) / steps, models, moved / (steps * len(counts)), means)

    def finds(self) -> list[tuple[MixedGraph, float]]:
        return [(kept.model, kept.log_score) for kept in self._finds.ranked()]

    def _warm_up(self, tick: Tick) -> None:
        if joined := WarmUp(self._ladders, self._finds, self._rng, tick).run(self._start):
            self.notes = [
                f"In the warm-up, {counted(joined, 'chain')} stayed far below the others and began again "
                "beside them, so agreement says less than it would."
            ]
        self._warm = True
