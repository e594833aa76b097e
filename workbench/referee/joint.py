"""Optimality of several groups' precision matrices under the fused or the group penalty."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from workbench.arrays import Array, Mask, Matrix, Vector
from workbench.referee.audit import Audit, Scoring, audits
from workbench.referee.criteria import (
    chance_level,
    gaussian_loss,
    held_out_moments,
    largest_product,
    penalty_units,
    saturated_deviance,
    shared_tails,
)
from workbench.referee.defaults import declare_defaults
from workbench.referee.derived import (
    audit_display,
    audit_graph,
    audit_other_graph,
    audit_table,
)
from workbench.referee.glasso import CRITERION, judge_precision, precision_and_graph
from workbench.referee.inputs import audit_input
from workbench.referee.ruling import Ruling
from workbench.referee.sample import Sample, group_samples, inverted, unit_diagonal
from workbench.referee.searches import audit_later_grid

# Entries that were equal on the penalty's scale differ by this share after a change of units.
_TIED = 1e-12

declare_defaults(
    "JointGraphicalLasso",
    penalty="Automatic(grid_size=20, grid_ratio=0.05)",
    similarity="Automatic(grid_size=6)",
    kind="fused",
    weights="equal",
)


def judge_joint(
    model: Any, samples: Sequence[Sample], precisions: Array, tol: float, *, diagonal: bool = True
) -> Ruling:
    """The residual is the least change in the correlations that would make the fit optimal.

    Without `diagonal`, the fused penalty leaves the diagonal out, as GGLasso's does.
    """
    for sample, precision in zip(samples, precisions, strict=True):
        if (alone := judge_precision(sample.covariance, precision, 0 * sample.units, tol)).remark:
            return alone
    weights, units = _weights(model, samples), _units(model, samples)
    covariances = np.array([sample.covariance for sample in samples]) / units
    matrices, (i, j) = precisions * units, np.triu_indices(samples[0].p)
    # From here on there is a row for each group, and a column for each entry.
    x, lasso = matrices[:, i, j], model.penalty * (i != j)
    slopes = weights[:, None] * (covariances - [inverted(each) for each in matrices])[:, i, j]
    sizes = weights[:, None] * np.sqrt(covariances[:, i, i] * covariances[:, j, j])
    if model.kind == "fused":
        joint = model.similarity * ((i != j) | diagonal)
        residual = _fused_residual(x, slopes, sizes, lasso, joint)
        spread = sum(np.abs(x - row).sum(axis=0) for row in x) / 2
    else:
        joint = model.similarity * (i != j)
        residual = _group_residual(x, slopes, sizes, lasso, joint)
        spread = np.linalg.norm(x, axis=0)
    losses = (covariances * matrices).sum(axis=(1, 2)) - np.linalg.slogdet(matrices)[1]
    objective = weights @ losses + (1 + (i != j)) @ (lasso * np.abs(x).sum(axis=0) + joint * spread)
    return Ruling(CRITERION, residual, tol, {"objective": float(objective)})


def _weights(model: Any, samples: Sequence[Sample]) -> Vector:
    sizes = np.array([sample.size for sample in samples])
    return sizes / sizes.sum() if model.weights == "sample-size" else np.ones(len(sizes))


def _units(model: Any, samples: Sequence[Sample]) -> Array:
    return np.array([sample.units ** bool(model.standardize) for sample in samples])


def _tied(x: Matrix, g: int) -> Mask:
    return np.asarray(np.abs(x - x[g]) <= _TIED * np.maximum(np.abs(x), np.abs(x[g])))


def _fused_residual(
    x: Matrix, slopes: Matrix, sizes: Matrix, lasso: Vector, joint: Vector
) -> float:
    """The fastest descent from moving some of a set of tied entries up or down together.

    The best set of each size holds those that gain most, once each is charged for the residual
    found so far. So the search is repeated until that stops growing.
    """
    worst = 0.0
    while True:
        found = worst
        for way, g in ((way, g) for way in (1, -1) for g in range(len(x))):
            tied = _tied(x, g)
            apart = joint * np.sum(np.sign(x[g] - x) * ~tied, axis=0)
            costs = way * (slopes + apart) + lasso * np.where(x[g] == 0, 1, way * np.sign(x[g]))
            charged = costs + worst * sizes
            moved = tied & (charged <= charged[g])
            cut = joint * moved.sum(axis=0) * (tied & ~moved).sum(axis=0)
            gains = -(np.sum(costs * moved, axis=0) + cut) / np.sum(sizes * moved, axis=0)
            found = float(np.max(gains, initial=found))
        if not found > worst:
            return found
        worst = found


def _group_residual(
    x: Matrix, slopes: Matrix, sizes: Matrix, lasso: Vector, joint: Vector
) -> float:
    norms = np.linalg.norm(x, axis=0)
    pulled = slopes + lasso * np.sign(x) + joint * x / np.where(norms > 0, norms, 1)
    excess = np.maximum(np.abs(pulled) - lasso * (x == 0), 0)
    worst = float(np.max((excess / sizes)[:, norms > 0], initial=0.0))
    # Where all groups have a zero, the excesses must fit in a ball.
    outside = (norms == 0) & (np.linalg.norm(excess, axis=0) > joint)
    excess, sizes, joint = excess[:, outside], sizes[:, outside], joint[outside]
    low, high = 0.0, float(np.max(excess / sizes, initial=0.0))
    for _ in range(60):
        left = np.linalg.norm(np.maximum(excess - (middle := (low + high) / 2) * sizes, 0), axis=0)
        low, high = (middle, high) if (left > joint).any() else (low, middle)
    return max(worst, high)


@audits("JointGraphicalLasso")
def _joint(audit: Audit) -> None:
    fit = audit.fit
    samples = list(group_samples(fit.data).values())
    audit.require("fits", samples, "do not hold the rows that bear their labels")
    if audit.flaws:
        return
    audit.expect("fits", list(map(str, fit.data.samples)), found=list(map(str, fit)))
    for name in ("penalty", "similarity"):
        audit.expect(name, audit.setting(name))
    precisions = audit.solved("precisions")
    for label, sample, precision in zip(fit, samples, precisions, strict=True):
        part = Audit(fit[label], sample, audit.solver_of, (audit_input, _part, audit_display))
        part.expect("precision", precision, 0)
        part.expect("penalty", fit.penalty)
        audit.flaws += [f"in group {label!r}, {flaw}" for flaw in part.run().flaws]
    if audit.flaws:
        return
    each = {f"in {label}": fit[label].partial_correlation for label in fit}
    values = {"mean_partial_correlation": np.mean(list(each.values()), axis=0), **each}
    present = precisions != 0
    audit_graph(audit, "conditional", present.any(axis=0), **values)
    audit_other_graph(audit, "shared", fit.shared, shared := present.all(axis=0), **values)
    audit.expect("facts", int(np.triu(shared, 1).sum()), found=fit.facts()["shared edges"])
    for place, (label, partial) in enumerate(zip(fit, each.values(), strict=True)):
        own = present[place] & ~shared & _beyond_chance(samples, precisions, place)
        audit_other_graph(
            audit, "differing", fit.differing[label], own, partial_correlation=partial
        )
    rows, tables = [(label, name) for label in fit for name in samples[0].names], fit.tables()
    audit_table(audit, "to_frame", fit.to_frame(), precisions, rows, samples[0].names)
    for name in ("precision", "covariance", "partial_correlation"):
        due = [getattr(fit[label], name) for label in fit]
        audit_table(audit, "tables", tables[name], due, rows, samples[0].names)
    audit.expect("quantities", precisions, 0, found=fit.quantities()["precisions"])
    audit.scoring = _scoring(audit, samples)
    if fit.tuning is not None:
        ceiling = _chance_penalty(audit.model, samples, None)
        audit_later_grid(audit, "similarity", audit.scoring.largest or 1.0, ceiling)


def _beyond_chance(samples: list[Sample], precisions: Array, place: int) -> Mask:
    """Where one group's residuals correlate otherwise than the rest's, by Fisher's test."""
    common = np.sum(precisions * [sample.units for sample in samples], axis=0)
    gap, variance, p = 0.0, 0.0, samples[0].p
    for sign, side in ((1, [samples[place]]), (-1, samples[:place] + samples[place + 1 :])):
        scatter = sum(sample.size * sample.correlation for sample in side)
        residual = unit_diagonal(common @ scatter @ common) * (1 - np.eye(p))
        gap += sign * np.arctanh(residual.clip(-1 + 1e-12, 1 - 1e-12))
        rows = sum(sample.size - 1 for sample in side) - 2
        variance += max(shared_tails(sample) for sample in side) ** 1.25 / max(rows, 1)
    chance = 2 * scipy.stats.norm.sf(np.abs(gap) / math.sqrt(variance))
    return np.asarray(chance < 0.1 / max(p * (p - 1), 1))


def _part(audit: Audit) -> None:
    precision_and_graph(audit)


def _chance_penalty(model: Any, samples: list[Sample], similarity: float | None) -> float:
    """Where the penalty's default grid starts at this similarity; with None, the similarity's."""
    count = len(samples)
    levels = [chance_level(sample, penalty_units(model, sample), 1 / count) for sample in samples]
    alone = float(np.max(weighted := _weights(model, samples) * levels))
    if model.kind == "group":
        return alone / 2 if similarity is None else alone - min(similarity, alone / 2)
    if similarity is None:
        return math.inf
    return max(alone - (count - 1) * similarity, math.hypot(*weighted) / count)


def _scoring(audit: Audit, samples: list[Sample]) -> Scoring:
    model, pooled, codes = audit.model, audit.sample, audit.fit.data.codes
    units = _units(model, samples)

    def deviance(fit: Any, _: Sample) -> float:
        parts = zip(fit.fits.values(), samples, strict=True)
        return sum(s.size * gaussian_loss(part, s, s.correlation) for part, s in parts)

    def parameters(fit: Any) -> int:
        x = (fit.precisions * units)[:, *np.triu_indices(pooled.p, 1)]
        if model.kind == "group" or not fit.similarity:
            return int(np.count_nonzero(x))
        return sum(int(np.sum((x[g] != 0) & ~_tied(x, g)[:g].any(axis=0))) for g in range(len(x)))

    def loss(fit: Any, test: Mask) -> float:
        total = 0.0
        for code, part in enumerate(fit.fits.values()):
            if (held := test & (codes == code)).any():
                training = pooled.take(np.flatnonzero(~test & (codes == code)), part.data)
                moments = held_out_moments(pooled, training, held)
                total += held.sum() * gaussian_loss(part, training, moments)
        return float(total / test.sum())

    def ceiling(fixed: Any) -> float:
        other = fixed.get("similarity", model.similarity)
        return _chance_penalty(model, samples, None if isinstance(model.penalty, float) else other)

    largest = [largest_product(sample, penalty_units(model, sample)) for sample in samples]
    top = float(np.max(_weights(model, samples) * largest))
    return Scoring(
        deviance,
        parameters,
        2 * math.log(pooled.p),
        largest=top,
        ceiling=ceiling,
        grouped_loss=loss,
        least_deviance=lambda _: sum(map(saturated_deviance, samples)),
    )
