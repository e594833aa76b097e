from workbench.models.graphs.correlation_threshold import (
    CorrelationThreshold as CorrelationThreshold,
)
from workbench.models.graphs.known_graph import KnownGraph as KnownGraph
from workbench.models.graphs.max_det import MaxDet as MaxDet
from workbench.models.graphs.neighborhood_selection import (
    NeighborhoodSelection as NeighborhoodSelection,
)
from workbench.models.graphs.penalized_precision import PenalizedPrecision as PenalizedPrecision
from workbench.models.graphs.tiger import Tiger as Tiger
from workbench.models.regression import PenalizedRegression as PenalizedRegression
from workbench.results.graph_estimates import CorrelationGraphFit as CorrelationGraphFit
from workbench.results.graph_estimates import KnownGraphFit as KnownGraphFit
from workbench.results.graph_estimates import ReweightedFit as ReweightedFit
from workbench.results.neighborhoods import NeighborhoodFit as NeighborhoodFit
from workbench.results.neighborhoods import TigerFit as TigerFit
from workbench.results.regression import RegressionFit as RegressionFit
from workbench.results.regression import RegressionPath as RegressionPath
