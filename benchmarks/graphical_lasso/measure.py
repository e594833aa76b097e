"""One solver on one problem, in a process of its own: `measure SOLVER PROBLEM.npz`.

It tightens the solver's tolerance until the referee's residual is at most 1e-6, and prints one JSON
line for each try, so that a run that is cut short still shows what it reached.
"""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import workbench as wb
from workbench.arrays import Matrix, symmetrized
from workbench.referee.glasso import judge_precision

TARGET = 1e-6

_LADDER = (1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10)
_TUNABLE = ("glasso", "glassoFast", "glassoFast_warm", "scikit-learn")
_MOST_REPEATS, _REPEAT_SECONDS = 7, 3.0

Timed = tuple[float, Sequence[Matrix]]


def _solver(name: str, problem: Any) -> tuple[Callable[[float], Timed], int]:
    """The solver as a function of its tolerance, and the process in which it works."""
    cov, n, penalties = problem["correlation"], int(problem["n"]), problem["penalties"].tolist()

    def native(_: float) -> list[Matrix]:
        model, data = wb.GraphicalLasso(penalties[0], penalize_diagonal=True), wb.Covariance(cov, n)
        fits = model.path(data, penalties) if len(penalties) > 1 else [model.fit(data)]
        return [fit.precision for fit in fits]

    def scikit_learn(tol: float) -> list[Matrix]:
        # It never penalises the diagonal; doing so is the same as adding the penalty to it.
        return [
            graphical_lasso(cov + rho * np.eye(len(cov)), rho, tol=tol, enet_tol=tol / 100)[1]
            for rho in penalties
        ]

    def python_huge(_: float) -> Any:
        return pyhuge.huge(cov, lambda_=penalties, method="glasso", verbose=False).icov

    def in_r(tol: float) -> Timed:
        code = Path(__file__).with_name("peers.R").read_text()
        answer = wb.run_r(code, peer=name, cov=cov, penalties=penalties, tol=tol)
        return answer["seconds"].item(), answer["precisions"]

    if name == "native":
        wb.GraphicalLasso(0.1).fit(wb.Covariance(cov[:150, :150]))
        solve = native
    elif name == "scikit-learn":
        from sklearn.covariance import graphical_lasso

        solve = scikit_learn
    elif name == "pyhuge":
        import pyhuge

        solve = python_huge
    else:
        return in_r, wb.run_r("Sys.getpid()", packages=[name.removesuffix("_warm")]).item()

    def timed(tol: float) -> Timed:
        started = time.perf_counter()
        precisions = solve(tol)
        return time.perf_counter() - started, precisions

    return timed, os.getpid()


def peak_megabytes(process: int, work: Callable[[], Any]) -> tuple[Any, float]:
    """How far `work` lifts a process's resident memory (Linux)."""

    def status(field: str) -> int:
        lines = Path(f"/proc/{process}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field))

    Path(f"/proc/{process}/clear_refs").write_text("5")
    before = status("VmRSS")
    outcome = work()
    return outcome, (status("VmHWM") - before) / 1000


def measure(name: str, path: str) -> None:
    problem = dict(np.load(path))
    cov = problem["correlation"]
    solve, process = _solver(name, problem)
    megabytes = 0.0
    for tol in _LADDER if name in _TUNABLE else (TARGET,):
        (seconds, precisions), used = peak_megabytes(process, lambda tol=tol: solve(tol))
        megabytes = max(megabytes, used)
        residual = max(
            judge_precision(cov, symmetrized(precision), np.full(cov.shape, rho), TARGET).error
            for precision, rho in zip(precisions, problem["penalties"], strict=True)
        )
        del precisions
        last = residual <= TARGET or name not in _TUNABLE
        for _ in range(min(_MOST_REPEATS, int(_REPEAT_SECONDS / seconds)) if last else 0):
            seconds = min(seconds, solve(tol)[0])
        figures = {"seconds": seconds, "residual": residual, "tol": tol, "megabytes": megabytes}
        print(json.dumps(figures), flush=True)
        if last:
            return


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    measure(*sys.argv[1:])
