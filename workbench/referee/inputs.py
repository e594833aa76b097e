"""Whether the input that was fitted is what the user's table and options give."""

from collections.abc import Iterator

import numpy as np

from workbench.referee.audit import ROUNDING, Audit, Scoring, audits
from workbench.referee.correlations import judge_incomplete_normal, judge_polychoric, judge_repair
from workbench.referee.criteria import largest_product
from workbench.referee.derived import audit_graph
from workbench.referee.normal_scores import counted_scores
from workbench.referee.ruling import Ruling

# A maximum that is found from values of a function is known to the root of their accuracy.
_MAXIMISED, _ITERATED = 1e-6, 1e-8


def audit_input(audit: Audit) -> None:
    sample, data = audit.sample, audit.fit.data
    # Grouped samples are audited one at a time, with their fits.
    if hasattr(data, "pooled") or (audit.outer is not None and audit.outer.fit.data is data):
        return
    audit.expect("data.names", sample.names)
    audit.expect("data.n", sample.n)
    audit.expect("data.effective_n", sample.size or None)
    audit.expect("data.mean_known", sample.known_mean is not None)
    if sample.raw is not None:
        audit.expect("data.raw", sample.raw, 0)
    if audit.flaws:
        return
    # Values far from zero lose digits when they are centred.
    tol = ROUNDING + 1e-14 * float(np.max(np.abs(sample.mean) / sample.scale))
    if sample.raw is not None:
        audit.expect("data.mean", sample.mean, tol, sample.scale)
    if sample.is_plain:
        audit.expect("data.values", sample.rows, tol, sample.scale)
    audit.expect("data.scale", sample.scale, tol, sample.scale)
    given = data.correlation if data.repair is None else data.repair.original
    audit.expect("data.correlation", sample.estimated, tol, found=given)
    audit.expect("data.covariance", sample.covariance, tol)
    for name, ruling in _rulings(audit, tol):
        audit.require(name, ruling.passed, f"has a {ruling.criterion} of {ruling.error:.2g}")
    if not sample.is_plain:
        _audit_repair(audit)


def _rulings(audit: Audit, tol: float) -> Iterator[tuple[str, Ruling]]:
    sample = audit.sample
    if sample.ordinal.any():
        assert sample.raw is not None
        ruling = judge_polychoric(sample.raw, sample.ordinal, sample.estimated, _MAXIMISED)
        yield "data.correlation", ruling
    if sample.by_em:
        moments, known = (
            (sample.mean, sample.estimated * sample.units),
            sample.known_mean is not None,
        )
        yield (
            "data.covariance",
            judge_incomplete_normal(sample.rows, *moments, _ITERATED + tol, mean_known=known),
        )


def _audit_repair(audit: Audit) -> None:
    """Unless a floor was given, eigenvalues must exceed the strongest correlation's error."""
    sample, repair = audit.sample, audit.fit.data.repair
    smallest, floor = np.linalg.eigvalsh(sample.estimated)[0], sample.options["eigenvalue_floor"]
    error = ((sample.n if sample.raw is None else sample.information) or 400) ** -0.5
    strongest = np.abs(sample.estimated - np.eye(sample.p)).max()
    noise = error * max(1 - strongest**2, 0) * (floor is None and sample.p > 1)
    # A given matrix is repaired only if it is indefinite.
    needed = smallest - noise * (sample.raw is not None)
    if repair is None:
        audit.require("data.repair", needed > -1e-2 * noise - 1e-7, "is missing")
        return
    audit.require("data.repair", needed < 1e-2 * noise, "was not needed")
    due = floor or max(noise, min(-smallest, error), 1e-6)
    audit.expect("data.repair.floor", float(due), min(1 / (sample.n or 1e6), 0.01) + 1e-6)
    ruling = judge_repair(sample.estimated, sample.correlation, repair.floor, 10 * _ITERATED)
    audit.require("data.repair", ruling.passed, "is not the nearest valid matrix")


@audits("Correlation")
def _correlation(audit: Audit) -> None:
    sample = audit.sample
    audit.expect("correlation", sample.correlation)
    audit.expect("unrepaired", sample.estimated)
    audit.expect("mean", sample.mean if sample.by_em else None, size=sample.scale)
    audit.expect("covariance", sample.estimated * sample.units if sample.by_em else None)


@audits("RankCorrelation")
def _ranks(audit: Audit) -> None:
    audit.expect("correlation", audit.sample.rank_correlation(audit.model.kind))
    for name in ("unrepaired", "mean", "covariance"):
        audit.expect(name, None)


@audits("NormalScores")
def _scores(audit: Audit) -> None:
    assert audit.sample.raw is not None
    audit.expect("scores", counted_scores(audit.sample.raw, audit.model.kind), size=1)
    audit.labels["scores"] = audit.sample.labels, audit.sample.names


@audits("CorrelationThreshold")
def _threshold(audit: Audit) -> None:
    sample, penalty = audit.sample, audit.expect("penalty", audit.setting("penalty"))
    # A correlation that equals the threshold may fall on either side by rounding.
    on_the_line = np.abs(np.abs(sample.correlation) - penalty) < 1e-13
    kept = np.where(on_the_line, audit.fit.correlation != 0, np.abs(sample.correlation) > penalty)
    due = audit.expect("correlation", np.where(kept, sample.correlation, np.eye(sample.p)))
    audit_graph(audit, "marginal", due, correlation=due)
    audit.scoring = Scoring(largest=largest_product(sample, np.ones(sample.p)))
