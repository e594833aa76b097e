"""Neighbourhood selection."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

from workbench.arrays import Vector, outer
from workbench.core.answers import traced
from workbench.core.estimator import backend
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.tunable import Penalty, Search
from workbench.data.base import Data
from workbench.data.square import matrix_over
from workbench.errors import UnsupportedError
from workbench.kernels.penalties import Shape
from workbench.methods.neighborhoods.nodewise import NodewiseEstimator
from workbench.methods.neighborhoods.result import EdgeRule, NeighborhoodFit
from workbench.methods.penalized.rules import Automatic
from workbench.methods.penalized.shaped import ShapedTolerance, Shaping, require_optimum
from workbench.r.packages.glasso.adapter import glasso_neighborhoods
from workbench.r.packages.huge.adapter import huge_neighborhoods
from workbench.r.packages.huge.selection import huge_curve, huge_path_fits
from workbench.runtime.settings import Count


@dataclass(frozen=True, repr=False)
class NeighborhoodSelection(NodewiseEstimator[NeighborhoodFit]):
    """Graph from each variable's penalised regression on the others.

    For each j, minimise ``|x_j - X b|^2 / 2n + sum P(|b_k|)`` over the other columns (Meinshausen
    and Bühlmann 2006). Concave shapes start from the lasso and reach a stationary point.

    Parameters
    ----------
    penalty : float or rule
        The size of the penalty P, which all the regressions share, or a rule that chooses it.
    rule : {"or", "and"}
        Whether two variables are joined if either selects the other, or only if both do.
    shape : {"lasso", "scad", "mcp", "adaptive", "hard"}
        The form of P.
    concavity : float, optional
        SCAD's a, above 2 and by default 3.7, or MCP's gamma, above 1 and by default 3.
    standardize : bool
        Whether the penalty applies to standardised columns.
    tol : float
        The largest violation of the optimality conditions, on the correlation scale.
    max_iter : int
        The limit on the solver's iterations in each regression.

    Returns
    -------
    NeighborhoodFit
        From `fit`. Row j of `coefficients` is variable j's regression, in the input's units.
        `adjacency` and `edges()` give the graph.

    Examples
    --------
    >>> data = wb.BandDesign(5).sample(500, seed=1).data
    >>> wb.NeighborhoodSelection(0.2, rule="and").fit(data).edge_count
    4
    """

    penalty: Penalty = Automatic()
    _: KW_ONLY
    rule: EdgeRule = "or"
    shape: Shape = "lasso"
    concavity: float | None = None
    standardize: bool = True
    tol: ShapedTolerance = 1e-6
    max_iter: Count = 10_000

    @property
    def shaping(self) -> Shaping:
        return Shaping(self.tol, self.max_iter, self.shape, self.concavity, self.standardize)

    def adopt(self, result: object, data: Data) -> NeighborhoodFit:
        """`result` has variable j's coefficients in row j, in the input's units."""
        coefficients = matrix_over(result, data.names, "the matrix of coefficients")
        return self.from_standardized(data, coefficients * data.scale / data.scale[:, None])

    def by_huge(self, data: Data, penalties: Sequence[float]) -> NeighborhoodFit:
        """huge's answer at the end of a path, which must be this penalty."""
        return self.from_standardized(data, huge_neighborhoods(data.correlation, penalties))

    def package_curve(self, search: Search, grid: Vector) -> Tuning | None:
        if search.backend != "huge":
            return None
        self._require_lasso(search.data, "huge")
        return huge_curve(search, grid, method="mb", scr=False, sym=self.rule)

    def package_fits(self, data: Data, grid: Vector, backend: str) -> Iterable[NeighborhoodFit]:
        """Which of several optima huge finds depends on its path, and on its own rounding."""
        if backend != "huge":
            yield from super().package_fits(data, grid, backend)
            return
        path, origin = traced(lambda: huge_path_fits(data, grid, method="mb", scr=False), backend)
        for model, coefficients in zip(map(self.at, grid), path, strict=True):
            yield model.from_standardized(data, coefficients).replaced(
                model=model, provenance=origin
            )

    @backend("huge")
    def _huge(self, data: Data, seed: int) -> NeighborhoodFit:
        self._require_lasso(data, "huge")
        require_optimum(data, penalty := self.penalty_on(data))
        return self.by_huge(data, [penalty])

    @backend("glasso")
    def _glasso(self, data: Data, seed: int) -> NeighborhoodFit:
        self._require_lasso(data, "glasso")
        require_optimum(data, penalty := self.penalty_on(data))
        units = self.penalty_scale(data)
        weights = penalty / outer(units)
        coefficients = glasso_neighborhoods(data.correlation, weights, self.tol)
        return self.from_standardized(data, coefficients)

    def _require_lasso(self, data: Data, package: str) -> None:
        if self.shape != "lasso":
            raise UnsupportedError(f"{package} has only the lasso; backend 'glmnet' has any shape")
        if data.p == 1:
            raise UnsupportedError(f"{package} needs two variables; backend 'glmnet' does not")
        if package == "huge" and not self.standardize:
            raise UnsupportedError("huge always standardises; backend 'glmnet' does not")
