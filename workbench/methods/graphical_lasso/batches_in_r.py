"""The refits of a resampling method, from one call to R.

On a dozen variables, a call to R and a full result each cost more than glasso's fit. Nothing here
is shared with `bare.py`, whose networks are compared with these.
"""

import contextlib
from collections.abc import Sequence
from typing import cast

import numpy as np

from workbench.arrays import Matrix, to_correlation
from workbench.core.tuned_fit import Tuning
from workbench.data.base import Data
from workbench.errors import InputError, RecordError, RUnavailableError, UnsupportedError
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.penalized.rules import ChanceLevel
from workbench.r.packages.qgraph.adapter import QgraphTuning


def networks_in_r(model: GraphicalLasso, samples: Sequence[Data]) -> list[Matrix | None]:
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
            fits = model.by_glasso([samples[at] for at in penalties], [*penalties.values()])
            precisions.update(zip(penalties, fits, strict=True))
    networks = {at: np.triu(-to_correlation(precision), 1) for at, precision in precisions.items()}
    return [networks.get(at) for at in range(len(samples))]


def _choices(model: GraphicalLasso, samples: Sequence[Data]) -> Sequence[Tuning | float | None]:
    if isinstance(model.penalty, ChanceLevel) and samples:
        return model.penalty.levels_in_r(model, samples)
    if model.searched:
        return [_searched(model, sample) for sample in samples]
    return [cast(float, model.penalty)] * len(samples)


def _searched(model: GraphicalLasso, sample: Data) -> Tuning | None:
    """If qgraph's choice gives way to the chance level, glasso need not search again."""
    with contextlib.suppress(InputError):
        try:
            return model.search(sample, "qgraph", 0).tuning()
        except (UnsupportedError, RUnavailableError):
            return model.search(sample, "glasso", 0).tuning()
    return None
