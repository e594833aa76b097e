"""Which rows are permuted together: a pair's two rows, or all those of one person."""

import numpy as np
import pandas as pd

from workbench.arrays import Indices
from workbench.data.grouped import Grouped
from workbench.data.tables import listed
from workbench.errors import InputError


def cases_of(data: Grouped) -> Indices:
    """Each row's own number, or with `within` that of its person in its group."""
    if (persons := data.pooled.persons) is None:
        return np.arange(data.n)
    return np.asarray(pd.factorize(2 * persons + data.codes)[0])


def in_pairs(data: Grouped) -> Grouped:
    """The two groups, with each row of the second in the place of its partner in the first."""
    if data.pooled.persons is not None:
        raise InputError("a paired comparison takes one row of each subject in each group")
    first, second = (sample.index for sample in data.samples.values())
    if first is None or second is None or first.intersection(second).empty:
        _require_matching_places(data)
        return data
    if first.equals(second):
        return data
    if repeated := [*first[first.duplicated()], *second[second.duplicated()]]:
        raise InputError(f"rows are paired by their labels, and a group repeats {listed(repeated)}")
    if alone := list(first.symmetric_difference(second, sort=False)):
        raise InputError(
            f"rows are paired by their labels, and only one group has a usable row for "
            f"{listed(alone)}; leave those subjects out"
        )
    order, places = np.arange(data.n), np.flatnonzero(data.codes == 1)
    order[places] = places[second.get_indexer(first)]
    return data.take(order)


def _require_matching_places(data: Grouped) -> None:
    if data.pooled.dropped_rows:
        raise InputError(
            "paired rows are matched by their order, which leaving out rows with missing values "
            'would upset; drop whole pairs yourself, or choose missing="pairwise"'
        )
    sizes = [sample.n for sample in data.samples.values()]
    if sizes[0] != sizes[1]:
        raise InputError(
            f"paired groups must be equally large, got {sizes[0]} and {sizes[1]}; to find the "
            "subjects who lack a partner, say whose row each is with subject= or --subject"
        )
