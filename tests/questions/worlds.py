"""Tables with a known effect of x on y. The benchmark of coverage draws them too."""

import numpy as np
from scipy.special import expit

from egviz import Table
from egviz.formats.data import as_data

THEORY = "z -> x -> m -> y; z -> y; x -> y; w -> y; x -> c <- y"
"""z confounds, m mediates, w only predicts, and c is a collider."""


def built(columns, categories=()):
    """Built directly, since reading 500 tables would take most of a test's time."""
    levels = {
        name: [str(k) for k in range(int(np.nanmax(x)) + 1)] if name in categories else ["all"]
        for name, x in columns.items()
    }
    codes = [
        np.where(np.isnan(x), len(levels[name]), x * (name in categories)) for name, x in columns.items()
    ]
    table = Table.from_codes(levels, np.array(codes, np.int64))
    table.measurements.update({name: x for name, x in columns.items() if name not in categories})
    return as_data(table)


def measurements(rng, rows):
    z, w = rng.normal(size=(2, rows))
    x = 0.8 * z + rng.normal(size=rows)
    m = 0.6 * x + rng.normal(size=rows)
    y = 0.4 * x + 0.5 * m - 0.9 * z + 0.7 * w + rng.normal(size=rows) * (0.5 + abs(x) / 2)
    return built({"z": z, "w": w, "x": x, "m": m, "y": y, "c": x + y + rng.normal(size=rows)}), 0.7


def _treated(rng, rows):
    z, w = rng.normal(size=(2, rows))
    x = 1.0 * (rng.random(rows) < expit(z - 0.8))
    m = 2 * x + rng.normal(size=rows)
    y = 10 + x * (1 + z) + 0.5 * m + 2 * z + 0.5 * z**2 + w + rng.standard_t(5, rows)
    return {"z": z, "w": w, "x": x, "m": m, "y": y, "c": x + y + rng.normal(size=rows)}


def mixed(rng, rows):
    """The effect varies with the confounder, which also acts through a curve."""
    return built(_treated(rng, rows), "x"), 2.0


def gappy(rng, rows):
    """The outcome tends to be missing where the mediator is high."""
    columns = _treated(rng, rows)
    columns["y"][rng.random(rows) < expit(0.7 * columns["m"] - 2)] = np.nan
    columns["w"][rng.random(rows) < 0.1] = np.nan
    return built(columns, "x"), 2.0


def risk(rng, rows):
    """A yes or no outcome of measurements."""

    def outcome(x, z, w, noise):
        return expit(-1 + 0.5 * x + 0.5 * (0.6 * x + noise) + z + 0.5 * w)

    z, w, noise = rng.normal(size=(3, rows))
    x = 1.0 * (rng.random(rows) < expit(z))
    y = 1.0 * (rng.random(rows) < outcome(x, z, w, noise))
    points, weights = np.polynomial.hermite_e.hermegauss(40)
    truth = (
        weights @ (outcome(1, points * 1.5**0.5, 0, 0) - outcome(0, points * 1.5**0.5, 0, 0)) / weights.sum()
    )
    return built(
        {"z": z, "w": w, "x": x, "m": 0.6 * x + noise, "y": y, "c": x + y + rng.normal(size=rows)}, "xy"
    ), truth


_CHANCES = np.random.default_rng(5).uniform(0.1, 0.9, (2, 2, 3, 2))


def counts(rng, rows):
    """Everything interacts."""
    z, w = rng.choice(3, rows, p=[0.5, 0.3, 0.2]), rng.integers(2, size=rows)
    x = 1 * (rng.random(rows) < np.array([0.2, 0.5, 0.85])[z])
    m = 1 * (rng.random(rows) < 0.2 + 0.6 * x)
    y = 1 * (rng.random(rows) < _CHANCES[x, m, z, w])
    c = 1 * (rng.random(rows) < 0.1 + 0.4 * (x + y))
    means = np.einsum("xm,xmzw,z->x", [[0.8, 0.2], [0.2, 0.8]], _CHANCES, [0.25, 0.15, 0.1])
    columns = {name: 1.0 * values for name, values in zip("zwxmyc", (z, w, x, m, y, c), strict=True)}
    return built(columns, "zwxmyc"), means[1] - means[0]


WORLDS = measurements, mixed, gappy, risk, counts
