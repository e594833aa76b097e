"""Penalties of any shape, by iterating glmnet and glasso inside R."""

from workbench.arrays import Indices, Matrix, Vector, outer, symmetrized
from workbench.errors import UnsupportedError
from workbench.r.calls import RScript
from workbench.r.packages.glasso.adapter import NEAREST_FOR_PRECISION, require_no_near_copies

_GLMNET = RScript("backends/reweighted", ("glmnet",))
_GLASSO = RScript("backends/reweighted", ("glasso",))

# What `Shaping.for_r` gives.
Question = dict[str, object]


def fit_regressions(
    rows: Matrix, responses: Indices, units: Vector, question: Question, first: Matrix | None = None
) -> tuple[Matrix, Matrix]:
    """The standardised coefficients, and those of the first stage, which `first` replaces."""
    answer = _GLMNET.call(
        "fit_regressions", rows=rows, responses=responses + 1, units=units, first=first,
        **question,
    )  # fmt: skip
    require_finished(answer)
    return answer["coefficients"], answer["first"]


def require_finished(answer: object) -> None:
    """The scripts around glmnet answer NULL when it runs out of passes."""
    if answer is None:
        raise UnsupportedError(
            "glmnet's coordinate descent does not finish on such nearly collinear predictors; "
            "raise the penalty or tol"
        )


def fit_precision(correlation: Matrix, units: Vector, question: Question) -> tuple[Matrix, Matrix]:
    """The precision on the correlation scale, and that of the first stage."""
    require_no_near_copies(correlation, NEAREST_FOR_PRECISION)
    answer = _GLASSO.call(
        "fit_precision", correlation=correlation, units=outer(units),
        **question,
    )  # fmt: skip
    return symmetrized(answer["precision"]), symmetrized(answer["first"])
