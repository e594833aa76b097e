import numpy as np
import pytest
from samples import heavy_tailed_noise, with_gaps

import workbench as wb

R = np.random.default_rng
CYCLE = [(k, (k + 1) % 12) for k in range(12)]


@pytest.mark.needs_r("ggm", "psych", "huge", "glasso")
@pytest.mark.parametrize(
    "model",
    [
        wb.IndependenceTest(),
        wb.ConditionalIndependenceTest(),
        wb.ConditionalIndependenceTest([0, 1]),
        wb.EdgeTests(),
        wb.GraphFitTest(CYCLE),
        wb.MutualIndependenceTest(),
        wb.BlockIndependenceTest([0, 1, 2, 3]),
    ],
    ids=repr,
)
def test_r_makes_the_same_corrections(model, assert_agrees):
    ratio = not isinstance(
        model, wb.IndependenceTest | wb.ConditionalIndependenceTest | wb.EdgeTests
    )
    fit = model.fit(heavy_tailed_noise(R(4), 16 if ratio else 100, 12))

    assert "textbook" in fit.notes[-1]
    assert_agrees(fit, strict=True)


def test_a_known_graph_has_the_p_value_of_the_corrected_test():
    rows = R(1).normal(size=(30, 12))
    fit = wb.KnownGraph(CYCLE).fit(rows)

    assert fit.p_value == pytest.approx(wb.GraphFitTest(CYCLE).fit(rows).p_value)


def test_a_known_graph_has_no_p_value_where_none_would_hold(chain):
    gappy = wb.Observations(with_gaps(R(1), chain.to_numpy(), 0.2), missing="pairwise")
    selected = wb.NeighborhoodSelection(0.3).fit(chain)

    assert wb.KnownGraph([(0, 1)]).fit(gappy).p_value is None
    assert selected.refit().p_value is None
    assert "chosen on these data" in str(selected.refit())
    assert wb.KnownGraph(selected).fit(chain[:50]).p_value > 0


def test_a_deviance_on_nearly_dependent_columns_is_right_or_refused():
    for noise in (1e-3, 1e-4):
        rows = R(0).normal(size=(38, 1)) + noise * R(1).normal(size=(38, 3))
        correlation = np.corrcoef(rows.T)
        exact = 38 * (np.log1p(-(correlation[1, 2] ** 2)) - np.linalg.slogdet(correlation)[1])
        if noise > 5e-4:
            assert wb.GraphFitTest([(1, 2)]).fit(rows).deviance == pytest.approx(exact, rel=1e-6)
        else:
            with pytest.raises(wb.InputError, match="linearly dependent"):
                wb.GraphFitTest([(1, 2)]).fit(rows)
