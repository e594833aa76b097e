"""The Wishart laws in MCMCpack and in R's stats package."""

from workbench.arrays import Array, Matrix, Vector
from workbench.r.calls import RScript

_PATH = "backends/wishart"
_SCRIPTS = {"mcmcpack": RScript(_PATH, ("MCMCpack",)), "stats": RScript(_PATH)}

BACKENDS = tuple(_SCRIPTS)


def sample(
    backend: str, df: float, scale: Matrix, draws: int, seed: int, *, inverse: bool
) -> Array:
    values: Array = _SCRIPTS[backend].call(
        f"sample_{backend}", df=df, scale=scale, draws=draws, seed=seed, inverse=inverse
    )
    stack: Array = values.reshape(*scale.shape, draws).transpose(2, 0, 1)
    symmetric: Array = (stack + stack.mT) / 2
    return symmetric


def log_densities(
    backend: str, df: float, scale: Matrix, points: Array, *, inverse: bool
) -> Vector:
    values: Vector = _SCRIPTS[backend].call(
        f"log_densities_{backend}", df=df, scale=scale, points=list(points), inverse=inverse
    )
    return values
