"""Ranking the moves of large graphs, and on long tables: python -m benchmarks.ranking [--dry-run].

Each case runs in a process of its own, so that the peak memory is that case's. It needs a Unix system.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
from egviz.families.essential.estimates import fit

from benchmarks.report import markdown_table, publish
from benchmarks.scaling import peak_megabytes
from benchmarks.tables import counts_table, gaussian_table
from egviz.formats.data import read_table
from egviz.graphs.essential import essential_graph
from egviz.graphs.mixed import MixedGraph
from egviz.scores.counting import kernels
from egviz.scores.default import default_score
from egviz.scores.ranking import rankings

TABLES = {"Counts": counts_table, "Measurements": gaussian_table}
CASES = [("Counts", 200, 1000), ("Measurements", 200, 1000), ("Counts", 50, 650_000)]
DRAWN_ROWS = 1000


def run(kind: str, size: int, rows: int, empty: bool) -> list[str]:
    frame, dag = TABLES[kind](size, DRAWN_ROWS, 0, degree=3)
    table = read_table(frame)
    if rows > DRAWN_ROWS:  # a frame of text would take more memory than the ranking
        table = fit(dag, table).network.sample(rows, 0)
    graph = MixedGraph.build(table.names, []) if empty else essential_graph(dag)
    score, _, before = default_score(table), kernels(), peak_megabytes()
    ends, bests = [time.process_time()], []
    for ranking in rankings(graph, score):
        if ranking is not None:
            total = ranking.total
            bests.append((ranking[0].log_bayes_factor, time.process_time() - ends[0]))
        ends.append(time.process_time())
    best_at = next(seconds for gain, seconds in bests if gain == bests[-1][0])
    times = bests[0][1], best_at, ends[-1] - ends[0], np.diff(ends).max()
    case = f"{kind}, {rows:,} × {size}", f"{len(graph.edges)}", f"{total:,}"
    return [*case, *(f"{seconds:.2f}" for seconds in times), f"{before:.0f}", f"{peak_megabytes():.0f}"]


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = [pool.submit(run, *case, empty).result() for case, empty in product(CASES, (True, False))]
    header = [
        "Table",
        "Edges",
        "Moves",
        "First list",
        "Best move",
        "All",
        "Longest stage",
        "MB before",
        "Peak MB",
    ]
    publish("ranking", markdown_table(header, rows))


if __name__ == "__main__":
    main()
