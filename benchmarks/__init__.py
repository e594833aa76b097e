"""Speed and memory, as ratios from one run. `make benchmark` runs them all."""
