"""The groups into which a user puts the variables of a network."""

from collections.abc import Iterable, Mapping

import pandas as pd

from workbench.data.tables import listed
from workbench.errors import InputError


def group_of_each(names: tuple[str, ...], groups: object) -> list[str | None]:
    """From a mapping or labelled Series by name, or a sequence by position; None for no group."""
    if groups is None:
        return [None] * len(names)
    if isinstance(groups, pd.Series):
        labels = set(map(str, groups.index))
        positional = pd.api.types.is_integer_dtype(groups.index) and not labels >= set(names)
        groups = groups.tolist() if positional else groups.to_dict()
    if isinstance(groups, Mapping):
        by_name = {str(name): group for name, group in groups.items()}
        if by_name.keys().isdisjoint(names):
            raise InputError(f"groups must map variables to groups, but has no {listed(names, 3)}")
        found = [by_name.get(name) for name in names]
    elif isinstance(groups, Iterable) and not isinstance(groups, str | set):
        found = list(groups)
        if len(found) != len(names):
            raise InputError(f"groups has {len(found)} entries for {len(names)} variables")
    else:
        raise InputError("groups must be a mapping, a Series or one label for each variable")
    return [None if pd.isna(group) is True else str(group) for group in found]
