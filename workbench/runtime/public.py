"""Classes that users read about, and whose instances they may store."""

import copyreg
import dataclasses
import enum
import inspect
from typing import Any, TypeVar

import workbench
from workbench.runtime.docstrings import inherit_settings

C = TypeVar("C", bound=type)


def published(cls: C) -> C:
    """If `workbench` names the class, pickle it under that name, so that moving it breaks nothing.

    Its attribute `home` is the module that defines it.
    """
    type.__setattr__(cls, "home", cls.__module__)
    if workbench.home_of(cls.__name__) == cls.__module__ and "__reduce__" not in vars(cls):
        copyreg.pickle(cls, _reduced)
    return cls


def _reduced(instance: Any) -> tuple[Any, ...]:
    """What pickle would store, with the class's name in place of the class."""
    name = type(instance).__name__
    if isinstance(instance, enum.Enum):
        return workbench.new_instance, (name, instance.value)
    _, (_, *arguments), *state = instance.__reduce_ex__(2)
    return workbench.new_instance, (name, *arguments), *state


class _PlainSignature:
    """A class's signature without its annotations, which hold checks and run to many lines."""

    def __get__(self, instance: object, owner: Any) -> inspect.Signature | None:
        if instance is not None or not inspect.isfunction(initializer := owner.__init__):
            return None
        given = inspect.signature(initializer).parameters.values()
        plain = [parameter.replace(annotation=parameter.empty) for parameter in given]
        # `help` shows the initializer's signature too.
        vars(initializer)["__signature__"] = inspect.Signature(plain)
        return inspect.Signature(plain[1:])


class Public:
    """Every subclass is `published`, and its docstring gains the settings that it inherits."""

    __slots__ = ()
    __signature__ = _PlainSignature()

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        inherit_settings(published(cls))


class Growing(Public):
    """A dataclass that has gained fields. An older pickle lists the values of the first ones."""

    def __setstate__(self, state: list[Any] | dict[str, Any]) -> None:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        if isinstance(state, list):
            state = {item.name: value for item, value in zip(fields, state, strict=False)}
        made = {f.name: f.default_factory() for f in fields if callable(f.default_factory)}
        vars(self).update(made | state)
