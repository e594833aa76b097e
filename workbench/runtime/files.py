"""Writing files so that a failure never leaves half of one."""

import uuid
from collections.abc import Mapping
from pathlib import Path

from workbench.errors import InputError


def write_atomically(contents: Mapping[Path, bytes]) -> None:
    """Write every file under a temporary name, and only then move them all into place."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise InputError(f"cannot write {path}: it is a folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{uuid.uuid4().hex}.partial")
            staged[path].write_bytes(content)
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
