"""The bootstrap and the tests of edges in a methods paragraph."""

from workbench.methods.prose.description import Description, describes
from workbench.methods.prose.phrases import ADJUSTMENTS, counted, sentences, whole_persons
from workbench.methods.uncertainty.bootstrap import Bootstrap
from workbench.methods.uncertainty.edge_tests import EdgeTests
from workbench.methods.uncertainty.result import BootstrapFit, EdgeTestFit


@describes(Bootstrap)
def _bootstrap(model: Bootstrap, fit: BootstrapFit) -> Description:
    tuning = ""
    if getattr(fit.estimate, "tuning", None) is not None:
        tuning = f", with the tuning {'repeated in each' if model.retune else 'held fixed'}"
    return Description(
        sentences(
            f"The edges' {100 * fit.level:g}% percentile intervals came from "
            f"{fit.draws.shape[0]:,} nonparametric bootstrap resamples"
            f"{' within the groups' if model.joins_groups else ''}"
            f"{tuning} (seed {fit.provenance.seed}).",
            whole_persons(fit.data),
        ),
        f"Further resamples that could not be fitted ({fit.left_out:,}) were left out."
        if fit.left_out
        else "",
        applied_to=fit.estimate,
    )


@describes(EdgeTests)
def _tests(model: EdgeTests, fit: EdgeTestFit) -> Description:
    source = "that estimate"
    if model.estimator is None:
        source = (
            "a graphical lasso (Friedman, Hastie and Tibshirani 2008) with a penalty of √(log p "
            "/ n) / 2 on the scale of the partial correlations"
        )
    method = sentences(
        f"We tested each pair of variables for conditional independence by de-biasing {source} "
        "(Janková and van de Geer 2015).",
        None
        if model.heavy_rows(fit.data) is None
        else "The standard errors allowed for heavy tails.",
        f"The p-values were {ADJUSTMENTS[model.adjust]}.",
    )
    graph = f"graph of the pairs that were significant at level {fit.alpha:g}"
    if model.estimator is None:
        return Description(method, basis="correlations", graph=graph)
    return Description(
        method, f"The {graph} had {counted(fit.edge_count, 'edge')}.", applied_to=fit.estimate
    )
