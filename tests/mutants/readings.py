"""What a user can read from a fit, found by reflection and not from the referee's own list."""

import contextlib

import numpy as np
import pandas as pd

import workbench as wb

# These describe the run or the input, and are no part of the answer.
_NOT_ANSWERS = {
    "convergence", "data", "model", "notes", "all_notes", "provenance", "run", "title", "home",
    "mixed", "algorithm", "quantity_names", "selects_graph", "diagnostics", "has_curve",
}  # fmt: skip
_CALLS = (
    "edges",
    "tables",
    "to_frame",
    "pairs",
    "confusion",
    "interval",
    "top_graphs",
    "table",
    "hubs",
    "nodes",
    "differences",
)
_MEANS = ("covariance", "precision", "edge_probability")
_ON_ROWS = ("predict", "predict_probabilities", "transform")
# The widest tolerance of a deterministic fit, and the least that a sampler's check must detect.
DETERMINISTIC, RANDOM = 1e-3, 0.1


def readings(fit):
    """Arrays by name. A part that raises is left out."""
    found = {}
    for name in sorted({*dir(fit), *vars(fit)} - _NOT_ANSWERS):
        if name.isidentifier() and not name.startswith("_"):
            with contextlib.suppress(wb.InputError):
                value = getattr(fit, name)
                if name in _CALLS:
                    value = value()
                elif name in _ON_ROWS and isinstance(fit.data, wb.Observations):
                    value = value(fit.data.raw)
                _flatten(name, value, found)
    return found


def _flatten(name, value, found):
    if isinstance(value, wb.Fit):
        value = readings(value)
    elif isinstance(value, wb.Tuning | pd.Series):
        value = value.to_frame()
    elif isinstance(value, pd.DataFrame):
        found[f"{name} labels"] = np.array([*map(str, value.index), *map(str, value.columns)])
        numeric = all(kind.kind in "fiub" for kind in value.dtypes)
        square = numeric and list(value.index) == list(value.columns)
        value = (
            value.to_numpy() if square else {column: value[column].to_numpy() for column in value}
        )
    if isinstance(value, pd.DataFrame):
        _flatten(name, value, found)
    elif isinstance(value, dict) or (
        isinstance(value, tuple) and value and not np.isscalar(value[0])
    ):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            if key != "diagnostics":
                _flatten(f"{name}.{key}", part, found)
    elif isinstance(value, np.ndarray | np.generic | int | float | str | tuple):
        found[name] = np.array(value)


def changed(before, after, *, other_draws):
    """The name of a reading that moved by more than the tolerance, if there is one.

    With `other_draws`, the chains took another course, so only means and intervals are compared.
    The end of an interval has about twice the Monte Carlo error of a mean.
    """
    for name, old in before.items():
        is_interval = name.startswith("interval")
        if other_draws and name not in _MEANS and not is_interval:
            continue
        if (new := after.get(name)) is None:
            continue
        if new.shape != old.shape:
            return name
        if old.dtype.kind != "f" or new.dtype.kind not in "fiub":
            if not np.array_equal(new, old):
                return name
            continue
        size = np.abs(old[np.isfinite(old)]).max(initial=1e-9)
        if name.endswith(("probability", "p_value")):
            size = 1.0
        elif old.ndim == 2 and len(old) == old.shape[1] and (np.diag(old) > 0).all():
            size = np.sqrt(np.outer(np.diag(old), np.diag(old)))
        tol = RANDOM * (1 + is_interval) if other_draws else DETERMINISTIC
        if not np.isclose(new / size, old / size, rtol=0, atol=tol, equal_nan=True).all():
            return name
    return None
