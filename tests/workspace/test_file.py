"""The workspace file, and the report, script and formulas that are made from a workspace."""

import base64
import gzip
import json
import re
import runpy
from functools import cache
from html import escape

import pytest

from egviz import Choices, EgvizError, MixedGraph, parse_graph
from egviz.workspace import exports, saved
from egviz.workspace.dataset import FIGURE_1_DATA, Bundled, Simulation, Upload, load
from egviz.workspace.exports import formulas_latex, replay_script, report_html
from egviz.workspace.file import parse_workspace, workspace_bytes
from egviz.workspace.sharing import on_show
from egviz.workspace.state import Workspace
from egviz.workspace.steps import scored_steps
from egviz.workspace.switching import with_data
from tests.mutation import mutants, refusals
from tests.workspace import examples
from tests.workspace.examples import NAMES, SURVEY, named, searched

survey, measurements = cache(examples.survey), cache(examples.measurements)
EXAMPLES = pytest.mark.parametrize("example", [survey, measurements, examples.titanic, Workspace.figure_1])


def numbers(workspace):
    """Every figure, as the report and the script print it."""
    entries = scored_steps(on_show(workspace).history)
    found = [scored for result in workspace.results for scored in result.models]
    values = [entry.estimate.value for entry in entries if entry.estimate]
    values += [entry.bayes_factor.value for entry in entries if entry.bayes_factor]
    values += [value for scored in found for value in (scored.estimate.value, scored.log_bayes_factor)]
    values += [scored.probability for scored in found if scored.probability is not None]
    values += [edge.weight for r in workspace.results if r.edges for edge in r.edges.edges]
    return [f"{abs(value):.4f}" for value in values]


@cache
def saved_survey():
    return workspace_bytes(survey())


def edited(change):
    content = json.loads(saved_survey())
    change(content)
    return json.dumps(content).encode()


def run(text, folder, capsys):
    (folder / "replay.py").write_text(text, "utf-8")
    runpy.run_path(str(folder / "replay.py"), run_name="__main__")
    return capsys.readouterr().out


@EXAMPLES
def test_a_workspace_reopens_whole(example):
    before = example()
    after, notes = parse_workspace(workspace_bytes(before))
    for part in ("history", "positions", "layouts", "dataset", "uploads", "settings", "selection", "shelved"):
        assert getattr(after, part) == getattr(before, part)
    assert after.graph.nodes == before.graph.nodes and not notes
    assert [r.to_pandas().to_csv() for r in after.results] == [r.to_pandas().to_csv() for r in before.results]
    assert workspace_bytes(after) == workspace_bytes(before)


def test_work_on_other_data_returns_with_it_and_a_replaced_file_is_saved_too():
    titanic = load(Bundled("titanic"))
    elsewhere = with_data(searched(with_data(survey(), titanic), "decomposable"), load(Bundled("czech")))
    back, _ = parse_workspace(workspace_bytes(elsewhere))
    assert len(with_data(back, titanic).results) == 1
    own = with_data(back, back.uploads[0])
    assert own.settings == survey().settings and len(own.results) == 4

    other = with_data(survey(), load(Upload("other.csv", b"x,y\na,b\nb,a\na,a\nb,b")))
    replaced, _ = parse_workspace(workspace_bytes(other))
    assert [each.title for each in replaced.uploads] == ["other.csv", "survey.csv"]
    assert len(replaced.undo().results) == 4


def test_no_search_is_ever_evicted():
    now = searched(examples.titanic(), "decomposable")
    for _ in range(120):
        now = now.keep(now.searches[0])
    assert len(parse_workspace(workspace_bytes(now))[0].searches) == 121


def test_searches_under_other_choices_and_of_other_simulations_are_saved():
    fewer = load(Upload("survey.csv", SURVEY), Choices(columns=NAMES[:2]))
    drawn = load(Simulation(parse_graph("p -- q"), 50, 3))
    now = searched(with_data(searched(with_data(survey(), drawn), "decomposable"), fewer), "decomposable")
    content = workspace_bytes(now)
    back, notes = parse_workspace(content)
    assert [kept.dataset for kept in back.searches] == [survey().dataset] * 4 + [drawn, fewer] and not notes
    assert len(json.loads(content)["files"]) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c.update(version=3, novelty=1), "newer egviz: it is in format 3"),
        (lambda c: c.update(format="other"), "not an egviz workspace"),
        (lambda c: c.update(upload=7), "data that it does not hold"),
        (lambda c: c["drawing"]["steps"][1].update(parent=1), "something that it does not hold"),
        (lambda c: c["drawing"]["steps"][0].update(family="gaussian"), "no model of its family"),
        (lambda c: c["files"][0].update(path="survey.csv"), "damaged at 'files.0.path'"),
        (
            lambda c: c["data"][0].update(
                recipe={"source": "sample", "name": "./x.csv", "choices": {}}, as_read=None
            ),
            "no sample",
        ),
        (lambda c: c["files"][0].update(content="é"), "base64"),
        (lambda c: c["drawing"]["steps"][0].update(generators=[["z"]]), "no vertex named z"),
        (lambda c: c["drawing"]["layouts"][0].update(a=[1e300, 0]), "layouts"),
        (
            lambda c: c["searches"][0]["record"].update(weights=dict.fromkeys(map(str, range(10**5 + 1)), 1)),
            "100000",
        ),
        (lambda c: c["searches"][0]["record"].update(family="trees"), "needs a plug-in"),
        (lambda c: c["drawing"]["settings"][0].update(depth=2), "depth belongs to a plug-in"),
    ],
)
def test_a_refusal_names_its_cause(change, message):
    with pytest.raises(EgvizError, match=message):
        parse_workspace(edited(change))


def test_truncation_nesting_and_decompression_are_refused(monkeypatch):
    content = workspace_bytes(survey())
    for end in range(1, len(content), 97):
        with pytest.raises(EgvizError, match="cut short"):
            parse_workspace(content[:end])
    with pytest.raises(EgvizError, match="recursion limit"):
        parse_workspace(b'{"format":' + b"[" * 100_000)
    monkeypatch.setattr(saved, "MAX_TABLE_BYTES", 10**6)
    bomb = base64.b64encode(gzip.compress(bytes(2 * 10**6))).decode()
    with pytest.raises(EgvizError, match="limit of 1 MB"):
        parse_workspace(edited(lambda c: c["files"][0].update(content=bomb)))


def test_a_damaged_file_ends_in_a_workspace_or_our_error():
    texts = mutants(workspace_bytes(survey()).decode(), 400)
    assert refusals(lambda text: parse_workspace(text.encode()), texts) > 0


@pytest.mark.parametrize(
    "recipe",
    [
        {"source": "upload", "file": 0, "choices": {"roles": {"n": "omit"}}},
        {"source": "upload", "file": 0, "choices": {"columns": ["refused"]}},
        {"source": "sample", "name": "withdrawn", "choices": {}},
    ],
)
def test_data_that_now_reads_differently_or_not_at_all_returns_as_it_was(recipe):
    workspace, notes = parse_workspace(edited(lambda c: c["data"][0].update(recipe=recipe)))
    assert notes == ["This egviz reads the data differently, so it uses survey.csv (as saved)."]
    assert workspace.dataset.data.levels == survey().dataset.data.levels
    assert [r.to_pandas().to_csv() for r in workspace.results] == [
        r.to_pandas().to_csv() for r in survey().results
    ]
    again, notes = parse_workspace(workspace_bytes(workspace))
    assert len(again.results) == 4 and not notes


def test_the_copy_of_a_table_keeps_measurements_bins_and_awkward_levels():
    lines = [f"{k * 1.7 % 5:.3f},{k * k % 37},{('NA', 'Total', '', '1.0')[k % 4]}" for k in range(40)]
    choices = Choices(missing="level", missing_values=[], bins={"count": {"cuts": [9, 99]}})
    dataset = load(
        Upload("a.csv", "\n".join(["x,count,z", *lines]).encode()),
        choices.changed(roles={"count": "measurement"}),
    )
    before, after = dataset.data, load(*saved.copy_of(dataset)).data
    assert after.levels == before.levels and after.to_pandas().equals(before.to_pandas())


def test_without_a_copy_a_search_of_other_data_is_left_out():
    workspace, notes = parse_workspace(edited(lambda c: c["data"][0].update(as_read=None, digest="other")))
    assert notes == ["Left out 4 searches of data that now reads differently."] and not workspace.searches


def test_a_file_cannot_name_a_scheduler():
    def change(content):
        for options in ("options", "replay_options"):
            content["searches"][0]["record"][options]["scheduler"] = "an address"

    result = parse_workspace(edited(change))[0].searches[0].result
    assert result.options.scheduler is None and result.replay_options.scheduler is None


def test_steps_are_scored_by_their_own_family():
    entries = scored_steps(survey().history)
    families = [entry.text and entry.step.family.key for entry in entries]
    assert families == ["essential", "essential", "essential", "essential", "hierarchical", "hierarchical"]
    assert entries[1].bayes_factor.value == 0
    assert entries[4].bayes_factor.value == pytest.approx(
        entries[4].estimate.value - entries[2].estimate.value
    )
    assert entries[2].bayes_factor.exact and not entries[5].bayes_factor.exact
    assert scored_steps(measurements().history)[-1].step.family.key == "gaussian"


@EXAMPLES
def test_the_script_and_the_report_give_the_same_numbers(example, tmp_path, capsys):
    workspace = example()
    expected = numbers(workspace)
    assert expected
    for text in (run(replay_script(workspace), tmp_path, capsys), report_html(workspace)):
        assert [number for number in expected if number not in text] == []


def test_the_script_keeps_the_choices_made_of_simulated_data(tmp_path, capsys):
    dataset = load(FIGURE_1_DATA, Choices(columns=["a", "b"]))
    workspace = Workspace.of(parse_graph("a -- b"), dataset)
    assert numbers(workspace)[0] in run(replay_script(workspace), tmp_path, capsys)


def test_a_search_that_ran_out_of_time_replays_to_the_same_end(tmp_path, capsys):
    now = with_data(Workspace.figure_1(), load(Bundled("czech")))
    now = searched(now, "decomposable", "sss", iterations=10**6, seconds=0.02)
    assert now.results[0].ending == "seconds"
    printed = run(replay_script(now), tmp_path, capsys)
    assert all(number in printed for number in numbers(now))


def test_a_script_reads_a_large_file_from_beside_itself(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(exports, "MAX_EMBEDDED_CELLS", 10)
    (tmp_path / exports.DATA_FILE).write_bytes(saved.copy_of(survey().dataset)[0].content)
    workspace = Workspace.of(named("a -- b; c; d"), survey().dataset)
    text = replay_script(workspace)
    assert "b64decode" not in text and numbers(workspace)[0] in run(text, tmp_path, capsys)


def test_users_text_stays_text(tmp_path, capsys):
    name = "\"\"\"'''); raise SystemExit #<script>$steps{{ 1 }}"
    content = '"{}",b\nx,y\ny,x\nx,x\ny,y\n'.format(name.replace('"', '""')).encode()
    now = Workspace.of(MixedGraph.build([name, "b"]), load(Upload(f"{name}\n.csv", content)))
    now = now.push(MixedGraph.build(lines=[(name, "b")]), f"\n{name}\n\\input{{x}}")
    now = searched(now, "essential", edges=True)
    assert name in run(replay_script(now), tmp_path, capsys)
    report = report_html(now)
    assert "<script" not in report and escape(name) in report
    assert not re.search(r"\b(src|href)=", report)
    assert r"\input" not in formulas_latex(now)


def test_a_report_and_formulas_need_no_data_and_no_essential_graph():
    now = Workspace.of(parse_graph("a -- b; c")).push(parse_graph("a -> b <- c"), "Add")
    assert r"f(D \mid G) = f(a)\, f(c)\, f(b \mid a,c)" in formulas_latex(now)
    assert "not an essential graph" in report_html(now.push(parse_graph("a -> b -> c -> a"), "A cycle"))
