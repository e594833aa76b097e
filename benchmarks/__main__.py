"""`python -m benchmarks [options of graphical_lasso]`: the benchmarks of the manual in turn."""

import subprocess
import sys

OTHERS = (
    "catalogue --listed",
    "small_tables",
    "crosschecks",
    "vectorization",
    "neighborhood_path",
    "stars",
    "resampling",
    "graph_posterior",
    "graph_models",
    "further_networks",
)

for name, *options in (["graphical_lasso", *sys.argv[1:]], *map(str.split, OTHERS)):
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
