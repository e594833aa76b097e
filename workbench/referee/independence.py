"""Tests of independence, worked out afresh from the table."""

import math
from typing import Any

import numpy as np
import scipy

from workbench.arrays import Mask, Matrix, Vector
from workbench.referee import settings
from workbench.referee.audit import ROUNDING, Audit, accuracy, audits
from workbench.referee.criteria import mean_inflation, pair_inflation
from workbench.referee.derived import partial_correlations
from workbench.referee.sample import Sample, inverted, unit_diagonal


def tested_sample(audit: Audit) -> None:
    """Tests run on normal scores where the columns' skew would multiply a far tail by e."""
    sample, model = audit.sample, audit.model
    usable = sample.is_plain and sample.p > 1 and sample.known_mean is None
    if getattr(model, "assume_normal", True) or not usable or sample.options["transform"]:
        return
    n, skew = len(sample.rows), np.abs(scipy.stats.skew(sample.rows)).mean() ** 2
    z = scipy.stats.norm.isf(0.05 / (sample.p * (sample.p - 1)))
    if skew >= 18 / n and skew * z**3 >= 6 * math.sqrt(n):
        audit.sample = sample.scored(audit.fit.data)


def heavy_tails(sample: Sample) -> float:
    """The mean inflation of a correlation's variance, or 1 if it is within chance or 10%."""
    if not sample.is_plain:
        return 1.0
    rows, n = sample.evened
    p, found = sample.p, mean_inflation(rows)
    chance = 4 * float(np.sum(sample.correlation**2)) / p * math.sqrt(8 / (n * p * (p - 1)))
    return found if found > 1 + max(0.1, chance) else 1.0


def inflation_of(audit: Audit, weights: Matrix) -> Matrix | None:
    """For each pair of residuals, if the test allows for heavy tails."""
    common = 1.0 if audit.model.assume_normal else heavy_tails(audit.sample)
    residuals = audit.sample.evened[0] @ weights if common > 1 else None
    return None if residuals is None else np.maximum(pair_inflation(residuals), common)


def adjusted_p_values(matrix: Matrix, method: str) -> Matrix:
    upper = np.triu_indices(len(matrix), 1)
    due = np.zeros_like(matrix)
    due[upper] = adjusted_list(matrix[upper], method)
    return due + due.T + np.eye(len(matrix))


def adjusted_list(values: Vector, method: str) -> Vector:
    order = np.argsort(values)
    count, rank = len(values), np.arange(1, len(values) + 1)
    factor: Any = {"none": 1, "bonferroni": count, "holm": count + 1 - rank, "bh": count / rank}
    raised = values[order] * factor.get(method, count / rank * np.sum(1 / rank))
    stepped = np.maximum.accumulate(raised)
    if method in ("bh", "by"):
        stepped = np.minimum.accumulate(raised[::-1])[::-1]
    return np.asarray(np.minimum(stepped, 1)[np.argsort(order)])


def calibrated(
    graph: Mask, sample: Sample, log_ratio: float, *, heavy: bool, moments: bool
) -> float:
    """The chi-squared statistic of a conditional graph, with the corrections that are allowed."""
    m, p, joined = sample.freedom, len(graph), graph * 1.0
    missing, triangles = np.triu(~graph, 1).sum(), np.trace(joined @ joined @ joined) / 6
    factor = m - 1.5 - (math.comb(p, 3) - triangles) / missing
    log_ratio /= heavy_tails(sample) if heavy else 1.0
    order = np.argsort(-joined.sum(axis=0), kind="stable")
    earlier = np.array([joined[node, order[:k]].sum() for k, node in enumerate(order)])
    # Each node's regression on those before it adds the negative logarithm of a beta variable.
    kept, full = (m - earlier) / 2, (m - np.arange(p)) / 2
    gaps = [
        np.sum(scipy.special.polygamma(k, kept) - scipy.special.polygamma(k, full))
        for k in range(3)
    ]
    unjoined = scipy.special.comb(earlier, 2).sum() - triangles
    mean, variance, third = gaps[0] + unjoined / (m - earlier.mean()) ** 2, -gaps[1], gaps[2]
    if not moments or abs(factor * mean - missing) <= 0.05 * math.sqrt(2 * missing):
        return float(factor * log_ratio)
    # A shifted gamma law with these moments, and Wilson and Hilferty's cube root on both sides.
    shape, unit = 4 * variance**3 / third**2, third / (2 * variance)
    cube_root = np.cbrt((log_ratio - mean) / (shape * unit) + 1)
    z = (cube_root - 1 + 1 / (9 * shape)) * 3 * math.sqrt(shape)
    return float(missing * max(1 - 2 / (9 * missing) + z * math.sqrt(2 / (9 * missing)), 0) ** 3)


@audits("IndependenceTest", "ConditionalIndependenceTest")
def _pairs(audit: Audit) -> None:
    sample, model, fit = audit.sample, audit.model, audit.fit
    given = settings.columns(getattr(model, "given", None) or (), sample.names)
    tested, cor = [k for k in range(sample.p) if k not in given], sample.correlation
    if getattr(model, "given", ()) is None:
        weights, count, tol = inverted(cor), sample.p - 2, accuracy(cor)
        due = partial_correlations(weights)
    else:
        weights, count = np.eye(sample.p)[:, tested], len(given)
        weights[given] = -np.linalg.solve(cor[given][:, given], cor[given][:, tested])
        due, tol = unit_diagonal(weights.T @ cor @ weights), accuracy(cor) if given else ROUNDING
    names = audit.expect("tested", [sample.names[k] for k in tested])
    audit.expect("correlation", due, tol)
    df = audit.expect("df", sample.freedom - 1 - count)
    inflation = audit.expect("inflation", inflation_of(audit, weights), 1e3 * tol)
    if audit.flaws:
        return
    spread, r = 1.0 if inflation is None else fit.inflation, fit.correlation - np.eye(len(tested))
    t = audit.expect("statistic", r * np.sqrt(df / (1 - r**2) / spread))
    p_value = 2 * scipy.stats.t.sf(np.abs(t), df)
    for name, matrix in (("", p_value), ("adjusted_", adjusted_p_values(p_value, model.adjust))):
        audit.expect(f"{name}p_value", matrix, 1e-6, matrix + 1e-290)
    table = fit.pairs()
    at = tuple([names.index(name) for name in table[end]] for end in ("source", "target"))
    audit.expect("pairs", math.comb(len(names), 2), found=len({*zip(*at, strict=True)}))
    for name in table.columns[2:]:
        audit.expect("pairs", getattr(fit, name)[at], 0, found=table[name].to_numpy())
    audit.require("pairs", (np.diff(table["correlation"].abs()) <= 0).all(), "are out of order")
    for level in (0.95, 0.8) if df > 1 else ():
        half = scipy.stats.norm.isf((1 - level) / 2) * np.sqrt(spread / (df - 1))
        ends = [np.tanh(np.arctanh(r) + sign * half) for sign in (-1, 1)]
        found = fit.interval() if level == 0.95 else fit.interval(level=level)
        audit.expect("interval", np.where(np.eye(len(r)), 1.0, ends), found=found)


@audits("MutualIndependenceTest", "BlockIndependenceTest", "GraphFitTest")
def _ratio(audit: Audit) -> None:
    sample, model, fit = audit.sample, audit.model, audit.fit
    cor, graph, fitted = sample.correlation, np.zeros((sample.p,) * 2, bool), np.eye(sample.p)
    if hasattr(model, "first"):
        first, second = settings.blocks(model, sample.names)
        cor, side = (
            cor[first + second][:, first + second],
            np.arange(len(first + second)) < len(first),
        )
        fitted = cor * (side == side[:, None])
        graph = (side == side[:, None]) & ~np.eye(len(side), dtype=bool)
    elif hasattr(model, "graph"):
        graph, fitted = (
            settings.graph(model.graph, sample.names),
            audit.solved("fitted") / sample.units,
        )
    if not hasattr(model, "graph"):
        audit.expect("fitted", None)
    log_ratio = np.linalg.slogdet(fitted)[1] - np.linalg.slogdet(cor)[1]
    tol = min(accuracy(cor) + getattr(model, "tol", 0) / np.linalg.eigvalsh(cor)[0], 1e-3)
    audit.expect("deviance", sample.size * log_ratio, tol, sample.size * (len(cor) + log_ratio))
    df = audit.expect("df", int(np.triu(~graph, 1).sum()))
    allowed = {
        "heavy": hasattr(model, "graph") and not model.assume_normal,
        "moments": not model.always_bartlett,
    }
    audit.expect(
        "statistic",
        calibrated(graph, sample, fit.deviance / sample.size, **allowed),
        1e-6,
        df + fit.statistic,
    )
    audit.expect(
        "p_value", float(scipy.stats.chi2.sf(fit.statistic, df)), 1e-6, fit.p_value + 1e-290
    )
    row = [getattr(fit, name) for name in ("statistic", "df", "p_value", "deviance")]
    audit.expect("tables", [row], 0, found=fit.tables()["test"].to_numpy())
