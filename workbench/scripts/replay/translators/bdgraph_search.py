"""`bdgraph` and `bdgraph.mpl`."""

import dataclasses
import math
from typing import Any

import numpy as np

from workbench.arrays import Matrix
from workbench.checking.compare import flawed
from workbench.checking.comparison import Comparison
from workbench.checking.coverage import coverage_of
from workbench.checking.difference import Difference
from workbench.checking.verdict import Verdict
from workbench.errors import UnsupportedError
from workbench.methods.graph_posterior.given_run import compare_search
from workbench.r.objects import RList
from workbench.r.packages.bdgraph.adapter import require_supported
from workbench.referee.graph_tests import question_of
from workbench.referee.sample import sample_of
from workbench.scripts.replay.assessment import as_matrix, by_definition, exactly, noted
from workbench.scripts.replay.saved_call import SavedCall
from workbench.scripts.replay.translation import Equivalent, translates, unless_altered
from workbench.scripts.replay.translators.bdgraph_summaries import edge_probabilities

# A column's mean is called out once it is this many standard errors from zero.
_OFF_CENTRE = 5
_SHORT_RUN = {"iter": 20, "burnin": 0, "cores": 1, "save": False, "verbose": False}


@translates("BDgraph::bdgraph", "BDgraph::bdgraph.mpl")
def search(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only(
        "data", "n", "method", "algorithm", "iter", "burnin", "not.cont", "g.prior", "df.prior",
        "g.start", "jump", "save", "cores", "threshold", "verbose", "transfer", "alpha", "operator",
    )  # fmt: skip
    if (algorithm := call.get("algorithm", "bdmcmc")) not in ("bdmcmc", "rjmcmc"):
        raise UnsupportedError("replay follows only the algorithms bdmcmc and rjmcmc")
    iterations = int(call.get("iter", 5000))
    burn_in = math.floor(call.get("burnin", iterations / 2))
    ours = _native_fit(call, python)
    answer = {"p_links": edge_probabilities(call.result)}
    if np.isnan(answer["p_links"]).any():
        found = by_definition(call, exactly("p_links", ours.edge_probability, answer["p_links"]))
        found = dataclasses.replace(found, reason="R's edge probabilities are NaN.")
        return noted(found, _off_centre(call))
    if call.result["method"] == "ggm" and "K_hat" in call.result:
        answer["K_hat"] = as_matrix(call.result["K_hat"])
    if failed := flawed(ours, coverage_of(ours)):
        return failed
    if not (asked := _same_question(call, ours)).within:
        found = by_definition(call, asked)
        return dataclasses.replace(found, reason="R was asked another question than Python.")

    p, start = ours.data.p, call.get("g.start", "empty")
    found = compare_search(
        ours, answer, call.provenance, iterations=iterations, burn_in=burn_in, algorithm=algorithm,
        jump=int(call.get("jump", p // 10 if p > 10 and iterations > 5000 / p else 1)),
        start=start if isinstance(start, str) else _starting_graph(start),
        repeatable=call.is_repeatable,
    )  # fmt: skip
    return noted(unless_altered(call, found), _off_centre(call), _other_scores(ours, found))


def _starting_graph(start: object) -> Matrix:
    if isinstance(start, RList):
        start = start.get("last_graph", start.get("G"))
    return as_matrix(start)


def _same_question(call: SavedCall, ours: Any) -> Difference:
    """From one random state, a few steps on the script's arguments and on ours must be the same."""
    question = question_of(ours.model, sample_of(ours.data))
    stated = {"data": question.table, "n": question.n, "g.prior": question.edge_prior}
    if call.name == "bdgraph":
        stated |= {"df.prior": question.b, "method": call.result["method"]}
    if question.model == "copula":
        stated["not.cont"] = 1.0 * ~question.fixed
    # Only birth-death weights change with every number in the question.
    short = _SHORT_RUN | {"algorithm": "bdmcmc", "jump": 1}
    given, own = (edge_probabilities(call.repeated(**short, **more)) for more in ({}, stated))
    return Difference.between("p_links", np.nan_to_num(own), np.nan_to_num(given), 1e-5)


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
        held = f", continuous={columns}" if (columns := _continuous(call, values)) else ""
        return python.run(
            f"fit = wb.CopulaGraphPosterior({settings}, b={b!r}{held}).fit(x, seed=1)", **arrays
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


def _continuous(call: SavedCall, values: Matrix) -> list[int]:
    """The columns that bdgraph holds at their normal scores."""
    given = call.get("data")
    discrete = given.get("not.cont") if isinstance(given, RList) else call.get("not.cont")
    if discrete is None:
        discrete = [len(np.unique(column)) <= len(values) / 2 for column in values.T]
    return [int(column) for column in np.flatnonzero(np.ravel(discrete) == 0)]


def _other_scores(ours: Any, found: Comparison) -> str:
    question = question_of(ours.model, sample_of(ours.data))
    held = question.table[:, question.fixed].T
    if found.verdict is Verdict.AGREE or all(len(set(c[~np.isnan(c)])) == len(c) for c in held):
        return ""
    return (
        "In the normal scores of continuous columns, bdgraph breaks ties at random and ranks gaps "
        "last. Python averages the ranks of ties and leaves gaps out."
    )


def _off_centre(call: SavedCall) -> str:
    table = call.table("data")
    if call.get("method", "ggm") != "ggm" or table.symmetric:
        return ""
    rows = as_matrix(table)
    off = np.abs(rows.mean(axis=0)) * math.sqrt(len(rows)) > _OFF_CENTRE * rows.std(axis=0)
    remark = f"{call.name} takes the mean to be zero, and these data are not centred."
    return remark if off.any() else ""
