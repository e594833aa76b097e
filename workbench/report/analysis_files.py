"""What `--out` writes about a network beyond its matrices: pictures, centralities and GraphML."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from workbench.core.drawing import Picture
from workbench.core.estimator import Fit
from workbench.core.graph_fit import GraphFit
from workbench.methods.centrality.measures import sums_of_edges
from workbench.methods.centrality.model import Centrality
from workbench.methods.centrality.result import CentralityFit
from workbench.methods.comparison.result import ComparisonFit
from workbench.methods.graph_posterior.student import StudentFit
from workbench.methods.stability.result import StabilityFit
from workbench.methods.uncertainty.result import BootstrapFit
from workbench.report.graphml import MOST_FOR_PATHS, graphml_bytes

Files = dict[str, Picture | pd.DataFrame | bytes]

_MOST_FOR_RESAMPLED_PATHS = 200


def analysis_files(fit: Fit, drawing: Mapping[str, Any]) -> Files:
    """By file name; empty if `fit` is not about a network. `drawing` holds the plot's options."""
    if isinstance(fit, ComparisonFit):
        permutations = fit.plot_permutations()
        permutations.suptitle("Permutation tests of the difference between the networks", size=11)
        return {"networks.png": fit.plot(**drawing), "permutations.png": permutations}
    if isinstance(fit, StabilityFit):
        stability = fit.plot()
        stability.suptitle("Stability of the network as cases are dropped", size=11)
        return {"stability.png": stability}
    if isinstance(fit, GraphFit):
        nodes = _centrality_of(fit, drawing.get("groups"))
        files = _of_network(nodes, drawing) | {"centrality.csv": nodes.table()}
        if isinstance(fit, StudentFit) and fit.weights is not None:
            files["weights.png"] = fit.plot_weights()
        return files
    if not isinstance(fit, CentralityFit):
        return {}
    files = _of_network(fit, drawing)
    if fit.draws is not None:
        files["differences_edge.png"] = fit.plot_differences("edge", labels=drawing.get("labels"))
        files["differences_node.png"] = fit.plot_differences(labels=drawing.get("labels"))
    return files


def _centrality_of(fit: GraphFit, groups: object) -> CentralityFit:
    """Only what is quick: `--method centrality` gives the rest."""
    resampled = isinstance(fit, BootstrapFit)
    few = fit.data.p <= (_MOST_FOR_RESAMPLED_PATHS if resampled else MOST_FOR_PATHS)
    model = Centrality(fit.model, groups=groups, measures=None if few else sums_of_edges(groups))
    return model.answer_for(fit, intervals=resampled)


def _of_network(nodes: CentralityFit, drawing: Mapping[str, Any]) -> Files:
    from workbench.core.plot.network import plot_hubs
    from workbench.core.plot.node_labels import MOST_LABELLED

    fit, groups, table = nodes.estimate, drawing.get("groups"), nodes.table()
    files: Files = {}
    if fit.data.p > MOST_LABELLED and fit.edge_count:
        files["hubs.png"] = plot_hubs(fit, groups=groups, labels=drawing.get("labels"))
    return files | {
        "network.png": (fit.plot if isinstance(fit, GraphFit) else fit.graph.plot)(**drawing),
        "centrality.png": nodes.plot(labels=drawing.get("labels")),
        "network.graphml": graphml_bytes(
            fit,
            groups=groups,
            nodes=table.join(drawing["layout"]) if "layout" in drawing else table,
        ),
    }
