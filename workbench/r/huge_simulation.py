"""huge's generator and ROC curve."""

from typing import Any

import numpy as np

from workbench.arrays import Array
from workbench.errors import UnsupportedError
from workbench.r.calls import RScript
from workbench.results.recovery import ROC

_SCRIPT = RScript("backends/huge_simulation", ("huge",))
_MOST_CELLS = 5e7


def generate(**settings: Any) -> dict[str, Array]:
    made: dict[str, Array] = _SCRIPT.call("generate", **settings)
    return made


def roc(curve: ROC) -> dict[str, Array]:
    """huge's scores for the curve's graphs, under their native names and in the native order."""
    p, order = len(curve.names), curve.order
    if len(curve) * p * p > _MOST_CELLS:
        raise UnsupportedError(
            f"huge needs each of the {len(curve):,} graphs as a full matrix, which is too much; "
            "round the scores, or pass fewer graphs"
        )
    # huge leaves points with equal false positive rates in the order given.
    graphs = np.array([curve.selected(point) for point in order])
    answer, back = _SCRIPT.call("roc", graphs=graphs, truth=curve.truth, p=p), np.argsort(order)
    return {
        "true_positive_rate": answer["tp"][back],
        "false_positive_rate": answer["fp"][back],
        "f1": answer["F1"][back],
        "observed_auc": answer["AUC"],
    }
