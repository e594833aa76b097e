# isort: skip_file
# Errors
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

# Input
from workbench.data.covariance import Covariance as Covariance
from workbench.data.observations import Observations as Observations
from workbench.data.files import read_table as read_table
from workbench.r.examples import load_example as load_example

# Results
from workbench.results.base import Fit as Fit
from workbench.results.covariance import CovarianceFit as CovarianceFit
from workbench.results.graphs import GraphFit as GraphFit
from workbench.results.graphs import PrecisionFit as PrecisionFit
from workbench.results.path import PenaltyPath as PenaltyPath

# R and threads
from workbench.r.calls import run_r as run_r
from workbench.r.session import use_r as use_r
from workbench.runtime.threads import set_threads as set_threads

# Checking
from workbench.checking.compare import compare as compare
from workbench.checking.comparison import Comparison as Comparison
from workbench.checking.crosscheck import crosscheck as crosscheck
from workbench.checking.diagnosis import Diagnosis as Diagnosis
from workbench.checking.diagnose import diagnose as diagnose
from workbench.checking.report import Report as Report
from workbench.checking.verdict import Verdict as Verdict

# Graph estimators and their tuning
from workbench.models.base import Estimator as Estimator
from workbench.models.graphs.graphical_lasso import GraphicalLasso as GraphicalLasso
from workbench.runtime.r_random import RRandom as RRandom
