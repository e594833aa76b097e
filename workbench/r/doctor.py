"""What the R side has, what it lacks, and how to get it."""

from dataclasses import dataclass, field
from importlib import metadata

from workbench.core.answers import observed
from workbench.errors import RError
from workbench.r.calls import RScript
from workbench.r.installation import (
    MAIN_PACKAGES,
    REFERENCE_PACKAGES,
    find_r,
    how_to_install,
    require_rpy2,
)
from workbench.runtime.versions import untried


@dataclass(frozen=True, slots=True)
class Health:
    found: dict[str, str]
    problems: list[str]
    notes: list[str] = field(default_factory=list)


def examine(packages: tuple[str, ...] = MAIN_PACKAGES + REFERENCE_PACKAGES) -> Health:
    problems = []
    for requirement in (find_r, require_rpy2):
        try:
            requirement()
        except RError as error:
            problems.append(str(error))
    if problems:
        return Health({}, problems)
    try:
        with observed() as answers:
            described = RScript("backends/general").call("describe", packages=packages)
    except RError as error:
        return Health({}, [str(error)])
    versions = {
        "rpy2": metadata.version("rpy2"),
        **{name: version[0] for name, version in (described["packages"] or {}).items() if version},
    }
    found = {
        "R": f"{answers[0].versions['R']} at {described['home'][0]}",
        "R's BLAS": described["blas"][0],
        "R's libraries": ", ".join(described["libraries"]),
        **versions,
    }
    if absent := [name for name in packages if name not in found]:
        problems.append(f"R lacks {', '.join(absent)}; {how_to_install(absent)}")
    return Health(found, problems, untried(answers[0].versions | versions))
