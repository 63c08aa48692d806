"""Queries beside pyAgrum's, and how often the intervals of effects cover the truth."""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

import egviz
from benchmarks.report import markdown_table, publish
from egviz.bits import members
from tests.questions.worlds import THEORY, WORLDS

NETWORKS = "child", "insurance", "alarm", "hailfinder", "hepar2", "win95pts", "andes"
QUERIES, EVIDENCE, ROWS = 30, 5, 400


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), 1000 * (time.process_time() - start)


def their_network(network):
    """Built from our tables, since pyAgrum's reader of BIF rounds them to single precision."""
    import pyagrum

    theirs, dag = pyagrum.BayesNet(), network.dag
    for name, levels in zip(dag.nodes, network.levels, strict=True):
        theirs.add(pyagrum.LabelizedVariable(name, name, len(levels)))
    for v, name in enumerate(dag.nodes):
        for parent in reversed(list(members(dag.pa[v]))):
            theirs.addArc(parent, v)
        theirs.cpt(name).fillWith(network.tables[v].ravel().tolist())
    return theirs


def their_query(theirs, target, evidence):
    import pyagrum

    engine = pyagrum.LazyPropagation(theirs)
    engine.setNumberOfThreads(1)
    engine.setEvidence(evidence)
    engine.setTargets({target})
    engine.makeInference()
    return engine.posterior(target).toarray()


def queries(folder, rng):
    for name in NETWORKS:
        network = egviz.read_bif(folder / f"{name}.bif.gz")
        theirs, nodes, cases = (
            their_network(network),
            network.dag.nodes,
            network.sample(QUERIES, int(rng.integers(1e6))),
        )
        ours, peer, gap = [], [], 0.0
        for codes in cases.codes.T:
            target, *seen = rng.choice(len(nodes), 1 + EVIDENCE, replace=False)
            found, took = timed(
                network.distribution, nodes[target], {nodes[v]: network.levels[v][codes[v]] for v in seen}
            )
            expected, theirs_took = timed(
                their_query, theirs, nodes[target], {nodes[v]: int(codes[v]) for v in seen}
            )
            ours.append(took)
            peer.append(theirs_took)
            gap = max(gap, np.abs(found.probabilities - expected).max())
        yield [
            name,
            len(nodes),
            f"{gap:.0e}",
            *(f"{x:.2f}" for x in (statistics.median(ours), max(ours), statistics.median(peer))),
        ]


def covers(found, truth):
    """Where a class has several effects, any of their intervals will do."""
    if ends := found.contrast.levels:  # a curve seen by chance turns a step of 1 into a wider one
        truth *= float(ends[1]) - float(ends[0])
    intervals = [found.interval] if found.interval else [each.interval for each in found.alternatives]
    return any(lower <= truth <= upper for lower, upper in intervals)


def coverage(samples, searched, rng):
    for world in WORLDS:
        known, best, average, widths = [], [], [], []
        for k in range(samples):
            table, truth = world(rng, ROWS)
            known.append(covers(own := egviz.effect(THEORY, table, "x", "y"), truth))
            if k < searched:
                result = egviz.search(table, "order", edges=True, seed=k)
                best.append(covers(egviz.effect(result.best.graph, table, "x", "y"), truth))
                average.append(covers(found := egviz.effect(result, table, "x", "y"), truth))
                widths.append(np.ptp(found.interval) / np.ptp(own.interval))
        yield [
            world.__name__,
            *(f"{np.mean(each):.1%}" for each in (known, best, average)),
            f"{np.median(widths):.1f}",
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--networks", type=Path, help="A folder of the bnlearn repository's networks, as .bif.gz"
    )
    parser.add_argument("--searched", type=int, default=100, help="The samples that are also searched")
    parser.add_argument("--dry-run", action="store_true")
    options, rng = parser.parse_args(), np.random.default_rng()
    if options.networks:
        heads = [
            "Network",
            "Variables",
            "Largest difference",
            "Median, ms",
            "Slowest, ms",
            "pyAgrum's median, ms",
        ]
        publish("queries", markdown_table(heads, list(queries(options.networks, rng))))
    if options.searched:
        heads = ["Table", "True graph", "Best graph", "Posterior average", "Its width, in true graph's"]
        publish("coverage", markdown_table(heads, list(coverage(500, options.searched, rng))))


if __name__ == "__main__":
    main()
