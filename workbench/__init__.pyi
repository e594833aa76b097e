from workbench.checking.compare import compare as compare
from workbench.checking.comparison import Comparison as Comparison
from workbench.checking.crosscheck import crosscheck as crosscheck
from workbench.checking.diagnose import diagnose as diagnose
from workbench.checking.diagnosis import Diagnosis as Diagnosis
from workbench.checking.report import Report as Report
from workbench.checking.verdict import Verdict as Verdict
from workbench.data.covariance import Covariance as Covariance
from workbench.data.files import read_table as read_table
from workbench.data.observations import Observations as Observations
from workbench.errors import ConvergenceError as ConvergenceError
from workbench.errors import InputError as InputError
from workbench.errors import RCallError as RCallError
from workbench.errors import RCrashError as RCrashError
from workbench.errors import RecordError as RecordError
from workbench.errors import RError as RError
from workbench.errors import RTimeoutError as RTimeoutError
from workbench.errors import RUnavailableError as RUnavailableError
from workbench.errors import RWarning as RWarning
from workbench.errors import UnsupportedError as UnsupportedError
from workbench.errors import WorkbenchError as WorkbenchError
from workbench.errors import WorkbenchWarning as WorkbenchWarning
from workbench.labs.lab import Lab as Lab
from workbench.labs.runner import reproduce as reproduce
from workbench.models.base import Estimator as Estimator
from workbench.models.bayes.copula_graph import CopulaGraphPosterior as CopulaGraphPosterior
from workbench.models.bayes.fixed_graph import GWishartPosterior as GWishartPosterior
from workbench.models.bayes.g_inverse_wishart import GInverseWishart as GInverseWishart
from workbench.models.bayes.g_wishart import GWishart as GWishart
from workbench.models.bayes.g_wishart_design import GWishartDesign as GWishartDesign
from workbench.models.bayes.graph_posterior import GraphPosterior as GraphPosterior
from workbench.models.bayes.post_processed import BandedPosterior as BandedPosterior
from workbench.models.bayes.post_processed import ThresholdedPosterior as ThresholdedPosterior
from workbench.models.bayes.pseudo_likelihood import PseudoLikelihoodGraph as PseudoLikelihoodGraph
from workbench.models.bayes.shrinkage_inverse_wishart import (
    ShrinkageInverseWishart as ShrinkageInverseWishart,
)
from workbench.models.bayes.sparse_priors import BetaMixture as BetaMixture
from workbench.models.bayes.sparse_priors import SpikeSlabCovariance as SpikeSlabCovariance
from workbench.models.bayes.sparse_priors import SpikeSlabPrecision as SpikeSlabPrecision
from workbench.models.classical.cholesky import BandedCholesky as BandedCholesky
from workbench.models.classical.cholesky import LassoCholesky as LassoCholesky
from workbench.models.classical.components import CCA as CCA
from workbench.models.classical.components import PCA as PCA
from workbench.models.classical.conjugate import Jeffreys as Jeffreys
from workbench.models.classical.conjugate import NormalWishart as NormalWishart
from workbench.models.classical.conjugate import ZeroMeanWishart as ZeroMeanWishart
from workbench.models.classical.decompositions import CholeskyDecomposition as CholeskyDecomposition
from workbench.models.classical.decompositions import cholesky as cholesky
from workbench.models.classical.decompositions import modified_cholesky as modified_cholesky
from workbench.models.classical.decompositions import spectral as spectral
from workbench.models.classical.discriminant import LinearDiscriminant as LinearDiscriminant
from workbench.models.classical.discriminant import QuadraticDiscriminant as QuadraticDiscriminant
from workbench.models.classical.independence import (
    ConditionalIndependenceTest as ConditionalIndependenceTest,
)
from workbench.models.classical.independence import IndependenceTest as IndependenceTest
from workbench.models.classical.likelihood import log_likelihood as log_likelihood
from workbench.models.classical.likelihood_ratio import (
    BlockIndependenceTest as BlockIndependenceTest,
)
from workbench.models.classical.likelihood_ratio import GraphFitTest as GraphFitTest
from workbench.models.classical.likelihood_ratio import (
    MutualIndependenceTest as MutualIndependenceTest,
)
from workbench.models.classical.sample_covariance import SampleCovariance as SampleCovariance
from workbench.models.classical.wishart import InverseWishart as InverseWishart
from workbench.models.classical.wishart import Wishart as Wishart
from workbench.models.correlations import Correlation as Correlation
from workbench.models.correlations import NormalScores as NormalScores
from workbench.models.correlations import RankCorrelation as RankCorrelation
from workbench.models.covariance.banding import Banding as Banding
from workbench.models.covariance.banding import Tapering as Tapering
from workbench.models.covariance.eigenvalue_shrinkage import (
    NonlinearShrinkage as NonlinearShrinkage,
)
from workbench.models.covariance.eigenvalue_shrinkage import Stein as Stein
from workbench.models.covariance.linear_shrinkage import OAS as OAS
from workbench.models.covariance.linear_shrinkage import LedoitWolf as LedoitWolf
from workbench.models.covariance.linear_shrinkage import SchaferStrimmer as SchaferStrimmer
from workbench.models.covariance.penalized_covariance import (
    PenalizedCovariance as PenalizedCovariance,
)
from workbench.models.covariance.ranking import rank_estimators as rank_estimators
from workbench.models.covariance.splits import RandomSplits as RandomSplits
from workbench.models.covariance.thresholding import PenalizedLeastSquares as PenalizedLeastSquares
from workbench.models.covariance.thresholding import Thresholding as Thresholding
from workbench.models.designs.base import Design as Design
from workbench.models.designs.dags import HubDAGDesign as HubDAGDesign
from workbench.models.designs.dags import RandomDAGDesign as RandomDAGDesign
from workbench.models.designs.given import CovarianceDesign as CovarianceDesign
from workbench.models.designs.given import GraphDesign as GraphDesign
from workbench.models.designs.graphs import BandDesign as BandDesign
from workbench.models.designs.graphs import ClusterDesign as ClusterDesign
from workbench.models.designs.graphs import HubDesign as HubDesign
from workbench.models.designs.graphs import RandomGraphDesign as RandomGraphDesign
from workbench.models.designs.graphs import ScaleFreeDesign as ScaleFreeDesign
from workbench.models.graphs.correlation_threshold import (
    CorrelationThreshold as CorrelationThreshold,
)
from workbench.models.graphs.graphical_lasso import GraphicalLasso as GraphicalLasso
from workbench.models.graphs.known_graph import KnownGraph as KnownGraph
from workbench.models.graphs.max_det import MaxDet as MaxDet
from workbench.models.graphs.neighborhood_selection import (
    NeighborhoodSelection as NeighborhoodSelection,
)
from workbench.models.graphs.penalized_precision import PenalizedPrecision as PenalizedPrecision
from workbench.models.graphs.tiger import Tiger as Tiger
from workbench.models.regression import PenalizedRegression as PenalizedRegression
from workbench.models.scores import frobenius_loss as frobenius_loss
from workbench.models.scores import graph_scores as graph_scores
from workbench.models.scores import operator_loss as operator_loss
from workbench.models.scores import roc as roc
from workbench.models.scores import stein_loss as stein_loss
from workbench.models.tuning.rules import BIC as BIC
from workbench.models.tuning.rules import EBIC as EBIC
from workbench.models.tuning.rules import RIC as RIC
from workbench.models.tuning.rules import Automatic as Automatic
from workbench.models.tuning.rules import ChanceLevel as ChanceLevel
from workbench.models.tuning.rules import CrossValidation as CrossValidation
from workbench.models.tuning.rules import EdgeCount as EdgeCount
from workbench.models.tuning.rules import StARS as StARS
from workbench.models.uncertainty.bootstrap import Bootstrap as Bootstrap
from workbench.models.uncertainty.edge_tests import EdgeTests as EdgeTests
from workbench.r.calls import run_r as run_r
from workbench.r.examples import load_example as load_example
from workbench.r.session import use_r as use_r
from workbench.replay.run import replay_script as replay_script
from workbench.report.graphml import to_networkx as to_networkx
from workbench.report.graphml import write_graphml as write_graphml
from workbench.report.plots.network_layout import network_layout as network_layout
from workbench.results.base import Fit as Fit
from workbench.results.cholesky import CholeskyFit as CholeskyFit
from workbench.results.conjugate import ConjugateFit as ConjugateFit
from workbench.results.correlation import CorrelationFit as CorrelationFit
from workbench.results.correlation import NormalScoresFit as NormalScoresFit
from workbench.results.covariance import CovarianceFit as CovarianceFit
from workbench.results.covariance_posterior import (
    CovarianceGraphPosterior as CovarianceGraphPosterior,
)
from workbench.results.covariance_posterior import CovariancePosterior as CovariancePosterior
from workbench.results.covariance_posterior import PostProcessedFit as PostProcessedFit
from workbench.results.covariance_posterior import PrecisionPosterior as PrecisionPosterior
from workbench.results.discriminant import DiscriminantFit as DiscriminantFit
from workbench.results.graph_estimates import CorrelationGraphFit as CorrelationGraphFit
from workbench.results.graph_estimates import KnownGraphFit as KnownGraphFit
from workbench.results.graph_estimates import ReweightedFit as ReweightedFit
from workbench.results.graph_posterior import GraphPosteriorFit as GraphPosteriorFit
from workbench.results.graph_posterior import LogConstant as LogConstant
from workbench.results.graph_posterior import StructureFit as StructureFit
from workbench.results.graphs import GraphFit as GraphFit
from workbench.results.graphs import PrecisionFit as PrecisionFit
from workbench.results.independence import ChiSquaredFit as ChiSquaredFit
from workbench.results.independence import PairTestsFit as PairTestsFit
from workbench.results.multivariate import CanonicalFit as CanonicalFit
from workbench.results.multivariate import ComponentsFit as ComponentsFit
from workbench.results.neighborhoods import NeighborhoodFit as NeighborhoodFit
from workbench.results.neighborhoods import TigerFit as TigerFit
from workbench.results.path import PenaltyPath as PenaltyPath
from workbench.results.posterior import PosteriorFit as PosteriorFit
from workbench.results.ranking import Ranking as Ranking
from workbench.results.recovery import ROC as ROC
from workbench.results.recovery import GraphScores as GraphScores
from workbench.results.regression import RegressionFit as RegressionFit
from workbench.results.regression import RegressionPath as RegressionPath
from workbench.results.shrinkage import ShrinkageFit as ShrinkageFit
from workbench.results.simulation import Simulation as Simulation
from workbench.results.simulation import Truth as Truth
from workbench.results.sparse_covariance import SparseCovarianceFit as SparseCovarianceFit
from workbench.results.tuning import Tuning as Tuning
from workbench.results.uncertainty import BootstrapFit as BootstrapFit
from workbench.results.uncertainty import EdgeTestFit as EdgeTestFit
from workbench.runtime.r_random import RRandom as RRandom
from workbench.runtime.replicates import workers as workers
from workbench.runtime.threads import set_threads as set_threads
from workbench.studies.result import StudyResult as StudyResult
from workbench.studies.result import read_study as read_study
from workbench.studies.study import Study as Study

def exported_from(prefix: str) -> list[str]: ...
def require_supported_platform() -> None: ...
