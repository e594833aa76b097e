"""The size of the network comparison test, where two groups share a network but not their margins.

Prints the share of data sets rejected at 5%, with the margins aligned as the workbench does, and
with the rows permuted as they stand. With 19 permutations, 5% is the exact level.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np

import workbench as wb

SIZES, P = (100, 200), 6
CHAIN = np.linalg.cholesky(0.5 ** np.abs(np.subtract.outer(range(P), range(P))))
# The second group's mean and spread, how the rows are read, and whether they are paired.
CASES: dict[str, tuple[float, float, str, bool]] = {
    "the same margins": (0, 1, "pearson", False),
    "means 2 apart, spreads 1 and 2": (2, 2, "pearson", False),
    "paired, means 2 apart": (2, 1, "pearson", True),
    "Spearman, means 2 apart": (2, 1, "spearman", False),
    "four levels, polychoric, means 1 apart": (1, 1, "polychoric", False),
}


def grouped(seed: int, case: tuple[float, float, Any, bool]) -> wb.Grouped:
    mean, spread, kind, paired = case
    rng, sizes = np.random.default_rng(seed), (SIZES[0],) * 2 if paired else SIZES
    first, second = (rng.normal(size=(n, P)) @ CHAIN.T for n in sizes)
    if paired:
        second = 0.6 * first + 0.8 * second
    rows = np.vstack([first, mean + spread * second])
    if kind == "polychoric":
        rows = np.digitize(rows, [-0.3, 0.5, 1.3])
    return wb.Grouped(rows, np.repeat([0, 1], sizes), correlation=kind)


def noisier(seed: int, gaps: float, tails: int | None) -> wb.Grouped:
    """The smaller group has this share of gaps, and the tails of a t law with this freedom."""
    rng = np.random.default_rng(seed)
    first, second = (rng.normal(size=(n, P)) @ CHAIN.T for n in SIZES)
    if tails:
        first /= np.sqrt(rng.chisquare(tails, (len(first), 1)) / tails)
    first[rng.random(first.shape) < gaps] = np.nan
    return wb.Grouped(np.vstack([first, second]), np.repeat([0, 1], SIZES), missing="pairwise")


def binary(seed: int) -> wb.Grouped:
    """One Ising chain, whose items the first group endorses far less often."""
    rng, weights = np.random.default_rng(seed), np.eye(P, k=1) + np.eye(P, k=-1)
    designs = (wb.IsingDesign(weights, np.full(P, threshold)) for threshold in (-2.0, -0.9))
    rows = [design.sample(300, seed=int(rng.integers(2**31))).data for design in designs]
    return wb.Grouped(np.vstack(rows), np.repeat([0, 1], 300))


def rejected(draw: Callable[[int], wb.Grouped], count: int, **settings: Any) -> str:
    model = wb.NetworkComparison(
        **{"estimator": wb.GraphicalLasso(0.1), "permutations": 19} | settings
    )
    tests = [model.fit(draw(seed), seed=seed) for seed in range(count)]
    p_values = [(t.structure_p_value, t.strength_p_value, t.edge_p_value[0, 1]) for t in tests]
    return ", ".join(f"{share:.3f}" for share in np.mean(np.less_equal(p_values, 0.05), axis=0))


def main(count: int) -> None:
    wb.set_threads(1)
    print(f"{count} data sets each: structure, global strength, one edge")
    for name, case in CASES.items():
        as_they_stand = mock.patch(
            "workbench.methods.comparison.model.pooled_rows", lambda data, *_, **__: data.pooled.raw
        )
        draw = functools.partial(grouped, case=case)
        with as_they_stand:
            unaligned = rejected(draw, count, paired=case[3])
        aligned = rejected(draw, count, paired=case[3])
        print(f"{name}: {aligned}; as they stand: {unaligned}", flush=True)
    for gaps, tails in (0.3, None), (0, 4), (0.3, 4):
        draw = functools.partial(noisier, gaps=gaps, tails=tails)
        print(f"gaps {gaps}, t law {tails}: {rejected(draw, count)}", flush=True)
    print(f"Ising, unequal thresholds: {rejected(binary, count, estimator=wb.Ising())}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
