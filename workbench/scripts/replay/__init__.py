"""Replay: run anyone's R script unchanged, and repeat its statistical calls natively."""
