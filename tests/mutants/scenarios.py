"""Questions that users ask, on small tables in unlike units and away from zero."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

import workbench as wb

NAMES = ["e", "b", "f", "a", "d", "c"]
CHAIN = [("e", "b"), ("b", "f"), ("f", "a"), ("a", "d"), ("d", "c"), ("e", "a")]
SHORT_CHAIN = CHAIN[:2]
NODE_GROUPS = {"a": "x", "b": "y", "c": "x", "e": "y", "f": "z"}


class Scenario(NamedTuple):
    """Both parts are made afresh each time, so that a seeded bug is in force as they are built."""

    name: str
    model: Callable[[], object]
    data: Callable[[], object]


def table(n=90, p=6, seed=1):
    values = np.random.default_rng(seed).normal(size=(n, p))
    for column in range(1, p):
        values[:, column] += (0.7, -0.5, 0.3)[column % 3] * values[:, column - 1]
    values = values * (0.5 + np.arange(p) % 4) + 3 + np.arange(p)
    names = NAMES[:p] if p <= len(NAMES) else [f"v{k}" for k in range(p)][::-1]
    return pd.DataFrame(values, [f"r{row}" for row in range(n)][::-1], names)


def gappy():
    rows = table(120, 5)
    return rows.mask(np.random.default_rng(2).random(rows.shape) < 0.15)


def levels():
    rows = table(150, 4).apply(lambda column: pd.qcut(column, [0, 0.15, 0.5, 0.8, 1], labels=False))
    ordered = pd.Categorical.from_codes(rows["b"], ["never", "rarely", "often", "always"], True)
    return rows.assign(b=ordered, f=rows["f"] // 3)


def heavy():
    rows = table(400, 5)
    return (rows - rows.mean()).div(np.sqrt(np.random.default_rng(3).chisquare(6, 400)), axis=0)


def weights():
    sizes = np.random.default_rng(4).uniform(0.02, 0.2, (6, 6))
    return pd.DataFrame(sizes + sizes.T, sorted(NAMES), sorted(NAMES))


def classes():
    return pd.Series(np.array(list("yxz"))[(table()["f"].rank() // 31).astype(int)], table().index)[
        ::-1
    ]


INDEFINITE = [[4, 1.8, -5.4], [1.8, 1, 2.1], [-5.4, 2.1, 9]]
INPUTS = {
    "plain": table,
    "three": functools.partial(table, 40, 3),
    "wide": functools.partial(table, 20, 24),
    "few rows": functools.partial(table, 11, 6),
    "mixed units": lambda: table() * [1, 300, 1, 0.02, 1, 1],
    "heavy": heavy,
    "skewed": lambda: np.exp(table(70) / 2),
    "known mean": lambda: wb.Observations(table(), mean=table().mean().round()[::-1]),
    "covariance": lambda: wb.Covariance(table().cov(), n=90),
    "repaired": lambda: wb.Covariance(np.array(INDEFINITE), n=60, repair=True),
    "complete": lambda: wb.Observations(gappy(), missing="complete"),
    "pairwise": lambda: wb.Observations(gappy(), missing="pairwise"),
    "em": lambda: wb.Observations(gappy(), missing="em"),
    "scores": lambda: wb.Observations(table().round(), transform="shrinkage"),
    "truncated": lambda: wb.Observations(table(), transform="truncation"),
    "kendall": lambda: wb.Observations(gappy().round(), correlation="kendall", missing="pairwise"),
    "spearman": lambda: wb.Observations(gappy().round(), transform="skeptic", missing="pairwise"),
    "wide ranks": lambda: wb.Observations(table(10, 9), correlation="kendall"),
    "polychoric": lambda: wb.Observations(levels(), correlation="polychoric"),
    "mixed kinds": lambda: wb.Observations(
        levels().assign(d=gappy()["e"]), correlation="auto", missing="pairwise"
    ),
    "groups": lambda: wb.Grouped(table().assign(g=classes()), "g"),
    "two groups": lambda: wb.Grouped(table(), table()["c"] < table()["c"].median()),
    "two surveys": lambda: wb.Grouped(levels(), np.arange(150) % 3 > 0, correlation="polychoric"),
    "binary": lambda: (table(200) > table(200).quantile(0.6)) * [1, 1, 1, 3, 1, 1],
    "words": lambda: levels().assign(a=levels()["a"].map(dict(enumerate("zxwy")))),
    "counts": lambda: table(40, 3).abs().round().assign(f=table(40, 3)["f"]),
}
READINGS = [
    name
    for name in INPUTS
    if name not in ("three", "groups", "binary", "words", "counts") and name[:4] != "two "
]

QUESTIONS = {
    "wb.GraphicalLasso(0.1)": [*READINGS, "groups"],
    "wb.GraphicalLasso(wb.Automatic(grid_size=8))": [
        "plain",
        "wide",
        "heavy",
        "few rows",
        "pairwise",
        "polychoric",
        "kendall",
    ],
    "wb.GraphicalLasso(0.3, standardize=False, penalize_diagonal=True)": ["plain"],
    "wb.GraphicalLasso(weights(), zeros=[('b', 'f'), (0, 4)])": ["plain"],
    "wb.GraphicalLasso(wb.EBIC(0.25, grid_size=8), standardize=False)": ["plain"],
    "wb.GraphicalLasso(wb.CrossValidation(4, grid_size=5))": ["plain", "pairwise", "scores"],
    "wb.GraphicalLasso(wb.RandomSplits(3, grid=[0.3, 0.03, 0.1]))": ["plain"],
    "wb.GraphicalLasso(wb.StARS(replicates=4, grid_size=6))": ["plain", "heavy"],
    "wb.GraphicalLasso(wb.EBIC(threshold=True, grid_size=8))": ["plain"],
    "wb.GraphicalLasso(wb.RIC(5))": ["plain"],
    "wb.GraphicalLasso(wb.ChanceLevel(0.1), standardize=False)": ["plain", "skewed"],
    "wb.GraphicalLasso(wb.EdgeCount(4))": ["plain"],
    "wb.MaxDet(0.1, standardize=False)": ["plain"],
    "wb.PenalizedPrecision(0.15)": ["plain"],
    "wb.PenalizedPrecision(0.15, one_step=True)": ["plain"],
    "wb.PenalizedPrecision(0.1, shape='mcp', standardize=False)": ["plain"],
    "wb.PenalizedPrecision(wb.BIC(grid_size=4), shape='adaptive')": ["plain"],
    "wb.JointGraphicalLasso(0.1, 0.05)": ["groups"],
    "wb.JointGraphicalLasso(0.1, 0.2, kind='group', weights='sample-size', standardize=False)": [
        "groups"
    ],
    "wb.JointGraphicalLasso(*[wb.Automatic(grid_size=3)] * 2)": ["two groups"],
    "wb.JointGraphicalLasso(*[wb.Automatic(grid_size=2)] * 2, kind='group')": ["groups"],
    "wb.JointGraphicalLasso(0.1, wb.CrossValidation(3, grid_size=3))": ["two groups"],
    "wb.LatentGraphicalLasso(0.15, 0.2)": ["plain", "wide"],
    "wb.LatentGraphicalLasso(0.5, 0.8, standardize=False)": ["plain"],
    "wb.LatentGraphicalLasso(*[wb.Automatic(grid_size=3, grid_ratio=0.05)] * 2)": ["plain"],
    "wb.Ising()": ["binary"],
    "wb.Ising(0.04, rule='or')": ["binary"],
    "wb.KnownGraph(CHAIN)": ["plain", "few rows"],
    "wb.KnownGraph(SHORT_CHAIN)": ["heavy"],
    "wb.NeighborhoodSelection(0.1, rule='and', standardize=False)": ["plain"],
    "wb.NeighborhoodSelection(wb.EBIC(grid_size=5))": ["plain"],
    "wb.NeighborhoodSelection(wb.CrossValidation(3, grid_size=3), shape='scad')": ["plain"],
    "wb.NeighborhoodSelection(0.05, shape='adaptive')": ["plain"],
    "wb.Tiger()": ["plain"],
    "wb.Tiger(0.1, rule='and')": ["plain"],
    "wb.PenalizedRegression('f', wb.Automatic(grid_size=6))": ["plain", "few rows"],
    "wb.PenalizedRegression(3, wb.CrossValidation(3, grid_size=4), shape='adaptive')": ["plain"],
    "wb.PenalizedRegression('f', 0.2, shape='hard', standardize=False)": ["plain", "scores"],
    "wb.CorrelationThreshold()": ["plain"],
    "wb.Correlation()": ["em", "kendall", "repaired"],
    "wb.RankCorrelation('kendall')": ["pairwise"],
    "wb.NormalScores()": ["pairwise"],
    "wb.SampleCovariance()": ["plain", "known mean", "complete"],
    "wb.LedoitWolf()": ["plain", "mixed units"],
    "wb.OAS(large_p=False)": ["plain"],
    "wb.SchaferStrimmer()": ["plain", "mixed units"],
    "wb.Stein()": ["plain", "mixed units"],
    "wb.NonlinearShrinkage()": ["plain", "wide"],
    "wb.Banding(wb.RandomSplits(5))": ["plain"],
    "wb.Tapering(3, standardize=False, floor=0.5)": ["plain"],
    "wb.Thresholding(wb.RandomSplits(5, grid_size=10), soft=True)": ["plain"],
    "wb.Thresholding(0.3, floor=0.05)": ["wide"],
    "wb.PenalizedLeastSquares(wb.CrossValidation(3, grid_size=8), shape='scad')": ["plain"],
    "wb.PenalizedCovariance(0.2, shape='mcp', ridge=0.1, multiplier=0.5, zeros=[('e', 'b')])": [
        "three"
    ],
    "wb.PenalizedCovariance(wb.BIC(grid_size=3), standardize=False)": ["three"],
    "wb.BandedCholesky()": ["plain"],
    "wb.LassoCholesky(wb.BIC(grid_size=4), standardize=False)": ["plain"],
    "wb.CholeskyDecomposition(estimator=wb.OAS())": ["plain"],
    "wb.PCA(3, standardize=True)": ["plain", "scores"],
    "wb.PCA(estimator=wb.LedoitWolf())": ["plain"],
    "wb.CCA(['a', 'e'])": ["plain"],
    "wb.LinearDiscriminant(classes(), unbiased=True)": ["plain"],
    "wb.QuadraticDiscriminant(classes(), priors={'z': 0.2, 'x': 0.5, 'y': 0.3})": ["plain"],
    "wb.IndependenceTest()": ["plain", "heavy", "skewed"],
    "wb.ConditionalIndependenceTest(adjust='bh')": ["plain", "heavy"],
    "wb.ConditionalIndependenceTest(['f'], adjust='bonferroni')": ["known mean"],
    "wb.MutualIndependenceTest()": ["plain", "few rows"],
    "wb.BlockIndependenceTest(['a', 'e'], ['b', 'c'])": ["plain"],
    "wb.GraphFitTest(CHAIN)": ["plain", "few rows"],
    "wb.GraphFitTest(SHORT_CHAIN)": ["heavy"],
    "wb.Bootstrap(wb.GraphicalLasso(wb.EBIC(grid_size=4)), replicates=12, level=0.8)": ["plain"],
    "wb.StepwiseGraph()": ["plain"],
    "wb.StepwiseGraph(0.25, start='empty')": ["pairwise"],
    "wb.Centrality(groups=NODE_GROUPS)": ["plain"],
    "wb.Centrality(wb.Bootstrap(wb.GraphicalLasso(0.2), replicates=12), level=0.8)": ["plain"],
    "wb.Centrality(wb.GWishartPosterior(SHORT_CHAIN, draws=400))": ["three"],
    "wb.Stability(wb.GraphicalLasso(0.1), replicates=14, level=0.5, groups=NODE_GROUPS)": ["plain"],
    "wb.NetworkComparison(wb.GraphicalLasso(0.1), permutations=7)": ["two groups", "two surveys"],
    "wb.NetworkComparison(wb.GraphicalLasso(0.2), permutations=7, paired=True, adjust='bh')": [
        "two groups"
    ],
    "wb.EdgeTests()": ["plain", "heavy"],
    "wb.EdgeTests(wb.GraphicalLasso(0.1), adjust='by', alpha=0.2)": ["plain"],
    "wb.Jeffreys()": ["three"],
    "wb.ZeroMeanWishart()": ["three"],
    "wb.NormalWishart(df=7, scale=2, prior_mean=[1, 2, 3], prior_count=4)": ["three"],
    "wb.BandedPosterior(1, tol=0.02)": ["three"],
    "wb.ThresholdedPosterior(0.3, shape='lasso', tol=0.02)": ["three"],
    "wb.GInverseWishart(SHORT_CHAIN, tol=0.02)": ["three"],
    "wb.ShrinkageInverseWishart(tol=0.02)": ["three"],
    "wb.SpikeSlabPrecision(tol=0.02)": ["three"],
    "wb.SpikeSlabCovariance(tol=0.02)": ["three"],
    "wb.BetaMixture(tol=0.02)": ["three"],
    "wb.ScreenedBetaMixture(tol=0.02)": ["three"],
    "wb.ScreenedBetaMixture(screen=0.4, tol=0.02)": ["three"],
    "wb.GWishartPosterior(SHORT_CHAIN, scale=np.eye(3) * 4)": ["three"],
    "wb.GraphPosterior()": ["three"],
    "wb.GraphPosterior(0.4, algorithm='mcmc')": ["three"],
    "wb.PseudoLikelihoodGraph()": ["three"],
    "wb.StudentGraphPosterior(tol=0.02)": ["three"],
    "wb.DiscreteGraphPosterior()": ["words"],
    "wb.DiscreteGraphSearch(rule='and', prior_count=1)": ["words"],
    "wb.CountGraphPosterior(covariates='f', tol=0.02)": ["counts"],
    "wb.DiscreteWeibullRegression('b', tol=0.02)": ["counts"],
}


def scenarios():
    return [
        Scenario(f"{call} on {name}", functools.partial(eval, call, globals()), INPUTS[name])
        for call, names in QUESTIONS.items()
        for name in names
    ]
