"""The regression search at the slides' sizes: speed, recovery of planted SNPs, honesty, and growth."""

import time
from dataclasses import replace
from threading import Event, Thread

import numpy as np
import psutil

from benchmarks.report import markdown_table, publish
from egviz.data.simulate import RESPONSE, planted_snps, simulated_snps
from egviz.families.regression.selection import select_predictors
from egviz.families.regression.validation import cross_validate
from egviz.families.search import search, search_steps
from egviz.formats.data import read_table

SLIDES_MODELS = 2_407_299
RECOVERY_SEEDS, SHUFFLES, FOLD_RUNS = 5, 10, 4


def peak_memory(work):
    """The work's value, and the most memory that this process and its workers held meanwhile."""
    me, done, sizes = psutil.Process(), Event(), []

    def sample():
        while not done.wait(0.05):
            sizes.append(sum(p.memory_info().rss for p in [me, *me.children(recursive=True)]))

    sampler = Thread(target=sample)
    sampler.start()
    value = work()
    done.set()
    sampler.join()
    return value, max(sizes)


def distinct_models(table, **choices):
    """`evaluated` counts a model each time it is met, so walk the same search again and count each once."""
    bases, width = set(), len(table.names)
    for step, run in search_steps(table, "auto", **choices):
        held = run.space.key(step.model)
        bases.update(held[:i] + held[i + 1 :] for i in range(len(held) + (len(held) < 3)))
    keys = []
    for base in bases:
        others = np.setdiff1d(np.arange(1, width), base)
        sets = np.sort(np.column_stack([others, np.tile(np.array(base, int), (len(others), 1))]))
        keys.append(sets @ width ** np.arange(len(base) + 1))
    return len(np.unique(np.concatenate(keys)))


def speed():
    table, choices = simulated_snps(), {"family": "regression", "response": RESPONSE}
    rows = []
    for title, budget in [
        ("the slides' 2.4 million models", {"max_models": SLIDES_MODELS}),
        ("defaults", {}),
    ]:
        began = time.perf_counter()
        result, memory = peak_memory(lambda budget=budget: search(table, workers=1, **choices, **budget))
        rows.append([title, budget, result.evaluated, time.perf_counter() - began, memory])
    for title, budget, evaluated, seconds, memory in rows:
        distinct = distinct_models(table, **choices, **budget)
        yield (
            f"42 × 25,530 SNPs, {title}",
            f"{evaluated:,} models (at least {distinct:,} distinct) "
            f"in {seconds:.1f} s and {memory / 1e6:.0f} MB",
        )


def recovery():
    found, seconds = 0, []
    for seed in range(RECOVERY_SEEDS):
        table = simulated_snps(300, seed=seed)
        selection = select_predictors(table, RESPONSE, seed=seed, workers=1)
        found += set(selection.chosen) == set(planted_snps(table))
        seconds.append(selection.result.seconds)
    yield (
        "300 × 25,530 SNPs",
        f"exactly the three planted SNPs in {found} of {RECOVERY_SEEDS} simulations, "
        f"{np.median(seconds):.1f} s each",
    )
    area = cross_validate(simulated_snps(300), RESPONSE, restarts=FOLD_RUNS).auc
    yield f"Cross-validated AUC, 300 samples, {FOLD_RUNS} MOSS runs a fold", f"{area:.2f}"


def shuffled():
    table, areas = simulated_snps(), []
    for seed in range(SHUFFLES):
        codes = np.vstack([np.random.default_rng(seed).permutation(table.codes[0]), table.codes[1:]])
        areas.append(cross_validate(replace(table, codes=codes), RESPONSE, seed=seed, restarts=FOLD_RUNS).auc)
    yield (
        f"Cross-validated AUC, 42 samples, {SHUFFLES} shuffled responses, {FOLD_RUNS} MOSS runs a fold",
        f"mean {np.mean(areas):.2f}, from {min(areas):.2f} to {max(areas):.2f}",
    )


def growth():
    table, reports, began = read_table("growth"), [], time.perf_counter()
    selection = select_predictors(table, "growth", progress=lambda _: reports.append(time.perf_counter()))
    seconds, ranked = time.perf_counter() - began, list(selection.inclusion.values())
    yield (
        "Growth, inclusion probabilities",
        f"{len(selection.chosen)} above 0.5; the 17th is {ranked[16]:.3f} and the 18th {ranked[17]:.3f}, "
        f"each ± {selection.result.edges.standard_error:.3f}",
    )
    yield (
        "Growth, time",
        f"{seconds:.1f} s, never more than {np.diff([began, *reports]).max():.1f} s without progress",
    )


if __name__ == "__main__":
    rows = [row for part in (speed, recovery, shuffled, growth) for row in part()]
    publish("regression", markdown_table(["Case", "Result"], rows))
