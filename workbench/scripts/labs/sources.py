"""Finding a lab's two files."""

import re
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import InputError
from workbench.runtime.files import read_script, shipped_folder

_BUILT_IN = re.compile(r"lab(\d\d)_(\w+)")


@dataclass(frozen=True, slots=True)
class LabSource:
    name: str
    r_script: Path
    twin: Path
    record: Path
    built_in: bool = False

    @property
    def r_code(self) -> str:
        return read_script(self.r_script)

    @property
    def python_code(self) -> str:
        return read_script(self.twin)


def built_in_labs() -> list[LabSource]:
    scripts, twins = shipped_folder("r_scripts"), shipped_folder("reproductions")
    return [
        LabSource(
            script.stem,
            script,
            twins / f"{script.stem}.py",
            twins / "records" / f"{script.stem}.json",
            True,
        )
        for script in sorted(scripts.glob("labs/*.R"))
    ]


def find_lab(name: str | Path) -> LabSource:
    """A built-in lab by number or name, or the user's own by the path of either file."""
    path = Path(name)
    stem = path.with_suffix("") if path.suffix in (".R", ".r", ".py") else path
    scripts = [file for end in "Rr" if (file := Path(f"{stem}.{end}")).is_file()]
    twin = Path(f"{stem}.py")
    if scripts and twin.is_file():
        record = Path(f"{stem}.record.json")
        return LabSource(stem.name, scripts[0].absolute(), twin.absolute(), record.absolute())
    wanted = str(name).replace("-", "_")
    for lab in built_in_labs():
        parts = _BUILT_IN.fullmatch(lab.name)
        if parts and wanted in (lab.name, parts[1], parts[1].lstrip("0"), parts[2]):
            return lab
    if scripts or twin.is_file():
        raise InputError(f"a lab is two files side by side, {stem}.R and {twin}; one is missing")
    raise InputError(f"there is no lab {str(name)!r}; `rworkbench reproduce --list` lists them")
