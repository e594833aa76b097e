"""Adjusting p-values for the number of tests."""

import numpy as np
import scipy

from workbench.arrays import Vector


def adjusted(p_values: Vector, method: str) -> Vector:
    """`method` is "holm", "bonferroni", "bh" or "by" for the false discovery rate, or "none"."""
    count = len(p_values)
    if method in ("bh", "by") and count:
        # Loading scipy.stats takes longer than most tests, so only these two methods do it.

        return np.asarray(scipy.stats.false_discovery_control(p_values, method=method))
    if method != "holm":
        return np.minimum(p_values * (count if method == "bonferroni" else 1), 1.0)
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(count, 0, -1))
    return np.asarray(np.minimum(stepped, 1.0)[np.argsort(order)])
