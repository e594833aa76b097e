"""R's structured values, as a lab's script or a replayed call leaves them, in Python's terms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Array
from workbench.r.objects import RList

__all__ = ["RList", "RMatrix", "from_r"]


@dataclass(frozen=True, slots=True)
class RMatrix:
    """A matrix or data frame. `symmetric` is R's `isSymmetric`, by which huge guesses its role."""

    values: Array
    columns: tuple[str, ...] | None
    symmetric: bool

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)


def from_r(item: dict[str, Any]) -> Any:
    """`item` holds a `value`, and the `kind` as which the R side describes it.

    A single number, flag or string becomes a plain value, and a lab's table a DataFrame.
    """
    kind, value, columns = item["kind"][0], item["value"], item.get("columns")
    if kind == "matrix":
        return RMatrix(value, columns and tuple(columns), item["symmetric"].item())
    if kind == "frame" or (columns and isinstance(value, np.ndarray)):
        return pd.DataFrame(value, columns=columns)
    if kind == "list":
        if not isinstance(value, dict):
            return [from_r(part) for part in value]
        named = RList({name: from_r(part) for name, part in value.items()})
        named.classes = tuple(item.get("class", ()))
        return named
    if isinstance(value, np.ndarray):
        return value.item() if value.shape == (1,) else value
    return value[0] if value and len(value) == 1 else value
