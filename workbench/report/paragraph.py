"""A methods paragraph for a paper, from what the results record about themselves."""

import dataclasses
import importlib.metadata
import platform
import re
from collections.abc import Hashable, Iterator, Mapping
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
from workbench.methods.centrality.measures import BRIDGES, USUAL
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
_MEASURES = {
    "Opsahl, Agneessens and Skvoretz 2010": set(USUAL) - {"expected_influence"},
    "Jones, Ma and McNally 2021": set(BRIDGES),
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

    Several fits, and the reports of their cross-checks, make one paragraph. It describes the data
    and the method again only where they change.
    """
    if not results or not all(isinstance(result, Fit | Report) for result in results):
        raise InputError("a methods paragraph takes one or more fits, or reports of cross-checks")
    passages = [*_passages(results)]
    versions = {"Python": platform.python_version()}
    versions |= {name: importlib.metadata.version(name) for name in ("NumPy", "SciPy")}
    software = f"r-interop-workbench {importlib.metadata.version('r-interop-workbench')}"
    passages.append(f"The software was {software}, with {_and(map(' '.join, versions.items()))}.")
    text = " ".join(filter(None, passages))
    cited = sorted((full for short, full in REFERENCES.items() if short in text), key=str.lower)
    return "\n\n".join([text, *["\n".join(["References", *cited])] * bool(cited)])


def _passages(results: tuple[Fit | Report, ...]) -> Iterator[str]:
    """A sentence is read as being about the data and the method that were named last."""
    last: dict[str, object] = {}
    for result in results:
        if isinstance(result, Report):
            yield _cross_check(result)
            continue
        rows = result.data.pooled if isinstance(result.data, Grouped) else result.data
        if last.get("data") != (data := (_data(rows), rows.fingerprint)):
            yield data[0]
            last |= {"data": data, "associations": None, "fit": None, "groups": False}
        groups = _groups(result)
        model = _estimate(next(iter(groups.values()), result)).model
        if last["groups"] and not groups:
            yield "We also analysed the groups together."
        last["groups"] = bool(groups)
        described = {
            "associations": _associations(rows, model),
            "method": _estimator(model),
            "fit": " ".join(filter(None, _fitted(result))),
        }
        for topic, text in described.items():
            if last.get(topic) != text:
                yield text
                last |= {"fit": None, topic: text}
        yield from _procedures(result)
        if "R" in result.provenance.versions:
            yield f"The results were computed by {result.provenance}."


def _cross_check(report: Report) -> str:
    used = (c.theirs.provenance.versions for c in report.comparisons.values())
    versions = dict.fromkeys(
        " ".join(item) for each in used for item in each.items() if item[0] != "workbench"
    )
    against = f" against {_and(versions)}" * bool(versions)
    return f'A cross-check of {report.question}{against} gave the verdict "{report.verdict}".'


def _groups(fit: Fit) -> Mapping[Hashable, Fit]:
    if isinstance(fit, ComparisonFit):
        return {label: fit[label] for label in fit.labels}
    return fit.fits if isinstance(fit, GroupedFit) else {}


def _estimate(fit: Fit) -> Fit:
    """The fit that a procedure was applied to."""
    while isinstance(fit, BootstrapFit | CentralityFit | StabilityFit):
        fit = fit.estimate
    return fit


def _data(rows: Data) -> str:
    if not isinstance(rows, Observations):
        size = f" from {rows.n:,} observations" if rows.n else ""
        given = f"The input was a covariance matrix of {rows.p:,} variables{size}."
        return " ".join([given, *rows.notes])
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
    return " ".join(parts)


def _associations(rows: Data, model: object) -> str:
    if not isinstance(rows, Observations):
        return ""
    if rows.correlation_kind != "pearson" or getattr(model, "standardize", None):
        return f"Associations were measured by {_CORRELATIONS[rows.correlation_kind]}."
    if getattr(model, "standardize", None) is False:
        return "Associations were measured by covariances, and not by correlations."
    return "The variables were treated as continuous."


def _fitted(fit: Fit) -> Iterator[str]:
    groups = _groups(fit)
    if not groups:
        yield _chosen(_estimate(fit))
    for label, each in groups.items():
        yield f"Group {shown(label)} had {each.data.n:,} observations."
        yield _chosen(_estimate(each))


def _procedures(fit: Fit) -> Iterator[str]:
    model: Any = fit.model
    seed = f"seed {fit.provenance.seed}"
    if isinstance(fit, BootstrapFit | CentralityFit | StabilityFit):
        yield from _procedures(fit.estimate)
    if isinstance(fit, BootstrapFit):
        tuned = getattr(fit.estimate, "tuning", None) is not None
        tuning = f", with the tuning {'repeated in each' if model.retune else 'held fixed'}" * tuned
        yield (
            f"The edges' {100 * fit.level:g}% percentile intervals came from "
            f"{fit.draws.shape[0]:,} nonparametric bootstrap resamples{tuning} ({seed})."
        )
    elif isinstance(fit, CentralityFit):
        cited = "; ".join(source for source, of in _MEASURES.items() if of & set(fit.measures))
        names = _and(fit.measures).replace("_", " ")
        yield f"For each node we computed {names}{f' ({cited})' * bool(cited)}."
        if fit.draws is not None:
            drawn = "resamples" if isinstance(fit.estimate, BootstrapFit) else "posterior draws"
            yield (
                f"The nodes' {100 * fit.level:g}% percentile intervals came from "
                f"{fit.draws.shape[0]:,} {drawn}."
            )
    elif isinstance(fit, StabilityFit):
        yield (
            f"Stability was assessed on {model.replicates:,} subsamples that dropped 5% to 75% of "
            f"the cases ({seed})."
        )
        if failed := int((~fit.fitted).sum()):
            yield f"Subsamples that could not be fitted ({failed:,}) counted as unstable."
        yield (
            "A coefficient is the largest share dropped at which over "
            f"{100 * model.level:g}% of the correlations with the full sample exceeded "
            f"{model.threshold:g} (Epskamp, Borsboom and Fried 2018)."
        )
    elif isinstance(fit, ComparisonFit):
        yield (
            f"The {'paired ' * model.paired}groups were compared by a test with "
            f"{len(fit.null_structure):,} permutations (van Borkulo et al. 2023; {seed}), after "
            "their margins had been aligned."
        )
        if failed := model.permutations - len(fit.null_structure):
            yield f"Further permutations that could not be fitted ({failed:,}) were left out."
        yield f"The p-values of edges and nodes were {_ADJUSTMENTS[model.adjust]}."
    elif isinstance(fit, GroupedFit):
        each = {label: " ".join(_procedures(part)) for label, part in fit.fits.items()}
        if len(texts := set(each.values())) > 1:
            yield from (f"In group {shown(label)}: {text}" for label, text in each.items())
        elif text := texts.pop():
            yield f"The following was done in each group. {text}"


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


def _chosen(fit: Fit) -> str:
    parts = []
    if isinstance(rows := fit.data, Observations):
        if rows.effective_n != rows.n:
            parts.append(f"The effective sample size was taken to be {rows.effective_n:,}.")
        parts += [str(rows.repair)] * (rows.repair is not None)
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
