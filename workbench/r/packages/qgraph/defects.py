"""Why `cor_auto`, which lavaan computes, differs from the correlations as they are defined."""

from workbench.checking.causes import Defect

_VERSIONS = "1.9.3, with lavaan 0.6.14"

DROPS_ROWS = Defect(
    "qgraph-drops-unlikely-rows",
    "cor_auto leaves out each row whose density is below 1.5e-8, so it depends on the units",
    "With the continuous columns in much larger units, it changes and then matches.",
    _VERSIONS,
)
OWN_MARGINS = Defect(
    "qgraph-own-margins",
    "with missing values, cor_auto scales a continuous pair by moments from other rows",
    "Taking each column's moments from all of its rows reproduces those entries.",
    _VERSIONS,
)
BOUNDED = Defect(
    "qgraph-bounded",
    "cor_auto keeps a polychoric correlation within 0.999, and a polyserial one within 0.995",
    "Those entries are at its bound, and the native ones lie beyond it.",
    _VERSIONS,
)
