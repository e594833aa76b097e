"""How time and memory grow with p: a chain, n=500, from the rows to the certified precision."""

import resource
import time

import numpy as np

import workbench as wb

SIZES, ROWS, PENALTY = (1000, 2000, 5000, 10_000), 500, 0.25


def chain(p: int) -> np.ndarray:
    columns = np.random.default_rng(1).normal(size=(p, ROWS))
    for column in range(1, p):
        columns[column] = 0.5 * columns[column - 1] + np.sqrt(0.75) * columns[column]
    return columns.T


def seconds_to_fit(table: np.ndarray) -> float:
    started = time.perf_counter()
    wb.GraphicalLasso(PENALTY).fit(table)
    return time.perf_counter() - started


def main() -> None:
    seconds_to_fit(chain(200))
    times = []
    for p in SIZES:
        table = chain(p)
        times.append(min(seconds_to_fit(table) for _ in range(3)))
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"p={p:>6,}: {times[-1]:6.3f} s, whole process {gigabytes:.2f} GB", flush=True)
    growth = np.log(times[-1] / times[0]) / np.log(SIZES[-1] / SIZES[0])
    print(f"Time grows as p^{growth:.2f}.")


if __name__ == "__main__":
    main()
