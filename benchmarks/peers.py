"""egviz beside bnlearn and pyAgrum: python -m benchmarks.peers [--seed N] [--networks FOLDER] [--dry-run].

bnlearn needs an Rscript that has it: the one on PATH, or the one that the variable RSCRIPT names.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import pyagrum

from benchmarks.networks import cpu_seconds, network, option, shuffled_sample
from benchmarks.report import markdown_table, publish
from egviz.data.table import Table
from egviz.families.search import search
from egviz.formats.data import read_table
from egviz.graphs.essential import essential_graph
from egviz.graphs.mixed import MixedGraph
from egviz.scores.bdeu import BDeu
from egviz.scores.counting import kernels

ROWS = {
    "child": 5_000,
    "alarm": 20_000,
    "insurance": 10_000,
    "hailfinder": 10_000,
    "hepar2": 10_000,
    "win95pts": 10_000,
    "andes": 10_000,
}
LEARNERS = ("bnlearn tabu", "pyAgrum tabu", "egviz ges", "egviz auto")


class Outcome(NamedTuple):
    seconds: float
    lead: float
    """The log score minus the true network's."""


def write_sample(table: Table, path: Path) -> None:
    """Levels get plain names, which every reader takes alike. bnlearn refuses a constant column."""
    frame = table.to_pandas().apply(lambda column: "s" + column.cat.codes.astype(str))
    frame.loc[:, frame.nunique() > 1].to_csv(path, index=False)


def run_process(command: list[str]) -> tuple[float, list[str]]:
    """The CPU seconds of a whole process, and the lines it prints."""
    before = os.times()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed: {done.stderr.strip()}")
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, done.stdout.splitlines()


def whole_process(path: Path) -> float:
    """The second run of `egviz search`, with Python's bytecode cached as it is in a normal installation."""
    cached = ["-E", "-X", f"pycache_prefix={path.parent / 'bytecode'}"]
    command = [
        sys.executable,
        *cached,
        "-c",
        "from egviz.cli import main; main()",
        "search",
        str(path),
        "--edge-penalty=0",
    ]
    run_process(command)
    return run_process(command)[0]


def bnlearn_command(path: Path, runs: int) -> list[str]:
    rscript = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if rscript is None:
        raise SystemExit("No Rscript: put one that has bnlearn on PATH, or name it in RSCRIPT.")
    return [rscript, str(Path(__file__).with_suffix(".R")), str(path), str(runs)]


def pyagrum_tabu(path: Path) -> tuple[float, MixedGraph]:
    def ready() -> pyagrum.BNLearner:
        learner = pyagrum.BNLearner(str(path))
        learner.setNumberOfThreads(1)
        learner.useScoreBDeu()
        learner.useLocalSearchWithTabuList()
        return learner

    # Reading the file is left out of the time, as it is for the others.
    learners = [ready() for _ in range(5)]
    names = learners[0].names()
    seconds, dag = cpu_seconds(lambda: learners.pop().learnDAG())
    return seconds, MixedGraph.build(names, [(names[a], names[b]) for a, b in dag.arcs()])


def compare(name: str, path: Path, seed: int) -> tuple[list[Outcome], float, str]:
    """Each learner's outcome, and bnlearn's version and the seconds of its whole process."""
    truth = network(name)
    write_sample(shuffled_sample(truth, ROWS[name], seed), path)
    table = read_table(path)
    whole, (version, seconds, *arcs) = run_process(bnlearn_command(path, 1 if name == "andes" else 5))
    found = [(float(seconds), MixedGraph.build(table.names, [(a, b) for a, b in map(str.split, arcs)]))]
    found.append(pyagrum_tabu(path))
    for method in ("ges", "auto"):
        # A new score each time, so that no count is remembered from an earlier run.
        found.append(
            cpu_seconds(lambda method=method: search(BDeu(table, edge_penalty=0), method).best.model)
        )
    score = BDeu(table)
    true_score = score(essential_graph(truth.dag.induced(table.names)))
    return [Outcome(t, score(essential_graph(graph)) - true_score) for t, graph in found], whole, version


def summary(outcomes: dict[str, list[Outcome]], whole: tuple[float, float]) -> list[list[str]]:
    def speed(peer: int, own: int) -> dict[str, float]:
        return {name: row[peer].seconds / row[own].seconds for name, row in outcomes.items()}

    def least(values: dict[str, float], style: str = ".1f") -> str:
        name = min(values, key=values.__getitem__)
        return f"{values[name]:{style}} ({name}) at least"

    theirs, ours = whole
    margins = {name: row[3].lead - max(row[0].lead, row[1].lead) for name, row in outcomes.items()}
    return [
        ["GES, times faster than bnlearn", least(speed(0, 2))],
        ["The same, geometric mean", f"{geometric_mean(speed(0, 2).values()):.1f}"],
        ["GES, times faster than pyAgrum", least(speed(1, 2))],
        ["`auto`, times faster than bnlearn", least(speed(0, 3))],
        ["`auto`, score above both peers'", least(margins, "+z.1f")],
        [
            "Whole process on andes, times faster than bnlearn's",
            f"{theirs / ours:.1f} ({ours:.1f} s against {theirs:.1f} s)",
        ],
    ]


def main() -> None:
    seed, outcomes = int(option("--seed") or 0), {}
    kernels()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sample.csv"
        for name in ROWS:
            outcomes[name], theirs, version = compare(name, path, seed)
            print(name, *outcomes[name], file=sys.stderr)
        ours = whole_process(path)
    rows = [
        [f"{name}, {ROWS[name]:,} rows", *(f"{seconds:.3g} s, {lead:+z,.0f}" for seconds, lead in row)]
        for name, row in outcomes.items()
    ]
    tables = [
        f"bnlearn {version}, pyAgrum {pyagrum.__version__}, seed {seed}.",
        markdown_table(["Network", *LEARNERS], rows),
        markdown_table(["What", "Measured"], summary(outcomes, (theirs, ours))),
    ]
    publish("peers", "\n\n".join(tables))


if __name__ == "__main__":
    main()
