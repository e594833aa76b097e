"""R's BDgraph package."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from workbench.arrays import Array, Mask, Matrix, Vector, outer
from workbench.core.sampling.run import Run
from workbench.errors import UnsupportedError
from workbench.r.calls import RScript

BDGRAPH = "bdgraph"
Algorithm = Literal["bdmcmc", "rjmcmc"]
Model = Literal["gaussian", "copula", "pseudo_likelihood"]

_SCRIPT = RScript("backends/bdgraph", ("BDgraph",))


def require_supported(b: float) -> None:
    if b < 3 or b != int(b):
        raise UnsupportedError(
            "BDgraph needs a whole b >= 3, and truncates any other; backend 'native' takes b > 2"
        )


def sample(graph: Mask, b: float, scale: Matrix, draws: int, seed: int) -> Array:
    """`rwish` on a complete graph, and `rgwish` on any other."""
    require_supported(b)
    p = len(graph)
    function = "draw_wishart" if graph.sum() == p * (p - 1) else "draw_gwishart"
    # rgwish stops on an absolute tolerance, so it is handed covariances near 1.
    units = outer(np.sqrt(scale.diagonal() / b * 3))
    values = _SCRIPT.call(
        function, graph=graph * 1.0, b=b, scale=scale / units, draws=draws, seed=seed
    )
    stack = values.reshape(p, p, draws).transpose(2, 0, 1) / units
    symmetric: Array = (stack + stack.mT) / 2
    return symmetric


def log_constants(
    graph: Mask, b: float, scale: Matrix, draws: int, repeats: int, seed: int
) -> Vector:
    """Independent answers of `gnorm`, each from `draws` draws."""
    require_supported(b)
    values: Vector = _SCRIPT.call(
        "log_constants",
        graph=graph * 1.0,
        b=b,
        scale=scale,
        draws=draws,
        repeats=repeats,
        seed=seed,
    )
    return values


def search(
    model: Model,
    data: Matrix,
    edge_prior: Matrix,
    *,
    draws: int,
    burn_in: int,
    **settings: object,
) -> Run:
    """Independent runs of `bdgraph` or `bdgraph.mpl`; `settings` go to R as they are."""
    if len(edge_prior) < 3:
        raise UnsupportedError("BDgraph needs at least 3 variables; backend 'native' does not")
    off_diagonal = edge_prior[np.triu_indices(len(edge_prior), 1)]
    if not ((off_diagonal > 0) & (off_diagonal < 1)).all():
        raise UnsupportedError("BDgraph cannot force or forbid an edge; backend 'native' can")
    if model == "copula" and "fixed" not in settings and _has_few_ties(data):
        # bdgraph would stop with an error. A row of missing cells prevents that, and adds nothing.
        data, settings["n"] = np.vstack([data, np.full(len(edge_prior), np.nan)]), len(data) + 1
    answers = _SCRIPT.call(
        f"search_{model}",
        data=data,
        edge_prior=edge_prior + np.eye(len(edge_prior)) / 2,
        iterations=draws + burn_in,
        burn_in=burn_in,
        **settings,
    )
    if model == "copula":
        answers = [{**one, "K_hat": _with_unit_variances(one["K_hat"])} for one in answers]
    return run_of(answers, draws, burn_in)


def run_of(answers: Sequence[Mapping[str, Any]], draws: int, burn_in: int) -> Run:
    """Pool `bdgraph` objects. The errors come from their spread, and are NaN for a single one."""
    upper = np.triu([answer["p_links"] for answer in answers], 1)
    stacks = {"edge_probability": upper + upper.mT}
    if answers[0].get("K_hat") is not None:
        precisions = np.array([answer["K_hat"] for answer in answers])
        stacks["precision"] = (precisions + precisions.mT) / 2
    freedom = len(answers) - 1
    divisor = math.sqrt(freedom) or math.nan
    return Run(
        means={name: stack.mean(axis=0) for name, stack in stacks.items()},
        errors={name: stack.std(axis=0) / divisor for name, stack in stacks.items()},
        freedom=freedom,
        chains=len(answers),
        draws=draws,
        burn_in=burn_in,
    )


def simulate(
    p: int, n: int, graph: str, probability: float, b: float, seed: int
) -> dict[str, Array]:
    """The `G`, `data`, `sigma` and `K` of `bdgraph.sim`."""
    require_supported(b)
    answer: dict[str, Array] = _SCRIPT.call(
        "simulate", p=p, n=n, graph=graph, probability=probability, b=b, seed=seed
    )
    return answer


def _has_few_ties(table: Matrix) -> bool:
    distinct = min(len(np.unique(column)) for column in table.T)
    return distinct > 0.95 * len(table) and not np.isnan(table).any()


def _with_unit_variances(precision: Matrix) -> Matrix:
    spread = np.sqrt(np.linalg.inv(precision).diagonal())
    return precision * outer(spread)
