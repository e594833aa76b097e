"""Finding R, and saying how to get what is missing."""

import importlib.util
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from workbench.errors import RUnavailableError

R_VARIABLE = "WORKBENCH_R"

MAIN_PACKAGES = ("glasso", "huge", "BDgraph")
REFERENCE_PACKAGES = (
    "corpcor", "ggm", "glmnet", "Iso", "knitr", "MASS", "Matrix", "MCMCpack", "psych", "qgraph",
)  # fmt: skip

GET_R = (
    "on Debian or Ubuntu run `sudo apt-get install r-base-core r-base-dev`, "
    "elsewhere get it from conda-forge (r-base) or cran.r-project.org"
)
GET_RPY2 = 'run `pip install ".[r]"` in the workbench\'s folder'


def find_r(location: str | os.PathLike[str] | None = None) -> Path:
    """The R program: at `location`, else at $WORKBENCH_R, else on the PATH.

    A location is the program itself, or a folder with `bin/R`, such as a conda environment.
    """
    chosen = location or os.environ.get(R_VARIABLE)
    path = Path(chosen or "R").expanduser()
    program = shutil.which(path / "bin" / "R" if chosen and path.is_dir() else path)
    if program is None:
        problem = f"there is no R at {str(chosen)!r}" if chosen else "R is not installed"
        raise RUnavailableError(f"{problem}; {GET_R}")
    return Path(program).absolute()


def require_rpy2() -> None:
    if importlib.util.find_spec("rpy2") is None:
        raise RUnavailableError(f"rpy2 is not installed; {GET_RPY2}")


def how_to_install(packages: Iterable[str]) -> str:
    names = list(packages)
    apt = " ".join(f"r-cran-{name.lower()}" for name in names)
    quoted = ", ".join(f'"{name}"' for name in names)
    return f"run `sudo apt-get install {apt}`, or in R `install.packages(c({quoted}))`"
