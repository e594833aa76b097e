"""A methods paragraph for a paper, from what the results record about themselves."""

import dataclasses
import importlib.metadata
import platform
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.checking.report import Report
from workbench.core.estimator import Fit, GroupedFit
from workbench.core.sampling.sampler import PosteriorFit
from workbench.core.summary import shown
from workbench.core.tuned_fit import PenalizedFit, plural
from workbench.data.base import Data
from workbench.data.grouped import Grouped
from workbench.data.observations import Observations
from workbench.errors import InputError
from workbench.methods.centrality.result import CentralityFit
from workbench.methods.comparison.result import ComparisonFit
from workbench.methods.stability.result import StabilityFit
from workbench.methods.uncertainty.result import BootstrapFit
from workbench.report.references import REFERENCES

_CITATION = re.compile(r"(?<=\()[^()=]*[a-z.] (?:19|20)\d\d(?=\))")
_CRITERIA = {"EBIC": "Foygel and Drton 2010", "StARS": "Liu, Roeder and Wasserman 2010"}
_CORRELATIONS = {
    "pearson": "Pearson correlations",
    "kendall": "latent correlations from Kendall's tau",
    "spearman": "latent correlations from Spearman's rho",
    "polychoric": "polychoric correlations (Olsson 1979)",
    "auto": "polychoric, polyserial or Pearson correlations, as suited each pair (Olsson 1979)",
}
_ADJUSTMENTS = {
    "max": "adjusted by the largest permuted difference (Westfall and Young 1993)",
    "holm": "adjusted by Holm's method",
    "bonferroni": "adjusted by Bonferroni's method",
    "bh": "adjusted by Benjamini and Hochberg's method",
    "by": "adjusted by Benjamini and Yekutieli's method",
    "none": "not adjusted",
}


def methods_paragraph(*results: Fit | Report) -> str:
    """The data, the missing values, the settings and the versions, followed by the references.

    Several fits, and the reports of their cross-checks, make one paragraph that says nothing twice.
    """
    if not results or not all(isinstance(result, Fit | Report) for result in results):
        raise InputError("a methods paragraph takes one or more fits, or reports of cross-checks")
    passages = [passage for result in results for passage in _passages(result)]
    versions = {"Python": platform.python_version()}
    versions |= {name: importlib.metadata.version(name) for name in ("NumPy", "SciPy")}
    software = f"r-interop-workbench {importlib.metadata.version('r-interop-workbench')}"
    passages.append(f"The software was {software}, with {_and(map(' '.join, versions.items()))}.")
    text = " ".join(dict.fromkeys(filter(None, passages)))
    cited = sorted((full for short, full in REFERENCES.items() if short in text), key=str.lower)
    return "\n\n".join([text, *["\n".join(["References", *cited])] * bool(cited)])


def _passages(result: Fit | Report) -> Iterator[str]:
    if isinstance(result, Report):
        used = (c.theirs.provenance.versions for c in result.comparisons.values())
        versions = dict.fromkeys(
            " ".join(item) for each in used for item in each.items() if item[0] != "workbench"
        )
        against = f" against {_and(versions)}" * bool(versions)
        yield f'A cross-check of {result.question}{against} gave the verdict "{result.verdict}".'
        return
    yield _data(result.data)
    yield from _methods(result)
    if "R" in result.provenance.versions:
        yield f"The results were computed by {result.provenance}."


def _data(data: Data) -> str:
    rows = data.pooled if isinstance(data, Grouped) else data
    if not isinstance(rows, Observations):
        size = f" from {data.n:,} observations" if data.n else ""
        given = f"The input was a covariance matrix of {data.p:,} variables{size}."
        return " ".join([given, *data.notes])
    parts = [f"We analysed {rows.p:,} variables in {rows.n:,} observations."]
    gaps = np.isnan(rows.raw)
    if rows.dropped_rows:
        why = "a missing value" if rows.missing == "complete" else "no values"
        parts.append(f"Rows with {why} had been left out ({rows.dropped_rows:,}).")
    if gaps.any():
        how = (
            "pairwise deletion"
            if rows.missing == "pairwise"
            else "Gaussian maximum likelihood (EM)"
        )
        parts.append(
            f"Missing values ({gaps.sum():,}, or {gaps.mean():.2%}) were handled by {how}."
        )
    elif not rows.dropped_rows:
        parts.append("No values were missing.")
    if rows.transform:
        parts.append(
            f"Each variable was replaced by its normal scores, by {rows.transform} (Liu, Lafferty "
            "and Wasserman 2009)."
        )
    parts.append(f"Associations were measured by {_CORRELATIONS[rows.correlation_kind]}.")
    if rows.effective_n != rows.n:
        parts.append(f"The effective sample size was taken to be {rows.effective_n:,}.")
    return " ".join(parts + [str(rows.repair)] * (rows.repair is not None))


def _methods(fit: Fit) -> Iterator[str]:
    model: Any = fit.model
    seed = f"seed {fit.provenance.seed}"
    if isinstance(fit, BootstrapFit | CentralityFit | StabilityFit):
        yield from _methods(fit.estimate)
    if isinstance(fit, BootstrapFit):
        tuned = getattr(fit.estimate, "tuning", None) is not None
        tuning = f", with the tuning {'repeated in each' if model.retune else 'held fixed'}" * tuned
        yield (
            f"Percentile intervals at {100 * fit.level:g}% came from {fit.draws.shape[0]:,} "
            f"nonparametric bootstrap resamples{tuning} ({seed})."
        )
    elif isinstance(fit, CentralityFit):
        bridges = "; Jones, Ma and McNally 2021" * any("bridge" in name for name in fit.measures)
        yield (
            f"For each node we computed {_and(fit.measures).replace('_', ' ')} (Opsahl, Agneessens "
            f"and Skvoretz 2010{bridges})."
        )
    elif isinstance(fit, StabilityFit):
        yield (
            f"Stability was assessed on {model.replicates:,} subsamples that dropped 5% to 75% of "
            f"the cases ({seed}). A coefficient is the largest share dropped at which over "
            f"{100 * model.level:g}% of the correlations with the full sample exceeded "
            f"{model.threshold:g} (Epskamp, Borsboom and Fried 2018)."
        )
    elif isinstance(fit, ComparisonFit):
        yield _estimator(model.estimator)
        yield from (_chosen(fit[label], label) for label in fit.labels)
        yield (
            f"The {'paired ' * model.paired}groups were compared by a test with "
            f"{len(fit.null_structure):,} permutations (van Borkulo et al. 2023; {seed}), after "
            "their margins had been aligned. The p-values of edges and nodes were "
            f"{_ADJUSTMENTS[model.adjust]}."
        )
    elif isinstance(fit, GroupedFit):
        yield _estimator(model)
        yield _chosen(fit)
        yield from (_chosen(each, label) for label, each in fit.fits.items())
    else:
        yield _estimator(model)
        yield _chosen(fit)


def _estimator(model: Any) -> str:
    words = " ".join((type(model).__doc__ or "").split("\n\n")[0].split()).rstrip(".")
    first = _CITATION.findall(" ".join((type(model).__doc__ or "").split()))[:1]
    cited = "".join(f" ({citation})" for citation in first if citation not in words)
    settings = [
        f"{field.name}={value!r}"
        for field in dataclasses.fields(model)
        if (value := getattr(model, field.name)) is not None
        and field.name not in model.accuracy_settings
    ]
    described = f" Its settings were {_and(settings)}." * bool(settings)
    return f"The method was {type(model).__name__}: {words}{cited}.{described}"


def _chosen(fit: Fit, label: object = None) -> str:
    parts = [] if label is None else [f"Group {shown(label)} had {fit.data.n:,} observations."]
    if isinstance(fit, PenalizedFit) and (tuning := fit.tuning):
        gamma = getattr(getattr(fit.model, tuning.setting, None), "gamma", None)
        details = [f"γ = {gamma:g}"] if tuning.criterion == "EBIC" and gamma is not None else []
        details += [_CRITERIA[name] for name in _CRITERIA if name in tuning.criterion]
        among = f" among {len(tuning.penalties)} {plural(tuning.setting)}" * tuning.has_grid
        parts.append(
            f"The {tuning.setting} of {tuning.penalty:.3g} was chosen{among} by {tuning.criterion}"
            + f" ({'; '.join(details)})" * bool(details)
            + "."
        )
        later = tuning.fixed.items() if tuning.others else ()
        parts += [f"The {name} chosen with it was {value:.3g}." for name, value in later]
    if isinstance(fit, PosteriorFit) and fit.run.chains:
        run, mixed = fit.run, "met" if fit.mixed else "did NOT meet"
        parts.append(
            f"There were {run.chains} chains of {run.draws:,} draws after {run.burn_in:,} of "
            f"burn-in, which {mixed} the criteria for convergence."
        )
    if fit.provenance.seed is not None:
        parts.append(f"The seed was {fit.provenance.seed}.")
    if edges := fit.facts().get("edges"):
        parts.append(f"The graph had {edges} edges.")
    return " ".join(parts)


def _and(items: Any) -> str:
    *others, last = [*items] or [""]
    return f"{', '.join(others)} and {last}" if others else str(last)
