"""Designs against `huge.generator`, and ROC curves against `huge.roc`."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from workbench.arrays import Array
from workbench.checking.check import CLOSED_FORM_TOLERANCE
from workbench.checking.comparison import Cause, Comparison, Side, decide
from workbench.checking.crosscheck import crosscheck_subject, gather
from workbench.checking.difference import Difference
from workbench.checking.report import Report
from workbench.errors import InputError, UnsupportedError
from workbench.models.base import provenance_of, resolve_seed
from workbench.models.designs import graphs
from workbench.models.designs.base import Design
from workbench.r import huge_simulation
from workbench.r.calls import observed
from workbench.referee.recovery import judge_law, judge_roc
from workbench.results.base import NATIVE, Provenance
from workbench.results.recovery import ROC

_COUNTING = 1e-12


@crosscheck_subject.register(ROC)
def _roc(curve: ROC, data: object, backends: list[str] | None, seed: int | None) -> Report:
    def side(origin: Provenance, scores: dict[str, Array]) -> Side:
        return Side(origin, judge_roc(map(curve.selected, range(len(curve))), curve.truth, scores))

    def against() -> Comparison:
        origin, theirs = _from_huge(lambda: huge_simulation.roc(curve), None)
        ours = {name: np.asarray(getattr(curve, name)) for name in theirs}
        found = [Difference.between(name, ours[name], theirs[name], _COUNTING) for name in ours]
        sides = side(Provenance(NATIVE), ours), side(origin, theirs)
        return decide(*sides, found, lambda: _f1_from_rates(curve, theirs, found))

    note = (
        "huge's AUC covers only the observed false positive rates, so it is compared with "
        f"observed_auc, {curve.observed_auc:.4g}. The whole curve has area {curve.auc:.4g}."
    )
    return _against_huge(curve.summary().title, data, backends, against, note)


def _f1_from_rates(curve: ROC, theirs: dict[str, Array], found: list[Difference]) -> Cause | None:
    up, across = curve.true_positive_rate, curve.false_positive_rate
    mistaken = Difference.between("f1", 2 * up / (1 + up + across), theirs["f1"], _COUNTING)
    if not mistaken.within or not all(d.within for d in found if d.quantity != "f1"):
        return None
    worst = int(np.abs(theirs["f1"] - curve.f1).argmax())
    return Cause(
        "huge takes precision from rates instead of counts",
        f"TPR / (TPR + FPR) in place of TP / (TP + FP) reproduces its F1 at all {len(curve):,} "
        f"points. With {curve.true_positives[worst]:,} true and {curve.false_positives[worst]:,} "
        f"false edges chosen, of {curve.truth.sum():,} true ones, it gives "
        f"{theirs['f1'][worst]:.3f} for {curve.f1[worst]:.3f}.",
    )


@crosscheck_subject.register(Design)
def _design(design: Design, data: object, backends: list[str] | None, seed: int | None) -> Report:
    chosen = resolve_seed(seed)

    def against() -> Comparison:
        settings = _huge_settings(design)
        assert isinstance(design, graphs.UndirectedDesign)
        generate = functools.partial(huge_simulation.generate, **settings, seed=chosen)
        origin, made = _from_huge(generate, chosen)
        graph, fixed = made["adjacency"] != 0, settings["graph"] in ("band", "hub")
        ours = design.truth(chosen) if fixed else design.truth_on(graph, chosen)
        # Inversion loses digits in proportion to the condition number.
        tol = max(CLOSED_FORM_TOLERANCE, 1e-14 * float(np.linalg.cond(ours.covariance)))
        found = [Difference.between("adjacency", ours.adjacency, graph, 0)] * fixed + [
            Difference.relative(name, getattr(ours, name), made[name], tol)
            for name in ("covariance", "precision")
        ]
        limit = tol * float(np.diag(ours.precision).max())
        return decide(
            Side(Provenance(NATIVE), judge_law(ours.covariance, ours.precision, graph, limit)),
            Side(origin, judge_law(made["covariance"], made["precision"], graph, limit)),
            found,
        )

    note = "Where the graph is random, both sides build their matrices on the graph that huge drew."
    return _against_huge(repr(design), data, backends, against, note)


def _huge_settings(design: Design) -> dict[str, Any]:
    groups: int | None
    match design:
        case graphs.BandDesign() if 1 <= design.bandwidth < design.p - 1:
            kind, groups, probability = "band", design.bandwidth, None
        case graphs.HubDesign() if design.p > 1:
            kind, groups, probability = "hub", design.groups, None
        case graphs.ClusterDesign() if design.p > 1:
            kind, groups, probability = "cluster", design.groups, design.probability
        case graphs.RandomGraphDesign() if design.p > 1:
            kind, groups, probability = "random", None, design.probability
        case graphs.ScaleFreeDesign(attachments=1) if design.p > 2:
            kind, groups, probability = "scale-free", None, None
        case _:
            raise UnsupportedError(f"huge.generator has no counterpart of {design!r}")
    weights = {"strength": design.strength, "margin": design.margin}
    return {"p": design.p, "graph": kind, "groups": groups, "probability": probability, **weights}


def _from_huge(
    call: Callable[[], dict[str, Array]], seed: int | None
) -> tuple[Provenance, dict[str, Array]]:
    with observed() as answers:
        value = call()
    return provenance_of("huge", answers, 0.0, "", seed), value


def _against_huge(
    question: str,
    data: object,
    backends: list[str] | None,
    against: Callable[[], Comparison],
    note: str,
) -> Report:
    if data is not None:
        raise InputError("a design or a ROC curve is checked without data: pass it alone")
    if set(backends or ()) - {"huge"}:
        raise InputError("designs and ROC curves have only the backend 'huge'")
    return gather(question, Provenance(NATIVE), ["huge"], backends, lambda _: against(), (note,))
