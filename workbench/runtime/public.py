"""Classes whose instances users may store."""

from typing import TypeVar

import workbench

C = TypeVar("C", bound=type)


def published(cls: C) -> C:
    """If the class has a public name, pickle it under that, so that moving it breaks nothing.

    Its attribute `home` keeps the module that defines it.
    """
    # A dataclass with slots is made twice, and has been renamed by the second time.
    if "home" not in vars(cls):
        type.__setattr__(cls, "home", cls.__module__)
        if workbench.home_of(cls.__name__) == cls.__module__:
            cls.__module__ = "workbench"
    return cls


class Public:
    """Every subclass is `published`."""

    __slots__ = ()

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        published(cls)
