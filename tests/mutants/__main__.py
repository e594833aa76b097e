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
arguments = parser.parse_args()
os.environ.update(WORKBENCH_THREADS="1", OPENBLAS_NUM_THREADS="1", WORKBENCH_R_TIMEOUT="15")
warnings.simplefilter("ignore")

from mutants.trial import LAYERS, Trial  # noqa: E402

trial, shares = Trial(arguments.seed), []
for layer in arguments.layer or filter(None, LAYERS):
    outcomes = list(itertools.islice(trial.outcomes(trial.drawn(layer)), arguments.each))
    missed = [(mutant, where) for mutant, outcome, where in outcomes if outcome == "missed"]
    shares.append(1 - len(missed) / len(outcomes))
    print(
        f"{layer}: {len(outcomes) - len(missed)} of {len(outcomes)} caught, {shares[-1]:.0%}",
        flush=True,
    )
    for mutant, where in missed:
        place = Path(mutant.path).relative_to(Path.cwd())
        print(f"  {place}:{mutant.line}  {mutant.text}\n      {where}")
sys.exit(min(shares) < 0.95)
