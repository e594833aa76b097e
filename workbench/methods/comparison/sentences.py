"""The comparison of two networks in a methods paragraph."""

import numpy as np

from workbench.core.summary import shown
from workbench.methods.comparison.model import NetworkComparison
from workbench.methods.comparison.places import keeps_lengths
from workbench.methods.comparison.result import ComparisonFit
from workbench.methods.prose.description import Description, describes
from workbench.methods.prose.phrases import ADJUSTMENTS, joined, p_value, sentences, whole_persons

_ALIGNED = "after their margins had been aligned"
_BY_ODDS = (
    "drawn with the odds of a logistic regression of the group on the variables, so that each "
    "group kept its margins (Berrett et al. 2020)"
)


@describes(NetworkComparison)
def _comparison(model: NetworkComparison, fit: ComparisonFit) -> Description:
    done = len(fit.null_structure)
    failed = model.permutations - done
    method = sentences(
        f"The {'paired groups' if model.paired else 'groups'} were compared by a test with "
        f"{done:,} permutations (van Borkulo et al. 2023; seed {fit.provenance.seed})"
        f", {_BY_ODDS if model.estimator.reads_levels else _ALIGNED}.",
        whole_persons(fit.data),
        "Each permuted group kept its group's pattern of missing values."
        if fit.data.pooled.has_gaps  # type: ignore[attr-defined]
        else None,
        "The groups' tails differed, so each permuted group kept its group's Mahalanobis distances."
        if keeps_lengths(fit.data, model.estimator)  # type: ignore[arg-type]
        else None,
        f"Further permutations that could not be fitted ({failed:,}) were left out."
        if failed
        else None,
        f"The p-values of edges and nodes were {ADJUSTMENTS[model.adjust]}.",
    )
    strengths = joined(
        f"{total:.2f} in group {shown(label)}"
        for label, total in zip(fit.labels, fit.global_strengths, strict=True)
    )
    edges = int(np.triu(fit.adjusted_edge_p_value <= 0.05, 1).sum())
    differing = [f"{edges:,} in the edges"] + [
        f"{(values <= 0.05).sum():,} in the nodes' {measure.replace('_', ' ')}"
        for measure, values in zip(fit.measures, fit.adjusted_node_p_value.T, strict=True)
    ]
    findings = (
        f"The largest difference in an edge was {fit.structure:.3g} "
        f"({p_value(fit.structure_p_value)}), and the global strength was {strengths} "
        f"({p_value(fit.strength_p_value)}). The number of differences that were significant at "
        f"the 5% level was {joined(differing)}."
    )
    return Description(method, findings, applied_to={label: fit[label] for label in fit.labels})
