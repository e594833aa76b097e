"""What a methods paragraph says about the data, and about how a method read them."""

import numpy as np

from workbench.core.summary import shown
from workbench.data.base import Data
from workbench.data.grouped import Grouped
from workbench.data.observations import Observations
from workbench.methods.prose.description import Description
from workbench.methods.prose.phrases import counted, joined, sentences, variables

_LATENT = {
    "kendall": "latent correlations from Kendall's tau",
    "spearman": "latent correlations from Spearman's rho",
    "polychoric": "polychoric correlations (Olsson 1979)",
    "auto": "polychoric, polyserial or Pearson correlations, as suited each pair (Olsson 1979)",
}


def the_data(data: Data) -> str:
    size = counted(data.p, "variable")
    if not isinstance(data, Observations):
        matrix = "correlation" if np.allclose(data.scale, 1) else "covariance"
        rows = f" from {data.n:,} observations" if data.n else ""
        return sentences(f"The input was a {matrix} matrix of {size}{rows}.", *data.notes)
    parts = [f"We analysed {size} in {data.n:,} observations."]
    if data.dropped_rows:
        why = "a missing value" if data.missing == "complete" else "no values"
        parts.append(f"Rows with {why} had been left out ({data.dropped_rows:,}).")
    elif not data.has_gaps:
        parts.append("No values were missing.")
    if data.adjustment:
        parts.append(f"From each variable we removed {data.adjustment.removed}.")
    if data.mean_known:
        parts.append("The means were taken as known.")
    return sentences(*parts)


def the_groups(data: Grouped) -> str:
    sizes = (f"{shown(label)} (n = {sample.n:,})" for label, sample in data.samples.items())
    return f"The groups were {joined(sizes)}."


def the_gaps(data: Data, own: Description) -> str:
    """The input's way with gaps is that of its matrix, which not every method uses."""
    if not (isinstance(data, Observations) and data.has_gaps):
        return ""
    gaps, fate = np.isnan(data.raw), own.gaps
    share = f"{gaps.mean():.2%}" if gaps.mean() >= 1e-4 else "under 0.01%"
    if fate is None and own.basis is not None:
        how = "Gaussian maximum likelihood (EM)" if data.uses_em else "pairwise deletion"
        fate = f"were handled by {how}"
    if fate is None:
        return f"Some values were missing ({gaps.sum():,}, or {share})."
    return f"Missing values ({gaps.sum():,}, or {share}) {fate}."


def the_transform(data: Data) -> str:
    if not isinstance(data, Observations) or data.transform is None:
        return ""
    return (
        f"Each variable was replaced by its normal scores, by {data.transform} (Liu, Lafferty and "
        "Wasserman 2009)."
    )


def the_associations(data: Data, own: Description) -> str:
    if own.basis is None:
        return ""
    if not isinstance(data, Observations):
        if np.allclose(data.scale, 1):
            return ""
        return f"The method worked from the matrix's {own.basis}."
    plain = "Pearson correlations" if own.basis == "correlations" else "covariances"
    text = f"Associations were measured by {_LATENT.get(data.correlation_kind, plain)}."
    if data.correlation_kind != "auto":
        return text
    ordinal = variables(np.array(data.names)[data.ordinal].tolist())
    return f"{text} We treated {ordinal} as ordinal."


def the_matrix(data: Data, own: Description) -> str:
    """How many observations it was taken to be worth, and its repair."""
    if not isinstance(data, Observations) or own.basis is None:
        return ""
    size = f"The effective sample size was taken to be {data.effective_n:,}."
    return sentences(
        None if data.effective_n == data.n else size,
        None if data.repair is None else str(data.repair),
    )
