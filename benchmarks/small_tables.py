"""`python -m benchmarks.small_tables`: small real tables, beside qgraph's EBICglasso.

It times one tuned fit, the resampling methods, and the first fit after installing. Each ratio is
R's time over ours in the same run. R is timed inside R, and starts from a matrix.

The tables were drawn from those in R's packages that have 5 to 30 numeric columns and that the
default fit accepts. The solver was developed on one half, and the other half was held out.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.r_tables import r_table

HALVES = {
    "developed": (
        "MASS::crabs", "psych::bfi", "datasets::quakes", "carData::Mroz", "carData::Highway1",
        "carData::Baumann", "MASS::road", "MASS::Boston", "lavaan::Demo.twolevel", "boot::nuclear",
        "datasets::swiss", "psych::Tal.Or", "psych::sat.act", "carData::LoBD", "MASS::UScrime",
    ),
    "held-out": (
        "datasets::infert", "carData::Pottery", "lavaan::FacialBurns", "carData::MplsDemo",
        "MASS::survey", "MASS::UScereal", "MASS::gilgais", "boot::urine", "carData::Prestige",
        "carData::Hartnagel", "MASS::Melanoma", "MASS::Pima.tr2", "datasets::freeny", "MASS::epil",
        "MASS::Pima.te",
    ),
}  # fmt: skip
RESAMPLED = ("MASS::crabs", "datasets::swiss", "MASS::Boston", "psych::bfi")
_MOST_RESAMPLED_ROWS, _REFITS, _REFITS_IN_R, _ROUNDS, _CALLS = 400, 1000, 200, 5, 10

# Each round has `calls` networks, of the given shares of the rows in turn.
_LOOP = """
network <- function(rows) qgraph::EBICglasso(cor(rows), nrow(rows), verbose = FALSE)
some <- function(share) if (share == 1) x else x[sample(nrow(x), round(share * nrow(x))), ]
one <- function(share) try(suppressMessages(suppressWarnings(network(some(share)))), TRUE)
set.seed(1)
warm_up <- one(1)
min(replicate(rounds, {
  times <- system.time(parallel::mclapply(rep_len(shares, calls), one, mc.cores = cores))
  if (cpu) sum(times[-3]) else times[[3]]
})) / calls
"""
_FIRST_IN_R = "x <- read.csv('table.csv'); x <- qgraph::EBICglasso(cor(x), nrow(x))"


class Race:
    """Its times are processor seconds if `cpu` is set, and otherwise wall seconds."""

    def __init__(self, cores: int, *, cpu: bool) -> None:
        self.cores, self.cpu = cores, cpu

    def ours(self, call: Callable[[], object], rounds: int, calls: int = 1) -> float:
        timer = timeit.Timer(call, "gc.enable()", time.process_time if self.cpu else time.monotonic)
        return min(timer.repeat(rounds, calls)) / calls

    def in_r(self, table: pd.DataFrame, shares: list[float], **loop: int) -> float:
        answer = wb.run_r(
            _LOOP, packages=["qgraph"], x=table.to_numpy(), shares=shares, cpu=self.cpu, **loop
        )
        return float(answer.item())

    def command(self, words: list[str], folder: str) -> float:
        def clock() -> float:
            used = resource.getrusage(resource.RUSAGE_CHILDREN)
            return used.ru_utime + used.ru_stime if self.cpu else time.monotonic()

        environment, started = os.environ | {"NUMBA_CACHE_DIR": folder}, clock()
        subprocess.run(words, cwd=folder, env=environment, check=True, capture_output=True)
        return clock() - started


def single_fits(race: Race, half: str) -> None:
    print(f"\n| {half} | Size | Ours, ms | Of that, reading | R, ms | Ratio |\n|{'---|' * 6}")
    ratios = []
    for name in HALVES[half]:
        table = r_table(name)
        ours, reading = (
            race.ours(lambda call=call, table=table: call(table), _ROUNDS, _CALLS)
            for call in (wb.GraphicalLasso().fit, wb.Observations)
        )
        theirs = race.in_r(table, [1], rounds=_ROUNDS, calls=_CALLS, cores=1)
        ratios.append(theirs / ours)
        times = " | ".join(f"{1000 * seconds:.2f}" for seconds in (ours, reading, theirs))
        print(f"| {name} | {len(table)} by {table.shape[1]} | {times} | {ratios[-1]:.2f} |")
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def resampling(race: Race) -> None:
    print(f"\n| {_REFITS:,} refits | Method | Ours, s | R's loop, s | Ratio |\n|{'---|' * 5}")
    wb.Stability(replicates=2).fit(r_table(RESAMPLED[0]))
    for name in RESAMPLED:
        table = r_table(name).iloc[:_MOST_RESAMPLED_ROWS]
        halves = wb.Grouped(table, np.arange(len(table)) % 2)
        for model, data, shares in (
            (wb.Stability(replicates=_REFITS), table, np.linspace(0.25, 0.95, 10).tolist()),
            (wb.NetworkComparison(permutations=_REFITS // 2), halves, [0.5]),
        ):
            ours = race.ours(lambda model=model, data=data: model.fit(data, seed=1), 1)
            each = race.in_r(table, shares, rounds=1, calls=_REFITS_IN_R, cores=race.cores)
            times = f"{ours:.2f} | {_REFITS * each:.2f} | {_REFITS * each / ours:.2f}"
            print(f"| {name} | {type(model).__name__} | {times} |")


def first_fits(race: Race) -> None:
    print(f"\n| With nothing compiled | First, s | Second, s | R, s | Ratio |\n|{'---|' * 5}")
    marks, bfi = wb.load_example("marks"), wb.load_example("bfi").dropna()
    wide = pd.DataFrame(wb.ScaleFreeDesign(100).sample(200, seed=1).values).add_prefix("v")
    for label, table, options in (
        ("The marks", marks, []),
        ("bfi", bfi, []),
        ("100 variables", wide, []),
        ("The copula, 20 draws", marks, ["--method", "copula-graph-posterior", "--draws", "20"]),
    ):
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "table.csv"), index=False)
            fit = [sys.executable, "-m", "workbench", "fit", "table.csv", *options]
            first, second = (race.command(fit, folder) for _ in range(2))
            theirs = np.nan if options else race.command(["Rscript", "-e", _FIRST_IN_R], folder)
        print(f"| {label} | {first:.1f} | {second:.1f} | {theirs:.1f} | {theirs / first:.2f} |")


def main() -> None:
    parts = [*HALVES, "resampling", "first"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", nargs="+", choices=parts, default=parts)
    parser.add_argument("--cores", type=int, default=2, help="for each side's resampling")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    options = parser.parse_args()
    race = Race(options.cores, cpu=options.cpu)
    wb.set_threads(options.cores)
    for part in options.part:
        if part in HALVES:
            single_fits(race, part)
        else:
            (resampling if part == "resampling" else first_fits)(race)


if __name__ == "__main__":
    main()
