"""The graphical lasso of R's huge package."""

import numpy as np

from workbench.arrays import Mask, Matrix, symmetrized
from workbench.r.calls import RScript

_SCRIPT = RScript("backends/huge_glasso", ("huge",))


def handed_matrix(cov: Matrix, penalty: float, *, penalize_diagonal: bool) -> Matrix:
    """huge always penalises the diagonal; on S - penalty I, that equals not doing so on S."""
    return cov if penalize_diagonal else cov - penalty * np.eye(len(cov))


def wrongly_isolated(handed: Matrix, penalty: float) -> Mask:
    """Variables whose edge huge will drop.

    It screens a variable out unless its row has two entries above the penalty, counting on the
    diagonal to be one of them.
    """
    above = np.abs(handed) > penalty
    isolated: Mask = (above.sum(axis=1) == 1) & ~np.diag(above)
    return isolated


def fit_precision(handed: Matrix, penalty: float, repeats: int = 1) -> Matrix:
    return symmetrized(_SCRIPT.call("fit_precision", cov=handed, penalty=penalty, repeats=repeats))
