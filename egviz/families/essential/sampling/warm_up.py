"""Before any step counts: the chains settle, while the candidates and the blocks adapt to where they go."""

import math

import numpy as np

from egviz.bits import listed
from egviz.data.table import Floats
from egviz.families.essential.sampling import kernels
from egviz.families.essential.sampling.arrays import as_sets, class_of
from egviz.families.essential.sampling.kernels import UNLISTED
from egviz.families.essential.sampling.ladders import POWERS, Dag, Ladders
from egviz.graphs.mixed import MixedGraph
from egviz.searches.method import finished, method_steps, resolved
from egviz.searches.run import Run, Shortlist
from egviz.searches.space import Tick

STAGES, SWEEPS = 8, 20
# Until the third stage a chain keeps to listed sets, as the large moves could not free it from others.
PAIRS_FROM, CLIMB_AFTER, JOIN_AFTER = 2, 3, 5
WIDENED = 10
# Two chains in one mode differ in mean log score by less than this plus the root of the number of variables.
TRAPPED = 10.0


class WarmUp:
    """Any good model that it meets is offered to `finds`."""

    def __init__(
        self, ladders: Ladders, finds: Shortlist[MixedGraph], rng: np.random.Generator, tick: Tick
    ) -> None:
        self._ladders, self._sets, self._finds, self._rng, self._tick = (
            ladders,
            ladders.sets,
            finds,
            rng,
            tick,
        )
        self._widened: set[tuple[int, int]] = set()

    def run(self, start: MixedGraph) -> int:
        """The first chain begins at the best known, the others at random. Return how many joined another."""
        ladders, sets, p, joined = self._ladders, self._sets, len(start.nodes), 0
        sets.screen(self._tick)
        dags = [[self._best_known(start)] * len(POWERS)]
        dags += [[self._random_dag() for _ in POWERS] for _ in ladders.chains[1:]]
        adjacent, to_beat = np.zeros((p, p)), sets.gains.of_dag(dags[0][0]) + sets.gains.least
        for v, scores in enumerate(sets.scores):
            favourites = list(listed(max(scores, key=scores.__getitem__)))
            adjacent[v, favourites] = adjacent[favourites, v] = 1
        for stage in range(STAGES):
            ladders.place(dags, adjacent)
            visits, counts, met = self._stage(stage >= PAIRS_FROM)
            adjacent, dags = (adjacent + counts + counts.T) / 2, ladders.dags()
            self._widen(visits, [ladder[0] for ladder in dags])
            heights = np.array([[sets.gains.of_dag(dag) for dag in own] for own in met])
            if stage in (CLIMB_AFTER, JOIN_AFTER):
                joined += self._free_trapped(dags, heights.mean(axis=1), stage == JOIN_AFTER)
        if heights.max() > to_beat:
            chain, step = divmod(int(heights.argmax()), SWEEPS)
            self._climbed(met[chain][step])
        ladders.place(dags, adjacent)
        ladders.allow_leaps()
        return joined

    def _stage(self, pairs: bool) -> tuple[Floats, Floats, list[list[Dag]]]:
        """The visits to each candidate, the share of DAGs with each arrow, and each chain's first DAGs."""
        ladders, p = self._ladders, len(self._sets.scores)
        visits, counts, met = np.zeros(len(ladders.candidates) + 1), np.zeros((2, p, p)), list[list[Dag]]()
        for chain in ladders.chains:
            met.append([])
            for step in range(SWEEPS):
                ladders.sweep(chain, step, pairs)
                np.add.at(visits, chain.chosen, POWERS[:, None])
                kernels.tally(chain, step % len(POWERS), counts)
                met[-1].append(dag := as_sets(chain.dags[0]))
                for v in np.flatnonzero(chain.chosen[0] == UNLISTED).tolist():
                    self._sets.add(v, dag[v])
                self._tick()
        return visits, counts.sum(axis=0) / (SWEEPS * len(met)), met

    def _widen(self, visits: Floats, dags: list[Dag]) -> None:
        """List the neighbours of the sets that were visited most, and the sets that turn the DAGs' arrows."""
        sets, ladders = self._sets, self._ladders
        for v in range(len(sets.scores)):
            own = visits[ladders.first[v] : ladders.first[v + 1]]
            ranking = ladders.first[v] + np.argsort(-own, kind="stable")[: np.count_nonzero(own)]
            favourites = (ladders.candidates[k] for k in ranking.tolist())
            for parents in [each for each in favourites if (v, each) not in self._widened][:WIDENED]:
                self._widened.add((v, parents))
                sets.widen(v, parents)
            for dag in dags:
                for u in listed(dag[v]):  # an arrow turns without loss if its ends pool their other parents
                    pooled = (dag[u] | dag[v]) ^ 1 << u
                    sets.add(v, pooled)
                    sets.add(u, pooled | 1 << v)
            self._tick()

    def _free_trapped(self, dags: list[list[Dag]], heights: Floats, may_join: bool) -> int:
        """A chain far below the best climbs by a search of its own, or joins two that got there apart."""
        trapped = heights < heights.max() - TRAPPED - math.sqrt(len(self._sets.scores))
        home = np.flatnonzero(~trapped).tolist()
        joining = may_join and len(home) > 1
        for k in np.flatnonzero(trapped).tolist():
            dags[k][0] = dags[home[k % len(home)]][0] if joining else self._climbed(dags[k][0])
        return int(trapped.sum()) * joining

    def _best_known(self, start: MixedGraph) -> Dag:
        """Chains that all miss a mode agree too, and `start` may come from a weak or hurried search."""
        space, gains = self._finds.space, self._sets.gains
        given, found = self._sets.rules.directed(start.pa, start.nb), self._searched(space.empty(), seed=0)
        return found if gains.of_dag(found) > gains.of_dag(given) + gains.least else given

    def _climbed(self, dag: Dag) -> Dag:
        return self._searched(class_of(self._finds.space.names, dag), int(self._rng.integers(2**31)))

    def _searched(self, start: MixedGraph, seed: int) -> Dag:
        """The best that `auto` finds."""
        space = self._finds.space
        search = Run(space, self._finds.top, report=lambda _: self._tick())
        finished(method_steps(search, start, resolved(space, seed=seed)))
        self._tick()  # if the search was interrupted, so is this
        for kept in search.ranked():
            self._finds.keep(kept.model, kept.log_score)
        return self._sets.rules.directed(search.best_model.pa, search.best_model.nb)

    def _random_dag(self) -> Dag:
        """In a random order that the required arrows allow, each vertex has its best listed parents."""
        dag, placed = list(self._sets.rules.required), 0
        waiting = self._rng.permutation(len(dag)).tolist()
        while waiting:
            v = next(v for v in waiting if not dag[v] & ~placed)
            scores = self._sets.scores[v]
            dag[v] = max((parents for parents in scores if not parents & ~placed), key=scores.__getitem__)
            waiting.remove(v)
            placed |= 1 << v
        return dag
