import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import chain_table, mixed_scales, one_factor_table, wide_table
from scipy.linalg import block_diag
from threadpoolctl import ThreadpoolController

import workbench as wb
from workbench.methods.graphical_lasso import block_solver, solver
from workbench.referee.glasso import judge_precision
from workbench.testing import assert_agrees


def assert_optimal(fit):
    model, data = fit.model, fit.data
    stated = fit.precision * model.working_units(data)
    ruling = judge_precision(model.working_matrix(data), stated, model.weights(data), model.tol)
    assert ruling.passed, ruling
    assert ruling.error <= fit.convergence.residual + 1e-9
    np.testing.assert_array_equal(fit.precision, fit.precision.T)


@given(
    n=st.integers(3, 40),
    p=st.integers(1, 25),
    penalty=st.floats(1e-3, 1.2),
    diagonal=st.booleans(),
    standardize=st.booleans(),
    seed=st.integers(0, 10**6),
)
def test_the_result_is_optimal(n, p, penalty, diagonal, standardize, seed):
    model = wb.GraphicalLasso(penalty, penalize_diagonal=diagonal, standardize=standardize)
    assert_optimal(model.fit(wb.Observations(chain_table(n, p, seed))))


@pytest.mark.parametrize("penalty", [0.1, 0.01, 0.001, 1e-5])
@pytest.mark.parametrize(
    "table",
    [one_factor_table(), wide_table(), chain_table().assign(copy=lambda t: t.x1)],
    ids=["one factor", "wide", "duplicate"],
)
def test_ill_conditioned_problems_are_solved_cold_and_warm(table, penalty):
    model = wb.GraphicalLasso(penalty)
    assert_optimal(model.fit(table))
    assert_optimal(model.fit(table, start=wb.GraphicalLasso(0.9).fit(table)))


@pytest.mark.parametrize(("n", "penalty"), [(400, 0.1), (40, 0.3), (40, 0.08)])
def test_the_certificate_without_an_inverse_bounds_the_true_residual(n, penalty):
    assert_optimal(wb.GraphicalLasso(penalty).fit(chain_table(n, 203)))


@pytest.mark.parametrize(("r", "penalty"), [(0.5, 0.2), (-0.5, 0.2), (0.1, 0.2)])
def test_two_variables_are_soft_thresholded(r, penalty):
    fit = wb.GraphicalLasso(penalty).fit(wb.Covariance([[1, r], [r, 1]]))
    assert fit.covariance[0, 1] == pytest.approx(np.sign(r) * max(abs(r) - penalty, 0), abs=1e-6)


def test_components_are_solved_apart_and_threads_change_nothing(monkeypatch):
    blocks = [chain_table(300, p, seed=p).corr().to_numpy() for p in (110, 120, 1, 3)]
    order = np.random.default_rng(0).permutation(234)
    data = wb.Covariance(block_diag(*blocks)[np.ix_(order, order)])
    fits = []
    for threads in ("1", "2"):
        monkeypatch.setenv("WORKBENCH_THREADS", threads)
        fits.append(wb.GraphicalLasso(0.15).fit(data))
    assert_optimal(fits[0])
    np.testing.assert_array_equal(fits[0].precision, fits[1].precision)


def test_units_and_shifts_leave_the_graph_alone(chain):
    plain, scaled = (wb.GraphicalLasso(0.1).fit(t) for t in (chain, mixed_scales(chain + 10)))
    np.testing.assert_allclose(scaled.partial_correlation, plain.partial_correlation, atol=1e-9)
    np.testing.assert_allclose(np.diag(scaled.covariance), mixed_scales(chain).var(ddof=0), 1e-6)


def test_a_path_equals_cold_fits_in_the_order_given():
    table, penalties = wide_table(20, 30), [0.01, 0.9, 0.3, 0.3]
    for fit, penalty in zip(wb.GraphicalLasso(1).path(table, penalties), penalties, strict=True):
        assert_agrees(fit, wb.GraphicalLasso(penalty).fit(table), strict=True)


def test_a_labelled_penalty_matrix_is_aligned_by_name(chain):
    penalty = chain.corr().abs() * 0.3
    shuffled = penalty.iloc[::-1, [2, 0, 1, 5, 4, 3]]
    first, second = (wb.GraphicalLasso(matrix).fit(chain) for matrix in (penalty, shuffled))
    np.testing.assert_array_equal(first.precision, second.precision)


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("zeros", [None, [("x1", "x2"), (3, 4)]])
@pytest.mark.parametrize("penalty", [0.0, 0.1, np.add.outer(np.arange(6), np.arange(6)) / 30])
def test_native_and_glasso_agree_to_1e_8(chain, penalty, zeros, diagonal, standardize):
    model = wb.GraphicalLasso(
        penalty, penalize_diagonal=diagonal, standardize=standardize, zeros=zeros, tol=1e-11
    )
    comparison = assert_agrees(model, chain, backends="glasso", strict=True)["glasso"]
    ours, theirs = comparison.ours.fit, comparison.theirs.fit
    assert np.abs(ours.precision - theirs.precision).max() < 1e-8
    assert zeros is None or ours.precision[0, 1] == ours.precision[4, 3] == 0


def test_a_solver_that_falls_short_raises():
    with pytest.raises(wb.ConvergenceError, match="after 1 sweeps"):
        wb.GraphicalLasso(0.05, max_iter=1).fit(wide_table())


def test_a_problem_with_no_optimum_raises():
    with pytest.raises(wb.ConvergenceError, match="raise the penalty"):
        wb.GraphicalLasso(0, zeros=[(0, 1)]).fit(wide_table())


def test_no_penalty_on_duplicate_columns_names_both(chain):
    with pytest.raises(wb.InputError, match="'x2', 'copy' are linearly dependent"):
        wb.GraphicalLasso(0).fit(chain.assign(copy=chain.x2))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"penalty": -1}, "penalty must be"),
        ({"penalty": np.nan}, "penalty must be"),
        ({"penalty": "0.1"}, "penalty must be"),
        ({"penalty": [[0, 1], [2, 0]]}, "not symmetric"),
        ({"penalty": np.ones((2, 2))}, "2 by 2, but the data have 6"),
        ({"penalty": 0.1, "zeros": [("x1", "y")]}, "'y'"),
        ({"penalty": 0.1, "tol": 0}, "tol must be"),
        ({"penalty": 0.1, "standardize": "no"}, "True or False"),
    ],
)
def test_bad_settings_are_named(chain, settings, message):
    with pytest.raises(wb.InputError, match=message):
        wb.GraphicalLasso(**settings).fit(chain)


def test_results_keep_labels_and_stay_read_only_through_pickling(chain):
    fit = pickle.loads(pickle.dumps(wb.GraphicalLasso(0.2).fit(chain)))
    assert list(fit.to_frame("partial_correlation").index) == list(chain.columns)
    assert len(fit.edges()) == np.count_nonzero(np.triu(fit.precision, 1)) < 15
    for array in (fit.precision, fit.covariance, fit.adjacency):
        assert not array.flags.writeable


def test_a_path_keeps_blas_to_one_thread_and_then_restores_it(monkeypatch):
    blas, seen = ThreadpoolController().select(user_api="blas"), set()

    def counts():
        return {library.get_num_threads() for library in blas.lib_controllers}

    def solve_block(*arguments):
        seen.update(counts())
        return block_solver.solve_block(*arguments)

    monkeypatch.setattr(solver, "solve_block", solve_block)
    monkeypatch.setenv("WORKBENCH_THREADS", "2")
    with blas.limit(limits=2):
        before = counts()
        wb.GraphicalLasso().path(chain_table(100, 160), [0.3, 0.25])
        assert seen <= {1}
        assert counts() == before
