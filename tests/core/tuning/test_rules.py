import dataclasses
import json
import pickle
import weakref

import joblib
import numpy as np
import pytest
from samples import chain_table, mixed_scales, wide_table

import workbench as wb
from workbench.core.tuning.stability import instability

RULES = [wb.EBIC(), wb.BIC(), wb.CrossValidation(), wb.StARS(0.3, replicates=6), wb.RIC()]
GRID = (0.5, 0.3, 0.2, 0.1, 0.05)


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_a_rule_gives_the_fit_at_its_number_in_any_units(chain, rule):
    fit = wb.GraphicalLasso(rule).fit(chain, seed=1)
    rescaled = wb.GraphicalLasso(rule).fit(mixed_scales(chain) + 7, seed=1)

    assert fit.penalty == fit.tuning.penalties[fit.tuning.chosen]
    assert np.array_equal(fit.precision, wb.GraphicalLasso(fit.penalty).fit(chain).precision)
    assert rescaled.penalty == pytest.approx(fit.penalty, rel=1e-8)
    assert np.array_equal(rescaled.adjacency, fit.adjacency)
    assert np.array_equal(pickle.loads(pickle.dumps(fit)).tuning.values, fit.tuning.values)


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_without_standardising_the_penalty_follows_a_common_unit(chain, rule):
    model = wb.GraphicalLasso(rule, standardize=False)

    assert model.fit(10 * chain, seed=1).penalty == pytest.approx(
        100 * model.fit(chain, seed=1).penalty
    )


def test_ebic_of_two_variables_is_the_closed_form(chain):
    pair = chain.iloc[:, :2]
    r, n = pair.corr().iloc[0, 1], len(pair)
    w = np.maximum(r - np.array([0.9, 0.3, 0.1]), 0)
    due = n * (np.log(1 - w**2) + (2 - 2 * r * w) / (1 - w**2))
    due += (w > 0) * (np.log(n) + 4 * 0.25 * np.log(2))

    fit = wb.GraphicalLasso(wb.EBIC(0.25, grid=[0.1, 0.9, 0.3]), tol=1e-8).fit(pair)

    assert fit.tuning.values == pytest.approx(due, rel=1e-7)


def test_a_default_grid_is_extended_and_a_given_one_says_so():
    table = chain_table(n=400)
    short = wb.EBIC(grid_size=5, grid_ratio=0.5)

    extended = wb.GraphicalLasso(short).fit(table)
    given = wb.GraphicalLasso(wb.EBIC(grid=extended.tuning.penalties[:5])).fit(table)

    assert extended.penalty < given.penalty / 2
    assert "extended" in extended.notes[0]
    assert "smallest penalty of the grid" in given.notes[0]
    assert "largest penalty" in wb.GraphicalLasso().fit(wide_table(n=80)).notes[0]


@pytest.mark.parametrize(
    ("rule", "n"),
    [(wb.EBIC(grid_size=25), 300), (wb.EBIC(grid_size=25), 45), (wb.StARS(replicates=4), 45)],
)
def test_stopping_early_does_not_change_the_choice(rule, n):
    data = wb.Observations(chain_table(n=n, p=55))
    model = wb.GraphicalLasso(rule)
    grid = next(rule.grids(model.largest_penalty(data)))

    early = model.fit(data, seed=1)
    whole = model.at(dataclasses.replace(rule, grid=grid)).fit(data, seed=1)

    assert len(early.tuning.values) < len(whole.tuning.values)
    assert early.penalty == whole.penalty
    assert "stopped after" in early.notes[0]


@pytest.mark.parametrize("penalize_diagonal", [False, True])
@pytest.mark.parametrize("n", [5, 200])
def test_no_fit_is_below_the_deviance_floor(n, penalize_diagonal):
    data = wb.Observations(chain_table(n=n, p=10))
    model = wb.GraphicalLasso(wb.EBIC(grid=(*GRID, 0.01)), penalize_diagonal=penalize_diagonal)

    assert model.fit(data).tuning.deviance.min() >= model.deviance_floor(data, 0.01) > -np.inf


def test_a_search_lets_go_of_each_fit(chain):
    alive, most = weakref.WeakSet(), []

    class Watched(wb.GraphicalLasso):
        def deviance(self, fit):
            alive.add(fit)
            most.append(len(alive))
            return super().deviance(fit)

    Watched(wb.EBIC(grid=np.geomspace(0.9, 0.3, 100))).fit(chain_table(100, 70))

    assert len(most) == 100
    assert max(most) <= 2


def test_stars_counts_the_edges_of_its_subsamples(chain):
    rule = wb.StARS(replicates=5, grid=GRID)
    graphs = [
        [wb.GraphicalLasso(penalty).fit(chain.iloc[rows]).adjacency for penalty in GRID]
        for rows in rule.subsamples(len(chain), 3)
    ]
    share = np.mean(graphs, axis=0)

    tuning = wb.GraphicalLasso(rule).fit(chain, seed=3).tuning

    assert tuning.values == pytest.approx((4 * share * (1 - share)).sum(axis=(1, 2)) / 30)
    assert tuning.values == pytest.approx(instability(tuning.frequencies, 6))


def test_stars_and_the_bootstrap_do_not_depend_on_the_workers(chain):
    stars = wb.GraphicalLasso(wb.StARS(replicates=4))
    bootstrap = wb.Bootstrap(wb.GraphicalLasso(0.1), replicates=6)
    answers = []
    for config in ({"n_jobs": 1}, {"n_jobs": 3}, {"backend": "loky", "n_jobs": 2}):
        with joblib.parallel_config(**config):
            curve = stars.fit(chain, seed=1).tuning.values
            answers.append([*curve, *bootstrap.fit(chain, seed=1).upper.flat])

    assert answers[0] == answers[1] == answers[2]


def test_a_saved_stream_takes_the_place_of_the_seed(chain):
    stream = wb.RRandom(5)
    saved = wb.GraphicalLasso(wb.RIC(random_state=stream))
    stream.runif(3)

    assert not saved.is_random
    assert saved == wb.GraphicalLasso(wb.RIC(random_state=wb.RRandom(5).state))
    assert saved.fit(chain).penalty == wb.GraphicalLasso(wb.RIC()).fit(chain, seed=5).penalty


def test_a_column_that_is_constant_in_some_subsamples(chain):
    table = chain.assign(rare=[1.0] + [0.0] * 59)

    fit = wb.GraphicalLasso(wb.StARS()).fit(table, seed=1)

    assert "left out for a constant column" in fit.notes[0]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: wb.EBIC(-1), "gamma"),
        (lambda: wb.EBIC(grid=[]), "at least one"),
        (lambda: wb.EBIC(grid=[0.1, np.nan]), "each penalty"),
        (lambda: wb.CrossValidation(1), "folds"),
        (lambda: wb.StARS(subsample=1), "subsample"),
        (lambda: wb.RIC(random_state=[1, 2]), "626"),
        (lambda: wb.GraphicalLasso("ebic"), r"wb\.EBIC\(\)"),
        (lambda: wb.GraphicalLasso().fit(wb.Covariance(np.eye(2))), "sample size"),
        (lambda: wb.GraphicalLasso(wb.StARS()).fit(wb.Covariance(np.eye(2), 9)), "observations"),
        (lambda: wb.GraphicalLasso(wb.CrossValidation(9)).fit(wide_table()), "too few"),
    ],
)
def test_bad_input_names_its_cause(build, message):
    with pytest.raises(wb.InputError, match=message):
        build()


def test_the_plots_show_the_path_and_the_choice(chain):
    path = wb.GraphicalLasso().path(chain.rename(columns={"x5": "$x^"}))
    fit = wb.GraphicalLasso().fit(chain)

    traces, counts = path.plot().axes
    curve, choice = fit.tuning.plot().axes[0].lines

    assert path[0].edge_count == 0
    assert traces.lines[0].get_ydata()[0] == path[-1].edges()["partial_correlation"][0]
    assert counts.lines[0].get_ydata()[0] == path[-1].edge_count
    assert traces.figure._repr_png_().startswith(b"\x89PNG")
    assert np.array_equal(curve.get_ydata(), fit.tuning.values)
    assert choice.get_xdata() == [fit.penalty]


@pytest.mark.parametrize(
    ("text", "rule"),
    [("ebic", wb.EBIC()), ("stars:replicates=10", wb.StARS(replicates=10)), ("bic", wb.BIC())],
)
def test_rules_on_the_command_line(cli, chain, tmp_path, text, rule):
    chain.to_csv(tmp_path / "x.csv", index=False)

    status, out, _ = cli("fit", tmp_path / "x.csv", "--penalty", text, "--seed", 1, "--json")

    assert status == 0
    assert json.loads(out)["penalty"] == pytest.approx(
        wb.GraphicalLasso(rule).fit(chain, seed=1).penalty
    )
