import subprocess
import sys
import threading

import psutil
import pytest

import egviz
from egviz import EgvizError
from egviz.runtime import pools
from egviz.runtime import pools as executors
from tests.searches.toys import Fatal, Toy


@pytest.fixture(autouse=True)
def no_process_is_left():
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


def answer(result):
    models = [(scored.model, scored.log_score) for scored in result.models]
    return models, result.evaluated, result.ending, result.edges, result.convergence, result.posterior


@pytest.mark.parametrize(
    "choices",
    [{"method": "moss", "restarts": 9, "max_models": 700}, {"method": "mc3", "tolerance": 0.02}],
)
def test_the_answer_does_not_depend_on_the_workers(choices):
    space = Toy(5, scale=1 if choices["method"] == "mc3" else 6)
    here, there = (egviz.search(space, top=20, workers=workers, **choices) for workers in (1, 2))
    assert answer(here) == answer(there)
    assert here.edges or here.ending == "models"


def test_workers_start_only_when_the_work_is_long(monkeypatch):
    monkeypatch.setattr(pools, "cores", lambda: 4)
    team = pools.Workers(Toy(), None, None)
    assert not team.pays(4, 0.01) and not team.pays(1, 100) and team.pays(4, 10)
    assert not pools.Workers(Toy(), 1, None).pays(4, 10)


def test_workers_that_are_stopped_hand_in_their_finds_and_the_run_replays():
    stop, space = threading.Event(), Toy(5, pause=0.001)
    choices = {"method": "sss", "restarts": 3, "iterations": 10**6, "workers": 2}
    result = egviz.search(space, stop=stop, progress=lambda now: now.evaluated > 50 and stop.set(), **choices)
    assert result.ending == "stopped" and len(result.models) > 10
    again = egviz.search(Toy(5), options=result.replay_options)
    assert answer(again)[:2] == answer(result)[:2]


def test_a_dead_worker_gives_a_message_and_keeps_the_rest():
    result = egviz.search(Fatal(vertices=5), "greedy", restarts=10, workers=2)
    assert result.ending == "failed" and "exit code 9" in result.notes[0]
    assert len(result.models) > 10


def test_a_script_needs_no_main_guard_and_its_workers_die_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import egviz\n"
        "from tests.searches.toys import Toy\n"
        "print('begun', flush=True)\n"
        "report = lambda now: now.evaluated and print('working', flush=True)\n"
        "egviz.search(Toy(pause=0.01), 'sss', restarts=2, iterations=10**6, workers=2, progress=report)\n"
    )
    command = [sys.executable, "-c", f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == ["begun\n", "working\n"]
        workers = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(workers) == 2
    assert [worker for worker in workers if not ended(worker)] == []


def ended(process):
    """An orphan stays a zombie until the system collects it."""
    for _ in range(300):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        threading.Event().wait(0.1)
    return False


def test_a_dask_cluster_gives_the_same_answer_and_can_be_stopped(monkeypatch):
    from distributed import Client, LocalCluster

    table = egviz.read_table("rochdale")
    choices = {
        "method": "greedy",
        "family": "decomposable",
        "restarts": 4,
        "edges": "bootstrap",
        "replicates": 6,
    }
    local = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": "127.0.0.1:0",
        "processes": False,
    }
    with LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **local
    ) as cluster:
        address = cluster.scheduler_address
        assert answer(egviz.search(table, scheduler=address, **choices)) == answer(
            egviz.search(table, **choices)
        )
        endless = {"restarts": 2, "iterations": 10**9, "seconds": 0.3}
        assert egviz.search(Toy(pause=0.001), "sss", scheduler=address, **endless).ending == "seconds"
        ask = Client.run
        monkeypatch.setattr(Client, "run", lambda client, f, _, **k: ask(client, f, "not-installed", **k))
        with pytest.raises(EgvizError, match=r"installed throughout, but tcp.* has none"):
            egviz.search(table, scheduler=address)
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with pytest.raises(EgvizError, match="No Dask scheduler answers"):
        egviz.search(table, scheduler=address)
