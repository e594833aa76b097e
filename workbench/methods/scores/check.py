"""ROC curves against `huge.roc`."""

from collections.abc import Callable

import numpy as np

from workbench.arrays import Array
from workbench.checking.causes import Cause, together
from workbench.checking.comparison import Comparison, Side, decide
from workbench.checking.crosscheck import crosscheck_subject, gather_without_data
from workbench.checking.difference import Difference
from workbench.checking.report import Report
from workbench.core.answers import traced
from workbench.core.result import NATIVE, Provenance
from workbench.errors import UnsupportedError
from workbench.methods.scores.result import ROC
from workbench.r.packages.huge.adapter import SIMULATION
from workbench.r.packages.huge.defects import F1_FROM_RATES
from workbench.referee.recovery import judge_roc

Scores = dict[str, Array]
# huge's name for each score.
ROC_NAMES = {
    "true_positive_rate": "tp",
    "false_positive_rate": "fp",
    "f1": "F1",
    "observed_auc": "AUC",
}
_COUNTING = 1e-12
_MOST_CELLS = 5e7


@crosscheck_subject.register(ROC)
def _roc(curve: ROC, data: object, backends: list[str] | None, seed: int | None) -> Report:
    def against(name: str) -> Comparison:
        return compare_roc(curve, *traced(lambda: roc(curve), name))

    note = (
        "huge's AUC covers only the observed false positive rates, so it is compared with "
        f"observed_auc, {curve.observed_auc:.4g}. The whole curve has area {curve.auc:.4g}."
    )
    return gather_without_data(curve, data, ["huge"], backends, against, note)


def compare_roc(
    curve: ROC,
    theirs: Scores,
    origin: Provenance,
    mend: Callable[[Scores], tuple[Scores, list[Cause]]] = lambda scores: (scores, []),
) -> Comparison:
    """`mend` undoes the slips that huge makes on some inputs only, and names them."""
    ours = {name: np.asarray(getattr(curve, name)) for name in theirs}

    def side(origin: Provenance, scores: Scores) -> Side:
        return Side(origin, judge_roc(map(curve.selected, range(len(curve))), curve.truth, scores))

    def differences(scores: Scores) -> list[Difference]:
        return [Difference.between(name, ours[name], scores[name], _COUNTING) for name in ours]

    def explain() -> Cause | None:
        scores, causes = mend(dict(theirs))
        if all(found.within for found in differences(scores)):
            return together(causes)
        last = _f1_from_rates(curve, scores, differences(scores))
        return last and together([*causes, last])

    sides = side(Provenance(NATIVE), ours), side(origin, theirs)
    return decide(*sides, differences(theirs), explain)


def _f1_from_rates(curve: ROC, theirs: Scores, found: list[Difference]) -> Cause | None:
    up, across = curve.true_positive_rate, curve.false_positive_rate
    mistaken = Difference.between("f1", 2 * up / (1 + up + across), theirs["f1"], _COUNTING)
    if not mistaken.within or not all(d.within for d in found if d.quantity != "f1"):
        return None
    worst = int(np.abs(theirs["f1"] - curve.f1).argmax())
    return F1_FROM_RATES.confirmed(
        f"TPR / (TPR + FPR) in place of TP / (TP + FP) reproduces its F1 at all {len(curve):,} "
        f"points. With {curve.true_positives[worst]:,} true and {curve.false_positives[worst]:,} "
        f"false edges chosen, of {curve.truth.sum():,} true ones, it gives "
        f"{theirs['f1'][worst]:.3f} for {curve.f1[worst]:.3f}.",
    )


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
    answer, back = SIMULATION.call("roc", graphs=graphs, truth=curve.truth, p=p), np.argsort(order)
    return {name: answer[r][[0] if r == "AUC" else back] for name, r in ROC_NAMES.items()}
