"""What is timed: every method of the catalogue, and a fixed list of calls."""

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from benchmarks.catalogue.tables import SIZES
from benchmarks.catalogue.timing import Command, Python
from workbench.core.catalogue import estimators


class Row(NamedTuple):
    """`table` is a name for `table_named`. A `huge` row is left out of a quick run."""

    name: str
    table: str
    call: Python | Command
    peers: Mapping[str, Python | Command] = {}
    command: Command | None = None
    huge: bool = False


# A value for each field without a default: in Python, and on the command line.
_REQUIRED = {
    "penalty": ("0.15", ("--penalty", "0.15")),
    "graph": ("chain", ("--graph", "chain.csv")),
    "first": ("columns[:2]", ("--first", "v0,v1")),
    "response": ("'v0'", ("--response", "v0")),
    "classes": ("groups", ()),
}
_CLASSIFIERS = "load('sklearn.discriminant_analysis')"
_SCIKIT_LEARN = {
    "sample-covariance": "load('sklearn.covariance').empirical_covariance(table)",
    "ledoit-wolf": "load('sklearn.covariance').ledoit_wolf(table)",
    "oas": "load('sklearn.covariance').oas(table)",
    "pca": "load('sklearn.decomposition').PCA().fit(table)",
    "linear-discriminant": f"{_CLASSIFIERS}.LinearDiscriminantAnalysis().fit(table, groups)",
    "quadratic-discriminant": f"{_CLASSIFIERS}.QuadraticDiscriminantAnalysis().fit(table, groups)",
}
_CORRELATION = "np.corrcoef(table.T)"
# These have no rule like the default one, so they race at a given penalty.
_LASSOS = {
    "scikit-learn": Python(f"load('sklearn.covariance').graphical_lasso({_CORRELATION}, 0.2)"),
    "skglm": Python(
        f"load('skglm.covariance').GraphicalLasso(0.2, tol=1e-4).fit({_CORRELATION}, "
        "mode='precomputed')"
    ),
    "GGLasso": Python(
        f"load('gglasso.solver.single_admm_solver').block_SGL({_CORRELATION}, 0.2, "
        "np.eye(len(columns)))"
    ),
    "glasso": Python("in_r('glasso::glasso(cor(x), 0.2, penalize.diagonal = FALSE)', table)"),
}


def _fit(name: str, *settings: str, data: str = "table", backend: str = "native") -> Python:
    """The warm-up is the same call, with short chains and few replicates."""
    fields = {field.name for field in dataclasses.fields(_CLASSES[name])}
    fields -= {setting.partition("=")[0] for setting in settings}
    short = [f"{field}=8" for field in ("draws", "replicates", "permutations") if field in fields]
    calls = (
        f"wb.{name}({', '.join(given)}).fit({data}, seed=1, backend={backend!r})"
        for given in (settings, [*settings, *short])
    )
    return Python(*calls)


def _rworkbench(*words: str) -> Command:
    return Command(("python", "-m", "workbench", "fit", *words))


_CLASSES = {estimator.__name__: estimator for estimator in estimators().values()}


def catalogue_rows(sizes: list[str]) -> Iterator[Row]:
    for table in (table for size in sizes for table in SIZES[size]):
        yield Row("graphical-lasso at 0.2", table, _fit("GraphicalLasso", "0.2"), _LASSOS)
        yield from method_rows(table)


def method_rows(table: str) -> Iterator[Row]:
    """Each method at its defaults."""
    for method, estimator in estimators().items():
        fields = dataclasses.fields(estimator)
        required = [field.name for field in fields if field.default is field.default_factory]
        settings = [f"{name}={_REQUIRED[name][0]}" for name in required]
        options = [word for name in required for word in _REQUIRED[name][1]]
        # The bootstrap's is a property, which follows the estimator inside it.
        joins_groups = estimator.joins_groups is True
        data = "wb.Grouped(table, groups)" if joins_groups else "table"
        calls = {
            backend: _fit(estimator.__name__, *settings, data=data, backend=backend)
            for backend in estimator.backends()
        }
        if method in _SCIKIT_LEARN:
            calls["scikit-learn"] = Python(_SCIKIT_LEARN[method])
        grouped = joins_groups or "classes" in required
        source = ("grouped.csv", "--groups", "group") if grouped else ("table.csv",)
        command = _rworkbench(*source, "--method", method, "--seed", "1", *options)
        yield Row(method, table, calls.pop("native"), calls, command)


def listed_rows(colon: Path | None) -> Iterator[Row]:
    """Common calls, and those that have been slow."""
    lasso, factors = _fit("GraphicalLasso"), "factor 300x200"
    for items in (12, 25):
        part = f"table.iloc[:, :{items}]"
        qgraph = {"qgraph": Python(f"in_r('qgraph::EBICglasso(cor(x), nrow(x))', {part})")}
        yield Row(
            f"GraphicalLasso(), {items} items", "bfi", _fit("GraphicalLasso", data=part), qgraph
        )
    retuned = _fit("Bootstrap", "wb.GraphicalLasso()", "retune=True", "replicates=50")
    yield Row("Bootstrap(retune=True), 50 resamples", "bfi", retuned)
    for table in ("scored stocks", "factor 500x1000"):
        yield Row("GraphicalLasso()", table, lasso)
    yield Row("CrossValidation()", factors, _fit("GraphicalLasso", "wb.CrossValidation()"))
    plain = {"the lasso": _fit("GraphicalLasso", "0.2")}
    yield Row("PenalizedPrecision(0.2)", factors, _fit("PenalizedPrecision", "0.2"), plain)
    for name in ("PenalizedPrecision", "PenalizedCovariance", "BandedPosterior", "BetaMixture"):
        yield Row(f"{name}()", factors, _fit(name))
    polychoric = "wb.Observations(table, correlation='polychoric').correlation"
    yield Row("polychoric correlations", "ordinal 300x200", Python(polychoric))
    yield Row("GraphPosterior()", "genes", _fit("GraphPosterior"))
    yield Row("SpikeSlabPrecision()", "factor 300x30", _fit("SpikeSlabPrecision"))

    fit = _rworkbench("table.csv", "--penalty", "0.2")
    rscript = Command(("Rscript", "-e", "x <- glasso::glasso(cor(read.csv('table.csv')), 0.2)"))
    pandas = Command(("python", "-c", "import pandas; pandas.read_csv('table.csv')"))
    yield Row("rworkbench fit", "marks", fit, {"Rscript": rscript})
    yield Row("rworkbench fit, 98 MB", "chain 100000x50", fit, {"pandas": pandas}, huge=True)
    if colon is not None:
        exported = _rworkbench("table.csv", "--penalty", "0.85", "--out", "out")
        alone = {"without --out": Command(exported.words[:-2])}
        yield Row("rworkbench fit --out", str(colon), exported, alone)

    # The product is formed in strips, since all of it would not fit.
    strips = "x[:, j : j + 500].T @ x[:, : j + 500] for j in range(0, x.shape[1], 500)"
    product = {"X'X": Python(f"(lambda x: sum(map(len, ({strips}))))(table.to_numpy())")}
    for name, p in (
        ("GraphicalLasso", 10_000),
        ("GraphicalLasso", 30_000),
        ("GraphicalLasso", 100_000),
        ("NeighborhoodSelection", 20_000),
    ):
        yield Row(f"{name}(0.3)", f"chain 500x{p}", _fit(name, "0.3"), product, huge=True)
