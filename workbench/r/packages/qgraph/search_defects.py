"""Where ggmModSelect differs."""

from workbench.checking.causes import Defect

OTHER_MINIMUM = Defect(
    "qgraph-other-minimum",
    "ggmModSelect tries only some of the edges at most steps, and ended at another local minimum",
    "No one edge improves either graph, and started at the native graph ggmModSelect stays there.",
    "1.9.3",
)
