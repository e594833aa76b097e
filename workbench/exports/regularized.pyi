from workbench.models.covariance.eigenvalue_shrinkage import (
    NonlinearShrinkage as NonlinearShrinkage,
)
from workbench.models.covariance.eigenvalue_shrinkage import Stein as Stein
from workbench.models.covariance.linear_shrinkage import OAS as OAS
from workbench.models.covariance.linear_shrinkage import LedoitWolf as LedoitWolf
from workbench.models.covariance.linear_shrinkage import SchaferStrimmer as SchaferStrimmer
from workbench.results.shrinkage import ShrinkageFit as ShrinkageFit
