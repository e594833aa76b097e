"""What a penalised regression is asked, and the stages in which it is answered."""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Matrix, Vector
from workbench.errors import ConvergenceError
from workbench.native.penalties import Shape, profile
from workbench.native.regression.kernels import Stage

# An adaptive weight divides by the pilot, which magnifies its error.
PILOT_ACCURACY = 1e-3


@dataclass(frozen=True, slots=True)
class Problem:
    """`units` are the standard deviations in which the penalty is stated; ones to standardise."""

    units: Vector
    shape: Shape = "lasso"
    concavity: float | None = None
    square_root: bool = False
    tol: float = 1e-6
    max_iter: int = 10_000

    def lasso_stage(self, penalty: float) -> Stage:
        """The lasso: the whole answer, the start of a concave shape, or an adaptive pilot."""
        tol = max(self.tol * PILOT_ACCURACY, 1e-14) if self.shape == "adaptive" else self.tol
        return Stage(float(penalty), np.inf, np.inf, self.square_root, tol, self.max_iter)

    def final_stage(self, penalty: float) -> Stage:
        height, knee, reach = profile(self.shape, float(penalty), self.concavity)
        return Stage(height, knee, reach, self.square_root, self.tol, self.max_iter)

    def require_accuracy(self, residual: float) -> None:
        if not residual <= self.tol:
            raise ConvergenceError(
                f"a penalised regression stopped at a residual of {residual:.1e}, short of "
                f"tol={self.tol:g}; raise the penalty, tol or max_iter"
            )


def read_only(gram: Matrix) -> Matrix:
    """One array type means one compilation."""
    view = np.ascontiguousarray(gram).view()
    view.setflags(write=False)
    return view
