import numpy as np
import pytest
from samples import chain_table, one_factor_table
from sklearn.covariance import GraphicalLasso as SklearnLasso

import workbench as wb

R_MATRICES = {
    "cor(x)": ("correlation", None),
    "cov(x)": ("covariance", "n-1"),
    "cov(x) * (1 - 1 / nrow(x))": ("covariance", "n"),
}


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("matrix", R_MATRICES)
@pytest.mark.parametrize(
    "table",
    [chain_table(), chain_table(1200, 12), one_factor_table()],
    ids=["small", "long", "dense"],
)
def test_rs_conventions_are_recovered_and_both_calls_reproduce_it(table, matrix, diagonal):
    code = f"glasso::glasso({matrix}, 0.125, penalize.diagonal = diagonal)$wi"
    theirs = wb.run_r(code, x=table, diagonal=diagonal)

    found = wb.diagnose(theirs, table)

    assert (found.penalty, found.penalize_diagonal) == (0.125, diagonal)
    assert (found.matrix, found.divisor) == R_MATRICES[matrix]
    again = eval(found.call, {"wb": wb, "data": table})
    np.testing.assert_allclose(again, theirs, atol=1e-3 * theirs.max())
    np.testing.assert_allclose(wb.run_r(found.problem.r_call, x=table), theirs, atol=1e-9)


@pytest.mark.needs_r("huge")
def test_huge_is_recognised(chain):
    code = "as.matrix(huge::huge.glasso(x, 0.2, verbose = FALSE)$icov[[1]])"
    found = wb.diagnose(wb.run_r(code, x=chain), chain)
    assert (found.penalty, found.penalize_diagonal, found.matrix) == (0.2, True, "correlation")


def test_scikit_learn_is_recognised(chain):
    found = wb.diagnose(SklearnLasso(alpha=0.1).fit(chain).precision_, chain)
    assert (found.penalty, found.penalize_diagonal, found.divisor) == (0.1, False, "n")


@pytest.mark.parametrize("penalty", [0.0371, 0.3])
def test_our_own_default_is_recognised(chain, penalty):
    found = wb.diagnose(wb.GraphicalLasso(penalty).fit(chain), chain)
    assert found.call == f"wb.GraphicalLasso(penalty={penalty}).fit(data).precision"


def test_the_plain_inverse_has_no_penalty(chain):
    found = wb.diagnose(np.linalg.inv(chain.cov()), chain)
    assert (found.penalty, found.divisor) == (0, "n-1")


def test_a_matrix_printed_to_four_decimals_is_recognised(chain):
    data = wb.Covariance(chain.corr())
    printed = wb.GraphicalLasso(0.1, penalize_diagonal=True).fit(data).precision.round(4)
    found = wb.diagnose(printed, data)
    assert (found.penalty, found.penalize_diagonal) == (0.1, True)


def without_an_edge(fit):
    precision = fit.precision.copy()
    precision[0, 1] = precision[1, 0] = 0
    return precision


@pytest.mark.parametrize(
    ("spoil", "note"),
    [
        (without_an_edge, "Nothing fits"),
        (lambda fit: fit.precision * 1.01, "Nothing fits"),
        (lambda fit: np.linalg.inv(fit.data.covariance + 0.1 * np.eye(6)), "Nothing fits"),
        (lambda fit: fit.covariance, "looks like a covariance"),
        (lambda fit: -fit.precision, "not positive definite"),
        (lambda fit: np.triu(fit.precision), "not symmetric"),
    ],
)
def test_what_solves_no_problem_is_said_to(chain, spoil, note):
    found = wb.diagnose(spoil(wb.GraphicalLasso(0.1).fit(chain)), chain)
    assert (found.verdict, found.penalty, found.call) == ("disagree", None, None)
    assert note in found.notes[-1]


def test_an_empty_graph_gives_a_penalty_that_empties_it(chain):
    found = wb.diagnose(np.eye(6), chain)
    assert 0 <= found.penalty - np.abs(np.triu(chain.corr(), 1)).max() < 0.1
    assert "every larger penalty" in found.notes[-1]


@pytest.mark.needs_r("glasso")
def test_an_unconverged_solve_gets_its_nearest_problem_and_a_loose_penalty_its_range():
    cars, swiss = (wb.run_r(f"as.matrix({name})") for name in ("mtcars", "swiss"))
    found = wb.diagnose(
        wb.run_r("glasso::glasso(cov(x), 0.1, penalize.diagonal = FALSE)$wi", x=cars), cars
    )
    assert found.verdict == "disagree"
    assert "not penalised, on the covariance with divisor n-1" in found.notes[-1]

    found = wb.diagnose(wb.run_r("glasso::glasso(cov(x), 0.01)$wi", x=swiss), swiss)
    assert abs(found.penalty - 0.01) <= found.problem.penalty_slack
    assert any("only roughly" in note for note in found.notes)
