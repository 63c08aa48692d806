"""Small random tables and models for the log-linear tests."""

import numpy as np

from egviz.data.table import Table
from egviz.families.loglinear.model import LogLinearModel

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def table_of(counts):
    levels = {name: [str(k) for k in range(size)] for name, size in zip(LETTERS, counts.shape, strict=False)}
    return Table.from_codes(levels, np.indices(counts.shape).reshape(counts.ndim, -1), counts.ravel())


def random_counts(shape, rows=200, seed=0):
    rng = np.random.default_rng(seed)
    return rng.multinomial(rows, rng.dirichlet(np.full(np.prod(shape), 0.7))).reshape(shape)


def random_model(variables, rng):
    names = LETTERS[:variables]
    sizes = rng.choice([2, 2, 2, 3], rng.integers(0, 2 * variables))
    return LogLinearModel.build(names, [rng.choice(list(names), size, replace=False) for size in sizes])


def design(shape, model):
    """The indicator columns of a model, from the definition, with the cell that names each."""
    cells = list(np.ndindex(*shape))
    named = [j for j in cells[1:] if model.holds(sum(1 << v for v, level in enumerate(j) if level))]
    rows = [[all(a == b for a, b in zip(i, j, strict=True) if b) for j in named] for i in cells]
    return np.array(rows, dtype=float), named
