"""Judging the Wishart laws, by their densities and draws, and the conjugate posteriors."""

import functools
from typing import NamedTuple

import numpy as np

from workbench.arrays import Array, Vector
from workbench.checking.causes import Cause
from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, checks_for
from workbench.checking.comparison import Comparison, Side, decide
from workbench.checking.crosscheck import crosscheck_subject, gather_without_data
from workbench.checking.difference import FALSE_ALARM_RATE, Difference
from workbench.checking.report import Report
from workbench.checking.rounding import condition, rounding_tolerance
from workbench.core.answers import traced
from workbench.core.result import NATIVE
from workbench.core.specification import resolve_seed
from workbench.errors import UnsupportedError
from workbench.methods.wishart.conjugate import Jeffreys, NormalWishart, ZeroMeanWishart
from workbench.methods.wishart.laws import MatrixLaw
from workbench.methods.wishart.result import ConjugateFit
from workbench.r.packages.mcmcpack import adapter as r_wishart
from workbench.r.packages.mcmcpack.defects import OVERFLOW
from workbench.referee import wishart as referee
from workbench.referee.ruling import Ruling

_POINTS = 20
_MOST_DRAWS, _FEWEST_DRAWS, _MOST_ENTRIES = 10_000, 200, 4_000_000


class _Answer(NamedTuple):
    side: Side
    log_densities: Vector
    standard: Array  # the whitened draws
    sampler: Ruling


@crosscheck_subject.register(MatrixLaw)
def _law(law: MatrixLaw, data: object, backends: list[str] | None, seed: int | None) -> Report:
    chosen = resolve_seed(seed)

    def against(name: str) -> Comparison:
        if law.df < law.p:
            raise UnsupportedError("R's Wishart functions need df >= p")
        return _LawCheck(law, chosen).against(name)

    return gather_without_data(law, data, r_wishart.BACKENDS, backends, against)


class _LawCheck:
    def __init__(self, law: MatrixLaw, seed: int) -> None:
        self.law, self.seed = law, seed
        self.draws = int(np.clip(_MOST_ENTRIES // law.p**2, _FEWEST_DRAWS, _MOST_DRAWS))
        self.points = law.sample(_POINTS, seed=seed)
        self.exact = referee.log_densities(
            law.df, law.scale_matrix, self.points, inverse=law.inverted
        )
        relative = rounding_tolerance(max(map(condition, self.points)))
        self.tolerance = relative * max(law.df * law.p, np.abs(self.exact).max())

    def against(self, backend: str) -> Comparison:
        ours, theirs = self._answer(NATIVE), self._answer(backend)
        # A whitened entry has variance df, or twice that on the diagonal.
        upper = np.triu_indices(self.law.p)
        error = np.sqrt(2 * self.law.df * (1 + np.eye(self.law.p)[upper]) / self.draws)
        means = [answer.standard.mean(axis=0)[upper] for answer in (ours, theirs)]
        moments = Difference.monte_carlo("whitened mean", means[0], means[1], error)

        def explain() -> Cause | None:
            return (
                self._overflow(ours, theirs) if moments.within and theirs.sampler.passed else None
            )

        differences = [self._apart(ours.log_densities, theirs.log_densities), moments]
        return decide(ours.side, theirs.side, differences, explain)

    def _answer(self, backend: str) -> _Answer:
        law = self.law
        sample = functools.partial(law.sample, self.draws, seed=self.seed, backend=backend)
        draws, origin = traced(sample, backend, self.seed)
        densities = self._log_densities(backend)
        standard = referee.whitened(draws, law.scale_matrix, inverse=law.inverted)
        sampler = referee.judge_draws(standard, law.df, FALSE_ALARM_RATE / 2)
        density = Ruling(
            "log density error",
            self._apart(self.exact, densities).largest,
            self.tolerance,
            {sampler.criterion: sampler.error},
        )
        side = Side(origin, density if sampler.passed else sampler)
        return _Answer(side, densities, standard, sampler)

    def _log_densities(self, backend: str) -> Vector:
        law = self.law
        if backend == NATIVE:
            return np.asarray(law.log_density(self.points))
        return r_wishart.log_densities(
            backend, law.df, law.scale_matrix, self.points, inverse=law.inverted
        )

    def _apart(self, first: Vector, second: Vector) -> Difference:
        return Difference.between("log density", first, second, self.tolerance)

    def _overflow(self, ours: _Answer, theirs: _Answer) -> Cause | None:
        lost = ~(np.abs(theirs.log_densities) < -np.log(np.finfo(float).tiny))
        mended = np.where(lost, self._log_densities("stats"), theirs.log_densities)
        if not lost.any() or not self._apart(ours.log_densities, mended).within:
            return None
        return OVERFLOW.confirmed(
            f"it overflows, underflows or is NaN at {lost.sum()} of {_POINTS} points; summed in "
            "logarithms in R, those match, and so does everything else.",
        )


@checks_for(Jeffreys, NormalWishart, ZeroMeanWishart)
class ConjugateCheck(Check[object, ConjugateFit]):
    def differences(self, ours: ConjugateFit, theirs: ConjugateFit) -> list[Difference]:
        found = {item.quantity: item for item in super().differences(ours, theirs)}
        others = theirs.quantities()
        if ours.mean is not None:
            size = np.maximum(np.abs(ours.mean), ours.data.scale)
            found["mean"] = Difference.between(
                "mean", ours.mean, others.get("mean", np.nan), CLOSED_FORM_TOLERANCE * size
            )
        if ours.log_evidence is not None:
            # It holds df / 2 times a log determinant, and may itself be near zero.
            allowed = ours.df * rounding_tolerance(condition(ours.scale))
            allowed = max(allowed, CLOSED_FORM_TOLERANCE * abs(ours.log_evidence))
            found["log_evidence"] = Difference.between(
                "log_evidence", ours.log_evidence, others.get("log_evidence", np.nan), allowed
            )
        return list(found.values())
