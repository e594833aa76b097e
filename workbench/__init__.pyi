# ruff: noqa: F403
from workbench.exports.bayes_graphs import *
from workbench.exports.bayes_priors import *
from workbench.exports.classical import *
from workbench.exports.core import *
from workbench.exports.graph_estimators import *
from workbench.exports.labs import *
from workbench.exports.real_data import *
from workbench.exports.regularized import *
from workbench.exports.replay import *
from workbench.exports.studies import *
from workbench.exports.tuning import *

def exported_from(prefix: str) -> list[str]: ...
