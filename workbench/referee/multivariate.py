"""Principal components, canonical pairs and discriminants, by the equations that define them."""

from typing import Any

import numpy as np
import scipy

from workbench.arrays import Matrix, Vector
from workbench.referee import settings
from workbench.referee.audit import NO_ROWS, Audit, accuracy, audits, kinds_of
from workbench.referee.derived import audit_new_rows, audit_table
from workbench.referee.sample import Sample, inverted, sample_of, unit_diagonal


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{k}" for k in range(1, count + 1)]


def _estimate(audit: Audit) -> Matrix:
    audit.within("estimates", audit.fit.estimates[0], audit.sample, audit.model.estimator)
    return np.asarray(audit.fit.estimates[0].covariance)


def _largest_is_positive(audit: Audit, name: str, vectors: Matrix) -> None:
    upright = vectors.max(axis=0) >= -vectors.min(axis=0) * (1 - 1e-6)
    audit.require(name, upright.all(), "have a largest entry that is negative")


@audits("PCA")
def _components(audit: Audit) -> None:
    sample, model, fit, cov = audit.sample, audit.model, audit.fit, _estimate(audit)
    units = np.sqrt(np.diag(cov)) if model.standardize else np.ones(sample.p)
    matrix = cov / np.outer(audit.expect("units", units, size=units), units)
    rank = int(np.sum(np.linalg.eigvalsh(unit_diagonal(cov)) > 1e-9))
    kept = model.components or max(rank, len(fit.variances))
    audit.expect("variances", np.linalg.eigvalsh(matrix)[::-1][:kept])
    audit.expect("explained", fit.variances / np.trace(matrix), size=1)
    loadings = audit.solved("loadings")
    audit.expect(
        "loadings", loadings * fit.variances, size=fit.variances[0], found=matrix @ loadings
    )
    audit.expect("loadings", np.eye(kept), found=loadings.T @ loadings)
    _largest_is_positive(audit, "loadings", loadings)
    scores = (sample.rows - sample.mean) / units @ loadings if sample.is_plain else None
    if audit.expect("scores", scores, 1e-6) is not None:
        audit_new_rows(audit, "transform", np.asarray(scores), 1e-6)
    else:
        audit.leave("transform", NO_ROWS)
    axes = _numbered("PC", kept)
    audit.labels |= {"loadings": (sample.names, axes), "scores": (sample.labels, axes)}
    audit.labels |= dict.fromkeys(("variances", "explained"), (axes, None))


@audits("CCA")
def _canonical(audit: Audit) -> None:
    sample, fit, cov = audit.sample, audit.fit, _estimate(audit)
    sides = dict(zip(("first", "second"), settings.blocks(audit.model, sample.names), strict=True))
    (first, second), cor = sides.values(), unit_diagonal(cov)
    tol, count = accuracy(cor[first + second][:, first + second]), min(map(len, sides.values()))
    cross = cor[first][:, second]
    explained = cross @ np.linalg.solve(cor[second][:, second], cross.T)
    squares = scipy.linalg.eigvalsh(explained, cor[first][:, first])[::-1][:count]
    audit.expect("correlations", squares, tol, 1, audit.solved("correlations") ** 2)
    weights, pairs = np.zeros((sample.p, 2 * count)), _numbered("CC", count)
    for k, (name, columns) in enumerate(sides.items()):
        audit.expect(name, columns)
        weights[columns, k * count : (k + 1) * count] = audit.solved(f"{name}_coefficients")
        audit.labels[f"{name}_coefficients"] = [sample.names[at] for at in columns], pairs
    due = np.eye(2 * count) + np.kron([[0, 1], [1, 0]], np.diag(fit.correlations))
    audit.expect("variates' covariance", due, tol, found=weights.T @ cov @ weights)
    _largest_is_positive(
        audit, "first_coefficients", fit.first_coefficients * sample.scale[first, None]
    )
    audit.labels["correlations"] = pairs, None
    scores = np.split((sample.rows - sample.mean) @ weights, 2, axis=1) if sample.is_plain else None
    if audit.expect("scores", scores, 1e-6) is not None:
        audit_new_rows(audit, "transform", np.asarray(scores), 1e-6)
        for name, due in zip(sides, np.asarray(scores), strict=True):
            shown = fit.tables()[f"{name}_scores"]
            audit_table(audit, "table of scores", shown, due, sample.labels, pairs, 1e-6)
    else:
        audit.leave("transform", NO_ROWS)


def _classes_of(labels: Any, sample: Sample) -> list[Any]:
    """A Series goes by the rows' labels, and anything else by position."""
    own, wanted = None if labels.rows is None else list(labels.rows), sample.labels or []
    if (
        own is not None
        and sample.options["indexed"]
        and len(set(own)) == len(own)
        and set(wanted) <= set(own)
    ):
        return [dict(zip(own, labels, strict=True))[row] for row in wanted]
    return list(labels) if len(labels) == sample.n else [labels[at] for at in sample.places]


@audits("LinearDiscriminant", "QuadraticDiscriminant")
def _discriminant(audit: Audit) -> None:
    sample, model, fit, rows = audit.sample, audit.model, audit.fit, audit.sample.rows
    labels = _classes_of(model.classes, sample)
    classes = audit.expect("classes", sorted(set(labels)))
    codes = audit.expect("codes", np.array([classes.index(label) for label in labels]))
    priors = np.bincount(codes) if model.priors is None else np.array(model.priors)
    priors = audit.expect("priors", priors / priors.sum())
    means = np.array([rows[codes == k].mean(axis=0) for k in range(len(classes))])
    audit.expect("means", means, size=sample.scale + np.abs(means))
    linear, covariances = "LinearDiscriminant" in kinds_of(model), []
    groups = [rows - means[codes]] if linear else [rows[codes == k] for k in range(len(classes))]
    for group, estimate in zip(groups, fit.estimates, strict=True):
        # Centring in another order moves the last bits, so the workbench's own rows are used.
        audit.expect(
            "rows within classes",
            group,
            1e-7,
            sample.scale + np.abs(means).max(axis=0),
            estimate.data.raw,
        )
        audit.within("estimates", estimate, sample_of(estimate.data), model.estimator)
        spent = model.unbiased * (len(classes) if linear else 1)
        covariances.append(estimate.covariance * len(group) / (len(group) - spent))
    sizes = np.array([np.outer(*[np.sqrt(np.diag(cov))] * 2) for cov in covariances])
    audit.expect("covariances", np.array(covariances), size=sizes)
    tol, logs = 100 * max(map(accuracy, covariances)), []
    for k, (mean, prior) in enumerate(zip(means, priors, strict=True)):
        cov = covariances[0 if linear else k]
        distances = np.sum((rows - mean) @ inverted(cov) * (rows - mean), axis=1)
        logs.append(np.log(prior) - (distances + np.linalg.slogdet(cov)[1]) / 2)
    posterior = audit.expect("posterior", scipy.special.softmax(np.array(logs).T, axis=1), tol, 1)
    audit_new_rows(audit, "predict_probabilities", posterior, tol, 1)
    best = fit.posterior.argmax(axis=1)
    predicted = audit.expect("predicted", np.array(classes)[best])
    audit_new_rows(audit, "predict", predicted, 0)
    audit.expect("training_error", float(np.mean(best != codes)))
    counts = np.eye(len(classes), dtype=int)[codes].T @ np.eye(len(classes), dtype=int)[best]
    audit_table(audit, "confusion", fit.confusion(), counts, classes, classes)
    audit.labels |= {"posterior": (sample.labels, classes), "predicted": (sample.labels, None)}
    audit.labels |= {
        "means": (classes, sample.names),
        "priors": (classes, None),
        "classes": (None, None),
    }
    if linear:
        _directions(audit, covariances[0], means, priors, tol)
    else:
        audit.leave("transform", "a quadratic rule has no directions")
        audit.expect("directions", None)
        audit.expect("separation", None)


def _directions(audit: Audit, within: Matrix, means: Matrix, priors: Vector, tol: float) -> None:
    sample, centred = audit.sample, means - priors @ means
    between, directions = centred.T * priors @ centred, audit.solved("directions")
    count, separation = directions.shape[1], audit.solved("separation")
    audit.expect("directions", np.eye(count), tol, found=directions.T @ within @ directions)
    size = separation.max(initial=1.0)
    audit.expect("separation", np.diag(separation), tol, size, directions.T @ between @ directions)
    audit.expect("separation", np.sum(inverted(within) * between), tol, size, separation.sum())
    audit.require("separation", (np.diff(separation) <= 0).all(), "is out of order")
    _largest_is_positive(audit, "directions", directions * sample.scale[:, None])
    due = (sample.rows - priors @ means) @ directions
    audit_new_rows(audit, "transform", due, 1e-6)
    axes = _numbered("LD", count)
    audit.labels |= {"directions": (sample.names, axes), "separation": (axes, None)}
