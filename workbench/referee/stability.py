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

    def statistics(weights: Matrix) -> list[Vector]:
        return [weights[np.tril_indices(p, -1)], *centralities(weights, measures, groups).T]

    whole = statistics(fit.estimate.graph.matrix())
    each = [[*map(_correlation, whole, statistics(w))] for w in weights_of(fit.draws, p)]
    dropped = (n - _sizes(n, model.replicates, Stream(fit.provenance.seed))) / n
    largest, so_far = np.zeros(len(whole)), np.ones(len(whole), bool)
    for share in sorted(set(dropped)):
        above = fit.correlations[dropped == share] > model.threshold
        so_far &= above.sum(axis=0) / len(above) > model.level
        largest[so_far] = share
    return {"correlations": np.array(each), "dropped": dropped, "largest_drop": largest}


def _correlation(first: Vector, second: Vector) -> float:
    first, second = first[~np.isnan(first)], np.nan_to_num(second[~np.isnan(first)])
    if len(first) < 2 or any(np.ptp(x) <= 1e-9 * np.abs(x).max() for x in (first, second)):
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])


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
