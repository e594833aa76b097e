"""The joint graphical lasso."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal, cast

import numpy as np
import pandas as pd

from workbench.arrays import Array, Indices, Vector, outer
from workbench.core.estimator import backend
from workbench.core.result import NATIVE, OWN_SCRIPT, Convergence
from workbench.core.scaling import Scaling
from workbench.core.tuning import gaussian
from workbench.core.tuning.chance import Chance
from workbench.core.tuning.tunable import Penalty, Search
from workbench.data.base import Data
from workbench.data.grouped import Grouped, within_group
from workbench.data.tables import listed
from workbench.errors import InputError, UnsupportedError
from workbench.methods.joint.result import JointFit
from workbench.methods.joint.solver import Problem, joint_graphical_lasso
from workbench.methods.penalized.rules import Automatic
from workbench.methods.penalized.two_penalties import TwoPenalties
from workbench.r.calls import RScript
from workbench.runtime.settings import Count, Tolerance

_SCRIPT = RScript("backends/joint")
_MOST_IN_R = 200
# Without a lasso, coordinate descent takes minutes below this eigenvalue.
_LEAST_UNPENALIZED = 1e-3


@dataclass(frozen=True, repr=False)
class JointGraphicalLasso(TwoPenalties[JointFit], Scaling):
    """Sparse precision matrices of several groups, which borrow strength from each other.

    Minimise ``sum_g w_g (tr(S_g K_g) - log det K_g) + penalty sum_g sum_{i != j} |K_g,ij| +
    similarity P`` (Danaher, Wang and Witten 2014). S_g divides by n_g. The data are `wb.Grouped`
    samples, or on the command line a table with --groups. By default EBIC chooses both penalties.

    Parameters
    ----------
    penalty : float or rule
        The lasso penalty, which makes each group's graph sparse, or a rule that chooses it.
    similarity : float or rule
        The weight of P, which makes the groups alike, or a rule that chooses it.
    kind : {"fused", "group"}
        The "fused" P sums ``|K_g,ij - K_h,ij|`` over all pairs of groups and all entries, the
        diagonal included. The "group" P sums the Euclidean norm over the groups of each entry off
        the diagonal.
    weights : {"equal", "sample-size"}
        Whether each w_g is 1, or the group's proportion of the rows.
    standardize : bool
        Whether S_g is the group's own correlation matrix. Results are in the input's units either
        way.
    tol : float
        The largest violation of the optimality conditions.
    max_iter : int
        The most sweeps of the solver.
    """

    tuned_fields = ("penalty", "similarity")
    joins_groups = True

    penalty: Penalty = Automatic(grid_size=20, grid_ratio=0.05)
    similarity: Penalty = Automatic(grid_size=6)
    _: KW_ONLY
    kind: Literal["fused", "group"] = "fused"
    weights: Literal["equal", "sample-size"] = "equal"
    standardize: bool = True
    tol: Tolerance = 1e-6
    max_iter: Count = 10_000

    def as_input(self, data: object) -> Grouped:
        """A mapping from labels to tables is also taken."""
        if isinstance(data, Mapping) and {type(table) for table in data.values()} == {pd.DataFrame}:
            data = _stacked(data)
        if not isinstance(data, Grouped):
            raise InputError(
                "the joint graphical lasso needs several samples: pass wb.Grouped(table, by), or "
                "--groups COLUMN"
            )
        return data

    def largest_penalty(self, data: Data) -> float:
        samples = (grouped := self.as_input(data)).samples.values()
        largest = [
            gaussian.largest_covariance(s.correlation, self.penalty_scale(s)) for s in samples
        ]
        return float(np.max(largest * self._weights(grouped)))

    def chance_penalty(self, data: Data, setting: str) -> float:
        samples = (grouped := self.as_input(data)).samples.values()
        levels = self._weights(grouped) * [
            Chance.of(sample, self.penalty_scale(sample), 1 / len(samples)).level()
            for sample in samples
        ]
        alone, fused = float(levels.max()), self.kind == "fused"
        if setting == "similarity":
            return np.inf if fused else alone / 2
        # A pair can enter one group alone, against both penalties, or else all groups together.
        joint = 0.0 if "similarity" in self.searched else self.second_penalty()
        together = float(np.linalg.norm(levels)) / len(levels) if fused else alone / 2
        return max(alone - joint * (len(levels) - 1 if fused else 1), together)

    def doubles_in_fit(self, data: Data) -> float:
        return len(self.as_input(data).labels) * data.p**2

    def deviance(self, fit: JointFit) -> float:
        return sum(map(gaussian.deviance, fit.fits.values()))

    def parameter_count(self, fit: JointFit) -> int:
        """Entries that are fused count once."""
        entries = fit.precisions * self._units(fit.data)
        entries = np.sort(entries[:, *np.triu_indices(fit.data.p, 1)], axis=0)
        distinct = entries != 0
        if self.kind == "fused" and fit.similarity:
            distinct[1:] &= np.diff(entries, axis=0) > 1e-12 * np.abs(entries[1:])
        return int(distinct.sum())

    def held_out(self, search: Search, training: Data, rows: Indices) -> list[tuple[int, Array]]:
        """For each group, its number of held-out rows, and those rows in its standard units."""
        whole, samples = cast(Grouped, search.data), cast(Grouped, training).samples.values()
        parts = (rows[whole.codes[rows] == code] for code in range(len(samples)))
        return [
            (len(part), gaussian.held_out_rows(whole.pooled, sample, part) if len(part) else part)
            for sample, part in zip(samples, parts, strict=True)
        ]

    def held_out_loss(self, fit: JointFit, rows: list[tuple[int, Array]]) -> float:
        parts = zip(fit.fits.values(), rows, strict=True)
        total = sum(n * gaussian.held_out_loss(part, held) for part, (n, held) in parts if n)
        return total / sum(n for n, _ in rows)

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> JointFit:
        data = self.as_input(data)
        solved = joint_graphical_lasso(self._problem(data), self.tol, self.max_iter)
        return self._as_fit(data, *solved)

    @backend(OWN_SCRIPT)
    def _script(self, data: Grouped, seed: int) -> JointFit:
        if data.p > _MOST_IN_R:
            raise UnsupportedError(f"the plain R script takes at most {_MOST_IN_R} variables")
        problem = self._problem(data)
        stacked = problem._replace(covariances=problem.covariances.reshape(len(data.labels), -1).T)
        answer = _SCRIPT.call("fit_joint", **stacked._asdict(), tol=self.tol)
        if answer is None:
            raise UnsupportedError("the plain R script does not converge here; raise the penalty")
        precisions = answer["precisions"].T.reshape(problem.covariances.shape)
        return self._as_fit(data, precisions, Convergence(int(answer["iterations"].item())))

    def _weights(self, data: Grouped) -> Vector:
        sizes = np.array([sample.effective_n for sample in data.samples.values()])
        return np.ones(len(sizes)) if self.weights == "equal" else sizes / sizes.sum()

    def _units(self, data: Grouped) -> Array:
        return np.array([outer(self.working_scale(sample)) for sample in data.samples.values()])

    def _problem(self, data: Grouped) -> Problem:
        matrices, penalty = [], self.penalty_on(data)
        for label, sample in data.samples.items():
            with within_group(label):
                self.require_optimum(sample)
                if not penalty and np.linalg.eigvalsh(sample.correlation)[0] < _LEAST_UNPENALIZED:
                    raise InputError("the columns are too nearly dependent for a penalty of zero")
                matrices.append(self.working_matrix(sample))
        joint, fused = self.second_penalty(), self.kind == "fused"
        return Problem(np.array(matrices), self._weights(data), penalty, joint, fused)

    def _as_fit(self, data: Grouped, precisions: Array, convergence: Convergence) -> JointFit:
        return JointFit(
            data=data,
            precisions=precisions / self._units(data),
            penalty=self.penalty_on(data),
            similarity=self.second_penalty(),
            convergence=convergence,
        )


def _stacked(tables: Mapping[object, pd.DataFrame]) -> Grouped:
    columns = dict.fromkeys(name for table in tables.values() for name in table.columns)
    for label, table in tables.items():
        if lacking := [name for name in columns if name not in table.columns]:
            raise InputError(f"group {label!r} lacks columns that another has: {listed(lacking)}")
    labels = [label for label, table in tables.items() for _ in range(len(table))]
    return Grouped(pd.concat(tables.values(), ignore_index=True), labels)
