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
from workbench.results.ranking import Ranking as Ranking
from workbench.results.shrinkage import ShrinkageFit as ShrinkageFit
from workbench.results.sparse_covariance import SparseCovarianceFit as SparseCovarianceFit
