"""Fingerprints of a study's parts, by which a checkpoint knows its own study.

Checkpoints hold them, so the recipe must not change within a format version.
"""

import dataclasses
import functools
import re
import sys
import sysconfig
from collections.abc import Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from workbench.data.base import Data
from workbench.data.square import GraphSetting, MatrixSetting
from workbench.runtime.hashing import fingerprint

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def identity(item: object) -> str:
    """Specifications count by their settings, and a user's functions by code and inputs."""
    return fingerprint(_plain(item, ()))


def _plain(item: Any, within: tuple[int, ...]) -> object:
    if isinstance(item, np.generic):
        item = item.item()
    if item is None or isinstance(item, bool | int | float | str):
        return item
    if id(item) in within:
        return "itself"
    inner = functools.partial(_plain, within=(*within, id(item)))
    if isinstance(item, Data | MatrixSetting | GraphSetting):
        return getattr(item, "fingerprint", None) or repr(item)
    if isinstance(item, pd.DataFrame | pd.Series):
        return [inner(list(axis)) for axis in item.axes] + [inner(item.to_numpy())]
    if isinstance(item, np.ndarray):
        return fingerprint(item) if item.dtype.kind in "biuf" else inner(item.tolist())
    if isinstance(item, Mapping):
        return [[inner(key), inner(value)] for key, value in item.items()]
    if isinstance(item, list | tuple):
        return [inner(member) for member in item]
    if isinstance(item, set | frozenset):
        return sorted(repr(inner(member)) for member in item)
    return _behaviour(item, inner)


def _behaviour(item: Any, inner: Any) -> object:
    if isinstance(item, ModuleType):
        return item.__name__
    if isinstance(item, functools.partial):
        return inner([item.func, item.args, item.keywords])
    if isinstance(item, MethodType):
        return inner([item.__func__, item.__self__])
    if isinstance(item, CodeType):
        return [item.co_code.hex(), item.co_names, inner(item.co_consts)]
    if hasattr(item, "__wrapped__") and not isinstance(item, FunctionType):
        return inner(item.__wrapped__)
    if isinstance(item, FunctionType):
        captured = [cell.cell_contents for cell in item.__closure__ or ()]
        if not _is_users(item):
            return [item.__qualname__, inner(captured)]
        read = {
            name: item.__globals__[name]
            for name in _names(item.__code__)
            if name in item.__globals__
        }
        return inner([item.__code__, item.__defaults__, item.__kwdefaults__, captured, read])
    if isinstance(item, type):
        members = vars(item).items() if _is_users(item) else ()
        own = {name: m for name, m in members if name == "__call__" or not name.startswith("__")}
        return [item.__qualname__, inner({k: m for k, m in own.items() if callable(m)})]
    if dataclasses.is_dataclass(item):
        # Leaving defaults out lets a later release add a setting.
        fields = ((field, getattr(item, field.name)) for field in dataclasses.fields(item))
        settings = {f.name: value for f, value in fields if not _is_default(f, value)}
        return inner([type(item), settings])
    if _is_users(type(item)) and hasattr(item, "__dict__"):
        return inner([type(item), vars(item)])
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(item))


def _is_default(field: dataclasses.Field[Any], value: object) -> bool:
    factory = field.default_factory
    default = field.default if factory is dataclasses.MISSING else factory()
    return type(value) is type(default) and repr(value) == repr(default)


def _names(code: CodeType) -> list[str]:
    nested = (item for item in code.co_consts if isinstance(item, CodeType))
    return [*code.co_names, *(name for item in nested for name in _names(item))]


def _is_users(definition: Any) -> bool:
    module = definition.__module__ or ""
    if module.partition(".")[0] in ("workbench", *sys.builtin_module_names):
        return False
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module == "__main__" or not file.startswith(_LIBRARIES)
