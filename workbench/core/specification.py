"""Immutable values that users build from settings: estimators, rules, laws and designs."""

import dataclasses
import functools
import secrets
from dataclasses import dataclass
from typing import cast

from workbench.errors import InputError
from workbench.runtime.public import Public
from workbench.runtime.settings import Validator, require_count, validator_of

# R's seeds are 32-bit integers.
_SEED_LIMIT = 2**31


@dataclass(frozen=True, repr=False)
class Specification(Public):
    """Subclasses are `@dataclass(frozen=True, repr=False)`.

    Each field is checked as its type declares. A subclass whose settings must also suit each other
    extends `__post_init__`.
    """

    def __post_init__(self) -> None:
        for name, validated in _validators(cast(type, type(self))):
            vars(self)[name] = validated(name, getattr(self, name))

    def normalize(self, **settings: object) -> None:
        """For `__post_init__`: store settings in their validated form."""
        vars(self).update(settings)

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def __repr__(self) -> str:
        """The call that builds it, without the settings that were left at their defaults."""
        fields = sorted(dataclasses.fields(self), key=lambda field: field.kw_only is True)
        values = ((field, getattr(self, field.name)) for field in fields)
        given = (f"{field.name}={value!r}" for field, value in values if value != field.default)
        return f"{type(self).__name__}({', '.join(given)})"


@functools.cache
def _validators(kind: type) -> list[tuple[str, Validator]]:
    declared = ((field.name, validator_of(field.type)) for field in dataclasses.fields(kind))
    return [(name, validator) for name, validator in declared if validator]


def resolve_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbelow(_SEED_LIMIT)
    if require_count("seed", seed, at_least=0) >= _SEED_LIMIT:
        raise InputError(f"seed must be below 2**31, as in R; got {seed}")
    return int(seed)
