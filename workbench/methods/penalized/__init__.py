"""What the penalised graphs and regressions share."""
