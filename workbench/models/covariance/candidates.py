"""The estimators that are ranked unless the user lists others."""

import math
from typing import Any

from workbench.models.base import Estimator
from workbench.models.classical.cholesky import BandedCholesky, LassoCholesky
from workbench.models.classical.sample_covariance import SampleCovariance
from workbench.models.covariance.banding import Banding, Tapering
from workbench.models.covariance.eigenvalue_shrinkage import NonlinearShrinkage, Stein
from workbench.models.covariance.linear_shrinkage import OAS, LedoitWolf, SchaferStrimmer
from workbench.models.covariance.penalized_covariance import PenalizedCovariance
from workbench.models.covariance.thresholding import Thresholding
from workbench.models.graphs.graphical_lasso import GraphicalLasso
from workbench.models.tuning.rules import CrossValidation

# An estimate that may be indefinite needs the repair to have a likelihood.
_FLOOR = 0.01

# Each with the most variables at which fitting it in every fold is quick.
_CANDIDATES: tuple[tuple[Estimator[Any], float], ...] = (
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


def default_candidates(p: int) -> tuple[dict[str, Estimator[Any]], dict[str, str]]:
    """By label: those to rank, and the reason why each other one is left out."""
    return (
        {repr(model): model for model, most in _CANDIDATES if p <= most},
        {
            repr(model): f"slow beyond {most} variables, so it is ranked only when asked for"
            for model, most in _CANDIDATES
            if p > most
        },
    )
