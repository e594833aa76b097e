"""The groups into which a user puts the variables of a network."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd

from workbench.arrays import Indices
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint
from workbench.runtime.public import Public


class NodeGroups(tuple[Any, ...], Public):
    """As a setting: pairs of a variable's name and its group, or a group for each variable."""

    @classmethod
    def checked(cls, _name: str, groups: Any) -> "NodeGroups":
        if isinstance(groups, pd.Series):
            counts = isinstance(groups.index, pd.RangeIndex)
            groups = groups.tolist() if counts else groups.to_dict()
        if isinstance(groups, Mapping):
            return cls((str(name), _text(group)) for name, group in groups.items())
        if not isinstance(groups, Iterable) or isinstance(groups, str | set):
            raise InputError("groups must be a mapping, a Series or one label for each variable")
        return groups if isinstance(groups, cls) else cls(map(_text, groups))

    @property
    def by_name(self) -> bool:
        return bool(self) and isinstance(self[0], tuple)

    def __repr__(self) -> str:
        count = len(set(dict(self).values() if self.by_name else self) - {None})
        return f"<{count} groups of variables {fingerprint(repr(tuple(self)))[:6]}>"


OptionalNodeGroups = Annotated[object, NodeGroups.checked] | None


def group_codes(names: tuple[str, ...], groups: object) -> Indices | None:
    """A number for each variable's group, and -1 for none."""
    if groups is None:
        return None
    codes, found = pd.factorize(np.array(group_of_each(names, groups), object))
    if not len(found):
        raise InputError("groups gives no variable a group")
    return np.asarray(codes, np.int64)


def group_of_each(names: tuple[str, ...], groups: object, what: str = "groups") -> list[str | None]:
    """From a mapping or labelled Series by name, or a sequence by position; None for no group."""
    if groups is None:
        return [None] * len(names)
    if isinstance(groups, NodeGroups) and groups.by_name:
        groups = dict(groups)
    if isinstance(groups, pd.Series):
        labels = set(map(str, groups.index))
        positional = pd.api.types.is_integer_dtype(groups.index) and not labels >= set(names)
        groups = groups.tolist() if positional else groups.to_dict()
    if isinstance(groups, Mapping):
        by_name = {str(name): group for name, group in groups.items()}
        if by_name.keys().isdisjoint(names):
            raise InputError(f"{what} must map variables to {what}, but has no {listed(names, 3)}")
        found = [by_name.get(name) for name in names]
    elif isinstance(groups, Iterable) and not isinstance(groups, str | set):
        found = list(groups)
        if len(found) != len(names):
            raise InputError(f"{what} has {len(found)} entries for {len(names)} variables")
    else:
        raise InputError(f"{what} must be a mapping, a Series or one label for each variable")
    return [_text(group) for group in found]


def _text(group: Any) -> str | None:
    return None if pd.isna(group) is True else str(group)
