import dataclasses

import numpy as np
import pytest
from samples import chain_table, mixed_scales
from scipy import stats

import workbench as wb
from workbench.testing import assert_agrees

CYCLE = [(node, (node + 1) % 6) for node in range(6)]
TESTS = [
    wb.IndependenceTest(),
    wb.IndependenceTest(adjust="bonferroni"),
    wb.ConditionalIndependenceTest(adjust="bh"),
    wb.ConditionalIndependenceTest(["x2", "x4"], adjust="none"),
    wb.MutualIndependenceTest(),
    wb.BlockIndependenceTest(["x1", "x2"], ["x4", "x5", "x6"]),
    wb.GraphFitTest(CYCLE),
]
TABLE = mixed_scales(chain_table())


@pytest.mark.needs_r("ggm", "psych")
@pytest.mark.parametrize("model", TESTS, ids=repr)
@pytest.mark.parametrize(
    "data",
    [TABLE, wb.Observations(TABLE, mean=0), wb.Covariance(TABLE.cov(), n=60)],
    ids=["rows", "known mean", "covariance"],
)
def test_tests_agree_with_r_and_a_near_miss_does_not(model, data):
    fit = model.fit(data)
    assert_agrees(fit, strict=True)
    wrong = dataclasses.replace(fit, p_value=fit.p_value * 0.99)
    assert wb.crosscheck(wrong).verdict == "disagree"


@pytest.mark.needs_r("stats")
def test_intervals_are_those_of_cor_test(chain):
    lower, upper = wb.IndependenceTest().fit(chain).interval(level=0.9)
    due = wb.run_r("cor.test(x[, 1], x[, 3], conf.level = 0.9)$conf.int", x=chain.values)
    np.testing.assert_allclose([lower[0, 2], upper[0, 2]], due, atol=1e-10)


@pytest.mark.parametrize("model", TESTS[1:], ids=repr)
def test_p_values_are_uniform_under_the_hypothesis(model):
    rng, names = np.random.default_rng(1), list(TABLE.columns)
    tables = (wb.Observations(rng.normal(size=(20, 6)), names=names) for _ in range(600))
    p_values = [np.ravel(model.fit(table).p_value)[-2:][0] for table in tables]
    assert stats.kstest(p_values, "uniform").pvalue > 0.001
    assert stats.binomtest(int(np.sum(np.less(p_values, 0.05))), 600, 0.05).pvalue > 0.001


def test_the_empty_graph_is_mutual_independence(chain):
    graph, mutual = wb.GraphFitTest([]).fit(chain), wb.MutualIndependenceTest().fit(chain)
    assert graph.statistic == pytest.approx(mutual.statistic, rel=1e-10)


def test_what_is_not_calibrated_is_refused(chain):
    with pytest.raises(wb.InputError, match="calibrated only"):
        wb.MutualIndependenceTest(estimator=wb.LedoitWolf())
    with pytest.raises(wb.InputError, match="complete rows"):
        wb.IndependenceTest().fit(wb.Observations(chain.mask(chain > 2), missing="pairwise"))
    with pytest.raises(wb.InputError, match="n >= 7"):
        wb.ConditionalIndependenceTest().fit(chain[:5])
    with pytest.raises(wb.InputError, match="'x1', 'copy'"):
        wb.IndependenceTest().fit(chain.assign(copy=chain["x1"]))
