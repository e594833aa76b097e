"""The data of the benchmark, each written to a file when it is first needed."""

import functools
from pathlib import Path

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.r_tables import r_table

SIZES = {
    "small": ("marks", "scale-free 100x10"),
    "collinear": ("MASS::crabs", "MASS::UScrime"),
    "middling": ("bfi", "scale-free 400x100"),
    "large": ("scored stocks", "scale-free 2000x1000"),
}


def _factor(n: int, p: int) -> np.ndarray:
    """Five sparse factors plus a chain."""
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(5, p)) * (rng.random((5, p)) < 0.2)
    noise = _chain(n, p, rng, 0.4)
    return rng.normal(size=(n, 5)) @ loadings + noise


def _chain(n: int, p: int, rng: np.random.Generator | None = None, link: float = 0.5) -> np.ndarray:
    rows = (rng or np.random.default_rng(1)).normal(size=(n, p))
    for column in range(1, p):
        rows[:, column] += link * rows[:, column - 1]
    return rows


_GENERATORS = {
    "factor": _factor,
    "chain": _chain,
    "ordinal": lambda n, p: np.digitize(_factor(n, p), [-1.5, -0.5, 0.5, 1.5]),
    "scale-free": lambda n, p: wb.ScaleFreeDesign(p).sample(n, seed=7).values,
}


@functools.lru_cache(maxsize=8)
def table_named(name: str) -> pd.DataFrame:
    """An example, a file, "PACKAGE::TABLE" or "GENERATOR ROWSxCOLUMNS".

    "binary" before it cuts each column at its median, and "scored" takes its normal scores.
    """
    kind, _, rest = name.partition(" ")
    if kind == "binary":
        table = table_named(rest)
        return (table.rank(pct=True) > 0.5).astype(int)
    if kind == "scored":
        return wb.Observations(table_named(rest), transform="shrinkage").to_frame()
    if kind in _GENERATORS:
        table = pd.DataFrame(_GENERATORS[kind](*map(int, rest.split("x"))))
    elif "::" in name:
        table = r_table(name)
    else:
        table = wb.read_table(name) if Path(name).is_file() else wb.load_example(name).dropna()
    return table.set_axis([f"v{j}" for j in range(table.shape[1])], axis=1).reset_index(drop=True)


def easy_like(name: str) -> str:
    """Well-conditioned data of the same size."""
    n, p = table_named(name).shape
    return f"{'binary ' if name.startswith('binary') else ''}chain {n}x{p}"


def write(name: str, path: Path) -> None:
    """The table as `path`'s name asks: pickled, as text, with groups, or its chain's edges."""
    table = table_named(name)
    match path.name:
        case "table.pickle":
            table.to_pickle(path)
        case "table.csv":
            table.to_csv(path, index=False)
        case "grouped.csv":
            table.assign(group=np.arange(len(table)) % 2).to_csv(path, index=False)
        case "chain.csv":
            edges = {"source": table.columns[:-1], "target": table.columns[1:]}
            pd.DataFrame(edges).to_csv(path, index=False)


FILES = ("table.pickle", "table.csv", "grouped.csv", "chain.csv")
