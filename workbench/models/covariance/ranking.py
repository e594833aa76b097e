"""Which estimator suits these data? Cross-validation over whole procedures."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

import numpy as np

from workbench.arrays import Indices, Matrix, Vector, to_correlation
from workbench.data.inputs import as_data, require_rows
from workbench.data.observations import Observations
from workbench.errors import ConvergenceError, InputError
from workbench.models.base import Estimator, resolve_seed
from workbench.models.covariance.candidates import default_candidates
from workbench.models.tuning.rules import CrossValidation
from workbench.results.base import Fit
from workbench.results.ranking import Ranking
from workbench.runtime.progress import track
from workbench.runtime.settings import require_choice

Loss = Literal["likelihood", "frobenius"]
Candidates = Mapping[str, Estimator[Any]] | Iterable[Estimator[Any]]

_SINGULAR = 1e-13


def rank_estimators(
    table: object,
    estimators: Candidates | None = None,
    *,
    loss: Loss = "likelihood",
    folds: int = 5,
    seed: int | None = None,
) -> Ranking:
    """Rank `estimators`, a list or a mapping from labels, by their mean loss on held-out rows.

    All see the same folds. Means, scales and every tuning rule use the training rows alone. An
    estimator that fails in any fold is listed with the reason. The "likelihood" loss judges the
    inverse; "frobenius" judges the entries, and also admits singular estimates.
    """
    require_choice("loss", loss, get_args(Loss))
    data = require_rows(as_data(table), "ranking", "use wb.OAS(), which needs no tuning")
    seed = resolve_seed(seed)
    models, skipped = default_candidates(data.p) if estimators is None else (_named(estimators), {})
    fold_of = CrossValidation(folds).fold_of_rows(data, seed)
    try:
        training = [data.take(fold_of != fold) for fold in range(folds)]
    except InputError as error:
        raise InputError(f"in one fold's training rows, {error}") from error

    losses, spectra = {}, {}
    for label, model in track(models.items(), "ranking", len(models)):
        try:
            covariance = _covariance(model.fit(data, seed=seed))
            losses[label] = _row_losses(model, data, training, fold_of, loss, seed)
            spectra[label] = np.linalg.eigvalsh(covariance)[::-1]
        except (InputError, ConvergenceError) as error:
            skipped[label] = str(error)
    if not losses:
        labelled = {skipped[label]: label for label in models}
        reasons = "; ".join(f"{label}: {reason}" for reason, label in labelled.items())
        raise InputError(f"no estimator could be ranked. {reasons}")
    labels = tuple(sorted(losses, key=lambda label: losses[label].mean()))
    return Ranking(
        data=data,
        loss=loss,
        seed=seed,
        fold_of_rows=fold_of,
        labels=labels,
        models=tuple(models[label] for label in labels),
        row_losses=np.column_stack([losses[label] for label in labels]),
        eigenvalues=np.column_stack([spectra[label] for label in labels]),
        exclusions=tuple(skipped.items()),
    )


def _named(estimators: Candidates) -> dict[str, Estimator[Any]]:
    problem = InputError("estimators must be a list or mapping of estimators such as wb.Stein()")
    if not isinstance(estimators, Iterable):
        raise problem
    if isinstance(estimators, Mapping):
        named = {str(label): model for label, model in estimators.items()}
    else:
        named = {repr(model): model for model in estimators}
    if not named or not all(isinstance(model, Estimator) for model in named.values()):
        raise problem
    return named


def _row_losses(
    model: Estimator[Any],
    data: Observations,
    training: list[Observations],
    fold_of: Indices,
    loss: Loss,
    seed: int,
) -> Vector:
    losses = np.empty(data.n)
    score = _likelihood if loss == "likelihood" else _frobenius
    for fold, rows in enumerate(training):
        held_out = fold_of == fold
        try:
            fit = model.fit(rows, seed=seed)
            losses[held_out] = score(fit, (data.values[held_out] - rows.mean) / rows.scale)
        except (InputError, ConvergenceError) as error:
            raise InputError(f"on a fold's {rows.n} training rows, {error}") from error
    if not np.isfinite(losses).all():
        raise InputError("its held-out loss is not finite")
    return losses


def _covariance(fit: Fit) -> Matrix:
    covariance: Matrix | None = getattr(fit, "covariance", None)
    if covariance is None:
        raise InputError("it gives no covariance matrix")
    return covariance


def _likelihood(fit: Fit, rows: Matrix) -> Vector:
    from scipy.linalg import lapack, solve_triangular

    cov = _covariance(fit)
    scale, correlation = np.sqrt(np.diag(cov)), to_correlation(cov)
    root, failed = lapack.dpotrf(correlation, lower=True)
    if failed or lapack.dpocon(root, np.linalg.norm(correlation, 1), uplo="L")[0] < _SINGULAR:
        raise InputError(
            'the estimate is singular and has no likelihood; loss="frobenius" ranks it'
        )
    white = solve_triangular(root, (rows * (fit.data.scale / scale)).T, lower=True)
    constant = np.log(np.diag(root) * scale * math.sqrt(math.tau)).sum()
    return np.asarray((white**2).sum(axis=0) / 2 + constant)


def _frobenius(fit: Fit, rows: Matrix) -> Vector:
    """|x x' - C|^2, expanded so that no outer product is formed."""
    cov = _covariance(fit) / np.outer(fit.data.scale, fit.data.scale)
    lengths, forms = (rows**2).sum(axis=1), ((rows @ cov) * rows).sum(axis=1)
    return np.asarray(lengths**2 - 2 * forms + np.vdot(cov, cov))
