"""The referee's tests of graph samplers, where the graphs cannot be enumerated."""

from dataclasses import replace

import numpy as np
import pytest
from samples import chain_table, mixed_scales, one_factor_table

import workbench as wb
from workbench.checking.check import Inconclusive, check_of
from workbench.methods.graph_posterior import chain, copula_chain, pseudo_likelihood_chain
from workbench.methods.graph_posterior.exact_tests import native_outcomes
from workbench.referee import graph_enumeration, graph_tests
from workbench.referee.sample import sample_of

GAUSSIAN, PSEUDO, COPULA = wb.GraphPosterior, wb.PseudoLikelihoodGraph, wb.CopulaGraphPosterior
TABLE = chain_table(40, 7)


def question(model, table):
    return graph_tests.question_of(model, sample_of(model.as_input(table)))


def passes(model, table=TABLE):
    return all(found.passed for found in native_outcomes(model, model.as_input(table), 1))


@pytest.mark.parametrize("make", [graph_tests.tree_with_chords, graph_tests.lone_pair])
def test_the_closed_forms_are_those_of_enumeration(make):
    test = make(question(GAUSSIAN(b=4.5), chain_table(30, 4)))
    _, scatter, n, b, prior, *_ = test.question
    exact = graph_enumeration.gaussian_posterior(prior, b, scatter, n).run
    for name, mean in test.answer.means.items():
        assert mean == pytest.approx(exact.means[name], abs=1e-9)


@pytest.mark.parametrize(
    ("model", "table"),
    [
        (GAUSSIAN(), mixed_scales(chain_table(60, 25))),
        (GAUSSIAN(b=6, standardize=False), one_factor_table(p=9)),
        (PSEUDO(), chain_table(60, 25)),
        (COPULA(continuous=[0]), TABLE.round(1).mask(TABLE > 1.5)),
    ],
)
def test_the_native_samplers_pass(model, table):
    assert passes(model, table)


def with_arguments(monkeypatch, kind, change):
    start = kind.__init__
    monkeypatch.setattr(kind, "__init__", lambda self, *given: start(self, *change(*given)))


GRAPHS, RANKS = chain.StructureChain, copula_chain.CopulaChain
SCORES = pseudo_likelihood_chain.PseudoLikelihoodChain
BUGS = {
    "prior b": (GAUSSIAN, GRAPHS, lambda prior, b, *rest: (prior, b + 1, *rest)),
    "b": (GAUSSIAN, GRAPHS, lambda prior, b, after, *rest: (prior, b + 1, after + 1, *rest)),
    "edge prior": (GAUSSIAN, GRAPHS, lambda prior, *rest: (prior**0.9, *rest)),
    "doubled n": (
        GAUSSIAN,
        GRAPHS,
        lambda prior, b, after, scale, *rest: (
            (prior, b, 2 * after - b, 2 * scale - np.eye(len(scale)), *rest)
        ),
    ),
    "pseudo edge prior": (PSEUDO, SCORES, lambda prior, *rest: (prior**0.9, *rest)),
    "pseudo doubled n": (PSEUDO, SCORES, lambda prior, r, n, rng: (prior, r, 2 * n, rng)),
    "copula b": (COPULA, RANKS, lambda rows, prior, b, *rest: (rows, prior, b + 1, *rest)),
    "copula edge prior": (COPULA, RANKS, lambda rows, prior, *rest: (rows, prior**0.9, *rest)),
    "copula doubled n": (COPULA, RANKS, lambda rows, *rest: (np.vstack([rows, rows]), *rest)),
}


@pytest.mark.parametrize("bug", BUGS)
@pytest.mark.slow
def test_a_wrong_sampler_fails(bug, monkeypatch):
    method, kind, change = BUGS[bug]
    with_arguments(monkeypatch, kind, change)
    assert not passes(method(), TABLE.round() if method is COPULA else TABLE)


def test_a_result_within_noise_of_the_right_one_is_still_not_vouched_for():
    fit = PSEUDO().fit(TABLE, seed=1)
    other = replace(PSEUDO().fit(TABLE, seed=2), provenance=fit.provenance)
    assert check_of(fit.model).judge(fit, fit).passed
    with pytest.raises(Inconclusive, match="Fit it again"):
        check_of(fit.model).judge(other, other)


@pytest.fixture(scope="module")
def theirs():
    return GAUSSIAN(draws=300).fit(TABLE, backend="bdgraph", seed=1)


@pytest.mark.needs_r("BDgraph")
class TestAgainstBDgraph:
    def test_the_native_side_is_named_and_the_limits_are_stated(self):
        report = wb.crosscheck(GAUSSIAN(draws=1000), TABLE, seed=1)
        found = report["bdgraph"]
        assert (report.verdict, report.closest) == ("explained", "native")
        assert found.cause.defects == ("bdgraph-exact-tests",)
        assert "with no data" in found.theirs.ruling.remark
        assert "do not show that an unrestricted chain has mixed" in found.reason
        assert found.theirs.fit.run.draws == 2500

    def test_the_pseudo_likelihood_agrees(self):
        report = wb.crosscheck(PSEUDO(), chain_table(100, 10), seed=1)
        assert (report.verdict, "passes both" in report["bdgraph"].reason) == ("agree", True)

    @pytest.mark.parametrize("wrong", [GAUSSIAN(b=4), GAUSSIAN(0.25), "doubled n", "altered"])
    def test_a_wrong_result_is_never_explained(self, wrong, theirs):
        fit = GAUSSIAN().fit(TABLE, seed=1)
        if wrong == "altered":
            chances = fit.edge_probability**1.1
            run = replace(fit.run, means={**fit.run.means, "edge_probability": chances})
        elif wrong == "doubled n":
            run = GAUSSIAN().fit(wb.Covariance(fit.data.covariance, n=80), seed=1).run
        else:
            run = wrong.fit(TABLE, seed=1).run
        assert not wb.compare(replace(fit, run=run), theirs).verdict.passed

    def test_a_wrong_sampler_is_named(self, theirs, monkeypatch):
        with_arguments(monkeypatch, *BUGS["b"][1:])
        found = wb.compare(GAUSSIAN().fit(TABLE, seed=1), theirs)
        assert (found.verdict, "fails native" in found.reason) == ("disagree", True)

    def test_chains_that_have_not_mixed_are_unchecked(self, theirs):
        found = wb.compare(GAUSSIAN(draws=20).fit(TABLE, seed=1), theirs)
        assert (found.verdict, "not mixed" in found.reason) == ("unchecked", True)
        short = GAUSSIAN(draws=20).fit(TABLE, backend="bdgraph", seed=1)
        assert wb.compare(GAUSSIAN().fit(TABLE, seed=1), short).verdict == "unchecked"

    def test_a_slip_in_translation_is_not_explained(self, monkeypatch):
        search = GAUSSIAN.search_in_r

        def slipped(self, *arguments, n, **settings):
            return search(self, *arguments, n=n + 1, **settings)

        monkeypatch.setattr(GAUSSIAN, "search_in_r", slipped)
        theirs = GAUSSIAN(draws=100).fit(TABLE, backend="bdgraph", seed=1)
        assert wb.compare(GAUSSIAN().fit(TABLE, seed=1), theirs).verdict == "disagree"
