"""The problems: a correlation matrix and penalties, with the diagonal penalised as huge needs."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import workbench as wb
from workbench.arrays import Matrix


class Case(NamedTuple):
    name: str
    correlation: Matrix
    n: int
    penalties: tuple[float, ...]


def cases(colon: Path | None) -> list[Case]:
    stocks = wb.load_example("stocks")
    tables = {
        "stocks": (stocks, [(0.3,), (0.1,), tuple(np.geomspace(0.8, 0.2, 10))]),
        "chain": (_simulated(wb.BandDesign(1000)), [(0.2,), tuple(np.geomspace(0.5, 0.2, 5))]),
        "hub": (_simulated(wb.HubDesign(1000)), [(0.15,)]),
        "scale-free": (_simulated(wb.ScaleFreeDesign(1000)), [(0.12,)]),
    }
    if colon is not None:
        tables["colon"] = (wb.read_table(colon), [(0.85,)])
    found = []
    for name, (table, grids) in tables.items():
        data = wb.Observations(table)
        for grid in grids:
            penalty = f"λ={grid[0]:g}" if len(grid) == 1 else f"path of {len(grid)}"
            found.append(Case(f"{name}, p={data.p}, {penalty}", data.correlation, data.n, grid))
    return found


def _simulated(design: wb.Design) -> object:
    return design.sample(500, seed=1).data
