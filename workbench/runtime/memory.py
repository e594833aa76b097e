"""Refusing work that cannot fit in memory, before it starts."""

import contextlib
import re
import resource
from collections.abc import Iterator
from pathlib import Path

import psutil

from workbench.errors import InputError

_ALWAYS_FITS = 2**26
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
# For each version of cgroups: its folder, and its names for the limit, the use and spare cache.
_CGROUP_FILES = (
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def require_memory(doubles: float, purpose: str, advice: str = "") -> None:
    """Raise unless `doubles` more 8-byte numbers fit in the memory that is free now."""
    needed = 8 * doubles
    if needed > _ALWAYS_FITS and needed > (free := free_memory()):
        raise InputError(
            f"{purpose} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free{advice and '; ' + advice}"
        )


def free_memory() -> int:
    """The bytes left under the tightest limit: the machine's, a container's or `ulimit`'s."""
    return max(0, min([psutil.virtual_memory().available, *_under_ulimit(), *_under_cgroups()]))


def _under_ulimit() -> Iterator[int]:
    used = psutil.Process().memory_info()
    kinds = {resource.RLIMIT_AS: used.vms, resource.RLIMIT_DATA: getattr(used, "data", used.rss)}
    for kind, taken in kinds.items():
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            yield limit - taken


def _under_cgroups() -> Iterator[int]:
    """A container or a batch job may be limited at its own group or at any above it."""
    memberships = _OWN_CGROUPS.read_text() if _OWN_CGROUPS.exists() else ""
    for own in re.findall(r"(?m)^\d+:(?:memory)?:/(.*)", memberships):
        for group in (Path(own), *Path(own).parents):
            for root, limit, use, cache in _CGROUP_FILES:
                folder = _CGROUPS / root / group
                # The files are absent from the other version, and hold "max" without a limit.
                with contextlib.suppress(OSError, ValueError):
                    room = int((folder / limit).read_text()) - int((folder / use).read_text())
                    spare = re.findall(rf"(?m)^{cache} (\d+)", (folder / "memory.stat").read_text())
                    yield room + sum(map(int, spare))
