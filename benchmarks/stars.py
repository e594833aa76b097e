"""StARS on BDgraph's geneExpression: native against huge.select, on the same subsamples.

Prints each R's time as a multiple of the native one. R is timed inside R, and both sides use one
thread. Accuracy is the largest error in the instability curve, against fits at tol=1e-10.
"""

import dataclasses
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import workbench as wb

SEED = 1
LATEST_R = Path(__file__).parents[1] / ".r" / "latest"

HUGE = """
warm_up <- huge::huge(x[, 1:5], method = "glasso", verbose = FALSE)
set.seed(seed)
seconds <- system.time({
  path <- huge::huge(x, method = "glasso", verbose = FALSE)
  fit <- huge::huge.select(path, "stars", verbose = FALSE)
})[["elapsed"]]
list(seconds = seconds, curve = fit$variability, penalty = fit$opt.lambda,
     version = as.character(packageVersion("huge")))
"""


def best_of_three(run: Callable[[], Any]) -> tuple[float, Any]:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        fit = run()
        times.append(time.perf_counter() - started)
    return min(times), fit


def main() -> None:
    wb.set_threads(1)
    genes = wb.load_example("genes")
    model = wb.GraphicalLasso(wb.StARS(), penalize_diagonal=True)
    whole = model.at(
        wb.StARS(grid=next(wb.StARS().grids(model.largest_penalty(wb.Observations(genes)))))
    )
    exact = dataclasses.replace(whole, tol=1e-10).fit(genes, seed=SEED).tuning.values

    def error(curve: Any) -> str:
        return f"error {np.abs(curve - exact[: len(curve)]).max():.1e}"

    seconds, fit = best_of_three(lambda: model.fit(genes, seed=SEED))
    whole_seconds, whole_fit = best_of_three(lambda: whole.fit(genes, seed=SEED))
    print(
        f"native, default: {seconds:.2f} s, penalty {fit.penalty:.4f}, {error(fit.tuning.values)}"
    )
    print(f"native, whole grid: {whole_seconds:.2f} s, {error(whole_fit.tuning.values)}")
    for location in ["R", *([LATEST_R] if LATEST_R.exists() else [])]:
        wb.use_r(location)
        answer = wb.run_r(HUGE, packages=["huge"], x=genes.to_numpy(), seed=SEED)
        theirs = answer["seconds"].item()
        print(
            f"huge {answer['version'][0]}: {theirs:.2f} s, penalty {answer['penalty'].item():.4f}, "
            f"{error(answer['curve'])}; native is {theirs / seconds:.1f} times as fast, and "
            f"{theirs / whole_seconds:.1f} times on the whole grid"
        )


if __name__ == "__main__":
    main()
