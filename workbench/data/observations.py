"""Rows of observations, and their moments."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import Array, Matrix, Vector, locked, to_correlation
from workbench.data.base import Data
from workbench.data.definite import Repair, repaired
from workbench.data.em import em_moments
from workbench.data.pairwise import pairwise_correlation
from workbench.data.polychoric import polychoric_correlation
from workbench.data.ranks import ScoreKind, latent_correlation, normal_scores, rank_correlation
from workbench.data.tables import Table, as_table, listed
from workbench.errors import InputError, UnsupportedError
from workbench.runtime.hashing import fingerprint
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import require_choice

Missing = Literal["error", "complete", "pairwise", "em"]
Transform = Literal["shrinkage", "truncation", "skeptic"]
CorrelationKind = Literal["pearson", "kendall", "spearman", "polychoric"]

# Variances and precisions must both stay within the range of doubles.
_SCALE_LIMIT = 1e100

_LATENT_NOTES = {
    "kendall": "sin(pi tau / 2), from Kendall's tau",
    "spearman": "2 sin(pi rho / 6), from Spearman's rho",
    "polychoric": "polychoric",
}


class Observations(Data):
    """One row for each observation and one column for each variable.

    `mean` is the known mean, one number or one for each column; by default it is estimated.

    `missing` says what to do about empty cells: raise an "error", keep the "complete" rows, take
    "pairwise" correlations, or maximise the normal likelihood by "em".

    `transform` replaces each column by its normal scores, by "shrinkage" or "truncation".
    `correlation` of "kendall", "spearman" or "polychoric" estimates the correlation of latent
    standard normal variables; `transform="skeptic"` is huge's name for "spearman". Results then
    describe the scores or the latent variables, and have no units.

    An indefinite correlation matrix is repaired to the nearest valid one, and `repair` says how.
    """

    n: int

    def __init__(
        self,
        table: object,
        *,
        names: Iterable[object] | None = None,
        mean: ArrayLike | None = None,
        missing: Missing = "error",
        transform: Transform | None = None,
        correlation: CorrelationKind = "pearson",
    ) -> None:
        require_choice("missing", missing, get_args(Missing))
        self.missing: Missing = missing
        self.transform, self.correlation_kind = _reading(transform, correlation, missing, mean)
        parsed = as_table(table, names)
        self.names = parsed.names
        self.known_mean = None if mean is None else _known_mean(mean, self.names)
        self.raw: Matrix = locked(_usable_rows(parsed, missing))
        self.n = len(self.raw)
        self.dropped_rows = len(parsed.values) - self.n
        self._require_variation()

    @property
    def mean_known(self) -> bool:
        return self.known_mean is not None

    @property
    def is_latent(self) -> bool:
        """Whether the correlations are those of variables that have no rows."""
        return self.correlation_kind != "pearson"

    @cached_property
    def has_gaps(self) -> bool:
        return self.missing != "error" and bool(np.isnan(self.raw).any())

    @property
    def has_plain_rows(self) -> bool:
        """Whether the covariance is simply the cross-product of `centred()` over n."""
        return not (self.has_gaps or self.is_latent)

    @property
    def uses_em(self) -> bool:
        return self.missing == "em" and self.has_gaps

    @cached_property
    def values(self) -> Matrix:
        """The rows that the moments come from: `raw`, or its normal scores."""
        if self.is_latent:
            # Whatever reads rows would otherwise use Pearson's correlations without saying so.
            raise UnsupportedError(
                f"{self.correlation_kind} correlations describe latent variables, which have no "
                'rows to work from; transform="shrinkage" gives rows, and `.raw` is the input'
            )
        if self.transform is None:
            return self.raw
        return locked(normal_scores(self.raw, self.transform))

    @cached_property
    def mean(self) -> Vector:
        """The known mean, or else its estimate."""
        if self.is_latent:
            return locked(np.zeros(self.p))
        centre, spread = self._margins
        return locked(centre + spread * self._em[0] if self.uses_em else centre)

    @cached_property
    def scale(self) -> Vector:
        if self.is_latent:
            return locked(np.ones(self.p))
        spread = self._margins[1]
        return locked(spread * np.sqrt(np.diag(self._em[1])) if self.uses_em else spread)

    @property
    def correlation(self) -> Matrix:
        return locked(self._correlation_and_repair[0])

    @property
    def repair(self) -> Repair | None:
        return None if self.has_plain_rows else self._correlation_and_repair[1]

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if self.dropped_rows:
            notes.append(f"Rows left out for missing values: {self.dropped_rows}.")
        if self.transform is not None:
            notes.append(f"Each column was replaced by its normal scores ({self.transform}).")
        if self.is_latent:
            how = _LATENT_NOTES[self.correlation_kind]
            notes.append(f"The correlations are those of latent standard normal variables: {how}.")
        if self.uses_em:
            notes.append(f"Missing cells allowed for by Gaussian EM: {np.isnan(self.raw).sum():,}.")
        return (*notes, *super().notes)

    @cached_property
    def fingerprint(self) -> str:
        # NaN has many bit patterns.
        values = np.nan_to_num(self.raw, nan=np.inf) if self.has_gaps else self.raw
        gaps = self.missing if self.has_gaps else None
        reading = (self.transform, self.correlation_kind) if self._by_ranks else ()
        return fingerprint("observations", values, self.names, self.known_mean, gaps, *reading)

    def centred(self) -> Matrix:
        return self.values - self.mean

    def standardized(self) -> Matrix:
        """Centred columns whose mean square is 1."""
        return self.centred() / self.scale

    def take(self, rows: Array) -> "Observations":
        """Some of the rows, read in the same way: ranks and EM start afresh from them."""
        return self.like(self.raw[rows])

    def like(self, table: object) -> "Observations":
        """Other rows of the same variables, read in the same way."""
        return Observations(
            table,
            names=self.names,
            mean=self.known_mean,
            missing=self.missing,
            transform=self.transform,
            correlation=self.correlation_kind,
        )

    def to_frame(self) -> pd.DataFrame:
        rows = self.raw if self.is_latent else self.values
        return pd.DataFrame(rows, columns=list(self.names), copy=True)

    def __setstate__(self, state: dict[str, object]) -> None:
        for name, value in state.items():
            self.__dict__[name] = locked(value) if isinstance(value, np.ndarray) else value

    @property
    def _by_ranks(self) -> bool:
        return self.is_latent or self.transform is not None

    @cached_property
    def _margins(self) -> tuple[Vector, Vector]:
        """Each column's centre and spread, from its own observed cells."""
        average = np.nanmean if self.has_gaps else np.mean
        centre = average(self.values, axis=0) if self.known_mean is None else self.known_mean
        with np.errstate(over="ignore"):
            return centre, np.sqrt(average((self.values - centre) ** 2, axis=0))

    @cached_property
    def _em(self) -> tuple[Vector, Matrix]:
        require_memory(6 * self.p**2, f"EM on {self.p:,} variables")
        centre, spread = self._margins
        return em_moments((self.values - centre) / spread, self.names, recentre=not self.mean_known)

    @cached_property
    def _correlation_and_repair(self) -> tuple[Matrix, Repair | None]:
        copies = 1 if self.has_plain_rows else 10
        require_memory(copies * self.p**2, f"the correlation matrix of {self.p:,} variables")
        kind = self.correlation_kind
        if kind == "polychoric":
            return repaired(polychoric_correlation(self.raw, self.names))
        if kind != "pearson":
            return repaired(latent_correlation(rank_correlation(self.raw, self.names, kind), kind))
        if self.uses_em:
            return to_correlation(self._em[1]), None
        rows = self.standardized()
        if self.has_gaps:
            return repaired(pairwise_correlation(rows, self.names, recentre=not self.mean_known))
        rows /= np.sqrt(self.n)
        correlation = rows.T @ rows
        np.fill_diagonal(correlation, 1.0)
        return correlation, None

    def _require_variation(self) -> None:
        if self.n < 2:
            kind = "complete rows" if self.dropped_rows else "rows"
            raise InputError(f"at least 2 {kind} are needed, got {self.n}")
        top, bottom = np.fmax.reduce(self.raw), np.fmin.reduce(self.raw)
        self._refuse(np.isnan(top), "has no values; drop it")
        # A spread of a few units in the last place is rounding, not variation.
        rounding = 4 * np.spacing(np.maximum(np.abs(top), np.abs(bottom)))
        self._refuse(top - bottom <= rounding, "is constant; drop it")
        if not self._by_ranks:
            spread = self._margins[1]
            extreme = ~((spread < _SCALE_LIMIT) & (spread > 1 / _SCALE_LIMIT))
            self._refuse(extreme, "has a standard deviation outside 1e-100 to 1e100; rescale it")

    def _refuse(self, columns: Array, problem: str) -> None:
        if columns.any():
            first, *others = (self.names[column] for column in np.flatnonzero(columns))
            also = f" (likewise {listed(others)})" if others else ""
            raise InputError(f"column {first!r} {problem}{also}")


def _reading(
    transform: Transform | None, correlation: CorrelationKind, missing: Missing, mean: object
) -> tuple[ScoreKind | None, CorrelationKind]:
    """The two settings in their one canonical form, if they make sense with the others."""
    require_choice("correlation", correlation, get_args(CorrelationKind))
    if transform is not None:
        require_choice("transform", transform, get_args(Transform))
        if correlation == "polychoric" or (correlation != "pearson" and transform != "skeptic"):
            raise InputError(
                f"{correlation} correlations depend on the order of the values alone, so they "
                f"take no {transform} transform; choose one of the two"
            )
    if transform == "skeptic":
        transform, correlation = None, "spearman" if correlation == "pearson" else correlation
    if mean is not None and (transform is not None or correlation != "pearson"):
        raise InputError("a known mean has no use once the values are replaced by their ranks")
    if missing == "em" and correlation != "pearson":
        raise InputError(
            f'EM gives no {correlation} correlations: choose missing="pairwise", or keep EM '
            'and choose transform="shrinkage" in their place'
        )
    return transform, correlation


def _usable_rows(table: Table, missing: Missing) -> Matrix:
    gaps = np.isnan(table.values)
    if not gaps.any():
        return table.values
    if missing == "error":
        choices = " or ".join(f'"{choice}"' for choice in get_args(Missing)[1:])
        raise InputError(
            f"{table.cell(gaps)} is missing ({gaps.sum()} missing in all); choose "
            f"wb.Observations(table, missing=...) or --missing: {choices}"
        )
    unusable = gaps.any(axis=1) if missing == "complete" else gaps.all(axis=1)
    usable: Matrix = table.values[~unusable]
    return usable


def _known_mean(mean: ArrayLike, names: tuple[str, ...]) -> Vector:
    if isinstance(mean, pd.Series) and not isinstance(mean.index, pd.RangeIndex):
        mean = mean.rename(str).reindex(names)
    problem = InputError(f"mean must be one finite number, or one for each of {len(names)} columns")
    try:
        vector = np.broadcast_to(np.asarray(mean, dtype=np.float64), len(names)).copy()
    except (TypeError, ValueError):
        raise problem from None
    if not np.isfinite(vector).all():
        raise problem
    return locked(vector)
