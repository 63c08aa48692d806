"""A DAG with its conditional probability tables: queries of it, and forward sampling from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from egviz.bits import members
from egviz.data.distribution import Distribution, Queryable, Values, conditions, level_of
from egviz.data.elimination import marginal
from egviz.data.table import Floats, Ints, Table
from egviz.errors import EgvizError, listing
from egviz.graphs.essential import topological_order
from egviz.graphs.mixed import MixedGraph

MAX_SAMPLED_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class BayesianNetwork(Queryable):
    """A `dag` with the `levels` and the conditional probabilities of its variables.

    :param tables: For each variable, an axis for each parent, in the order of `dag.nodes`, then its own.

    >>> egviz.SAMPLES["asia"].network().sample(100)
    <Table of 100 rows: asia, tub, smoke, lung, bronc, either, xray, dysp>
    """

    dag: MixedGraph
    levels: tuple[tuple[str, ...], ...]
    tables: tuple[Floats, ...]

    def distribution(self, name: str, given: Values | None = None, do: Values | None = None) -> Distribution:
        index = self.dag.index
        seen, done = (
            {index(other): level_of(other, self.levels[index(other)], value) for other, value in each.items()}
            for each in conditions(name, given, do)
        )
        found = marginal(self.dag.pa, self.tables, index(name), seen, done)
        given, do = ({self.dag.nodes[v]: self.levels[v][k] for v, k in each.items()} for each in (seen, done))
        if not found.any():
            stated = listing(f"{other} = {level}" for other, level in {**do, **given}.items())
            raise EgvizError(
                f"That evidence is impossible: the network gives {stated} a probability of zero."
            )
        return Distribution(name, given, do, self.levels[index(name)], found)

    def sample(self, rows: int, seed: int = 0) -> Table:
        """Draw records, parents first. With one seed, a longer sample extends a shorter one."""
        count = len(self.levels)
        if rows < 0 or seed < 0:
            raise EgvizError("The number of rows and the seed cannot be negative.")
        if rows * count > MAX_SAMPLED_CELLS:
            raise EgvizError(f"A sample holds at most {MAX_SAMPLED_CELLS:,} values (rows times variables).")
        codes = np.zeros((count, rows), dtype=np.min_scalar_type(max(map(len, self.levels), default=1)))
        for v in topological_order(self.dag):
            parents = [codes[p] for p in members(self.dag.pa[v])]
            codes[v] = draw_levels(self.tables[v], parents, np.random.default_rng([seed, v]).random(rows))
        return Table.from_codes(dict(zip(self.dag.nodes, self.levels, strict=True)), codes)


def draw_levels(table: Floats, parents: Sequence[Ints], uniforms: Floats) -> Ints:
    """A level for each record, by inverting the distribution that its parents' levels select."""
    thresholds = table.cumsum(axis=-1)[..., :-1][tuple(parents)]
    levels: Ints = (uniforms[:, None] >= thresholds).sum(axis=1)
    return levels
