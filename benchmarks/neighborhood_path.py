"""Time a ten-penalty neighbourhood path on the stock data against huge, in each R that is given.

    python benchmarks/neighborhood_path.py [R ...]

By default: the usual R, and `.r/latest` if it exists. Both sides start from the rows. R is timed
inside R, and the referee judges every fit.
"""

import sys
import time
from pathlib import Path

import numpy as np

import workbench as wb
from workbench.referee.regression import Regressions

REPEATS = 3
LATEST_R = Path(__file__).parents[1] / ".r" / "latest"
HUGE_PATH = """
times <- NULL
for (run in seq_len(repeats)) {
  spent <- system.time(fit <- huge::huge(x, lambda = penalties, method = "mb", verbose = FALSE))
  times <- rbind(times, c(spent[["elapsed"]], spent[["user.self"]] + spent[["sys.self"]]))
}
list(times = times, beta = fit$beta, version = as.character(utils::packageVersion("huge")))
"""


def worst_residual(data, penalties, coefficients):
    problems = (Regressions(data.correlation, np.arange(data.p), "lasso", at) for at in penalties)
    return max(
        problem.violations(rows).max() for problem, rows in zip(problems, coefficients, strict=True)
    )


def time_native(table, penalties):
    times = []
    # The first run compiles.
    for _ in range(REPEATS + 1):
        started = np.array([time.perf_counter(), time.process_time()])
        path = wb.NeighborhoodSelection().path(table, penalties)
        path.to_frame()  # builds every graph, as huge does
        times.append([time.perf_counter(), time.process_time()] - started)
    return np.min(times[1:], axis=0), [fit.standardized_coefficients for fit in path]


def main():
    table = wb.load_example("stocks")
    data = wb.Observations(table)
    penalties = wb.NeighborhoodSelection().largest_penalty(data) * np.geomspace(1, 0.1, 10)
    ours, coefficients = time_native(table, penalties)
    residual = worst_residual(data, penalties, coefficients)
    print(f"native      {ours[0]:7.3f} s ({ours[1]:.3f} s CPU), residual {residual:.1e}")
    for location in sys.argv[1:] or [None, *([LATEST_R] if LATEST_R.exists() else [])]:
        if location is not None:
            wb.use_r(location)
        answer = wb.run_r(
            HUGE_PATH, packages=["huge"], x=data.values, penalties=penalties, repeats=REPEATS
        )
        theirs = answer["times"].min(axis=0)
        residual = worst_residual(data, penalties, [beta.T for beta in answer["beta"]])
        wall, cpu = theirs / ours
        print(
            f"huge {answer['version'][0]:6} {theirs[0]:7.3f} s ({theirs[1]:.3f} s CPU), residual "
            f"{residual:.1e}: native is {wall:.1f} times as fast ({cpu:.1f} by CPU time)"
        )


if __name__ == "__main__":
    main()
