"""The choice of a penalty by huge.select."""

from collections.abc import Mapping

import numpy as np
import scipy

from workbench.arrays import Array, Indices, Matrix, Vector
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.information import EBIC
from workbench.core.tuning.stability import StARS
from workbench.core.tuning.tunable import Search
from workbench.data.base import Data
from workbench.errors import UnsupportedError
from workbench.r.calls import RScript
from workbench.r.packages.huge.adapter import rows_for_huge

_SCRIPT = RScript("backends/tuning", ("huge",))


def huge_curve(search: Search, grid: Vector, **settings: object) -> Tuning:
    """EBIC or StARS over `huge(rows, lambda = grid, **settings)`."""

    rule, rows = search.rule, rows_for_huge(search.data)
    path = {"rows": rows, "penalties": grid, "settings": settings}
    if isinstance(rule, EBIC) and settings["method"] == "glasso":
        if search.data.effective_n != len(rows):
            raise UnsupportedError("huge.select takes the number of rows as the sample size")
        answer = _SCRIPT.call("huge_ebic", **path, gamma=rule.gamma)
        columns = {"deviance": -len(rows) * answer["loglik"], "parameters": answer["edges"]}
    elif isinstance(rule, StARS):
        if search.rows().transform is not None or search.rows().adjustment:
            raise UnsupportedError("huge.select does not transform or adjust each subsample afresh")
        subsamples = rule.subsamples(len(rows), search.seed)
        if any((np.ptp(rows[at], axis=0) == 0).any() for at in subsamples):
            raise UnsupportedError("huge cannot fit a column that is constant in a subsample")
        answer = _SCRIPT.call(
            "huge_stars",
            **path,
            threshold=rule.threshold,
            subsample=rule.subsample,
            replicates=rule.replicates,
            state=rule.stream(search.seed).state.astype(float),
        )
        at, shares = ([entry[name] for entry in answer["shares"]] for name in ("at", "share"))
        starts = np.cumsum([0, *map(len, at)])
        entries = np.concatenate(shares), np.concatenate(at).astype(np.int64), starts
        frequencies = scipy.sparse.csr_array(entries, shape=(len(grid), search.data.p**2))
        columns = {"frequencies": frequencies, "threshold": rule.threshold}
    else:
        raise UnsupportedError(f"huge.select has no {type(rule).__name__} for this method")
    chosen = int(answer["chosen"].item())
    return Tuning(
        criterion=rule.criterion, penalties=grid, values=answer["values"], chosen=chosen, **columns
    )


def huge_path_fits(data: Data, grid: Vector, **settings: object) -> list[Matrix]:
    """The precisions of `huge(rows, lambda = grid, **settings)`, or its coefficients by row."""
    found = _SCRIPT.call("huge_fits", rows=rows_for_huge(data), penalties=grid, settings=settings)
    matrices = [np.zeros(data.p**2) for _ in found]
    for matrix, entries in zip(matrices, found, strict=True):
        matrix[entries["at"].astype(np.int64)] = entries["values"]
    return [matrix.reshape(data.p, data.p) for matrix in matrices]


def huge_ric(data: Data, drawn: Mapping[str, object]) -> dict[str, Array]:
    answer: dict[str, Array] = _SCRIPT.call("huge_ric", rows=rows_for_huge(data), **drawn)
    return answer


def huge_rotated(rows: Matrix, rotations: Indices) -> Vector:
    return np.asarray(_SCRIPT.call("huge_rotated", rows=rows, rotations=rotations))
