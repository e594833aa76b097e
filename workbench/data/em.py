"""The normal maximum likelihood estimate from incomplete rows (Dempster, Laird and Rubin 1977)."""

from collections.abc import Iterator

import numpy as np

from workbench.arrays import Indices, Mask, Matrix, Vector, symmetrized
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.runtime.progress import track
from workbench.runtime.threads import checkpoint

_TOLERANCE = 1e-11
_MOST_STEPS = 5_000
# The largest variance inflation that is not taken for a singular estimate.
_MOST_INFLATION = 1e6
_BATCH = 2**20
_ADVICE = 'choose missing="pairwise"'


def em_moments(rows: Matrix, names: tuple[str, ...], *, recentre: bool) -> tuple[Vector, Matrix]:
    """The mean and covariance of standardised `rows`; the mean stays 0 unless `recentre`."""
    n, p = rows.shape
    gaps = np.isnan(rows)
    _require_identified(gaps, names, recentre)
    batches, filled = list(_batches(gaps)), np.nan_to_num(rows)
    mean, covariance, previous = np.zeros(p), np.eye(p), np.inf
    for _ in track(range(_MOST_STEPS), "EM", _MOST_STEPS):
        checkpoint()
        precision = _precision(covariance, names)
        residuals = np.where(gaps, 0.0, filled - mean)
        pull, uncertainty = residuals @ precision, np.zeros(p * p)
        for cases, absent in batches:
            cells = absent[:, :, None] * p + absent[:, None, :]
            conditional = np.linalg.inv(precision.ravel()[cells])
            residuals[cases, absent] = -np.einsum("rij,rj->ri", conditional, pull[cases, absent])
            uncertainty += np.bincount(cells.ravel(), conditional.ravel(), p * p)
        shift = residuals.mean(axis=0) * recentre
        residuals -= shift
        updated = symmetrized(residuals.T @ residuals + uncertainty.reshape(p, p)) / n
        step = max(np.abs(updated - covariance).max(), np.abs(shift).max())
        mean, covariance = mean + shift, updated
        # Convergence is linear, so the distance left is about step / (1 - rate).
        rounding = np.finfo(float).eps * max(8.0, np.diag(precision).max())
        if step <= max(_TOLERANCE * (1 - step / previous), rounding):
            return mean, covariance
        previous = step
    raise InputError(f"too much is missing for EM to settle in {_MOST_STEPS:,} steps; {_ADVICE}")


def _batches(gaps: Mask) -> Iterator[tuple[Indices, Indices]]:
    """Rows with equally many gaps, and the columns of those gaps."""
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        for cases in np.array_split(rows, min(len(rows), 1 + len(rows) * count**2 // _BATCH)):
            yield cases[:, None], np.nonzero(gaps[cases])[1].reshape(-1, count)


def _require_identified(gaps: Mask, names: tuple[str, ...], recentre: bool) -> None:
    n, p = gaps.shape
    if n < p + recentre:
        raise InputError(f"EM needs n >= {p + recentre} for {p} variables, got n={n}; {_ADVICE}")
    seen = (~gaps).astype(float)
    if (apart := seen.T @ seen == 0).any():
        first, second = (names[column] for column in np.argwhere(apart)[0])
        raise InputError(
            f"columns {first!r} and {second!r} share no row, so their covariance is unknown; "
            "drop one"
        )


def _precision(covariance: Matrix, names: tuple[str, ...]) -> Matrix:
    # The jitter lets an exactly singular matrix reach the test below.
    precision = np.linalg.inv(covariance + 2e-15 * np.eye(len(covariance)))
    if (dependent := np.abs(np.diag(precision) * np.diag(covariance)) > _MOST_INFLATION).any():
        columns = listed(names[column] for column in np.flatnonzero(dependent))
        raise InputError(
            f"EM heads for a singular covariance, as the observed cells of {columns} can be "
            f"fitted exactly from other columns; drop some columns, or {_ADVICE}"
        )
    return precision
