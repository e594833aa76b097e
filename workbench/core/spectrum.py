"""The eigenvalues and eigenvectors of a covariance, whatever the units of its variables."""

import numpy as np
import scipy

from workbench.arrays import Matrix, Vector, outer, vanishing

# An eigenvalue of this share of the largest still gets ten digits from a direct decomposition.
_FAR_FROM_ZERO = 1e-5


def positive_spectrum(correlation: Matrix, scale: Vector) -> tuple[Vector, Matrix]:
    """The covariance's nonzero eigenvalues, decreasing, and their eigenvectors.

    A direct eigendecomposition loses the small ones when units differ. The rank is read from the
    correlations, and a Jacobi SVD of a square root keeps every eigenvalue's relative accuracy.
    """
    one_unit = (scale == scale[0]).all()
    # A Cholesky factor is the quickest way to rule out a singular matrix.
    if not one_unit and not scipy.linalg.lapack.dpotrf(correlation)[1]:
        values, vectors = np.linalg.eigh(correlation * outer(scale))
        if values[0] > _FAR_FROM_ZERO * values[-1]:
            return values[::-1], vectors[:, ::-1]
    values, vectors = np.linalg.eigh(correlation)
    kept = ~vanishing(values)
    values, vectors = values[kept][::-1], vectors[:, kept][:, ::-1]
    if one_unit:
        return values * scale[0] ** 2, vectors
    root = scale[:, None] * vectors * np.sqrt(values)
    # joba=2 pivots rows and columns; jobv=3 skips the right singular vectors.
    singular, left, _, work, _, _ = scipy.linalg.lapack.dgejsv(
        root, joba=2, jobu=0, jobv=3, jobr=0, jobt=0, jobp=0
    )
    return (singular * (work[0] / work[1])) ** 2, left
