"""`python -m benchmarks.graphical_lasso`: prints the tables of docs/evidence/performance.md."""

import argparse
import json
import os
import select
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import workbench as wb
from benchmarks.graphical_lasso.cases import Case, cases
from benchmarks.graphical_lasso.measure import TARGET
from workbench.core.plot.canvas import new_figure, png

_R = Path(__file__).parents[2] / ".r"
_THREADS = ("WORKBENCH_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")
_START_SECONDS = 5

NATIVE = "native, 1 thread"
SOLVERS: dict[str, tuple[str, dict[str, str]]] = {
    NATIVE: ("native", dict.fromkeys(_THREADS, "1")),
    "native, 2 threads": ("native", dict.fromkeys(_THREADS, "2")),
    "glassoFast": ("glassoFast", {"WORKBENCH_R": str(_R / "glassofast")}),
    "glasso": ("glasso", {}),
    "huge 1.3.5": ("huge", {}),
    "huge 1.5": ("huge", {"WORKBENCH_R": str(_R / "latest")}),
    "pyhuge": ("pyhuge", {}),
    "scikit-learn": ("scikit-learn", {}),
}

Figures = dict[str, float] | str


def run(solver: str, settings: dict[str, str], problem: Path, patience: float) -> Figures:
    """The last try that finished; each may take `patience` seconds."""
    command = [sys.executable, "-m", "benchmarks.graphical_lasso.measure", solver, str(problem)]
    outcome: Figures = "fails"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "bufsize": 0}
    with subprocess.Popen(command, env=os.environ | settings, **pipes) as child:
        while select.select([child.stdout], [], [], patience + _START_SECONDS)[0]:
            if not (line := child.stdout.readline()):
                return outcome
            outcome = json.loads(line)
        child.kill()
    return f"> {patience:g}" if isinstance(outcome, str) else outcome


def measure_case(case: Case, solvers: list[str], patience: float) -> dict[str, Figures]:
    with tempfile.TemporaryDirectory() as folder:
        problem = Path(folder) / "problem.npz"
        np.savez(problem, correlation=case.correlation, n=case.n, penalties=case.penalties)
        found = {name: run(*SOLVERS[name], problem, patience) for name in solvers}
        # On a path glassoFast gets the better of cold and warm starts.
        if len(case.penalties) > 1 and "glassoFast" in found:
            warm = run("glassoFast_warm", SOLVERS["glassoFast"][1], problem, patience)
            found["glassoFast"] = min(found["glassoFast"], warm, key=_seconds_if_accurate)
    print(case.name, {name: _cell(figures) for name, figures in found.items()}, file=sys.stderr)
    return found


def _seconds_if_accurate(figures: Figures) -> float:
    accurate = isinstance(figures, dict) and figures["residual"] <= TARGET
    return figures["seconds"] if accurate else np.inf


def _cell(figures: Figures) -> str:
    if isinstance(figures, str):
        return figures
    short = f" ({figures['residual']:.0e})" if figures["residual"] > TARGET else ""
    return f"{figures['seconds']:.3g}{short}"


def print_tables(results: dict[str, dict[str, Figures]], solvers: list[str]) -> None:
    def table(caption: str, cell) -> None:
        print(f"\n| {caption} | {' | '.join(solvers)} |\n|---|{'--:|' * len(solvers)}")
        for case, found in results.items():
            print(f"| {case} | {' | '.join(cell(found[name]) for name in solvers)} |")

    table("Seconds (residual, if above 1e-6)", _cell)
    table("Peak memory, MB", lambda f: "–" if isinstance(f, str) else f"{f['megabytes']:.0f}")
    print("\n| Time over native's (1 thread) | Geometric mean | Least | Cases |\n|---|--:|--:|--:|")
    for name in solvers[1:]:
        timed = [found for found in results.values() if isinstance(found[name], dict)]
        if ratios := [found[name]["seconds"] / found[NATIVE]["seconds"] for found in timed]:
            print(f"| {name} | {geometric_mean(ratios):.1f} | {min(ratios):.1f} | {len(ratios)} |")


def plot(results: dict[str, dict[str, Figures]], solvers: list[str]) -> bytes:
    figure = new_figure(9, 4.6)
    ax = figure.subplots()
    for index, (name, marker) in enumerate(zip(solvers, "o*sD^v<P", strict=False)):
        ax.plot([], [], marker, color=f"C{index}", label=name)
        for row, found in enumerate(results.values()):
            if isinstance(figures := found[name], dict):
                fill = "full" if figures["residual"] <= TARGET else "none"
                ax.plot(figures["seconds"], row, marker, color=f"C{index}", fillstyle=fill, ms=8)
    ax.set_yticks(range(len(results)), list(results))
    ax.set(xscale="log", xlabel="seconds (hollow: the residual stayed above 1e-6)")
    ax.invert_yaxis()
    ax.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return png(figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--colon", type=Path, help="the colon expression data, 62 by 2,000")
    parser.add_argument("--patience", type=float, default=40, help="seconds for one try")
    parser.add_argument("--only", nargs="+", choices=SOLVERS, help="these peers only")
    parser.add_argument("--plot", type=Path, help="write the picture here")
    options = parser.parse_args()
    solvers = list(dict.fromkeys([NATIVE, *(options.only or SOLVERS)]))
    problems = cases(options.colon)
    # Compile now, so that no measured process has to.
    wb.GraphicalLasso(0.1).fit(wb.Covariance(problems[0].correlation[:150, :150]))
    results = {case.name: measure_case(case, solvers, options.patience) for case in problems}
    print_tables(results, solvers)
    if options.plot:
        options.plot.write_bytes(plot(results, solvers))


main()
