"""What all estimators share: one verb, `fit`, answered by any of their backends."""

import dataclasses
import functools
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from typing import Any, ClassVar, Generic, TypeVar

from workbench.data.base import Data
from workbench.data.inputs import as_data
from workbench.errors import InputError, UnsupportedError
from workbench.r.calls import observed
from workbench.r.session import Answer
from workbench.results.base import NATIVE, Fit, Provenance
from workbench.runtime.clock import work_clock
from workbench.runtime.settings import require_count

F = TypeVar("F", bound=Fit, covariant=True)
Method = TypeVar("Method", bound=Callable[..., Any])

# R's seeds are 32-bit integers.
_SEED_LIMIT = 2**31


def backend(name: str) -> Callable[[Method], Method]:
    """Mark `method(self, data, seed)` as the way backend `name` answers.

    It must solve exactly the stated problem, or raise `UnsupportedError` before it calls R.
    """

    def mark(method: Method) -> Method:
        method.backend_name = name  # type: ignore[attr-defined]
        return method

    return mark


@dataclass(frozen=True, repr=False)
class Estimator(Generic[F]):
    """An immutable question. Its fields never depend on who answers.

    Subclasses are `@dataclass(frozen=True, repr=False)`; their docstrings state the objective and
    the conventions, and their first lines appear in `rworkbench methods`.
    """

    # Fields that say how well to answer, not what is asked.
    accuracy_settings: ClassVar[tuple[str, ...]] = ("tol", "max_iter")

    @classmethod
    def method_name(cls) -> str:
        """Its name on the command line."""
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", cls.__name__).lower()

    @classmethod
    def backends(cls) -> tuple[str, ...]:
        return tuple(_backend_methods(cls))

    @property
    def is_random(self) -> bool:
        """Whether the answer depends on the seed."""
        return False

    def fit(self, data: object, *, backend: str = NATIVE, seed: int | None = None) -> F:
        """Answer for `data`: observations, `wb.Observations` or `wb.Covariance`.

        A random method given no seed draws one, and records it in the result's provenance.
        """
        methods = _backend_methods(type(self))
        if backend not in methods:
            raise UnsupportedError(
                f"{type(self).__name__} has no backend {backend!r}; it has {', '.join(methods)}"
            )
        checked, chosen = as_data(data), resolve_seed(seed)
        solve = functools.partial(getattr(self, methods[backend]), checked, chosen)
        return self.answered(solve, backend, chosen)

    def answered(self, solve: Callable[[], F], backend: str, seed: int | None = None) -> F:
        """Run `solve`, and stamp its result with this question and with who answered."""
        started = work_clock.now()
        with observed() as answers:
            fit = solve()
        provenance = provenance_of(
            backend,
            answers,
            work_clock.now() - started,
            fit.data.fingerprint,
            seed if self.is_random else None,
        )
        return dataclasses.replace(fit, model=self, provenance=provenance)

    def asks_the_same_as(self, other: object) -> bool:
        return type(other) is type(self) and all(
            getattr(self, field.name) == getattr(other, field.name)
            for field in dataclasses.fields(self)
            if field.name not in self.accuracy_settings
        )

    def adopt(self, result: object, data: Data) -> F:
        """Wrap a matrix computed elsewhere as this estimator's answer, so it can be judged."""
        raise InputError(f"{type(self).__name__} cannot judge a bare matrix; compare two fits")

    def normalize(self, **settings: object) -> None:
        """For `__post_init__`: store settings in their validated form."""
        for name, value in settings.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return call_text(self)


def call_text(specification: Any) -> str:
    """The call that builds a dataclass, without the settings left at their defaults."""
    settings = []
    for field in sorted(dataclasses.fields(specification), key=lambda f: f.kw_only is True):
        value, factory = getattr(specification, field.name), field.default_factory
        if value != (field.default if factory is dataclasses.MISSING else factory()):
            settings.append(f"{field.name}={value!r}")
    return f"{type(specification).__name__}({', '.join(settings)})"


def resolve_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbelow(_SEED_LIMIT)
    if require_count("seed", seed, at_least=0) >= _SEED_LIMIT:
        raise InputError(f"seed must be below 2**31, as in R; got {seed}")
    return int(seed)


def provenance_of(
    backend: str, answers: list[Answer], seconds: float, input_hash: str, seed: int | None
) -> Provenance:
    versions = {name: version for answer in answers for name, version in answer.versions.items()}
    return Provenance(
        backend,
        {**versions, "workbench": _own_version()},
        input_hash,
        seed,
        sum(answer.seconds for answer in answers) if answers else seconds,
        recorded=any(answer.recorded for answer in answers),
    )


@functools.cache
def _own_version() -> str:
    return metadata.version("r-interop-workbench")


def _backend_methods(estimator: type) -> dict[str, str]:
    marked = {
        member.backend_name: attribute
        for ancestor in reversed(estimator.__mro__)
        for attribute, member in vars(ancestor).items()
        if hasattr(member, "backend_name")
    }
    return dict(sorted(marked.items(), key=lambda item: item[0] != NATIVE))
