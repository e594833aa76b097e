"""Whether summaries of resamples, and tests of edges, follow from what they rest on."""

import math

import numpy as np
import scipy

from workbench.arrays import Array, Matrix, Sparse, Vector
from workbench.referee.audit import Audit, accuracy, audits
from workbench.referee.derived import audit_graph, partial_correlations
from workbench.referee.draws import Stream
from workbench.referee.independence import adjusted_p_values, inflation_of
from workbench.referee.sample import group_samples, inverted

# R refits every resample. The referee redoes these few, to see that each is what it claims to be.
_RESAMPLES_REDONE = 4


def percentile(draws: Matrix, chance: float) -> Vector:
    """Each column's percentile, interpolating between order statistics."""
    ordered, place = np.sort(draws, axis=0), chance * (len(draws) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return np.asarray(below + (place % 1) * (above - below))


def bootstrap_summaries(draws: Sparse, p: int, level: float) -> dict[str, Array]:
    positions = np.unique(draws.indices)
    dense, found = draws[:, positions].toarray(), {}
    ends = {"lower": (1 - level) / 2, "upper": (1 + level) / 2}
    columns = {name: percentile(dense, chance) for name, chance in ends.items()}
    for name, values in (columns | {"frequency": (dense != 0).mean(axis=0)}).items():
        upper = np.zeros((p, p))
        upper.flat[positions] = values
        found[name] = upper + upper.T
    return found


@audits("Bootstrap")
def _bootstrap(audit: Audit) -> None:
    sample, model, fit = audit.sample, audit.model, audit.fit
    inner = audit.within("estimate", fit.estimate, sample, model.estimator)
    audit.expect("level", model.level)
    audit.expect("left_out", model.replicates - audit.solved("draws").shape[0])
    summaries = bootstrap_summaries(fit.draws, sample.p, model.level)
    for name, due in summaries.items():
        audit.expect(name, due, size=1)
    if audit.flaws:
        return
    strength = audit.expect("strength", inner.due["graph.matrix"])
    values = {fit.estimate.edges().columns[2]: strength, **summaries}
    audit_graph(audit, inner.due["graph"][0], inner.due["adjacency"], 1e-6, **values)
    tuning = None if model.retune else getattr(fit.estimate, "tuning", None)
    chosen = (
        {}
        if tuning is None
        else {name: inner.setting(name) for name in (tuning.setting, *tuning.fixed)}
    )
    asked = model.resampled_estimator(fit.estimate) if model.retune else model.estimator
    strata = [(np.arange(sample.n or 0), sample)]
    if hasattr(fit.data, "pooled"):
        groups = enumerate(group_samples(fit.data).values())
        strata = [(np.flatnonzero(fit.data.codes == code), group) for code, group in groups]
    stream, seed, place = Stream(fit.provenance.seed), fit.provenance.seed, 0
    for number in range(1, min(_RESAMPLES_REDONE, model.replicates) + 1):
        rows = np.concatenate(
            [at[part.rows_of(stream.resample(part.case_count) - 1)] for at, part in strata]
        )
        refit = audit.solver_of(fit).refit(asked, rows, seed ^ number, **chosen)
        if refit is not None and place < fit.draws.shape[0]:
            data = getattr(refit.data, "pooled", refit.data)
            audit.expect(
                "resample", sample.take(rows, data).covariance, 1e-6, found=data.covariance
            )
            drawn = fit.draws[[place]].toarray().reshape(sample.p, sample.p)
            audit.expect("draws", np.triu(refit.graph.matrix()), 1e-5, 1, drawn)
            place += 1


@audits("EdgeTests")
def _edge_tests(audit: Audit) -> None:
    sample, model, fit = audit.sample, audit.model, audit.fit
    audit.within("estimate", fit.estimate, sample, model.estimator)
    if model.estimator is None and not audit.flaws:
        # The default pilot penalises the partial correlations, on the scale of a first fit.
        penalty = math.sqrt(math.log(sample.p) / sample.size) / 2
        first = audit.solver_of(fit).refit(type(fit.estimate.model)(penalty), None, 0)
        root = np.sqrt(np.diag(first.precision)) * sample.scale
        due, found = penalty / np.outer(root, root), fit.estimate.penalty
        audit.expect("estimate's penalty", due, 1e-4, found=found)
    precision, off_diagonal = fit.estimate.precision * sample.units, 1 - np.eye(sample.p)
    step, tol = (
        precision @ (inverted(precision) - sample.correlation) @ precision,
        accuracy(precision, 2),
    )
    inflation = inflation_of(audit, precision)
    variance = np.outer(np.diag(precision), np.diag(precision)) + precision**2
    error = np.sqrt(variance * (1.0 if inflation is None else inflation) / sample.size)
    size = np.sqrt(variance) / sample.units
    audit.expect("debiased_precision", (precision + step) / sample.units, tol, size)
    audit.expect("standard_error", error / sample.units, tol)
    estimate, error = fit.debiased_precision, fit.standard_error
    z = audit.expect("z", estimate / error * off_diagonal)
    p_value = 2 * scipy.stats.norm.sf(np.abs(z))
    adjusted = adjusted_p_values(p_value, model.adjust)
    for name, matrix in (("p_value", p_value), ("adjusted_p_value", adjusted)):
        audit.expect(name, matrix, 1e-6, matrix + 1e-290)
    half = scipy.stats.norm.isf((1 - audit.expect("level", model.level)) / 2) * error
    audit.expect("lower", estimate - half, size=np.abs(estimate) + half)
    audit.expect("upper", estimate + half, size=np.abs(estimate) + half)
    if (np.diag(estimate) > 0).all() and not audit.flaws:
        partial = audit.expect("partial_correlation", partial_correlations(estimate))
        values = {"z": z, "p_value": fit.p_value, "adjusted_p_value": fit.adjusted_p_value}
        rejected = fit.adjusted_p_value <= audit.expect("alpha", model.alpha)
        audit_graph(audit, "conditional", rejected, partial_correlation=partial, **values)
