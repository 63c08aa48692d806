import pytest

from egviz import FIGURE_1, Choices, Edge, EgvizError, Knowledge, parse_graph, perlman_moves, search
from egviz.workspace.dataset import FIGURE_1_DATA, Bundled, Upload, load
from egviz.workspace.edits import apply_edit
from egviz.workspace.state import KeptSearch, Workspace

OWN = Upload("own.csv", b"x,y,z\n" + b"u,u,v\nv,u,u\nv,v,u\nu,v,v\n" * 3)


def edited(workspace, *edits, undirected=False):
    for action, *names in map(str.split, edits):
        workspace = apply_edit(workspace, {"action": action, "names": names}, undirected)
    return workspace


def test_drawing_and_walking_the_history():
    start = Workspace.of(parse_graph("a; b; c"))
    now = edited(start, "line a b", "arrow b c", "flip b c", "flip b a", "delete b c", "delete c")
    graphs = [
        "a; b; c",
        "a -- b; c",
        "a -- b; b -> c",
        "a -- b; c -> b",
        "b -> a; c -> b",
        "b -> a; c",
        "b -> a",
    ]
    assert [str(step.graph) for step in now.history.steps] == graphs
    assert now.positions == start.positions
    assert str(edited(now, "undo", "undo", "redo").graph) == graphs[-2]
    assert len(edited(now.jump(1), "line a c").history.steps) == 3
    assert now.jump(0).undo().graph == start.graph


def test_a_new_vertex_gets_a_free_name_and_keeps_its_place_when_renamed():
    now = apply_edit(Workspace.figure_1(), {"action": "vertex", "x": 5, "y": 300})
    assert (now.unknown(), now.score) == (["f"], None)
    now = apply_edit(now, {"action": "rename", "name": "f", "to": " âge "})
    assert now.positions["âge"] == (5, 300)
    restored = apply_edit(edited(Workspace.figure_1(), "delete c"), {"action": "vertex"})
    assert restored.graph.nodes[-1] == "c"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"action": "text", "text": "a -> "}, "needs a vertex"),
        ({"action": "text", "text": "a -- zed"}, "no variable named zed"),
        ({"action": "rename", "name": "a", "to": "b"}, "both be named b"),
        ({"action": "rename", "name": "a", "to": " "}, "needs a name"),
        ({"action": "vertex", "name": "a"}, "already"),
        ({"action": "delete", "names": ["a", "e"]}, "no edge between a and e"),
        ({"action": "line", "names": ["a", "gone"]}, "no vertex named gone"),
        ({"action": "flip", "names": []}, "Select"),
    ],
)
def test_a_refused_edit_names_the_cause(edit, cause):
    with pytest.raises(EgvizError, match=cause):
        apply_edit(Workspace.figure_1(), edit)


def test_an_undirected_page_edits_the_moral_graph():
    now = edited(Workspace.of(parse_graph("a -> c <- b; d")), "arrow c d", undirected=True)
    assert now.graph == parse_graph("a -- b -- c -- a; c -- d")


def test_a_preview_ends_with_the_graph_it_belongs_to():
    now = Workspace.figure_1()
    move = perlman_moves(now.graph)[0]
    applied = now.previewing(move).apply(move)
    assert (applied.graph, applied.preview, applied.history.current.kind) == (move.result, None, "Aα")


def test_other_data_starts_a_new_graph_and_undo_returns_to_the_old():
    now = Workspace.figure_1().with_data(load(Bundled("czech")))
    assert (now.graph.nodes, now.graph.edges) == (tuple("ABCDEF"), ())
    assert now.undo().graph == FIGURE_1["G"]
    assert not edited(now, "line A B").with_data(load(Bundled("rochdale"))).graph.edges
    assert now.with_data(load(FIGURE_1_DATA)).graph == FIGURE_1["G"]


def test_a_graph_drawn_before_its_data_stays():
    assert Workspace.of(parse_graph("x -- y")).with_data(load(OWN)).graph == parse_graph("x -- y; z")
    assert Workspace.of(parse_graph("X -- y")).with_data(load(OWN)).unknown() == ["X"]


def test_dropping_a_column_keeps_the_other_edges():
    now = edited(Workspace.figure_1().with_data(load(OWN)), "line x y", "line y z")
    assert now.with_data(load(OWN, Choices(roles={"z": "omit"}))).graph.edges == (Edge("x", "y", False),)


def test_knowledge_and_results_leave_with_their_data_and_return_with_it():
    knowledge = Knowledge(forbidden_adjacencies=[("x", "z")])
    now = Workspace.figure_1().with_data(load(OWN)).with_settings(knowledge=knowledge)
    result = search(now.score, method="greedy", knowledge=knowledge)
    now = now.keep(KeptSearch(now.dataset, now.settings, result))
    assert now.objection(parse_graph("x -- z")) and not now.objection(parse_graph("x -- y"))
    assert not now.with_settings(ess=2).results
    assert now.with_settings(ess=2).with_settings(ess=1, response="x").results == [result]
    away = now.with_data(load(Bundled("czech")))
    assert (away.results, away.settings.knowledge) == ([], None)
    back = away.with_data(away.upload)
    assert (back.results, back.settings.knowledge) == ([result], knowledge)


def test_a_wide_table_puts_only_some_variables_on_the_canvas():
    now = Workspace.figure_1().with_data(load(Bundled("snps")))
    assert len(now.graph.nodes) == 50 and now.score.rows == 42
