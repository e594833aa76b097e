"""How many complete Gaussian rows an estimated correlation matrix is worth.

Between independent variables, an estimated correlation has a variance of about 1 / m. For Pearson's
correlation m is the number of rows that the pair shares, and for the others it is smaller.
"""

import math
from collections.abc import Iterable

import numpy as np
import scipy

from workbench.arrays import Matrix, Vector, outer

# Criteria and adjusted tests decide about this far out in the tail: two-sided, 1 in 1,000.
_TAIL_Z = 3.29


def pair_information(rows: Matrix, kinds: Iterable[str]) -> Matrix:
    """m for every pair of columns, when each enters its correlations as one of these `kinds`."""
    seen = (~np.isnan(rows)).astype(np.float64)
    efficiency = np.array([_efficiency(*column) for column in zip(rows.T, kinds, strict=True)])
    return seen.T @ seen * outer(efficiency)


def common_information(information: Matrix) -> float:
    """The m at which equally precise correlations would be large by chance just as often.

    An average would not do, because the false edges all come from the least precise pairs.
    """

    pairs = information[np.triu_indices(len(information), 1)]
    if not pairs.size or math.isclose(pairs.min(), pairs.max()):
        return float(pairs.min() if pairs.size else information[0, 0])
    sizes, counts = np.unique(pairs.astype(np.float32), return_counts=True)

    def excess(common: float) -> float:
        tails = scipy.special.ndtr(-_TAIL_Z * np.sqrt(sizes.astype(np.float64) / common))
        return float(np.average(tails, weights=counts) - scipy.special.ndtr(-_TAIL_Z))

    return float(scipy.optimize.brentq(excess, pairs.min() / 2, pairs.max() * 2))


def _efficiency(column: Vector, kind: str) -> float:
    """This column's factor in m, which for two of the kinds depends on its ties."""

    if kind in ("pearson", "spearman"):
        return 1.0 if kind == "pearson" else 3 / math.pi
    counts = np.unique(column[~np.isnan(column)], return_counts=True)[1]
    shares = counts / counts.sum()
    if kind == "kendall":
        return float(3 / math.pi * (1 - shares @ shares) / (1 - np.sum(shares**3)))
    # The share of the latent variable's variance that its level explains.
    cuts = scipy.special.ndtri(np.cumsum(shares)[:-1])
    heights = np.exp(-(cuts**2) / 2) / math.sqrt(math.tau)
    return float(np.sum(np.diff(heights, prepend=0.0, append=0.0) ** 2 / shares))


def limiting_column(information: Matrix, names: tuple[str, ...]) -> str:
    """A sentence to append about a column that is worth far fewer rows than the rest, or ""."""
    own = np.diag(information)
    if own.min() >= np.median(own) / 3:
        return ""
    rest = np.delete(np.delete(information, own.argmin(), 0), own.argmin(), 1)
    return (
        f" Column {names[own.argmin()]!r} lowers it the most, which hides edges among the others: "
        f"drop it, and they are worth {common_information(rest):,.0f} rows."
    )
