"""A text file that says one thing about each variable, such as its group."""

from pathlib import Path

from workbench.data.reading.cells import as_name
from workbench.data.reading.delimited import split_rows
from workbench.data.reading.limits import unpacked_content
from workbench.data.reading.options import Options
from workbench.errors import InputError


def read_pairs(path: Path, encoding: str) -> dict[str, str]:
    """Each line's second cell, by its first. A heading is one more line."""
    try:
        content = unpacked_content(path.expanduser())
        for separator in "\t;,":
            options = Options(encoding, separator, None, None, (), (), None)
            try:
                rows = list(split_rows(content, options, separator, backslashes=False))
            except InputError:
                if separator == ",":
                    raise
                continue
            if rows and len(rows[0][1]) > 1:
                break
        pairs: dict[str, str] = {}
        for line, cells in rows:
            if len(cells) < 2 or any(map(str.strip, cells[2:])):
                raise InputError(f"line {line} must hold a variable's name and one more cell")
            name, text = (as_name(cell.strip()) for cell in cells[:2])
            # The first line may be a heading that is also a variable's name.
            if text and pairs.get(name, text) != text and name != rows[0][1][0]:
                raise InputError(f"line {line} gives {name!r} a second value")
            pairs |= {name: text} if text else {}
    except (InputError, OSError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise InputError(
            f"cannot read {path}: {reason.replace('--encoding', '--matrix-encoding')}"
        ) from None
    return pairs
