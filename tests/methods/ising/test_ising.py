"""The Ising model: exact laws, recovery, the referee, and glmnet."""

import itertools

import numpy as np
import pytest
import scipy
from samples import ar_rows, labelled

import workbench as wb
from workbench.methods.ising.solver import Regression, deviance_floor


def chain_weights(p, weight=1.2):
    return weight * (np.eye(p, k=1) + np.eye(p, k=-1))


def items(n=300, p=6):
    return wb.IsingDesign(chain_weights(p)).sample(n, seed=1).data


def test_two_items_without_a_penalty_give_the_log_odds_ratio():
    rows = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [30, 12, 7, 21], axis=0)

    fit = wb.Ising(0).fit(rows)

    assert fit.weights[0, 1] == pytest.approx(np.log(30 * 21 / (12 * 7)))
    np.testing.assert_allclose(fit.thresholds, np.log([7 / 30, 12 / 30]))


def test_the_default_finds_a_chain():
    simulated = wb.IsingDesign(chain_weights(20)).sample(1500, seed=1)

    fit = wb.Ising().fit(simulated.data)

    assert fit.adjacency[simulated.adjacency].all()
    assert fit.edge_count <= 22
    assert 0.8 < np.diag(fit.weights, 1).mean() < 1.2


def test_the_simulator_draws_each_state_with_its_probability():
    design = wb.IsingDesign([[0, 1, -2], [1, 0, 0.5], [-2, 0.5, 0]], [0.3, -1, 0])
    states = list(itertools.product((0, 1), repeat=3))
    energy = [0.3 * a - b + a * b - 2 * a * c + 0.5 * b * c for a, b, c in states]

    counts = np.bincount(design.sample(50_000, seed=1).values @ [4, 2, 1])

    assert scipy.stats.chisquare(counts, 50_000 * scipy.special.softmax(energy)).pvalue > 0.001


def test_gibbs_chains_give_the_known_agreement_of_neighbours():
    values = wb.IsingDesign(chain_weights(30), sweeps=40).sample(3000, seed=1).values

    agreement = np.mean(values[:, 1:] == values[:, :-1])

    assert agreement == pytest.approx(scipy.special.expit(1.2 / 2), abs=0.006)
    assert values.mean() == pytest.approx(0.5, abs=0.008)


def test_the_floor_of_the_deviance_is_just_below_the_unpenalised_fit():
    rows = items().to_numpy(float)
    fit, design = wb.Ising(0).fit(rows), np.vstack([np.ones(300), scipy.stats.zscore(rows).T[1:]])
    logits, problem = (
        fit.thresholds[0] + rows @ fit.coefficients[0],
        Regression(design, rows[:, 0], 0),
    )

    least = 2 * np.sum(np.logaddexp(0, logits) - rows[:, 0] * logits)

    assert least - 1 < deviance_floor(problem, problem.null_fit()) <= least


@pytest.mark.needs_r("glmnet")
@pytest.mark.parametrize(("n", "p"), [(400, 30), (100, 15), (30, 35), (200, 2)])
@pytest.mark.parametrize("rule", ["and", "or"])
def test_the_choice_agrees_with_glmnets_whole_path(n, p, rule):
    rng = np.random.default_rng(n)
    rows = ar_rows(rng, n, p, 0.6) + rng.normal(size=(n, 1)) / 2 > rng.uniform(0, 0.7, p)

    assert wb.crosscheck(wb.Ising(rule=rule), rows, backends="glmnet").agrees


@pytest.mark.needs_r("glmnet")
@pytest.mark.parametrize(
    ("ours", "theirs"), [(wb.Ising(0.03), wb.Ising(0.0303)), (wb.Ising(), wb.Ising(gamma=3))]
)
def test_near_misses_disagree(ours, theirs):
    fit = ours.fit(items())

    assert wb.compare(fit, ours.fit(items(), backend="glmnet")).agrees
    assert wb.compare(fit, theirs.fit(items(), backend="glmnet")).verdict == "disagree"


def test_any_two_values_are_taken_as_zero_and_one():
    fit = wb.Ising().fit(2 * items() - 1)

    np.testing.assert_array_equal(fit.weights, wb.Ising().fit(items()).weights)
    assert "lower value was taken as 0" in fit.notes[0]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda rows: 1, "'V2' is constant"),
        (lambda rows: rows["V1"] + rows["V2"], "more than two values: .*V2"),
        (lambda rows: rows.index == 3, "constant but for one row.*V2"),
        (lambda rows: 1 - rows["V5"], "mirror each other.*V2.*V5"),
    ],
)
def test_a_bad_item_is_named(column, message):
    with pytest.raises(wb.InputError, match=message):
        wb.Ising().fit(items().assign(V2=column))


def test_separation_has_no_unpenalised_fit():
    rows = labelled(np.repeat([[0, 0], [0, 1], [1, 1]], [30, 12, 21], axis=0))

    with pytest.raises(wb.InputError, match="predict some answers to 'x1' perfectly"):
        wb.Ising(0).fit(rows)
    assert wb.Ising(0.01).fit(rows).weights[0, 1] > 2
