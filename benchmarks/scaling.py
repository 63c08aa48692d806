"""How searches of essential graphs scale: python -m benchmarks.scaling [--networks FOLDER] [--dry-run].

Each case runs in a process of its own, so that the peak memory is that case's. It needs a Unix system.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

from benchmarks.networks import cpu_seconds, network, shuffled_sample
from benchmarks.report import markdown_table, publish
from egviz.families.search import search, search_steps
from egviz.graphs.essential import essential_graph
from egviz.scores.bdeu import BDeu
from egviz.scores.counting import kernels

CASES: list[tuple[str, int, str, dict[str, Any]]] = [
    ("child", 5_000, "exact", {}),
    ("alarm", 20_000, "moss", {}),
    ("alarm", 20_000, "mc3", {"iterations": 25_000}),
    ("alarm", 100_000, "ges", {}),
    ("alarm", 1_000_000, "ges", {}),
    ("alarm", 100_000, "auto", {}),
    ("alarm", 1_000_000, "auto", {}),
    ("link", 10_000, "ges", {}),
    ("link", 10_000, "auto", {}),
]


class Outcome(NamedTuple):
    seconds: float
    megabytes: float
    evaluated: int
    lead: float


def peak_megabytes() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def run(name: str, rows: int, method: str, choices: dict[str, Any]) -> Outcome:
    truth = network(name)
    table = shuffled_sample(truth, rows, 0)
    kernels()
    seconds, result = cpu_seconds(lambda: search(BDeu(table, edge_penalty=0), method, workers=1, **choices))
    peak = peak_megabytes()
    lead = result.best.log_score - BDeu(table)(essential_graph(truth.dag))
    return Outcome(seconds, peak, result.evaluated, lead)


def distinct_share() -> float:
    """The share of the models that MOSS evaluates on alarm that it has not met before."""
    score = BDeu(shuffled_sample(network("alarm"), 20_000, 0), edge_penalty=0)
    keys = [
        step.neighbours.key(i) for step, _ in search_steps(score, "moss") for i in range(len(step.scores))
    ]
    return len(set(keys)) / len(keys)


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        found = {case[:3]: pool.submit(run, *case).result() for case in CASES}
    rows = [
        [name, f"{size:,}", method, f"{seconds:.3g}", f"{peak:,.0f}", f"{evaluated:,}", f"{lead:+z,.0f}"]
        for (name, size, method), (seconds, peak, evaluated, lead) in found.items()
    ]
    moss = found["alarm", 20_000, "moss"]
    rate = moss.evaluated / moss.seconds
    distinct = rate * distinct_share()
    ges, auto = (found["alarm", 10**6, m].seconds / found["alarm", 10**5, m].seconds for m in ("ges", "auto"))
    summary = [
        ("MOSS on alarm, models a second", f"{rate:,.0f}"),
        ("The same, each model counted once", f"{distinct:,.0f}"),
        ("Ten times the rows, times as long for GES", f"{ges:.1f}"),
        ("The same for `auto`", f"{auto:.1f}"),
    ]
    header = [
        "Network",
        "Rows",
        "Method",
        "CPU seconds",
        "Peak MB",
        "Models evaluated",
        "Score minus truth's",
    ]
    tables = markdown_table(header, rows), markdown_table(["What", "Measured"], summary)
    publish("scaling", "\n\n".join(tables))


if __name__ == "__main__":
    main()
