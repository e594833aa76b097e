"""Titles in words, as a paper would have them."""

import re

from workbench.core.estimator import Fit
from workbench.core.graph import Graph

# The methods and designs whose names, split into words, would not read well.
_NAMES = {
    "CCA": "canonical correlation analysis",
    "DiscreteWeibullRegression": "discrete Weibull regression",
    "GInverseWishart": "G-inverse-Wishart posterior",
    "GWishartDesign": "G-Wishart design",
    "GWishartPosterior": "G-Wishart posterior",
    "Ising": "Ising model",
    "IsingDesign": "Ising design",
    "Jeffreys": "Jeffreys posterior",
    "LedoitWolf": "Ledoit–Wolf shrinkage",
    "MaxDet": "graphical lasso",
    "NormalWishart": "normal-Wishart posterior",
    "OAS": "oracle approximating shrinkage",
    "PCA": "principal component analysis",
    "SchaferStrimmer": "Schäfer–Strimmer shrinkage",
    "ShrinkageInverseWishart": "shrinkage inverse Wishart posterior",
    "SpikeSlabCovariance": "spike-and-slab prior on the covariance",
    "SpikeSlabPrecision": "spike-and-slab prior on the precision",
    "Stein": "Stein's estimator",
    "StudentGraphPosterior": "Student t graph posterior",
    "Tiger": "TIGER",
    "ZeroMeanWishart": "inverse Wishart posterior",
}


def in_words(specification: object) -> str:
    """Such as "graphical lasso", for the middle of a sentence."""
    name = type(specification).__name__
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^A-Z]+", name)
    kept = (word if word.isupper() or word == "Cholesky" else word.lower() for word in words)
    return _NAMES.get(name, " ".join(kept))


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def title_of(fit: Fit, subject: str = "") -> str:
    """`subject` is what the picture shows. The method follows, with any penalty or bandwidth."""
    details = [in_words(fit.model)]
    for setting in ("penalty", "bandwidth"):
        if isinstance(value := getattr(fit, setting, None), int | float):
            details.append(f"{setting} {value:.3g}")
    method = ", ".join(details)
    title = capitalized(f"{subject} ({method})" if subject not in method else method)
    return title if getattr(fit, "mixed", True) else f"{title} [NOT MIXED]"


def network_name(graph: Graph) -> str:
    """Such as "partial correlation network"."""
    if graph.strength_name in ("partial_correlation", "correlation", "covariance"):
        return f"{graph.strength_name.replace('_', ' ')} network"
    return f"{graph.kind} dependence network"
