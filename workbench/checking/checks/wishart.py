"""Cross-checking the Wishart laws: densities exactly, and draws within Monte Carlo error."""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Array, Vector
from workbench.checking.check import Inconclusive
from workbench.checking.comparison import Cause, Comparison, Side, decide
from workbench.checking.crosscheck import crosscheck_subject, gather
from workbench.checking.difference import FALSE_ALARM_RATE, Difference
from workbench.checking.report import Report
from workbench.checking.rounding import condition, rounding_tolerance
from workbench.checking.verdict import Verdict
from workbench.errors import InputError, UnsupportedError
from workbench.models.base import provenance_of, resolve_seed
from workbench.models.classical.wishart import MatrixLaw
from workbench.r import wishart as r_wishart
from workbench.r.calls import observed
from workbench.referee import wishart as referee
from workbench.referee.ruling import Ruling
from workbench.results.base import NATIVE, Provenance
from workbench.runtime.settings import require_choice

_POINTS = 20
_MOST_DRAWS, _FEWEST_DRAWS, _MOST_ENTRIES = 10_000, 200, 4_000_000


class _Answer(NamedTuple):
    side: Side
    log_densities: Vector
    standard: Array  # the whitened draws
    sampler: Ruling


@crosscheck_subject.register(MatrixLaw)
def _law(law: MatrixLaw, data: object, backends: list[str] | None, seed: int | None) -> Report:
    if data is not None:
        raise InputError("a law is cross-checked without data")
    for name in backends or ():
        require_choice("backend", name, r_wishart.BACKENDS)
    seed = resolve_seed(seed)
    origin = provenance_of(NATIVE, [], 0.0, "", seed)

    def against(name: str) -> Comparison:
        if law.df < law.p:
            raise UnsupportedError("R's Wishart functions need df >= p")
        try:
            return _LawCheck(law, seed).against(name)
        except Inconclusive as reason:
            return Comparison(Verdict.UNCHECKED, str(reason), Side(origin), Side(Provenance(name)))

    return gather(repr(law), origin, r_wishart.BACKENDS, backends, against)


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
        with observed() as answers:
            draws = law.sample(self.draws, seed=self.seed, backend=backend)
            densities = self._log_densities(backend)
        standard = referee.whitened(draws, law.scale_matrix, inverse=law.inverted)
        sampler = referee.judge_draws(standard, law.df, FALSE_ALARM_RATE / 2)
        density = Ruling(
            "log density error",
            self._apart(self.exact, densities).largest,
            self.tolerance,
            {sampler.criterion: sampler.error},
        )
        origin = provenance_of(backend, answers, 0.0, "", self.seed)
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
        return Cause(
            "MCMCpack's density leaves the range of doubles",
            f"it overflows, underflows or is NaN at {lost.sum()} of {_POINTS} points; summed in "
            "logarithms in R, those match, and so does everything else.",
        )
