"""Choosing by an information criterion."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from workbench.arrays import Array, Vector
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.rules import GridRule
from workbench.core.tuning.tunable import Search
from workbench.errors import InputError
from workbench.runtime.progress import track
from workbench.runtime.settings import NonNegative

# Edges can leave as the penalty falls; an early stop assumes that this share of their number stays.
_LASTING_SHARE = 0.9


@dataclass(frozen=True, repr=False)
class EBIC(GridRule):
    """Minimise -2 log-likelihood + edges (log n + 4 gamma log p) (Foygel and Drton 2010).

    The default grid is that of qgraph's EBICglasso.

    Parameters
    ----------
    gamma : float
        The weight of the extra price on each edge. Zero gives BIC, and a larger value a sparser
        fit.
    threshold : bool
        Whether to set a graphical lasso's entries below log(p (p - 1) / 2) / sqrt(n), on the
        correlation scale, to zero before it is scored, as qgraph's option of this name does.
    """

    criterion: ClassVar[str] = "EBIC"

    gamma: NonNegative = 0.5
    threshold: bool = field(default=False, kw_only=True)

    def choose(self, search: Search) -> Tuning:
        if not (fixed := self.fixed_for(search)):
            return super().choose(search)
        return super().choose(search.fixing(fixed)).replaced(fixed=fixed)

    def fixed_for(self, search: Search) -> dict[str, float]:
        """The cutoff that `threshold` sets, if it is on."""
        if not self.threshold:
            return {}
        if not hasattr(search.model, "cutoff"):
            raise InputError("threshold=True is a rule for the GraphicalLasso alone")
        pairs, n = math.comb(search.data.p, 2), search.data.require_n(self.criterion)
        return {"cutoff": math.log(max(pairs, 1)) / math.sqrt(n)}

    def grids_for(self, search: Search) -> list[Array]:
        # With no more rows than variables the likelihood is unbounded, so going on cannot help.
        wide = search.data.require_n(self.criterion) <= search.data.p
        return super().grids_for(search)[: 1 if wide else None]

    def price(self, search: Search) -> float:
        """What each parameter adds to the criterion."""
        n = search.data.require_n(self.criterion)
        return math.log(n) + 2 * self.gamma * search.model.log_candidates(search.data)

    def curve(self, search: Search, grid: Vector) -> Tuning:
        model, data = search.model, search.data
        price = self.price(search)
        floor = model.deviance_floor(data, grid[-1]) if self.may_stop_early(data) else -math.inf
        deviances, counts, best = [], [], math.inf
        for fit, count in track(search.scores(grid), self.criterion, len(grid)):
            deviances.append(fit)
            counts.append(count)
            best = min(best, deviances[-1] + price * counts[-1])
            if floor + price * _LASTING_SHARE * counts[-1] > best:
                break
        deviance, parameters = np.array(deviances), np.array(counts)
        values = deviance + price * parameters
        return self.tuning(search, grid, values, deviance=deviance, parameters=parameters)


@dataclass(frozen=True, repr=False)
class BIC(EBIC):
    """Minimise -2 log-likelihood + edges log n: EBIC with gamma = 0."""

    criterion: ClassVar[str] = "BIC"

    gamma: float = field(default=0.0, init=False)
