"""The route from the rows, on problems small enough for the dense referee to judge."""

import numpy as np
import pytest
from samples import chain_table

import workbench as wb
from workbench.core.sparse import held
from workbench.methods.graphical_lasso import check, model, sparse_solver
from workbench.referee.glasso import judge_lasso
from workbench.referee.sample import sample_of


@pytest.fixture(autouse=True)
def _small_counts_as_large(monkeypatch):
    monkeypatch.setattr(model, "FEWEST_FROM_ROWS", 100)
    monkeypatch.setattr(sparse_solver, "_LARGEST_DENSE", 50)
    monkeypatch.setattr(sparse_solver, "_DENSE_WORK", 30)


def tree(reach, p=400, n=200):
    rng = np.random.default_rng(reach)
    columns = rng.normal(size=(p, n))
    for j in range(1, p - 40):
        columns[j] = 0.7 * columns[max(j - rng.integers(1, reach + 1), 0)] + 0.7 * columns[j]
    columns[-1] += columns[-2]
    return columns.T * rng.uniform(0.1, 10, p) + 5


@pytest.mark.parametrize(
    ("reach", "penalty", "diagonal"),
    [(1, 0.3, False), (3, 0.25, True), (30, 0.25, False), (3, 0.95, False), (3, 0.12, False)],
)
def test_every_pair_meets_the_optimality_conditions(reach, penalty, diagonal):
    fit = wb.GraphicalLasso(penalty, penalize_diagonal=diagonal).fit(tree(reach))

    assert "_correlation_and_repair" not in vars(fit.data)
    assert judge_lasso(fit.model, penalty, sample_of(fit.data), fit.precision, 1e-6).passed


def test_an_edge_between_weakly_correlated_variables_is_found():
    """Two causes of one effect are joined, although the screen drops their correlation."""
    table = tree(1, n=2000)
    table[:, -3] = table[:, 10] / table[:, 10].std() + table[:, 200] / table[:, 200].std()
    table[:, -3] += 0.2 * np.random.default_rng(1).normal(size=2000)
    fit = wb.GraphicalLasso(0.15).fit(table)

    assert fit.adjacency[10, 200]
    assert abs(fit.data.correlation[10, 200]) < 0.1
    assert judge_lasso(fit.model, 0.15, sample_of(fit.data), fit.precision, 1e-6).passed


def test_the_referee_judges_a_fit_that_is_too_large_for_r(monkeypatch):
    monkeypatch.setattr(check, "free_memory", lambda: 0)
    fit = wb.GraphicalLasso(0.3).fit(tree(2))

    assert "optimal" in wb.crosscheck(fit)["referee"].reason
    assert wb.crosscheck(fit).verdict == "unchecked"
    wrong = fit.replaced(precision=1.001 * held(fit, "precision"))
    assert wb.crosscheck(wrong).verdict == "disagree"


def test_a_problem_that_cannot_fit_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr(sparse_solver, "_DENSE_WORK", 0.1)
    monkeypatch.setattr("workbench.runtime.memory._ALWAYS_FITS", 0)
    table = wb.Observations(tree(3))
    monkeypatch.setattr("workbench.runtime.memory.free_memory", lambda: 10**6)

    with pytest.raises(wb.InputError, match=r"factor has .* entries.*raise the penalty"):
        wb.GraphicalLasso(0.15).fit(table)


def test_a_large_fit_is_written_as_entries_unless_matrices_are_asked_for(
    cli, monkeypatch, tmp_path
):
    monkeypatch.setattr("workbench.core.graph_fit.MOST_EXPORTED", 5)
    chain_table().to_csv(data := tmp_path / "data.csv", index=False)
    cli("fit", data, "--penalty=0.2", "--out", tmp_path / "sparse")
    cli("fit", data, "--penalty=0.2", "--out", tmp_path / "dense", "--dense")

    whole = wb.read_table(tmp_path / "dense" / "precision.csv")
    rebuilt = np.diag(wb.read_table(tmp_path / "sparse" / "precision_diagonal.csv")["precision"])
    for edge in wb.read_table(tmp_path / "sparse" / "edges.csv").itertuples():
        i, j = whole.columns.get_indexer([edge.source, edge.target])
        rebuilt[i, j] = rebuilt[j, i] = edge.precision
    np.testing.assert_allclose(rebuilt, whole, rtol=1e-14)
    assert not (tmp_path / "sparse" / "precision.csv").exists()
