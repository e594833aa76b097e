import dataclasses
import json

import numpy as np
import pytest
from samples import chain_table, mixed_scales, wide_table

import workbench as wb
from workbench.testing import assert_agrees

TIED = chain_table(80, 4).round(1)
GAPPY = TIED.mask(np.random.default_rng(1).random(TIED.shape) < 0.15)
ITEMS = GAPPY.round().clip(-1, 1)
INDEFINITE = [[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]]


def read(table, **options):
    return wb.Observations(table, **{"missing": "pairwise", **options})


CASES = {
    "pairwise": (read(GAPPY), {"stats"}),
    "known mean": (read(GAPPY, mean=0), {"script"}),
    "kendall": (read(GAPPY, correlation="kendall"), {"stats"}),
    "spearman": (read(GAPPY, correlation="spearman"), {"stats"}),
    "kendall, repaired": (read(wide_table(), correlation="kendall"), {"stats"}),
    "polychoric": (read(ITEMS, correlation="polychoric"), {"psych", "script"}),
    "unequal levels": (read(GAPPY.round(), correlation="polychoric"), {"script"}),
    "empty cells": (
        read(chain_table(14, 4).cumsum(axis=1) > 0, correlation="polychoric"),
        {"script"},
    ),
    "duplicates": (read(ITEMS.eval("y = -x1"), correlation="polychoric"), {"psych", "script"}),
    "em": (read(mixed_scales(GAPPY + 50), missing="em"), {"script"}),
    "em, known mean": (read(GAPPY, missing="em", mean=0), {"script"}),
    "em on scores": (read(GAPPY, missing="em", transform="shrinkage"), {"script"}),
    "given matrix": (wb.Covariance(INDEFINITE, repair=True), {"stats"}),
}


@pytest.mark.needs_r("psych", "Matrix")
@pytest.mark.parametrize("case", CASES)
def test_r_agrees_and_a_one_percent_error_does_not(case):
    data, backends = CASES[case]
    ours = wb.Correlation().fit(data)

    report = assert_agrees(ours, strict=True)

    assert set(report.comparisons) == backends
    shrink = 0.99 + 0.01 * np.eye(data.p)
    for name, value in ours.quantities().items():
        wrong = dataclasses.replace(ours, **{name: value * (0.99 if name == "mean" else shrink)})
        for comparison in report.comparisons.values():
            if not np.array_equal(value, getattr(wrong, name)):
                assert wb.compare(wrong, comparison.theirs.fit).verdict == "disagree", name


@pytest.mark.needs_r("huge", "Matrix")
@pytest.mark.parametrize("transform", ["shrinkage", "truncation", "skeptic"])
def test_transforms_match_huge(transform, each_r):
    data = wb.Observations(wide_table(8, 12).round(1), transform=transform)

    assert_agrees(wb.Correlation(), data, backends="huge", strict=True)


@pytest.mark.needs_r("stats")
@pytest.mark.parametrize("kind", ["kendall", "spearman"])
@pytest.mark.parametrize("table", [TIED, GAPPY, TIED[["x1"]]], ids=["ties", "gaps", "p=1"])
def test_plain_rank_correlations_match_cor(kind, table):
    assert_agrees(wb.RankCorrelation(kind), read(table), strict=True)


@pytest.mark.needs_r("huge")
@pytest.mark.parametrize(
    ("table", "causes"),
    [
        (chain_table(), {"1.3.5": None, "1.5": None}),
        (TIED, {"1.3.5": "first one's standard deviation", "1.5": None}),
        (GAPPY, {"1.3.5": "ranks missing cells above", "1.5": "counts missing cells in n"}),
    ],
    ids=["plain", "ties", "gaps"],
)
def test_huges_normal_scores_agree_or_are_explained(table, causes, each_r):
    report = assert_agrees(wb.NormalScores("truncation"), read(table))

    found = report["huge"]
    cause = causes[found.theirs.provenance.versions["huge"]]
    assert report["script"].agrees
    assert found.agrees if cause is None else cause in found.cause.name


@pytest.mark.needs_r("huge")
def test_wrong_native_scores_are_never_explained():
    ours = wb.NormalScores().fit(TIED)

    assert wb.crosscheck(dataclasses.replace(ours, scores=1.01 * ours.scores)).verdict == "disagree"


@pytest.mark.needs_r("psych")
def test_one_careless_answer_makes_psych_miss_the_maximum():
    latent = wb.CovarianceDesign([[1, 0.97], [0.97, 1]]).sample(2000, seed=1).values
    answers = np.vstack([np.digitize(latent, [-1.5, -0.5, 0.5, 1.5]), [0, 4]])

    report = wb.crosscheck(wb.Correlation(), wb.Observations(answers, correlation="polychoric"))

    assert report["script"].agrees
    assert report["psych"].cause.name == "psych misses the maximum of the likelihood"


@pytest.mark.needs_r("psych")
def test_a_staircase_table_has_its_maximum_at_the_bound():
    table = np.repeat([[0, 0], [0, 1], [1, 1], [2, 1], [2, 2]], [5, 9, 12, 8, 6], axis=0)

    report = assert_agrees(wb.Correlation(), wb.Observations(table, correlation="polychoric"))

    assert report["script"].agrees
    assert report["script"].ours.fit.correlation[0, 1] == 0.9999
    assert "plateau" in report["psych"].cause.name


def test_methods_with_their_own_ranks_refuse_the_inputs_options():
    with pytest.raises(wb.InputError, match="its own setting"):
        wb.RankCorrelation().fit(read(TIED, correlation="kendall"))


@pytest.mark.needs_r("huge")
@pytest.mark.parametrize(
    "options",
    [
        ("--method", "correlation", "--missing", "em"),
        ("--method", "rank-correlation", "--kind", "kendall", "--missing", "pairwise"),
        ("--method", "normal-scores", "--missing", "pairwise"),
    ],
    ids=lambda options: options[1],
)
def test_the_command_line_reaches_each_method(options, cli, tmp_path):
    GAPPY.to_csv(tmp_path / "table.csv", index=False)

    fitted, *_ = cli("fit", tmp_path / "table.csv", *options, "--out", tmp_path / "fit")
    checked, output, _ = cli("check", tmp_path / "table.csv", *options, "--json")

    assert (fitted, checked) == (0, 0)
    assert json.loads(output)["verdict"] in ("agree", "explained")
    assert (tmp_path / "fit" / "plot.png").exists()


def survey():
    table = chain_table(300, 5)
    table = table.assign(x1=table.x1 > 0.5, x3=np.digitize(table.x3, [-1, 0, 1]), x4=table.x4 > 0)
    return table.astype(float)


@pytest.mark.needs_r
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_each_pair_gets_its_own_kind_of_correlation(gaps):
    table = survey().mask(np.random.default_rng(1).random((300, 5)) < gaps)
    data = wb.Observations(table, correlation="auto", missing="pairwise")

    assert data.ordinal.tolist() == [True, False, True, True, False]
    assert_agrees(wb.Correlation(), data, strict=True)


@pytest.mark.needs_r("qgraph")
def test_automatic_correlations_are_those_of_cor_auto():
    theirs = wb.run_r("qgraph::cor_auto(x, verbose = FALSE)", x=survey())
    ours = wb.Observations(survey(), correlation="auto").correlation
    np.testing.assert_allclose(ours, np.asarray(theirs), atol=1e-5)


def test_a_resample_keeps_the_kinds_of_its_columns():
    table = survey().assign(x2=np.arange(300) % 8)
    data = wb.Observations(table, correlation="auto")
    assert data.take(np.flatnonzero(table.x2 < 7)).ordinal.tolist() == data.ordinal.tolist()
    assert wb.Observations(table[["x2", "x5"]], correlation="auto").has_plain_rows
