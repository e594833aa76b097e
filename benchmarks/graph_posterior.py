"""How much sooner GraphPosterior reaches the between-seed error of `bdgraph`, on one core each.

    python benchmarks/graph_posterior.py [iterations of bdgraph]

The error is the root mean square, over all pairs, of the standard deviation of an edge probability
between seeds. Both sides get the same standardised data and prior, and spend at least half of their
time on burn-in. Times are CPU seconds for one seed. The distance from a long native run is shown
too, because seeds can agree with each other and still be wrong.
"""

import os
import sys
import time

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", WORKBENCH_THREADS="1")

import numpy as np

import workbench as wb

R_SEEDS, NATIVE_SEEDS, SHORTEST_BURN_IN = 3, 6, 40
BDGRAPH = """
set.seed(seed)
seconds <- system.time(fit <- BDgraph::bdgraph(x, iter = iterations, cores = 1, verbose = FALSE))
list(probability = unname(fit$p_links), seconds = sum(seconds[1:2]))
"""


def errors(probabilities, settled):
    upper = np.triu_indices(len(settled), 1)
    pairs = np.array([matrix[upper] for matrix in probabilities])
    between = np.sqrt(pairs.var(axis=0, ddof=1).mean())
    return between, np.sqrt(np.mean((pairs - settled[upper]) ** 2))


def native(data, draws, seed):
    model = wb.GraphPosterior(chains=1, draws=draws, burn_in=max(draws, SHORTEST_BURN_IN))
    started = time.process_time()
    return model.fit(data, seed=seed).edge_probability, time.process_time() - started


def compare(name, table, iterations):
    rows = wb.Observations(table).standardized()
    data = wb.Observations(rows, mean=0)
    settled, _ = native(data, 1500, seed=0)
    runs = [
        wb.run_r(BDGRAPH, packages=["BDgraph"], x=rows, iterations=iterations, seed=seed)
        for seed in range(1, R_SEEDS + 1)
    ]
    theirs = errors([run["probability"] for run in runs], settled)
    their_seconds = np.mean([run["seconds"] for run in runs])
    draws = 2
    while True:
        runs = [native(data, draws, seed) for seed in range(1, NATIVE_SEEDS + 1)]
        ours = errors([probability for probability, _ in runs], settled)
        if ours[0] <= theirs[0]:
            break
        draws = round(1.5 * draws)
    seconds = np.mean([seconds for _, seconds in runs])
    print(f"{name}: {their_seconds / seconds:.0f} times sooner")
    for side, length, spent, (between, distance) in (
        ("bdgraph", f"{iterations} iterations", their_seconds, theirs),
        ("native", f"{draws} draws", seconds, ours),
    ):
        print(
            f"  {side:8}{length:>17}{spent:9.3f} s   between seeds {between:.4f}   "
            f"from the long run {distance:.4f}"
        )


if __name__ == "__main__":
    iterations = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    print("R's BLAS:", *wb.run_r('unname(extSoftVersion()["BLAS"])'))
    scale_free = wb.ScaleFreeDesign(50).sample(200, seed=1).data
    compare("scale-free graph, p=50, n=200", scale_free, iterations)
    compare("geneExpression, p=100, n=60", wb.load_example("genes"), iterations)
