"""Scalar laws that compiled generators lack."""

import math

import numpy as np

from workbench.kernels.compiled import kernel


@kernel
def _drop(t: float, rising: float, falling: float) -> float:
    """How far the log density of log x lies below its peak, at distance t from the mode."""
    return rising * (math.expm1(t) - t) + falling * (math.expm1(-t) + t)


@kernel
def _tangent(rising: float, falling: float) -> tuple[float, float]:
    """Where a tangent right of the mode reaches the peak's height, and its length of decay."""
    # Near where the drop is 1. Any point would be valid; this one rejects least.
    t = min(math.log1p(1 / rising + math.sqrt(2 / rising)), 1 / falling + math.sqrt(2 / falling))
    length = 1 / (rising * math.expm1(t) - falling * math.expm1(-t))
    return t - _drop(t, rising, falling) * length, length


@kernel
def draw_gig(rng: np.random.Generator, order: float, psi: float, chi: float) -> float:
    """From the generalised inverse Gaussian density x^(order - 1) exp(-(psi x + chi / x) / 2).

    The density of log x is log-concave, so a flat top and two tangents make an envelope.
    """
    if psi == 0:
        return chi / (2 * rng.standard_gamma(-order))
    root = math.sqrt(order**2 + psi * chi)
    mode = (root + order) / psi if order >= 0 else chi / (root - order)
    rising, falling = psi * mode / 2, chi / mode / 2
    right, right_tail = _tangent(rising, falling)
    left, left_tail = _tangent(falling, rising)
    area = left + right + right_tail + left_tail
    if not area < math.inf:
        return math.nan
    while True:
        t, below = area * rng.random() - left, 0.0
        if t > right:
            below = rng.standard_exponential()
            t = right + below * right_tail if t < right + right_tail else -left - below * left_tail
        if _drop(t, rising, falling) - below <= rng.standard_exponential():
            return mode * math.exp(t)


@kernel
def draw_axis(rng: np.random.Generator, concentration: float) -> float:
    """An angle t with density exp(concentration cos 2t): half a von Mises angle.

    The envelope is the angle of a normal vector (Kent, Ganeiber and Mardia 2018), which stays
    accurate at any concentration.
    """
    depth = 2 * concentration
    b = 1 + 1 / (depth + math.hypot(1.0, depth))
    narrowing = 1 / math.sqrt(1 + 2 * depth / b)
    while True:
        tangent = narrowing * rng.standard_normal() / rng.standard_normal()
        drop = depth * tangent**2 / (1 + tangent**2)
        if not rng.random() > (b / 2 + drop) * math.exp(1 - b / 2 - drop):
            return math.atan(tangent)
