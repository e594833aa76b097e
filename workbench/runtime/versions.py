"""Saying when a result came from software that is newer than any that was tried."""

import re
from collections.abc import Mapping

# The newest version tried of each program. The layer that calls a program lists it here.
TRIED: dict[str, str] = {}


def untried(versions: Mapping[str, str]) -> list[str]:
    """A sentence that names each of `versions` that is newer, or none."""
    newer = [
        f"{name} {version} (tried up to {TRIED[name]})"
        for name, version in versions.items()
        if name in TRIED and _numbers(version) > _numbers(TRIED[name])
    ]
    return [f"Newer than any version tried: {', '.join(newer)}."] if newer else []


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]
