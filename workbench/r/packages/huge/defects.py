"""The defects of huge's solvers, normal scores and ROC curve."""

import numpy as np

from workbench.arrays import Mask, Matrix, Vector
from workbench.checking.causes import Defect

BOTH = "1.3.5 and 1.5"

STOPS_EARLY = Defect(
    "huge-stops-early",
    "huge stops before it converges",
    "Its tolerance is fixed at 1e-4. Resumed from its own answer, it closes the gap.",
    "1.3.5 to 2.0",
)
MISSES_OPTIMUM = Defect(
    "huge-misses-optimum",
    "huge misses the optimum of the problem it was given",
    "It fails the referee, and glasso matches on the very matrix that huge was given.",
    "1.3.5 to 2.0",
)
DROPS_EDGE = Defect(
    "huge-drops-edge",
    "huge drops the only edge of a variable whose variance is at most the penalty",
    "The variables that it isolated meet that condition, and a solver without the slip matches.",
    BOTH,
)
STALLS = Defect(
    "huge-stalls",
    "huge stalls short of the optimum on nearly collinear columns",
    "Its objective is too high, yet it solves the other regressions, or a less collinear version.",
    BOTH,
)
DIVERGES = Defect(
    "huge-diverges",
    "huge diverges from the start that another penalty gave it",
    "Asked for that penalty alone, it gives a finite answer.",
    BOTH,
)
LOSSY_SCREENING = Defect(
    "huge-lossy-screening",
    "huge's screening is lossy",
    "With `scr = FALSE` it matches, or comes much closer.",
    "1.3.5 to 2.0",
)
ISOLATED_LIKELIHOOD = Defect(
    "huge-isolated-likelihood",
    "huge's likelihood is wrong at isolated nodes",
    "It counts −1 for each, which favours sparse graphs. With the true terms, it matches.",
    BOTH,
)
TIGER_SCREENS = Defect(
    "huge-tiger-screens",
    "huge's TIGER screens predictors as if the loss had no square root",
    "Predictors that should enter fail only that screen, and a smaller first penalty lets them in.",
    "1.3.5",
)
TIGER_ASYMMETRIC = Defect(
    "huge-tiger-asymmetric",
    "huge symmetrises TIGER's precision in place",
    "Its upper triangle is the mean of one estimate and the lower triangle, which matches.",
    BOTH,
)
_REDONE = "Doing the same reproduces each of its scores."
FIRST_DIVISOR = Defect(
    "huge-npn-divisor",
    "huge divides every column by the first one's standard deviation",
    _REDONE,
    "1.3.5",
)
GAPS_RANKED = Defect(
    "huge-npn-gaps-ranked", "huge ranks missing cells above all others", _REDONE, "1.3.5"
)
GAPS_COUNTED = Defect("huge-npn-gaps-counted", "huge counts missing cells in n", _REDONE, "1.5")
F1_FROM_RATES = Defect(
    "huge-roc-f1",
    "huge takes precision from rates instead of counts",
    "TPR / (TPR + FPR) in place of TP / (TP + FP) reproduces its F1 at every point.",
    BOTH,
)
HALF_EDGES = Defect(
    "huge-roc-half-edges",
    "huge counts halves of edges",
    "Rerun with every edge in both triangles, it matches.",
    BOTH,
)
TIED_AUC = Defect(
    "huge-roc-ties",
    "huge's AUC depends on the order of tied points",
    "Joining the points in the order given reproduces its area.",
    BOTH,
)
WRONG_VARIANCE = Defect(
    "huge-inference-variance",
    "huge's nonparanormal test takes its variance from another pair",
    "With the variance of cell j × k in place of cell (j, k), each of its p-values is reproduced.",
    "1.3.5",
)


def wrongly_isolated(handed: Matrix, penalty: float) -> Mask:
    """Variables whose edge huge will drop.

    It screens a variable out unless its row has two entries above the penalty, counting on the
    diagonal to be one of them.
    """
    above = np.abs(handed) > penalty
    isolated: Mask = (above.sum(axis=1) == 1) & ~np.diag(above)
    return isolated


def isolation_errors(cov: Matrix, penalty: float) -> Vector:
    """By how much huge overstates each variable's log-likelihood, which is zero if it has edges."""
    variances, screened_out = np.diag(cov), (np.abs(cov) > penalty).sum(axis=1) <= 1
    errors: Vector = np.log(variances + penalty) + variances / (variances + penalty) - 1
    return np.where(screened_out, errors, 0.0)
