"""The graphical lasso and its relatives in a methods paragraph."""

from workbench.core.estimator import Fit
from workbench.methods.graphical_lasso.concave import PenalizedPrecision
from workbench.methods.graphical_lasso.max_det import MaxDet
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.prose.description import Description, basis, describes
from workbench.methods.prose.phrases import (
    held_at_zero,
    penalty_of,
    sentences,
)

_MODEL = "We estimated a Gaussian graphical model"


@describes(GraphicalLasso)
def _lasso(model: GraphicalLasso, _: Fit) -> Description:
    diagonal = ", with the diagonal penalised too" if model.penalize_diagonal else ""
    method = f"{_MODEL} by the graphical lasso (Friedman, Hastie and Tibshirani 2008){diagonal}."
    cut = ""
    if model.cutoff:
        cut = (
            f"Entries of the standardised precision matrix below {model.cutoff:.3g} in size were "
            "set to zero."
        )
    return Description(
        sentences(method, held_at_zero(model.zeros), cut), basis=basis(model.standardize)
    )


@describes(MaxDet)
def _max_det(model: MaxDet, _: Fit) -> Description:
    return Description(
        f"{_MODEL} by lasso-penalised likelihood (Yuan and Lin 2007), with an interior-point "
        "solver.",
        basis=basis(model.standardize),
    )


@describes(PenalizedPrecision)
def _shaped(model: PenalizedPrecision, _: Fit) -> Description:
    method = (
        f"{_MODEL} by maximum likelihood with {penalty_of(model.shape, model.concavity)} on the "
        "off-diagonal entries of the precision matrix (Fan, Feng and Wu 2009)."
    )
    step = ""
    if model.one_step:
        step = (
            "We used the one-step estimator, which replaces the penalty by its tangent at the "
            "graphical lasso (Zou and Li 2008)."
        )
    return Description(sentences(method, step), basis=basis(model.standardize))
