"""Time and peak memory of neighbourhood selection from the rows of a chain of 20,000 variables.

python benchmarks/neighborhood_size.py [p] [n]
"""

import resource
import sys
import time

import numpy as np

import workbench as wb


def chain(n, p):
    rows = np.random.default_rng(1).normal(size=(n, p))
    for column in range(1, p):
        rows[:, column] += 0.6 * rows[:, column - 1]
    return rows


def main(p=20_000, n=500):
    model = wb.NeighborhoodSelection(2 * np.sqrt(np.log(p) / n))
    model.fit(chain(n, 10))  # compiles
    rows = chain(n, p)
    wall, cpu = time.perf_counter(), time.process_time()
    fit = model.fit(rows)
    graph = fit.sparse_adjacency
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"p={p:,}, n={n:,}: {wall:.1f} s ({cpu:.1f} s CPU)")
    print(f"peak memory {peak / 1e9:.2f} GB; one dense p by p matrix is {8 * p * p / 1e9:.2f} GB")
    print(f"{fit.edge_count:,} edges, with {graph.diagonal(1).sum():,} of the chain's {p - 1:,}")
    print(f"optimality residual at most {fit.convergence.residual:.1e}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
