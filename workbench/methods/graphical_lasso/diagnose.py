"""`diagnose`: which graphical lasso problem does a precision matrix solve?"""

import contextlib
import dataclasses
import math

import numpy as np
import pandas as pd

from workbench.arrays import Matrix, diagonal_units, outer, support, symmetrized, to_correlation
from workbench.core.graph_fit import PrecisionFit
from workbench.core.inverse import inverse
from workbench.data.base import Data
from workbench.data.covariance import Covariance
from workbench.data.inputs import as_data
from workbench.data.square import aligned, as_square_table
from workbench.errors import ConvergenceError, InputError
from workbench.methods.graphical_lasso.conventions import Convention, conventions
from workbench.methods.graphical_lasso.diagnosis import Candidate, Diagnosis
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.referee.glasso import judge_precision
from workbench.runtime.settings import require_number

# A problem whose residual is this many times the best one's is not worth solving.
_PLAINLY_WORSE = 10
# One that fits less than this many times worse cannot be ruled out.
_AS_GOOD = 3
_HOPELESS_RESIDUAL = 0.5
_SOLVER_NOISE = 1e-7
_UNCONVERGED = 0.2
_MOST_ASYMMETRY = 50
_PINNED = 0.02


def diagnose(precision: object, data: object, *, tol: float = 1e-3) -> Diagnosis:
    """Find the penalty and conventions for which `precision` is the graphical lasso of `data`.

    It solves a problem if it is within `tol` of the optimum, relative to the diagonal, or violates
    the optimality conditions by at most `tol` and by at most 1% of the penalty. R's and
    scikit-learn's defaults usually meet that; a near miss is named in the notes.
    """
    require_number("tol", tol, above=0, below=1)
    checked = as_data(data)
    if isinstance(precision, PrecisionFit):
        precision = pd.DataFrame(precision.to_frame())
    table = as_square_table(precision, "the precision matrix")
    given = aligned(table, checked.names, "the precision matrix")
    if flaw := _flaw(given):
        return Diagnosis((), (flaw,))
    expression = "data" if isinstance(data, Data) else "wb.Observations(data)"
    matrix = symmetrized(given)
    candidates = _candidates(matrix, checked, expression, tol)
    asymmetry = np.abs((given - given.T) / diagonal_units(given)).max()
    if asymmetry > _MOST_ASYMMETRY * tol:
        flaw = f"It is not symmetric: mirrored entries differ by {asymmetry:.2g} of the diagonal."
        unsolved = [dataclasses.replace(candidate, solved=False) for candidate in candidates]
        return Diagnosis(tuple(unsolved), (_near_miss(unsolved, tol), flaw))
    if candidates[0].solved:
        return Diagnosis(tuple(candidates), checked.notes + _caveats(matrix, candidates))
    if (inverted := _candidates(inverse(matrix), checked, expression, tol)[0]).solved:
        note = f"It looks like a covariance: its inverse solves the problem with {inverted}."
    else:
        note = _near_miss(candidates, tol)
    return Diagnosis(tuple(candidates), (*checked.notes, note))


def _near_miss(candidates: list[Candidate], tol: float) -> str:
    nearest = min(candidates, key=lambda c: math.inf if c.distance is None else c.distance)
    if nearest.distance is None or nearest.distance > _UNCONVERGED:
        return f"Nothing fits within tol={tol:g}, or comes near."
    return (
        f"Nothing fits within tol={tol:g}. It is {nearest.distance:.2g} from the optimum with "
        f"{nearest}. If a solver gave it, that solver may have stopped early, as R's and "
        f"scikit-learn's do by default on strongly correlated data: compare {nearest.call}"
    )


def _flaw(matrix: Matrix) -> str:
    diagonal = np.diag(matrix)
    if (diagonal <= 0).any() or np.linalg.eigvalsh(to_correlation(symmetrized(matrix)))[0] <= 1e-14:
        return "It is not positive definite, as every optimum is."
    return ""


def _candidates(matrix: Matrix, data: Data, expression: str, tol: float) -> list[Candidate]:
    trials = [
        _Trial(matrix, convention, penalize_diagonal)
        for convention in conventions(data, expression)
        for penalize_diagonal in (False, True)
    ]
    rough = [trial.at(trial.implied_penalty()) for trial in trials]
    cut = min(_PLAINLY_WORSE * min(c.residual for c in rough) + _SOLVER_NOISE, _HOPELESS_RESIDUAL)
    found = []
    for trial, candidate in zip(trials, rough, strict=True):
        if candidate.residual <= cut:
            with contextlib.suppress(ConvergenceError, InputError):
                candidate = trial.refined(candidate.penalty, tol)
        # At a penalty of zero the diagonal's treatment is no distinction.
        if candidate.penalty > 0 or not candidate.penalize_diagonal:
            found.append(candidate)
    return sorted(found, key=lambda c: (not c.solved, _misfit(c)))


def _misfit(candidate: Candidate) -> float:
    measured = candidate.distance if candidate.solved else None
    return max(candidate.residual if measured is None else measured, _SOLVER_NOISE)


def _caveats(matrix: Matrix, candidates: list[Candidate]) -> tuple[str, ...]:
    best, *others = candidates
    notes = [
        f"It is not accurate enough to rule out {other}."
        for other in others
        if other.distance is not None
        and max(other.distance, _SOLVER_NOISE) <= _AS_GOOD * _misfit(best)
    ]
    if best.penalty_slack > _PINNED * best.penalty > 0:
        low, high = max(0, best.penalty - best.penalty_slack), best.penalty + best.penalty_slack
        notes.append(
            f"The matrix fixes the penalty only roughly: {low:.2g} to {high:.2g} fit alike."
        )
    if not support(matrix).any() and not best.penalize_diagonal:
        notes.append("The graph is empty, so every larger penalty gives the same matrix.")
    if best.penalize_diagonal:
        notes.append(
            "A penalised diagonal is the default of R's glasso, and huge has no other; "
            "scikit-learn, qgraph and this workbench leave the diagonal alone."
        )
    return tuple(notes)


class _Trial:
    """The matrix as an answer under one convention."""

    def __init__(self, matrix: Matrix, convention: Convention, penalize_diagonal: bool) -> None:
        self.convention, self.penalize_diagonal = convention, penalize_diagonal
        self.precision = matrix * convention.units
        self.penalised = 1.0 - np.eye(len(matrix)) * (not penalize_diagonal)

    def implied_penalty(self) -> float:
        """At an optimum, tr(S K) + penalty * sum |K_ij| = p."""
        cov, norm = self.convention.cov, np.sum(self.penalised * np.abs(self.precision))
        if norm == 0:
            return float(np.abs(cov * self.penalised).max())
        return max(0.0, float((len(cov) - np.sum(cov * self.precision)) / norm))

    def at(self, penalty: float) -> Candidate:
        how = self.convention
        residual = judge_precision(how.cov, self.precision, penalty * self.penalised, 1e-6).error
        model = GraphicalLasso(
            penalty, penalize_diagonal=self.penalize_diagonal, standardize=how.standardize
        )
        call = f"wb.{model!r}.fit({how.python_input}).precision"
        flag = str(self.penalize_diagonal).upper()
        r_call = f"glasso::glasso({how.r_input}, rho = {penalty!r}, penalize.diagonal = {flag})$wi"
        if how.standardize:
            r_call += " / tcrossprod(standard_deviations)"
        return Candidate(
            how.matrix, how.divisor, how.description, self.penalize_diagonal, penalty, residual,
            None, False, call, r_call,
        )  # fmt: skip

    def refined(self, penalty: float, tol: float) -> Candidate:
        """Fit the penalty by least squares on the optimum itself, which noise disturbs less."""
        variances = np.diag(self.convention.cov)
        for _ in range(2):
            step = 1e-2 * penalty + 1e-6 * variances.min()
            gap = self._gap(penalty)
            slope = (self._gap(penalty + step) - gap) / step
            if not slope.any() or not (support(self.precision).any() or self.penalize_diagonal):
                break
            move = max(-penalty, -float(np.sum(gap * slope) / np.sum(slope**2)))
            penalty, gap = penalty + move, gap + move * slope
        # The shortest decimal that fits about as well is most likely what was typed.
        allowed = 2 * np.abs(gap).max() + _SOLVER_NOISE
        short = (float(f"{penalty:.{digits}g}") for digits in range(1, 18))
        for typed in (0.0, *short):
            near = np.abs(gap + (typed - penalty) * slope).max() <= allowed
            if near and (distance := float(np.abs(self._gap(typed)).max())) <= allowed:
                break
        else:
            distance = float(np.abs(self._gap(typed)).max())
        candidate = self.at(typed)
        slack = (
            allowed / np.abs(slope).max() if slope.any() and support(self.precision).any() else 0
        )
        stationary = candidate.residual <= min(tol, 0.01 * typed / variances.max())
        return dataclasses.replace(
            candidate,
            distance=distance,
            penalty_slack=float(slack),
            solved=distance <= tol or stationary,
        )

    def _gap(self, penalty: float) -> Matrix:
        model = GraphicalLasso(
            penalty,
            penalize_diagonal=self.penalize_diagonal,
            standardize=False,
            tol=_SOLVER_NOISE / 10,
        )
        optimum = model.fit(Covariance(self.convention.cov)).precision
        scale = np.sqrt(np.diag(self.precision))
        gap: Matrix = (optimum - self.precision) / outer(scale)
        return gap
