"""Plain R enumeration, for the sizes that are too small for BDgraph."""

from typing import Literal

from workbench.arrays import Matrix
from workbench.core.sampling.run import Run
from workbench.errors import UnsupportedError
from workbench.r.calls import RScript

ENUMERATION = "enumeration in R"

_SCRIPT = RScript("backends/small_graphs")
_MOST_VARIABLES = 3


def enumerate_graphs(
    model: Literal["gaussian", "pseudo_likelihood"],
    scatter: Matrix,
    edge_prior: Matrix,
    **settings: float,
) -> Run:
    if len(scatter) > _MOST_VARIABLES:
        raise UnsupportedError(
            f"the script enumerates up to {_MOST_VARIABLES} variables; backend 'bdgraph' takes more"
        )
    means = _SCRIPT.call(model, scatter=scatter, edge_prior=edge_prior, **settings)
    return Run(means={name: mean.reshape(scatter.shape) for name, mean in means.items()})
