"""What every fitted result has: its question, its input and where the answer came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from workbench.arrays import locked
from workbench.data.base import Data
from workbench.errors import InputError
from workbench.results.summary import Summarized, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.models.base import Estimator

NATIVE = "native"
OWN_SCRIPT = "script"


@dataclass(frozen=True, slots=True)
class Provenance:
    """Who answered. `seconds` for an R backend is the time spent inside R."""

    backend: str
    versions: Mapping[str, str] = field(default_factory=dict)
    input_hash: str = ""
    seed: int | None = None
    seconds: float | None = None
    recorded: bool = False

    @property
    def source(self) -> str:
        if "R" not in self.versions:
            return self.backend
        name = "this project's own R script" if self.backend == OWN_SCRIPT else self.backend
        return f"{name} ({'recorded' if self.recorded else 'live'})"

    def __str__(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        return f"{self.source}; {versions}" if versions else self.source


@dataclass(frozen=True, slots=True)
class Convergence:
    """The solver's own account; the referee does not rely on it."""

    iterations: int | None = None
    residual: float | None = None  # an upper bound, on the correlation scale


@dataclass(frozen=True, eq=False, repr=False)
class Result(Summarized):
    """An immutable value whose arrays are read-only, also after pickling."""

    def __post_init__(self) -> None:
        for item in fields(self):
            if isinstance(value := getattr(self, item.name), np.ndarray):
                locked(value)

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        Result.__post_init__(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary().title}>"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Result):
    """An estimator's answer. `Estimator.fit` fills in `model` and `provenance`.

    `quantity_names` lists the attributes that are the answer: they are exported by `--json` and
    `--out`, and diffed by the cross-check unless the estimator's check says otherwise.
    """

    quantity_names: ClassVar[tuple[str, ...]] = ()

    data: Data
    model: "Estimator[Any]" = field(default=None)  # type: ignore[arg-type]
    provenance: Provenance = field(default_factory=lambda: Provenance("unknown"))
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.data.names

    def quantities(self) -> dict[str, Any]:
        """The answer as arrays and numbers, by attribute name."""
        found = {name: getattr(self, name) for name in self.quantity_names}
        return {name: value for name, value in found.items() if value is not None}

    def to_frame(self, quantity: str | None = None) -> pd.DataFrame:
        """A quantity, by default the first, labelled with the variables' names."""
        quantity = quantity or self.quantity_names[0]
        if quantity not in self.quantity_names or (value := getattr(self, quantity)) is None:
            available = ", ".join(self.quantities())
            raise InputError(f"this result has no {quantity!r}; it has {available}")
        return self._labelled(quantity, value)

    def tables(self) -> dict[str, pd.DataFrame]:
        """What `--out` writes, by file stem."""
        arrays = self.quantities().items()
        return {name: self.to_frame(name) for name, value in arrays if np.ndim(value) in (1, 2)}

    def facts(self) -> dict[str, object]:
        """The summary's lines; subclasses add their own."""
        size = f"{self.data.p} variables" + (f", n={self.data.n}" if self.data.n else "")
        seed = {} if self.provenance.seed is None else {"seed": self.provenance.seed}
        return {"data": size, "backend": self.provenance, **seed}

    def highlights(self) -> dict[str, pd.DataFrame]:
        """The summary's tables, by caption."""
        return {self.quantity_names[0].replace("_", " ").capitalize(): self.to_frame()}

    def summary(self) -> Summary:
        notes = self.data.notes + self.notes
        return Summary(repr(self.model), self.facts(), self.highlights(), notes)

    def plot(self, **options: Any) -> "Figure":
        """A heat map of the first quantity, unless the result has a better picture."""
        from workbench.report.plots.matrices import plot_matrix

        return plot_matrix(self.to_frame(), title=repr(self.model), **options)

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        """Label each axis of length p; override where such an axis is not the variables."""
        array, names = np.atleast_1d(value), list(self.names)
        rows = names if len(array) == len(names) else None
        if array.ndim == 1:
            return pd.DataFrame({quantity: array}, index=rows)
        columns = names if array.shape[1] == len(names) else None
        return pd.DataFrame(array, index=rows, columns=columns, copy=True)
