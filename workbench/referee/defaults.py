"""The documented defaults, so that a setting which the user left out is not taken on trust."""

import dataclasses
from typing import Any

from workbench.referee.audit import Audit, kinds_of

# Every setting that is not listed defaults to None, has no default, or only sets an accuracy.
_USUAL: dict[str, object] = {
    "adjust": "holm", "alpha": 0.05, "always_bartlett": False,
    "assume_normal": False, "b": 3.0, "estimator": "SampleCovariance()", "false_edges": 1.0,
    "first_crossing": False, "folds": 5, "gamma": 0.5, "grid_ratio": 0.01, "grid_size": 100,
    "large_p": True, "level": 0.95, "multiplier": 1.0, "penalize_diagonal": False,
    "prior_count": 1.0, "rate": 1.0, "replicates": 20, "retune": True, "ridge": 0.0, "rule": "or",
    "shape": "lasso", "slab": 1.0, "soft": False, "spike": 0.02, "standardize": True,
    "unbiased": False, "threshold": False, "cutoff": 0.0, "one_step": False,
}  # fmt: skip
_SHRINKAGE = {"standardize": None}
_OWN: dict[str, dict[str, Any]] = {
    "BIC": {"gamma": 0.0},
    "CrossValidation": {"grid_size": 30},
    "RandomSplits": {"replicates": 50},
    "StARS": {"threshold": 0.1, "grid_size": 10, "grid_ratio": 0.1},
    "BandedCholesky": {"bandwidth": "CrossValidation()"},
    "BandedPosterior": {"bandwidth": "CrossValidation()", "floor": 1e-4},
    "Banding": {"bandwidth": "RandomSplits()"},
    "BetaMixture": {"a": 0.5, "b": 0.5},
    "Bootstrap": {"estimator": "GraphicalLasso()", "replicates": 200},
    "CorrelationThreshold": {"penalty": "ChanceLevel()"},
    "EdgeTests": {"estimator": None},
    "GraphicalLasso": {"penalty": "Automatic()"},
    "LassoCholesky": {"penalty": "CrossValidation()"},
    "NeighborhoodSelection": {"penalty": "Automatic()"},
    "NormalScores": {"kind": "shrinkage"},
    "PCA": {"standardize": False},
    "PenalizedCovariance": {"penalty": "Automatic(grid_size=30)"},
    "PenalizedLeastSquares": {"penalty": "RandomSplits()"},
    "PenalizedPrecision": {"penalty": "Automatic(grid_size=30)", "shape": "scad"},
    "PenalizedRegression": {"penalty": "Automatic()"},
    "RankCorrelation": {"kind": "spearman"},
    "ShrinkageInverseWishart": {"a": 3.5, "b": 1.0},
    "Tapering": {"bandwidth": "RandomSplits()"},
    "ThresholdedPosterior": {"threshold": "CrossValidation()", "shape": "hard", "floor": 1e-4},
    "Thresholding": {"penalty": "RandomSplits()"},
    **dict.fromkeys(("LedoitWolf", "OAS", "Stein", "NonlinearShrinkage"), _SHRINKAGE),
}


def declare_defaults(kind: str, /, **defaults: object) -> None:
    """For a family's own referee file. A rule or an estimator is given as the text of its call."""
    _OWN[kind] = defaults


def audit_defaults(audit: Audit) -> None:
    settings = vars(audit.model).values()
    for owner in (audit.model, *(value for value in settings if hasattr(value, "criterion"))):
        if not type(owner).__module__.startswith("workbench"):
            continue
        kind, accuracy = kinds_of(owner)[0], getattr(owner, "accuracy_settings", ())
        for field in dataclasses.fields(owner):
            if field.default is not dataclasses.MISSING and field.name not in accuracy:
                due = (_USUAL | _OWN.get(kind, {})).get(field.name)
                holds = due in (field.default, repr(field.default))
                audit.require(f"default {field.name}", holds, f"is not the documented {due}")
