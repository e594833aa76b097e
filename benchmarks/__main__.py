"""`python -m benchmarks [options of graphical_lasso]`: every speed and memory benchmark in turn."""

import subprocess
import sys

OTHERS = (
    "graphical_lasso_size",
    "vectorization",
    "neighborhood_path",
    "neighborhood_size",
    "stars",
    "resampling",
    "ledoit_wolf",
    "graph_posterior",
)

for name, *options in (["graphical_lasso", *sys.argv[1:]], *([name] for name in OTHERS)):
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
