"""`make mutants`: the share of seeded bugs that the verdicts catch, in each layer."""

import argparse
import itertools
import os
import sys
import warnings
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "--each", type=int, default=100, help="bugs that change a reading, in each layer"
)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--layer", action="append", help="only this one; repeatable")
parser.add_argument("--quick", action="store_true", help="only a few fits of the graphical lasso")
parser.add_argument(
    "--kernels", action="store_true", help="the compiled loops, which then run as plain Python"
)
arguments = parser.parse_args()
os.environ.update(WORKBENCH_THREADS="1", OPENBLAS_NUM_THREADS="1", WORKBENCH_R_TIMEOUT="15")
os.environ["NUMBA_DISABLE_JIT"] = str(int(arguments.kernels))
warnings.simplefilter("ignore")

from mutants.scenarios import scenarios  # noqa: E402
from mutants.trial import LAYERS, PACKAGE, Trial  # noqa: E402

QUICK = ("(0.1) on plain", "(0.1) on pairwise", "(weights()", "(wb.RandomSplits(")
KERNELS = ("Lasso(0.1) on p", "(weights()", "Lasso(wb.EBIC(0.25", "Tiger(0.1", "Covariance(0.2")
chosen, layers = scenarios(), [layer for layer in LAYERS if layer not in (None, "kernels")]
if arguments.quick:
    chosen = [
        each for each in chosen if each.name.removeprefix("wb.GraphicalLasso").startswith(QUICK)
    ]
    layers.remove("samplers")
if arguments.kernels:
    chosen = [each for each in chosen if any(part in each.name for part in KERNELS)]
    layers = ["kernels"]
if arguments.layer == ["samplers"]:
    chosen = [each for each in chosen if each.model().is_random and "three" in each.name]
trial, shares = Trial(arguments.seed, chosen), []
for layer in arguments.layer or layers:
    outcomes = list(itertools.islice(trial.outcomes(trial.drawn(layer)), arguments.each))
    missed = [(mutant, where) for mutant, outcome, where in outcomes if outcome == "missed"]
    shares.append(1 - len(missed) / len(outcomes))
    print(
        f"{layer}: {len(outcomes) - len(missed)} of {len(outcomes)} caught, {shares[-1]:.0%}",
        flush=True,
    )
    for mutant, where in missed:
        place = Path(mutant.path).relative_to(PACKAGE)
        print(f"  {place}:{mutant.line}  {mutant.text}\n      {where}")
sys.exit(min(shares) < 0.95)
