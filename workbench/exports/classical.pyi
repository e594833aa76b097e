from workbench.models.classical.sample_covariance import SampleCovariance as SampleCovariance
from workbench.models.classical.wishart import InverseWishart as InverseWishart
from workbench.models.classical.wishart import Wishart as Wishart
