"""Every method of the catalogue at its defaults: noise gives next to nothing, and levels hold."""

import dataclasses
import math

import numpy as np
import pytest
from product.generated import suited
from samples import ar_rows, heavy_tailed_noise, with_gaps

import workbench as wb
from workbench.core.catalogue import estimators

pytestmark = pytest.mark.slow

R = np.random.default_rng
CYCLE = [(k, (k + 1) % 12) for k in range(12)]
# What each method needs before it can be fitted. The others are fitted with no setting at all.
REQUIRED = {
    "max-det": {"penalty": wb.Automatic(grid_size=8)},
    "penalized-regression": {"response": 0},
    "discrete-weibull-regression": {"response": 0},
    "known-graph": {"graph": CYCLE},
    "graph-fit-test": {"graph": CYCLE},
    "g-wishart-posterior": {"graph": CYCLE},
    "g-inverse-wishart": {"graph": CYCLE},
    "block-independence-test": {"first": range(5)},
    "cca": {"first": range(5)},
    "bootstrap": {"replicates": 10},
    "stability": {"replicates": 2},
}
TESTS = ["known-graph", "graph-fit-test", "block-independence-test", "mutual-independence-test"]
PAIR_TESTS = ["independence-test", "conditional-independence-test", "edge-tests"]
GRAPH_IS_GIVEN = ["g-wishart-posterior", "g-inverse-wishart"]
NEED_CLASSES = ["linear-discriminant", "quadratic-discriminant", "network-comparison"]
OTHERS = [name for name in estimators() if name not in TESTS + GRAPH_IS_GIVEN + NEED_CLASSES]


def default(name):
    kind = estimators()[name]
    short = (
        {"draws": 200, "chains": 1} if "draws" in {f.name for f in dataclasses.fields(kind)} else {}
    )
    return kind(**REQUIRED.get(name, {}), **short)


def found(fit):
    """How many pairs a result claims to be related."""
    if hasattr(fit, "selected"):
        return len(fit.selected)
    if hasattr(fit, "adjusted_p_value"):
        return int(np.triu(fit.adjusted_p_value <= 0.05, 1).sum())
    return getattr(fit, "edge_count", 0)


def at_most_by_chance(rate, level, trials):
    return rate <= level + 3 * math.sqrt(level * (1 - level) / trials)


@pytest.mark.parametrize("name", OTHERS)
def test_next_to_nothing_is_found_in_noise(name):
    model, tables = default(name), (R(seed).normal(size=(80, 12)) for seed in range(100, 104))
    fits = [model.fit(suited(type(model), wb.Observations(rows)), seed=1) for rows in tables]

    assert np.mean([found(fit) for fit in fits]) <= 3
    for fit in fits:
        covariance = fit.quantities().get("covariance")
        if covariance is not None:
            assert np.abs(np.log(np.linalg.eigvalsh(covariance))).max() < 1.3


NOISY = {
    "binary": lambda r: wb.Observations(r.random((300, 15)) < 0.1, correlation="polychoric"),
    "pairwise": lambda r: wb.Observations(
        with_gaps(r, r.normal(size=(300, 15)), 0.6), missing="pairwise"
    ),
    "em": lambda r: wb.Observations(with_gaps(r, r.normal(size=(300, 15)), 0.5), missing="em"),
    "tied ranks": lambda r: wb.Observations(r.random((300, 15)) < 0.3, correlation="kendall"),
    "one sparse column": lambda r: wb.Observations(
        with_gaps(r, r.normal(size=(300, 15)), np.r_[0.94, np.zeros(14)]), missing="pairwise"
    ),
}


@pytest.mark.parametrize("reading", NOISY)
def test_imprecise_correlations_of_noise_give_no_network(reading):
    names = [
        "graphical-lasso",
        "neighborhood-selection",
        "graph-posterior",
        "pseudo-likelihood-graph",
    ]
    for seed in range(2):
        data = NOISY[reading](R(seed))

        assert {
            name: n for name in names if (n := found(default(name).fit(data, seed=1))) > 3
        } == {}


@pytest.mark.parametrize("n", [14, 24, 200])
@pytest.mark.parametrize("name", TESTS)
def test_a_true_hypothesis_is_rejected_one_time_in_twenty(name, n):
    model, trials = default(name), 300
    rate = np.mean([model.fit(R(s).normal(size=(n, 12))).p_value < 0.05 for s in range(trials)])

    assert rate > 0.01
    assert at_most_by_chance(rate, 0.05, trials)


@pytest.mark.parametrize("noise", [lambda r, n, p: r.normal(size=(n, p)), heavy_tailed_noise])
@pytest.mark.parametrize("name", [*PAIR_TESTS, "graph-fit-test"])
def test_any_false_claim_is_made_one_time_in_twenty_whatever_the_tails(name, noise):
    fits = [default(name).fit(noise(R(seed), 200, 12)) for seed in range(100)]
    wrong = [found(fit) > 0 if name in PAIR_TESTS else fit.p_value < 0.05 for fit in fits]

    assert at_most_by_chance(np.mean(wrong), 0.05, len(fits))


@pytest.mark.parametrize(
    "model",
    [
        wb.ThresholdedPosterior(draws=200, chains=1),
        wb.BandedPosterior(draws=200, chains=1),
        wb.GInverseWishart([(2 * k, 2 * k + 1) for k in range(5)], draws=400, chains=1),
        wb.NormalWishart(),
        wb.Jeffreys(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_intervals_cover_a_weak_covariance(model):
    covered = []
    for seed in range(16):
        rows = np.hstack([ar_rows(R([seed, pair]), 30, 2, 0.4) for pair in range(5)])
        lower, upper = model.fit(rows, seed=1).interval()
        covered += list(np.diag((lower < 0.4) & (upper > 0.4), 1)[::2])

    assert at_most_by_chance(1 - np.mean(covered), 0.05, len(covered))
