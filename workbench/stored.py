"""Opening pickled results, including those of release 0.1.0."""

import dataclasses
import functools
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

import workbench
from workbench.arrays import locked
from workbench.core.graph_setting import GraphSetting
from workbench.core.summary import known
from workbench.errors import InputError

State = dict[str, Any]

_RENAMED = {
    "_Adjacency": "MatrixSetting",
    "_Causes": "Cause",
    "_SavedState": "SavedState",
    "BandwidthTuning": "Tuning",
    "CutoffTuning": "Tuning",
}
# Fields that 0.1.0 lacked, with the values that describe what it did.
_ADDED: State = {
    "first_crossing": True,
    "assume_normal": True,
    "always_bartlett": True,
    "floor": 1e-6,
}


def read_pickle(path: str | os.PathLike[str]) -> Any:
    """What `pickle.dump` wrote to this file, with this release or an earlier one.

    A pickle can run any code, so open only files that you trust.
    """
    try:
        with Path(path).open("rb") as file:
            return _Unpickler(file).load()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (pickle.UnpicklingError, EOFError) as error:
        raise InputError(f"{path} is not a whole pickle: {error}") from error


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Release 0.1.0 named a class by its module, where later ones use its public name."""
        if (module, name) == ("workbench.data.tables", "Table"):
            return _Table
        if module.startswith("workbench.") and workbench.home_of(_RENAMED.get(name, name)):
            return _migrating(name)
        if module == "workbench.scripts.replay.steps":
            return _Step
        if module.startswith("workbench.native."):
            return _Scratch
        return super().find_class(module, name)


class _Scratch:
    """A solver's working object, which a law had cached. It is dropped, and made again on use."""

    def __new__(cls, *_values: object) -> Self:
        return super().__new__(cls)


class _Step:
    """A replayed call's place. What else it held, and its inputs, served an earlier notebook."""

    plotting, expected = False, ()

    def __setstate__(self, stored: State | list[Any]) -> None:
        if isinstance(stored, dict):
            vars(self).update(stored)
        else:
            self.site, self.turn = stored[:2]


class _Table(NamedTuple):
    values: Any
    names: tuple[str, ...]
    rows: Any
    labelled: bool


@functools.cache
def _migrating(old_name: str) -> Any:
    """A subclass whose instances bring their state up to date, and then become today's class."""
    today = getattr(workbench, _RENAMED.get(old_name, old_name))
    # An instance with no state is never asked to restore it.
    if old_name not in _CHANGES and not _fields(today):
        return today

    def restore(instance: object, stored: State | list[Any]) -> None:
        object.__setattr__(instance, "__class__", today)
        for name, value in _migrated(old_name, today, stored).items():
            object.__setattr__(
                instance, name, locked(value) if isinstance(value, np.ndarray) else value
            )

    return type(today)(old_name, (today,), {"__slots__": (), "__setstate__": restore})


def _fields(kind: type) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()


def _migrated(old_name: str, today: type, stored: State | list[Any]) -> State:
    fields = _fields(today)
    # A class with slots stores its values alone, and has gained fields only at the end.
    names = (field.name for field in fields)
    state = stored if isinstance(stored, dict) else dict(zip(names, stored, strict=False))
    if old_name in _CHANGES:
        state = _CHANGES[old_name](state)
    return {field.name: _value(field, state) for field in fields} or state


def _value(field: dataclasses.Field[Any], state: State) -> Any:
    if field.name in state or field.name in _ADDED:
        return state.get(field.name, _ADDED.get(field.name))
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return field.default


def _matrix_setting(state: State) -> State:
    return {"labelled": state.pop("_table").labelled, **state}


def _observations(state: State) -> State:
    added = {"sample_size": "rows", "eigenvalue_floor": _ADDED["floor"], "index": None}
    return {**added, "source_rows": np.arange(state["n"]), **state}


_CHANGES: dict[str, Callable[[State], State]] = {
    "Observations": _observations,
    "Covariance": lambda state: {"_typing_notes": (), "_floor": _ADDED["floor"], **state},
    "MatrixSetting": _matrix_setting,
    "_Adjacency": _matrix_setting,
    "GraphSetting": lambda state: {**state, "given": state["_graph"]},
    "GWishart": lambda state: state | {"adjacency": GraphSetting(state["adjacency"], "adjacency")},
    "SparseCovarianceFit": known,
    "KnownGraphFit": lambda state: {**state, "given": state["graph"]},
    "FixedGraphFit": lambda state: {**state, "given": state["graph"]},
    "BandwidthTuning": lambda state: (
        state | {"setting": "bandwidth", "penalties": state["penalties"].astype(np.int64)}
    ),
}
