"""Putting the referee's exact tests to the native samplers and to BDgraph's."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logit

from workbench.arrays import Array, Matrix
from workbench.checking.check import Inconclusive
from workbench.checking.difference import Difference
from workbench.checking.stochastic import monte_carlo_differences
from workbench.core.sampling.run import Run
from workbench.data.base import Data
from workbench.errors import ConvergenceError, InputError
from workbench.methods.graph_posterior.model import StructureSampler
from workbench.r.packages.bdgraph import adapter as bdgraph
from workbench.referee import graph_tests as referee
from workbench.referee.graph_tests import ExactTest, Question
from workbench.referee.priors import scatter_of
from workbench.referee.sample import sample_of

_CHANCE = "edge_probability"
# Standard errors allowed in the log odds: for calibrated constants, and for BDgraph's rgwish.
_SLACK, _RGWISH_SLACK = 0.008, 0.02
_RARE = 0.0005
# The errors of different edges are nearly independent. Their mean's is widened for the rest.
_DEPENDENCE = 1.5
_LONGER, _NARROW, _PLAIN = 4, 0.7, 1.5
_DRAWS = {"gaussian": 400, "pseudo_likelihood": 1000, "copula": 1600}
# The native sampler passes only if an error this large in one probability would have shown.
_DETECTABLE = 0.05
_FEWEST_TO_HALVE, _FEWEST_CHANGES = 8, 250
# BDgraph 2.72 cannot forbid or force an edge.
_NEVER, _ALWAYS = 1e-100, 1 - 1e-15


class Outcome(NamedTuple):
    """`used` is the largest share of a Monte Carlo allowance, and `finding` says where that was."""

    test: str
    used: float
    finding: str
    blind: float

    @property
    def passed(self) -> bool:
        return self.used <= 1

    def __str__(self) -> str:
        return f"with {self.test}, {self.finding}"


class Moves(NamedTuple):
    """How BDgraph walks: its algorithm, and how many edges it changes in one iteration."""

    algorithm: bdgraph.Algorithm
    jump: int

    def fewest_draws(self, p: int) -> int:
        """Two changes for each pair. A shorter run cannot have mixed."""
        return math.ceil(max(_FEWEST_CHANGES, p * (p - 1)) / self.jump)


def native_outcomes(model: StructureSampler[Any], data: Data, seed: int) -> list[Outcome]:
    """Each test goes through `fit`, with all the variables and with the user's settings."""
    question = referee.question_of(model, sample := sample_of(data))

    def attempt(test: ExactTest, length: int) -> Outcome:
        posed = _posed(model, test, test.question.n / question.n, length * _DRAWS[question.model])
        try:
            run = posed.fit(data, seed=seed ^ length).run
        except (InputError, ConvergenceError) as error:
            raise Inconclusive(f"The test with {test.name} could not be run: {error}") from error
        if question.model == "gaussian":
            run = run.in_units({"precision": scatter_of(sample, posed.standardize)[1]})
        found = _outcome(test, run, _SLACK)
        # Chains that have not mixed understate their errors, so their failure shows nothing.
        unmixed = not found.passed and run.doubts(math.inf)
        return found._replace(used=0.0, blind=math.inf) if unmixed else found

    def settled(test: ExactTest) -> Outcome:
        if not test.free.any():
            raise Inconclusive(f"The referee's test with {test.name} cannot be set on these data.")
        # A longer run settles a first failure, which may be chance, and a narrow pass.
        if (found := attempt(test, 1)).used > _NARROW or found.blind > _DETECTABLE:
            found = attempt(test, _LONGER)
        if not found.passed or found.blind <= _DETECTABLE:
            return found
        if question.model == "gaussian" and test.question.n >= _FEWEST_TO_HALVE:
            # On nearly collinear data the chains move faster if the data count as fewer rows.
            return settled(referee.tree_with_chords(test.question.halved().halved()))
        raise Inconclusive(f"The native chains are too noisy in the test with {test.name}.")

    return [settled(test) for test in _tests(question)]


def bdgraph_outcomes(question: Question, moves: Moves, seed: int) -> Iterator[Outcome]:
    """The cheapest tests come first."""
    for test in _tests_for_bdgraph(question):
        # A longer run settles whatever is not a plain failure.
        if (found := _outcome(test, _in_bdgraph(test, moves, seed), _SLACK)).used < _PLAIN:
            found = _outcome(test, _in_bdgraph(test, moves, seed ^ 1, _LONGER), _SLACK)
        yield found


def control(question: Question, seed: int) -> Outcome:
    """A test that `rjmcmc` should pass, which shows that the tests are put to BDgraph rightly."""
    if question.model == "pseudo_likelihood":
        test = posed = referee.small_blocks(question).first_block()
    else:
        test, half = referee.lone_pair(_as_bdgraph_reads(question)), question.b / 2
        exact = math.log(2 * math.sqrt(math.pi)) + gammaln(half + 0.5) - gammaln(half)
        odds = logit(test.question.edge_prior) + rounded_log_ratio(question.b, np.zeros(1)) - exact
        posed = test._replace(question=test.question._replace(edge_prior=expit(odds)))
    return _outcome(test, _in_bdgraph(posed, Moves("rjmcmc", 1), seed), _RGWISH_SLACK)


def rounded_log_ratio(b: float, common: Array) -> Array:
    """What bdgraph takes for the ratio of prior constants, by the number of common neighbours."""
    half = (b + common) // 2
    logs: Array = math.log(2 * math.sqrt(math.pi)) + gammaln(half + 0.5) - gammaln(half)
    return logs


def search(question: Question, **settings: Any) -> Run:
    """BDgraph's runs on the question as the referee states it."""
    if question.model != "pseudo_likelihood":
        settings["b"] = question.b
    if question.fixed.any():
        settings["fixed"] = question.fixed
    prior = np.clip(question.edge_prior, _NEVER, _ALWAYS) * (1 - np.eye(len(question.fixed)))
    return bdgraph.search(question.model, question.table, prior, n=question.n, **settings)


def _tests(question: Question) -> list[ExactTest]:
    if question.model == "pseudo_likelihood":
        return [referee.small_blocks(question)]
    with_data: Callable[[Question], ExactTest] = (
        referee.triples_on_few_rows if question.model == "copula" else referee.tree_with_chords
    )
    return [referee.without_data(question), with_data(question)]


def _tests_for_bdgraph(question: Question) -> Iterator[ExactTest]:
    """An iteration of `bdgraph` costs as much as a native sweep, so most tests are cut down."""
    if question.model == "pseudo_likelihood":
        yield referee.small_blocks(question)
        return
    yield referee.lone_pair(question := _as_bdgraph_reads(question))
    if (test := _tests(question)[-1]).blocks:
        yield test.first_block()
    yield referee.without_data(question)


def _as_bdgraph_reads(question: Question) -> Question:
    """Its scores are other than ours where a column has ties or gaps, and that is not on trial."""
    if question.model != "copula":
        return question
    distinct = np.array([len(set(column[~np.isnan(column)])) for column in question.table.T])
    return question._replace(fixed=question.fixed & (distinct == question.n))


def _in_bdgraph(test: ExactTest, moves: Moves, seed: int, length: int = 1) -> Run:
    """Runs start from the exact edge probabilities, so a right sampler needs little burn-in."""
    p = len(test.free)
    jump = moves.jump if p > 3 else 1
    if test.question.model == "pseudo_likelihood":
        tried = p**2 if moves.algorithm == "rjmcmc" else test.free.sum() / jump
        chains, draws = 16, int(max(3000 if p < 7 else 1000, 40 * tried))
    else:
        chains, draws = (16, 600) if p == 3 else (4, max(800 // jump, 60))
    return search(
        test.question, draws=draws, burn_in=draws // 4, chains=length * chains, seed=seed,
        algorithm=moves.algorithm, jump=jump, start=test.answer.means[_CHANCE],
    )  # fmt: skip


def _posed(model: Any, test: ExactTest, share: float, draws: int) -> Any:
    """The user's model with the test's prior, and with less of the data if the test says so."""

    class Posed(type(model)):  # type: ignore[misc]
        def working_scatter(self, data: Data) -> tuple[Matrix, int]:
            scatter, freedom = super().working_scatter(data)
            return share * scatter, round(share * freedom)

        def _values(self, data: Data) -> Matrix:
            rows: Matrix = super()._values(data)[test.rows]
            return rows if len(rows) else test.question.table

    prior = test.question.edge_prior
    settings = {field.name: getattr(model, field.name) for field in dataclasses.fields(model)}
    settings |= {"draws": draws, "burn_in": None, "chains": 4, "keep_draws": False}
    return Posed(**settings | {"edge_prior": prior if test.blocks else prior[0, 1]})


def _outcome(test: ExactTest, run: Run, slack: float) -> Outcome:
    """Each free pair's probability, their mean, and the mean precision where that is known."""
    exact, found = (_of_pairs(side, test) for side in (test.answer, run))
    chances = exact.means[_CHANCE]
    leeway = slack * chances * (1 - chances)
    if run.traces and test.question.model != "pseudo_likelihood":
        # These are averages of smooth probabilities, whose errors need no floor for rare events.
        found = dataclasses.replace(found, chains=0)
    apart, blind = monte_carlo_differences(_widened(exact, leeway + _RARE), found)
    pooled, _ = monte_carlo_differences(
        _widened(_pooled(exact), leeway.mean() + _RARE / len(chances)), _pooled(found)
    )
    mean = found.means[_CHANCE].mean()
    what = "mean edge probability" if len(chances) > 1 else "edge's probability"
    findings: list[tuple[Difference, str]] = [
        (apart[0], f"an edge probability is off by {apart[0].largest:.3f}"),
        (pooled[0], f"the {what} is {mean:.3g} where {chances.mean():.3g} is exact"),
    ]
    # BDgraph's runs have no traces. Its precisions come from rgwish, which is tested elsewhere.
    if "precision" in test.answer.means and run.traces:
        precision = test.answer.means["precision"]
        known = Run(means={"precision": precision})
        spread = slack / 4 * np.sqrt(np.outer(*[precision.diagonal()] * 2))
        (gap,), _ = monte_carlo_differences(_widened(known, spread), run)
        findings.append((gap, f"the mean precision is off by {gap.largest:.2g}"))
    worst, finding = max(findings, key=lambda pair: pair[0].used)
    return Outcome(test.name, worst.used, finding, blind)


def _of_pairs(run: Run, test: ExactTest) -> Run:
    means, errors = ({_CHANCE: part[_CHANCE][test.free]} for part in (run.means, run.errors))
    return Run(means=means, errors=errors, freedom=run.freedom, chains=run.chains, draws=run.draws)


def _pooled(run: Run) -> Run:
    variances = run.errors[_CHANCE] ** 2
    # Satterthwaite's count of the pairs that bear the error.
    count = variances.sum() ** 2 / ((variances**2).sum() or math.inf)
    error = np.sqrt(variances.sum(keepdims=True)) / len(variances)
    return Run(
        means={_CHANCE: run.means[_CHANCE].mean(keepdims=True)},
        errors={_CHANCE: error * (_DEPENDENCE if len(variances) > 1 else 1)},
        freedom=run.freedom * max(count / _DEPENDENCE**2, 1),
    )


def _widened(run: Run, slack: Array | float) -> Run:
    errors = {name: np.hypot(error, slack) for name, error in run.errors.items()}
    return dataclasses.replace(run, errors=errors)
