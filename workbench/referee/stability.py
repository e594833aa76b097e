"""Whether stability coefficients follow from the subsamples' networks."""

from typing import Any

import numpy as np

from workbench.arrays import Array, Matrix, Vector
from workbench.referee.audit import Audit, audits
from workbench.referee.centrality import (
    BRIDGES,
    BY_PATHS,
    REDONE,
    centralities,
    expect_all,
    expect_refit,
    groups_of,
    weights_of,
)
from workbench.referee.defaults import declare_defaults
from workbench.referee.derived import audit_table
from workbench.referee.draws import Stream

declare_defaults("Stability", estimator="GraphicalLasso()", replicates=1000, threshold=0.7)


def due_stability(fit: Any, model: Any) -> dict[str, Array]:
    n, p, groups = fit.data.case_count, fit.data.p, groups_of(model, fit.names)
    measures = fit.statistics[1:]

    def statistics(stack: Array) -> list[Matrix]:
        by_measure = centralities(stack, measures, groups).transpose(2, 0, 1)
        return [stack[:, *np.tril_indices(p, -1)], *by_measure]

    whole = [values[0] for values in statistics(fit.estimate.graph.matrix()[None])]
    each = [[*map(_correlations, whole, statistics(stack))] for stack in weights_of(fit.draws, p)]
    dropped = (n - _sizes(n, model.replicates, Stream(fit.provenance.seed))) / n
    largest, so_far = np.zeros(len(whole)), np.ones(len(whole), bool)
    for share in sorted(set(dropped)):
        above = fit.correlations[dropped == share] > model.threshold
        so_far &= above.sum(axis=0) / len(above) > model.level
        largest[so_far] = share
    return {"correlations": np.hstack(each).T, "dropped": dropped, "largest_drop": largest}


def _correlations(whole: Vector, each: Matrix) -> Vector:
    """With each row of `each`. They are zero where either side is constant but for rounding."""
    rows = np.vstack([whole, np.nan_to_num(each)])[:, ~np.isnan(whole)]
    if rows.shape[1] < 2:
        return np.zeros(len(each))
    constant = np.ptp(rows, axis=1) <= 1e-9 * np.abs(rows).max(axis=1)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.where(constant, np.inf, np.linalg.norm(rows, axis=1))[:, None]
    return np.asarray(rows[1:] @ rows[0])


def _sizes(n: int, replicates: int, stream: Stream) -> Array:
    steps = stream.resample(10, replicates) - 1
    return np.array([round((1 - (0.05 + step * (0.7 / 9))) * n) for step in steps])


@audits("Stability")
def _stability(audit: Audit) -> None:
    sample, model, fit = audit.sample, audit.model, audit.fit
    audit.within("estimate", fit.estimate, sample, model.estimator)
    bridges = BRIDGES * (model.groups is not None)
    names = audit.expect(
        "statistics", ("edge", "strength", "expected_influence", *BY_PATHS, *bridges)
    )
    if audit.flaws:
        return
    expect_all(audit, due_stability(fit, model))
    audit.labels |= {"correlations": (None, names), "largest_drop": (names, None)}
    audit.labels["dropped"] = None, None
    audit_table(audit, "coefficients", fit.coefficients.to_frame(), fit.largest_drop, names)
    shown = next(iter(fit.highlights().values()))
    audit_table(audit, "coefficients", shown[["coefficient"]], fit.largest_drop, names)
    stream = Stream(fit.provenance.seed)
    for place, size in enumerate(_sizes(sample.case_count, model.replicates, stream)[:REDONE]):
        chances = stream.uniforms(sample.case_count)
        kept = sample.rows_of(np.flatnonzero(chances <= np.sort(chances)[size - 1]))
        expect_refit(audit, sample, kept, place, model.resampled_estimator(fit.estimate))
