# isort: skip_file
from workbench.models.tuning.rules import BIC as BIC
from workbench.models.tuning.rules import EBIC as EBIC
from workbench.models.tuning.rules import RIC as RIC
from workbench.models.tuning.rules import CrossValidation as CrossValidation
from workbench.models.tuning.rules import StARS as StARS
from workbench.results.tuning import Tuning as Tuning
