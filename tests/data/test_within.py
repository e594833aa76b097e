"""Rows that are not independent: `within=` and `covariates=`."""

import pickle

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.testing import assert_agrees


def diary(seed=0, persons=30, days=4, p=4, chain=0.0):
    rng = np.random.default_rng(seed)
    n = persons * days
    rows = rng.normal(size=(n, p))
    rows[:, 1:] += chain * rows[:, :-1]
    mood, weather = rng.normal(size=n), rng.choice(["sun", "rain", "snow"], n)
    rows += np.repeat(2 * rng.normal(size=(persons, p)), days, axis=0) + mood[:, None]
    table = pd.DataFrame(rows).add_prefix("x")
    return table.assign(person=np.repeat(np.arange(persons), days), mood=mood, weather=weather)


def adjusted(table, **options):
    return wb.Observations(table, within="person", covariates=["mood", "weather"], **options)


@pytest.mark.needs_r
def test_a_test_of_a_pair_is_that_of_rs_regression_with_the_persons_in_it():
    table = diary(chain=0.3, p=2).drop(index=[3, 8, 9])
    code = "coef(summary(lm(x0 ~ x1 + mood + weather + factor(person), d)))['x1', 4]"
    data = adjusted(table)

    assert data.effective_n == 117 - 30 - 3 + 1
    assert_agrees(wb.ConditionalIndependenceTest().fit(data).p_value[0, 1], wb.run_r(code, d=table))


def test_persons_means_make_no_edges_and_leave_the_variances_their_size():
    tables = [diary(seed, 40, 2, 6) for seed in range(30, 36)]
    fits = [wb.GraphicalLasso().fit(adjusted(table)) for table in tables]

    assert sum(fit.edge_count for fit in fits) <= 4
    assert np.mean([fit.data.scale**2 for fit in fits]) == pytest.approx(1, abs=0.12)
    assert wb.GraphicalLasso().fit(diary(1, 40, 50, 6).filter(like="x")).edge_count >= 10


def test_resamples_and_folds_take_whole_persons():
    data = adjusted(diary())
    ((rows, _), _) = wb.Bootstrap(replicates=2).tasks(data, 1)
    folds = wb.CrossValidation().fold_of_rows(data, 1)

    assert (rows.reshape(30, 4) // 4 == rows[::4, None] // 4).all()
    assert data.take(rows).effective_n == data.effective_n
    assert (folds.reshape(30, 4) == folds[::4, None]).all()
    assert pickle.loads(pickle.dumps(data)).case_count == 30


@pytest.mark.needs_r("glasso", "qgraph")
@pytest.mark.parametrize(
    "model",
    [
        wb.GraphicalLasso(wb.CrossValidation(3, grid_size=4)),
        wb.GraphicalLasso(wb.StARS(replicates=3, grid_size=3)),
        wb.Bootstrap(wb.GraphicalLasso(0.1), replicates=3),
        wb.Stability(wb.GraphicalLasso(0.1), replicates=3),
        wb.NetworkComparison(wb.GraphicalLasso(0.1), permutations=3),
    ],
    ids=repr,
)
def test_r_and_the_referee_follow(model):
    table = diary(chain=0.6)
    table.iloc[5, 1] = table.loc[7, "mood"] = np.nan
    options = {"within": "person", "covariates": ["mood", "weather"], "missing": "pairwise"}
    grouped = model.joins_groups and wb.Grouped(table, table.person.to_numpy() % 2, **options)

    assert_agrees(model, grouped or wb.Observations(table, **options), seed=1)


def test_the_error_about_a_column_of_persons_points_to_within(cli, tmp_path):
    table = diary(chain=0.8).drop(columns=["weather"])
    table.rename(columns={"person": "id"}).to_csv(path := tmp_path / "diary.csv", index=False)
    with pytest.raises(wb.InputError, match="within='person'"):
        wb.Observations(table)
    assert "--within 'id'" in cli("fit", path)[2]

    status, printed, _ = cli("fit", path, "--within", "id", "--covariate", "mood")
    due = wb.GraphicalLasso().fit(wb.Observations(table, within="person", covariates=["mood"]))
    assert (status, f"{due.penalty:.4g}" in printed) == (0, True)
    assert "the means within 'person'" in wb.methods_paragraph(due)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": "who"}, "names 'who', which is not one column"),
        ({"within": "person", "correlation": "polychoric"}, "leave no levels"),
        ({"within": "person", "mean": 0}, "known mean"),
        ({"within": "person"}, "'age' is constant once the means within 'person'"),
        ({"within": "person", "covariates": ["age", "gap"]}, "row 1 has no value for"),
    ],
)
def test_bad_input_is_named(options, message):
    table = diary().drop(columns="weather").eval("age = 20.5 + person")
    table = table.assign(gap=table.mood.shift()) if "covariates" in options else table
    with pytest.raises(wb.InputError, match=message):
        wb.Observations(table, **options)


PAIRS = [(0, 1), (1, 2)]


@pytest.mark.needs_r("ggm", "glasso", "huge", "corpcor")
@pytest.mark.parametrize(
    "model",
    [
        wb.SchaferStrimmer(),
        wb.LedoitWolf(),
        wb.IndependenceTest(),
        wb.GraphFitTest(PAIRS),
        wb.EdgeTests(),
        wb.Jeffreys(),
        wb.PCA(2),
        wb.CCA([0, 1]),
        wb.PenalizedRegression("x0"),
    ],
    ids=repr,
)
def test_methods_that_count_rows_or_score_them_agree_with_r(model):
    table = diary(persons=12, days=6, chain=0.4).drop(index=[1, 2, 3, 4, 5, 7, 8])
    table[["x0", "x1", "x2", "x3"]] *= np.exp(np.random.default_rng(2).normal(size=(65, 1)) / 2)

    assert_agrees(model, adjusted(table))


def test_unbiased_variances_are_those_of_the_regression():
    table = diary(days=2)
    left = table.filter(like="x") - table.groupby("person").transform(
        "mean", numeric_only=True
    ).filter(like="x")
    data = wb.Observations(table.drop(columns=["mood", "weather"]), within="person")

    fit = wb.SchaferStrimmer(shrink_variances=False).fit(data)

    assert np.diag(fit.covariance) == pytest.approx((left**2).sum() / 30)


def test_persons_with_few_rows_do_not_pass_for_heavy_tails():
    rng = np.random.default_rng(3)
    persons = np.repeat(np.arange(300), rng.choice([1, 1, 2, 6], 300))
    table = pd.DataFrame(rng.normal(size=(len(persons), 8))).add_prefix("x").assign(person=persons)

    fit = wb.GraphicalLasso().fit(wb.Observations(table, within="person"))

    assert fit.tuning.criterion == wb.EBIC.criterion


@pytest.mark.parametrize("model", [wb.Ising(), wb.LinearDiscriminant(["a", "b"] * 60)])
def test_methods_that_need_levels_or_means_name_within(model):
    with pytest.raises(wb.InputError, match="within"):
        model.fit(adjusted(diary()))
