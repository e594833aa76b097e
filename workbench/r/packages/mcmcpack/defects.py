"""The defect of MCMCpack's Wishart densities."""

from workbench.checking.causes import Defect

OVERFLOW = Defect(
    "mcmcpack-overflow",
    "MCMCpack's density leaves the range of doubles",
    "Summed in logarithms in R, the densities that were lost match.",
    "1.6.3",
)
