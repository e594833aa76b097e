"""What a study measures unless it is told otherwise."""

from workbench.errors import InputError
from workbench.methods.scores.scores import frobenius_loss, graph_scores, stein_loss

_GRAPH_SCORES = ("recall", "false_positive_rate", "f1", "mcc")


def standard_metrics(fit: object, truth: object) -> dict[str, float]:
    """Recovery of the graph and losses on the covariance, as far as both sides have them."""
    values: dict[str, float] = {}
    if all(getattr(side, "adjacency", None) is not None for side in (fit, truth)):
        scores = graph_scores(fit, truth)
        values |= {name: getattr(scores, name) for name in _GRAPH_SCORES}
    if all(_has_covariance(side) for side in (fit, truth)):
        values["frobenius_loss"] = frobenius_loss(fit, truth, of="covariance")
        values["stein_loss"] = stein_loss(fit, truth, of="covariance")
    if not values:
        raise InputError("the fit and the truth share no graph or covariance; pass metrics=")
    return values


def _has_covariance(side: object) -> bool:
    """A bare matrix is taken for one."""
    return getattr(side, "covariance", None) is not None or getattr(side, "ndim", 0) == 2
