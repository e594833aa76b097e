"""Judging G-Wishart draws, constants and simulations, and the ways in which BDgraph's go wrong."""

import functools
import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from workbench.arrays import Array, support, to_correlation
from workbench.checking.causes import Cause
from workbench.checking.check import Inconclusive, checks_for
from workbench.checking.comparison import Comparison, Side, decide
from workbench.checking.crosscheck import (
    crosscheck_subject,
    gather,
    gather_without_data,
    require_known,
)
from workbench.checking.difference import FALSE_ALARM_RATE, Difference
from workbench.checking.report import Report
from workbench.checking.side_by_side import SideBySide
from workbench.checking.stochastic import StochasticCheck
from workbench.checking.verdict import Verdict
from workbench.core.answers import traced
from workbench.core.inverse import inverse
from workbench.core.result import NATIVE, Provenance
from workbench.core.sampling.run import Run
from workbench.core.specification import resolve_seed
from workbench.errors import ConvergenceError
from workbench.methods.g_wishart.design import GWishartDesign
from workbench.methods.g_wishart.law import GWishart
from workbench.methods.g_wishart.posterior import GWishartPosterior
from workbench.methods.g_wishart.result import FixedGraphFit
from workbench.r.packages.bdgraph import adapter as bdgraph
from workbench.r.packages.bdgraph.adapter import BDGRAPH
from workbench.r.packages.bdgraph.defects import FEW_DRAWS, UNDERFLOW, UNSCALED_PRECISION, WRONG_LAW
from workbench.referee import g_wishart as referee
from workbench.referee.g_wishart_integrals import textbook_log_constants
from workbench.referee.priors import fixed_graph_law
from workbench.referee.ruling import Ruling
from workbench.referee.sample import sample_of

_CRITERION = "share of Monte Carlo allowance"
_FEWEST_DRAWS, _MOST_DRAWS, _DRAWN_ENTRIES = 1000, 40_000, 2**22
_GNORM_REPEATS, _FEWEST_GNORM_DRAWS, _MOST_GNORM_DRAWS, _GNORM_ENTRIES = 40, 100, 10_000, 2**18
# However noisy its method, a log constant further off than this does not agree.
_WIDEST_CONSTANT = 0.1
_ROUNDING = 1e-9
_SMALLEST_LOG = math.log(np.finfo(float).tiny)
# rgwish, which bdgraph.sim calls, stops at 1e-8.
_SIMULATION_TOL = 1e-5
_SIMULATED_ROWS = 20_000

integrals_of = functools.lru_cache(8)(
    lambda law: referee.integrals(law.mask, law.b, law.scale_matrix)
)


def compare_draws(law: GWishart, draws: Array, origin: Provenance, seed: int) -> Comparison:
    """Judge draws (draw, p, p) that R's `rgwish` or `rwish` gave for `law`."""
    draws = law.checked_stack(draws)
    ours = law.sample(_draw_count(law), seed=seed)
    ours_ruling, ruling = (_judge_draws(law, side) for side in (ours, draws))
    sides = Side(Provenance(NATIVE, seed=seed), ours_ruling), Side(origin, ruling)
    if ours_ruling.passed and ruling.passed and len(draws) < _FEWEST_DRAWS:
        reason = f"{len(draws)} draws are too few to tell: a check needs {_FEWEST_DRAWS:,}."
        return Comparison(Verdict.UNCHECKED, reason, *sides)
    first, second = (referee.traces(law.scale_matrix, side) for side in (ours, draws))
    freedom, weight = referee.trace_freedom(law.mask, law.b), 1 / len(first) + 1 / len(second)
    squares = [np.mean((side - freedom) ** 2) for side in (first, second)]
    differences = [
        Difference.monte_carlo(
            "mean of the trace", first.mean(), second.mean(), math.sqrt(2 * freedom * weight)
        ),
        Difference.monte_carlo(
            "variance of the trace",
            squares[0],
            squares[1],
            math.sqrt(8 * freedom * (freedom + 6) * weight),
        ),
    ]
    return decide(
        *sides, differences, lambda: explain_draws(law, draws) if "R" in origin.versions else None
    )


def compare_constant(
    law: GWishart, value: float, draws: int, origin: Provenance, seed: int
) -> Comparison:
    """Judge the `value` that R's `gnorm` gave for `law` with `iter=draws`."""
    try:
        ours = law.log_constant(seed=seed)
    except ConvergenceError as error:
        raise Inconclusive(f"There is no native constant: {error}") from error
    repeats, bound = textbook_log_constants(
        law.mask, law.b, law.scale_matrix, draws, _GNORM_REPEATS, np.random.default_rng(0)
    )
    finite = repeats[np.isfinite(repeats)]
    spread = float(finite.std(ddof=1)) if len(finite) == len(repeats) else math.inf
    multiple = -stdtrit(_GNORM_REPEATS - 1, FALSE_ALARM_RATE / 2)
    rounding = _ROUNDING * max(abs(ours.value), 1.0)
    ours_movement = multiple * ours.standard_error + rounding
    movement = min(multiple * spread, _WIDEST_CONSTANT) + rounding

    def side(provenance: Provenance, found: float, allowed: float) -> Side:
        if (exact := integrals_of(law)) is None:
            return Side(provenance)
        allowed = math.hypot(allowed, multiple * exact.log_constant_error)
        used = abs(found - exact.log_constant) / allowed
        return Side(provenance, Ruling(_CRITERION, used, 1.0, {"log constant": found}))

    def explain() -> Cause | None:
        if "R" not in origin.versions:
            return None
        rerun = f"in {_GNORM_REPEATS} reruns of its published method with {draws:,} draws each"
        if value == -math.inf and (repeats - bound < _SMALLEST_LOG).any():
            return UNDERFLOW.confirmed(f"{rerun}, they fall below 1e-308 too.")
        if spread * multiple > _WIDEST_CONSTANT and len(finite):
            low, high = finite.min(), finite.max()
            if 2 * low - high <= value <= 2 * high - low:
                return FEW_DRAWS.confirmed(
                    f"{rerun}, the estimate ranges from {low:.2f} to {high:.2f}; R gave "
                    f"{value:.2f}, and the constant is {ours.value:.4f}.",
                )
        return None

    difference = Difference.between(
        "log constant", ours.value, value, math.hypot(ours_movement, movement)
    )
    sides = side(ours.provenance, ours.value, ours_movement), side(origin, value, movement)
    return decide(*sides, [difference], explain)


def compare_simulation(found: Mapping[str, Array], origin: Provenance) -> Comparison:
    """Judge whether the `G`, `K`, `sigma` and `data` of a Gaussian `bdgraph.sim` state one law.

    `data` may be absent. It is taken to have mean zero.
    """
    graph, sigma, working = support(found["G"]), found["sigma"], found["K"]
    ours = inverse(sigma)
    edges = support(np.abs(to_correlation(ours)) > _SIMULATION_TOL)
    residual = float(np.abs(ours @ sigma - np.eye(len(sigma))).max())
    law = [Difference.between("edges outside G", (edges & ~graph).sum(), 0, 0)]
    if (rows := found.get("data")) is not None and np.size(rows):
        white = np.linalg.solve(np.linalg.cholesky(sigma), np.reshape(rows, (-1, len(sigma))).T)
        upper, n = np.triu_indices(len(sigma)), white.shape[1]
        gram = white @ white.T
        # The sum of any two whitened columns is normal with a known variance.
        squares = (gram.diagonal()[:, None] + gram.diagonal() + 2 * gram)[upper]
        squares /= np.where(upper[0] == upper[1], 4, 2)
        law.append(
            Difference.monte_carlo("data", referee.normal_scores(squares, n), 0 * squares, 1.0)
        )

    def explain() -> Cause | None:
        rescaled = Difference.relative(
            "sigma", to_correlation(inverse(working)), sigma, _SIMULATION_TOL
        )
        if "R" in origin.versions and all(difference.within for difference in (rescaled, *law)):
            return UNSCALED_PRECISION.confirmed(
                "sigma is the correlation matrix of K's inverse, and the data follow sigma.",
            )
        return None

    sides = (
        Side(Provenance(NATIVE), Ruling("inversion residual", residual, _SIMULATION_TOL)),
        Side(origin),
    )
    return decide(*sides, [Difference.relative("K", ours, working, _SIMULATION_TOL), *law], explain)


@crosscheck_subject.register(GWishart)
def _law(law: GWishart, data: object, backends: list[str] | None, seed: int | None) -> Report:
    require_known(law, [BDGRAPH], backends)
    law, chosen = law if data is None else law.posterior(data), resolve_seed(seed)
    freedom, exact = referee.trace_freedom(law.mask, law.b), integrals_of(law)

    def against(function: str) -> Comparison:
        if function != "gnorm":
            sample = functools.partial(law.sample, _draw_count(law), seed=chosen, backend=BDGRAPH)
            return compare_draws(law, *traced(sample, function, chosen, law.fingerprint), chosen)
        count = min(max(_GNORM_ENTRIES // law.p**2, _FEWEST_GNORM_DRAWS), _MOST_GNORM_DRAWS)
        asked = law.mask, law.b, law.scale_matrix, count, 1, chosen
        found, origin = traced(lambda: bdgraph.log_constants(*asked), function, chosen)
        return compare_constant(law, float(found[0]), count, origin, chosen)

    functions = ["rwish" if law.mask.sum() == law.p * (law.p - 1) else "rgwish", "gnorm"]
    report = gather(repr(law), Provenance(NATIVE), functions, backends and functions, against)
    truths = {"mean of the trace": freedom, "variance of the trace": 2 * freedom}
    truths |= {} if exact is None else {"log constant": exact.log_constant}
    rows = [
        (name, truths[name], found.ours.ruling.measures[name], value)
        for found in report.comparisons.values()
        if found.ours.ruling and found.theirs.ruling
        for name, value in found.theirs.ruling.measures.items()
    ]
    return SideBySide.of(report, pd.DataFrame(rows, columns=["quantity", "exact", NATIVE, BDGRAPH]))


@crosscheck_subject.register(GWishartDesign)
def _design(
    design: GWishartDesign, data: object, backends: list[str] | None, seed: int | None
) -> Report:
    def against(name: str) -> Comparison:
        chosen = resolve_seed(seed)
        found = traced(lambda: design.ask_bdgraph(_SIMULATED_ROWS, chosen), name, chosen)
        return compare_simulation(*found)

    note = "This tests that R's graph, matrices and data state one law, not how that law was drawn."
    return gather_without_data(design, data, [BDGRAPH], backends, against, note)


@checks_for(GWishartPosterior)
class FixedGraphCheck(StochasticCheck[GWishartPosterior, FixedGraphFit]):
    def reference(self, ours: FixedGraphFit) -> Run | None:
        if (
            exact := integrals_of(GWishart(*fixed_graph_law(self.model, sample_of(ours.data))))
        ) is None:
            return None
        errors = {"precision": exact.mean_error}
        return Run(means={"precision": exact.mean}, errors=errors, freedom=exact.freedom)

    def explain(self, ours: FixedGraphFit, theirs: FixedGraphFit) -> Cause | None:
        self.require_vouched_for(ours)
        law = self.model.law(ours.data)
        return explain_draws(law, theirs.draws("precision").reshape(-1, law.p, law.p))


def _draw_count(law: GWishart) -> int:
    return min(max(_DRAWN_ENTRIES // law.p**2, _FEWEST_DRAWS), _MOST_DRAWS)


def _judge_draws(law: GWishart, draws: Array) -> Ruling:
    worst = max(referee.judge_draws(law.mask, law.b, law.scale_matrix, draws, FALSE_ALARM_RATE))
    traces = referee.traces(law.scale_matrix, draws)
    measures = {"mean of the trace": traces.mean(), "variance of the trace": traces.var()}
    remark = "" if worst.used <= 1 else f"breaks the {worst.worst}"
    return Ruling(_CRITERION, worst.used, 1.0, measures, remark)


def explain_draws(law: GWishart, draws: Array) -> Cause | None:
    """The draws must fail in just the way that rgwish's algorithm does."""
    working = (law.mask, law.b, law.scale_matrix)
    margins, joint = referee.judge_draws(*working, draws, FALSE_ALARM_RATE)
    if not margins.used <= 1 < joint.used or law.mask.sum() == law.p * (law.p - 1):
        return None
    traces = referee.traces(law.scale_matrix, draws)
    expected = referee.completed_wishart_traces(*working, min(_draw_count(law), _MOST_DRAWS // 2))
    for power in (1, 2):
        first, second = ((side - expected.mean()) ** power for side in (traces, expected))
        error = second.std() * math.sqrt(1 / len(first) + 1 / len(second))
        if not Difference.monte_carlo("moment", first.mean(), second.mean(), error).within:
            return None
    freedom = referee.trace_freedom(law.mask, law.b)
    return WRONG_LAW.confirmed(
        "its draws have the right zeros and the right law on every vertex and edge, but tr(D K) "
        f"has mean {traces.mean():.2f} and variance {traces.var():.1f} in place of {freedom:g} and "
        f"{2 * freedom:g}. Its algorithm, run afresh, gives {expected.mean():.2f} and "
        f"{expected.var():.1f}.",
    )
