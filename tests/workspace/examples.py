"""Workspaces with some of everything in them.

`python -m tests.workspace.examples` writes those frozen files and links of the newest format that are
missing. It never replaces one: their point is that they do not change.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from egviz import FAMILIES, Choices, Knowledge, ModelSettings, parse_graph, perlman_moves, search
from egviz.workspace import file, link
from egviz.workspace.dataset import Bundled, Simulation, Upload, load
from egviz.workspace.history import History
from egviz.workspace.saved import VERSION
from egviz.workspace.state import KeptSearch, Workspace
from egviz.workspace.store import Store, Work
from egviz.workspace.switching import with_data

FROZEN = Path(__file__).parent / "frozen"
BROWSER = "a browser's secret"
NAMES = ("social-class", "âge", "年齢", "a_b$%#}")
SURVEY = "\n".join(
    [",".join([*NAMES, "n"])]
    + [
        ",".join([*(("low", "None")[k >> v & 1] for v in range(4)), str(count)])
        for k, count in enumerate([31, 9, 12, 20, 7, 3, 18, 25, 22, 5, 6, 14, 2, 4, 27, 40])
    ]
).encode()


def named(text):
    return parse_graph(text).renamed(dict(zip("abcd", NAMES, strict=True)))


def starting(now, dataset, **settings):
    return replace(
        now, history=History((replace(now.step, dataset=dataset, chosen=ModelSettings(**settings)),))
    )


def searched(workspace, family, method="auto", **choices):
    dataset, settings = workspace.dataset, workspace.settings
    prior = {name: settings[name] for name in FAMILIES[family].own(settings, dataset.data) if name == "ess"}
    result = search(dataset.data, method, family=family, workers=1, top=5, **prior, **choices)
    return workspace.keep(KeptSearch(dataset, settings, result))


def survey():
    """Uploaded counts: a DAG, a move, a mistake, a four-cycle, a hierarchical model and an undone step."""
    dataset = load(Upload("survey.csv", SURVEY), Choices(roles={"n": "frequency"}))
    knowledge = Knowledge(tiers=[NAMES[:1], NAMES[1:]], forbidden=[NAMES[2:]])
    now = Workspace.of(
        named("a -> b -> c; d"), positions={name: (100.5 * k, k * k * 40) for k, name in enumerate(NAMES)}
    )
    now = starting(now, dataset, ess=2.5, knowledge=knowledge)
    now = now.push(named("a -- b -- c; d"), "Complete")
    now = now.apply(next(move for move in perlman_moves(now.graph) if len(move.result.edges) == 3))
    now = now.push(named("a -> b -- c; d"), "A flag").push(
        named("a -- b -- c -- d -- a"), "A cycle", family=FAMILIES["hierarchical"]
    )
    pairs = (NAMES[:2], NAMES[1:3], NAMES[:3:2], NAMES[3:])
    now = now.push(named("a -- b -- c -- a; d"), "No three-way term", generators=pairs)
    now = now.push(named("a; b; c; d"), "Undone").undo().select(NAMES[:2])
    now = searched(now, "essential", knowledge=knowledge, edges=True)
    now = searched(now, "decomposable", "mc3", iterations=40, seed=3)
    now = searched(now, "hierarchical", "moss", max_models=40, finalists=2, seed=1)
    return searched(now, "regression", response=NAMES[0])


def measurements():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 4)).cumsum(axis=1).round(3)
    content = "\n".join([",".join(NAMES), *(",".join(map(str, row)) for row in values)]).encode()
    now = with_data(Workspace.of(named("a -- b -- c -- d")), load(Upload("heights.csv", content)))
    now = now.push(named("a -- b -- c -- d -- a"), "Close the cycle", family=FAMILIES["gaussian"])
    now = searched(now, "gaussian", "greedy", finalists=2)
    return searched(searched(now, "gaussian-decomposable"), "essential", "ges")


def titanic():
    graph, dataset = parse_graph("Class; Sex; Age; Survived"), load(Bundled("titanic"))
    now = starting(Workspace.of(graph), dataset, ess=4)
    now = now.push(parse_graph("Class -> Survived <- Sex; Age"), "Two causes")
    return now.moved({"Age": (12.5, -300)})


def theory():
    """A DAG with roles, and every kind of question."""
    graph = parse_graph("B [exposure]; E [outcome]; B -> C -> E; B <- A -> E; D <-> E; F")
    now = Workspace.of(
        graph, load(Bundled("czech")), {name: (90 * k, k * k * 9) for k, name in enumerate(graph.nodes)}
    )
    asked = now.asked.observing("A", "yes").observing("C", "no", setting=True)
    return now.asking(
        asked, target="E", adjust=("A", "F"), levels=("yes", "no"), rival=parse_graph("B -- C; A <-> E")
    )


def own_table():
    dataset = load(Upload("survey.csv", SURVEY), Choices(roles={"n": "frequency"}))
    return Workspace.of(named("a; b; c; d"), dataset).push(named("a -- b; c; d"), "Join")


def simulation():
    """Simulated data in use, beside an upload and a sample that were searched before."""
    now = searched(with_data(measurements(), load(Bundled("czech"))), "graphical", "greedy", finalists=1)
    drawn = load(Simulation(parse_graph("a -> c <- b; c -> d"), 300, 7), Choices(columns=["a", "b", "c"]))
    return searched(with_data(now, drawn), "essential", "exact")


if __name__ == "__main__":
    for example in (survey, simulation):
        if not (path := FROZEN / f"format-{VERSION}-{example.__name__}.egviz.json").exists():
            path.write_bytes(file.workspace_bytes(example()))
    if not (path := FROZEN / f"search-{VERSION}-czech.json").exists():
        choices = {"ess": 2, "max_models": 300, "finalists": 2, "top": 3, "seed": 5, "replicates": 20}
        found = search("czech", "sss", family="graphical", edges="bootstrap", workers=1, **choices)
        path.write_text(found.record().model_dump_json())
    if not (FROZEN / "folder-1").exists():
        store, mine = Store(FROZEN / "folder-1", BROWSER), searched(own_table(), "essential")
        store.write(Work("first", "Première", "", "", 0), mine)
        store.write_progress(
            store.progress().model_copy(update={"done": (("score", 1),), "place": ("score", 2)})
        )
    for example in (titanic, theory, Workspace.figure_1):
        if not (path := FROZEN / f"link-{VERSION}-{example.__name__}.txt").exists():
            path.write_text(link.share_token(example()) + "\n")
