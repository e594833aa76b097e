"""Correlation and covariance matrices as papers print them."""

import numpy as np
import pandas as pd

from workbench.arrays import Matrix
from workbench.data.square import asymmetric_cells
from workbench.data.tables import as_frame, listed, placeholder_names

_DASHES = "-–—−"
# Nobody types a larger matrix, and looking for the signs would slow a computed one down.
_MOST_TYPED = 300
_MOST_DECIMALS = 4
_DESCRIPTIVE = ("m", "mean", "sd", "n", "α", "alpha")


def completed(source: object) -> tuple[object, tuple[str, ...]]:
    """The whole symmetric matrix that `source` stands for, and notes on what that took.

    Anything else comes back as it was, to be refused with its own reason.
    """
    frame, beside = _without_descriptives(as_frame(source))
    p, width = frame.shape
    if not 1 < p <= _MOST_TYPED or width not in (p, p - 1):
        return source, ()
    values = np.full((p, p), np.nan)
    try:
        values[:, :width] = _numbers(frame)
    except (TypeError, ValueError):
        return source, ()
    labels, names = list(map(str, frame.index)), list(map(str, frame.columns))
    if width == p and set(labels) == set(names) and len(set(names)) == p:
        values, labels = values[[labels.index(name) for name in names]], names
    if (mended := _mended(values)) is None:
        return source, ()
    # Papers number the columns, and name the variables in the rows.
    numbered = names in ([str(k + 1) for k in range(width)], list(placeholder_names(width)))
    by_rows = (numbered and frame.index.inferred_type == "string") or width < p
    notes = (f"The columns {listed(beside)} were left out.",) * bool(beside) + mended[1]
    return pd.DataFrame(mended[0], columns=labels if by_rows else frame.columns), notes


def _without_descriptives(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Papers print each variable's mean and standard deviation beside its correlations."""
    rows, columns = frame.shape
    names = frame.columns if columns > rows else ()
    beside = [name for name in names if str(name).lower() in _DESCRIPTIVE]
    if beside and rows >= columns - len(beside):
        return frame.drop(columns=beside), beside
    return frame, []


def looks_like_a_matrix(source: object) -> bool:
    """Whether a table that was given as observations is more likely their covariance."""
    rows, columns = _without_descriptives(as_frame(source))[0].shape
    if columns not in (rows, rows - 1):
        return False
    try:
        values = as_frame(completed(source)[0]).to_numpy(np.float64)
    except (TypeError, ValueError):
        return False
    if values.shape != (rows, rows) or np.isnan(values).any() or (np.diag(values) <= 0).any():
        return False
    # One mistyped entry does not turn a correlation matrix into observations.
    correlations = rows > 2 and (np.diag(values) == 1).all() and np.abs(values).max() <= 1
    return bool((correlations and (values % 1).any()) or not asymmetric_cells(values).any())


def _numbers(frame: pd.DataFrame) -> Matrix:
    """Stars mark significance, a dash is an entry left out, and brackets hold a reliability."""
    if all(kind.kind in "biuf" for kind in set(frame.dtypes)):
        return frame.to_numpy(np.float64, na_value=np.nan)

    def cleaned(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        return cell.rstrip("*† ").replace("−", "-") if cell.strip(_DASHES) else np.nan

    bracketed = frame.map(lambda cell: str(cell).startswith(("(", "["))).to_numpy()
    reliabilities = bracketed & np.eye(*frame.shape, dtype=bool)
    return frame.mask(reliabilities).map(cleaned).to_numpy(np.float64, na_value=np.nan)


def _mended(values: Matrix) -> tuple[Matrix, tuple[str, ...]] | None:
    notes, above = [], np.triu(np.ones(values.shape, bool), 1)
    upper, lower = (np.nan_to_num(side[above]).any() for side in (values, values.T))
    if upper != lower or np.isnan(values[above]).all() or np.isnan(values.T[above]).all():
        blank = above if lower or np.isnan(values[above]).all() else above.T
        values = np.where(blank, values.T, values)
        notes.append("Only one triangle of the matrix was given, and it was mirrored.")
    if np.isnan(np.diag(values)).all() and (np.abs(values[above]) <= 1).all():
        np.fill_diagonal(values, 1.0)
        notes.append("The diagonal was empty, and was taken to hold ones.")
    if not np.isfinite(values).all():
        return None
    if asymmetric_cells(values).any():
        gap = float(np.abs(values - values.T).max())
        fits = (
            d for d in range(_MOST_DECIMALS + 1) if np.allclose(values.round(d), values, 0, 1e-9)
        )
        if not (decimals := next(fits, 0)) or gap > 1.001 * 10.0 ** -max(decimals, 2):
            return None
        values = (values + values.T) / 2
        notes.append(f"Mirrored entries differed by up to {gap:.1g}, and were averaged.")
    return values, tuple(notes)
