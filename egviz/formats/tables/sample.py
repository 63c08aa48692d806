"""Some of a table's rows as standardised directions, for asking how a column bears on the others."""

from collections.abc import Collection, Mapping

import numpy as np

from egviz.data.table import Flags, Floats, Ints, normal_scores
from egviz.formats.tables.columns import Labels

MOST_COLUMNS = 5_000
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 20_000, 400, 2_000_000
_MOST_INDICATORS = 20


class Sample:
    """A measurement or a `scored` category is its normal score, and any other category its indicators.

    Each direction is judged alone, so a score's contrasts would not do: they depend on the levels' order.
    """

    def __init__(
        self,
        categories: Mapping[str, Labels],
        scored: Collection[str],
        measurements: Mapping[str, Floats],
        weights: Ints,
    ) -> None:
        names = sorted([*categories, *measurements])
        rows = np.flatnonzero(weights)
        if len(rows) > (most := min(_MOST_ROWS, max(_MOST_CELLS // len(names), _FEWEST_ROWS))):
            rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        self.weights = weights[rows]
        self.codes = {name: labels.codes[rows].astype(np.intp) for name, labels in categories.items()}
        self.values = {name: values[rows] for name, values in measurements.items()}
        self.values |= {name: np.where(codes < 0, np.nan, codes) for name, codes in self.codes.items()}
        owners, directions = [], []
        for name in names:
            if (seen := ~np.isnan(values := self.values[name])).any():
                if name in measurements or name in scored:
                    ranks = np.where(seen, np.unique(values, return_inverse=True)[1], np.nan)
                    own = [normal_scores(ranks, ranks, self.weights)]
                else:
                    counts = np.bincount(self.codes[name][seen], self.weights[seen])
                    common = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else _MOST_INDICATORS]
                    own = [(values == level).astype(np.float64) for level in common]
                directions += [standardised(direction, seen, self.weights) for direction in own]
                owners += [name] * len(own)
        self.directions, self.owners = np.array(directions), np.array(owners)
        self.place = {name: k for k, name in reversed(list(enumerate(owners)))}
        """Each column's first direction, unless these rows have none of its values."""


def standardised(values: Floats, seen: Flags, weights: Ints) -> Floats:
    """A gap is at the mean, where it adds nothing to any sum."""
    filled = np.where(seen, values, 0)
    centred = (filled - filled @ weights / max(int(weights @ seen), 1)) * seen
    spread = np.sqrt(centred**2 @ weights / weights.sum())
    found: Floats = centred / spread if spread > 1e-9 else np.zeros_like(centred)
    return found
