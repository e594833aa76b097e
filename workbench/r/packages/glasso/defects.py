"""glasso's defect, besides stopping early, which any solver can."""

from workbench.checking.causes import Defect

UNITS = Defect(
    "glasso-units",
    "glasso's stopping rule depends on the units",
    "Rescaled to unit variances, and with a tight threshold, it matches.",
    "1.11",
)
