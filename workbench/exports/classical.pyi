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
from workbench.results.cholesky import CholeskyFit as CholeskyFit
from workbench.results.conjugate import ConjugateFit as ConjugateFit
from workbench.results.discriminant import DiscriminantFit as DiscriminantFit
from workbench.results.independence import ChiSquaredFit as ChiSquaredFit
from workbench.results.independence import PairTestsFit as PairTestsFit
from workbench.results.multivariate import CanonicalFit as CanonicalFit
from workbench.results.multivariate import ComponentsFit as ComponentsFit
