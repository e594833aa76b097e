"""The case-dropping bootstrap in a methods paragraph."""

from workbench.methods.prose.description import Description, describes
from workbench.methods.prose.phrases import joined, sentences, whole_persons
from workbench.methods.stability.model import Stability
from workbench.methods.stability.result import StabilityFit


@describes(Stability)
def _stability(model: Stability, fit: StabilityFit) -> Description:
    coefficients = joined(
        f"{value:.2f} for {'the edge weights' if name == 'edge' else name.replace('_', ' ')}"
        for name, value in zip(fit.statistics, fit.largest_drop, strict=True)
    )
    failed = int((~fit.fitted).sum())
    return Description(
        sentences(
            f"Stability was assessed on {len(fit.dropped):,} subsamples that dropped "
            f"{fit.dropped.min():.0%} to {fit.dropped.max():.0%} of the cases (seed "
            f"{fit.provenance.seed}). A stability coefficient is the largest share dropped "
            "up to which "
            f"over {100 * model.level:g}% of the correlations with the full sample exceeded "
            f"{model.threshold:g} (Epskamp, Borsboom and Fried 2018).",
            whole_persons(fit.data),
        ),
        sentences(
            f"The stability coefficients were {coefficients}.",
            f"Subsamples that could not be fitted ({failed:,}) counted as unstable."
            if failed
            else None,
        ),
        applied_to=fit.estimate,
    )
