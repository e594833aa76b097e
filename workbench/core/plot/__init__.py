"""What the pictures of all families share. Importing it registers the usual ones."""

from workbench.core.plot import criterion, matrices, network, side_by_side

__all__ = ["criterion", "matrices", "network", "side_by_side"]
