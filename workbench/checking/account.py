"""Saying what R computed in a comparison, and what the workbench did for it."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from workbench.core.answers import CHOICE, GRID, MATRIX, ROWS, SCORES, SIZE
from workbench.core.estimator import Fit
from workbench.core.graph_fit import NetworkFit
from workbench.core.result import NATIVE, OWN_SCRIPT, OWN_SCRIPT_IN_WORDS, Provenance
from workbench.data.base import Data
from workbench.data.grouped import Grouped
from workbench.data.observations import Observations

# Two of R's answers that are closer than this share of their size read as the same.
_VISIBLE = 1e-3


def computed(origin: Provenance) -> dict[str, list[str]]:
    """What each function of a package computed, and what the project's own R script did."""
    work: dict[str, dict[str, None]] = {}
    for what, who, _ in origin.parts:
        work.setdefault(OWN_SCRIPT_IN_WORDS if who == OWN_SCRIPT else who, {})[what] = None
    return {who: list(parts) for who, parts in work.items()}


def prepared(origin: Provenance, fit: Fit | None) -> list[str]:
    """What R was handed that the workbench had worked out."""
    if fit is None:
        return []
    own = {what for what, _, _ in origin.parts}
    given = {kind for _, _, kinds in origin.parts for kind in kinds} - own
    if _workbench_chose(origin, fit):
        given.add(SIZE)
    # Where there are no plain rows, a function that needs some gets rows with the same matrix.
    plain = getattr(fit.data, "has_plain_rows", isinstance(fit.data, Grouped))
    if ROWS in given and not plain and not own & {MATRIX, SCORES}:
        given.add(MATRIX)
    samples = fit.data.samples.values() if isinstance(fit.data, Grouped) else [fit.data]
    found = [phrase for data in samples for phrase in _preparations(data, given, SCORES in own)]
    if GRID in given:
        found.append(GRID)
    if (inner := inner_fit(fit)) is not fit and inner.provenance.backend == NATIVE and own:
        found.append("the network itself")
    return list(dict.fromkeys(found))


def account(origin: Provenance, fit: Fit | None) -> list[str]:
    """One paragraph, or none if R took no part."""
    if not (work := computed(origin)):
        return []
    clauses = (f"{who} computed {joined(parts)}" for who, parts in work.items())
    text = f"In R, {'; '.join(clauses)}."
    if handed := prepared(origin, fit):
        text += f" The workbench supplied {joined(handed)}."
    if fit is not None and (tuning := _workbench_chose(origin, fit)):
        text += f" The workbench, and not R, chose the {tuning.setting} among R's fits."
    return [text]


def departures(ours: Fit | None, theirs: Fit | None, plain: Fit | None) -> pd.DataFrame:
    """Our answer beside the package's plain one, wherever that is not R's answer in `theirs`."""
    rows = []
    if ours is not None and theirs is not None and plain is not None:
        own, adapted, other = map(_readings, (ours, theirs, plain))
        for name in [name for name in own if name in adapted and name in other]:
            if (at := _furthest(adapted[name], other[name])) is not None:
                shown = (side[name][at].item() for side in (own, other))
                rows.append((_place(ours, name, at), *shown))
    return pd.DataFrame(rows, columns=["quantity", "workbench", "plain answer"], dtype=object)


def joined(phrases: Iterable[str]) -> str:
    *first, last = phrases
    return f"{', '.join(first)}{',' if len(first) > 1 else ''} and {last}" if first else last


def inner_fit(fit: Fit) -> Fit:
    """The fit from which this one is worked out, or else itself."""
    held = (getattr(fit, name, None) for name in ("estimate", "first"))
    return next((each for each in held if isinstance(each, Fit)), fit)


def _workbench_chose(origin: Provenance, fit: Fit) -> Any:
    """The search behind a fit, or behind the network that it describes, unless R made it."""
    tuning = getattr(inner_fit(fit), "tuning", None)
    by_r = not origin.parts or any(what == CHOICE for what, _, _ in origin.parts)
    return None if by_r else tuning


def _preparations(data: Data, given: set[str], scored_in_r: bool) -> Iterator[str]:
    if not isinstance(data, Observations):
        if MATRIX in given and data.repair is not None:
            yield "the matrix after its repair"
        return
    if data.dropped_rows:
        yield f"the {data.n:,} rows that are left of {data.n + data.dropped_rows:,}"
    if data.adjustment:
        yield f"the rows without {data.adjustment.removed}"
    scored = data.transform is not None and not scored_in_r
    if scored and ROWS in given:
        yield "the columns' normal scores"
    if MATRIX in given:
        matrix = f"{MATRIX} of the normal scores" if scored else MATRIX
        if data.is_latent:
            matrix = f"the latent correlation matrix ({data.correlation_kind})"
        if data.has_gaps:
            matrix += " by EM" if data.uses_em else " from the rows that each pair shares"
        yield matrix if data.repair is None else f"{matrix} after its repair"
    if SIZE in given and data.effective_n != data.n:
        yield f"a sample size of {data.effective_n:,} in place of the {data.n:,} rows"


def _readings(fit: Fit) -> dict[str, Any]:
    """The numbers of the summary first, and then the arrays. A network counts by its edges."""
    numbers = {
        name: value
        for name, value in fit.facts().items()
        if isinstance(value, int | float) and name != "seed"
    }
    quantities = fit.quantities()
    if isinstance(network := inner_fit(fit), NetworkFit):
        numbers = {"edges": network.edge_count} | numbers
    if isinstance(fit, NetworkFit) and not hasattr(fit, "p_value"):
        quantities = {fit.graph.strength_name: fit.graph.matrix()}
    if np.ndim(p_values := quantities.get("adjusted_p_value", np.nan)) == 2:
        numbers["pairs with an adjusted p-value below 0.05"] = int(np.triu(p_values < 0.05).sum())
    shown = {name.replace("-", "_").replace(" ", "_") for name in numbers}
    rest = {name: value for name, value in quantities.items() if name not in shown}
    arrays = {name: np.asarray(value) for name, value in (numbers | rest).items()}
    return {name: array for name, array in arrays.items() if array.dtype.kind in "iuf"}


def _furthest(first: Any, second: Any) -> tuple[int, ...] | None:
    """The position of the largest difference, if it is one that a reader would see."""
    if first.shape != second.shape or not first.size:
        return None
    with np.errstate(invalid="ignore"):
        gaps = np.nan_to_num(np.abs(first - second))
    size = np.nan_to_num(np.maximum(np.abs(first), np.abs(second)), posinf=0.0).max()
    at = np.unravel_index(gaps.argmax(), gaps.shape)
    return tuple(map(int, at)) if gaps[at] > _VISIBLE * size else None


def _place(fit: Fit, name: str, at: tuple[int, ...]) -> str:
    if not at:
        return name
    axes: Any = [fit.names] * 2
    if name in fit.quantity_names:
        axes = fit.to_frame(name).axes
    labels = (axis[k] for axis, k in zip(axes, at, strict=False)) if len(at) < 3 else at
    return f"{name}[{', '.join(map(str, labels))}]"
