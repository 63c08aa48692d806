"""Gaps cost cells and not rows, and a filled cell is not evidence."""

import pickle

import numpy as np
import pandas as pd
import pytest

import egviz
from benchmarks import tables
from egviz import EgvizError, compare, make_space, parse_graph, read_table, search
from egviz.families.regression.linear import LinearScore
from egviz.scores.counting import CountMarginals, log_dirichlet
from egviz.scores.gaps import filled_counts

KINDS = pytest.mark.parametrize("kind", tables.KINDS)


def chain(kind, rows=2000, seed=0, slope=0.6):
    """a → b → c, and d apart. Categories are the signs of what would be measurements."""
    rng, values = np.random.default_rng(seed), {}
    for name, parent in zip("abcd", (None, "a", "b", None), strict=True):
        x = rng.normal(size=rows) + (slope * values[parent] if parent else 0)
        values[name] = np.sign(x) if kind == "counts" or (kind == "mixed" and name in "ad") else x
    return pd.DataFrame(
        {n: np.where(x > 0, "up", "down") if len(set(x)) == 2 else x for n, x in values.items()}
    )


def evidence(data, without, with_edge):
    return compare(without, with_edge, data).log_bayes_factor


def adjacencies(graph):
    return {frozenset(edge[:2]) for edge in graph.edges}


@KINDS
@pytest.mark.parametrize("columns", ["bc", "abcd"])
@pytest.mark.parametrize("slope", [0.0, 0.15, 0.6])
def test_a_filled_cell_is_not_evidence(kind, columns, slope):
    frame = chain(kind, slope=slope)
    frame.loc[::2, "c"] = None
    table = read_table(frame, columns=list(columns))
    seen = evidence(frame[["b", "c"]].dropna(), "b; c", "b -- c")
    assert table.rows == 2000
    assert evidence(table, "b; c", "b -- c") == pytest.approx(seen, rel=0.1, abs=1.2)


@KINDS
@pytest.mark.parametrize("gappy", "cd")
def test_a_gappy_column_leaves_the_evidence_among_the_others_as_it_is(kind, gappy):
    frame = chain(kind)
    whole = evidence(frame, "a; b", "a -- b")
    frame.loc[np.arange(2000) % 10 > 0, gappy] = None
    assert evidence(read_table(frame, columns=list("abcd")), "a; b", "a -- b") == pytest.approx(
        whole, abs=1e-6
    )


@KINDS
def test_a_bayes_factor_is_the_difference_of_two_scores(kind):
    score = egviz.default_score(tables.with_gaps(chain(kind), 0.2, 0))
    g, h = parse_graph("a -- b -- c; d"), parse_graph("a -> b <- c; b -> d")
    step = compare(g, h, score)
    assert step.log_bayes_factor == pytest.approx(score(h) - score(g)) and not step.estimate.exact
    assert pickle.loads(pickle.dumps(score))(h) == score(h)
    test = compare(g, parse_graph("a -- b; c; d"), score).classical_test
    assert test.rows == len(score.records.complete("bc").weights) < score.rows


@KINDS
@pytest.mark.parametrize("pattern", tables.PATTERNS)
def test_gaps_that_depend_on_another_column_make_no_edge(kind, pattern):
    drawn, gappy = tables.dependent_gaps_table(kind, pattern, 4000, 0)
    # Far more than chance could give, and far less than these gaps give the complete rows.
    found = search(gappy, "ges", edge_penalty=5).best.model
    assert adjacencies(found) == adjacencies(drawn.dag)


@KINDS
def test_half_empty_noise_has_hardly_an_edge(kind):
    frames = (tables.half_empty_table(kind, 20, 400, seed).frame for seed in range(4))
    assert sum(len(search(frame, "ges").best.model.edges) for frame in frames) <= 4


def test_the_filled_covariance_is_andersons_closed_form():
    """Where y is missing for high x, the likelihood factorises into x, and y given x."""
    frame = chain("measurements", 5000)[["a", "b"]]
    frame.loc[frame.a > 0.5, "b"] = None
    seen = frame.dropna()
    slope = seen.cov().a.b / seen.a.var()
    variance = seen.b.var() + slope**2 * (frame.a.var() - seen.a.var())
    expected = [[frame.a.var(), slope * frame.a.var()], [slope * frame.a.var(), variance]]
    assert egviz.Wishart(frame).data.matrix == pytest.approx(np.array(expected), abs=0.01)


def test_filled_counts_keep_what_was_seen_and_follow_the_closed_form():
    frame = chain("counts", 4000)[["a", "b"]]
    frame.loc[(frame.a == "up") & (np.arange(4000) % 4 > 0), "b"] = None
    filled = filled_counts(read_table(frame)).table.contingency([0, 1])
    expected = pd.crosstab(frame.a, frame.b, normalize="index").mul(frame.a.value_counts(True), axis=0)
    assert filled / filled.sum() == pytest.approx(expected.to_numpy(), abs=0.01)


def test_the_kernels_count_parts_of_rows_as_numpy_does():
    table, unit, _ = filled_counts(read_table(tables.with_gaps(chain("counts", 60), 0.3, 0)))
    fast, every = CountMarginals(table, 2.0, unit), np.zeros(16)
    expected = [0, *(log_dirichlet(table, 2.0, unit, subset) for subset in range(1, 16))]
    list(fast.fill(every, 4))
    assert every == pytest.approx(expected)
    assert fast.around(0b0101) == pytest.approx([expected[0b0101 ^ 1 << v] for v in range(4)])


def test_the_arrangement_of_a_table_of_counts_changes_nothing():
    frame = tables.with_gaps(chain("counts", 501), 0.2, 0)
    other = frame.iloc[::-1, ::-1].replace({"up": "above", "down": "below"})
    tally = frame.fillna("").value_counts().reset_index()
    scores = [egviz.BDeu(each)(parse_graph("a -- b -- c")) for each in (frame, other, tally)]
    assert scores == pytest.approx([scores[0]] * 3, abs=1e-8)


def test_a_tally_of_very_many_rows_is_filled_quickly():
    tally = {
        "a": list("xxyyx"),
        "b": ["p", "q", "p", "q", None],
        "count": [4 * 10**9, 10**9, 10**9, 4 * 10**9, 5 * 10**9],
    }
    filled = filled_counts(read_table(tally)).table.contingency([0, 1])
    assert filled / filled.sum() * 15 == pytest.approx(np.array([[8, 2], [1, 4]]), abs=0.1)


@KINDS
def test_two_columns_that_share_no_row_have_no_evidence_either_way(kind):
    frame = chain(kind, 400)[["a", "b", "d"]]
    frame.loc[:199, "b"], frame.loc[200:, "d"] = None, None
    step = compare("b; d", "b -- d", frame)
    assert -2.5 < step.log_bayes_factor < 0 and step.classical_test.p_value == 1


def ring(rows=600):
    precision = np.eye(5) + 0.4 * (np.roll(np.eye(5), 1, 0) + np.roll(np.eye(5), -1, 0))
    values = np.random.default_rng(0).multivariate_normal(np.zeros(5), np.linalg.inv(precision), rows)
    frame = pd.DataFrame(values, columns=list("abcde"))
    return tables.with_gaps(frame, 0.4, 0, columns=["a", "c"])


def test_gaussian_graphs_bear_gaps_by_every_route():
    result = search(ring(), family="gaussian", edges=True)
    space, best = result.space, result.best
    assert best.model == parse_graph("a -- b -- c -- d -- e -- a") and space.rows == 600
    assert best.estimate.standard_error is None
    around = space.neighbours(best.model)
    for i in range(len(around)):
        assert around.log_score(i) == pytest.approx(space.log_score(around.model(i)), abs=1e-6)
        assert around.log_score(i) == pytest.approx(space.estimate(around.model(i)).value, abs=0.5)
    sampled = result.edge_probabilities(edges="chains")
    for edge in result.edges.edges:
        assert sampled.between(edge.a, edge.b).weight == pytest.approx(edge.probability, abs=0.03)


def test_the_gaussian_family_takes_ordered_words():
    words = np.array(["strongly disagree", "disagree", "neutral", "agree", "strongly agree"])
    frame = chain("measurements").apply(lambda x: words[np.digitize(x, [-1.5, -0.5, 0.5, 1.5])])
    best = search(frame, family="gaussian").best.model
    assert best.edge("a", "b") and best.edge("b", "c") and not best.adj[best.index("d")]


def test_a_log_linear_model_asks_before_it_loses_over_a_tenth_of_the_rows():
    few, many = (tables.with_gaps(chain("counts"), share, 0, columns=["c"]) for share in (0.1, 0.11))
    space = make_space("decomposable", few)
    assert (space.rows, space.scoring.rows_dropped) == (1800, 200)
    with pytest.raises(EgvizError, match=r"220 of the 2,000 have gaps, in c \(220\)"):
        search(many, family="hierarchical")
    assert make_space("graphical", read_table(many, missing="drop")).rows == 1780


@KINDS
def test_the_bootstrap_and_saved_results_bear_gaps(kind):
    table = read_table(tables.with_gaps(chain(kind, 300), 0.1, 0))
    result = search(table, edges="bootstrap", replicates=3, workers=1)
    assert result.edges.between("a", "b").frequency == 1
    again = egviz.SearchRecord.model_validate_json(result.record().model_dump_json())
    assert again.scoring["gaps"] == dict.fromkeys("abcd", 30)
    assert again.replay(table).best.log_score == result.best.log_score


@pytest.mark.parametrize("gappy", ["x", "z"])
def test_intervals_are_as_wide_as_the_estimates_vary(gappy):
    """Half of a predictor, or of its confounder, is missing; two complete columns stand by."""
    slopes, partials = [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        z, x, y, u, w = rng.normal(size=(5, 400))
        frame = pd.DataFrame({"x": (x := x + 0.7 * z), "y": y + 0.5 * x + 0.7 * z, "z": z, "u": u, "w": w})
        frame.loc[:179, gappy] = np.nan
        score = egviz.Wishart(frame)
        _, means, variances = LinearScore(score, "y").coefficients([0, 2])
        slopes.append((means[0] - 0.5) / variances[0] ** 0.5)
        found = egviz.gaussian_estimates(score, parse_graph("x -- y -- z -- x; u; w"), draws=400)
        error = (found.upper[0, 1] - found.lower[0, 1]) / (2 * 1.96)
        partials.append((found.partial_correlation[0, 1] - 0.5 / 1.25**0.5) / error)
    assert np.sqrt(np.mean(np.square([slopes, partials]), axis=1)) == pytest.approx([1, 1], abs=0.2)
