"""Answers that are names, such as the variable with the largest loading or the edges of a graph."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from workbench.checking.values.labels import plain
from workbench.scripts.diff.pieces import Piece
from workbench.scripts.running.run import Statement, Step
from workbench.scripts.running.text import words_in

Axis = frozenset[str]


def axes_of(steps: Iterable[Step]) -> list[Axis]:
    """The sets of names that a script's rows and columns have, the largest first."""
    values = (step.value for step in steps if step.value and step.how != "plotted")
    columns = (tuple(map(str, v.parts)) if v.kind == "table" else None for v in values)
    rows = (axis for step in steps if step.value for axis in step.value.labels)
    named = {axis: None for axis in (*columns, *rows) if axis and not axis[0].isdecimal()}
    return sorted(dict.fromkeys(frozenset(map(plain, a)) for a in named), key=len, reverse=True)


def printed_names(steps: Iterable[Step], axes: list[Axis]) -> Iterator[Piece]:
    """For each statement, the names that it picks from one axis, as numbers that can be matched."""
    words: dict[Statement, list[str]] = {}
    last: dict[Statement, Step] = {}
    for step in (step for step in steps if step.is_text):
        words.setdefault(step.statement, []).extend(words_in(step.name, step.statement.texts))
        last[step.statement] = step
    for statement, own in words.items():
        axis = max(axes, key=lambda axis: len(axis.intersection(map(plain, own))), default=Axis())
        picked = sorted((word for word in own if plain(word) in axis), key=plain)
        counts = Counter(map(plain, picked))
        # All the names of an axis, each as often, only label something else.
        if picked and not (len(set(counts.values())) == 1 and Axis(counts) in axes):
            codes = np.array([1 + zlib.crc32(plain(word).encode()) / 2**32 for word in picked])
            among = frozenset([f"names {axes.index(axis)}"])
            yield Piece(last[statement], (), codes, aliases=among, spelt=tuple(picked))
