"""The referee takes nothing on trust: not where a search stopped, nor how the table was read."""

import pickle

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.checking.coverage import coverage_of
from workbench.core.tuning import grid, held_out
from workbench.core.tuning.rules import GridRule
from workbench.core.tuning.tunable import TooDense
from workbench.data import square, tables

pytestmark = pytest.mark.usefixtures("without_r")


def banded(p, n, seed=0):
    return wb.BandDesign(p).sample(n, seed=seed).data


def walk(n, seed=1):
    steps = np.random.default_rng(seed).normal(size=(n, 4))
    return pd.DataFrame(steps.cumsum(axis=1), columns=list("abcd"))


def flaw(model, data):
    return coverage_of(model.fit(data, seed=1)).flaw


@pytest.mark.parametrize(
    "model",
    [
        wb.GraphicalLasso(wb.EBIC(grid_size=20)),
        wb.GraphicalLasso(wb.Automatic(grid_size=20)),
        wb.NeighborhoodSelection(wb.BIC(grid_size=20)),
    ],
    ids=repr,
)
def test_a_search_that_stops_on_a_wrong_bound_is_caught(model, monkeypatch):
    rows = banded(55, 300)
    assert len(model.fit(rows).tuning.values) < 20
    assert not flaw(model, rows)

    monkeypatch.setattr(type(model), "deviance_floor", lambda self, data, smallest: 1e9)

    assert "stop before" in flaw(model, rows)


def test_a_held_out_search_that_gives_up_is_caught(monkeypatch):
    model, rows = wb.GraphicalLasso(wb.CrossValidation(2, grid_size=12)), banded(52, 120)
    assert not flaw(model, rows)
    whole = held_out._until_rising

    monkeypatch.setattr(held_out, "_until_rising", lambda *given: whole(*given)[:3])

    assert "stop before" in flaw(model, rows)


def test_stars_may_not_stop_while_the_graph_is_stable(monkeypatch):
    model, rows = wb.GraphicalLasso(wb.StARS(replicates=3)), banded(52, 120)
    assert not flaw(model, rows)
    whole = wb.StARS.curve

    monkeypatch.setattr(wb.StARS, "curve", lambda rule, search, at: whole(rule, search, at[:2]))

    assert "stop before" in flaw(model, rows)


def test_a_grid_that_should_have_been_extended_is_caught(monkeypatch):
    model = wb.GraphicalLasso(wb.BIC(grid_size=5, grid_ratio=0.7))
    assert len(model.fit(walk(200)).tuning.values) > 5
    assert not flaw(model, walk(200))

    monkeypatch.setattr(grid, "_EXTENSIONS", 0)

    assert "stop before" in flaw(model, walk(200))


@pytest.mark.parametrize("method", [wb.PenalizedPrecision, wb.NeighborhoodSelection])
def test_a_grid_may_be_cut_short_only_where_the_estimate_ends(method, monkeypatch):
    model, rows = method(wb.BIC(grid_size=8)), banded(8, 6)
    assert "cut short" in str(model.fit(rows))
    assert not flaw(model, rows)
    whole = GridRule.choose

    def gives_up(rule, search):
        if rule.grid is None:
            raise TooDense("too dense", 0.5)
        return whole(rule, search)

    monkeypatch.setattr(GridRule, "choose", gives_up)

    assert "tuning.penalties stop" in flaw(model, walk(100))


@pytest.mark.parametrize(
    "given",
    [
        lambda: wb.Observations(walk(50), names=iter("wxyz")),
        lambda: wb.Observations(walk(50).to_numpy(), names="wxyz"),
        lambda: wb.Observations(walk(250_001)),
        lambda: wb.Grouped(walk(50), [1, 2] * 25, names="wxyz"),
    ],
    ids=["names", "array", "large", "groups"],
)
def test_columns_under_the_wrong_names_are_caught(given, monkeypatch):
    model, right = wb.GraphicalLasso(0.1), tables._floats
    assert wb.crosscheck(model, given()).verdict == "unchecked"

    monkeypatch.setattr(tables, "_floats", lambda *read: np.roll(right(*read), 1, axis=1))

    assert wb.crosscheck(model, given()).verdict == "disagree"


def test_a_misread_matrix_is_caught(monkeypatch):
    model, shuffled = wb.GraphicalLasso(0.1), walk(50).cov().iloc[[2, 0, 3, 1]]
    assert not flaw(model, wb.Covariance(shuffled, n=50))
    right = square.as_table

    monkeypatch.setattr(square, "as_table", lambda table, names: right(table + 0.1, names))

    assert flaw(model, wb.Covariance(shuffled, n=50))


def test_the_kept_table_is_safe_from_later_changes_and_costs_no_memory():
    rows = walk(50).to_numpy(copy=True)
    data = wb.Observations(rows, names="wxyz")

    rows[:] = 0

    assert not flaw(wb.GraphicalLasso(0.1), data)
    assert np.shares_memory(data.as_typed()[0].to_numpy(), data.raw)


@pytest.mark.parametrize("model", [wb.GraphicalLasso(0.1), wb.JointGraphicalLasso(0.1, 0.05)])
@pytest.mark.parametrize("forgetful", ["group", "whole"])
@pytest.mark.parametrize(
    "typed", [{"transform": "truncation"}, {"correlation": "kendall"}, {"mean": 0}], ids=str
)
def test_groups_are_held_to_the_options_as_typed(model, forgetful, typed, monkeypatch):
    def verdict():
        return wb.crosscheck(model, wb.Grouped(np.exp(walk(60)), ["a", "b"] * 30, **typed)).verdict

    assert verdict() == "unchecked"
    if forgetful == "group":
        monkeypatch.setattr(
            wb.Observations,
            "take",
            lambda self, rows: wb.Observations(self.raw[rows], names=self.names),
        )
    else:
        monkeypatch.setattr(
            "workbench.data.grouped.Observations", lambda table, **_: wb.Observations(table)
        )

    assert verdict() == "disagree"


def test_a_verdict_says_where_it_starts():
    fit = wb.GraphicalLasso(0.1).fit(walk(50))
    triangle = wb.Covariance(np.tril(walk(50).corr()), n=50)

    kept = coverage_of(fit)

    assert "from the table as it was given, and does not check how any file" in kept.sentence
    assert "reading of a file" in kept.to_dict()["not_covered"]
    for other in (pickle.loads(pickle.dumps(fit)), fit.model.fit(triangle)):
        assert "reading of the table" in coverage_of(other).left_out
        assert "as it was given" not in coverage_of(other).sentence
