"""Which estimator suits these data? Cross-validation over whole procedures."""

import math
from collections.abc import Iterable, Mapping
from typing import Literal, get_args

import numpy as np
import scipy

from workbench.arrays import SINGULAR, Indices, Matrix, Vector, to_correlation
from workbench.core.covariance_fit import covariance_of
from workbench.core.estimator import Estimator, Fit
from workbench.core.specification import resolve_seed
from workbench.core.tuning.held_out import CrossValidation
from workbench.data.inputs import as_data, require_rows
from workbench.data.observations import Observations
from workbench.errors import ConvergenceError, InputError
from workbench.methods.cholesky.model import BandedCholesky, LassoCholesky
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.ranking.result import Ranking
from workbench.methods.sample_covariance.model import SampleCovariance
from workbench.methods.shrinkage.eigenvalues import NonlinearShrinkage, Stein
from workbench.methods.shrinkage.linear import OAS, LedoitWolf, SchaferStrimmer
from workbench.methods.sparse_covariance.banding import Banding, Tapering
from workbench.methods.sparse_covariance.likelihood import PenalizedCovariance
from workbench.methods.sparse_covariance.thresholding import Thresholding
from workbench.runtime.progress import track
from workbench.runtime.settings import require_choice

# An estimate that may be indefinite needs the repair to have a likelihood.
_FLOOR = 0.01

# Each with the most variables at which fitting it in every fold is quick.
_CANDIDATES: tuple[tuple[Estimator[Fit], float], ...] = (
    (SampleCovariance(), math.inf),
    (LedoitWolf(), math.inf),
    (LedoitWolf(standardize=True), math.inf),
    (OAS(), math.inf),
    (SchaferStrimmer(), math.inf),
    (Stein(), math.inf),
    (NonlinearShrinkage(), 1000),
    (NonlinearShrinkage(standardize=True), 1000),
    (Thresholding(floor=_FLOOR), 500),
    (Thresholding(floor=_FLOOR, soft=True), 500),
    (Banding(floor=_FLOOR), 500),
    (Tapering(floor=_FLOOR), 500),
    (BandedCholesky(), 100),
    (LassoCholesky(), 50),
    (PenalizedCovariance(), 30),
    (GraphicalLasso(CrossValidation(grid_size=15)), 100),
)


def default_candidates(p: int) -> tuple[dict[str, Estimator[Fit]], dict[str, str]]:
    """By label: those to rank, and the reason why each other one is left out."""
    return (
        {repr(model): model for model, most in _CANDIDATES if p <= most},
        {
            repr(model): f"slow beyond {most} variables, so it is ranked only when asked for"
            for model, most in _CANDIDATES
            if p > most
        },
    )


Loss = Literal["likelihood", "frobenius"]
Candidates = Mapping[str, Estimator[Fit]] | Iterable[Estimator[Fit]]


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
            covariance = covariance_of(model.fit(data, seed=seed))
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


def _named(estimators: Candidates) -> dict[str, Estimator[Fit]]:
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
    model: Estimator[Fit],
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


def _likelihood(fit: Fit, rows: Matrix) -> Vector:

    cov = covariance_of(fit)
    scale, correlation = np.sqrt(np.diag(cov)), to_correlation(cov)
    root, failed = scipy.linalg.lapack.dpotrf(correlation, lower=True)
    if (
        failed
        or scipy.linalg.lapack.dpocon(root, np.linalg.norm(correlation, 1), uplo="L")[0] < SINGULAR
    ):
        raise InputError(
            'the estimate is singular and has no likelihood; loss="frobenius" ranks it'
        )
    white = scipy.linalg.solve_triangular(root, (rows * (fit.data.scale / scale)).T, lower=True)
    constant = np.log(np.diag(root) * scale * math.sqrt(math.tau)).sum()
    return np.asarray((white**2).sum(axis=0) / 2 + constant)


def _frobenius(fit: Fit, rows: Matrix) -> Vector:
    """|x x' - C|^2, expanded so that no outer product is formed."""
    cov = covariance_of(fit) / fit.data.units
    lengths, forms = (rows**2).sum(axis=1), ((rows @ cov) * rows).sum(axis=1)
    return np.asarray(lengths**2 - 2 * forms + np.vdot(cov, cov))
