"""New rows for a finished fit to predict or score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Array, Matrix
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.tables import as_frame, as_table, listed
from workbench.errors import InputError


@dataclass(frozen=True, slots=True)
class NewRows:
    """`values` are on the fit's scale. `labels` is None where the rows are only counted."""

    values: Matrix
    labels: "pd.Index[Any] | None"

    @classmethod
    def of(cls, table: object, fitted: Data, columns: Sequence[int] | None = None) -> "NewRows":
        """Read the raw `table` as `fitted` was read; `columns` are those of its that are needed.

        Columns are matched by name if they have names, and else by position.
        """
        columns = range(fitted.p) if columns is None else columns
        names = [fitted.names[column] for column in columns]
        if isinstance(table, Observations):
            table = pd.DataFrame(table.raw, table.row_labels, list(table.names))
        frame = as_frame(table)
        if not isinstance(frame.columns, pd.RangeIndex):
            frame = frame.rename(columns=str)
            if absent := [name for name in names if name not in frame.columns]:
                raise InputError(f"the new rows have no column {listed(absent)}")
            frame = frame[names]
        elif frame.shape[1] == fitted.p:
            frame = frame.iloc[:, list(columns)]
        if frame.shape[1] != len(names):
            raise InputError(f"the new rows have {frame.shape[1]} columns, not {len(names)}")
        parsed = as_table(frame, names)
        if (gaps := np.isnan(parsed.values)).any():
            raise InputError(f"in the new rows, {parsed.cell(gaps)} is missing")
        values = parsed.values
        if isinstance(fitted, Observations):
            values = _on_the_scale_of(fitted, values, columns)
        return cls(values, None if frame.index.equals(pd.RangeIndex(len(frame))) else frame.index)

    def labelled(self, answers: Array, columns: Iterable[Any] = ()) -> Any:
        """One answer for each row: with the rows' labels if they have any, else the array."""
        if self.labels is None:
            return answers
        if answers.ndim == 1:
            return pd.Series(answers, self.labels)
        return pd.DataFrame(answers, self.labels, list(columns))


def _on_the_scale_of(fitted: Observations, rows: Matrix, columns: Sequence[int]) -> Matrix:
    """New raw rows of these `columns`, on the scale of `fitted.values`.

    A normal score is interpolated between those of the nearest fitted values, and a value beyond
    them all gets the most extreme score.
    """
    if fitted.adjustment and not np.array_equal(rows, fitted.raw[:, list(columns)]):
        raise InputError(
            f"the fit describes what is left once {fitted.adjustment.removed} are removed, so it "
            "cannot be applied to new rows as they stand"
        )
    if fitted.is_latent:
        raise InputError(
            f"{fitted.correlation_kind} correlations describe latent variables, so the fit "
            'cannot be applied to rows; fit with transform="shrinkage", which can'
        )
    if fitted.transform is None:
        return rows
    mapped = np.empty_like(rows)
    for place, column in enumerate(columns):
        levels, first = np.unique(fitted.raw[:, column], return_index=True)
        seen = ~np.isnan(levels)
        scores = fitted.values[first[seen], column]
        mapped[:, place] = np.interp(rows[:, place], levels[seen], scores)
    return mapped
