"""Finding R, and saying how to get what is missing."""

import importlib.util
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from workbench.errors import RUnavailableError
from workbench.runtime.versions import TRIED

R_VARIABLE = "WORKBENCH_R"
PROJECT_VARIABLE = "WORKBENCH_R_PROJECT"

MAIN_PACKAGES = ("glasso", "huge", "BDgraph")
REFERENCE_PACKAGES = (
    "corpcor", "ggm", "glmnet", "Iso", "knitr", "MASS", "Matrix", "MCMCpack", "psych", "qgraph",
)  # fmt: skip
TRIED.update(
    R="4.5.3", rpy2="3.6.9", glasso="1.11", huge="1.6", BDgraph="2.72", corpcor="1.6.10",
    ggm="2.5", glmnet="4.1-6", Iso="0.0-18.1", knitr="1.42", MASS="7.3-66", Matrix="1.7-6",
    MCMCpack="1.6-3", psych="2.2.9", qgraph="1.9.3",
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


def project_folder() -> Path | None:
    """The folder whose .Rprofile `Rscript` would read here, if it has one."""
    folder = Path(os.environ.get(PROJECT_VARIABLE, "."))
    return folder.absolute() if (folder / ".Rprofile").is_file() else None


def require_rpy2() -> None:
    if importlib.util.find_spec("rpy2") is None:
        raise RUnavailableError(f"rpy2 is not installed; {GET_RPY2}")


def how_to_install(packages: Iterable[str]) -> str:
    names = list(packages)
    apt = " ".join(f"r-cran-{name.lower()}" for name in names)
    quoted = ", ".join(f'"{name}"' for name in names)
    # The second repository is Bioconductor's, which has the package graph that ggm imports.
    in_r = f"setRepositories(ind = 1:2); install.packages(c({quoted}))"
    return f"run `sudo apt-get install {apt}`, or in R `{in_r}`"
