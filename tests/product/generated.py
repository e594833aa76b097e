"""Seeded problems of the kinds that break solvers, and seeded settings for any estimator."""

import dataclasses
import functools
import itertools
import zlib

import numpy as np
from samples import labelled

import workbench as wb
from workbench.core.catalogue import estimators
from workbench.core.sampling.sampler import Sampler
from workbench.data import awkward
from workbench.data.awkward import chain
from workbench.r.examples import EXAMPLES

# Folds, splits and resamples count: R draws the same ones from the same seed.
DETERMINISTIC = {name: kind for name, kind in estimators().items() if not issubclass(kind, Sampler)}
ROUTES = [
    (name, backend) for name, kind in DETERMINISTIC.items() for backend in kind.backends()[1:]
]
ON_GRAPHS = (wb.Bootstrap, wb.Centrality, wb.Stability, wb.NetworkComparison)
ON_ITEMS = ("ising", "discrete-graph-posterior", "discrete-graph-search")
ON_COUNTS = ("count-graph-posterior", "discrete-weibull-regression")
RULES = (
    wb.EBIC(grid_size=6),
    wb.CrossValidation(3, grid_size=4),
    wb.StARS(replicates=4, grid_size=4),
    wb.RIC(replicates=4),
)


def _covariance(rng):
    values = chain(rng)
    return wb.Covariance(np.cov(values.T, bias=True), n=len(values))


def _known_mean(rng):
    return wb.Observations(labelled(chain(rng) + 3), mean=3)


def _gaps(rng):
    values = awkward.with_gaps(rng)
    return wb.Observations(labelled(values), missing=pick(rng, "complete", "pairwise", "em"))


def _ranks(rng):
    values = np.exp(chain(rng))
    if rng.random() < 0.5:
        return wb.Observations(values, transform=pick(rng, "shrinkage", "truncation"))
    return wb.Observations(values, correlation=pick(rng, "kendall", "spearman"))


def _ordinal(rng):
    values = np.digitize(chain(rng, p=3), [-1, 0, 1])
    return wb.Observations(values, correlation=pick(rng, "pearson", "polychoric"))


KINDS = {
    "ordinary": awkward.ordinary,
    "p > n": awkward.wide,
    "near-singular": awkward.nearly_collinear,
    "mixed scales": awkward.on_unlike_scales,
    "duplicate columns": awkward.collinear,
    "disconnected": awkward.in_blocks,
    "p = 1": lambda rng: chain(rng, p=1),
    "p = 2": lambda rng: chain(rng, p=2),
    "covariance": _covariance,
    "known mean": _known_mean,
    "gaps": _gaps,
    "ranks": _ranks,
    "ordinal": _ordinal,
}


def pick(rng, *options):
    return options[rng.integers(len(options))]


def problem(kind, rng):
    made = KINDS[kind](rng)
    return wb.Observations(labelled(made)) if isinstance(made, np.ndarray) else made


def required_settings(estimator, data):
    """A value for each field without a default."""
    known = {
        "penalty": 0.15,
        "graph": list(itertools.pairwise(data.names)),
        "first": data.names[: max(1, data.p // 2)],
        "response": data.names[-1],
        "classes": [row % 2 for row in range(data.n)],
    }
    fields = dataclasses.fields(estimator)
    return {f.name: known[f.name] for f in fields if f.default is f.default_factory}


def plain_model(estimator, data, /, **settings):
    """The defaults, but for a fixed penalty and few replicates."""
    quick = {
        "penalty": None if estimator is wb.Ising else 0.15,
        "similarity": 0.05,
        "rank_penalty": 0.3,
        "replicates": 4 if estimator is wb.Stability else 20,
        "permutations": 3,
    }
    if estimator in ON_GRAPHS:
        quick["estimator"] = wb.GraphicalLasso(0.15)
    fields = {field.name for field in dataclasses.fields(estimator)}
    quick = {name: value for name, value in quick.items() if name in fields}
    return estimator(**required_settings(estimator, data) | quick | settings)


def varied_model(estimator, data, rng):
    """Each setting is drawn, or left at its default."""
    pairs = list(itertools.combinations(data.names, 2))
    rules = [rule for rule in RULES if isinstance(rule, getattr(estimator, "rules", ()))]
    drawn = {
        "penalty": pick(rng, *np.round(10 ** rng.uniform(-2, 0, 6), 3).tolist(), 0.0, *rules),
        "bandwidth": int(rng.integers(data.p)),
        "graph": [pair for pair in pairs if rng.random() < 0.5],
        "zeros": pick(rng, None, pairs[:1]),
        "shape": pick(rng, "lasso", "scad", "mcp", "adaptive"),
        "rule": pick(rng, "or", "and"),
        "floor": 0.05,
        "edge_prior": 0.5,
        "adjust": pick(rng, "none", "bonferroni", "holm"),
        "kind": "kendall" if estimator is wb.RankCorrelation else "truncation",
    }
    if estimator in ON_GRAPHS:
        drawn["estimator"] = pick(rng, wb.GraphicalLasso(0.3), wb.NeighborhoodSelection(0.2))
    elif hasattr(estimator, "is_plain"):
        drawn["estimator"] = pick(rng, wb.SampleCovariance(), wb.LedoitWolf())
    if estimator is wb.JointGraphicalLasso:
        drawn |= {"kind": pick(rng, "fused", "group"), "weights": pick(rng, "equal", "sample-size")}
    if estimator is wb.Ising:
        drawn["penalty"] = pick(rng, None, drawn["penalty"] / 4)
    for second in getattr(estimator, "tuned_fields", ())[1:]:
        drawn[second] = round(10 ** rng.uniform(-1.7, 0.3), 3)
    settings = {}
    for field in dataclasses.fields(estimator):
        if isinstance(field.default, bool) and rng.random() < 0.3:
            settings[field.name] = not field.default
        elif field.name in drawn and (field.name == "penalty" or rng.random() < 0.6):
            settings[field.name] = drawn[field.name]
    # Not every estimator takes every value of these.
    doubtful = iter(["estimator", "bandwidth", "shape", "penalty"])
    while True:
        try:
            return plain_model(estimator, data, **settings)
        except wb.InputError:
            settings.pop(next(doubtful), None)


def suited(estimator, data):
    """Alternate rows become two or three groups, or each column items or counts, if need be."""
    if estimator.method_name() in ON_COUNTS:
        return wb.Observations(labelled(np.floor(np.exp(data.standardized()))))
    if estimator.method_name() in ON_ITEMS and isinstance(data, wb.Observations):
        items = np.where(np.isnan(data.raw), np.nan, data.raw > np.nanmedian(data.raw, axis=0))
        return wb.Observations(labelled(items), missing="complete")
    if estimator.joins_groups is not True or not isinstance(data, wb.Observations):
        return data
    table, options = data.as_typed()
    reading = {name: options[name] for name in ("mean", "missing", "transform", "correlation")}
    count = 3 if estimator is wb.JointGraphicalLasso and data.n > 50 else 2
    return wb.Grouped(table, np.arange(len(table)) % count, **reading)


def case(method, number):
    """Problem `number` of a method: its kind, data and model. The kinds come round in turn."""
    rng = np.random.default_rng([zlib.crc32(method.encode()), number])
    kind = list(KINDS)[number % len(KINDS)]
    data = problem(kind, rng)
    data = suited(DETERMINISTIC[method], data)
    return kind, data, varied_model(DETERMINISTIC[method], data, rng)


@functools.cache
def _real_tables():
    tables = {name: wb.load_example(name) for name in EXAMPLES}
    for name in ("state.x77", "swiss", "longley", "mtcars", "USJudgeRatings"):
        tables[name] = labelled(wb.run_r(f"as.matrix(datasets::{name})"))
    return tables


def real_case(method, number):
    """As `case`, on a few rows and columns of one of R's data sets."""
    rng = np.random.default_rng([zlib.crc32(method.encode()), number, 1])
    source = pick(rng, *_real_tables())
    table = _real_tables()[source].dropna()
    table = table.sample(min(table.shape[1], rng.integers(4, 11)), axis=1, random_state=rng)
    data = wb.Observations(table.sample(min(len(table), 90), random_state=rng), names=table.columns)
    data = suited(DETERMINISTIC[method], data)
    return source, data, varied_model(DETERMINISTIC[method], data, rng)


def answered_case(method, backend, kind="ordinary"):
    """A model and data for which `backend` has an answer: the plainest that it takes."""
    estimator, data = DETERMINISTIC[method], problem(kind, np.random.default_rng(1))
    data = suited(estimator, data)
    if (method, backend) == ("graphical-lasso", "qgraph"):
        return estimator(RULES[0]), data
    if method == "correlation" and backend == "psych":
        data = wb.Observations(
            np.digitize(data.standardized(), [-1, 0, 1]), correlation="polychoric"
        )
    elif method == "correlation" and backend != "stats":
        data = wb.Observations(data.to_frame(), transform="shrinkage")
    settings = {"penalty": 0.0} if (method, backend) == ("penalized-covariance", "ggm") else {}
    if (method, backend) == ("discrete-graph-search", "bdgraph"):
        settings = {"edge_prior": 0.5}
    if method == "banded-cholesky" and backend == "ggm":
        settings = {"bandwidth": 1}
    return plain_model(estimator, data, **settings), suited(estimator, data)
