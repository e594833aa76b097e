"""Whether a penalty is the one that its rule chooses."""

import numpy as np

from workbench.arrays import Matrix, Vector


def rightful_choice(values: Vector, threshold: float | None) -> int:
    """The first minimum; with a threshold, the last position before the curve reaches it."""
    curve = [float(value) for value in values]
    if threshold is None:
        return curve.index(min(curve))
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
    return n * float(np.sum(correlation * precision) - np.linalg.slogdet(precision)[1])


def rotated_products(rows: Matrix, shift: int) -> tuple[float, float]:
    """The largest mean product of two columns, when the earlier is rotated and when the later."""
    n = len(rows)
    products = np.abs(rows[(np.arange(n) + shift) % n].T @ rows) / n
    return float(np.triu(products, 1).max()), float(np.tril(products, -1).max())
