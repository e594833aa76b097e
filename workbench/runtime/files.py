"""Reading and writing files, so that a failure is named and never leaves half of one."""

import contextlib
import functools
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

from workbench.errors import InputError

_LARGEST_SCRIPT = 50_000_000


@functools.cache
def shipped_folder(name: str) -> Path:
    """The folder `r_scripts` or `reproductions`: in the package once installed, else beside it.

    Python that is started in a clone imports the clone's package, whatever is installed.
    """
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


@contextlib.contextmanager
def failing_to(verb: str, path: object) -> Iterator[None]:
    """Turn the system's error into one that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {verb} {path}: {error.strerror}") from error


def read_script(path: Path, encoding: str = "utf-8") -> str:
    try:
        with failing_to("read", path):
            if path.stat().st_size > _LARGEST_SCRIPT:
                raise InputError(
                    f"{path} is larger than the limit of {_LARGEST_SCRIPT // 10**6} MB"
                )
            return path.read_text(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}") from None
    except UnicodeError:
        advice = "save it as UTF-8, or give --encoding, such as cp949"
        raise InputError(f"{path} is not {encoding} text; {advice}") from None


def write_atomically(contents: Mapping[Path, bytes]) -> None:
    """Write every file under a temporary name, and only then move them all into place."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            with failing_to("write", path):
                if path.is_dir():
                    raise InputError(f"cannot write {path}: it is a folder")
                path.parent.mkdir(parents=True, exist_ok=True)
                staged[path] = path.with_name(f".{uuid.uuid4().hex}.partial")
                staged[path].write_bytes(content)
        for path, temporary in staged.items():
            with failing_to("write", path):
                temporary.replace(path)
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
