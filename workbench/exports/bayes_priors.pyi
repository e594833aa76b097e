from workbench.models.bayes.g_inverse_wishart import GInverseWishart as GInverseWishart
from workbench.models.bayes.post_processed import BandedPosterior as BandedPosterior
from workbench.models.bayes.post_processed import ThresholdedPosterior as ThresholdedPosterior
from workbench.models.bayes.shrinkage_inverse_wishart import (
    ShrinkageInverseWishart as ShrinkageInverseWishart,
)
from workbench.models.bayes.sparse_priors import BetaMixture as BetaMixture
from workbench.models.bayes.sparse_priors import SpikeSlabCovariance as SpikeSlabCovariance
from workbench.models.bayes.sparse_priors import SpikeSlabPrecision as SpikeSlabPrecision
from workbench.results.covariance_posterior import (
    CovarianceGraphPosterior as CovarianceGraphPosterior,
)
from workbench.results.covariance_posterior import CovariancePosterior as CovariancePosterior
from workbench.results.covariance_posterior import PostProcessedFit as PostProcessedFit
from workbench.results.covariance_posterior import PrecisionPosterior as PrecisionPosterior
from workbench.results.posterior import PosteriorFit as PosteriorFit
