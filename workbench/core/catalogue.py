"""Every public specification, by its command-line name."""

import dataclasses
from typing import Any

import workbench
from workbench.core.estimator import Estimator, Fit
from workbench.errors import InputError


def estimators() -> dict[str, type[Estimator[Fit]]]:
    public = (getattr(workbench, name) for name in workbench.exported_from("workbench.methods."))
    return {
        member.method_name(): member
        for member in public
        if isinstance(member, type) and issubclass(member, Estimator) and member.backends()
    }


def estimator_named(name: str) -> type[Estimator[Fit]]:
    # Trying the one module first spares importing every family.
    for exported in workbench.exported_from("workbench.methods."):
        if exported.lower() == name.replace("-", ""):
            member = getattr(workbench, exported)
            if isinstance(member, type) and issubclass(member, Estimator) and member.backends():
                return member
    raise InputError(f"there is no method {name!r}; `rworkbench methods` lists them")


def describe_methods() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "class": estimator.__name__,
            "summary": (estimator.__doc__ or "").strip().splitlines()[0],
            "backends": list(estimator.backends()),
            "settings": [field.name for field in dataclasses.fields(estimator)],
        }
        for name, estimator in estimators().items()
    ]
