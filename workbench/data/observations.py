"""Rows of observations, and their moments."""

import copy
import dataclasses
import itertools
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.arrays import Array, Indices, Mask, Matrix, Vector, locked, to_correlation
from workbench.data.adjustment import FEWEST_PERSONS, Adjustment, split_off
from workbench.data.base import Data
from workbench.data.definite import Repair, checked_floor, repaired
from workbench.data.em import em_moments
from workbench.data.identifiers import KEPT
from workbench.data.information import common_information, limiting_column, pair_information
from workbench.data.pairwise import pairwise_correlation
from workbench.data.polychoric import ordinal_columns, polychoric_correlation
from workbench.data.ranks import ScoreKind, latent_correlation, normal_scores, rank_correlation
from workbench.data.row_options import (
    LATENT_KINDS,
    CorrelationKind,
    Missing,
    Transform,
    adjustable_rows,
    checked_mean,
    checked_reading,
    usable_rows,
)
from workbench.data.screening import refuse_missing_codes, refuse_summary_rows
from workbench.data.tables import Table, as_frame, as_table, kept_as_typed, listed
from workbench.errors import InputError, UnsupportedError
from workbench.runtime.hashing import fingerprint
from workbench.runtime.memory import require_memory
from workbench.runtime.settings import require_choice, require_count

# Variances and precisions must both stay within the range of doubles.
_SCALE_LIMIT = 1e100

# A message about a copy's cell then names its row by number alone.
_COUNTED = pd.RangeIndex(0)
_WAY_OF_READING = (
    "names", "known_mean", "missing", "transform", "correlation_kind", "_mixed", "eigenvalue_floor",
)  # fmt: skip


class Observations(Data):
    """One row for each observation and one column for each variable.

    Under a transform or a latent correlation, results describe the scores or the latent variables,
    and have no units.

    Correlations from incomplete rows, ranks or levels are less precise than their number of rows
    suggests, so criteria, tests and posteriors use `effective_n`. Such a matrix can also be
    indefinite or nearly singular. It is then repaired by as small a move as possible, and `repair`
    says how.

    Parameters
    ----------
    table : DataFrame or array
        The observations.
    names : sequence of str, optional
        The variables' names. By default they are the table's.
    mean : float or sequence of float, optional
        The known mean: one number, or one for each column. By default it is estimated.
    missing : {"error", "complete", "pairwise", "em"}
        What to do about empty cells: raise an error, keep the complete rows, take pairwise
        correlations, or maximise the normal likelihood by the EM algorithm.
    transform : {"shrinkage", "truncation", "skeptic"}, optional
        The first two replace each column by its normal scores, as `NormalScores` does. "skeptic" is
        huge's name for `correlation="spearman"`.
    correlation : {"pearson", "kendall", "spearman", "polychoric", "auto"}
        "kendall", "spearman" and "polychoric" estimate the correlation of latent standard normal
        variables. "auto" takes each column of whole numbers with at most seven values as ordinal,
        and gives each pair its polychoric, polyserial or Pearson correlation.
    sample_size : int or "rows", optional
        A number to use in place of the effective sample size, or "rows" for the number of rows, as
        most R packages take it.
    eigenvalue_floor : float, optional
        The smallest eigenvalue that a repair leaves. By default it is the size of the matrix's
        sampling error.
    within : str, optional
        The column that says whose row each is, as in a diary or in pooled samples. Each person's
        means are removed, at the cost of one row of sample size. From ten persons on, resampling
        and cross-validation take whole persons.
    covariates : sequence of str
        Columns whose linear effects are removed from the others, at the cost of one row of sample
        size for each slope. One of text or categories has a mean removed for each of its levels.

    Examples
    --------
    >>> table = wb.BandDesign(5).sample(100, seed=1).data
    >>> table.iloc[0, 0] = float("nan")
    >>> wb.Observations(table, missing="complete").n
    99
    """

    n: int
    index: "pd.Index[Any] | None"
    # Which columns are ordinal, where some are and some are not.
    _mixed: Mask | None = None
    # The user's table, which the referee reads for itself. Resamples and pickled copies have none.
    _typed: pd.DataFrame | None = None
    # The input as it was, where a method has chosen the transform itself.
    before_transform: "Observations | None" = None
    # What `within` and `covariates` removed. `raw` then holds the residuals.
    adjustment: Adjustment | None = None

    def __init__(
        self,
        table: object,
        *,
        names: Iterable[object] | None = None,
        mean: ArrayLike | None = None,
        missing: Missing = "error",
        transform: Transform | None = None,
        correlation: CorrelationKind = "pearson",
        sample_size: int | Literal["rows"] | None = None,
        eigenvalue_floor: float | None = None,
        within: str | Adjustment | None = None,
        covariates: Iterable[str] = (),
    ) -> None:
        if sample_size is not None and sample_size != "rows":
            require_count('sample_size, unless it is "rows",', sample_size, at_least=2)
        self.sample_size, self.eigenvalue_floor = sample_size, checked_floor(eigenvalue_floor)
        require_choice("missing", missing, get_args(Missing))
        self.missing: Missing = missing
        self.transform, self.correlation_kind = checked_reading(
            transform, correlation, missing, mean
        )
        whole = as_frame(table)
        frame, adjustment = (
            (whole, within)
            if isinstance(within, Adjustment)
            else split_off(whole, within, covariates)
        )
        names = None if names is None else list(names)
        parsed = as_table(frame, names)
        self._typed_options = {
            "names": names,
            "mean": copy.copy(mean),
            "missing": missing,
            "transform": transform,
            "correlation": correlation,
            "sample_size": sample_size,
            "eigenvalue_floor": eigenvalue_floor,
            "indexed": isinstance(table, pd.DataFrame),
        }
        if names is None:
            refuse_missing_codes(parsed, frame.attrs.get(KEPT, ()))
            if parsed.labelled:
                refuse_summary_rows(parsed)
        self.names = parsed.names
        self.known_mean = None if mean is None else checked_mean(mean, self.names)
        if adjustment:
            self._typed_options |= {
                "within": adjustment.within,
                "covariates": adjustment.covariates,
            }
        self._hold(parsed, adjustment)
        if isinstance(table, pd.DataFrame):
            self.index = table.index[self.source_rows] if self.dropped_rows else table.index
        self._typed = kept_as_typed(whole, self.raw)
        if correlation == "auto":
            ordinal = ordinal_columns(self.raw)
            if ordinal.all() or not ordinal.any():
                self.correlation_kind = "polychoric" if ordinal.all() else "pearson"
            else:
                self._mixed = locked(ordinal)
        self._require_variation()

    def _hold(self, table: Table, adjustment: Adjustment | None) -> None:
        """Keep the rows of `table` that can be used, less what `adjustment` removes."""
        usable = usable_rows(table, self.missing)
        if adjustment:
            reading = self.missing, self.correlation_kind, self.known_mean
            usable &= adjustable_rows(adjustment, *reading)
        # Where each row stood in the table. The copies of a row in a resample share that place.
        self.source_rows: Indices = locked(usable.nonzero()[0])
        self.n = len(self.source_rows)
        self.dropped_rows = len(usable) - self.n
        self.raw: Matrix = locked(table.values[usable] if self.dropped_rows else table.values)
        self.index = None
        if adjustment and self.n > 1:
            kept = dataclasses.replace(adjustment, given=table.values).of_rows(self.source_rows)
            self.adjustment, self.raw = kept, locked(kept.residuals)

    @property
    def given(self) -> Matrix:
        """The rows before any persons' means or covariates were removed."""
        return self.adjustment.given if self.adjustment else self.raw

    @property
    def persons(self) -> Indices | None:
        """Each row's person, counted from 0, where resampling takes whole persons."""
        many = self.adjustment and self.adjustment.person_count >= FEWEST_PERSONS
        return self.adjustment.persons if many and self.adjustment else None

    @property
    def case_count(self) -> int:
        """The number of things that resampling draws from: persons, or else rows."""
        return self.n if self.persons is None else int(self.persons.max()) + 1

    @property
    def source_cases(self) -> Indices:
        """Each row's case in the table. The copies of a case in a resample share that number."""
        whole = self.adjustment if self.persons is not None else None
        return whole.origins if whole else self.source_rows

    def rows_of(self, cases: Indices) -> Indices:
        """The rows of these cases, one case after another."""
        if self.persons is None:
            return cases
        return np.concatenate([self._rows_by_person[case] for case in cases])

    @cached_property
    def _rows_by_person(self) -> list[Indices]:
        assert self.persons is not None
        order = np.argsort(self.persons, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.persons))[:-1])

    @property
    def ordinal(self) -> Mask:
        """Which columns are taken as the levels of a latent normal variable."""
        every = np.full(self.p, self.correlation_kind == "polychoric")
        return every if self._mixed is None else self._mixed

    @property
    def mean_known(self) -> bool:
        return self.known_mean is not None

    @cached_property
    def effective_n(self) -> int:
        if self.sample_size is not None:
            return self.n if self.sample_size == "rows" else int(self.sample_size)
        return self._information

    @property
    def row_labels(self) -> "pd.Index[Any] | None":
        """The rows' labels or, once some were dropped, their places; None if they only count."""
        if self.index is None:
            return pd.Index(self.source_rows) if self.dropped_rows else None
        return None if self.index.equals(pd.RangeIndex(self.n)) else self.index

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
        if self.adjustment:
            notes.append(f"From each column were removed {self.adjustment.removed}.")
        if self.transform is not None:
            notes.append(f"Each column was replaced by its normal scores ({self.transform}).")
        if self.is_latent:
            how = LATENT_KINDS[self.correlation_kind]
            notes.append(f"The correlations are those of latent standard normal variables: {how}.")
        if self._mixed is not None:
            notes.append(f"The ordinal columns are {listed(np.array(self.names)[self._mixed])}.")
        if self.uses_em:
            notes.append(f"Missing cells allowed for by Gaussian EM: {np.isnan(self.raw).sum():,}.")
        if self.effective_n != self.n:
            notes.append(self._sample_size_note())
        return (*notes, *super().notes)

    @cached_property
    def fingerprint(self) -> str:
        # NaN has many bit patterns.
        values = np.nan_to_num(self.raw, nan=np.inf) if self.has_gaps else self.raw
        gaps = self.missing if self.has_gaps else None
        reading = (self.transform, self.correlation_kind) if self._by_ranks else ()
        if self.adjustment:
            reading = (*reading, self.adjustment.persons, self.effective_n)  # type: ignore[assignment]
        return fingerprint("observations", values, self.names, self.known_mean, gaps, *reading)

    def as_typed(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        """The table and the options as the user gave them, or else as they were read."""
        if self._typed is not None:
            return self._typed, self._typed_options | {"as_given": True}
        options = {
            "mean": self.known_mean,
            "missing": self.missing,
            "transform": self.transform,
            "correlation": self.correlation_kind,
            "sample_size": self.sample_size,
            "eigenvalue_floor": self.eigenvalue_floor,
            "indexed": self.index is not None,
            "ordinal": self._mixed,
            "places": self.source_rows,
        }
        if self.adjustment:
            options |= {"persons": self.adjustment.persons, "design": self.adjustment.design}
        return pd.DataFrame(self.given, self.row_labels, list(self.names)), options

    def centred(self) -> Matrix:
        return self.values - self.mean

    def standardized(self) -> Matrix:
        """Centred columns whose mean square is 1."""
        rows = self.centred()
        rows /= self.scale
        return rows

    def take(self, rows: Array, table: Matrix | None = None) -> "Observations":
        """Some of the rows, read in the same way: ranks, EM and adjustments start afresh from them.

        `table` holds other numbers for those rows.
        """
        values = self.given[rows] if table is None else table
        adjustment = self.adjustment and self.adjustment.of_rows(np.arange(self.n)[rows])
        taken = self._holding(values, adjustment)
        taken.source_rows = locked(self.source_rows[rows])
        taken.index = None if self.index is None else self.index[rows]
        return taken

    def without(self, columns: Mask) -> "Observations":
        """The other columns, read in the same way."""
        return self._holding(
            self.given[:, ~columns],
            self.adjustment,
            names=tuple(itertools.compress(self.names, ~columns)),
            known_mean=None if self.known_mean is None else self.known_mean[~columns],
            _mixed=None if self._mixed is None else self._mixed[~columns],
        )

    def like(self, table: Matrix, transform: ScoreKind | None = None) -> "Observations":
        """Other numbers for the same variables, read in the same way but for any `transform`."""
        changes = {"transform": transform, "before_transform": self} if transform else {}
        return self._holding(table, self.adjustment, **changes)

    def _holding(
        self, values: Matrix, adjustment: Adjustment | None, **changes: object
    ) -> "Observations":
        """The table was parsed and screened once, so only its gaps and variation are checked again.

        A column does not become ordinal because a resample lacks some of its values.
        """
        other = object.__new__(Observations)
        vars(other).update({name: getattr(self, name) for name in _WAY_OF_READING}, **changes)
        other.sample_size = "rows" if self.sample_size == "rows" else None
        cells = np.array(values, np.float64, order="C")
        other._hold(Table(cells, other.names, _COUNTED, labelled=True), adjustment)
        other._require_variation()
        return other

    def to_frame(self) -> pd.DataFrame:
        rows = self.raw if self.is_latent else self.values
        return pd.DataFrame(rows, self.row_labels, list(self.names), copy=True)

    def __getstate__(self) -> dict[str, object]:
        """The correlation matrix of plain rows is far larger than they are, and quick to redo."""
        redone = ("covariance", "_correlation_and_repair") if self.has_plain_rows else ()
        left_out = (*redone, "_typed", "_typed_options")
        return {name: value for name, value in vars(self).items() if name not in left_out}

    def __setstate__(self, state: dict[str, object]) -> None:
        for name, value in state.items():
            self.__dict__[name] = locked(value) if isinstance(value, np.ndarray) else value

    @property
    def _by_ranks(self) -> bool:
        return self.is_latent or self.transform is not None

    @cached_property
    def _information(self) -> int:
        share = self.adjustment.kept_share if self.adjustment else 1
        if self.has_plain_rows:
            return round(self.n * share)
        require_memory(4 * self.p**2, f"the sample sizes of {self.p:,} variables")
        information = self._pair_information()
        # A pair that shares no row is refused with its names when its correlation is needed.
        common = share * common_information(np.maximum(information, 1e-3))
        return max(round(common), min(self.n, 3))

    def _pair_information(self) -> Matrix:
        others = "pearson" if self.correlation_kind == "auto" else self.correlation_kind
        return pair_information(self.raw, np.where(self.ordinal, "polychoric", others))

    def _sample_size_note(self) -> str:
        if self.sample_size is not None:
            return (
                f"Criteria, tests and posteriors take the sample size to be {self.effective_n:,}."
            )
        note = (
            f"These correlations are as precise as Pearson's from {self.effective_n:,} complete "
            f"rows, so criteria, tests and posteriors use that sample size in place of {self.n:,}."
        )
        if self.adjustment and self.adjustment.within:
            note += (
                " That assumes that one row does not predict the next within a level; where it "
                "does, use the intervals of wb.Bootstrap()."
            )
        if self.has_plain_rows:
            return note
        return note + limiting_column(self._pair_information(), self.names)

    @cached_property
    def _margins(self) -> tuple[Vector, Vector]:
        """Each column's centre and spread, from its own observed cells."""
        average = np.nanmean if self.has_gaps else np.mean
        centre = average(self.values, axis=0) if self.known_mean is None else self.known_mean
        with np.errstate(over="ignore"):
            squares = self.values - centre
            squares *= squares
            return centre, np.sqrt(average(squares, axis=0))

    @cached_property
    def _em(self) -> tuple[Vector, Matrix]:
        require_memory(6 * self.p**2, f"EM on {self.p:,} variables")
        centre, spread = self._margins
        return em_moments((self.values - centre) / spread, self.names, recentre=not self.mean_known)

    @cached_property
    def _correlation_and_repair(self) -> tuple[Matrix, Repair | None]:
        copies = 1 if self.has_plain_rows else 10
        require_memory(copies * self.p**2, f"the correlation matrix of {self.p:,} variables")
        if not self.has_plain_rows:
            return repaired(self._estimated_correlation(), self._information, self.eigenvalue_floor)
        rows = self.standardized()
        rows /= np.sqrt(self.n)
        correlation = rows.T @ rows
        np.fill_diagonal(correlation, 1.0)
        return correlation, None

    def _estimated_correlation(self) -> Matrix:
        kind = self.correlation_kind
        if kind == "polychoric" or kind == "auto":
            return polychoric_correlation(self.raw, self.names, self.ordinal)
        if kind != "pearson":
            return latent_correlation(rank_correlation(self.raw, self.names, kind), kind)
        if self.uses_em:
            return to_correlation(self._em[1])
        return pairwise_correlation(self.standardized(), self.names, recentre=not self.mean_known)

    def _require_variation(self) -> None:
        if self.n < 2:
            kind = "complete rows" if self.dropped_rows else "rows"
            raise InputError(f"at least 2 {kind} are needed, got {self.n}")
        top, bottom = np.fmax.reduce(self.raw), np.fmin.reduce(self.raw)
        self._refuse(np.isnan(top), "has no values; drop it")
        # A spread of a few units in the last place is rounding, not variation.
        rounding = 4 * np.spacing(np.maximum(np.abs(top), np.abs(bottom)))
        left = f" once {self.adjustment.removed} are removed" if self.adjustment else ""
        self._refuse(top - bottom <= rounding, f"is constant{left}; drop it")
        if not self._by_ranks:
            spread = self._margins[1]
            extreme = ~((spread < _SCALE_LIMIT) & (spread > 1 / _SCALE_LIMIT))
            self._refuse(extreme, "has a standard deviation outside 1e-100 to 1e100; rescale it")

    def _refuse(self, columns: Array, problem: str) -> None:
        if columns.any():
            first, *others = (self.names[column] for column in np.flatnonzero(columns))
            also = f" (likewise {listed(others)})" if others else ""
            raise InputError(f"column {first!r} {problem}{also}")
