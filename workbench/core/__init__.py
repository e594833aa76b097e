"""What every family builds on: estimators and their results, graphs, the tuner and the sampler."""
