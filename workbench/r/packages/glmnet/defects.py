"""Why glmnet's cross-validation differs from the definition."""

from workbench.checking.causes import Defect

INTERPOLATES = Defect(
    "glmnet-interpolates",
    "cv.glmnet fits each fold on a grid of its own, and interpolates between those penalties",
    "Given the grid and a tighter threshold, it matches.",
    "4.1.6",
)
