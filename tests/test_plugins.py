"""A family, a score and a method from outside the package. tests/browser has them in the app."""

import json
import os
import shlex
import subprocess
import sys
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.stats import entropy

import egviz
from egviz.cli import main
from tests.plugins import MANUAL, installed

LIBRARY = """
import json, annealing, bic, forests, egviz
from egviz.workspace import file
from egviz.workspace import exports
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.state import KeptSearch, Workspace

czech = load(Bundled("czech"))
results = {
    "forest": egviz.search("czech", "greedy", family="forest", most_edges=3, restarts=2, workers=2),
    "bic": egviz.search(bic.Bic("czech", weight=2), "ges", edges="bootstrap", replicates=20),
    "annealing": egviz.search("czech", "annealing", family="forest", most_edges=2, steps=500),
}
now = Workspace.of(egviz.parse_graph("A -- C"), czech).with_settings(score="bic", weight=2, most_edges=3)
for result in results.values():
    now = now.keep(KeptSearch(czech, now.settings, result))
open("work.json", "wb").write(file.workspace_bytes(now))
again, _ = file.parse_workspace(open("work.json", "rb").read())
assert again.settings == now.settings and type(again.score) is bic.Bic
assert [r.best.log_score for r in again.results] == [r.best.log_score for r in now.results]
open("replay.py", "w", encoding="utf-8").write(exports.replay_script(again))
assert egviz.race("czech", ["annealing", "greedy"], 300, steps=100).lanes[0].evaluated == 101
found = {k: [str(r.best.model), r.best.log_score, r.notes, bool(r.edges)] for k, r in results.items()}
print(json.dumps(found))
"""


@pytest.fixture
def run(tmp_path):
    loaded = installed(tmp_path)

    def run(*arguments, plugins=True):
        command, environment = [sys.executable, *arguments], loaded if plugins else os.environ
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")

    return run


def best_forest(most_edges):
    """Kruskal's algorithm, as Chow and Liu use it."""
    score, pairs = egviz.BDeu("czech"), nx.Graph()
    empty = score(egviz.parse_graph(""))
    for a, b in combinations("ABCDEF", 2):
        pairs.add_edge(a, b, weight=score(egviz.parse_graph(f"{a} -- {b}")) - empty)
    gains = sorted(
        (w for *_, w in nx.maximum_spanning_tree(pairs).edges(data="weight") if w > 0), reverse=True
    )
    return empty + sum(gains[:most_edges])


def test_in_the_library_in_saved_work_and_in_its_script(run, tmp_path, capsys):
    done = run("-c", LIBRARY, plugins=False)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found["forest"][1] == pytest.approx(best_forest(3)) and found["bic"][3]
    assert found["annealing"][1] == pytest.approx(best_forest(2)) and "moves" in found["annealing"][2][0]
    printed = run("replay.py").stdout
    assert all(f"{score:.4f}" in printed for _, score, *_ in found.values())
    assert main([str(tmp_path / "work.json")]) == 2 and "EGVIZ_PLUGINS" in capsys.readouterr().err


def test_on_the_command_line(run):
    commands = [
        shlex.split(line)[1:] for line in MANUAL.splitlines() if line.startswith("egviz ") and "--" in line
    ]
    forest, bic, annealing = (json.loads(run("-m", "egviz", *c, "--json").stdout) for c in commands)
    assert forest["models"][0]["log_score"] == pytest.approx(best_forest(3))
    counts = egviz.read_table("czech").contingency([1, 2])
    information = entropy(counts.sum(0)) + entropy(counts.sum(1)) - entropy(counts.ravel())
    assert bic["log_bayes_factor"] == pytest.approx(1841 * information - np.log(1841))
    assert (annealing["method"], annealing["evaluated"]) == ("annealing", 501)
    assert "How long it cools." in run("-m", "egviz", "search", "--help").stdout
    for arguments, message in [
        ("--weight 2", "--weight does not apply"),
        ("--steps 5", "--steps does not apply"),
        ("--family forest --most-edges -1", "most_edges cannot be -1"),
    ]:
        refused = run("-m", "egviz", "search", "czech", *arguments.split())
        assert refused.returncode == 2 and message in refused.stderr


@pytest.mark.parametrize(
    ("name", "message"), [("absent.py", "not a Python file"), ("json.py", "name of its own")]
)
def test_a_plugin_that_cannot_be_loaded_is_named(name, message, tmp_path):
    (tmp_path / "json.py").touch()
    command = [sys.executable, "-m", "egviz", "search", "czech"]
    environment = {**os.environ, "EGVIZ_PLUGINS": str(tmp_path / name)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr


def test_a_faulty_addition_is_refused():
    class Idle(egviz.Method):
        key, title = "idle", "Idle"

    class Greedier(egviz.BDeu):
        key = "greedier"

        class Settings(egviz.Checked):
            ess: float = 10.0

    class Loose(Idle):
        Options = egviz.Checked

        def run(self, run, start, options, rng):
            return start

    class Hot(Loose):
        class Options(egviz.SearchOptions):
            temperature: int = 1

    for addition, message in (
        (Loose, "subclass of egviz.SearchOptions"),
        (Hot, "temperature is already that of an option of another type"),
        (Idle, "must define run"),
        (int, "must be a Family"),
        (Greedier, "another default"),
    ):
        with pytest.raises(egviz.EgvizError, match=message):
            egviz.register(addition)
    assert "idle" not in egviz.METHODS and "greedier" not in egviz.SCORES


def test_a_method_that_scores_nothing_is_told_so(monkeypatch):
    class Aside(egviz.Method):
        key, title = "aside", "Aside"

        def run(self, run, start, options, rng):
            return start

    monkeypatch.setitem(egviz.METHODS, "aside", Aside())
    with pytest.raises(egviz.EgvizError, match="scored no model"):
        egviz.search("heads", "aside")
