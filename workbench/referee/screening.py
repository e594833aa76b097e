"""The screen of the screened beta mixture, from Hotelling's density of a sample correlation."""

import math
from typing import Any

import numpy as np
import scipy

from workbench.arrays import Mask
from workbench.referee.criteria import chance_level, shared_tails
from workbench.referee.defaults import declare_defaults
from workbench.referee.sample import Sample

declare_defaults("ScreenedBetaMixture", a=0.5, b=0.5, screen="auto")


def screen_cutoff(model: Any, sample: Sample) -> float:
    if not isinstance(model.screen, str):
        return float(model.screen)
    freedom, rho = sample.freedom, 0.25
    constant = math.log((freedom - 1) / math.sqrt(2 * math.pi) / scipy.special.poch(freedom, 0.5))

    def density(r: float) -> float:
        power = freedom * math.log1p(-(rho**2)) + (freedom - 3) * math.log1p(-r * r)
        height = math.exp(constant + power / 2 - (freedom - 0.5) * math.log1p(-rho * r))
        terms = np.arange(200)
        ratios = (terms + 0.5) ** 2 / (terms + freedom + 0.5) / (terms + 1) * (1 + rho * r) / 2
        return float(height * (1 + np.cumprod(ratios).sum()))

    def missed(cutoff: float) -> float:
        return float(scipy.integrate.quad(density, -cutoff, cutoff, epsabs=1e-11)[0]) - 0.05

    t = scipy.stats.t.isf(0.5 / max(sample.p - 1, 1), freedom - 1)
    chance = t / math.sqrt(freedom - 1 + t * t) if model.screen == "auto" else 0.0
    if model.screen == "auto" and shared_tails(sample) > 1:
        chance = max(chance, chance_level(sample, np.ones(sample.p)))
    highest = chance_level(sample, np.ones(sample.p)) if model.screen == "auto" else 1.0
    return float(max(min(scipy.optimize.brentq(missed, 0, rho), highest), chance))


def screened_pairs(model: Any, sample: Sample) -> Mask:
    passed = np.abs(sample.correlation) > screen_cutoff(model, sample)
    return np.asarray(passed & ~np.eye(sample.p, dtype=bool))
