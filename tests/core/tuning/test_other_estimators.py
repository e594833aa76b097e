import numpy as np
import pytest
from samples import mixed_scales

import workbench as wb
from workbench.testing import assert_agrees

RULES = [
    wb.EBIC(grid_size=5),
    wb.CrossValidation(3, grid_size=4),
    wb.StARS(0.3, replicates=3, grid_size=3),
    wb.RIC(),
]
MODELS = [
    wb.NeighborhoodSelection(0.1, rule="and"),
    wb.PenalizedPrecision(0.1, shape="mcp"),
    wb.MaxDet(0.1),
    wb.CorrelationThreshold(0.1),
    wb.Tiger(0.1),
]
TUNED = [model.at(rule) for model in MODELS for rule in RULES if isinstance(rule, model.rules)]


@pytest.mark.parametrize("model", TUNED, ids=repr)
def test_every_rule_tunes_every_graph_estimator_in_any_units(chain, model):
    fit, rescaled = model.fit(chain, seed=1), model.fit(mixed_scales(chain), seed=1)

    assert fit.edge_count > 0
    assert np.array_equal(fit.adjacency, model.at(fit.penalty).fit(chain).adjacency)
    assert rescaled.tuning.values == pytest.approx(fit.tuning.values, rel=1e-5)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_every_graph_estimator_has_a_path_and_a_bootstrap(chain, model):
    path = model.path(chain, [0.1, 0.3])
    resampled = wb.Bootstrap(model, replicates=5).fit(chain, seed=1)
    stream = wb.RRandom(1)
    graphs = [
        model.fit(chain.iloc[stream.sample(60, replace=True) - 1]).adjacency for _ in range(5)
    ]

    assert np.array_equal(path[0].adjacency, resampled.adjacency)
    assert path.strengths().shape[1] >= path[0].edge_count > 0
    assert resampled.frequency == pytest.approx(np.mean(graphs, axis=0))


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_tuned_neighborhood_selection_agrees_with_r(chain, rule):
    assert_agrees(wb.NeighborhoodSelection(rule), chain, backends="glasso", seed=1)


def test_a_rule_that_cannot_apply_is_refused(chain):
    with pytest.raises(wb.InputError, match="use StARS, RIC"):
        wb.CorrelationThreshold(wb.BIC()).fit(chain)
