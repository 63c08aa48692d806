import numpy as np
import pandas as pd
import pytest
from scipy import stats

from egviz import BDeu, Covariance, EgvizError, Wishart, compare, default_score, parse_graph, read_table
from egviz.formats.data import as_covariance
from egviz.graphs.separation import Independence
from egviz.plots.evidence import residual_caption, residual_figure


def frame(rows=30, columns="abcd", seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, len(columns))).cumsum(axis=1), columns=list(columns))


def test_a_subset_marginal_is_a_product_of_predictive_densities():
    data = frame(12, "abc")
    standard = ((data - data.mean()) / data.std()).to_numpy()
    # Eleven orthogonal contrasts of the rows are independent, with mean zero.
    contrasts = np.linalg.svd(np.ones((1, 12)))[2][1:] @ standard
    scale, total = np.eye(3), 0.0
    for seen, row in enumerate(contrasts):
        total += stats.multivariate_t(shape=scale / (4 + seen), df=4 + seen).logpdf(row)
        scale = scale + np.outer(row, row)
    assert Wishart(data, delta=4).log_marginal(0b111) == pytest.approx(total)


def test_measurements_get_the_wishart_score_and_counts_bdeu():
    assert isinstance(default_score(read_table("marks")), Wishart)
    assert isinstance(default_score(read_table("titanic")), BDeu)


def test_records_frequencies_and_a_matrix_give_one_score():
    data, g = frame(), parse_graph("a -> c; b -> c; c -> d")
    table = read_table(data)
    twice = table.reweighted(2 * table.weights)
    assert Wishart(twice)(g) == pytest.approx(Wishart(pd.concat([data, data]))(g))
    for matrix in (data.cov(), data.corr()):
        assert Wishart(Covariance.from_matrix("abcd", matrix, 30))(g) == pytest.approx(Wishart(table)(g))


def test_one_statement_gets_the_t_test_of_the_regression_coefficient():
    data = frame()
    design = np.column_stack([np.ones(30), data.b, data.c, data.a])
    slopes, (squares,), *_ = np.linalg.lstsq(design, data.d)
    t = slopes[3] / np.sqrt(squares / 26 * np.linalg.inv(design.T @ design)[3, 3])
    test = Wishart(data).classical_test([Independence("a", "d", frozenset("bc"))])
    assert (test.statistic, test.df, test.p_value) == pytest.approx((t, 26, 2 * stats.t(26).sf(abs(t))))


def test_the_test_of_a_chain_is_calibrated_in_small_samples():
    chain = compare(parse_graph("a -- b -- c -- a; a -- d -- b; c -- d"), parse_graph("a -- b; c -- d")).tests
    rng = np.random.default_rng(0)
    samples = (Covariance.from_matrix("abcd", np.cov(rng.normal(size=(4, 9))), 9) for _ in range(500))
    tests = [Wishart(sample).classical_test(chain) for sample in samples]
    assert tests[0].df == 4 and stats.kstest([test.p_value for test in tests], "uniform").pvalue > 0.01


def test_more_variables_than_rows():
    score = Wishart(read_table(frame(6, "abcdefghij"), numbers="measurement"))
    statement = Independence("a", "b", frozenset("cdefgh"))
    assert np.isfinite(score.log_marginal(1023))
    assert "too few rows" in str(score.classical_test([statement])) and "too few" in residual_caption(
        score.data, statement
    )
    assert residual_figure(score.data, statement).data


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda data: 3 - 2 * data.b, "^b and e are collinear"),
        (lambda data: data.a + 1e4 * data.d, "^a, d, e are collinear"),
    ],
)
def test_collinear_columns_are_named(column, message):
    with pytest.raises(EgvizError, match=message):
        Wishart(frame().assign(e=column))


def test_a_column_that_a_resample_makes_constant_is_named():
    table = read_table(frame().assign(e=[0.1] * 5 + list(np.linspace(1, 2, 25))))
    with pytest.raises(EgvizError, match=r"constant column.* e\."):
        Wishart(table.reweighted(np.array([6] * 5 + [0] * 25)))


def test_a_matrix_is_not_mistaken_for_records():
    with pytest.raises(EgvizError, match=r"symmetric matrix.* not records"):
        Wishart(frame().corr())


def test_an_impossible_matrix_names_the_variables_at_fault():
    matrix = np.eye(5)
    matrix[np.ix_([0, 2, 4], [0, 2, 4])] = [[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]]
    with pytest.raises(EgvizError, match=r"not positive definite.* a, c, e\."):
        Covariance.from_matrix("abcde", matrix, 50)


def test_the_residual_plot_has_the_slope_of_the_multiple_regression():
    data, statement = frame(), Independence("a", "d", frozenset("bc"))
    points, line = residual_figure(as_covariance(data), statement).data
    slope = np.linalg.lstsq(np.column_stack([data.a, data.b, data.c, np.ones(30)]), data.d)[0][0]
    assert len(points.x) == 30
    assert (
        np.polyfit(points.x, points.y, 1)[0] == pytest.approx(slope) == pytest.approx(line.y[1] / line.x[1])
    )
    assert "no records" in residual_caption(Covariance.from_matrix("abcd", data.cov(), 30), statement)
