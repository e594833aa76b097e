# isort: skip_file
from workbench.models.tuning.rules import BIC as BIC
from workbench.models.tuning.rules import EBIC as EBIC
from workbench.models.tuning.rules import RIC as RIC
from workbench.models.tuning.rules import CrossValidation as CrossValidation
from workbench.models.tuning.rules import StARS as StARS
from workbench.results.tuning import Tuning as Tuning
from workbench.models.uncertainty.bootstrap import Bootstrap as Bootstrap
from workbench.models.uncertainty.edge_tests import EdgeTests as EdgeTests
from workbench.results.uncertainty import BootstrapFit as BootstrapFit
from workbench.results.uncertainty import EdgeTestFit as EdgeTestFit
