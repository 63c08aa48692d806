"""The scale on which each measurement is scored: as it is, as logarithms, or by its ranks."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from egviz.data.reading import Scale
from egviz.data.table import Floats, Ints
from egviz.errors import EgvizError
from egviz.formats.tables.columns import Labels
from egviz.formats.tables.sample import MOST_COLUMNS, Sample
from egviz.formats.tables.sheet import number_text
from egviz.formats.tables.straightness import straighter_as_they_are

# A departure from the normal must be both this large, and this many of its standard errors.
LEAST_SKEWNESS, SKEWNESS_ERRORS = 0.6, 4.5
LEAST_EXCESS_KURTOSIS, KURTOSIS_ERRORS = 1.0, 6.0
_NOTES = {"log": "scored by its logarithm", "ranks": "scored by its normal scores", "none": ""}


def scales_of(
    chosen: Mapping[str, Scale | None],
    measurements: Mapping[str, Floats],
    categories: Mapping[str, Labels],
    ordered: Collection[str],
    weights: Ints,
) -> dict[str, tuple[Scale, str]]:
    """Each measurement's `chosen` scale or else the fitting one, and a note that says so."""
    found, faults = dict[str, tuple[Scale, str]](), {}
    for name, values in measurements.items():
        if (scale := chosen[name]) == "log" and (low := np.nanmin(values)) <= 0:
            raise EgvizError(
                f"{name} holds {number_text(low)}, which has no logarithm. "
                "Choose the scale of ranks for it, or keep only the rows where it is above 0."
            )
        if scale is None and (fault := departure(values, weights)):
            faults[name] = fault
        else:
            found[name] = scale or "none", _NOTES[scale or "none"]
    partners = {}
    if faults and len(categories) + len(measurements) <= MOST_COLUMNS:
        sample = Sample(categories, ordered, measurements, weights)
        partners = straighter_as_they_are(sample, faults, {name: found[name][0] for name in found})
    for name, fault in faults.items():
        kept = f"{fault}, but kept as it is, since ranks would bend its straight relation with"
        ranked = f"{fault}, so {_NOTES['ranks']}"
        found[name] = ("none", f"{kept} {partners[name]}") if name in partners else ("ranks", ranked)
    return {name: found[name] for name in measurements}


def departure(values: Floats, weights: Ints) -> str:
    """How the values are clearly not normal, if they are skewed or heavy-tailed. Light tails do no harm.

    >>> departure(np.array([*range(30), 1e6]), np.ones(31, int))
    'skewed'
    """
    if (absent := np.isnan(values)).any():
        values, weights = values[~absent], weights[~absent]
    n, low, high = float(weights.sum()), values.min(), values.max()
    # Ranks leave two values as they are.
    if n < 4 or not ((values > low) & (values < high)).any():
        return ""
    shares = weights / n
    centred = values / max(-low, high)  # so that fourth powers neither overflow nor vanish
    centred -= shares @ centred
    squares = centred * centred
    shares *= squares
    if not (variance := shares.sum()):
        return ""
    skewness, excess = abs(shares @ centred) / variance**1.5, shares @ squares / variance**2 - 3
    if skewness > max(LEAST_SKEWNESS, SKEWNESS_ERRORS * math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))):
        return "skewed"
    return "heavy-tailed" * bool(excess > max(LEAST_EXCESS_KURTOSIS, KURTOSIS_ERRORS * math.sqrt(24 / n)))
