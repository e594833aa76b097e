"""The graphical model of multivariate t rows."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import ndtri

from workbench.arrays import Indices, Matrix, Vector, outer
from workbench.core.drawing import Picture, drawn
from workbench.core.estimator import backend
from workbench.core.result import NATIVE
from workbench.core.sampling.runner import Target
from workbench.data.base import Data
from workbench.data.inputs import require_rows
from workbench.data.observations import Observations
from workbench.errors import InputError, UnsupportedError
from workbench.methods.graph_posterior.model import GWishartStructureSampler
from workbench.methods.graph_posterior.result import GraphPosteriorFit
from workbench.methods.graph_posterior.student_chain import StudentChain
from workbench.r.packages.bdgraph import adapter as bdgraph
from workbench.runtime.settings import number

_LIGHTEST_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudentFit(GraphPosteriorFit):
    """`precision` is the inverse of the scale matrix, which is (df - 2)/df times the covariance.

    `weights` holds each row's posterior mean weight. They average about 1, and an outlying row has
    a small one.
    """

    quantity_names: ClassVar[tuple[str, ...]] = (*GraphPosteriorFit.quantity_names, "weights")

    model: "StudentGraphPosterior" = None  # type: ignore[assignment]

    @property
    def weights(self) -> Vector | None:
        """None from BDgraph, which does not report them."""
        return self.run.means.get("weights")

    def plot_weights(self) -> Picture:
        """Each row's weight, with the lightest rows named."""
        return drawn(self, "weights")

    def highlights(self) -> dict[str, pd.DataFrame]:
        if self.weights is None:
            return super().highlights()
        lightest = self.to_frame("weights").iloc[np.argsort(self.weights)[:_LIGHTEST_SHOWN]]
        return {**super().highlights(), "Rows with the least weight": lightest}

    @property
    def all_notes(self) -> tuple[str, ...]:
        # Outlying rows can make columns look dependent. The fit has examined the other rows.
        return self.data.notes + self.notes

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        if quantity != "weights":
            return super()._labelled(quantity, value)
        labels = self.data.row_labels
        rows = pd.RangeIndex(len(value), name="row, from 0") if labels is None else labels
        return pd.DataFrame({quantity: value}, rows)

    def _as_observed(
        self, normal: Matrix, states: Indices, rng: np.random.Generator
    ) -> pd.DataFrame:
        weights = rng.chisquare(self.model.df, (len(normal), 1)) / self.model.df
        means = self.draws("location").reshape(-1, self.data.p)[states]
        return pd.DataFrame(means + normal / np.sqrt(weights), columns=list(self.names))


@dataclass(frozen=True, repr=False)
class StudentGraphPosterior(GWishartStructureSampler[StudentFit]):
    """Posterior edge probabilities for rows with heavy tails or outliers, by a multivariate t.

    Each row is normal with its precision multiplied by a weight of its own, so that it has a t
    distribution. The graph and the precision have `GraphPosterior`'s prior, and the mean a flat
    one. A missing edge means no partial correlation: the shared weight still makes all the
    variables' sizes dependent.

    Parameters
    ----------
    df : float
        The degrees of freedom of the t distribution, at least 1. Fewer give heavier tails.
    standardize : bool
        Whether the prior applies after each column is divided by its median absolute deviation,
        which outliers do not inflate.
    """

    _: KW_ONLY
    df: Annotated[float, number(at_least=1, at_most=1e9)] = 4.0
    standardize: bool = True

    def working_rows(self, data: Data) -> tuple[Matrix, Vector | None]:
        """The rows on the prior's scale, and their mean if it is known."""
        rows, spread = self._rows(data), self.spread(data)
        return rows.values / spread, None if rows.known_mean is None else rows.known_mean / spread

    def spread(self, data: Data) -> Vector:
        """What each column is divided by."""
        return _robust_spread(self._rows(data)) if self.standardize else np.ones(data.p)

    def units(self, data: Data) -> dict[str, Matrix | float]:
        """From the prior's scale to the input's."""
        return {"precision": 1 / outer(spread := self.spread(data)), "location": spread}

    def examined_for_totals(self, data: Data) -> Data:
        """Without the far rows, a few of which make any columns look linearly dependent."""
        rows = self._rows(data)
        scaled = (rows.values - np.median(rows.values, axis=0)) / _robust_spread(rows)
        sizes = np.abs(scaled).max(axis=1)
        usual = sizes <= 10 * np.median(sizes)
        varies = np.ptp(scaled[usual], axis=0).all()
        return rows.take(usual) if varies and not usual.all() else rows

    def target(self, data: Data) -> Target:
        priors, constants = self.edge_priors(data), self.constants_for(data)
        rows, mean = self.working_rows(data)
        return Target(
            start=lambda rng: StudentChain(rows, mean, self.df, priors, self.b, constants, rng),
            shapes={
                "edge_probability": priors.shape,
                "precision": priors.shape,
                "weights": (len(rows),),
            },
            traces=StudentChain.TRACES,
            cost=self.sweep_cost(data) + rows.size * (20 + data.p) + 50_000,
            units=self.units(data),
        )

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> StudentFit:
        return StudentFit(data=data, run=self.sample(data, seed), algorithm=self.mcmc_name(data))

    def ask_bdgraph(self, data: Data, seed: int, algorithm: bdgraph.Algorithm) -> StudentFit:
        bdgraph.require_supported(self.b)
        rows, mean = self.working_rows(data)
        if mean is not None:
            raise UnsupportedError("BDgraph's t model takes no known mean; backend 'native' does")
        own = {"n": len(rows), "b": self.b, "df": self.df}
        run = self.search_in_r("student", rows, data, seed, algorithm=algorithm, **own)
        return StudentFit(
            data=data, run=run.in_units(self.units(data)), algorithm=f"bdgraph's {algorithm}"
        )

    def _rows(self, data: Data) -> Observations:
        rows = require_rows(data, "the t model", "use CopulaGraphPosterior or GraphPosterior")
        if rows.effective_n != rows.n:
            raise InputError("the t model weighs each row, so it takes no other sample_size")
        return rows


def _robust_spread(rows: Observations) -> Vector:
    """The median absolute deviation, scaled to be the standard deviation of a normal column.

    Cells that equal the centre are left out, so that many ties do not make it zero.
    """
    centre = np.median(rows.values, axis=0) if rows.known_mean is None else rows.known_mean
    sizes = np.abs(rows.values - centre)
    return np.asarray(np.nanmedian(np.where(sizes > 0, sizes, np.nan), axis=0) / ndtri(0.75))
