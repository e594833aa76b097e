import numpy as np
import pytest
from samples import ar_rows, with_gaps

import workbench as wb

R = np.random.default_rng
READINGS = {
    "pairwise": lambda r, z: wb.Observations(with_gaps(r, z, 0.5), missing="pairwise"),
    "binary": lambda r, z: wb.Observations(z > 0.8, correlation="polychoric"),
    "levels": lambda r, z: wb.Observations(np.digitize(z, [-1, 0, 1]), correlation="polychoric"),
    "kendall with ties": lambda r, z: wb.Observations(z > 0, correlation="kendall"),
    "spearman": lambda r, z: wb.Observations(z, correlation="spearman"),
}


@pytest.mark.parametrize("reading", READINGS)
def test_the_effective_sample_size_is_one_over_the_variance_of_a_null_correlation(reading):
    data = READINGS[reading](R(1), R(2).normal(size=(2000, 30)))
    null = data.correlation[np.triu_indices(30, 1)]

    # The variance of 435 correlations is known to 7%.
    assert np.mean(null**2) * data.effective_n == pytest.approx(1, abs=0.2)
    assert f"{data.effective_n:,} complete rows" in " ".join(data.notes)


@pytest.mark.parametrize(
    "read",
    [
        lambda z: wb.Observations(z[:1000] > 1.28, correlation="polychoric"),
        lambda z: wb.Observations(with_gaps(R(1), z, 0.6), missing="pairwise"),
    ],
)
def test_a_true_chain_is_still_found(read):
    fit = wb.GraphicalLasso().fit(read(ar_rows(R(3), 1500, 15, 0.6)))

    assert np.diag(fit.adjacency, 1).all()
    assert fit.edge_count < 45


def test_the_textbook_reading_counts_rows_and_repairs_to_a_nearly_singular_matrix():
    table = R(0).random((300, 15)) < 0.1
    safe = wb.Observations(table, correlation="polychoric")
    textbook = wb.Observations(
        table, correlation="polychoric", sample_size="rows", eigenvalue_floor=1e-6
    )

    assert textbook.effective_n == 300
    assert wb.GraphicalLasso(wb.EBIC()).fit(textbook).edge_count > 80
    assert np.linalg.eigvalsh(textbook.correlation)[0] == pytest.approx(1e-6, rel=1e-3)
    assert np.linalg.eigvalsh(safe.correlation)[0] > 0.05


@pytest.mark.needs_r("qgraph", "glasso", "Matrix")
def test_r_agrees_when_it_is_given_the_same_sample_size_and_floor(assert_agrees):
    data = wb.Observations(with_gaps(R(1), ar_rows(R(2), 120, 8, 0.8), 0.55), missing="pairwise")

    assert data.repair.floor > 1e-3
    assert_agrees(wb.Correlation(), data, strict=True)
    assert_agrees(wb.GraphicalLasso(wb.EBIC(grid_size=10)), data, backends="qgraph")
