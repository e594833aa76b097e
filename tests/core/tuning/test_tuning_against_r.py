import dataclasses

import numpy as np
import pytest
from samples import chain_table, wide_table

import workbench as wb
from workbench.checking.compare import compare_fits
from workbench.testing import assert_agrees

GRID = (0.5, 0.3, 0.2, 0.1, 0.05)


def like_huge(rule):
    return wb.GraphicalLasso(rule, penalize_diagonal=True)


def against_huge(rule, table):
    report = assert_agrees(like_huge(rule), table, backends="huge", seed=1)
    return report.comparisons["huge"]


@pytest.mark.needs_r("qgraph", "psych")
def test_the_default_finds_qgraphs_network_of_bfi():
    items = wb.load_example("bfi").dropna()
    theirs = wb.run_r("suppressWarnings(qgraph::EBICglasso(cor(x), nrow(x)))", x=items.to_numpy())

    fit = wb.GraphicalLasso().fit(items)

    assert (len(items), fit.edge_count) == (2436, 158)
    assert np.array_equal(fit.adjacency, theirs != 0)
    assert_agrees(fit, backends="qgraph", strict=True)


@pytest.mark.needs_r("qgraph")
def test_qgraph_follows_an_extended_grid():
    fit = wb.GraphicalLasso(wb.BIC(grid_size=5, grid_ratio=0.5)).fit(chain_table(n=400))

    assert "extended" in fit.notes[0]
    assert_agrees(fit, backends="qgraph")


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize(
    "rule",
    [wb.EBIC(grid_size=12), wb.CrossValidation(3, grid=GRID), wb.StARS(replicates=3), wb.RIC()],
    ids=repr,
)
def test_every_rule_agrees_with_glasso_on_wide_data(rule):
    assert_agrees(wb.GraphicalLasso(rule), wide_table(n=12, p=14), backends="glasso", seed=1)


@pytest.mark.needs_r("glasso")
def test_cross_validation_is_that_of_plain_r(chain):
    due = wb.run_r(
        """
        set.seed(4)
        fold <- sample(rep(1:7, length.out = nrow(x)))
        sapply(grid, function(rho) mean(unlist(lapply(1:7, function(k) {
          train <- x[fold != k, ]
          spread <- apply(train, 2, function(v) sqrt(mean((v - mean(v))^2)))
          test <- scale(x[fold == k, ], colMeans(train), spread)
          w <- glasso::glasso(cor(train), rho, penalize.diagonal = FALSE, thr = 1e-10)$w
          mahalanobis(test, rep(0, ncol(x)), w) + log(det(w))
        }))))
        """,
        x=chain.to_numpy(),
        grid=GRID,
    )

    fit = wb.GraphicalLasso(wb.CrossValidation(7, grid=GRID)).fit(chain, seed=4)

    assert fit.tuning.values == pytest.approx(due, rel=1e-6)


@pytest.mark.needs_r("glasso")
@pytest.mark.parametrize(
    ("ours", "theirs", "seed"),
    [
        (wb.EBIC(0.5, grid=GRID), wb.EBIC(0.505, grid=GRID), 1),
        (wb.EBIC(grid=GRID), wb.EBIC(grid=1.01 * np.array(GRID)), 1),
        (wb.CrossValidation(3, grid=GRID), wb.CrossValidation(3, grid=GRID), 2),
        (wb.StARS(replicates=3, grid=GRID), wb.StARS(replicates=3, grid=GRID), 2),
        (wb.RIC(), wb.RIC(), 2),
    ],
)
def test_a_near_miss_or_other_draws_disagree(chain, ours, theirs, seed):
    first = wb.GraphicalLasso(ours).fit(chain, seed=1)
    second = wb.GraphicalLasso(theirs).fit(chain, backend="glasso", seed=seed)

    assert wb.compare(first, second).verdict == "disagree"


@pytest.mark.needs_r("glasso")
def test_a_native_error_is_never_explained(chain):
    model = wb.GraphicalLasso(wb.EBIC(grid=GRID))
    ours, theirs = model.fit(chain), model.fit(chain, backend="glasso")
    tuning = ours.tuning
    elsewhere = np.arange(len(GRID)) != tuning.chosen
    wrong_curve = dataclasses.replace(tuning, values=tuning.values * (1 + 0.01 * elsewhere))
    wrong_choice = dataclasses.replace(
        model.at(GRID[0]).fit(chain), model=model, tuning=dataclasses.replace(tuning, chosen=0)
    )

    for wrong in (dataclasses.replace(ours, tuning=wrong_curve), wrong_choice):
        assert wb.compare(wrong, theirs).verdict == "disagree"


def test_a_bare_matrix_is_judged_at_the_chosen_penalty(chain):
    fit = wb.GraphicalLasso().fit(chain)
    off = wb.GraphicalLasso(1.01 * fit.penalty).fit(chain)

    assert wb.compare(fit, fit.precision).verdict == "agree"
    assert wb.compare(fit, off.precision).verdict == "disagree"
    assert wb.compare(fit, off).verdict == "disagree"


@pytest.mark.needs_r("huge")
def test_huges_likelihood_at_isolated_nodes_changes_its_choice(each_r):
    table = chain_table(n=26)

    comparison = against_huge(wb.EBIC(grid=(0.9, 0.1, 0.05)), table)

    assert "isolated nodes" in comparison.cause.name
    assert comparison.theirs.fit.edge_count == 0 < comparison.ours.fit.edge_count


@pytest.mark.needs_r("huge")
def test_huges_ric_depends_on_the_units(each_r, chain):
    comparison = against_huge(wb.RIC(), chain / 2)
    ours, theirs = comparison.ours.fit, comparison.theirs.fit

    assert "without centring or scaling" in comparison.cause.name
    assert ("earlier variable" in comparison.cause.name) == (each_r == "latest R")
    assert theirs.penalty < ours.penalty / 3
    wrong = dataclasses.replace(theirs.tuning, values=1.01 * theirs.tuning.values)
    tampered = dataclasses.replace(theirs, tuning=wrong)
    assert compare_fits(ours, tampered, fresh=True).verdict == "disagree"


@pytest.mark.needs_r("huge")
def test_stars_has_huges_subsamples_and_the_right_end(each_r, chain):
    comparison = against_huge(wb.StARS(0.9, replicates=2, grid=GRID[:3]), chain)
    ours, theirs = comparison.ours.fit, comparison.theirs.fit

    assert theirs.tuning.values == pytest.approx(ours.tuning.values, abs=1e-12)
    assert ours.tuning.values.max() > 0
    assert ours.penalty == GRID[2]
    if theirs.provenance.versions["huge"] == "1.3.5":
        assert theirs.penalty == GRID[0]
        assert "none is unstable" in comparison.cause.name
    else:
        assert theirs.penalty == ours.penalty


@pytest.mark.needs_r("huge")
def test_a_call_of_huge_select_is_repeated_from_its_saved_state():
    table = chain_table(n=200, p=12)
    theirs = wb.run_r(
        """
        set.seed(9); rnorm(17)
        path <- huge::huge(x, method = "glasso", nlambda = 4, verbose = FALSE)
        state <- .Random.seed
        fit <- huge::huge.select(path, "stars", rep.num = 2, verbose = FALSE)
        list(state = state, grid = fit$lambda, curve = fit$variability, penalty = fit$opt.lambda)
        """,
        x=table.to_numpy(),
    )

    fit = like_huge(wb.StARS(replicates=2, grid=theirs["grid"], random_state=theirs["state"])).fit(
        table
    )

    assert fit.tuning.values == pytest.approx(theirs["curve"], abs=1e-12)
    assert fit.penalty == theirs["penalty"]


@pytest.mark.needs_r("qgraph", "glasso")
def test_thresholded_ebic_is_qgraphs():
    model, table = wb.GraphicalLasso(wb.EBIC(threshold=True)), chain_table(200, 8)
    fit = model.fit(table)

    assert 0 < fit.edge_count < np.count_nonzero(np.triu(fit.uncut_precision, 1))
    assert_agrees(model, table, backends=["qgraph", "glasso"])
    uncut = fit.replaced(precision=fit.uncut_precision)
    assert wb.crosscheck(uncut, backends="glasso").verdict == "disagree"
    with pytest.raises(wb.InputError, match="GraphicalLasso alone"):
        wb.NeighborhoodSelection(wb.EBIC(threshold=True)).fit(table)


@pytest.mark.needs_r("qgraph", "glasso")
def test_an_edge_that_rounding_admits_at_a_small_largest_penalty_is_explained():
    # qgraph counts an edge of size 1e-17 at the top of its grid on one of these subsamples.
    rows = np.random.default_rng(0).normal(size=(30, 2))
    report = wb.crosscheck(wb.Stability(replicates=32).fit(rows, seed=1))
    assert report.verdict == "explained", report
