"""The shrinkage estimators in a methods paragraph."""

import itertools

from workbench.methods.prose.description import Description, basis, describes
from workbench.methods.prose.phrases import (
    sentences,
    variables,
)
from workbench.methods.shrinkage.base import ShrinkageEstimator
from workbench.methods.shrinkage.eigenvalues import NonlinearShrinkage, Stein
from workbench.methods.shrinkage.linear import OAS, LedoitWolf, SchaferStrimmer
from workbench.methods.shrinkage.result import ShrinkageFit

_ORACLE = "oracle approximating shrinkage (Chen et al. 2010)"


def _shrunk(model: ShrinkageEstimator, fit: ShrinkageFit, how: str, more: str = "") -> Description:
    """`how` has a place for the name of the matrix."""
    standardize = model.scaling(fit.data).standardize
    matrix = "correlation matrix" if standardize else "covariance matrix"
    kept = "The variances were not shrunk." if standardize and fit.shrinkage is not None else ""
    return Description(
        sentences(f"We shrank {how.format(matrix)}.", kept, more),
        "" if fit.shrinkage is None else f"The shrinkage intensity was {fit.shrinkage:.3g}.",
        basis=basis(standardize),
    )


@describes(LedoitWolf)
def _ledoit_wolf(model: LedoitWolf, fit: ShrinkageFit) -> Description:
    how, more = "the {} linearly towards a multiple of the identity (Ledoit and Wolf 2004)", ""
    if odd := list(itertools.compress(fit.names, model.left_out(fit.data))):
        more = f"The intensity was estimated without {variables(odd)}, for a few extreme values."
    return _shrunk(model, fit, how, more)


@describes(OAS)
def _oas(model: OAS, fit: ShrinkageFit) -> Description:
    form = ", in its form for many variables" if model.large_p else ""
    return _shrunk(model, fit, f"the {{}} towards a multiple of the identity by {_ORACLE}{form}")


@describes(Stein, NonlinearShrinkage)
def _eigenvalues(model: Stein | NonlinearShrinkage, fit: ShrinkageFit) -> Description:
    # Only the linear estimate, to which these can give way, has an intensity.
    if fit.shrinkage is not None:
        return _oas(OAS(standardize=model.standardize), fit)
    how = "analytical nonlinear shrinkage (Ledoit and Wolf 2020)"
    if isinstance(model, Stein):
        how = "Stein's isotonised estimator (Stein 1975)"
    return _shrunk(model, fit, f"the eigenvalues of the {{}} by {how}")


@describes(SchaferStrimmer)
def _schafer_strimmer(_: SchaferStrimmer, fit: ShrinkageFit) -> Description:
    variances = "The variances were not shrunk."
    if fit.variance_shrinkage:
        variances = (
            "The variances were shrunk towards their median (Opgen-Rhein and Strimmer 2007), "
            f"with an intensity of {fit.variance_shrinkage:.3g}."
        )
    intensity = "" if fit.shrinkage is None else f"The intensity was {fit.shrinkage:.3g}."
    return Description(
        "We shrank the correlations towards zero (Schäfer and Strimmer 2005).",
        sentences(intensity, variances),
        basis="correlations",
    )
