"""BDgraph's `graph.sim` and `bdgraph.sim`."""

import dataclasses
import math
from typing import Any

import numpy as np
from scipy.special import ndtr

from workbench.arrays import Matrix, support, to_correlation
from workbench.checking.comparison import Comparison
from workbench.checking.difference import Difference
from workbench.errors import UnsupportedError
from workbench.methods.designs.random_graphs import blocks
from workbench.methods.g_wishart.check import compare_simulation
from workbench.r.values import RMatrix
from workbench.scripts.replay.assessment import Assessment, as_matrix, by_definition, exactly, noted
from workbench.scripts.replay.saved_call import SavedCall
from workbench.scripts.replay.translation import Equivalent, translates, unless_altered
from workbench.scripts.replay.translators.bdgraph_laws import rows_code, rows_difference
from workbench.scripts.replay.translators.huge_generator import STREAM, attachment_code

_GRAPH_SETTINGS = ("p", "graph", "prob", "size", "class", "vis", "rewire")
_MARGINS = {
    "Gaussian": "",
    "non-Gaussian": """
        from scipy import stats
        x = stats.expon(scale=0.1).ppf(stats.norm.cdf(x))""",
    "mixed": """
        from scipy import stats
        laws = stats.poisson(10), stats.poisson(2), stats.expon(scale=0.1), stats.bernoulli(0.5)
        parts = np.split(x, np.arange(1, 5) * (x.shape[1] // 5), axis=1)
        x = np.hstack([*(law.ppf(stats.norm.cdf(z)) for law, z in zip(laws, parts)), parts[4]])""",
}
_ONE_DRAW = "Its one random precision is checked for its zeros; one draw cannot show its law."


@translates("BDgraph::graph.sim")
def graph_sim(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only(*_GRAPH_SETTINGS)
    return _graph_alone(call, python, call.result)


@translates("BDgraph::bdgraph.sim")
def simulation(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only(*_GRAPH_SETTINGS, "n", "type", "mean", "b", "D", "K", "sigma")
    result = call.result
    if "data" not in result:
        return _graph_alone(call, python, result["G"])
    if result["type"] not in _MARGINS:
        raise UnsupportedError("replay makes only Gaussian, non-Gaussian and mixed data")
    law = {name: as_matrix(result[name]) for name in ("G", "K", "sigma")}
    found, note = _given_law(call, python, law)
    latent = result if result["type"] == "Gaussian" else call.repeated(type="Gaussian")
    rows, mean = as_matrix(latent["data"]), np.ravel(call.get("mean", 0.0))
    ahead = _uniforms_before(
        call, (rows - mean)[0, 0] / math.sqrt(law["sigma"][0, 0]), len(law["G"])
    )
    python.run(f"{STREAM}\nspent = stream.runif({ahead})", state=call.stream().state)
    ours = python.run(rows_code(int(call.get("n")), len(law["G"])), mean=mean, sigma=law["sigma"])
    if margins := _MARGINS[result["type"]]:
        ours = python.run(margins)
    found.append(rows_difference(ours, result["data"], law["sigma"]))
    if not Assessment(found).matches:
        return by_definition(call, *found)
    judged = compare_simulation(law, call.provenance)
    judged = dataclasses.replace(judged, differences=(*judged.differences, *found))
    return unless_altered(call, noted(judged, note))


def _graph_alone(call: SavedCall, python: Equivalent, given: Any) -> Comparison:
    python.run(STREAM, state=call.stream().state)
    if (graph := _drawn_graph(call, python)) is None:
        raise UnsupportedError("replay does not draw this kind of graph")
    return by_definition(call, exactly("G", graph, given))


def _given_law(
    call: SavedCall, python: Equivalent, law: dict[str, Matrix]
) -> tuple[list[Difference], str]:
    """What the arguments fix of the graph and the matrices, and a note on what they do not."""
    kind, p = call.get("graph", "random"), len(law["G"])
    if call.get("sigma") is not None:
        return [exactly("sigma", as_matrix(call.get("sigma")), law["sigma"])], ""
    if call.get("K") is not None:
        return [exactly("K", as_matrix(call.get("K")), law["K"])], ""
    if isinstance(kind, RMatrix):
        return [exactly("G", support(as_matrix(kind)), law["G"])], _ONE_DRAW
    lag = np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    if kind == "AR1":
        return [Difference.relative("sigma", 0.7**lag, law["sigma"], 1e-10)], ""
    if kind in ("AR2", "circle"):
        ring = np.select([lag == p - 1, lag <= 1], [0.4, 0.5**lag])
        precision = np.where(lag <= 2, 0.5**lag, 0) if kind == "AR2" else ring
        sigma = to_correlation(np.linalg.inv(precision))
        return [Difference.relative("sigma", sigma, law["sigma"], 1e-10)], ""
    python.run(STREAM, state=call.stream().state)
    if (graph := _drawn_graph(call, python)) is None:
        return [], f"R's graph is taken as given. {_ONE_DRAW}"
    return [exactly("G", graph, law["G"])], _ONE_DRAW


def _drawn_graph(call: SavedCall, python: Equivalent) -> Any:
    kind, p, size = call.get("graph", "random"), int(call.get("p", 10)), call.get("size")
    kind = kind.lower() if isinstance(kind, str) else None
    if kind == "scale-free":
        return python.run(attachment_code(p))
    if kind in ("hub", "star"):
        hubs = 1 if kind == "star" else int(size or math.ceil(p / 20))
        return python.run(f"""
            hub = np.isin(np.arange(1, {p + 1}), stream.sample({p}, {hubs}))
            graph = np.logical_or.outer(hub, hub) & ~np.eye({p}, dtype=bool)""")
    if kind == "circle" and call.name == "graph.sim":
        return python.run(f"""
            ring = np.roll(np.eye({p}, dtype=bool), 1, axis=1)
            graph = ring | ring.T""")
    if kind not in ("random", "cluster"):
        return None
    chances, sizes = np.ravel(call.get("prob", 0.2)), np.ravel([] if size is None else size)
    usual = len(chances) if len(chances) > 1 else len(sizes) or max(2, math.ceil(p / 20))
    membership = blocks(p, int(call.get("class", usual)) if kind == "cluster" else 1)
    picks = []
    for group, members in enumerate(np.bincount(membership)):
        pairs, chance = math.comb(members, 2), float(chances[group % len(chances)])
        if size is not None:
            picks.append(
                f"np.isin(np.arange(1, {pairs + 1}), stream.sample({pairs}, {int(sizes[group])}))"
            )
        elif chance in (0, 1):
            picks.append(f"np.full({pairs}, {chance == 1})")
        else:
            # As R's rbinom inverts its law, from the rarer outcome's side.
            test = f">= 1 - {chance!r}" if chance <= 0.5 else f"< {chance!r}"
            picks.append(f"stream.runif({pairs}) {test}")
    code = f"""
        lower = np.tril(np.equal.outer(group, group), -1)
        lower[lower.copy()] = np.concatenate([{", ".join(picks)}])
        graph = lower | lower.T"""
    return python.run(code, group=membership)


def _uniforms_before(call: SavedCall, first_normal: float, p: int) -> int:
    """The graph and the precision take an unknown number, so the first row is looked for."""
    uniforms = call.stream().runif(20 * p**2 + 1000)
    # Two uniforms make one normal draw.
    levels = (np.floor(uniforms[:-1] * 2**27) + uniforms[1:]) / 2**27
    return int(np.abs(levels - ndtr(first_normal)).argmin())
