"""The defects of psych's polychoric correlations."""

from workbench.checking.causes import Defect

_TEST = "It fails the referee, and R's `optimize` matches when given exact cell probabilities."
MISSES_MAXIMUM = Defect(
    "psych-misses-maximum", "psych misses the maximum of the likelihood", _TEST, "2.2.9"
)
PLATEAU = Defect(
    "psych-plateau",
    "psych stops on a plateau of the likelihood that runs to the bound",
    _TEST,
    "2.2.9",
)
