import numpy as np
import pytest

import workbench as wb

LEAST_P_VALUE = {
    wb.EdgeTests(): lambda fit: fit.adjusted_p_value.min(),
    wb.IndependenceTest(): lambda fit: fit.adjusted_p_value.min(),
    wb.ConditionalIndependenceTest(): lambda fit: fit.adjusted_p_value.min(),
    wb.MutualIndependenceTest(): lambda fit: fit.p_value,
}


@pytest.mark.parametrize("test", LEAST_P_VALUE, ids=repr)
def test_the_level_holds_on_independent_skewed_columns(test):
    fits = [
        test.fit(rng.lognormal(size=(100, 20))) for rng in map(np.random.default_rng, range(200))
    ]

    # Three standard errors above 5%.
    assert np.mean([LEAST_P_VALUE[test](fit) <= 0.05 for fit in fits]) <= 0.096
    assert "normal scores" in fits[0].notes[0]


def test_the_textbook_test_is_one_setting_away():
    rows = np.random.default_rng(1).lognormal(size=(100, 20))

    fit = wb.IndependenceTest(assume_normal=True).fit(rows)

    np.testing.assert_allclose(fit.correlation, np.corrcoef(rows.T), atol=1e-12)
