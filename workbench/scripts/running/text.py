"""The numbers in printed text and in written files."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.tree import Value, value_of
from workbench.scripts.running.run import TEXT

_NUMBER = re.compile(
    r"(?<![\w.])(?<!< )(?<!<)[-+]?(?:\d+\.\d*|\.\d+|\d+)(?:[eE][-+]?\d+)?(?![\w]|\.\d)"
)
# R's positions and legends, dates, times and the sizes of pandas' tables.
_LAYOUT = re.compile(
    r"\[\[?\d*,?\d*\]\]?(?= |$)|Signif\. codes.*|\d+-\d+-\d+|\d+:\d\d(:\d\d)?|\x1b\[[\d;]*m"
    r"|\[\d+ rows x \d+ columns\]|p ?< ?0?\.\d+",
    re.MULTILINE,
)
_WORD = re.compile(r"[^\W\d](?:[\w.]*\w)?")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?=\.\d+(?![\d,]))")
_LONGEST, _MOST_STATED = 2_000_000, 1000
_PICTURES = (".pdf", ".png", ".svg", ".jpg", ".jpeg", ".eps", ".ps", ".tif", ".tiff", ".html")


def numbers_in_text(
    text: str, literals: Iterable[str] = (), hints: Iterable[Array] = (), *, whole: bool = True
) -> Value | None:
    """The numbers, each with half of its last printed digit as the part "slack".

    Those that the script's `literals` spell out are left out. One that is the rounding of a number
    among `hints` is given in full. Without `whole`, only numbers with decimals count.
    """
    typed = {found for literal in literals for found in _NUMBER.findall(literal)}
    known = np.concatenate([np.ravel(hint).real for hint in hints] or [np.empty(0)])[:10_000]
    entries: list[float] = []
    slack: list[float] = []
    text = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), text[:_LONGEST])
    for token, percent in re.findall(f"({_NUMBER.pattern})(%?)", _LAYOUT.sub(" ", text)):
        mantissa, _, exponent = token.lower().partition("e")
        decimals = len(mantissa.partition(".")[2])
        if not (whole or decimals or exponent) or len(exponent) > 4:
            continue
        number, half = float(token), 0.5 * 10.0 ** min(int(exponent or 0) - decimals, 300)
        gaps = np.abs(known - number) if len(entries) < 1000 else known[:0]
        if percent and not (gaps <= half).any():
            gaps = np.abs(100 * known - number)
        if (gaps <= half * (1 + 1e-9)).any():
            entries.append(float(known[np.nanargmin(gaps)]))
            slack.append(0.0)
        elif token not in typed:
            entries.append(number)
            slack.append(half if decimals or exponent else 0.0)
    return _as_read(np.array(entries), np.array(slack))


def other_numbers_in(text: str, values: list[Value], literals: set[str]) -> Value | None:
    """The numbers in a text that are neither among these values nor their labels."""
    labels = [label for value in values for axis in value.labels for label in axis or ()]
    known = [leaf.array for value in values for _, leaf in value.leaves()]
    known.append(np.array([float(label) for label in labels if _NUMBER.fullmatch(label)]))
    if (found := numbers_in_text(text, literals.union(labels), known)) is None:
        return None
    return _only(found, ~np.isin(found.array, np.concatenate(known, None)))


def known_numbers_in(text: str, known: list[Array]) -> Value | None:
    """The numbers in a text that are among the `known` ones."""
    if not known or (found := numbers_in_text(text)) is None:
        return None
    return _only(found, np.isin(found.array, np.concatenate(known, None)))


def _only(found: Value, kept: Array) -> Value | None:
    return _as_read(found.array[kept], found.index["slack"].array[kept])


def _as_read(entries: Array, slack: Array) -> Value | None:
    margins = {"slack": Value("numbers", slack)}
    read = Value("numbers", entries, traits=frozenset([TEXT]), index=margins)
    return read if entries.size else None


def words_in(text: str, literals: Iterable[str]) -> list[str]:
    """The words that were computed, and not typed among the `literals`."""
    typed = set(_WORD.findall(" ".join(literals)))
    return [word for word in _WORD.findall(text) if word not in typed]


def stated_in(text: str, values: list[Value]) -> dict[int, Value]:
    """The values that a text gives in full, by their places, if it has no other fractions."""
    if not values or not (found := numbers_in_text(text)) or found.size > _MOST_STATED:
        return {}
    slack, stated = found.index["slack"].array, {}
    explained = slack == 0
    for place, value in enumerate(values):
        if 0 < value.size <= found.size:
            own = np.concatenate([leaf.array for _, leaf in value.leaves()], None).real
            forms = np.multiply.outer([1, 100] if "%" in text else [1], own[np.isfinite(own)])
            near = (np.abs(forms[..., None] - found.array) <= slack * (1 + 1e-9)).any(0)
            if near.any(1).all():
                stated[place], explained = value, explained | near.any(0)
    return stated if explained.all() else {}


def numbers_in_file(path: Path) -> Value | None:
    """A table where the file is one, and else the numbers in its text."""
    kind = path.suffix.lower()
    if kind in _PICTURES:
        return None
    try:
        if kind in (".npy", ".npz"):
            loaded = np.load(path)
            return value_of(dict(loaded) if kind == ".npz" else loaded)
        if kind in (".rds", ".rdata", ".rda"):
            import rdata

            return value_of(rdata.read_rds(path) if kind == ".rds" else rdata.read_rda(path), 3)
        if kind in (".xlsx", ".xls", ".ods"):
            import pandas as pd

            return value_of(pd.read_excel(path, None, engine="calamine"))
        return _table(text) or numbers_in_text(text) if (text := path.read_text("utf-8")) else None
    except Exception:
        # A script may write any bytes, and its other results must not be lost for that.
        return None


def _table(text: str) -> Value | None:
    """Delimited columns of numbers, with any names of columns and of rows."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    mark = next((mark for mark in ",;\t" if mark in lines[-1]), None)
    rows = [[cell.strip('" ') for cell in line.split(mark)] for line in lines]
    names = rows.pop(0) if not all(map(_is_number, rows[0][-1:])) or not rows[0][0] else None
    if not rows or len({len(row) for row in rows}) > 1:
        return None
    names = [""] * (len(rows[0]) - len(names)) + names if names else None
    parts: dict[str | int, Value] = {}
    labels = None
    for place, cells in enumerate(zip(*rows, strict=True)):
        if (place == 0 and names and not names[0]) or not all(map(_is_number, cells)):
            labels = labels or (None if cells[0].isdecimal() else cells)
        else:
            column = np.array([float("nan") if c in ("", "NA") else float(c) for c in cells])
            parts[names[place] if names else place] = Value("numbers", column)
    return Value("table", None, (labels,), parts) if parts else None


def _is_number(cell: str) -> bool:
    return cell in ("", "NA", "nan") or bool(_NUMBER.fullmatch(cell))
