import itertools
from typing import get_args

import numpy as np
import pytest
from samples import chain_table, mixed_scales, one_factor_table, wide_table

import workbench as wb
from workbench.checking.check import check_of
from workbench.kernels.penalties import Shape
from workbench.methods.penalized.shaped import concavity_in_use
from workbench.referee import penalties
from workbench.testing import assert_agrees

CYCLE = [(0, 1), (1, 2), (2, 3), (3, 0)]
BUTTERFLY = [(0, 1), (0, 2), (1, 2), (2, 3), (2, 4), (3, 4)]


def ruling_on(fit, model=None):
    return check_of(model or fit.model).judge(fit, fit)


@pytest.mark.parametrize("shape", ["lasso", "scad", "mcp", "adaptive"])
def test_two_variables_reach_the_optimum_of_a_grid_search(shape):
    r, penalty = 0.3, 0.15 if shape != "adaptive" else 0.05
    entry = np.linspace(-1, 0, 200_001)
    diagonal = (1 + np.sqrt(1 + 4 * entry**2)) / 2
    cost = penalties.value(entry, shape, penalty, concavity_in_use(shape, None), r / (1 - r**2))
    objective = 2 * diagonal + 2 * r * entry - np.log(diagonal**2 - entry**2) + 2 * cost

    fit = wb.PenalizedPrecision(penalty, shape=shape).fit(wb.Covariance([[1, r], [r, 1]]))

    assert fit.precision[0, 1] == pytest.approx(entry[objective.argmin()], abs=1e-5)
    assert fit.edge_count == 1


@pytest.mark.parametrize("shape", ["scad", "mcp", "hard"])
def test_reweighting_lowers_the_objective_of_the_lasso_it_starts_from(chain, shape):
    fit = wb.PenalizedPrecision(0.15, shape=shape).fit(chain)
    lasso = fit.model.adopt(wb.GraphicalLasso(0.15).fit(chain).precision, fit.data)
    before, after = ruling_on(lasso, fit.model), ruling_on(fit)

    assert after.passed
    assert not before.passed
    assert after.measures["objective"] < before.measures["objective"]


def test_one_step_is_the_lasso_weighted_at_the_lasso(chain):
    fit, iterated = (wb.PenalizedPrecision(0.15, one_step=one).fit(chain) for one in (True, False))
    lasso = np.abs(wb.GraphicalLasso(0.15, tol=1e-10).fit(chain).precision * fit.data.units)
    weighted = wb.GraphicalLasso(np.clip((3.7 * 0.15 - lasso) / 2.7, 0, 0.15)).fit(chain)

    np.testing.assert_allclose(fit.precision, weighted.precision, atol=1e-5)
    assert ruling_on(fit).passed
    assert not ruling_on(iterated, fit.model).passed
    assert not ruling_on(fit, iterated.model).passed
    assert "Zou, H. and Li, R. (2008)" in wb.methods_paragraph(fit)
    with pytest.raises(wb.InputError, match="one_step belongs to the shapes"):
        wb.PenalizedPrecision(shape="lasso", one_step=True)


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize(
    "settings",
    [{"penalty": 0.15}, {"penalty": 0}, {"penalty": wb.BIC(grid_size=4), "shape": "mcp"}],
)
def test_one_step_agrees_with_glasso(chain, settings):
    assert_agrees(wb.PenalizedPrecision(**settings, one_step=True), chain, strict=True)


def test_a_bounded_penalty_on_duplicate_columns_is_refused(chain):
    with pytest.raises(wb.InputError, match="does not keep the precision finite"):
        wb.PenalizedPrecision(0.2).fit(chain.assign(copy=chain["x2"]))


@pytest.mark.parametrize(
    "table",
    [
        chain_table(p=1),
        chain_table(p=12),
        wide_table(),
        one_factor_table(),
        mixed_scales(chain_table()),
    ],
)
@pytest.mark.parametrize("penalty", [0.01, 0.3, 2.0])
def test_the_interior_point_and_coordinate_descent_agree(table, penalty):
    barrier, descent = wb.MaxDet(penalty).fit(table), wb.GraphicalLasso(penalty).fit(table)
    assert_agrees(descent, barrier, strict=True)
    assert np.array_equal(barrier.adjacency, descent.adjacency)


def test_the_interior_point_refuses_what_is_past_its_limit():
    with pytest.raises(wb.InputError, match="at most 60 variables"):
        wb.MaxDet(0.1).fit(chain_table(p=61))


def test_the_four_cycle_of_the_elements_of_statistical_learning():
    cov = np.array([[10, 1, 5, 4], [1, 10, 2, 6], [5, 2, 10, 3], [4, 6, 3, 10]], float)
    fit = wb.KnownGraph(CYCLE).fit(wb.Covariance(cov))

    cov[0, 2] = cov[2, 0] = 1.3142
    cov[1, 3] = cov[3, 1] = 0.8705
    np.testing.assert_allclose(fit.covariance, cov, atol=5e-5)
    assert fit.precision[0, 2] == fit.precision[1, 3] == 0
    assert fit.deviance is None


def test_a_decomposable_graph_has_its_closed_form_with_fewer_rows_than_variables():
    data, expected = wb.Observations(wide_table()), np.zeros((10, 10))
    for first in range(8):
        clique = slice(first, first + 3)
        expected[clique, clique] += np.linalg.inv(data.covariance[clique, clique])
        if first:
            shared = slice(first, first + 2)
            expected[shared, shared] -= np.linalg.inv(data.covariance[shared, shared])
    band = abs(np.subtract.outer(range(10), range(10))) <= 2

    np.testing.assert_allclose(wb.KnownGraph(band).fit(data).precision, expected, atol=1e-6)


def test_a_cycle_on_three_rows_has_an_estimate_unless_it_follows_their_angles():
    """Buhl (1993): in a plane, it exists unless the lines lie in the cycle's own order."""
    angles = np.array([0.0, 0.7, 1.5, 2.3])
    data = wb.Covariance(np.cos(np.subtract.outer(angles, angles)), n=3)

    assert ruling_on(wb.KnownGraph([(0, 2), (2, 1), (1, 3), (3, 0)]).fit(data)).passed
    with pytest.raises(wb.InputError, match="does not exist"):
        wb.KnownGraph(CYCLE).fit(data)


def test_a_singular_clique_is_named(chain):
    table = chain.assign(total=chain["x1"] + chain["x2"])
    graph = [*itertools.combinations(["x1", "x2", "total"], 2), ("x2", "x3")]
    with pytest.raises(wb.InputError, match="joins 'x1', 'x2', 'total', which"):
        wb.KnownGraph(graph).fit(table)


@pytest.mark.needs_r("ggm", "glasso")
def test_the_butterfly_graph_of_the_examination_marks():
    marks = wb.load_example("marks")
    fit = wb.KnownGraph(BUTTERFLY).fit(marks)

    assert (fit.deviance, fit.degrees_of_freedom) == (pytest.approx(0.895712, abs=1e-6), 4)
    assert_agrees(fit, backends=["ggm", "glasso"], strict=True)
    assert wb.compare(fit, fit.precision * 1.01).verdict == "disagree"


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize("table", [chain_table(), chain_table(n=25, p=28)], ids=["tall", "wide"])
@pytest.mark.parametrize("shape", get_args(Shape))
def test_iterated_glasso_agrees_and_a_penalty_one_percent_off_does_not(table, shape):
    model = wb.PenalizedPrecision(0.25, shape=shape)
    assert_agrees(model, table, strict=True)
    if shape != "hard":  # whose answer is piecewise constant in the penalty
        near = model.at(0.2525).fit(table, backend="glasso")
        assert wb.compare(model.fit(table), near).verdict == "disagree"


@pytest.mark.needs_r("glasso")
def test_the_interior_point_agrees_with_glasso(chain):
    assert_agrees(wb.MaxDet(0.1, standardize=False), chain, strict=True)
    near = wb.MaxDet(0.101).fit(chain, backend="glasso")
    assert wb.compare(wb.MaxDet(0.1).fit(chain), near).verdict == "disagree"


@pytest.mark.needs_r("huge")
def test_thresholding_agrees_with_huge_and_drops_a_tie(chain, each_r):
    tie = abs(wb.Observations(chain).correlation[0, 2])
    fit = wb.CorrelationThreshold(tie).fit(chain)

    assert_agrees(fit, strict=True)
    assert fit.edge_count > 0
    assert not fit.adjacency[0, 2]
    assert wb.compare(fit, wb.CorrelationThreshold(0.99 * tie).fit(chain)).verdict == "disagree"
