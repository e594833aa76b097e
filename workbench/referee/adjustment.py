"""The referee's own removal of persons' means and covariates."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Indices, Matrix

# From this many persons on, they are what is resampled.
MANY = 10


def as_asked(table: pd.DataFrame, options: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The variables, and the options with each row's person and covariates as numbers."""
    if "covariates" not in options:
        return table, options
    within, names = options["within"], list(options["covariates"])
    roles = [name for name in (within, *names) if name is not None]
    whole = pd.DataFrame(
        {n: table[n] if n in table.columns else table.index.get_level_values(n) for n in roles},
        table.index,
    )
    persons = whole[within].factorize()[0] if within else np.zeros(len(table), int)
    levels = [name for name in names if whole[name].dtype.kind not in "biuf"]
    design = pd.get_dummies(whole[names], columns=levels) if levels else whole[names]
    lacking = whole[roles].isna().any(axis=1).to_numpy()
    found = {"persons": persons, "design": design.to_numpy(float, na_value=0), "lacking": lacking}
    return table.drop(columns=roles, errors="ignore"), options | found


def of_rows(options: dict[str, Any], rows: Indices) -> dict[str, Any]:
    """The options for some of the rows. Among many persons, one who comes twice counts as two."""
    if "persons" not in options:
        return options
    persons, seen = options["persons"], Counter[int]()
    many, keys = len(set(persons)) >= MANY, []
    for row in rows.tolist():
        keys.append(f"{persons[row]} {seen[row] if many else 0}")
        seen[row] += 1
    return options | {"persons": pd.Series(keys).factorize()[0], "design": options["design"][rows]}


def residuals(given: Matrix, persons: Indices, design: Matrix) -> tuple[Matrix, float]:
    """Each column's about its mean, and the share of the rows that they are worth."""
    found, shares = np.full(given.shape, np.nan), []
    for j, column in enumerate(given.T):
        seen = ~np.isnan(column)
        levels, codes, counts = np.unique(persons[seen], return_inverse=True, return_counts=True)
        both = np.column_stack([column[seen], design[seen] - design[seen].mean(axis=0)])
        both[:, 1:] /= np.maximum(np.linalg.norm(both[:, 1:], axis=0), 1e-300)
        both -= np.column_stack([(np.bincount(codes, x) / counts)[codes] for x in both.T])
        y, x = both[:, 0], both[:, 1:][:, np.linalg.norm(both[:, 1:], axis=0) > 1e-8]
        slopes, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-8)
        shares.append(1 - (len(levels) + rank - 1) / seen.sum())
        found[seen, j] = (y - x @ slopes) / shares[-1] ** 0.5 + column[seen].mean()
    return found, float(np.mean(shares))
