"""The tuner with two settings, a likelihood that is not Gaussian, and grouped samples."""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest
from samples import chain_table

import workbench as wb
from workbench.core.estimator import backend
from workbench.core.tuned_fit import PenalizedFit
from workbench.core.tuning.tunable import Penalty, Tunable


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rates(PenalizedFit):
    rates: np.ndarray


@dataclass(frozen=True, repr=False)
class ShrunkRates(Tunable[Rates]):
    """Poisson means of each group, pulled to their column's mean and to that of all columns."""

    tuned_fields = ("penalty", "pooling")
    rules = (wb.CrossValidation,)
    joins_groups = True

    penalty: Penalty
    pooling: Penalty

    @backend("native")
    def _native(self, data, seed):
        own = np.array([sample.mean for sample in data.samples.values()])
        pulled = own + self.penalty * own.mean(axis=0) + self.pooling * own.mean()
        rates = pulled / (1 + self.penalty + self.pooling)
        return Rates(data=data, rates=rates, penalty=self.penalty)

    def largest_penalty(self, data):
        return 1.0

    def held_out_loss(self, fit, rows):
        rates = fit.rates[rows.codes]
        return np.mean(rates - rows.pooled.raw * np.log(rates))


def test_two_settings_are_chosen_together_on_grouped_counts():
    counts = np.random.default_rng(3).poisson([4, 5, 9, 5], (40, 4))
    grouped, grid = wb.Grouped(counts, np.arange(40) % 2), (3.0, 0.3, 0.03)
    rule = wb.CrossValidation(4, grid=grid)
    fold = rule.fold_of_rows(grouped.pooled, 1)

    def loss(settings):
        model = ShrunkRates(*settings)
        fits = (model.fit(grouped.take(fold != k)) for k in range(4))
        return np.mean(
            [model.held_out_loss(f, grouped.take(fold == k)) for k, f in enumerate(fits)]
        )

    tuning = ShrunkRates(rule, rule).fit(grouped, seed=1).tuning

    best = min(itertools.product(grid, grid), key=loss)
    assert (tuning.penalty, tuning.fixed["pooling"]) == best
    assert tuning.values[tuning.chosen] == pytest.approx(loss(best))
    assert len(tuning.to_frame()) == 9


def test_grouped_samples_get_a_fit_each():
    table = chain_table()
    labels = np.where(np.arange(len(table)) % 3, "women", "men")

    fit = wb.GraphicalLasso().fit(wb.Grouped(table.assign(gender=labels), "gender"))

    alone = wb.GraphicalLasso().fit(table[labels == "men"])
    assert list(fit) == ["men", "women"]
    np.testing.assert_array_equal(fit["men"].precision, alone.precision)


def test_a_group_of_one_row_is_named():
    with pytest.raises(wb.InputError, match="in group 'b', at least 2 rows"):
        wb.Grouped(chain_table()[:9], ["a"] * 8 + ["b"])


@pytest.mark.parametrize("kind", [wb.BandedCholesky, wb.Banding, wb.BandedPosterior])
@pytest.mark.parametrize("rule", [wb.RandomSplits(5), wb.CrossValidation()])
def test_every_bandwidth_takes_either_split_rule(kind, rule):
    fit = kind(rule).fit(chain_table(), seed=1)

    assert fit.bandwidth == fit.tuning.penalty >= 1
    assert fit.tuning.values[fit.tuning.chosen] == fit.tuning.values.min()
