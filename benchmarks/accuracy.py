"""How often the default search finds the true graph of a freshly drawn table, beside bnlearn.

python -m benchmarks.accuracy [--seed N] [--samples N] [--only CASE ...] [--no-peers] [--networks FOLDER]
[--dry-run]. bnlearn is found as in benchmarks.peers. The case `scale` needs Linux.
"""

import argparse
import re
import secrets
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from math import isnan, nan
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import pandas as pd

import egviz
from benchmarks import tables
from benchmarks.networks import network
from benchmarks.report import markdown_table, publish
from benchmarks.tables import KINDS, PATTERNS, Drawn
from egviz import EgvizError, MixedGraph

NETWORKS = ("child", "insurance", "alarm")
Pair = frozenset[str]
MORE = 10
"""Where errors are rare and no peer runs, a setting gets this many times the tables."""


class Found(NamedTuple):
    """A learner's mistakes on one table. Without a graph they are NaN, which meets no target."""

    errors: float = nan
    """Pairs whose edge differs from the true essential graph's."""
    false: float = nan
    """Pairs that are joined and should not be."""
    missed: float = nan
    seconds: float = nan
    refusal: str = ""

    @property
    def wrong(self) -> float:
        return self.false + self.missed


class Target(NamedTuple):
    what: str
    measured: float
    limit: float

    def row(self) -> list[str]:
        unknown = isnan(self.measured) or isnan(self.limit)
        met = "not measured" if unknown else "yes" if self.measured <= self.limit else "**no**"
        return [self.what, figure(self.measured), figure(self.limit), met]


@dataclass
class Section:
    """A case's table, and the targets that it bears on."""

    title: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)

    def add(self, name: str, figures: Iterable[float], found: Iterable[Found] = ()) -> None:
        refusal = next((each.refusal for each in found if each.refusal), "")
        note = f" (refused: {' '.join(refusal.replace('|', '/').split())})" if refusal else ""
        self.rows.append([name + note, *map(figure, figures)])
        print(*self.rows[-1], sep="  ", file=sys.stderr)

    def target(self, what: str, measured: float, limit: float) -> None:
        self.targets.append(Target(what, measured, limit))


@dataclass
class Bench:
    seed: int
    samples: int
    peers: bool
    folder: Path
    peer_version: str = ""

    def seeds(self, *setting: object, times: int = 1) -> list[int]:
        """They depend on the setting alone, so that --only draws the same tables as a full run."""
        return [zlib.crc32(repr((self.seed, k, setting)).encode()) for k in range(self.samples * times)]

    def bnlearn(self, learner: str, drawn: Drawn) -> Found:
        if not self.peers:
            return Found()
        from benchmarks.peers import bnlearn_command, run_process  # needs pyAgrum, unlike --no-peers

        path = self.folder / "peer.csv"
        drawn.frame.to_csv(path, index=False)
        rscript, script = bnlearn_command(path, 1)[0], Path(__file__).with_suffix(".R")
        try:
            _, (self.peer_version, seconds, *arcs) = run_process([rscript, str(script), str(path), learner])
        except SystemExit as failure:
            return Found(refusal=f"bnlearn: {str(failure).partition(' failed: ')[2]}")
        dag = MixedGraph.build(drawn.dag.nodes, [(a, b) for a, b in map(str.split, arcs)])
        return judged(egviz.essential_graph(dag), drawn.dag, float(seconds))


def figure(value: float) -> str:
    return "–" if isnan(value) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def mean(found: Iterable[Found], what: str) -> float:
    return fmean(getattr(each, what) for each in found)


def edges_by_pair(graph: MixedGraph) -> dict[Pair, str | None]:
    """Each adjacency's arrowhead, if it has one."""
    return {frozenset((a, b)): b if directed else None for a, b, directed in graph.edges}


def judged(graph: MixedGraph, dag: MixedGraph, seconds: float) -> Found:
    ours, true = edges_by_pair(graph), edges_by_pair(egviz.essential_graph(dag))
    differing = {pair for pair, _ in ours.items() ^ true.items()}
    return Found(len(differing), len(ours.keys() - true.keys()), len(true.keys() - ours.keys()), seconds)


def default_search(frame: pd.DataFrame) -> MixedGraph:
    graph: MixedGraph = egviz.search(frame).best.model
    return graph


def categorical_search(frame: pd.DataFrame) -> MixedGraph:
    """Every code as an unordered category, under a uniform prior: the defaults of version 0.1."""
    graph: MixedGraph = egviz.search(egviz.read_table(frame, numbers="category"), edge_penalty=0).best.model
    return graph


def scaled_search(scale: str, frame: pd.DataFrame) -> MixedGraph:
    graph: MixedGraph = egviz.search(egviz.read_table(frame, scale=scale)).best.model
    return graph


def learn(drawn: Drawn, learner: Callable[[pd.DataFrame], MixedGraph] = default_search) -> Found:
    began = time.perf_counter()  # not CPU time, which would leave out any worker processes
    try:
        graph = learner(drawn.frame)
    except EgvizError as refusal:
        return Found(refusal=str(refusal))
    return judged(graph, drawn.dag, time.perf_counter() - began)


def mixed(bench: Bench) -> Section:
    section = Section("Mixed tables: errors", ["Table", "True edges", "egviz", "bnlearn tabu, `bic-cg`"])
    ours = theirs = 0.0
    for size, rows, first, skewed in product((14, 25, 40), (400, 4_000), (True, False), (False, True)):
        seeds = bench.seeds("mixed", size, rows, first, skewed)
        drawn = [tables.mixed_table(size, rows, s, categories_first=first, skewed=skewed) for s in seeds]
        own, peer = [learn(each) for each in drawn], [bench.bnlearn("tabu", each) for each in drawn]
        order, shape = "categories first" if first else "any order", "log-normal" if skewed else "plain"
        figures = len(drawn[0].dag.edges), mean(own, "errors"), mean(peer, "errors")
        section.add(f"{size} variables, {rows:,} rows, {order}, {shape}", figures, own + peer)
        ours, theirs = ours + figures[1], theirs + figures[2]
    section.add("Sum", (nan, ours, theirs))
    section.target("Mixed tables: errors, against half of bnlearn's", ours, theirs / 2)
    return section


def skew(bench: Bench) -> Section:
    section = Section(
        "Skewed causes that act linearly, 20 variables: wrong adjacencies",
        ["Log-normal noise", "Default", "As they are", "Ranks"],
    )
    ours = plain = 0.0
    for everywhere, rows in product((False, True), (400, 4_000)):
        seeds = bench.seeds("skew", everywhere, rows, times=MORE)
        drawn = [tables.linear_skewed_table(20, rows, seed, everywhere=everywhere) for seed in seeds]
        learners = default_search, partial(scaled_search, "none"), partial(scaled_search, "ranks")
        figures = [mean((learn(each, learner) for each in drawn), "wrong") for learner in learners]
        section.add(f"in {'every variable' if everywhere else 'the first causes'}, {rows:,} rows", figures)
        ours, plain = ours + figures[0], plain + figures[1]
    section.target("Skewed causes: wrong adjacencies, against 1.5 times the true scale's", ours, 1.5 * plain)
    return section


def noise(bench: Bench) -> Section:
    section = Section("Independent columns: edges", ["Table", "Mean", "Most"])
    groups: dict[str, dict[str, Callable[[int], Drawn]]] = {
        "70 columns": {f"{kind}, 200 rows": partial(tables.noise_table, kind, 70, 200) for kind in KINDS},
        "24 columns with a rare level beside 6 measurements": {
            f"{share:.0%} of {rows:,} rows": partial(tables.rare_levels_table, 24, rows, share=share)
            for share, rows in ((0.02, 400), (0.01, 2_000))
        },
        "15 of 30 columns half empty": {
            f"{kind}, 1,000 rows": partial(tables.half_empty_table, kind, 30, 1_000) for kind in KINDS
        },
    }
    for group, settings in groups.items():
        every: list[Found] = []
        for name, draw in settings.items():
            found = [learn(draw(seed)) for seed in bench.seeds(group, name, times=MORE)]
            edges = mean(found, "false")
            most = nan if isnan(edges) else max(each.false for each in found)
            section.add(f"{group}: {name}", (edges, most), found)
            every += found
        section.target(f"Noise, {group}: edges a table", mean(every, "false"), 1)
    return section


def gaps(bench: Bench) -> Section:
    section = Section(
        "10% of cells missing in 1,000 rows: wrong adjacencies, then errors and seconds",
        [
            "Table",
            "Complete",
            "With gaps",
            "`structural.em`",
            "Errors",
            "Its errors",
            "Seconds",
            "Its seconds",
        ],
    )
    groups: dict[str, dict[str, Callable[[int], Drawn]]] = {
        "measurements": {"30 variables": partial(tables.gaussian_table, 30, 1_000)},
        "counts": {name: partial(tables.network_table, network(name), 1_000) for name in NETWORKS},
        "mixed": {f"{size} variables": partial(tables.mixed_table, size, 1_000) for size in (14, 30)},
    }
    for kind, settings in groups.items():
        complete: list[Found] = []
        own: list[Found] = []
        peer: list[Found] = []
        for name, draw in settings.items():
            seeds = bench.seeds("gaps", kind, name, times=1 if kind == "counts" else 3 * MORE)
            for seed in seeds:
                drawn = draw(seed)
                gappy = drawn._replace(frame=tables.with_gaps(drawn.frame, 0.1, seed))
                complete.append(learn(drawn))
                own.append(learn(gappy))
                peer.append(bench.bnlearn("em", gappy) if kind == "counts" else Found())
            whole, ours, theirs = (found[-len(seeds) :] for found in (complete, own, peer))
            figures = [mean(found, "wrong") for found in (whole, ours, theirs)]
            figures += [mean(found, what) for what in ("errors", "seconds") for found in (ours, theirs)]
            section.add(f"{kind}: {name}", figures, whole + ours + theirs)
        wrong, about = mean(own, "wrong"), f"Gaps, {kind}:"
        limit = 1.5 * mean(complete, "wrong")
        section.target(f"{about} wrong adjacencies, against 1.5 times the complete table's", wrong, limit)
        if kind == "counts":
            section.target(f"{about} the same, against `structural.em`'s", wrong, mean(peer, "wrong"))
            limit = mean(peer, "seconds") / 5
            section.target(f"{about} seconds, against a fifth of its", mean(own, "seconds"), limit)
    return section


def dependent(bench: Bench) -> Section:
    section = Section(
        "Gaps that depend on another column, 18 variables and 2,000 rows: adjacencies",
        ["What is missing", "False, complete", "False, with gaps", "Missed, complete", "Missed, with gaps"],
    )
    titles = {
        "unrelated": "a column, when an unrelated one is high",
        "mediator": "a mediator, when its cause is high",
        "collider": "a cause, when its collider child is high",
    }
    for pattern in PATTERNS:
        before = after = 0.0
        for kind in KINDS:
            seeds = bench.seeds("dependent", kind, pattern, times=MORE)
            drawn = [tables.dependent_gaps_table(kind, pattern, 2_000, seed) for seed in seeds]
            complete = [learn(whole) for whole, _ in drawn]
            gappy = [learn(whole._replace(frame=frame)) for whole, frame in drawn]
            figures = [mean(found, what) for what in ("false", "missed") for found in (complete, gappy)]
            section.add(f"{kind}: {titles[pattern]}", figures, complete + gappy)
            before, after = before + figures[0], after + figures[1]
        section.target(f"Missing {titles[pattern]}: false adjacencies, against the complete", after, before)
    return section


def wide(bench: Bench) -> Section:
    section = Section("A wide Gaussian table", ["Table", "Errors", "False", "Missed", "Seconds"])
    found = [learn(tables.gaussian_table(200, 1_000, seed)) for seed in bench.seeds("wide", times=MORE)]
    figures = [mean(found, what) for what in ("errors", "false", "missed", "seconds")]
    section.add("200 variables, degree 4, 1,000 rows", figures, found)
    section.target("200 Gaussian variables: errors", figures[0], 10)
    return section


def codes(bench: Bench) -> Section:
    section = Section(
        "Networks with integer codes: errors", ["Table", "Default", "Categories, uniform prior"]
    )
    for name in NETWORKS:
        source, ours, plain = network(name), 0.0, 0.0
        for rows in (1_000, 5_000):
            drawn = [
                tables.network_table(source, rows, s, codes=True) for s in bench.seeds(name, rows, times=MORE)
            ]
            own, other = [learn(each) for each in drawn], [learn(each, categorical_search) for each in drawn]
            section.add(f"{name}, {rows:,} rows", (mean(own, "errors"), mean(other, "errors")), own + other)
            ours, plain = ours + mean(own, "errors"), plain + mean(other, "errors")
        section.target(
            f"{name} with integer codes: errors, against categories under a uniform prior", ours, plain
        )
    return section


def search_file(path: Path, dag: MixedGraph) -> tuple[Found, float]:
    """The outcome, and this process's peak memory in GB."""
    began = time.perf_counter()
    try:
        found = judged(egviz.search(path).best.model, dag, time.perf_counter() - began)
    except EgvizError as refusal:
        return Found(refusal=str(refusal)), nan
    # getrusage would carry over the peak of the process that drew the table.
    kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return found, int(kilobytes) * 1024 / 1e9


def step_milliseconds(path: Path, dag: MixedGraph) -> float:
    """The median over the removals of true edges, each weighed once so that no answer is remembered."""
    score = egviz.default_score(path)
    graph = egviz.essential_graph(dag.induced(score.names))
    times = []
    for move in [move for a, b, _ in graph.edges for move in egviz.boundary_moves_at(graph, a, b)[:1]]:
        began = time.perf_counter()
        _ = egviz.weigh_move(move, score).classical_test
        times.append(time.perf_counter() - began)
    return 1_000 * median(times)


def scale(bench: Bench) -> Section:
    section = Section(
        "One CSV file of 100,000 rows by 50 mixed columns, read and searched in a fresh process",
        ["Cells missing", "Errors", "Seconds", "Peak GB", "A step, ms"],
    )
    seed, path, steps = bench.seeds("scale")[0], bench.folder / "long.csv", []
    frame, dag = tables.mixed_table(50, 100_000, seed)
    for share in (0, 0.1):
        tables.with_gaps(frame.round(4), share, seed).to_csv(path, index=False)
        began = time.perf_counter()
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            found, peak = pool.submit(search_file, path, dag).result()
            seconds = nan if found.refusal else time.perf_counter() - began
        steps.append(nan if found.refusal else step_milliseconds(path, dag))
        section.add(f"{share:.0%}", (found.errors, seconds, peak, steps[-1]), [found])
    section.target("100,000 rows with gaps: seconds", seconds, 15)
    section.target("100,000 rows with gaps: peak GB", peak, 2)
    section.target("100,000 rows with gaps: a step's ms, against the complete table's", steps[1], steps[0])
    return section


CASES = {case.__name__: case for case in (mixed, skew, noise, gaps, dependent, wide, codes, scale)}


def arguments() -> argparse.Namespace:
    # benchmarks.networks and benchmarks.report look for their own flags, spelt in full.
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="by default a fresh one")
    parser.add_argument("--samples", type=int, default=2, help="tables for each setting")
    parser.add_argument("--only", nargs="+", choices=CASES, help="these cases; the figures are only printed")
    parser.add_argument("--no-peers", action="store_true", help="skip bnlearn; the figures are only printed")
    parser.add_argument("--networks", metavar="FOLDER", help="by default, those of the installed pgmpy")
    parser.add_argument("--dry-run", action="store_true", help="only print the figures")
    given = parser.parse_args()
    if given.samples < 1:
        parser.error("--samples must be at least 1")
    return given


def report(bench: Bench, sections: Sequence[Section]) -> str:
    peer = f", bnlearn {bench.peer_version}" if bench.peer_version else ""
    parts = [f"Seed {bench.seed}{peer}, `--samples {bench.samples}`."]
    for section in sections:
        parts += [f"{section.title}.", markdown_table(section.header, section.rows)]
    return "\n\n".join(parts)


def main() -> None:
    given = arguments()
    print(f"Seed {given.seed}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(given.seed, given.samples, not given.no_peers, Path(folder))
        # Compiling and loading the kernels is no part of any case's time.
        for kind in KINDS:
            learn(tables.dependent_gaps_table(kind, "mediator", 300, 0)[0])
            learn(tables.half_empty_table(kind, 12, 300, 0))
        sections = [CASES[name](bench) for name in given.only or CASES]
    figures, targets = report(bench, sections), (t.row() for section in sections for t in section.targets)
    print(markdown_table(["Target", "Measured", "At most", "Met"], targets), end="\n\n")
    if given.only or given.no_peers:
        print(figures)  # a part must not replace the whole in the docs
    else:
        publish("accuracy", figures)


if __name__ == "__main__":
    main()
