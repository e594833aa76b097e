"""BDgraph's `rwish`, `rgwish`, `gnorm` and `rmvnorm`."""

import dataclasses
import math
from typing import Any

import numpy as np

from workbench.arrays import Array
from workbench.checking.causes import together
from workbench.checking.check import CLOSED_FORM_TOLERANCE
from workbench.checking.comparison import Comparison, decide
from workbench.checking.difference import Difference
from workbench.methods.g_wishart.check import compare_constant, compare_draws
from workbench.r.objects import RList
from workbench.r.packages.bdgraph.defects import ROUNDS_B
from workbench.scripts.replay.assessment import as_matrix, by_definition, noted
from workbench.scripts.replay.saved_call import SavedCall
from workbench.scripts.replay.translation import Equivalent, translates, unless_altered
from workbench.scripts.replay.translators.bdgraph_summaries import graph_of, visited

_FEWEST_DRAWS, _MOST_DRAWS, _DRAWN_ENTRIES = 1000, 20_000, 2**21


@translates("BDgraph::rwish", "BDgraph::rgwish")
def wishart_draws(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only("n", "p", "adj", "b", "D", "threshold")
    law, count = _law(call, python), int(call.get("n", 1))
    python.run(f"draws = law.sample({count}, seed=1)")
    # A few draws show nothing, but they begin a longer run from the same state.
    enough = max(count, int(np.clip(_DRAWN_ENTRIES // law.p**2, _FEWEST_DRAWS, _MOST_DRAWS)))
    given, longer = _stack(call.result, law.p), _stack(call.repeated(n=enough), law.p)
    if not (start := Difference.relative("draws", longer[:count], given, 1e-9)).within:
        return unless_altered(call, by_definition(call, start))
    found = compare_draws(law, (longer + longer.mT) / 2, call.provenance, 1)
    if not found.verdict.passed and law.b % 1 and law.b > 3:
        whole = dataclasses.replace(law, b=math.floor(law.b))
        again = compare_draws(whole, (longer + longer.mT) / 2, call.provenance, 1)
        rounded = ROUNDS_B.confirmed(f"its draws are those of b={whole.b:g}.", sampler=call.name)
        cause = together([rounded, again.cause])
        if again.verdict.passed:
            found = decide(found.ours, found.theirs, found.differences, lambda: cause)
    note = f"The law was tested on {enough:,} draws from the same state, which begin with these."
    return noted(found, note * (enough > count))


@translates("BDgraph::gnorm")
def constant(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only("adj", "b", "D", "iter")
    law = _law(call, python)
    found = compare_constant(
        law, float(call.result), int(call.get("iter", 100)), call.provenance, 1
    )
    if found.differences:
        python.run("constant = law.log_constant(seed=1)")
    return unless_altered(call, found)


@translates("BDgraph::rmvnorm")
def normal_rows(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only("n", "mean", "sigma")
    mean = np.ravel(call.get("mean", 0.0))
    sigma = as_matrix(call.get("sigma", np.eye(len(mean))))
    python.run("stream = wb.RRandom.from_state(state)", state=call.stream().state)
    ours = python.run(rows_code(int(call.get("n", 10)), len(sigma)), mean=mean, sigma=sigma)
    return by_definition(call, rows_difference(ours, call.result, sigma))


def rows_code(n: int, p: int) -> str:
    return f"x = mean + stream.rnorm({n * p}).reshape({n}, {p}) @ np.linalg.cholesky(sigma).T"


def rows_difference(ours: Array, theirs: Any, sigma: Array) -> Difference:
    size = np.sqrt(sigma.diagonal()) * np.sqrt(np.linalg.cond(sigma)) + np.abs(ours)
    return Difference.between("data", ours, as_matrix(theirs), CLOSED_FORM_TOLERANCE * size)


def _law(call: SavedCall, python: Equivalent) -> Any:
    given = call.get("adj")
    if call.name == "rwish":
        upper = np.triu(np.ones((int(call.get("p", 2)),) * 2, bool), 1)
    elif isinstance(given, RList) and "sample_graphs" in given:
        graphs, weights = visited(given)
        upper = graphs[weights.argmax()]
    else:
        upper = graph_of(given)
    scale = as_matrix(call.get("D", np.eye(len(upper))))
    code = f"law = wb.GWishart(graph, b={float(call.get('b', 3))!r}, scale=D)"
    return python.run(code, graph=upper | upper.T, D=scale)


def _stack(value: Any, p: int) -> Array:
    return np.asarray(value, float).reshape(p, p, -1).transpose(2, 0, 1)
