"""A question and its answer: every estimator has one verb, `fit`, and returns a `Fit`."""

import dataclasses
import functools
import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Generic, TypeVar, cast

import numpy as np
import pandas as pd

from workbench.core.answers import traced
from workbench.core.result import NATIVE, Provenance, Result
from workbench.core.specification import Specification, resolve_seed
from workbench.core.summary import Summary, known
from workbench.data.base import Data
from workbench.data.grouped import Grouped, within_group
from workbench.data.inputs import as_data
from workbench.errors import InputError, UnsupportedError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Result):
    """An estimator's answer. `Estimator.fit` fills in `model` and `provenance`.

    `quantity_names` lists the attributes that are the answer: they are exported by `--json` and
    `--out`, and diffed by the cross-check unless the estimator's check says otherwise.
    """

    quantity_names: ClassVar[tuple[str, ...]] = ()
    # False where the graph was given, and so may be tested on the same data.
    selects_graph: ClassVar[bool] = True

    data: Data
    model: "Estimator[Fit]" = field(default=None)  # type: ignore[arg-type]
    provenance: Provenance = field(default_factory=lambda: Provenance("unknown"))
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.data.names

    @property
    def title(self) -> str:
        return repr(self.model)

    def quantities(self) -> dict[str, Any]:
        """The answer as arrays and numbers, by attribute name."""
        return known({name: getattr(self, name) for name in self.quantity_names})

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
        """The summary's lines, to which subclasses add. A line that holds None is not shown."""
        size = f"{self.data.p} variables" + (f", n={self.data.n}" if self.data.n else "")
        return {"data": size, "backend": self.provenance, "seed": self.provenance.seed}

    def highlights(self) -> dict[str, pd.DataFrame]:
        """The summary's tables, by caption."""
        return {self.quantity_names[0].replace("_", " ").capitalize(): self.to_frame()}

    @property
    def all_notes(self) -> tuple[str, ...]:
        """What the reader should know about the input, and then about this fit."""
        return self.data.notes + self.notes

    def summary(self) -> Summary:
        return Summary(self.title, known(self.facts()), self.highlights(), self.all_notes)

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        """Label each axis of length p; override where such an axis is not the variables."""
        array, names = np.atleast_1d(value), list(self.names)
        rows = names if len(array) == len(names) else None
        if array.ndim == 1:
            return pd.DataFrame({quantity: array}, index=rows)
        columns = names if array.shape[1] == len(names) else None
        return pd.DataFrame(array, index=rows, columns=columns, copy=True)


F = TypeVar("F", bound=Fit, covariant=True)
Method = TypeVar("Method", bound=Callable[..., Any])


def backend(name: str) -> Callable[[Method], Method]:
    """Mark `method(self, data, seed)` as the way backend `name` answers.

    It must solve exactly the problem that was asked, or raise `UnsupportedError` before it calls R.
    """

    def mark(method: Method) -> Method:
        method.backend_name = name  # type: ignore[attr-defined]
        return method

    return mark


# What `dir` lists beside the settings. The rest serves subclasses, rules and checks.
_FOR_USERS = frozenset({"backends", "coded_table", "fit", "of", "path", "prior"})


@dataclass(frozen=True, repr=False)
class Estimator(Specification, Generic[F]):
    """An immutable question. Its fields never depend on who answers.

    Subclasses are `@dataclass(frozen=True, repr=False)`; their docstrings state the objective and
    the conventions, and their first lines appear in `rworkbench methods`.
    """

    # Fields that say how well to answer, not what is asked.
    accuracy_settings: ClassVar[tuple[str, ...]] = ("tol", "max_iter")
    # Whether its backends take `Grouped` samples whole, in place of one sample at a time.
    joins_groups: ClassVar[bool] = False
    # Whether it reads each column as categories or counts, which cannot be centred or scaled.
    reads_levels: ClassVar[bool] = False
    # Switches that turn off an adaptation to the input, and so give what R's packages give.
    textbook_settings: ClassVar[tuple[str, ...]] = ()
    # Other names that a backend still answers to.
    backend_aliases: ClassVar[Mapping[str, str]] = {}

    def __dir__(self) -> list[str]:
        listed = _FOR_USERS | {field.name for field in dataclasses.fields(self)}
        return [name for name in super().__dir__() if name in listed or name.startswith("__")]

    @classmethod
    def method_name(cls) -> str:
        """Its name on the command line."""
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", cls.__name__).lower()

    @classmethod
    def backends(cls) -> tuple[str, ...]:
        return tuple(_backend_methods(cast(type, cls)))

    @property
    def is_random(self) -> bool:
        """Whether the answer depends on the seed."""
        return False

    def fit(self, data: object, *, backend: str = NATIVE, seed: int | None = None) -> F:
        """Answer for `data`: observations, `wb.Observations` or `wb.Covariance`.

        A random method given no seed draws one, and records it in the result's provenance.
        `wb.Grouped` samples give a result that holds a fit for each label.
        """
        methods, backend = self.backends(), self.backend_aliases.get(backend, backend)
        if backend not in methods:
            raise UnsupportedError(
                f"{type(self).__name__} has no backend {backend!r}; it has {', '.join(methods)}"
            )
        checked, chosen = self.as_input(data), resolve_seed(seed)
        rows = checked.pooled if isinstance(checked, Grouped) else checked
        if self.reads_levels and getattr(rows, "adjustment", None):
            raise InputError(
                f"{type(self).__name__} reads categories or counts, and none are left once within "
                "or covariates has removed means from them"
            )
        if isinstance(checked, Grouped) and not self.joins_groups:
            return self.answered(lambda: self._each(checked, backend, chosen), backend, chosen)
        return self.answered(lambda: self.solve(checked, backend, chosen), backend, chosen)

    def as_input(self, data: object) -> Data:
        """How this method reads a bare table."""
        return as_data(data)

    def solve(self, data: Data, backend: str, seed: int) -> F:
        """The answer of the method that is marked for `backend`."""
        fit: F = getattr(self, _backend_methods(cast(type, type(self)))[backend])(data, seed)
        return fit

    def _each(self, data: Grouped, backend: str, seed: int) -> F:
        fits = {}
        for label, sample in data.samples.items():
            with within_group(label):
                fits[label] = self.fit(sample, backend=backend, seed=seed)
        return cast(F, GroupedFit(data=data, fits=fits))

    def answered(self, solve: Callable[[], F], backend: str, seed: int | None = None) -> F:
        """Run `solve`, and stamp its result with this question and with who answered."""
        fit, origin = traced(solve, backend, seed if self.is_random else None)
        return fit.replaced(model=self, provenance=replace(origin, input_hash=fit.data.fingerprint))

    def asks_the_same_as(self, other: object) -> bool:
        return type(other) is type(self) and all(
            getattr(self, field.name) == getattr(other, field.name)
            for field in dataclasses.fields(self)
            if field.name not in self.accuracy_settings
        )

    def adopt(self, result: object, data: Data) -> F:
        """Wrap a matrix computed elsewhere as this estimator's answer, so it can be judged."""
        raise InputError(f"{type(self).__name__} cannot judge a bare matrix; compare two fits")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GroupedFit(Fit):
    """A fit for each label of `wb.Grouped` samples: `fit["women"]` is that of one."""

    fits: Mapping[Hashable, Fit]

    def __getitem__(self, label: Hashable) -> Fit:
        if label not in self.fits:
            raise InputError(f"there is no group {label!r}; there are {list(self.fits)}")
        return self.fits[label]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.fits)

    def to_frame(self, quantity: str | None = None) -> pd.DataFrame:
        """Each group's table, one under another."""
        return pd.concat({label: fit.to_frame(quantity) for label, fit in self.fits.items()})

    def summary(self) -> Summary:
        parts = [
            replace(fit.summary(), title=f"Group {label!r}") for label, fit in self.fits.items()
        ]
        return Summary(self.title, known(self.facts()), notes=self.notes, sections=parts)


def _require_estimator(name: str, estimator: object) -> object:
    if not isinstance(estimator, Estimator):
        raise InputError(
            f"{name} must be a specification such as wb.GraphicalLasso(0.1) or, on the command "
            f"line, graphical-lasso:penalty=0.1; got {estimator!r}"
        )
    return estimator


InnerEstimator = Annotated[Estimator[Fit], _require_estimator]


@functools.cache
def _backend_methods(estimator: type) -> dict[str, str]:
    marked = {
        member.backend_name: attribute
        for ancestor in reversed(estimator.__mro__)
        for attribute, member in vars(ancestor).items()
        if hasattr(member, "backend_name")
    }
    return dict(sorted(marked.items(), key=lambda item: item[0] != NATIVE))
