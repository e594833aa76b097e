"""Tuned resamples of bfi's complete rows: native against the same loop over qgraph's EBICglasso.

Each side has two cores and fits the same resamples, 1,000 unless a number is given. R forks, and
is timed inside R. Starting Dask's cluster and compiling are not timed.
"""

import sys
import time

import numpy as np
from distributed import Client, LocalCluster

import workbench as wb

CORES, SEED = 2, 1

LOOP = """
network <- function(rows) {
  qgraph::EBICglasso(cor(x[rows, ]), length(rows), gamma = 0.5, verbose = FALSE)
}
warm_up <- suppressWarnings(network(seq_len(nrow(x))))
set.seed(seed)
seconds <- system.time({
  resamples <- replicate(count, sample(nrow(x), replace = TRUE), simplify = FALSE)
  networks <- suppressWarnings(parallel::mclapply(resamples, network, mc.cores = cores))
})[["elapsed"]]
list(seconds = seconds, draws = t(sapply(networks, function(w) c(t(w * upper.tri(w))))))
"""


def main(count: int) -> None:
    wb.set_threads(CORES)
    items = wb.load_example("bfi").dropna()
    answer = wb.run_r(
        LOOP, packages=["qgraph"], x=items.to_numpy(), count=count, cores=CORES, seed=SEED
    )
    theirs = answer["seconds"].item()
    print(f"{count:,} resamples of {len(items):,} rows. R: {theirs:.1f} s")

    def timed(where: str) -> None:
        wb.Bootstrap(replicates=20, retune=True).fit(items, seed=SEED)
        started = time.perf_counter()
        fit = wb.Bootstrap(replicates=count, retune=True).fit(items, seed=SEED)
        seconds, gaps = time.perf_counter() - started, np.abs(fit.draws - answer["draws"])
        print(
            f"{where}: {seconds:.1f} s, {theirs / seconds:.1f} times as fast; "
            f"{np.mean(gaps.max(axis=1) < 1e-3):.1%} of the networks are within 0.001 of R's"
        )
        started = time.perf_counter()
        wb.Stability(replicates=count).fit(items, seed=SEED)
        print(
            f"  as many subsamples, with their centralities: {time.perf_counter() - started:.1f} s"
        )

    timed("threads")
    cluster = LocalCluster(n_workers=CORES, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client, wb.workers(client):
        timed("Dask")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
