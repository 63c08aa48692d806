"""Freshly drawn tables with their true DAGs. Measurements are floats, categories text and gaps NaN."""

from collections.abc import Collection, Sequence
from itertools import combinations, product
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.networks import shuffled_sample
from egviz.data.network import BayesianNetwork
from egviz.data.table import Floats, Ints
from egviz.graphs.mixed import MixedGraph

Kind = Literal["measurements", "counts", "mixed"]
Pattern = Literal["unrelated", "mediator", "collider"]
KINDS: tuple[Kind, ...] = ("measurements", "counts", "mixed")
PATTERNS: dict[Pattern, tuple[tuple[str, str], ...]] = {
    "unrelated": (("gappy", "other"),),
    "mediator": (("driver", "gappy"), ("gappy", "other")),
    "collider": (("gappy", "driver"), ("other", "driver")),
}
"""The arrows among three variables, of which `gappy` goes missing when `driver` is high."""


class Drawn(NamedTuple):
    frame: pd.DataFrame
    dag: MixedGraph


def mixed_table(
    size: int,
    rows: int,
    seed: int,
    *,
    categories_first: bool = False,
    skewed: bool = False,
    degree: float = 3,
) -> Drawn:
    """Half categories of 2 to 4 levels, and half measurements, which are log-normal if `skewed`.

    With `categories_first`, no measurement is a category's parent, as conditional Gaussian networks require.
    """
    rng = np.random.default_rng(seed)
    levels = _level_counts("mixed", size, rng)
    frame, dag = _draw(levels if categories_first else rng.permutation(levels).tolist(), rows, degree, rng)
    if skewed:
        measured = frame.select_dtypes("number").columns
        frame[measured] = np.exp(frame[measured])
    return Drawn(frame, dag)


def gaussian_table(size: int, rows: int, seed: int, *, degree: float = 4) -> Drawn:
    return _draw([0] * size, rows, degree, np.random.default_rng(seed))


def linear_skewed_table(size: int, rows: int, seed: int, *, everywhere: bool = False) -> Drawn:
    """Linear measurements. Those without a parent are log-normal or, `everywhere`, all noise is."""
    return _draw([0] * size, rows, 3, np.random.default_rng(seed), "all" if everywhere else "roots")


def counts_table(size: int, rows: int, seed: int, *, degree: float = 4) -> Drawn:
    rng = np.random.default_rng(seed)
    return _draw(_level_counts("counts", size, rng), rows, degree, rng)


def network_table(source: BayesianNetwork, rows: int, seed: int, *, codes: bool = False) -> Drawn:
    """Levels are text or, with `codes`, numbered from 0 in their own order. Constants are left out."""
    table = shuffled_sample(source, rows, seed)
    columns = zip(table.names, table.codes.astype(np.int64), strict=True)
    frame = pd.DataFrame({name: v if codes else _letters(v) for name, v in columns if np.ptp(v)})
    return Drawn(frame, source.dag.induced(frame.columns))


def noise_table(kind: Kind, size: int, rows: int, seed: int) -> Drawn:
    rng = np.random.default_rng(seed)
    return _draw(_level_counts(kind, size, rng), rows, 0, rng)


def rare_levels_table(size: int, rows: int, seed: int, *, share: float, measurements: int = 6) -> Drawn:
    """Noise: `size` binary columns whose rarer level has exactly this `share`, and some `measurements`."""
    rng = np.random.default_rng(seed)
    columns = {f"c{k}": _letters(_exactly(share, rows, rng).astype(np.int64)) for k in range(size)}
    columns |= {f"m{k}": rng.normal(size=rows) for k in range(measurements)}
    return _shuffled(pd.DataFrame(columns), [], rng)


def half_empty_table(kind: Kind, size: int, rows: int, seed: int) -> Drawn:
    """Noise in which half of the columns are exactly half empty."""
    frame, dag = noise_table(kind, size, rows, seed)
    return Drawn(with_gaps(frame, 0.5, seed, columns=frame.columns[::2]), dag)


def with_gaps(
    frame: pd.DataFrame, share: float, seed: int, *, columns: Collection[str] | None = None
) -> pd.DataFrame:
    """A copy that lacks exactly this `share` of each column, or of these `columns`, completely at random."""
    # A stream of its own, so that the seed that drew the values can be used again.
    rng, gappy = np.random.default_rng(seed).spawn(1)[0], frame.copy()
    for name in frame.columns if columns is None else columns:
        gappy[name] = frame[name].mask(_exactly(share, len(frame), rng))
    return gappy


def dependent_gaps_table(
    kind: Kind, pattern: Pattern, rows: int, seed: int, *, chance: float = 0.8
) -> tuple[Drawn, pd.DataFrame]:
    """Six independent copies of a `pattern`: the complete table, and then the same with gaps.

    A cell of `gappy` is lost with this `chance` where `driver` is in its top third. Categories have three
    levels and monotone effects, so that "high" means something. Mixed copies cover every mix of two kinds.
    """
    rng, arrows = np.random.default_rng(seed), PATTERNS[pattern]
    mixes = [mix for mix in product((False, True), repeat=3) if len(set(mix)) == 2]
    roles = ("gappy", "other", "driver") if pattern == "collider" else ("driver", "gappy", "other")
    columns, lost = {}, {}
    for k, mix in enumerate(mixes if kind == "mixed" else [(kind == "counts",) * 3] * len(mixes)):
        values: dict[str, Floats] = {}
        for role, categorical in zip(roles, mix, strict=True):
            latent = _standard(sum((values[a] for a, b in arrows if b == role), rng.normal(size=rows)))
            third = np.digitize(latent, np.quantile(latent, [1 / 3, 2 / 3]))
            values[role] = _standard(third.astype(float)) if categorical else latent
            columns[f"{role}{k}"] = _letters(third) if categorical else latent
            if role == "driver":
                lost[f"gappy{k}"] = (third == 2) & (rng.random(rows) < chance)
    named = [(f"{a}{k}", f"{b}{k}") for k in range(len(mixes)) for a, b in arrows]
    drawn = _shuffled(pd.DataFrame(columns), named, rng)
    return drawn, drawn.frame.assign(**{name: drawn.frame[name].mask(gaps) for name, gaps in lost.items()})


def _level_counts(kind: Kind, size: int, rng: np.random.Generator) -> list[int]:
    """Categories come first, and 0 stands for a measurement."""
    categories = {"measurements": 0, "counts": size, "mixed": size // 2}[kind]
    return [*rng.integers(2, 5, categories).tolist(), *[0] * (size - categories)]


def _draw(
    levels: Sequence[int],
    rows: int,
    degree: float,
    rng: np.random.Generator,
    skewed_noise: Literal["none", "roots", "all"] = "none",
) -> Drawn:
    """A random DAG in the order of `levels`: linear measurements, and multinomial logistic categories."""
    pairs = list(combinations(range(len(levels)), 2))
    count = min(len(pairs), round(degree * len(levels) / 2))
    arrows = [pairs[k] for k in rng.choice(len(pairs), count, replace=False)]
    # Names are numbered at random, since their order would tell a learner the answer.
    names = [f"{'c' if k else 'm'}{n}" for k, n in zip(levels, rng.permutation(len(levels)), strict=True)]
    designs: list[Floats] = []
    columns = {}
    for v, (name, k) in enumerate(zip(names, levels, strict=True)):
        effects = sum((_effect(designs[a], k, rng) for a, b in arrows if b == v), np.zeros((rows, k or 1)))
        if k:
            # The largest of the logits plus Gumbel noise is a draw from their softmax.
            codes = (effects + rng.gumbel(size=(rows, k))).argmax(axis=1)
            designs.append(np.eye(k)[codes])
            columns[name] = _letters(codes)
        else:
            noise = rng.normal(size=(rows, 1))
            if skewed_noise == "all" or (skewed_noise == "roots" and not effects.any()):
                noise = _standard(np.exp(noise))
            # Without rescaling, variances would grow along paths until children copied their parents.
            designs.append(_standard(effects + noise))
            columns[name] = designs[v][:, 0]
    return _shuffled(pd.DataFrame(columns), [(names[a], names[b]) for a, b in arrows], rng)


def _effect(design: Floats, levels: int, rng: np.random.Generator) -> Floats:
    """What a parent adds to a mean, or to the logits of `levels`. Its standard deviation is 0.5 to 1."""
    effect = (design - design.mean(axis=0)) @ rng.normal(size=(design.shape[1], levels or 1))
    if levels:
        effect -= effect.mean(axis=1, keepdims=True)  # a shift of every logit would change nothing
    return rng.uniform(0.5, 1) * _standard(effect)


def _standard(values: Floats) -> Floats:
    scaled: Floats = (values - values.mean()) / (values.std() or 1)
    return scaled


def _letters(codes: Ints) -> np.ndarray:
    """Names that no reader takes for numbers, ratings, truth values or gaps."""
    return np.array([f"kind_{chr(ord('a') + k)}" for k in range(codes.max() + 1)], dtype=object)[codes]


def _exactly(share: float, rows: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(rows) < round(share * rows)


def _shuffled(frame: pd.DataFrame, arrows: list[tuple[str, str]], rng: np.random.Generator) -> Drawn:
    names = rng.permutation(frame.columns).tolist()
    return Drawn(frame[names].copy(), MixedGraph.build(names, arrows))
