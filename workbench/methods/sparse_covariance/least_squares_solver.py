"""Penalised least squares, entry by entry, and the losses of entrywise estimates on a split."""

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.kernels.compiled import kernel
from workbench.kernels.entrywise import with_diagonal_of
from workbench.kernels.penalties import Profile

# Of two minima this close, the smaller entry is taken, so that rounding does not choose.
_TIE = 1e-13


def least_squares(cov: Matrix, profile: Profile) -> Matrix:
    """Each entry off the diagonal minimises (s - x)^2 + P(|x|), globally."""
    estimate = np.empty(cov.shape)
    _minimize_all(cov.flatten(), estimate.reshape(-1), *map(float, profile))
    return with_diagonal_of(cov, estimate)


def largest_zeroed(profile: Profile) -> float:
    """The largest |s| that `least_squares` sets to zero."""
    height, knee, reach = profile
    return float(min(height / 2, np.sqrt(height * (knee + reach) / 2)))


def frobenius_losses(training: Matrix, test: Matrix, profiles: Matrix) -> Vector:
    """|least_squares(training) - test|^2 for each row of `profiles`, in order of rising penalty."""
    kept, dropped = np.zeros(len(profiles)), np.zeros(len(profiles) + 1)
    _add_losses(training, test, profiles, kept, dropped)
    diagonal = np.sum((np.diag(training) - np.diag(test)) ** 2)
    return np.asarray(2 * (kept + np.cumsum(dropped)[:-1]) + diagonal)


@kernel
def column_sum_losses(training: Matrix, test: Matrix, weights: Matrix) -> Vector:
    """The largest column sum of |w * training - test|, for each row w of weights by lag."""
    p = len(test)
    losses = np.zeros(len(weights))
    for i in range(p):
        untouched = 0.0
        for j in range(p):
            untouched += abs(test[i, j])
        for k in range(len(weights)):
            total = untouched + abs(training[i, i] - test[i, i]) - abs(test[i, i])
            for lag in range(1, p):
                weight = weights[k, lag]
                if weight == 0:
                    break
                for j in (i - lag, i + lag):
                    if 0 <= j < p:
                        total += abs(weight * training[i, j] - test[i, j]) - abs(test[i, j])
            losses[k] = max(losses[k], total)
    return losses


@kernel
def _minimizer(size: float, height: float, knee: float, reach: float) -> float:
    near = max(size - height / 2, 0.0)
    if knee == np.inf:
        return near
    bend = height / (reach - knee)
    if bend < 2 - _TIE:
        if near <= knee:
            return near
        return size if size >= reach else (2 * size - bend * reach) / (2 - bend)
    # The middle piece is concave, so the minimum lies on one of the outer two.
    near, far = min(near, knee), max(size, reach)
    near_loss = (size - near) ** 2 + height * near
    far_loss = (size - far) ** 2 + height * (knee + reach) / 2
    return far if far_loss < near_loss * (1 - _TIE) else near


@kernel
def _minimize_all(entries: Vector, out: Vector, height: float, knee: float, reach: float) -> None:
    for index in range(len(entries)):
        size = _minimizer(abs(entries[index]), height, knee, reach)
        out[index] = size if entries[index] > 0 else 0.0 - size


@kernel
def _add_losses(
    training: Matrix, test: Matrix, profiles: Matrix, kept: Vector, dropped: Vector
) -> None:
    """An entry that one penalty drops stays dropped, so it is booked once, in `dropped`."""
    for i in range(len(test)):
        for j in range(i):
            target = test[i, j] if training[i, j] > 0 else -test[i, j]
            k = 0
            while k < len(profiles):
                size = _minimizer(
                    abs(training[i, j]), profiles[k, 0], profiles[k, 1], profiles[k, 2]
                )
                if size == 0:
                    break
                kept[k] += (size - target) ** 2
                k += 1
            dropped[k] += target**2
