"""Wordings that several families share."""

from collections.abc import Iterable

from workbench.core.summary import shown
from workbench.data.base import Data
from workbench.data.grouped import Grouped
from workbench.data.observations import Observations
from workbench.kernels.penalties import Shape
from workbench.methods.penalized.shaped import concavity_in_use

ADJUSTMENTS = {
    "max": "adjusted by the largest permuted difference (Westfall and Young 1993)",
    "holm": "adjusted by Holm's method (Holm 1979)",
    "bonferroni": "adjusted by Bonferroni's method",
    "bh": "adjusted for the false discovery rate (Benjamini and Hochberg 1995)",
    "by": "adjusted for the false discovery rate (Benjamini and Yekutieli 2001)",
    "none": "not adjusted",
}
_PENALTIES = {
    "lasso": "a lasso penalty",
    "scad": "a SCAD penalty",
    "mcp": "a minimax concave penalty",
    "adaptive": "an adaptive lasso penalty",
    "hard": "a hard-thresholding penalty",
}
_MOST_NAMED = 8


def sentences(*parts: str | None) -> str:
    """Those that are not empty, as one text."""
    return " ".join(filter(None, parts))


def joined(items: Iterable[object]) -> str:
    """As in "a, b and c"."""
    *others, last = [*map(str, items)] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str, nouns: str | None = None) -> str:
    number = f"{count:,}" if count else "no"
    return f"{number} {noun if count == 1 else nouns or f'{noun}s'}"


def variables(names: Iterable[str]) -> str:
    """Their names, or their number if they are many."""
    every = [*map(shown, names)]
    return joined(every) if len(every) <= _MOST_NAMED else counted(len(every), "variable")


def p_value(value: float) -> str:
    if value < 0.001:
        return "p < 0.001"
    return f"p = {value:.3f}"


def penalty_of(shape: Shape, concavity: float | None) -> str:
    used = concavity_in_use(shape, concavity)
    return _PENALTIES[shape] + ("" if used is None else f" of concavity {used:g}")


def scale_of_prior(scale: object, default: str) -> str:
    """As in "with {} as its scale"."""
    if isinstance(scale, int | float):
        return f"{scale:g} times the identity"
    return default if scale is None else "a given matrix"


def held_at_zero(zeros: object) -> str:
    return "" if zeros is None else "Entries that had been named in advance were held at zero."


def whole_persons(data: Data) -> str | None:
    """What the resamples were made of, where that is not single rows."""
    rows = data.pooled if isinstance(data, Grouped) else data
    if not isinstance(rows, Observations) or rows.persons is None or not rows.adjustment:
        return None
    return f"The rows of each level of {rows.adjustment.within!r} were resampled together."
