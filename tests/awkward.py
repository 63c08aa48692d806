"""Seeded awkward tables within the limits, and everything that a user can ask of one.

`python -m benchmarks.awkward` runs many of them under caps on time and memory.
"""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import partial

import numpy as np
import pandas as pd

import egviz
from egviz.cli import BAD_INPUT, main
from egviz.plots.statement import data_view

KINDS = {
    "counts": ["binary", "binary", "few", "rare", "levels", "constant", "copy", "nested"],
    "copies": ["copy"],
    "levels": ["levels", "levels", "few", "nested"],
    "measurements": ["normal", "normal", "skewed", "spike", "vast", "tiny", "copy", "sum"],
}
KINDS["mixed"] = [*KINDS["counts"], *KINDS["measurements"], "rating"]
# Without a limit these go on for up to a minute by design, as the chains of edge probabilities do.
LENGTHY = "decomposable", "graphical", "hierarchical"


def column(kind, earlier, rows, rng):
    other = earlier[rng.integers(len(earlier))] if earlier else None
    if kind in ("copy", "nested", "sum") and other is None:
        kind = "normal" if kind == "sum" else rng.choice(["binary", "few", "normal"])
    match kind:
        case "copy":
            return other.copy()
        case "nested":
            return np.char.add("g", (np.unique(other, return_inverse=True)[1] // 2 % 700).astype(str))
        case "sum":
            return sum((x for x in earlier if x.dtype == float), np.zeros(rows)) + (len(earlier) == 1)
        case "binary" | "few" | "levels" | "constant":
            size = {"binary": 2, "few": rng.integers(3, 8), "levels": rng.integers(100, 950), "constant": 1}
            return np.char.add("k", rng.integers(size[kind], size=rows).astype(str))
        case "rare":
            return np.where(rng.permutation(rows) < 2, "yes", "no")
        case "rating":
            return rng.integers(1, 6, rows)
        case "spike":
            return np.where(rng.random(rows) < 0.9, 0.0, rng.exponential(size=rows))
        case "skewed":
            return rng.lognormal(0, 3, rows)
    return rng.normal(size=rows) * {"normal": 1, "vast": 1e150, "tiny": 1e-150}[kind]


def drawn(seed, small=False):
    """A table, the flags that read it, and a few words on it."""
    rng = np.random.default_rng(seed)
    theme = list(KINDS)[seed % len(KINDS)]
    rows = rng.choice([3, 8, 60] if small else [3, 8, 60, 400, 3_000, 20_000])
    columns = []
    for _ in range(rng.choice([2, 3] if small else [2, 3, 5, 8, 15, 19, 40])):
        columns.append(column(rng.choice(KINDS[theme]), columns, rows, rng))
    frame = pd.DataFrame({f"v{k}": values for k, values in enumerate(columns)})
    words, flags = f"{theme}, {rows} × {len(columns)}", []
    # Left to itself, the reader takes a column of nearly distinct words for an identifier.
    if many := [name for name in frame if frame[name].dtype != float and frame[name].nunique() > 7]:
        flags += ["--category", ",".join(many)]
    if rng.random() < 0.3:
        frame, words = frame.mask(rng.random(frame.shape) < rng.choice([0.02, 0.4])), f"{words}, gaps"
    if rng.random() < 0.3:
        frame["count"] = np.ceil(rng.random(rows) ** 8 * (10**12 // rows - 1)).astype(np.int64)
        words, flags = f"{words}, huge counts", [*flags, "--frequency", "count"]
    return frame, flags, words


def command(*arguments):
    """True for a result, and False for a refusal, which must be one line."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        status = main(list(map(str, arguments)))
    assert status in (0, BAD_INPUT) and "not enough memory" not in errors.getvalue()
    assert not {"nan", "NaN", "inf", "-inf", "Infinity"} & set(out.getvalue().replace(",", " ").split())
    assert out.getvalue() if status == 0 else errors.getvalue().count("\n") == 1
    return status == 0


def library(ask, path, flags):
    named = {flag: value.split(",") for flag, value in zip(flags[::2], flags[1::2], strict=True)}
    roles = dict.fromkeys(named.get("--category", ()), "category")
    try:
        ask(egviz.read_table(path, roles=roles | dict.fromkeys(named.get("--frequency", ()), "frequency")))
    except egviz.EgvizError:
        return False
    return True


def _steps(table):
    for score in egviz.default_score(table), egviz.BDeu(table):
        for given in {table.names[2:2], table.names[2:3], table.names[2:13]} if table.names[1:] else ():
            statement = egviz.Independence(*table.names[:2], frozenset(given))
            assert 0 <= score.classical_test([statement]).p_value <= 1
            picture = data_view(score, statement).picture
            assert (
                picture is None or len(picture if isinstance(picture, str) else picture.to_json()) < 300_000
            )


def _chain(table):
    return egviz.parse_graph(" -- ".join(table.names[:3]))


def _loglinear(table):
    score, model = egviz.LogLinearScore(table), f"[{','.join(table.names[:2])}]"
    return egviz.fitted_counts(score, model), egviz.coefficients(score, model)


ASKS = {
    "tests and pictures": _steps,
    "ranked_moves": lambda table: egviz.ranked_moves(_chain(table), egviz.default_score(table)),
    "fit": lambda table: egviz.fit(_chain(table), table),
    "coefficients": _loglinear,
    "gaussian_estimates": lambda table: egviz.gaussian_estimates(egviz.Wishart(table), _chain(table)),
    "cross_validate": lambda table: egviz.cross_validate(table, table.names[0], workers=1),
}


def cases(seed, folder, small=False):
    """Words on the table, and what to do with it by name. Each gives True, or False for our own error."""
    frame, flags, words = drawn(seed, small)
    frame.to_csv(path := folder / f"awkward-{seed}.csv", index=False)
    names = [name for name in frame if name != "count"][:4]
    brief = "--seconds", 0.05 if small else 1
    found = {"read": partial(command, "read", path, *flags)}
    for family in egviz.FAMILIES:
        chosen = path, *flags, "--family", family
        if family == "regression":
            chosen, g, h = (*chosen, "--response", "v0"), "v0 ~ 1", f"v0 ~ {' + '.join(names[1:])}"
        else:
            cycle = len(names) == 4 and family != "essential" and "decomposable" not in family
            g, h = "v0; v1", " -- ".join(names + names[:cycle])
        found[f"score {family}"] = partial(command, "score", *chosen, h, "--json")
        found[f"compare {family}"] = partial(command, "compare", *chosen, g, h)
        found[f"search {family}"] = partial(
            command, "search", *chosen, "--workers", 1, *brief * (family in LENGTHY)
        )
    method = ["ges", "order", "greedy"][seed // len(KINDS) % 3]
    found[f"search {method}"] = partial(command, "search", path, *flags, "--workers", 1, "--method", method)
    found["search edges"] = partial(
        command, "search", path, *flags, "--workers", 1, "--edges", "best", *brief
    )
    return words, found | {name: partial(library, ask, path, flags) for name, ask in ASKS.items()}
