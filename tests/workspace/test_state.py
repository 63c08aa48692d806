import pytest

from egviz import FIGURE_1, Choices, Edge, EgvizError, Knowledge, parse_graph, perlman_moves, search
from egviz.workspace.dataset import FIGURE_1_DATA, Bundled, Upload, load
from egviz.workspace.edits import apply_edit
from egviz.workspace.history import DRAWABLE
from egviz.workspace.state import KeptSearch, Workspace
from egviz.workspace.switching import with_data

ESSENTIAL, HIERARCHICAL, GAUSSIAN = DRAWABLE.values()
OWN = Upload("own.csv", b"x,y,z\n" + b"u,u,v\nv,u,u\nv,v,u\nu,v,v\n" * 3)


def edited(workspace, *edits):
    for action, *names in map(str.split, edits):
        workspace = apply_edit(workspace, {"action": action, "names": names})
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
    branched = edited(now.jump(1), "line a c")
    assert branched.redo() is branched and branched.undo().redo().graph == branched.graph
    assert branched.jump(2).redo().history.at == 3 and branched.jump(6).graph == now.graph
    assert now.jump(0).undo().graph == start.graph


def test_a_new_vertex_gets_a_free_name_and_keeps_its_place_when_renamed():
    now = apply_edit(Workspace.figure_1(), {"action": "vertex", "x": 5, "y": 300})
    assert (now.step.unknown, now.score) == (["f"], None)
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


def test_another_family_takes_the_moral_graph_and_a_mere_look_loses_no_arrow():
    start = Workspace.of(parse_graph("a -> c <- b; d"))
    look = start.in_family(GAUSSIAN).in_family(HIERARCHICAL)
    assert look.in_family(ESSENTIAL).graph == start.graph
    now = edited(look, "arrow c d")
    assert now.graph == now.in_family(ESSENTIAL).graph == parse_graph("a -- b -- c -- a; c -- d")


def test_undo_brings_back_a_layout_that_was_tidied_away_but_leaves_a_drag_alone():
    dragged = edited(Workspace.figure_1(), "line a d").moved({"a": (7, 7)})
    assert edited(dragged, "tidy", "undo").positions["a"] == dragged.undo().positions["a"] == (7, 7)


def test_a_preview_ends_with_the_graph_it_belongs_to():
    now = Workspace.figure_1()
    move = perlman_moves(now.graph)[0]
    applied = now.previewing(move).apply(move)
    assert (applied.graph, applied.preview, applied.history.current.kind) == (move.result, None, "Aα")


def test_other_data_starts_a_new_graph_and_undo_returns_to_the_old():
    now = with_data(Workspace.figure_1(), load(Bundled("czech")))
    assert (now.graph.nodes, now.graph.edges) == (tuple("ABCDEF"), ())
    assert now.undo().graph == FIGURE_1["G"]
    assert not with_data(edited(now, "line A B"), load(Bundled("rochdale"))).graph.edges
    assert with_data(now, load(FIGURE_1_DATA)).graph == FIGURE_1["G"]


def test_a_graph_drawn_before_its_data_stays():
    assert with_data(Workspace.of(parse_graph("x -- y")), load(OWN)).graph == parse_graph("x -- y; z")
    assert with_data(Workspace.of(parse_graph("X -- y")), load(OWN)).step.unknown == ["X"]


def test_dropping_a_column_keeps_the_other_edges():
    now = edited(with_data(Workspace.figure_1(), load(OWN)), "line x y", "line y z")
    assert with_data(now, load(OWN, Choices(roles={"z": "omit"}))).graph.edges == (Edge("x", "y", False),)


def test_knowledge_and_results_leave_with_their_data_and_return_with_it():
    knowledge = Knowledge(forbidden_adjacencies=[("x", "z")])
    now = with_data(Workspace.figure_1(), load(OWN)).with_settings(knowledge=knowledge)
    result = search(now.score, method="greedy", knowledge=knowledge)
    now = now.keep(KeptSearch(now.dataset, now.settings, result))
    assert now.objection(parse_graph("x -- z")) and not now.objection(parse_graph("x -- y"))
    assert not now.with_settings(ess=2).results
    assert now.with_settings(ess=2).with_settings(ess=1, response="x").results == [result]
    away = with_data(now, load(Bundled("czech")))
    assert (away.results, away.settings.knowledge) == ([], None)
    back = with_data(away, away.uploads[0])
    assert (back.results, back.settings.knowledge) == ([result], knowledge)


def test_a_wide_table_puts_only_some_variables_on_the_canvas():
    now = with_data(Workspace.figure_1(), load(Bundled("snps")))
    assert len(now.graph.nodes) == 50 and now.score.rows == 42
