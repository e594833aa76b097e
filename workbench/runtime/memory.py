"""Refusing work that cannot fit in memory, before it starts."""

import psutil

from workbench.errors import InputError

_ALWAYS_FITS = 2**26


def require_memory(doubles: float, purpose: str, advice: str = "") -> None:
    """Raise unless `doubles` more 8-byte numbers fit in the memory that is free now."""
    needed = 8 * doubles
    if needed > _ALWAYS_FITS and needed > (free := psutil.virtual_memory().available):
        raise InputError(
            f"{purpose} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free{advice and '; ' + advice}"
        )
