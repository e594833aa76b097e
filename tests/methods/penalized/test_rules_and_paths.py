import numpy as np
import pytest
from samples import chain_table, mixed_scales

import workbench as wb
from workbench.testing import assert_agrees

MODELS = [
    wb.NeighborhoodSelection(rule="and"),
    wb.NeighborhoodSelection(shape="scad"),
    wb.NeighborhoodSelection(shape="adaptive"),
    wb.Tiger(),
    wb.PenalizedPrecision(shape="mcp"),
    wb.PenalizedPrecision(shape="adaptive"),
    wb.MaxDet(0.1),
    wb.CorrelationThreshold(0.1),
]
RULES = [
    wb.EBIC(grid_size=6),
    wb.BIC(grid_size=6),
    wb.CrossValidation(3, grid_size=5),
    wb.StARS(replicates=4, grid_size=4),
    wb.RIC(),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_path_starts_at_the_empty_graph_and_equals_separate_fits(model, chain):
    largest = model.largest_penalty(wb.Observations(chain))
    path = model.path(chain, largest * np.array([0.1, 1.001, 0.9, 0.4]))

    assert path[1].edge_count == 0
    assert path[2].edge_count > 0
    for penalty, fit in zip(path.penalties, path, strict=True):
        assert_agrees(model.at(penalty).fit(chain), fit, strict=True)


@pytest.mark.parametrize(
    ("model", "rule"),
    [
        (model, rule)
        for model in MODELS
        for rule in RULES
        if isinstance(rule, model.rules) and not ("adaptive" in repr(model) and rule == wb.RIC())
    ],
    ids=repr,
)
def test_a_rule_stands_in_for_the_penalty_in_any_units(model, rule):
    table = chain_table(n=200, p=4)
    fit = model.at(rule).fit(mixed_scales(table), seed=1)

    assert fit.penalty == fit.tuning.penalty
    assert np.array_equal(fit.adjacency, model.at(fit.penalty).fit(table).adjacency)
    assert isinstance(rule, wb.StARS) or np.diag(fit.adjacency, 1).all()


@pytest.mark.parametrize(
    "model",
    [
        wb.NeighborhoodSelection(wb.EBIC()),
        wb.Tiger(wb.CrossValidation()),
        wb.PenalizedPrecision(wb.EBIC(grid_size=30)),
    ],
    ids=repr,
)
def test_a_search_on_wide_data_ends_where_the_estimates_do(model):
    fit = model.fit(chain_table(n=12, p=14), seed=1)
    assert any("cut short" in note for note in fit.notes)


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize("rule", [RULES[0], RULES[2], RULES[3]], ids=repr)
def test_glasso_chooses_the_same_neighborhood_penalty(chain, rule):
    assert_agrees(wb.NeighborhoodSelection(rule), chain, backends="glasso", seed=1, strict=True)
