"""Ledoit-Wolf against scikit-learn's, and the peak memory of each regularised estimator."""

import time
import tracemalloc

import numpy as np
from sklearn.covariance import ledoit_wolf

import workbench as wb

N, P, REPEATS = 500, 2000, 5
FEW_SPLITS = wb.RandomSplits(4)
# Stein's estimator and the penalised likelihood need more rows than variables.
MEMORY_CASES = [
    (wb.LedoitWolf(), P),
    (wb.OAS(), P),
    (wb.SchaferStrimmer(), P),
    (wb.NonlinearShrinkage(), P),
    (wb.Thresholding(FEW_SPLITS), P),
    (wb.Banding(FEW_SPLITS), P),
    (wb.Tapering(FEW_SPLITS), P),
    (wb.PenalizedLeastSquares(FEW_SPLITS, shape="scad"), P),
    (wb.Stein(), 400),
    (wb.PenalizedCovariance(0.3), 100),
]


def compare_speed(rows):
    calls = {
        "wb.LedoitWolf().fit": lambda: wb.LedoitWolf().fit(rows).covariance,
        "sklearn ledoit_wolf": lambda: ledoit_wolf(rows)[0],
    }
    ours, theirs = (call() for call in calls.values())
    seconds = {name: [] for name in calls}
    for _ in range(REPEATS):
        for name, call in calls.items():
            started = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - started)
    print(f"n={N}, p={P}: best of {REPEATS}; largest difference {abs(ours - theirs).max():.1e}")
    for name, times in seconds.items():
        print(f"  {name}  {min(times):.3f} s")
    own, reference = map(min, seconds.values())
    print(f"  time relative to scikit-learn's: {own / reference:.2f}")


def peak_bytes(model, rows):
    model.fit(rows[:, :20], seed=1)
    tracemalloc.start()
    model.fit(rows, seed=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    noise = np.random.default_rng(1).normal(size=(N, P + 1))
    rows = noise[:, 1:] + 0.5 * noise[:, :-1]
    compare_speed(rows)
    print(f"\nPeak memory of arrays; an n by p by p array would be {N} matrices of p by p")
    for model, p in MEMORY_CASES:
        peak = peak_bytes(model, rows[:, :p])
        name = type(model).__name__
        print(f"  {name:<22} p={p:<5} {peak / 1e6:6.1f} MB  {peak / (8 * p * p):5.1f} matrices")


if __name__ == "__main__":
    main()
