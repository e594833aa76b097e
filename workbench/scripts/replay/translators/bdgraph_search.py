"""`bdgraph` and `bdgraph.mpl`."""

import dataclasses
import math
from typing import Any

import numpy as np

from workbench.arrays import Matrix
from workbench.checking.comparison import Comparison
from workbench.checking.stochastic import monte_carlo_differences
from workbench.checking.verdict import Verdict
from workbench.errors import UnsupportedError
from workbench.methods.graph_posterior.check import compare_search
from workbench.r.packages.bdgraph.adapter import require_supported, run_of
from workbench.r.values import RList
from workbench.referee.graph_enumeration import MOST_VARIABLES
from workbench.scripts.replay.assessment import Assessment, as_matrix, by_definition, exactly, noted
from workbench.scripts.replay.saved_call import SavedCall
from workbench.scripts.replay.translation import Equivalent, translates, unless_altered
from workbench.scripts.replay.translators.bdgraph_summaries import edge_probabilities

_RERUNS, _MOST_RERUNS = 16, 256
# In iterations times the cube of the variables.
_CHEAP_RUN = 2.5e6
# A column's mean is called out once it is this many standard errors from zero.
_OFF_CENTRE = 5
_NOISY = 0.05


@translates("BDgraph::bdgraph", "BDgraph::bdgraph.mpl")
def search(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only(
        "data", "n", "method", "algorithm", "iter", "burnin", "not.cont", "g.prior", "df.prior",
        "g.start", "jump", "save", "cores", "threshold", "verbose", "transfer", "alpha", "operator",
    )  # fmt: skip
    if (algorithm := call.get("algorithm", "bdmcmc")) not in ("bdmcmc", "rjmcmc"):
        raise UnsupportedError("replay follows only the algorithms bdmcmc and rjmcmc")
    iterations = call.get("iter", 5000)
    burn_in = math.floor(call.get("burnin", iterations / 2))
    ours = _native_fit(call, python)
    answer = {"p_links": edge_probabilities(call.result)}
    if np.isnan(answer["p_links"]).any():
        found = by_definition(call, exactly("p_links", ours.edge_probability, answer["p_links"]))
        found = dataclasses.replace(found, reason="R's edge probabilities are NaN.")
        return noted(found, _off_centre(call))

    def against(reruns: int) -> Comparison:
        # The comparison reruns R once for each chain of the model.
        fit = dataclasses.replace(ours, model=dataclasses.replace(ours.model, chains=reruns))
        return compare_search(
            fit, answer, call.provenance, iterations=int(iterations), burn_in=burn_in,
            algorithm=algorithm,
        )  # fmt: skip

    found = against(_RERUNS)
    if call.was_altered:
        return unless_altered(call, found)
    too_noisy = found.verdict is Verdict.UNCHECKED and not found.differences
    if too_noisy and iterations * ours.data.p**3 <= _CHEAP_RUN:
        found = against(_MOST_RERUNS)
    if not call.is_repeatable:
        found = _with_precision(call, found)
    elif found.verdict is Verdict.UNCHECKED and found.differences:
        found = _as_one_of_the_reruns(found)
    return noted(found, *_remarks(call, ours.data.p, found))


def _native_fit(call: SavedCall, python: Equivalent) -> Any:
    table, method = call.table("data"), call.result["method"]
    values, prior = as_matrix(table), call.get("g.prior", _default_prior(call))
    if isinstance(prior, RList):
        raise UnsupportedError("replay takes g.prior only as a number or a matrix")
    arrays: dict[str, Any] = {"x": values}
    if np.ndim(prior):
        arrays["prior"] = (upper := np.triu(as_matrix(prior), 1)) + upper.T
    settings = f"edge_prior={'prior' if np.ndim(prior) else repr(float(prior))}"
    require_supported(b := float(call.get("df.prior", 3)))
    if method == "gcgm":
        _require_only_ranks(call, values)
        return python.run(
            f"fit = wb.CopulaGraphPosterior({settings}, b={b!r}).fit(x, seed=1)", **arrays
        )
    if method != "ggm":
        raise UnsupportedError("the workbench has only the Gaussian and the copula model")
    if call.get("method") == "gcgm":
        # With few ties it goes over to the Gaussian model of the normal scores.
        data = """
            scores = wb.NormalScores().fit(x).scores
            data = wb.Observations(scores - scores.mean(axis=0), mean=0)"""
    elif table.symmetric or call.get("n", len(values)) != len(values):
        n, scatter = int(call.get("n", len(values))), "x" if table.symmetric else "x.T @ x"
        data = f"""
            # A scatter matrix with {n} degrees of freedom.
            data = wb.Covariance({scatter} / {n + 1}, n={n + 1})"""
    else:
        data = "data = wb.Observations(x, mean=0)"
    python.run(data, **arrays)
    model = f"GraphPosterior({settings}, b={b!r}, standardize=False)"
    model = model if call.name == "bdgraph" else f"PseudoLikelihoodGraph({settings})"
    return python.run(f"fit = wb.{model}.fit(data, seed=1)")


def _default_prior(call: SavedCall) -> float:
    return float(call.ask("default_of", name="g.prior"))


def _require_only_ranks(call: SavedCall, values: Matrix) -> None:
    given = call.get("data")
    discrete = given.get("not.cont") if isinstance(given, RList) else call.get("not.cont")
    if discrete is None:
        discrete = [len(np.unique(column)) <= len(values) / 2 for column in values.T]
    if not np.all(discrete):
        raise UnsupportedError(
            "bdgraph fixes continuous columns at their normal scores, while "
            "wb.CopulaGraphPosterior gives every column the rank likelihood"
        )


def _with_precision(call: SavedCall, found: Comparison) -> Comparison:
    """A run that R cannot repeat is vouched for only by the spread of the reruns."""
    reruns: Any = found.theirs.fit
    if not found.verdict.passed or call.result["method"] != "ggm" or "K_hat" not in call.result:
        return found
    parts = {"p_links": edge_probabilities(call.result), "K_hat": as_matrix(call.result["K_hat"])}
    run = reruns.run
    spread = {name: error * math.sqrt(run.chains) for name, error in run.errors.items()}
    given = dataclasses.replace(
        run_of([parts], run.draws, run.burn_in), errors=spread, freedom=run.freedom
    )
    apart, _ = monte_carlo_differences(given, run)
    return found if Assessment(apart).matches else by_definition(call, *apart)


def _as_one_of_the_reruns(found: Comparison) -> Comparison:
    """The run is too noisy to vouch for itself, but it is exactly what R's sampler gives."""
    if not Assessment(list(found.differences), found.theirs.ruling).matches or found.ours.failed:
        return found
    reason = (
        "R repeats this run exactly, and its reruns together match the native answer within Monte "
        "Carlo error. One run of this length is noisy: raise iter."
    )
    return dataclasses.replace(found, verdict=Verdict.AGREE, reason=reason)


def _remarks(call: SavedCall, p: int, found: Comparison) -> list[str]:
    remarks = []
    if found.verdict is Verdict.DISAGREE and p > MOST_VARIABLES:
        remarks.append(
            f"The referee enumerates graphs up to {MOST_VARIABLES} variables, so it cannot say "
            "which side is right here."
        )
        if call.name == "bdgraph":
            remarks.append("On smaller problems it finds bdgraph's edge probabilities biased.")
        if call.get("jump", p // 10) > 1:
            remarks.append(
                "With jump above 1, R flips several edges at once and has another target."
            )
    reruns: Any = found.theirs.fit
    if reruns is not None and reruns.run.chains > 1:
        spread = reruns.run.errors["edge_probability"].max() * math.sqrt(reruns.run.chains)
        if spread > _NOISY:
            remarks.append(
                f"From run to run, R's edge probabilities vary by up to {spread:.2f} (sd)."
            )
    return [*remarks, _off_centre(call)]


def _off_centre(call: SavedCall) -> str:
    table = call.table("data")
    if call.get("method", "ggm") != "ggm" or table.symmetric:
        return ""
    rows = as_matrix(table)
    off = np.abs(rows.mean(axis=0)) * math.sqrt(len(rows)) > _OFF_CENTRE * rows.std(axis=0)
    remark = f"{call.name} takes the mean to be zero, and these data are not centred."
    return remark if off.any() else ""
