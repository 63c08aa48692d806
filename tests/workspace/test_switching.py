"""What comes along when the data changes."""

from egviz import Binning, Choices, Knowledge, parse_graph
from egviz.workspace.dataset import Bundled, Upload, load
from egviz.workspace.matching import likely_matches, matched, unmatched
from egviz.workspace.opening import open_file
from egviz.workspace.state import Workspace
from egviz.workspace.switching import latest_reading, with_data
from tests.workspace.examples import searched


def table(header="age,job,town", jobs=("farm", "shop", "mill"), rows=60):
    lines = (f"{20 + k * 1.3:.1f},{jobs[k % 3]},{jobs[k % 3]}{k % 2 * (k % 5 == 0)}" for k in range(rows))
    return "\n".join([header, *lines]).encode()


FILE = Upload("people.csv", table())
CHOICES = Choices(bins={"age": Binning(cuts=[40])}, merges={"job": {"mill": "shop"}}, where="age > 25")
KNOWLEDGE = Knowledge(tiers=[["age"], ["town"], ["job"]], forbidden_adjacencies=[("job", "town")])


def at_work():
    now = with_data(Workspace.figure_1(), load(FILE, CHOICES))
    return now.push(parse_graph("age -- job; town"), "Join").with_settings(knowledge=KNOWLEDGE, ess=3)


def test_a_column_left_out_hides_its_knowledge_until_it_returns():
    fewer = with_data(at_work(), load(FILE, CHOICES.changed(roles={"town": "omit"})))
    assert fewer.settings.knowledge.variables == ("age", "job") and not unmatched(fewer)[0]
    back = with_data(fewer.with_settings(ess=2), load(FILE, CHOICES))
    assert back.settings.knowledge == KNOWLEDGE and back.graph == at_work().graph
    best = searched(back, "essential", knowledge=back.settings.knowledge).results[0].best.model
    assert not best.edge("job", "town") and searched(back, "essential").searches[0].result.best.model.edge(
        "job", "town"
    )


def test_a_corrected_copy_keeps_the_choices_the_graph_and_the_settings():
    after, _, reading, _ = open_file(at_work(), "people v2.csv", table(rows=70))
    assert (after.dataset.choices, after.graph, after.settings) == (
        CHOICES,
        at_work().graph,
        at_work().settings,
    )
    assert after.dataset.data.rows == 66 and reading.endswith("that you made for people.csv.")


def test_a_choice_that_no_longer_applies_lapses_alone_and_is_named():
    before = with_data(
        at_work(), load(FILE, CHOICES.changed(where=["age > 25", "job != mill"], roles={"town": "omit"}))
    )
    after, _, reading, _ = open_file(before, "people.csv", table("age,job,place", ("farm", "shop", "bank")))
    assert after.dataset.choices.bins == CHOICES.bins and "age > 25" in after.dataset.choices.where
    assert "except those for" in reading and "town" in reading.rpartition("except")[2]


def test_names_in_another_letter_case_keep_the_graph_until_they_are_matched():
    after = open_file(at_work(), "PEOPLE.csv", table("AGE,JOB,TOWN")).workspace
    assert after.graph == at_work().graph and after.dataset.choices.bins.keys() == {"AGE"}
    after = matched(after, likely_matches(*unmatched(after)))
    assert after.graph == parse_graph("AGE -- JOB; TOWN") and after.score
    assert after.settings.knowledge.forbidden_adjacencies == (("JOB", "TOWN"),)


def test_other_data_has_its_own_settings_and_each_returns_as_it_was_left():
    before = at_work().moved({"age": (1, 2)})
    away = with_data(before, load(Bundled("czech")))
    assert not away.settings and not away.graph.edges
    back = with_data(away, latest_reading(away, FILE))
    for part in "graph", "dataset", "settings", "positions":
        assert getattr(back, part) == getattr(before, part) == getattr(away.undo(), part)


def test_an_unrelated_file_starts_afresh():
    after = open_file(at_work(), "other.csv", b"p,q\n" + b"a,b\nb,a\na,a\n" * 4).workspace
    assert (after.dataset.choices, str(after.graph), dict(after.settings)) == (Choices(), "p; q", {})


def test_a_corrected_copy_is_known_after_another_file():
    between = open_file(at_work(), "other.csv", b"p,q\n" + b"a,b\nb,a\na,a\n" * 4).workspace
    after = open_file(between, "people.csv", table(rows=70)).workspace
    assert (after.dataset.choices, after.graph, after.settings) == (
        CHOICES,
        at_work().graph,
        at_work().settings,
    )


def test_a_column_returns_with_its_edges_unless_the_graph_has_moved_on():
    fewer = with_data(at_work(), load(FILE, CHOICES.changed(roles={"job": "omit"})))
    assert with_data(fewer, load(FILE, CHOICES)).graph == at_work().graph
    moved_on = fewer.push(parse_graph("age -- town"), "Join")
    assert with_data(moved_on, load(FILE, CHOICES)).graph == parse_graph("age -- town; job")


def test_one_samples_graph_does_not_reach_another_by_way_of_no_data():
    czech = with_data(Workspace.figure_1(), load(Bundled("czech"))).push(parse_graph("A -- B"), "Join")
    assert not with_data(with_data(czech, None), load(Bundled("rochdale"))).graph.edges
    assert with_data(with_data(czech, None), load(Bundled("czech"))).graph.edges
