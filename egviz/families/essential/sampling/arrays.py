"""The arrays that the kernels work on, and the way back from them to graphs and edges."""

from collections.abc import Sequence

import numpy as np

from egviz.bits import mask_of
from egviz.data.table import Floats, Ints
from egviz.families.essential.sampling import kernels
from egviz.families.essential.sampling.candidates import flags
from egviz.families.essential.sampling.kernels import Candidates, Chain, Table
from egviz.graphs.essential import essential_graph
from egviz.graphs.knowledge import Rules
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.runtime.native import Array


def as_rows(sets: Sequence[int], count: int, width: int = 0) -> Array:
    """Bit sets in the kernels' form: the size of each, and then its members."""
    held = flags(sets, count)
    sizes, (row, member) = held.sum(axis=1), np.nonzero(held)
    rows = np.zeros((len(sets), 1 + max(sizes.max(), width)), np.int16)
    rows[:, 0] = sizes
    rows[row, 1 + np.arange(len(row)) - (sizes.cumsum() - sizes)[row]] = member
    return rows


def as_sets(rows: Array) -> list[int]:
    return [mask_of(row[1 : row[0] + 1]) for row in rows[:, : rows[:, 0].max() + 1].tolist()]


def new_chain(rules: Rules, levels: int, rng: np.random.Generator) -> Chain:
    """With no edges yet."""
    p = len(rules.may)
    return Chain(
        dags=np.zeros((levels, p, p + 1), np.int16),
        chosen=np.zeros((levels, p), np.int64),
        gains=np.zeros((p, p)),
        fresh=np.zeros(p, np.bool_),
        rule=flags(rules.may, p).astype(np.int8) + flags(rules.required, p),
        seed=rng.integers(2**64, size=1, dtype=np.uint64),
        scratch=np.zeros((8, p + 1), np.int64),
        block=np.zeros(p, np.int64),
        offered=np.zeros(p, np.int64),
    )


def new_table(size: int, listed: Candidates) -> Table:
    """For blocks of up to `size` vertices. It begins as the block of the first ones."""
    p, subsets = len(listed.first) - 1, 1 << size
    return Table(
        block=np.arange(size),
        above=1 << np.arange(p).clip(max=size),
        needs=np.zeros(len(listed.sets), np.int64),
        ends=np.zeros(size, np.int64),
        within=np.zeros((size, subsets)),
        after=np.zeros(subsets),
        terms=np.zeros(max(subsets, p)),
        layers=np.zeros(subsets, np.int64),
    )


def class_of(names: tuple[str, ...], parents: Sequence[int]) -> MixedGraph:
    return essential_graph(MixedGraph(names, tuple(parents), (0,) * len(names)))


class Columns:
    """The edges that have been counted so far, in the order in which they came."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self._names, self._places = names, np.empty(0, np.int64)
        self.edges: list[Edge] = []

    def of(self, counts: Floats) -> Floats:
        """From the kernels' counts for each chain, to a column for each edge."""
        counts[:, 1] = np.triu(counts[:, 1] + counts[:, 1].transpose(0, 2, 1))
        new: Ints = np.setdiff1d(np.flatnonzero(counts.any(axis=0)), self._places)
        for line, a, b in np.transpose(np.unravel_index(new, counts.shape[1:])).tolist():
            self.edges.append(Edge(self._names[a], self._names[b], not line))
        self._places = np.concatenate([self._places, new])
        return counts.reshape(len(counts), -1)[:, self._places]


def compile_kernels(chains: bool) -> None:
    """Call each kernel that independent draws need, or that `chains` do, on a single vertex."""
    listed = Candidates(np.arange(2), as_rows([0], 1), np.zeros((1, 1)))
    chain, table = new_chain(Rules((0,), (0,), 0), 1, np.random.default_rng(0)), new_table(1, listed)
    counts, zeros = np.zeros((2, 1, 1)), np.zeros((1, 2), np.int64)
    kernels.sum_within(table, 1, listed, 0, np.inf)
    kernels.sum_dags(table, 1)
    if not chains:
        kernels.draw_dags(table, listed, 0, chain, zeros, np.zeros(1), counts)
        return
    kernels.redraw_blocks(chain, listed, table, np.ones((1, 1)), zeros, np.inf)
    kernels.swap_parts(chain, listed, 0, zeros)
    kernels.redraw_pairs(chain, 0, 0)
    kernels.sum_orders(table, 1)
    kernels.leap(chain, listed, table, 0)
    kernels.tally(chain, 0, counts)
