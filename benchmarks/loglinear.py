"""The three log-linear searches of Rochdale at their defaults: how long each takes, and what it finds.

`--all-seeds` runs 20 seeds in place of 3. `--correction` prints the accuracy table of docs/loglinear.md.
"""

import sys
import time
from statistics import median

import numpy as np

from benchmarks.report import markdown_table, publish
from egviz.families.loglinear.constant import corrected_laplace, sampled
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.model import parse_model
from egviz.families.search import search
from egviz.formats.data import read_table

# The best log marginal likelihood of each family, and how near a search must come.
TARGETS = {"decomposable": (-2695.9565, 1e-4), "graphical": (-2681.84, 0.2), "hierarchical": (-2675.06, 0.2)}
SECONDS = 20


def searches(seeds):
    table, rows, held = read_table("rochdale"), [], True
    for family, (target, tolerance) in TARGETS.items():
        scores, seconds, models = [], [], []
        for seed in range(seeds):
            began = time.process_time()
            result = search(table, family=family, seed=seed, workers=1)
            seconds.append(time.process_time() - began)
            scores.append(result.best.log_score)
            models.append(result.evaluated)
        hits = sum(abs(score - target) <= tolerance for score in scores)
        held &= hits >= 0.95 * seeds and max(seconds) < SECONDS
        found = f"{min(scores):.4f} to {max(scores):.4f}"
        times = f"{median(seconds):.1f}", f"{max(seconds):.1f}"
        rows.append([family, target, f"{hits} of {seeds}", found, f"{median(models):,.0f}", *times])
    header = [
        "Family",
        "Best known",
        "Seeds that reach it",
        "Best found",
        "Models",
        "Median CPU s",
        "Longest CPU s",
    ]
    publish("loglinear", markdown_table(header, rows))
    return held


def correction():
    """Each approximation's error on the prior's constant at α = 1, and on a posterior's with 500 rows."""
    rng, rows = np.random.default_rng(0), []
    for text in "[AB][BC][CD][AD]", "[AB][BC][AC]", "[AB][AC][AD][BC][BD][CD]":
        model = parse_model(text, sorted(set(text) - set("[]")))
        for levels in 2, 3, 4, 6:
            shape, cells = (levels,) * len(model.names), levels ** len(model.names)
            flat = np.full(shape, 1 / cells)
            counts = rng.multinomial(500, rng.dirichlet(np.full(cells, 0.3))).reshape(shape)
            prior, posterior = (HyperDirichlet(t, model.generators) for t in (flat, flat + counts))
            (before, error), (after, _) = sampled(prior, 0, 16), sampled(posterior, 0, 16)
            errors = prior.laplace() - before, corrected_laplace(prior) - before, error
            errors += (corrected_laplace(posterior) - after,)
            rows.append([f"`{text}`", levels, *(f"{value:z.2f}" for value in errors)])
    header = ["Model", "Levels", "Prior, plain", "Prior, corrected", "Standard error", "Posterior, corrected"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    if "--correction" in sys.argv:
        correction()
    elif not searches(20 if "--all-seeds" in sys.argv else 3):
        raise SystemExit(f"A search missed its target or took over {SECONDS} s.")
