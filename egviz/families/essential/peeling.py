"""An order for a dense graph of measurements, found from its last variable backwards.

Leaving out a variable without children frees its parents from depending on each other through it. Leaving out
any other ties its neighbours together. So the next to go is the one that leaves the fewest partial
correlations. The idea is that of Squires and others' "Efficient Permutation Discovery in Causal DAGs".
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from egviz.bits import mask_of
from egviz.data.table import Floats
from egviz.scores.products import Products


class Weighing(NamedTuple):
    clear: float
    """A partial correlation counts by its chi-square, up to this."""
    own: float
    """How much more an arrow counts than a dependence among the variables left, which may yet vanish."""


WEIGHINGS = Weighing(7.0, 1.5), Weighing(4.0, 1.2), Weighing(11.0, 1.8), Weighing(2.5, 1.5)
"""Where one leads astray, another often does not."""
PARENT = 10.0
"""The chi-square that makes an arrow."""
NARROWEST_BEAM, WIDEST_BEAM, MOST_PEELED = 4, 32, 120


def beam_within(work: int, count: int) -> int:
    """How many orders can be followed in about so many nanoseconds, or 0 if too few to be of use."""
    beam = min(work // (count**4 + 20_000 * count), WIDEST_BEAM)
    return beam if beam >= NARROWEST_BEAM and count <= MOST_PEELED else 0


@np.errstate(all="ignore")  # rounding in a nearly singular matrix only spoils the proposal
def peeled(
    products: Products, tour: list[int], beam: int, weighing: Weighing, spend: Callable[[int], object]
) -> list[int]:
    """The parents in the best of `beam` orders that are followed side by side. Ties go by `tour`."""
    precisions, left, rows = np.linalg.inv(products.square(tour))[None], np.array([tour]), products.df
    spent, dags, cap = np.zeros(1), [dict[int, int]()], weighing.clear / rows
    for count in range(len(tour), 1, -1):
        roots = np.sqrt(np.einsum("bii->bi", precisions))
        partial = precisions / roots[:, :, None] / roots[:, None, :]
        own = spent[:, None] + weighing.own * np.minimum(partial**2, cap).sum(axis=2)
        totals = own + [_remaining(each, cap) for each in partial]
        # What remains depends only on which variables have gone, so one order of them is enough.
        best = dict[frozenset[int], tuple[int, int]]()
        for k in np.argsort(totals, axis=None, kind="stable").tolist():
            b, v = divmod(k, count)
            best.setdefault(frozenset([*dags[b], left.item(b, v)]), (b, v))
            if len(best) == beam:
                break
        kept, gone = np.array(list(best.values())).T
        links, stay = partial[kept, gone], np.arange(count) != gone[:, None]
        parents = stay & (rows * links**2 > PARENT)
        dags = [
            dags[b] | {left.item(b, v): mask_of(left[b, chosen].tolist())}
            for b, v, chosen in zip(kept, gone, parents, strict=True)
        ]
        precisions = partial[kept] - links[:, :, None] * links[:, None, :]
        precisions = precisions[stay[:, :, None] & stay[:, None, :]].reshape(-1, count - 1, count - 1)
        left, spent = left[kept][stay].reshape(-1, count - 1), own[kept, gone]
        spend(totals.size)
    return [dags[0].get(v, 0) for v in range(len(tour))]


def _remaining(partial: Floats, cap: float) -> Floats:
    """For each variable, the capped squares of the partial correlations of all pairs once it is left out."""
    scales = 1 / np.maximum(1 - partial**2, 1e-12)
    np.fill_diagonal(scales, 0)
    after = partial[:, :, None] * partial[:, None, :]
    after -= partial
    after *= after
    after *= scales[:, :, None]
    after *= scales[:, None, :]
    found: Floats = np.minimum(after, cap, out=after).sum(axis=(1, 2)) / 2
    return found
