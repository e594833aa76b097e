"""Ledoit-Wolf, OAS and Schäfer-Strimmer: the sample covariance averaged with a target."""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Mask, Matrix, outer
from workbench.core.estimator import Estimator, backend
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.data.base import Data
from workbench.data.inputs import require_rows
from workbench.data.observations import Observations
from workbench.data.odd_columns import odd_columns
from workbench.data.square import matrix_over
from workbench.errors import InputError, UnsupportedError
from workbench.methods.shrinkage import linear_solver as native
from workbench.methods.shrinkage.base import ShrinkageEstimator, unlike_units
from workbench.methods.shrinkage.result import ShrinkageFit
from workbench.r.calls import RScript
from workbench.r.packages.corpcor.adapter import corpcor, one_weight, two_weights

_SCRIPT = RScript("backends/linear_shrinkage")
_WITHOUT_ROWS = "use wb.OAS(), which needs only the covariance and n"


@dataclass(frozen=True, repr=False, kw_only=True)
class LedoitWolf(ShrinkageEstimator):
    """Linear shrinkage towards a multiple of the identity (Ledoit and Wolf 2004).

    The estimate is (1 - w) S + w m I, where S divides by n, m is its mean variance, and ``w =
    min(1, sum_k |x_k x_k' - S|^2 / (n^2 |S - m I|^2))`` over the centred rows. It equals
    scikit-learn's `ledoit_wolf`. That target suits variables in one unit. Where the default turns
    to correlations, a column whose variance comes from a few extreme cells has no say in w.

    Returns
    -------
    ShrinkageFit
        From `fit`. It holds the `covariance`, with its `correlation` and `precision`, and the
        weight w as `shrinkage`.

    Examples
    --------
    >>> data = wb.BandDesign(30).sample(20, seed=1).data
    >>> round(wb.LedoitWolf().fit(data).shrinkage, 2)
    0.66
    """

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ShrinkageFit:
        rows, cov = self._rows(data), self.scaling(data).working_matrix(data)
        if (odd := self.left_out(data)).any():
            shrinkage = native.ledoit_wolf_shrinkage(cov[np.ix_(~odd, ~odd)], rows[:, ~odd])
        else:
            shrinkage = native.ledoit_wolf_shrinkage(cov, rows)
        return self.as_fit(data, native.toward_identity(cov, shrinkage), shrinkage)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ShrinkageFit:
        asked: dict[str, object] = {"x": self._rows(data)}
        asked |= {"used": ~odd} if (odd := self.left_out(data)).any() else {}
        return self.as_fit(data, *one_weight(_SCRIPT.call("ledoit_wolf", **asked)))

    def left_out(self, data: Data) -> Mask:
        """The columns that have no say in the weight: one spike would count as all of its noise."""
        adapted = self.standardize is None and self.scaling(data).standardize
        return odd_columns(data) if adapted else np.zeros(data.p, bool)

    def _rows(self, data: Data) -> Matrix:
        return self.scaling(data).working_rows(
            require_rows(data, "Ledoit-Wolf shrinkage", _WITHOUT_ROWS)
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class OAS(ShrinkageEstimator):
    """Oracle approximating shrinkage for Gaussian data (Chen, Wiesel, Eldar and Hero 2010).

    It has Ledoit and Wolf's target m I, with the weight ``min(1, (f tr(S^2) + tr(S)^2) / ((n + f)
    |S - m I|^2))``. It needs only S and n.

    Parameters
    ----------
    large_p : bool
        Whether f = 1, as in scikit-learn's `oas`. Otherwise f = 1 - 2/p, as in the paper.
    """

    large_p: bool = True

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ShrinkageFit:
        cov = self.scaling(data).working_matrix(data)
        shrinkage = native.oas_shrinkage(cov, data.require_n("OAS"), large_p=self.large_p)
        return self.as_fit(data, native.toward_identity(cov, shrinkage), shrinkage)

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ShrinkageFit:
        cov, n = self.scaling(data).working_matrix(data), data.require_n("OAS")
        return self.as_fit(data, *one_weight(_SCRIPT.call("oas", s=cov, n=n, large_p=self.large_p)))


@dataclass(frozen=True, repr=False)
class SchaferStrimmer(Estimator[ShrinkageFit]):
    """Shrinks correlations towards zero and variances towards their median, as R's corpcor does.

    Each weight is the summed sampling variance of what is shrunk, over its squared distance from
    the target (Schäfer and Strimmer 2005; Opgen-Rhein and Strimmer 2007). Variances are unbiased.

    Parameters
    ----------
    shrink_variances : bool, optional
        Whether to shrink the variances too. By default they are shrunk unless their units plainly
        differ, since their median then means little.
    """

    shrink_variances: bool | None = None

    def _pools(self, data: Data) -> bool:
        return (
            unlike_units(data) is None if self.shrink_variances is None else self.shrink_variances
        )

    def adopt(self, result: object, data: Data) -> ShrinkageFit:
        return ShrinkageFit(data=data, covariance=matrix_over(result, data.names, "the estimate"))

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ShrinkageFit:
        rows = self._observations(data)
        standardized = rows.standardized()
        weight = native.correlation_shrinkage(data.correlation, standardized)
        pooling = native.variance_shrinkage(data.scale, standardized) if self._pools(data) else 0.0
        variances = data.scale**2 * rows.n / self._divisor(rows)
        scale = np.sqrt((1 - pooling) * variances + pooling * np.median(variances))
        covariance = native.toward_identity(data.correlation, weight) * outer(scale)
        return self._as_fit(data, covariance, weight, pooling)

    @backend("corpcor")
    def _corpcor(self, data: Data, seed: int) -> ShrinkageFit:
        rows = self._observations(data)
        if data.mean_known:
            raise UnsupportedError("corpcor always estimates the mean; backend 'script' need not")
        if rows.effective_n != rows.n:
            raise UnsupportedError("corpcor takes n to be the number of rows; 'script' need not")
        if data.scale.min() ** 2 < np.finfo(float).eps or data.scale.max() > 1e75:
            raise UnsupportedError(
                "corpcor takes a variance below 2.2e-16 for zero, and overflows above 1e150; "
                "backend 'script' does neither"
            )
        return self._as_fit(data, *corpcor(rows.values, self._pools(data)))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ShrinkageFit:
        rows = self._observations(data)
        dof = self._divisor(rows)
        asked = {"x": rows.centred(), "dof": dof, "shrink_variances": self._pools(data)}
        return self._as_fit(data, *two_weights(_SCRIPT.call("schafer_strimmer", **asked)))

    @staticmethod
    def _divisor(rows: Observations) -> float:
        """What a sum of squares over all the rows is divided by, to leave no bias."""
        return rows.n * rows.degrees_of_freedom("Schäfer-Strimmer shrinkage") / rows.effective_n

    def _observations(self, data: Data) -> Observations:
        rows = require_rows(data, "Schäfer-Strimmer shrinkage", _WITHOUT_ROWS)
        if rows.n < 3:
            raise InputError("Schäfer-Strimmer shrinkage needs 3 rows; wb.OAS() works with 2")
        return rows

    def _as_fit(
        self, data: Data, covariance: Matrix, weight: float, pooling: float
    ) -> ShrinkageFit:
        why = unlike_units(data) if self.shrink_variances is None else None
        note = f"{why} So the variances were kept; shrink_variances=True gives corpcor's default."
        return ShrinkageFit(
            data=data,
            covariance=covariance,
            shrinkage=weight,
            variance_shrinkage=pooling,
            notes=(note,) if why else (),
        )
