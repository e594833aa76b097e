"""How large a file may be, and opening one within those limits."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workbench.errors import InputError

MOST_BYTES = 500_000_000
MOST_CELLS = 50_000_000
MOST_ROWS = 2_000_000
MOST_COLUMNS = 100_000

# R compresses its files without saying so in their names.
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[io.BytesIO], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
}


def require_bytes(count: int) -> None:
    if count > MOST_BYTES:
        raise InputError(f"it holds more than {MOST_BYTES / 1e6:g} MB once unpacked, the limit")


def require_shape(rows: int, columns: int) -> None:
    sizes = {
        "rows": (rows, MOST_ROWS),
        "columns": (columns, MOST_COLUMNS),
        "cells": (rows * columns, MOST_CELLS),
    }
    for unit, (count, limit) in sizes.items():
        if count > limit:
            raise InputError(f"it has more than {limit:,} {unit}, the limit")


def unpacked_content(path: Path) -> bytes:
    require_bytes(path.stat().st_size)
    with path.open("rb") as file:
        content = _within_limit(file)
    for signatures, decompressor in _DECOMPRESSORS.items():
        if content.startswith(signatures):
            content = _within_limit(decompressor(io.BytesIO(content)))
            break
    if content.startswith(sum(_DECOMPRESSORS, ())):
        raise InputError("it is compressed twice; unpack it first")
    return content


def _within_limit(stream: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while piece := stream.read(2**22):
        require_bytes(content.tell() + len(piece))
        content.write(piece)
    return content.getvalue()
