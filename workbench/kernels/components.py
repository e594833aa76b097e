"""Splitting a problem along the connected components of a graph."""

import numpy as np
import scipy

from workbench.arrays import Indices, Mask


def bundled_components(joined: Mask, most: int) -> list[Indices]:
    """Sets of nodes with no edge between them. Small components share a set, up to `most` nodes."""
    labels = scipy.sparse.csgraph.connected_components(joined, directed=False)[1]
    sizes = np.bincount(labels)
    bundle_of, filled, count = np.empty_like(sizes), most, 0
    for label in np.argsort(-sizes, kind="stable").tolist():
        if filled + sizes[label] > most:
            filled, count = 0, count + 1
        bundle_of[label], filled = count - 1, filled + sizes[label]
    return [np.flatnonzero(bundle_of[labels] == bundle) for bundle in range(count)]
