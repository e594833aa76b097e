"""Splitting a problem along the connected components of a graph."""

import numpy as np
import scipy

from workbench.arrays import Indices, Mask


def bundled_components(joined: Mask, most: int) -> list[Indices]:
    """Sets of nodes with no edge between them. Small components share a set, up to `most` nodes."""
    return bundles(scipy.sparse.csgraph.connected_components(joined, directed=False)[1], most)


def bundles(labels: Indices, most: int, *, least: int = 1) -> list[Indices]:
    """The same from each node's label, largest first, without components of under `least` nodes."""
    sizes = np.bincount(labels)
    bundle_of, filled, count = np.full(len(sizes), -1), most, 0
    for label in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= least)].tolist():
        if filled + sizes[label] > most:
            filled, count = 0, count + 1
        bundle_of[label], filled = count - 1, filled + sizes[label]
    order = np.argsort(bundle_of[labels], kind="stable")
    return np.split(order, np.searchsorted(bundle_of[labels][order], np.arange(count)))[1:]
