"""ggm's defect."""

from workbench.checking.causes import Defect

DEVIANCE_DIGITS = Defect(
    "ggm-deviance-digits",
    "ggm's deviance loses its digits in the determinant of S K, which is nearly singular",
    "Computed from the determinants of S and of ggm's own estimate, the whole test matches.",
    "2.5",
)
