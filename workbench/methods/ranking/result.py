"""Estimators in order of their loss on held-out rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench.arrays import Indices, Matrix
from workbench.core.estimator import Fit
from workbench.core.result import Result
from workbench.core.summary import Summary
from workbench.data.base import Data

if TYPE_CHECKING:
    from workbench.core.estimator import Estimator

_CLOSE = 2
_LOSSES = {
    "likelihood": "negative Gaussian log-likelihood of a held-out row",
    "frobenius": "squared Frobenius distance from a held-out row's outer product, standardised",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranking(Result):
    """`labels`, `models` and the columns of `row_losses` and `eigenvalues` run from best to worst.

    `eigenvalues` are those of each estimate on all rows. `skipped` holds each label that could not
    be ranked, with the reason.
    """

    data: Data
    loss: str
    seed: int
    fold_of_rows: Indices
    labels: tuple[str, ...]
    models: tuple["Estimator[Fit]", ...]
    row_losses: Matrix
    eigenvalues: Matrix
    exclusions: tuple[tuple[str, str], ...]

    @property
    def best(self) -> "Estimator[Fit]":
        return self.models[0]

    @property
    def skipped(self) -> Mapping[str, str]:
        return dict(self.exclusions)

    @property
    def folds(self) -> int:
        return int(self.fold_of_rows.max()) + 1

    def to_frame(self) -> pd.DataFrame:
        """`excess` is the loss above the best. Its standard error is paired, row by row."""
        losses = pd.DataFrame(self.row_losses, columns=pd.Index(self.labels, name="estimator"))
        excess = losses.sub(self.row_losses[:, 0], axis=0)
        return pd.DataFrame(
            {
                "loss": losses.mean(),
                "loss_se": losses.sem(),
                "excess": excess.mean(),
                "excess_se": excess.sem(),
                "close_to_best": excess.mean() <= _CLOSE * excess.sem(),
            }
        )

    def spectra(self) -> pd.DataFrame:
        rank = pd.Index(np.arange(1, self.data.p + 1).tolist(), name="rank")
        return pd.DataFrame(self.eigenvalues, index=rank, columns=list(self.labels), copy=True)

    def as_dict(self) -> dict[str, Any]:
        return {
            "names": list(self.data.names),
            "n": self.data.n,
            "loss": self.loss,
            "folds": self.folds,
            "seed": self.seed,
            "best": self.labels[0],
            "ranking": self.to_frame().reset_index().to_dict("records"),
            "skipped": self.skipped,
            "spectra": dict(zip(self.labels, self.eigenvalues.T, strict=True)),
            "input_hash": self.data.fingerprint,
        }

    def summary(self) -> Summary:
        facts = {
            "data": f"{self.data.p} variables, n={self.data.n}",
            "loss": _LOSSES[self.loss],
            "folds": self.folds,
            "seed": self.seed,
            "best": self.labels[0],
        }
        notes = [
            *self.data.notes,
            f"Excess is the loss above the best; within {_CLOSE} paired standard errors is close.",
            *(f"Not ranked: {label}: {reason}" for label, reason in self.exclusions),
        ]
        table = self.to_frame().rename_axis(None)
        table["loss"] = table["loss"].map("{:.6g}".format)
        title = "Estimators by held-out loss"
        return Summary(title, facts, {"Best first": table}, notes, most_rows=len(table))
