"""A path of huge's against native fits, and the tests of why they differ."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from workbench.arrays import Mask, Matrix, Vector, support, symmetrized
from workbench.checking.causes import Cause
from workbench.checking.check import check_of
from workbench.checking.difference import Difference
from workbench.r.calls import RScript
from workbench.r.packages.huge.adapter import tiger_conventions, tiger_screens
from workbench.r.packages.huge.defects import (
    DIVERGES,
    DROPS_EDGE,
    ISOLATED_LIKELIHOOD,
    LOSSY_SCREENING,
    STALLS,
    STOPS_EARLY,
    TIGER_ASYMMETRIC,
    TIGER_SCREENS,
    isolation_errors,
    wrongly_isolated,
)
from workbench.scripts.replay.assessment import (
    R_DEFAULT_ACCURACY,
    ROUNDING,
    Assessment,
    as_matrix,
    assess_precision,
    assess_regressions,
    exactly,
)
from workbench.scripts.replay.saved_call import SavedCall, alike

# One penalty's share of huge's answer: its `path`, and what it has of the other parts.
Step = dict[str, Any]

_SCRIPT = RScript("replay/huge", ("huge",))
_PARTS = ("path", "beta", "icov", "cov", "loglik")
_FEWEST_REPEATS, _MOST_REPEATS, _MOST_ENTRIES = 3, 20, 10**7
_SAME_PROBLEM = 1e-3


def steps_of(answer: Mapping[str, Any]) -> list[Step]:
    parts = {name: answer[name] for name in _PARTS if answer.get(name) is not None}
    if "loglik" in parts:
        parts["loglik"] = np.atleast_1d(parts["loglik"])
    return [dict(zip(parts, step, strict=False)) for step in zip(*parts.values(), strict=False)]


def diverged(step: Step) -> bool:
    return "icov" in step and not np.isfinite(as_matrix(step["icov"])).all()


def tiger_excess(n: int) -> float:
    """The factor on the installed TIGER's precision, whose root is the factor on its penalty."""
    return n / (n - 1) if tiger_conventions().mixed_divisors else 1.0


@dataclass(frozen=True)
class HugePath:
    """The problem that huge solved. `cov` is its S, and `settings` are those of its solver."""

    call: SavedCall
    method: str
    cov: Matrix
    penalties: Vector
    settings: Mapping[str, Any]

    @cached_property
    def as_run(self) -> list[Step]:
        return self._solved(self.penalties, 1, self.settings)

    def reproduces(self, index: int, step: Step) -> bool:
        return all(alike(part, self.as_run[index].get(name)) for name, part in step.items())

    def completed(self, index: int, step: Step) -> Step:
        """huge drops the coefficients from some results, so a rerun supplies them."""
        if self.method in ("mb", "tiger") and "beta" not in step:
            return {**step, "beta": self.as_run[index]["beta"]}
        return step

    def read(self, ours: Any, step: Step, *, mended: bool = False) -> Assessment:
        """`mended` first undoes the slips that `_slips` names."""
        graph = as_matrix(step["path"])
        if self.method == "ct":
            level = np.abs(ours.data.correlation)
            on_the_line = np.isclose(level, ours.penalty, rtol=4 * ROUNDING, atol=0)
            return Assessment([exactly("path", ours.adjacency[~on_the_line], graph[~on_the_line])])
        if self.method == "glasso":
            return self._assess_precision(ours, step, mended).plus(
                exactly("path", support(as_matrix(step["icov"])), graph)
            )
        assessment = assess_regressions(
            self.call, ours, R_DEFAULT_ACCURACY, as_matrix(step["beta"]).T
        )
        assessment = assessment.plus(exactly("path", assessment.fit.adjacency, graph))
        if self.method == "mb":
            return assessment
        given = as_matrix(step["icov"])
        given = np.tril(given) + np.tril(given, -1).T if mended else given
        return assessment.plus(_tiger_difference(assessment.fit, given))

    def causes(self, answers: Mapping[int, tuple[Any, Step]]) -> list[Cause] | None:
        """The causes of every difference at these positions, or None if one is left over."""
        causes = []
        for at in [at for at, (_, step) in answers.items() if diverged(step)]:
            (alone,) = self._solved(self.penalties[[at]], 1, self.settings)
            if diverged(alone):
                return None
            answers = {**answers, at: (answers[at][0], alone)}
            evidence = f"at a penalty of {self.penalties[at]:.3g} alone, its answer is finite."
            causes = [DIVERGES.confirmed(evidence)]
        causes += self._slips(list(answers.values()))
        fits = {at: ours for at, (ours, _) in answers.items()}
        apart = self._apart(fits, {at: step for at, (_, step) in answers.items()})
        if not apart or self.method == "ct":
            return None if apart else causes
        unscreened = {
            name: self.settings[name] for name in ("sym", "cov.output") if name in self.settings
        }
        if self.settings.get("scr"):
            whole = dict(enumerate(self._solved(self.penalties, 1, unscreened)))
            left = self._apart(fits, {at: whole[at] for at in apart})
            if len(left) < len(apart) or _residual(left) < _residual(apart) / 2:
                outcome = f"its residual falls to {_residual(left):.1e}" if left else "it matches"
                causes.append(LOSSY_SCREENING.confirmed(f"with scr=FALSE {outcome}."))
            apart = left
        if apart:
            room = _MOST_ENTRIES // (len(apart) * self.cov.size)
            repeats = int(np.clip(room, _FEWEST_REPEATS, _MOST_REPEATS))
            resumed = self._solved(self.penalties[list(apart)], repeats, unscreened)
            left = self._apart(fits, dict(zip(apart, resumed, strict=True)))
            if settled := len(apart) - len(left):
                evidence = (
                    f"resumed {repeats - 1} times from its own answer, it matches and passes at "
                    f"{settled} of the {len(apart)} penalties where it was off."
                )
                mended = (assessment.fit for at, assessment in apart.items() if at not in left)
                causes += [STOPS_EARLY.confirmed(evidence), *self._dropped_edges(mended)]
            apart = left
        stubborn = self._stubborn(fits, apart, unscreened) if apart else []
        return None if stubborn is None else causes + stubborn

    def _dropped_edges(self, answers: Iterable[Any]) -> list[Cause]:
        dropped = self.method == "glasso" and any(
            (wrongly_isolated(self.cov, fit.penalty) & ~fit.adjacency.any(axis=1)).any()
            for fit in answers
        )
        return [DROPS_EDGE.confirmed("it had isolated such a variable.")] * dropped

    def _apart(self, fits: Mapping[int, Any], steps: Mapping[int, Step]) -> dict[int, Assessment]:
        assessments = {at: self.read(fits[at], step, mended=True) for at, step in steps.items()}
        return {at: assessment for at, assessment in assessments.items() if not assessment.matches}

    def _stubborn(
        self, fits: Mapping[int, Any], apart: Mapping[int, Assessment], settings: Mapping[str, Any]
    ) -> list[Cause] | None:
        """The estimator's own causes apply, if its huge backend asks what the call asked."""

        @cache
        def asks_the_same() -> bool:
            return any(self._asks_the_same(at, fits[at], settings) for at in apart)

        causes: dict[str, Cause] = {}
        for at, assessment in apart.items():
            ours, theirs = fits[at], assessment.fit
            # TIGER's causes below account for its coefficients, and for no other part.
            others = [gap for gap in assessment.differences if gap.quantity != "coefficients"]
            is_tiger = self.method == "tiger" and Assessment(others).matches
            found = _screens(ours, theirs) if is_tiger else []
            if not found:
                cause = check_of(ours.model).explain(ours, theirs) if asks_the_same() else None
                if cause is None and is_tiger:
                    cause = _stalls(ours, theirs, np.asarray(~_wrong(ours, theirs).any(axis=1)))
                if cause is None:
                    return None
                found = [cause]
            for cause in found:
                where = f"at a penalty of {self.penalties[at]:.3g}, {cause.evidence}"
                causes[cause.name] = dataclasses.replace(cause, evidence=where)
        return list(causes.values())

    def _asks_the_same(self, at: int, ours: Any, settings: Mapping[str, Any]) -> bool:
        """One penalty can show it. At others, answers that are far from converged may part."""
        (alone,) = self._solved(self.penalties[[at]], 1, settings)
        called, asked = self.read(ours, alone).fit, ours.model.fit(ours.data, backend="huge")
        name = "precision" if self.method == "glasso" else "coefficients"
        values = getattr(called, name), getattr(asked, name)
        telling = called.edge_count > 0 or self.penalties[at] == self.penalties.min()
        return telling and Difference.relative(name, *values, _SAME_PROBLEM).within

    def _slips(self, answers: list[tuple[Any, Step]]) -> list[Cause]:
        """The defects that leave the solution alone, but spoil what huge derives from it."""
        if self.method == "glasso":
            excess = max(abs(self._isolation_excess(ours, step)) for ours, step in answers)
            evidence = (
                f"it counts -1 for each in place of its true term, an error of up to {excess:.4g}."
            )
            return [ISOLATED_LIKELIHOOD.confirmed(evidence)] * (excess > 0)
        if self.method != "tiger":
            return []
        lopsided = 0.0
        for _, step in answers:
            given = as_matrix(step["icov"])
            own = -as_matrix(step["beta"]) * np.diag(given)
            if np.allclose(np.triu(given, 1), np.triu(own + given.T, 1) / 2, rtol=1e-9, atol=1e-12):
                lopsided = max(lopsided, np.abs(given - given.T).max())
        evidence = (
            "above the diagonal it averages an estimate with the mean of both, which leaves icov "
            f"asymmetric by {lopsided:.2g}."
        )
        return [TIGER_ASYMMETRIC.confirmed(evidence)] * bool(lopsided > R_DEFAULT_ACCURACY)

    def _assess_precision(self, ours: Any, step: Step, mended: bool) -> Assessment:
        matrices = {name: step[name] for name in ("icov", "cov") if name in step}
        assessment = assess_precision(self.call, ours, R_DEFAULT_ACCURACY, **matrices)
        if "loglik" not in step:
            return assessment
        precision, units = ours.precision, ours.data.units
        # A residual E moves the precision by K E K, and the likelihood has the gradient W - S.
        moved = np.abs(precision @ (ours.covariance - self.cov) @ precision) + np.abs(precision)
        allowed = (R_DEFAULT_ACCURACY + ours.model.tol) * np.sum(moved * units)
        reported = step["loglik"] - (self._isolation_excess(ours, step) if mended else 0.0)
        return assessment.plus(
            Difference.between("loglik", self._loglik(precision), reported, allowed)
        )

    def _loglik(self, precision: Matrix) -> float:
        return float(np.linalg.slogdet(precision)[1] - np.vdot(self.cov, precision))

    def _isolation_excess(self, ours: Any, step: Step) -> float:
        """The defect's cost, if huge's likelihood is nearer to that than to none.

        At the top of a default grid, rounding decides whether the first pair is isolated.
        """
        if "loglik" not in step:
            return 0.0
        alone = ~as_matrix(step["path"]).any(axis=1)
        candidates = [
            float(isolation_errors(self.cov, ours.penalty * (1 + nudge))[alone].sum())
            for nudge in (ROUNDING, -ROUNDING)
        ]
        seen = step["loglik"] - self._loglik(symmetrized(as_matrix(step["icov"])))
        return min([0.0, *candidates], key=lambda excess: abs(excess - seen))

    def _solved(self, penalties: Vector, repeats: int, settings: Mapping[str, Any]) -> list[Step]:
        answer = _SCRIPT.call(
            "solve_path",
            path=str(self.call.path),
            method=self.method,
            penalties=penalties,
            repeats=repeats,
            settings=settings,
        )
        return steps_of(answer)


def _wrong(ours: Any, theirs: Any) -> Mask:
    """The coefficients that break the optimality conditions, with a row for each regression."""
    check: Any = check_of(ours.model)
    violations = check.problem(ours.data).violations(theirs.standardized_coefficients)
    return np.asarray(violations > R_DEFAULT_ACCURACY)


def _screened(ours: Any, theirs: Any) -> Mask:
    """The predictors that should enter, but whose covariance with the residual is below λ."""
    values, correlation = theirs.standardized_coefficients, ours.data.correlation
    below = np.abs(correlation - values @ correlation) <= ours.penalty
    return np.asarray(_wrong(ours, theirs) & (values == 0) & below)


def _screens(ours: Any, resumed: Any) -> list[Cause]:
    """The causes, if TIGER's screen is one of them.

    A regression is accounted for if a rerun leaves it wrong only in the screened predictors. Most
    must be so in the call's own answer, which shows that it was given the right problem.
    """

    def accounted_for(fit: Any) -> Mask:
        return np.asarray(~(_wrong(ours, fit) & ~_screened(ours, fit)).any(axis=1))

    left_out, solved = _screened(ours, resumed), accounted_for(resumed)
    if not left_out.any() or not _are_most(solved, resumed) or not tiger_screens():
        return []
    # The true threshold is the penalty times the residual deviation. The least of those would
    # have huge chase an exact fit, and a typical one lets in enough predictors to show the cause.
    first = ours.penalty * np.sqrt(np.median(ours.residual_shares[left_out.any(axis=1)])) / 2
    restarted = ours.model.by_huge(ours.data, [first, *[ours.penalty] * _FEWEST_REPEATS])
    let_in = left_out & ~_screened(ours, restarted)
    if let_in.sum() <= left_out.sum() / 2:
        return []
    solved |= accounted_for(restarted)
    screens = TIGER_SCREENS.confirmed(
        f"a first penalty of {first:.2g} mends {let_in.sum():,} of the {left_out.sum():,} "
        "coefficients that only the screen holds at zero. The screen apart, "
        f"{solved.sum():,} of its {len(solved):,} regressions pass once resumed."
    )
    if solved.all():
        return [screens]
    stalls = _stalls(ours, resumed, solved)
    return [screens, stalls] if stalls else []


def _are_most(solved: Mask, fit: Any) -> bool:
    """Empty regressions alone would show nothing."""
    return bool(solved.mean() >= 0.5 and fit.standardized_coefficients[solved].any())


def _stalls(ours: Any, resumed: Any, solved: Mask) -> Cause | None:
    """If most regressions are `solved`, huge was given the right problem."""
    check: Any = check_of(ours.model)
    best, reached = (check.judge(fit, ours).measures.get("objective") for fit in (ours, resumed))
    if not _are_most(solved, resumed) or not (reached and reached > best):
        return None
    return STALLS.confirmed(
        f"{solved.sum():,} of its {len(solved):,} regressions pass once resumed; the rest leave "
        f"its objective {reached - best:.2g} above the native one.",
    )


def _tiger_difference(theirs: Any, given: Matrix) -> Difference:
    """huge's precision follows from its coefficients, by their mean whatever `sym` is."""
    data = theirs.data
    precision = dataclasses.replace(theirs, rule="or").precision * data.units
    excess = tiger_excess(data.n) if data.n else 1.0
    return Difference.relative("icov", precision * excess, given, R_DEFAULT_ACCURACY)


def _residual(assessments: Mapping[int, Assessment]) -> float:
    return max((each.ruling.error for each in assessments.values() if each.ruling), default=0.0)
