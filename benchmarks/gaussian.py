"""Gaussian graphs beside BDgraph, and the search of the growth data. It needs Rscript with BDgraph."""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.report import markdown_table, publish
from egviz import GaussianMarginal, MixedGraph, Wishart, make_space, read_data, search
from egviz.experiments.efficiency import linked_data
from egviz.experiments.growth import Growth, graph_run, relevant
from egviz.experiments.models import covariance_of, draw_records, yuan_lin_models

SEEDS = range(5)
FIRST_PROGRESS = """
import egviz, os
def report(progress):
    print(progress.stage, flush=True)
    os._exit(0)
egviz.search(egviz.read_data("growth"), family="gaussian", progress=report)
"""
gaussian_search = partial(search, family="gaussian", workers=1, edge_penalty=0)  # as BDgraph has it


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def pairs_of(names):
    """In the order of R's upper triangle."""
    return [(a, b) for k, b in enumerate(names) for a in names[:k]]


def bdgraph(data, iterations, seed, save=False):
    """Its CPU seconds, edge probabilities and visited graphs, under the same prior and degrees of freedom."""
    score = Wishart(data)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "products.csv")
        np.savetxt(path, score.scale - np.eye(len(score.names)), delimiter=",")
        command = [
            "Rscript",
            Path(__file__).with_suffix(".R"),
            path,
            score.df,
            iterations,
            seed,
            str(save).upper(),
        ]
        output = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout
    seconds, links, *visited = output.splitlines()
    return float(seconds), np.array(links.split(), dtype=float), visited


def graph_from(names, flags):
    return MixedGraph.build(
        names, lines=[pair for pair, flag in zip(pairs_of(names), flags, strict=True) if flag]
    )


def enumerated(data):
    """Edge probabilities over every graph, each with its most accurate marginal likelihood."""
    marginal, graphs = GaussianMarginal(Wishart(data)), list(make_space("gaussian", data).every_model())
    logs = np.array([marginal(graph).value for graph in graphs])
    joined = [[bool(graph.edge(*pair)) for pair in pairs_of(data.names)] for graph in graphs]
    return np.average(joined, axis=0, weights=np.exp(logs - logs.max()))


def edge_rows(sample):
    data = read_data(sample)
    truth = enumerated(data)

    def ours(seed, **choices):
        result, seconds = timed(lambda: gaussian_search(data, seed=seed, finalists=0, **choices))
        return seconds, [result.edges.between(*pair).probability for pair in pairs_of(data.names)]

    tools = {
        "BDgraph, 5,000 iterations (its default)": lambda seed: bdgraph(data, 5_000, seed)[:2],
        "BDgraph, 100,000 iterations": lambda seed: bdgraph(data, 100_000, seed)[:2],
        "egviz, every graph (its default)": partial(ours, edges=True),
        "egviz, Gibbs chains": partial(ours, method="greedy", edges="chains"),
    }
    ours(0, method="greedy", edges="chains")  # loads the kernels
    baseline = None
    for tool, run in tools.items():
        times, found = zip(*map(run, SEEDS), strict=True)
        errors, seconds = np.abs(np.array(found) - truth).max(axis=1), statistics.median(times)
        baseline = baseline or seconds
        yield (
            sample,
            tool,
            f"{np.median(errors):.3f}",
            f"{errors.max():.3f}",
            f"{seconds:.3f}",
            f"{seconds / baseline:.2f}",
        )


def best_graph_row(title, data):
    """BDgraph's best is the best of its median graph and of all that it visited, by egviz's search score."""
    # One timing varies by a fifth, so the two take turns, and each repeats the same seeded run.
    turns = [(bdgraph(data, 5_000, 0, save=True), timed(lambda: gaussian_search(data))) for _ in range(5)]
    (_, links, visited), (result, _) = turns[0]
    their_seconds, seconds = np.median([(theirs[0], ours[1]) for theirs, ours in turns], axis=0)
    space, marginal = make_space("gaussian", data), GaussianMarginal(Wishart(data), seed=1)
    graphs = [graph_from(data.names, flags) for flags in [links > 0.5, *(map(int, text) for text in visited)]]
    theirs = marginal(max(graphs, key=space.log_score)).value
    ours = marginal(result.best.graph).value
    return (
        title,
        f"{theirs:.2f}",
        f"{ours:.2f}",
        f"{their_seconds:.2f}",
        f"{seconds:.2f}",
        f"{seconds / their_seconds:.2f}",
    )


def growth_figures():
    began = time.monotonic()
    subprocess.run([sys.executable, "-c", FIRST_PROGRESS], capture_output=True, check=True)
    first, data, rows, runs = time.monotonic() - began, read_data("growth"), [], []
    for seed in range(3):
        result, seconds = timed(partial(gaussian_search, data, seed=seed, edges="chains"))
        runs.append(run := graph_run(result, "growth"))
        score = f"{run.log_score:.1f} ± {run.standard_error:.1f}"
        rows.append(
            (seed, f"{seconds:.0f}", score, run.edges, len(run.neighbours), len(relevant(run.adjacency)))
        )
    found = Growth("", 1.0, {}, tuple(runs))
    header = [
        "Seed",
        "CPU s, with chains",
        "Best log score",
        "Edges",
        "Growth's neighbours",
        "Adjacencies above 0.5",
    ]
    likely = ", ".join(f"{name} {p:.2f}" for name, p in found.adjacency.items() if p > 0.35)
    return (
        f"{markdown_table(header, rows)}\n\nA new process reports progress after {first:.1f} s. The runs' "
        f"probabilities for growth's edges differ by at most {found.disagreement:.3f}; their means are "
        f"{likely}. Every best graph joins growth to {', '.join(found.common_neighbours)}."
    )


def main():
    edges = [row for sample in ("marks", "heads") for row in edge_rows(sample)]
    models, rng = yuan_lin_models(25), np.random.default_rng(0)
    problems = {"10 of 25 linked": linked_data()}
    problems |= {name: covariance_of(draw_records(models[name], 50, rng)) for name in ("AR(2)", "Circle")}
    best = [best_graph_row(*problem) for problem in problems.items()]
    tables = [
        markdown_table(
            ["Data", "Tool", "Largest error: median", "worst", "CPU s", "Against BDgraph's default"], edges
        ),
        markdown_table(
            [
                "25 variables, 50 rows",
                "BDgraph's best",
                "egviz's best",
                "BDgraph CPU s",
                "egviz CPU s",
                "Ratio",
            ],
            best,
        ),
        growth_figures(),
    ]
    publish("gaussian", "\n\n".join(tables))


if __name__ == "__main__":
    main()
