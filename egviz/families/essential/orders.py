"""A search over orders of the variables: setting up its kernels, pacing them, and knowing when to stop."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from egviz.bits import listed, mask_of, transpose
from egviz.families.essential import peeling, pool
from egviz.families.essential.ges import WEAK_GAIN
from egviz.families.essential.operators import some_dag
from egviz.families.essential.space import EssentialSpace
from egviz.graphs.essential import essential_graph, member_dag, topological_order
from egviz.graphs.mixed import MixedGraph
from egviz.scores.products import ProductMarginals
from egviz.searches.method import Steps
from egviz.searches.run import Run

KERNELS = "egviz.families.essential.order_kernels"
ORDER_KERNELS = KERNELS, pool.KERNELS, "egviz.scores.product_kernels"
"""All that it may have to compile, besides the counting kernels."""
# With more variables than this, counting every candidate at every step costs more than it finds.
FEW_VARIABLES = 40
# A larger family takes no weak parent, since BDeu would give a determined variable hundreds.
FREE_PARENTS = 12
MOST_ROWS = 1 << 15

# Work is counted, not timed, but a unit is roughly a nanosecond.
MILLISECOND = 10**6
SHORTEST_STRETCH, LONGEST_STRETCH = MILLISECOND // 10, 50 * MILLISECOND
LEAST_PATIENCE, PATIENCE_PER_CYCLE, MOST_PATIENCE = 5 * MILLISECOND, 1.15 * MILLISECOND, 45 * MILLISECOND
KICKING, POOLING = 0.25, 0.4
"""Where there is a pool: the shares of that patience that go to kicks and to the pool."""
LEAP = 30.0
"""A gain as large as this suggests that others remain. It earns several more climbs, most in dense graphs."""
DENSE, PEELING_CLIMBS = 6, 2
"""With so many arrows for each variable, each other start is worth the work of so many climbs."""
MENDED = 0.85
STALE_KICKS = 5
"""After so many kicks in vain for each variable, the search moves on to a worse optimum."""


@cache
def kernels() -> ModuleType:
    return import_module(KERNELS)


def is_sparing(space: EssentialSpace) -> bool:
    """Whether marginals cost so much that most steps should try only the likely parents."""
    return len(space.names) > FEW_VARIABLES and not space.gains.marginals.cheap_rows


def is_pooling(space: EssentialSpace) -> bool:
    return len(space.names) <= FEW_VARIABLES and not space.gains.marginals.cheap_rows


class Orders:
    """An iterated local search from `start`. Without `weak_edges`, a new parent must gain `WEAK_GAIN`."""

    def __init__(
        self,
        space: EssentialSpace,
        run: Run[MixedGraph],
        start: MixedGraph,
        rng: np.random.Generator,
        weak_edges: bool = True,
    ) -> None:
        self._space, self._run, marginals, count = space, run, space.gains.marginals, len(space.names)
        self._parents = some_dag(start)
        self._record()
        run.spend(1)
        run.load(lambda: (kernels(), marginals.routine(), is_pooling(space) and pool.kernels()))
        self._kernels, self._routine = kernels(), marginals.routine()
        self._state = self._kernels.State.empty(count, min(max(marginals.capacity, 4), MOST_ROWS))
        self._first_climb = self._gained_at = self._leapt_at = 0
        now = self._state.now
        self._highest = now["highest"] = -1e99
        now["address"], now["arrays"], now["random"] = (
            self._routine.address,
            self._routine.arrays,
            rng.integers(2**63),
        )
        now["sparing"], now["reach"] = is_sparing(space), 4 if marginals.cheap_rows else 1
        now["least"], now["weak"], now["free_parents"] = (
            space.gains.least,
            WEAK_GAIN,
            FREE_PARENTS * weak_edges,
        )
        self._set_rules()
        self._set_start(start, rng)
        self._pool = pool.Pool(space, self._state) if is_pooling(space) else None
        # Runs from other starts would all be drawn to the one peeled order, and it heeds no knowledge.
        self._may_peel = marginals.cheap_rows and not space.rules and not any(start.adj)

    def best(self) -> MixedGraph:
        return _class_of(self._space.names, self._parents)

    def improve(self) -> Steps[None]:
        """Go on until the best has stood for long enough, with a step for each stretch of work."""
        self._run.stage, self._run.fraction = "Searching over orders of the variables", None
        self._leapt_at = self._gained_at = int(self._state.now["work"])
        if not self._first_climb:
            yield from self._climb()
            yield from self._try_other_starts()
        yield from self._kick()
        while self._pool and self._recombined(self._pool):
            yield from self._kick()

    def _try_other_starts(self) -> Steps[None]:
        """In a dense graph the first climb can end in an order so wrong that no kick mends it.

        Such an order needs far more arrows than a right one, so losing many shows that it has been mended.
        """
        space, state, first, highest = self._space, self._state, self._parents, self._highest
        if not self._may_peel or _arrows(first) < DENSE * len(first):
            return
        plain, tour = space.score.marginals(), state.vertices["tour"].tolist()
        beam = peeling.beam_within(PEELING_CLIMBS * self._first_climb, len(first))
        if not (beam and isinstance(plain, ProductMarginals) and plain.products.narrow):
            return
        for weighing in peeling.WEIGHINGS:
            self._begin_again(peeling.peeled(plain.products, tour, beam, weighing, self._count))
            yield from self._climb()
            if _arrows(self._parents) < MENDED * _arrows(first) or abs(self._height() - highest) < 1:
                break
        else:
            if self._highest > highest:  # the better start need not be the one that kicks can mend
                self._begin_again(first)
                yield from self._kick()
        if self._height() < self._highest - space.gains.least:
            self._begin_again(self._parents)

    def _height(self) -> float:
        return float(
            self._state.families["score"][[self._kernels.CURRENT, self._kernels.KEPT]].sum(axis=1).max()
        )

    def _begin_again(self, parents: list[int]) -> None:
        self._leapt_at = self._gained_at = int(self._state.now["work"])
        self._set_dag(_class_of(self._space.names, parents))

    def _climb(self) -> Steps[None]:
        now = self._state.now
        won_at = int(now["won_at"])
        while now["won_at"] == won_at:
            self._stretch(2**62)
            yield None
        self._first_climb = self._first_climb or int(now["won_at"])

    def _kick(self) -> Steps[None]:
        while self._state.now["work"] < (deadline := self._deadline()):
            self._stretch(deadline)
            yield None

    def _stretch(self, deadline: int) -> None:
        now, stale = self._state.now, STALE_KICKS * len(self._parents)
        models, work = int(now["models"]), int(now["work"])
        # Short stretches at first, so that the curve of a short search or a race has its detail.
        work = min(work + min(max(work // 4, SHORTEST_STRETCH), LONGEST_STRETCH), deadline)
        now["lenient"], now["idle"] = now["lenient"] or now["idle"] >= stale, now["idle"] % stale
        self._kernels.advance(self._state, int(min(models + self._run.remaining, 2**62)), work, stale)
        self._raise_any_error()
        self._take_best()
        self._spend(models)

    def _recombined(self, families: pool.Pool) -> bool:
        """Whether the pool holds a better DAG. The kicks then go on from there."""
        run, now = self._run, self._state.now
        models = int(now["models"])
        families.screen(self._parents)
        self._raise_any_error()
        limits = int(min(models + run.remaining, 2**62)), int(now["work"] + POOLING * self._patience())
        if found := families.better(self.best_score, *limits):
            self._parents = found
            self._record()
            self._highest = now["highest"] = self.best_score
            self._gained_at = int(now["work"])
            self._set_dag(_class_of(self._space.names, found))
        self._spend(models)
        return found is not None

    def _spend(self, before: int) -> None:
        now = self._state.now
        self._count(int(now["models"]) - before, max(int(now["highest_at"]) - before, 1))

    def _count(self, models: int, until_best: int | None = None) -> None:
        self._run.spend(int(min(models, self._run.remaining)), until_best)

    def _raise_any_error(self) -> None:
        if self._routine.error:
            raise self._routine.error

    def _patience(self) -> float:
        """Local optima come with the cycles of the skeleton."""
        cycles = _arrows(self._parents) - len(self._parents) + 1
        return min(max(PATIENCE_PER_CYCLE * cycles, LEAST_PATIENCE), MOST_PATIENCE)

    def _deadline(self) -> int:
        """The first climb shows what a climb costs."""
        count, arrows, climb = len(self._parents), _arrows(self._parents), self._first_climb
        share = KICKING if self._pool else 1
        after_gain = max(self._gained_at, climb) + max(share * self._patience(), climb)
        after_leap = max(self._leapt_at, climb) + share * (2 + arrows / count) * climb
        return int(max(after_gain, after_leap))

    def _take_best(self) -> None:
        state, least = self._state, self._space.gains.least
        totals, layer, when = state.families["score"].sum(axis=1), self._kernels.KEPT, state.now["won_at"]
        if totals[self._kernels.CURRENT] > totals[layer] + least:
            layer, when = self._kernels.CURRENT, state.now["work"]
        if totals[layer] > self._highest + least:
            self._leapt_at = int(when) if totals[layer] > self._highest + LEAP else self._leapt_at
            self._highest, self._gained_at = totals[layer], int(when)
            sizes = state.families["size"][layer].tolist()
            parents = state.parents[layer, :, : max(sizes)].tolist()
            self._parents = [mask_of(row[:size]) for row, size in zip(parents, sizes, strict=True)]
            self._record()

    def _record(self) -> None:
        space, parents = self._space, self._parents
        self.best_score = space.gains.of_dag(parents)
        key = space.fingerprints.of_dag(parents)
        self._run.keep_batch(
            np.array([self.best_score]), lambda _: key, lambda _: _class_of(space.names, parents)
        )

    def _set_rules(self) -> None:
        space, state = self._space, self._state
        state.costs[:], state.now["max_parents"] = space.edge_penalty, len(space.names)
        if discounts := space.score.discounts:
            for v, row in enumerate(state.costs):
                row += discounts.row(v)
                self._run.spend()
        if rules := space.rules:
            state.costs[~_matrix(rules.may)], state.required[:] = self._kernels.HUGE, _matrix(rules.required)
            state.now["max_parents"] = min(rules.max_parents, len(space.names))

    def _set_start(self, start: MixedGraph, rng: np.random.Generator) -> None:
        vertices = self._state.vertices
        # Chance is dealt out by rank, so that a seed's answer does not depend on the order of the columns.
        tour = rng.permutation(np.argsort(self._space.gains.ranks(self._run.spend)))
        vertices["tour"], vertices["checked"] = tour, -1
        vertices["code"][tour] = rng.integers(2**63, size=len(tour))
        self._set_dag(start)

    def _set_dag(self, graph: MixedGraph) -> None:
        state, layers = self._state, self._kernels
        vertices, families = state.vertices, state.families
        order, parents = _complying_dag(self._space, graph, vertices["tour"].tolist())
        state.order[:], state.place[:] = order, np.argsort(order)
        families[layers.TRIAL] = 0
        for y, mask in enumerate(parents):
            if own := list(listed(mask)):
                state.parents[layers.TRIAL, y, : len(own)] = own
                families[layers.TRIAL, y] = len(own), np.bitwise_xor.reduce(vertices["code"][own]), 0.0, 0
        # Whatever the first climb finds beats the other layers.
        families[[layers.CURRENT, layers.KEPT]] = 0, -1, -1e100, 0
        state.bounds[:], state.now["growing"] = layers.HUGE, True


def _complying_dag(space: EssentialSpace, graph: MixedGraph, tour: list[int]) -> tuple[list[int], list[int]]:
    """An order and the parents of a DAG of the class that meets the knowledge. Ties go by `tour`."""
    if rules := space.rules:
        forced = [lines & ~children for lines, children in zip(graph.nb, rules.may_point_to, strict=True)]
        free = [lines & ~a & ~b for lines, a, b in zip(graph.nb, forced, transpose(forced), strict=True)]
        graph = MixedGraph(graph.nodes, tuple(map(int.__or__, graph.pa, forced)), tuple(free))
    dag = member_dag(graph.over([space.names[v] for v in tour]))
    return [tour[k] for k in topological_order(dag)], list(dag.over(space.names).pa)


def _arrows(parents: Sequence[int]) -> int:
    return sum(map(int.bit_count, parents))


def _class_of(names: tuple[str, ...], parents: Sequence[int]) -> MixedGraph:
    return essential_graph(MixedGraph(names, tuple(parents), (0,) * len(names)))


def _matrix(sets: Sequence[int]) -> NDArray[np.bool_]:
    packed = np.frombuffer(b"".join(each.to_bytes(len(sets) // 8 + 1, "little") for each in sets), np.uint8)
    bits = np.unpackbits(packed.reshape(len(sets), -1), axis=1, count=len(sets), bitorder="little")
    return bits.view(np.bool_)
