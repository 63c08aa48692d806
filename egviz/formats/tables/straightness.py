"""Which skewed measurements are related to other columns more linearly as they are than by their ranks.

Ranks would bend such a relation. A cause would then not separate its effects, which would get a false edge.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cache

import numpy as np
from scipy.special import chdtri

from egviz.data.reading import Scale
from egviz.data.table import Flags, Floats
from egviz.formats.tables.sample import Sample, standardised

PARTNERS = 3
LEAST_ERRORS = 2.0
"""By so many standard errors, a column's values must tell more of its partners than its ranks do."""
LEAST_BEND, BEND_RATIO = 20.0, 2.0
"""Or the ranks' relations must bend by this chi-squared, and by so many times that of the values'."""
_CHANCE, _BLOCK, _ROUNDS = 0.05, 256, 5
_TAIL_ROWS, _TAIL = 2, 0.002
_BOTH: tuple[Scale, Scale] = "ranks", "none"


def straighter_as_they_are(
    sample: Sample, skewed: Collection[str], scales: Mapping[str, Scale]
) -> dict[str, str]:
    """Those of the `skewed`, each with its closest partner. `scales` has those of the other measurements."""
    settled, partners, found = dict(scales), dict(_partners(sample, skewed)), dict[str, str]()

    @cache
    def column(k: int, scale: Scale) -> Floats:
        values = sample.values[name := sample.owners[k]]
        if scale == "ranks":
            values = np.where(np.isnan(values), np.nan, sample.directions[k])
        values = np.log(values) if scale == "log" else values
        return values if name in sample.codes else _tails_drawn_in(values)

    def forms(k: int) -> list[Floats]:
        if (name := sample.owners[k]) in skewed and name not in settled:
            return [column(k, scale) for scale in _BOTH]
        return [column(k, settled.get(name, "ranks"))]

    def gains(name: str) -> bool:
        ranks, values = forms(sample.place[name])
        gain, influence = 0.0, np.zeros(len(ranks))
        for k in partners[name]:
            for sign, own in (1, values), (-1, ranks):
                options = (_information(own, other, sample) for other in forms(k))
                nats, by_row = max(options, key=lambda option: option[0])
                gain, influence = gain + sign * nats, influence + sign * by_row
        return bool(gain > LEAST_ERRORS * np.sqrt(influence**2 @ sample.weights))

    def bends(name: str) -> bool:
        """Ranks tame a column's own skewed noise, and so may tell more although they bend the relation."""
        ranked = raw = 0.0
        for pair in ((sample.place[name], k) for k in partners[name] if sample.owners[k] in skewed):
            ranks, values = ([column(k, scale) for k in pair] for scale in _BOTH)
            # Normal columns are linear either way round, and a cause and its effect in one way only.
            ranked += max(_bend(ranks[1 - k], ranks[k], values[k], sample) for k in (0, 1))
            raw += min(_bend(values[1 - k], values[k], ranks[k], sample) for k in (0, 1))
        return ranked > max(LEAST_BEND, BEND_RATIO * raw)

    # A column that keeps its values may settle the matter for its partners.
    waiting = list(partners)
    for done in range(_ROUNDS):
        kept = {name for name in waiting if gains(name) or (not done and bends(name))}
        settled |= dict.fromkeys(kept, "none")
        found |= {name: str(sample.owners[partners[name][0]]) for name in kept}
        waiting = [x for x, near in partners.items() if x not in found and kept & {*sample.owners[near]}]
    return found


def _partners(sample: Sample, names: Collection[str]) -> Iterator[tuple[str, list[int]]]:
    """The directions that each column's ranks follow most closely, if beyond chance."""
    own = [sample.place[name] for name in names if name in sample.place]
    least = np.sqrt(chdtri(1, _CHANCE / len(sample.owners)) * sample.weights.sum())
    for start in range(0, len(own), _BLOCK):
        block = own[start : start + _BLOCK]
        closeness = np.abs((sample.directions[block] * sample.weights) @ sample.directions.T)
        closeness[range(len(block)), block] = 0
        for k, row in zip(block, closeness, strict=True):
            if len(near := np.flatnonzero(row > least)):
                yield str(sample.owners[k]), near[np.argsort(-row[near], kind="stable")][:PARTNERS].tolist()


def _tails_drawn_in(values: Floats) -> Floats:
    """The few most extreme values are moved to the next, so that no outlier decides."""
    seen = np.sort(values[~np.isnan(values)])
    tail = min(max(_TAIL_ROWS, int(_TAIL * len(seen))), (len(seen) - 1) // 2)
    low, high = seen[tail], seen[-1 - tail]
    drawn: Floats = (values.clip(low, high) - low) / (high - low or 1.0)
    return drawn


def _information(x: Floats, y: Floats, sample: Sample) -> tuple[float, Floats]:
    """The Gaussian mutual information summed over the rows that have both, and each row's influence on it."""
    seen: Flags = ~np.isnan(x + y)
    x, y = (standardised(values, seen, sample.weights) for values in (x, y))
    rows, shared = sample.weights.sum(), sample.weights @ seen
    r = float(np.clip((x * y) @ sample.weights / rows, -0.999999, 0.999999))
    influence = (x * y - r * (x * x + y * y) / 2) * (r / (1 - r * r) * shared / rows)
    return float(-shared * np.log1p(-r * r) / 2), influence


def _bend(y: Floats, x: Floats, other_form: Floats, sample: Sample) -> float:
    """The chi-squared of what another form of x adds to the line of y on x, whatever the noise's spread."""
    seen, weights = ~np.isnan(x + y), sample.weights
    x, y, other_form = (standardised(values, seen, weights) for values in (x, y, other_form))
    left = [values - x * ((x * values) @ weights / weights.sum()) for values in (y, other_form)]
    products = left[0] * left[1]
    return float((products @ weights) ** 2 / max(float(products**2 @ weights), 1e-9))
