"""Whether a penalty is the one that its rule chooses."""

import numpy as np

from workbench.arrays import Matrix, Vector


def rightful_choice(values: Vector, threshold: float | None, tie: float = 0.0) -> int:
    """The first value within the share `tie` of the least; or the last before the `threshold`."""
    curve = [float(value) for value in values]
    if threshold is None:
        least = min(curve) + tie * abs(min(curve))
        return next((at for at, value in enumerate(curve) if value <= least), -1)
    stable = 0
    while stable < len(curve) and curve[stable] < threshold:
        stable += 1
    return max(stable - 1, 0)


def resumed_choice(penalties: Vector, values: Vector, threshold: float, lowest: float) -> int:
    """The end of the first stable stretch, above `lowest`, that follows the first crossing."""
    marks = "".join(
        "s" if value < threshold and penalty > lowest else "u"
        for penalty, value in zip(penalties, values, strict=True)
    )
    return (marks + "u").find("su", marks.find("us")) if "us" in marks else -1


def gaussian_deviance(correlation: Matrix, precision: Matrix, n: int) -> float:
    try:
        root = np.linalg.cholesky(precision)
    except np.linalg.LinAlgError:
        return np.inf
    return n * float(np.sum(correlation * precision) - np.log(root.diagonal() ** 2).sum())


def rotated_products(rows: Matrix, shift: int) -> tuple[float, float]:
    """The largest mean product of two columns, when the earlier is rotated and when the later."""
    n = len(rows)
    products = np.abs(rows[(np.arange(n) + shift) % n].T @ rows) / n
    return float(np.triu(products, 1).max()), float(np.tril(products, -1).max())
