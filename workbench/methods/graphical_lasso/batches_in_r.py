"""Many fits from one call to R: a grid of penalties, or the refits of a resampling method.

On a dozen variables, a call to R and a full result each cost more than glasso's fit. Nothing here
is shared with `bare.py`, whose networks are compared with these.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

import numpy as np

from workbench.arrays import Array, Matrix, Vector, to_correlation
from workbench.core.tuned_fit import Tuning
from workbench.core.tuning.tunable import Search
from workbench.data.base import Data
from workbench.errors import InputError, RecordError, RUnavailableError, UnsupportedError
from workbench.methods.penalized.rules import ChanceLevel
from workbench.r.packages.glasso.adapter import fit_precisions
from workbench.r.packages.qgraph.adapter import QgraphTuning

if TYPE_CHECKING:
    from workbench.methods.graphical_lasso.model import GraphicalLasso


@dataclass(frozen=True)
class GlassoSearch(Search):
    """Has glasso fit a grid in one call, and of a longer grid only the part that is new."""

    scored: dict[float, tuple[float, int]] = field(default_factory=dict, init=False)

    def scores(self, grid: Vector) -> Iterator[tuple[float, int]]:
        model, data = cast("GraphicalLasso", self.model), self.data
        if model.cutoff or not grid.all():
            return super().scores(grid)
        if new := [penalty for penalty in grid.tolist() if penalty not in self.scored]:
            try:
                stack = _by_glasso(model, [data], new) * (data.units / model.working_units(data))
                roots = np.linalg.cholesky(stack).diagonal(axis1=1, axis2=2)
            except (RecordError, np.linalg.LinAlgError):
                # An older record holds a call for each penalty, and a fit may be indefinite.
                return super().scores(grid)
            losses = np.tensordot(stack, data.correlation) - 2 * np.log(roots).sum(axis=1)
            counts = np.count_nonzero(np.triu(stack, 1), axis=(1, 2))
            scores = zip((data.require_n("EBIC") * losses).tolist(), counts.tolist(), strict=True)
            self.scored.update(zip(new, scores, strict=True))
        return map(self.scored.__getitem__, grid.tolist())


def networks_in_r(model: "GraphicalLasso", samples: Sequence[Data]) -> list[Matrix | None]:
    """Each sample's partial correlations above the diagonal, and zeros elsewhere.

    None means that a sample needs the full fit, as when it is refused, or when a record holds one
    call for each fit.
    """
    precisions: dict[int, Matrix] = {}
    with contextlib.suppress(InputError, RecordError, RUnavailableError):
        penalties = {}
        for at, choice in enumerate(_choices(model, samples)):
            if isinstance(choice, QgraphTuning):
                precisions[at] = choice.precision
            elif choice:
                penalties[at] = choice.penalty if isinstance(choice, Tuning) else choice
        if penalties:
            fits = _by_glasso(model, [samples[at] for at in penalties], [*penalties.values()])
            precisions.update(zip(penalties, fits, strict=True))
    networks = {at: np.triu(-to_correlation(precision), 1) for at, precision in precisions.items()}
    return [networks.get(at) for at in range(len(samples))]


def _choices(model: "GraphicalLasso", samples: Sequence[Data]) -> Sequence[Tuning | float | None]:
    if isinstance(model.penalty, ChanceLevel) and samples:
        return model.penalty.levels_in_r(model, samples)
    if model.searched:
        return [_searched(model, sample) for sample in samples]
    return [cast(float, model.penalty)] * len(samples)


def _searched(model: "GraphicalLasso", sample: Data) -> Tuning | None:
    """If qgraph's choice gives way to the chance level, glasso need not search again."""
    with contextlib.suppress(InputError):
        try:
            return model.search(sample, "qgraph", 0).tuning()
        except (UnsupportedError, RUnavailableError):
            return model.search(sample, "glasso", 0).tuning()
    return None


def _by_glasso(model: "GraphicalLasso", samples: Sequence[Data], penalties: list[float]) -> Array:
    """The precisions on the working scale, with a sample for each penalty or one for all."""
    covs = np.dstack([model.working_matrix(sample) for sample in samples])
    weights = model.weights(samples[0], 1.0)
    return fit_precisions(covs, weights, penalties, model.tol, model.max_iter)
