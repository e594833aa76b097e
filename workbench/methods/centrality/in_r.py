"""Centrality by qgraph, and the summaries of resamples by R."""

from typing import Any

import numpy as np

from workbench.arrays import Indices, Sparse
from workbench.r.calls import RScript

SCRIPT = RScript("backends/network_analysis", ("qgraph", "igraph"))


def networks_for_r(p: int, draws: Sparse) -> dict[str, Any]:
    """Rows of edges as R counts them, from 1."""
    edges = draws.tocoo()
    first, second = divmod(edges.col.astype(np.int64), p)
    listed = {"network": edges.row + 1, "first": first + 1, "second": second + 1}
    return {"p": p, "count": draws.shape[0], "strength": edges.data, **listed}


def groups_for_r(codes: Indices | None) -> Any:
    return None if codes is None else np.where(codes >= 0, codes, np.nan)
