"""Posteriors of undirected models against enumeration with sampled constants, and large default searches.

`--edges` or `--searches` runs that half alone. `--seed N` draws other data.
"""

import math
import sys
import time
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import softmax

from benchmarks.report import markdown_table, publish
from benchmarks.tables import gaussian_table
from egviz import (
    GWishart,
    Knowledge,
    LogLinearScore,
    ModelSettings,
    Table,
    log_constant,
    make_space,
    parse_model,
    read_table,
    search,
)
from egviz.bits import members
from egviz.families.gaussian.marginal import posterior

SEED = int(sys.argv[sys.argv.index("--seed") + 1]) if "--seed" in sys.argv else 0
TOLERANCE = 0.03
# A family and the true model. Its last term is the one in doubt.
MODELS = [
    ("hierarchical", "[AB][BC][AC]"),
    ("graphical", "[AB][BC][CD][AD]"),
    ("hierarchical", "[AB][AC][AD][BC][BD][CD]"),
    ("graphical", "[AB][BC][CD][AD][BE][DE]"),
]
# Variables, rows, the mean number of neighbours in the true DAG, and the CPU seconds allowed.
BINARY = [(16, 200, 2, 30), (16, 2_000, 3, 30), (16, 1_000, 6, 30), (16, 100_000, 4, 30)]
GAUSSIAN = [
    (100, 100, 4, 20),
    (100, 500, 4, 20),
    (100, 1_000, 8, 20),
    (200, 1_000, 3, 120),
    (200, 2_000, 6, 120),
]


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def doubtful_table(text, levels, rng):
    """As many rows as leave the last term about as likely in as out, which is where an error shows most."""
    names = sorted(set(text) - set("[]"))
    terms = [parse_model(text, names).term(term) for term in text[1:-1].split("][")]
    log_p = np.zeros((levels,) * len(names))
    for term in terms:
        effect = rng.normal(size=[levels if term >> v & 1 else 1 for v in range(len(names))])
        for v in members(term):
            effect -= effect.mean(axis=v, keepdims=True)
        log_p += effect / effect.std() * (0.25 if term == terms[-1] else 0.45)
    cells = rng.choice(log_p.size, 50_000, p=softmax(log_p).ravel())
    codes, (few, many) = np.array(np.unravel_index(cells, log_p.shape)), (20, len(cells))
    while many - few > 1:
        rows = (few + many) // 2
        table = Table.from_codes(dict.fromkeys(names, tuple("uvwxyz"[:levels])), codes[:, :rows])
        score = LogLinearScore(table)
        model = score.model(text)
        gain = score.rough(model, 5).value - score.rough(model.without_term(terms[-1]), 5).value
        few, many = (few, rows) if gain > 0 else (rows, many)
    return table


def chances(graphs, log_scores):
    joined = [[bool(graph.edge(*pair)) for pair in combinations(graph.nodes, 2)] for graph in graphs]
    return softmax(log_scores) @ np.array(joined)


def largest_error(result, truth):
    found = [result.edges.between(*pair).probability for pair in combinations(result.space.names, 2)]
    return float(np.abs(found - truth).max())


def loglinear_truth(table, family):
    """Every model that could matter is sampled on its own, from another seed and with 16 times the draws."""
    space, score = make_space(family, table), LogLinearScore(table)
    found = {}
    for model in sorted(space.every_model(), key=space.log_score, reverse=True):
        if space.log_score(model) < max(found.values(), default=-math.inf) - 8:
            break
        found[model] = score(model, "bridge", seed=99, effort=16).value
    return chances([model.graph for model in found], list(found.values()))


def loglinear_rows():
    for family, text in MODELS:
        for levels in range(2, 7):
            table = doubtful_table(text, levels, np.random.default_rng([SEED, levels]))
            truth, run = loglinear_truth(table, family), partial(search, table, family=family, workers=1)
            usual, seconds = timed(partial(run, edges=True))
            others = run("greedy", edges="chains", seed=1), run(edges=True, marginal="corrected")
            errors = [largest_error(result, truth) for result in (usual, *others)]
            yield f"`{text}`, {levels} levels", table.rows, errors, usual.edges.standard_error, seconds


def gaussian_rows():
    """Eight pairs are free, in a graph that has many chordless cycles without them."""
    for size, rows in (12, 30), (20, 60):
        rng, names = np.random.default_rng([SEED, size]), [f"x{v}" for v in range(size)]
        pairs = [tuple(pair) for pair in rng.permutation(list(combinations(names, 2))).tolist()]
        known = Knowledge(
            required=pairs[8 : 8 + 5 * size // 2], forbidden_adjacencies=pairs[8 + 5 * size // 2 :]
        )
        table = read_table(pd.DataFrame(rng.normal(size=(rows, size)), columns=names))
        settings = ModelSettings(knowledge=known, edge_penalty=-1.5)
        space = make_space("gaussian", table, settings)
        graphs = list(space.every_model())
        logs = [
            log_constant(posterior(space.score, graph), seed=k).value
            - log_constant(GWishart.on(graph), draws=24_000, seed=k).value
            + space.log_prior(graph)
            for k, graph in enumerate(graphs)
        ]
        truth = chances(graphs, logs)
        run = partial(search, table, family="gaussian", settings=settings, workers=1)
        usual, seconds = timed(partial(run, edges=True))
        others = run("greedy", edges="chains", seed=1), run(edges=True, marginal="corrected")
        errors = [largest_error(result, truth) for result in (usual, *others)]
        yield f"Gaussian, {size} variables", rows, errors, usual.edges.standard_error, seconds


def edges():
    found = [*loglinear_rows(), *gaussian_rows()]
    header = ["Model", "Rows", "Default", "Chains", "Corrected Laplace", "Stated standard error", "CPU s"]
    lines = [
        [name, f"{rows:,}", *(f"{value:.3f}" for value in (*errors, stated)), f"{seconds:.1f}"]
        for name, rows, errors, stated, seconds in found
    ]
    publish("undirected-edges", markdown_table(header, lines))
    return all(max(errors[:2]) <= TOLERANCE for _, _, errors, _, _ in found)


def binary_table(size, rows, degree, rng):
    codes = np.zeros((size, rows), np.int64)
    for v in range(size):
        parents = np.flatnonzero(rng.random(v) < degree / (size - 1))
        chance = rng.uniform(0.05, 0.95, 2 ** len(parents))
        codes[v] = rng.random(rows) < chance[(1 << np.arange(len(parents))) @ codes[parents]]
    return Table.from_codes({f"x{v}": ("no", "yes") for v in range(size)}, codes)


def measured_table(size, rows, degree, rng):
    return read_table(gaussian_table(size, rows, int(rng.integers(2**32)), degree=degree)[0])


def searches():
    lines, held = [], True
    for family, draw, cases in ("graphical", binary_table, BINARY), ("gaussian", measured_table, GAUSSIAN):
        search(draw(11, 100, 2, np.random.default_rng(0)), family=family, workers=1)  # loads the kernels
        for size, rows, degree, allowed in cases:
            table = draw(size, rows, degree, np.random.default_rng([SEED, size, rows]))
            result, seconds = timed(partial(search, table, family=family, workers=1))
            held &= seconds <= allowed
            counts = size, rows, degree, len(result.best.graph.edges), result.evaluated
            lines.append([family, *(f"{count:,}" for count in counts), result.ending, f"{seconds:.1f}"])
    header = ["Family", "Variables", "Rows", "Degree of the DAG", "Edges found", "Models", "Ending", "CPU s"]
    publish("undirected-searches", markdown_table(header, lines))
    return held


if __name__ == "__main__":
    halves = [half for half in (edges, searches) if f"--{half.__name__}" in sys.argv] or [edges, searches]
    if missed := [half.__name__ for half in halves if not half()]:
        raise SystemExit(f"A target was missed: {' and '.join(missed)}.")
