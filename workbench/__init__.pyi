# An import with `as` is a public name. One without it is a part of some result or setting: users
# need not name it, but pickles do.
# ruff: noqa: F401
from workbench.checking.causes import Cause
from workbench.checking.compare import compare as compare
from workbench.checking.comparison import Comparison as Comparison
from workbench.checking.comparison import Side
from workbench.checking.coverage import Coverage
from workbench.checking.crosscheck import crosscheck as crosscheck
from workbench.checking.difference import Difference
from workbench.checking.report import Report as Report
from workbench.checking.side_by_side import SideBySide as SideBySide
from workbench.checking.verdict import Verdict as Verdict
from workbench.core.covariance_fit import CovarianceFit as CovarianceFit
from workbench.core.estimator import Estimator as Estimator
from workbench.core.estimator import Fit as Fit
from workbench.core.estimator import GroupedFit as GroupedFit
from workbench.core.graph import Graph as Graph
from workbench.core.graph_fit import GraphFit as GraphFit
from workbench.core.graph_fit import PrecisionFit as PrecisionFit
from workbench.core.graph_setting import GraphSetting
from workbench.core.modules import modules as modules
from workbench.core.node_groups import NodeGroups
from workbench.core.plot.network_layout import network_layout as network_layout
from workbench.core.result import Convergence
from workbench.core.result import Provenance as Provenance
from workbench.core.sampling.run import Run
from workbench.core.sampling.sampler import Interval
from workbench.core.sampling.sampler import PosteriorFit as PosteriorFit
from workbench.core.tuned_fit import Tuning as Tuning
from workbench.core.tuning.held_out import CrossValidation as CrossValidation
from workbench.core.tuning.held_out import RandomSplits as RandomSplits
from workbench.core.tuning.information import BIC as BIC
from workbench.core.tuning.information import EBIC as EBIC
from workbench.core.tuning.path import PenaltyPath as PenaltyPath
from workbench.core.tuning.rules import SavedState
from workbench.core.tuning.stability import StARS as StARS
from workbench.data.adjustment import Adjustment
from workbench.data.awkward import awkward_tables as awkward_tables
from workbench.data.covariance import Covariance as Covariance
from workbench.data.definite import Repair
from workbench.data.files import read_labels as read_labels
from workbench.data.files import read_table as read_table
from workbench.data.grouped import Grouped as Grouped
from workbench.data.observations import Observations as Observations
from workbench.data.reading.labels import Labels as Labels
from workbench.data.selection import ClassLabels
from workbench.data.square import MatrixSetting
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
from workbench.methods.centrality.model import Centrality as Centrality
from workbench.methods.centrality.model import centrality as centrality
from workbench.methods.centrality.result import CentralityFit as CentralityFit
from workbench.methods.cholesky.decompositions import CholeskyDecomposition as CholeskyDecomposition
from workbench.methods.cholesky.decompositions import cholesky as cholesky
from workbench.methods.cholesky.decompositions import modified_cholesky as modified_cholesky
from workbench.methods.cholesky.decompositions import spectral as spectral
from workbench.methods.cholesky.model import BandedCholesky as BandedCholesky
from workbench.methods.cholesky.model import LassoCholesky as LassoCholesky
from workbench.methods.cholesky.result import CholeskyFit as CholeskyFit
from workbench.methods.cholesky.result import DecomposedFit as DecomposedFit
from workbench.methods.comparison.model import NetworkComparison as NetworkComparison
from workbench.methods.comparison.result import ComparisonFit as ComparisonFit
from workbench.methods.correlations.model import Correlation as Correlation
from workbench.methods.correlations.model import NormalScores as NormalScores
from workbench.methods.correlations.model import RankCorrelation as RankCorrelation
from workbench.methods.correlations.result import CorrelationFit as CorrelationFit
from workbench.methods.correlations.result import NormalScoresFit as NormalScoresFit
from workbench.methods.correlations.threshold import CorrelationGraphFit as CorrelationGraphFit
from workbench.methods.correlations.threshold import CorrelationThreshold as CorrelationThreshold
from workbench.methods.counts.law import DiscreteWeibull as DiscreteWeibull
from workbench.methods.counts.model import DiscreteWeibullRegression as DiscreteWeibullRegression
from workbench.methods.counts.result import CountRegressionFit as CountRegressionFit
from workbench.methods.covariance_priors.g_inverse_wishart import GInverseWishart as GInverseWishart
from workbench.methods.covariance_priors.post_processed import BandedPosterior as BandedPosterior
from workbench.methods.covariance_priors.post_processed import (
    ThresholdedPosterior as ThresholdedPosterior,
)
from workbench.methods.covariance_priors.result import (
    CovarianceGraphPosterior as CovarianceGraphPosterior,
)
from workbench.methods.covariance_priors.result import CovariancePosterior as CovariancePosterior
from workbench.methods.covariance_priors.result import PostProcessedFit as PostProcessedFit
from workbench.methods.covariance_priors.result import PrecisionPosterior as PrecisionPosterior
from workbench.methods.covariance_priors.screened import ScreenedBetaMixture as ScreenedBetaMixture
from workbench.methods.covariance_priors.screened import ScreenedPosterior as ScreenedPosterior
from workbench.methods.covariance_priors.shrinkage_inverse_wishart import (
    ShrinkageInverseWishart as ShrinkageInverseWishart,
)
from workbench.methods.covariance_priors.sparse_priors import BetaMixture as BetaMixture
from workbench.methods.covariance_priors.sparse_priors import (
    SpikeSlabCovariance as SpikeSlabCovariance,
)
from workbench.methods.covariance_priors.sparse_priors import (
    SpikeSlabPrecision as SpikeSlabPrecision,
)
from workbench.methods.designs.base import Design as Design
from workbench.methods.designs.dags import HubDAGDesign as HubDAGDesign
from workbench.methods.designs.dags import RandomDAGDesign as RandomDAGDesign
from workbench.methods.designs.given import CovarianceDesign as CovarianceDesign
from workbench.methods.designs.given import GraphDesign as GraphDesign
from workbench.methods.designs.graphs import BandDesign as BandDesign
from workbench.methods.designs.graphs import ClusterDesign as ClusterDesign
from workbench.methods.designs.graphs import HubDesign as HubDesign
from workbench.methods.designs.graphs import RandomGraphDesign as RandomGraphDesign
from workbench.methods.designs.graphs import ScaleFreeDesign as ScaleFreeDesign
from workbench.methods.designs.result import Simulation as Simulation
from workbench.methods.designs.result import Truth as Truth
from workbench.methods.g_wishart.design import GWishartDesign as GWishartDesign
from workbench.methods.g_wishart.law import GWishart as GWishart
from workbench.methods.g_wishart.posterior import GWishartPosterior as GWishartPosterior
from workbench.methods.g_wishart.result import FixedGraphFit as FixedGraphFit
from workbench.methods.g_wishart.result import LogConstant as LogConstant
from workbench.methods.graph_posterior.copula import CopulaGraphPosterior as CopulaGraphPosterior
from workbench.methods.graph_posterior.count import CountGraphFit as CountGraphFit
from workbench.methods.graph_posterior.count import CountGraphPosterior as CountGraphPosterior
from workbench.methods.graph_posterior.discrete import (
    DiscreteGraphPosterior as DiscreteGraphPosterior,
)
from workbench.methods.graph_posterior.hill_climbing import ClimbedFit as ClimbedFit
from workbench.methods.graph_posterior.hill_climbing import (
    DiscreteGraphSearch as DiscreteGraphSearch,
)
from workbench.methods.graph_posterior.model import GraphPosterior as GraphPosterior
from workbench.methods.graph_posterior.pseudo_likelihood import (
    PseudoLikelihoodGraph as PseudoLikelihoodGraph,
)
from workbench.methods.graph_posterior.result import CopulaFit as CopulaFit
from workbench.methods.graph_posterior.result import GraphPosteriorFit as GraphPosteriorFit
from workbench.methods.graph_posterior.result import StructureFit as StructureFit
from workbench.methods.graph_posterior.student import StudentFit as StudentFit
from workbench.methods.graph_posterior.student import StudentGraphPosterior as StudentGraphPosterior
from workbench.methods.graphical_lasso.concave import PenalizedPrecision as PenalizedPrecision
from workbench.methods.graphical_lasso.concave import ReweightedFit
from workbench.methods.graphical_lasso.diagnose import diagnose as diagnose
from workbench.methods.graphical_lasso.diagnosis import Candidate
from workbench.methods.graphical_lasso.diagnosis import Diagnosis as Diagnosis
from workbench.methods.graphical_lasso.max_det import MaxDet as MaxDet
from workbench.methods.graphical_lasso.model import CutFit
from workbench.methods.graphical_lasso.model import GraphicalLasso as GraphicalLasso
from workbench.methods.independence.likelihood_ratio import (
    BlockIndependenceTest as BlockIndependenceTest,
)
from workbench.methods.independence.likelihood_ratio import GraphFitTest as GraphFitTest
from workbench.methods.independence.likelihood_ratio import (
    MutualIndependenceTest as MutualIndependenceTest,
)
from workbench.methods.independence.pair_tests import (
    ConditionalIndependenceTest as ConditionalIndependenceTest,
)
from workbench.methods.independence.pair_tests import IndependenceTest as IndependenceTest
from workbench.methods.independence.result import ChiSquaredFit as ChiSquaredFit
from workbench.methods.independence.result import PairTestsFit as PairTestsFit
from workbench.methods.ising.design import IsingDesign as IsingDesign
from workbench.methods.ising.design import IsingSimulation as IsingSimulation
from workbench.methods.ising.model import Ising as Ising
from workbench.methods.ising.result import IsingFit as IsingFit
from workbench.methods.joint.model import JointGraphicalLasso as JointGraphicalLasso
from workbench.methods.joint.result import JointFit as JointFit
from workbench.methods.known_graph.model import KnownGraph as KnownGraph
from workbench.methods.known_graph.result import KnownGraphFit as KnownGraphFit
from workbench.methods.latent.model import LatentGraphicalLasso as LatentGraphicalLasso
from workbench.methods.latent.result import LatentFit as LatentFit
from workbench.methods.multivariate.classifier import DiscriminantFit as DiscriminantFit
from workbench.methods.multivariate.components import CCA as CCA
from workbench.methods.multivariate.components import PCA as PCA
from workbench.methods.multivariate.discriminant import LinearDiscriminant as LinearDiscriminant
from workbench.methods.multivariate.discriminant import (
    QuadraticDiscriminant as QuadraticDiscriminant,
)
from workbench.methods.multivariate.result import CanonicalFit as CanonicalFit
from workbench.methods.multivariate.result import ComponentsFit as ComponentsFit
from workbench.methods.neighborhoods.model import NeighborhoodSelection as NeighborhoodSelection
from workbench.methods.neighborhoods.result import NeighborhoodFit as NeighborhoodFit
from workbench.methods.neighborhoods.result import TigerFit as TigerFit
from workbench.methods.neighborhoods.tiger import Tiger as Tiger
from workbench.methods.penalized.rules import RIC as RIC
from workbench.methods.penalized.rules import Automatic as Automatic
from workbench.methods.penalized.rules import ChanceLevel as ChanceLevel
from workbench.methods.penalized.rules import EdgeCount as EdgeCount
from workbench.methods.ranking.model import rank_estimators as rank_estimators
from workbench.methods.ranking.result import Ranking as Ranking
from workbench.methods.regression.model import PenalizedRegression as PenalizedRegression
from workbench.methods.regression.result import RegressionFit as RegressionFit
from workbench.methods.regression.result import RegressionPath as RegressionPath
from workbench.methods.sample_covariance.model import SampleCovariance as SampleCovariance
from workbench.methods.scores.result import ROC as ROC
from workbench.methods.scores.result import GraphScores as GraphScores
from workbench.methods.scores.scores import frobenius_loss as frobenius_loss
from workbench.methods.scores.scores import graph_scores as graph_scores
from workbench.methods.scores.scores import operator_loss as operator_loss
from workbench.methods.scores.scores import roc as roc
from workbench.methods.scores.scores import stein_loss as stein_loss
from workbench.methods.shrinkage.eigenvalues import NonlinearShrinkage as NonlinearShrinkage
from workbench.methods.shrinkage.eigenvalues import Stein as Stein
from workbench.methods.shrinkage.linear import OAS as OAS
from workbench.methods.shrinkage.linear import LedoitWolf as LedoitWolf
from workbench.methods.shrinkage.linear import SchaferStrimmer as SchaferStrimmer
from workbench.methods.shrinkage.result import ShrinkageFit as ShrinkageFit
from workbench.methods.sparse_covariance.banding import Banding as Banding
from workbench.methods.sparse_covariance.banding import Tapering as Tapering
from workbench.methods.sparse_covariance.likelihood import (
    PenalizedCovariance as PenalizedCovariance,
)
from workbench.methods.sparse_covariance.result import SparseCovarianceFit as SparseCovarianceFit
from workbench.methods.sparse_covariance.thresholding import (
    PenalizedLeastSquares as PenalizedLeastSquares,
)
from workbench.methods.sparse_covariance.thresholding import Thresholding as Thresholding
from workbench.methods.stability.model import Stability as Stability
from workbench.methods.stability.result import StabilityFit as StabilityFit
from workbench.methods.stepwise.model import StepwiseGraph as StepwiseGraph
from workbench.methods.stepwise.result import StepwiseFit as StepwiseFit
from workbench.methods.uncertainty.bootstrap import Bootstrap as Bootstrap
from workbench.methods.uncertainty.edge_tests import EdgeTests as EdgeTests
from workbench.methods.uncertainty.result import BootstrapFit as BootstrapFit
from workbench.methods.uncertainty.result import EdgeTestFit as EdgeTestFit
from workbench.methods.wishart.conjugate import Jeffreys as Jeffreys
from workbench.methods.wishart.conjugate import NormalWishart as NormalWishart
from workbench.methods.wishart.conjugate import ZeroMeanWishart as ZeroMeanWishart
from workbench.methods.wishart.laws import InverseWishart as InverseWishart
from workbench.methods.wishart.laws import Wishart as Wishart
from workbench.methods.wishart.likelihood import log_likelihood as log_likelihood
from workbench.methods.wishart.result import ConjugateFit as ConjugateFit
from workbench.methods.wishart.result import Draws
from workbench.r.calls import run_r as run_r
from workbench.r.examples import load_example as load_example
from workbench.r.objects import RArray as RArray
from workbench.r.objects import RList as RList
from workbench.r.objects import RText as RText
from workbench.r.session import use_r as use_r
from workbench.referee.ruling import Ruling
from workbench.report.graphml import to_networkx as to_networkx
from workbench.report.graphml import write_graphml as write_graphml
from workbench.report.paragraph import methods_paragraph as methods_paragraph
from workbench.runtime.r_random import RRandom as RRandom
from workbench.runtime.replicates import workers as workers
from workbench.runtime.threads import set_threads as set_threads
from workbench.scripts.diff.outcome import ResultDiff as ResultDiff
from workbench.scripts.diff.outcome import ScriptDiff as ScriptDiff
from workbench.scripts.diff.outcome import VariableDiff
from workbench.scripts.diff.ports import PortsDiff as PortsDiff
from workbench.scripts.diff.ports import diff_ports as diff_ports
from workbench.scripts.diff.run import diff_scripts as diff_scripts
from workbench.scripts.functions.outcome import CaseDiff
from workbench.scripts.functions.outcome import FunctionDiff as FunctionDiff
from workbench.scripts.functions.run import diff_function as diff_function
from workbench.scripts.labs.findings import Finding
from workbench.scripts.labs.findings import LabDiff as LabDiff
from workbench.scripts.labs.lab import Lab as Lab
from workbench.scripts.labs.runner import Reproduction as Reproduction
from workbench.scripts.labs.runner import reproduce as reproduce
from workbench.scripts.replay.outcome import CallSite, ReplayedCall
from workbench.scripts.replay.outcome import Replay as Replay
from workbench.scripts.replay.run import replay_script as replay_script
from workbench.scripts.source import Place
from workbench.stored import read_pickle as read_pickle
from workbench.studies.result import StudyResult as StudyResult
from workbench.studies.result import read_study as read_study
from workbench.studies.study import Study as Study
from workbench.testing.recorded import recorded as recorded

def exported_from(prefix: str) -> list[str]: ...
def require_supported_platform() -> None: ...
def home_of(name: str) -> str | None: ...
def new_instance(name: str, *arguments: object) -> object: ...
