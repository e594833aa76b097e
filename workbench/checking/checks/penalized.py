"""Penalised estimators in closed form need no check of their own to be tuned."""

from workbench.checking.check import checks_for
from workbench.checking.penalized import PenalizedCheck
from workbench.models.tuning.penalized import PenalizedEstimator

checks_for(PenalizedEstimator)(PenalizedCheck)
