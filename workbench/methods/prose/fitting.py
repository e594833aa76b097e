"""What any estimator's fit says of itself: its tuning, its chains, its seed and its edges."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.core.estimator import Fit
from workbench.core.graph import HasGraph
from workbench.core.sampling.sampler import PosteriorFit
from workbench.core.tuned_fit import Tuning, plural
from workbench.core.tuning.held_out import CrossValidation, RandomSplits
from workbench.core.tuning.information import EBIC
from workbench.core.tuning.stability import StARS
from workbench.core.tuning.tunable import Tunable
from workbench.methods.penalized.rules import RIC, Automatic, ChanceLevel, EdgeCount
from workbench.methods.prose.description import Description
from workbench.methods.prose.phrases import counted, sentences, whole_persons


def account_of(fit: Fit, own: Description) -> str:
    """The estimator's `own` findings, among those that every estimator has."""
    seed = None if fit.provenance.seed is None else f"The seed was {fit.provenance.seed}."
    return sentences(*_settings(fit, own), _chains(fit), seed, own.findings, _edges(fit, own))


def at_chance(false_edges: float = 1.0) -> str:
    pairs = "one pair" if false_edges == 1 else f"{false_edges:g} pairs"
    return (
        f"set so that no more than about {pairs} would be expected to enter the graph if all the "
        "variables were independent"
    )


def _settings(fit: Fit, own: Description) -> Iterator[str | None]:
    def called(setting: str) -> str:
        return own.names.get(setting, setting.replace("_", " "))

    if not isinstance(model := fit.model, Tunable):
        return
    for setting in model.tuned_fields:
        if isinstance(value := getattr(model, setting), int | float):
            yield f"The {called(setting)} was fixed at {value:g}."
        elif value is not None and setting not in model.searched:
            yield f"The {called(setting)} was given for each pair of variables."
    if (tuning := getattr(fit, "tuning", None)) is None:
        return
    name = called(tuning.setting)
    yield f"The {name} of {tuning.penalty:.3g} was {_choice(tuning, model, name)}."
    rule = getattr(model, tuning.setting)
    if isinstance(rule, Automatic) and (factor := rule.price_factor(model, fit.data)) > 1:
        yield f"For the rows' heavy tails, EBIC's price of an edge was multiplied by {factor:.2g}."
    if isinstance(rule, StARS | CrossValidation | RandomSplits):
        yield whole_persons(fit.data)
    for setting, value in tuning.fixed.items():
        if setting in model.searched:
            yield f"The {called(setting)} of {value:.3g} was chosen with it."
        elif setting == "floor":
            yield f"The diagonal was raised until the smallest eigenvalue was {value:.3g}."
        elif setting == "cutoff":
            yield (
                f"Entries of the standardised precision matrix below {value:.3g} in size were set "
                "to zero before each fit was scored."
            )
    if tuning.resumed_above is not None:
        yield "The choice went past the first unstable stretch of the path, to a later stable one."


def _choice(tuning: Tuning, model: Tunable[Any], name: str) -> str:
    """It goes by the criterion that decided, since the default rule uses one of several."""
    rule, criterion = getattr(model, tuning.setting), tuning.criterion
    if criterion == ChanceLevel.criterion:
        return at_chance(getattr(rule, "false_edges", 1.0))
    if isinstance(rule, EdgeCount):
        return f"chosen to give about {counted(rule.edges, 'edge')}"
    if isinstance(rule, RIC):
        return (
            "chosen by the rotation information criterion (Zhao et al. 2012), with "
            f"{counted(len(tuning.values), 'rotation')}"
        )
    chosen = f"chosen among {counted(len(tuning.penalties), name, plural(name))}"
    if criterion == EBIC.criterion and isinstance(rule, EBIC):
        source = "; Foygel and Drton 2010" if model.finds_graph else ""
        return f"{chosen} by EBIC (γ = {rule.gamma:g}{source})"
    if isinstance(rule, StARS):
        return (
            f"{chosen} by StARS (Liu, Roeder and Wasserman 2010), with {rule.replicates:,} "
            f"subsamples and a limit of {rule.threshold:g} on the instability"
        )
    if isinstance(rule, CrossValidation):
        return f"{chosen} to minimise the {criterion} in {rule.folds}-fold cross-validation"
    if isinstance(rule, RandomSplits):
        splits = counted(rule.replicates, "random split")
        return f"{chosen} to minimise the {criterion} over {splits} of the observations"
    return f"{chosen} by {criterion}"


def _chains(fit: Fit) -> str | None:
    if not isinstance(fit, PosteriorFit) or not (run := fit.run).chains:
        return None
    figures = ""
    if run.traces and np.isfinite([run.rhat, run.ess]).all():
        figures = f" (largest R-hat {run.rhat:.3f}, smallest effective sample size {run.ess:,.0f})"
    return (
        f"We ran {counted(run.chains, 'chain')} of {run.draws:,} draws after {run.burn_in:,} of "
        f"burn-in, which {'met' if fit.mixed else 'did NOT meet'} the criteria for "
        f"convergence{figures}."
    )


def _edges(fit: Fit, own: Description) -> str | None:
    if not isinstance(fit, HasGraph):
        return None
    graph = "marginal graph" if fit.graph.kind == "marginal" else "graph"
    chance = getattr(fit, "edge_probability", None)
    if chance is not None and np.array_equal(np.triu(chance > 0.5, 1), np.triu(fit.adjacency, 1)):
        graph += " of the pairs with a posterior probability above 0.5"
    return f"The {own.graph or graph} had {fit.graph.facts()['edges']} edges."
