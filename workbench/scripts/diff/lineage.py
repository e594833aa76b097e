"""What a value inherits from those that it was made from, its accuracy above all."""

import re
from dataclasses import dataclass

import numpy as np

from workbench.arrays import Array
from workbench.checking.rounding import rounding_tolerance
from workbench.scripts.diff.tolerance import NOISE, ROUNDING, Accuracy
from workbench.scripts.diff.trace import Event, Trace

_CLOCKS = {"Sys.time", "proc.time", "system.time", "microbenchmark", "Sys.getpid", "object.size"}
_INVERTING = {"solve", "chol2inv", "ginv", "det", "determinant", "mahalanobis", "kappa", "qr.solve"}
_CANCELLING = {
    "-", "sum", "mean", "colMeans", "rowMeans", "colSums", "rowSums", "%*%", "crossprod", "cov",
    "cor", "eigen", "svd", "apply", "min", "norm",
}  # fmt: skip
# These give very small numbers with all their digits.
_TAILS = re.compile(r"[pd](norm|chisq|t|f|gamma|beta|binom|pois|mvnorm)|exp|det|prod|.*\.test|\^")
_LARGEST_CONDITIONED = 500
_SINGULAR = 1e15
_DETERMINANTS = {"det", "determinant", "kappa"}


@dataclass(frozen=True, slots=True, eq=False)
class Lineage:
    accuracy: Accuracy
    signed: bool = False  # it changes sign with an eigenvector
    spectrum: Array | None = None  # the eigenvalues of the decomposition that it comes from
    spectral: bool = False
    timed: bool = False
    given: Array | None = None  # the input of the graphical lasso that it comes from
    residual: float = 0.0  # below this it only measures a solver's error


def lineages(trace: Trace, inputs: dict[Event, Array], side: str) -> dict[Event, Lineage]:
    found: dict[Event, Lineage] = {}
    sizes: dict[Event, float] = {}
    for event in trace.events:
        site, parents = event.site, [found[parent] for parent in event.parents]
        scale = max((sizes[parent] for parent in event.parents), default=0.0)
        sizes[event] = _largest(event) if event.value else scale
        accuracies = [parent.accuracy for parent in parents]
        if site.solver:
            accuracies.append(Accuracy.of_solver(site.solver[0], f"{side}'s {site.solver[1]}"))
        if site.calls & _INVERTING and event.run < 20:
            accuracies += filter(None, map(_conditioned, event.parents))
        loosest = max(accuracies, default=Accuracy())
        zero = max((a.zero for a in accuracies if sizes[event] <= a.zero), default=0.0)
        if site.calls & _CANCELLING and not any(map(_TAILS.fullmatch, site.calls - {"^"})):
            zero = max(zero, NOISE * scale if sizes[event] <= NOISE * scale else 0.0)
        gap = {"-"} < site.calls and bool(site.calls & {"abs", "norm", "^"} and loosest.source)
        squared = "^" in site.calls and "sqrt" not in site.calls
        residual = (loosest.share * min(scale, 1.0) * gap) ** (1 + squared)
        # The determinant of a singular matrix is nothing but rounding.
        void = (
            site.calls <= _DETERMINANTS | {"<-", "=", "log", "$"}
            and site.calls & _DETERMINANTS
            and any(_condition(p) > _SINGULAR for p in event.parents)
        )
        free = "<free>" in site.signs
        signed = (found[p].signed and p.site.name in site.signs for p in event.parents)
        spectra = [_spectrum(event) if free else None, *(parent.spectrum for parent in parents)]
        given = [inputs.get(event), *(parent.given for parent in reversed(parents))]
        found[event] = Lineage(
            Accuracy(loosest.share, loosest.source, zero),
            free or any(signed),
            next((values for values in spectra if values is not None), None),
            free or bool(site.calls & {"eigen", "svd"}) or any(p.spectral for p in parents),
            bool(site.calls & _CLOCKS) or any(parent.timed for parent in parents),
            next((matrix for matrix in given if matrix is not None), None),
            np.inf if void and event.size == 1 else residual,
        )
    return found


def _largest(event: Event) -> float:
    leaves = event.value.leaves() if event.value else ()
    return max((float(np.abs(a[np.isfinite(a)]).max(initial=0.0)) for _, a in leaves), default=0.0)


def _spectrum(event: Event) -> Array | None:
    values = event.value.parts.get("values") if event.value else None
    return values.entries if values else None


def _condition(source: Event) -> float:
    """On the correlation scale, and 1 for whatever is not a square matrix."""
    matrix = source.value.entries if source.value else None
    if matrix is None or matrix.ndim != 2 or not 1 < matrix.shape[1] == len(matrix):
        return 1.0
    units = np.sqrt(np.abs(np.diag(matrix)))
    if len(matrix) > _LARGEST_CONDITIONED or not (np.isfinite(matrix).all() and units.all()):
        return 1.0
    return float(np.linalg.cond(matrix / np.outer(units, units)))


def _conditioned(source: Event) -> Accuracy | None:
    """An inverse loses as many digits as the condition number has."""
    share = rounding_tolerance(condition := _condition(source))
    usable = share > ROUNDING and condition <= _SINGULAR
    return Accuracy(share, "the condition number") if usable else None
