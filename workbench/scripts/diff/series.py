"""Which numbers make one result, where a script shows them one by one or all in one list."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from workbench.arrays import Array
from workbench.scripts.diff.pieces import Piece, singled_out
from workbench.scripts.running.run import Step

Pieces = dict[Step, list[Piece]]

_MOST_ANSWERS, _MOST_COMPARED = 60, 300


def short_answers(pieces: Iterable[Piece]) -> list[Piece]:
    printed = (piece for piece in pieces if piece.step.how == "printed" and piece.entries.ndim == 1)
    numbers = (piece for piece in printed if not piece.spelt)
    return [p for p in numbers if p.size <= _MOST_ANSWERS and not p.is_whole][:_MOST_COMPARED]


def merge_passes(pieces: Pieces, r_answers: list[Piece]) -> Iterator[Piece]:
    """Make one result of the numbers that a line prints in a loop, unless R shows them apart."""
    series: dict[object, list[Piece]] = {}
    for step in (step for step in pieces if step.how == "printed"):
        slot = re.sub(r"[-+.\d]+(?!\d*\]\])| ", "", step.name)
        for piece in (piece for piece in pieces[step] if piece.size == 1):
            series.setdefault((step.statement, slot, piece.route), []).append(piece)
    for passes in (passes for passes in series.values() if len(passes) > 1):
        last, entries = passes[-1], np.concatenate([piece.entries for piece in passes])
        slack = np.array([np.max(piece.slack) for piece in passes])
        if _are_apart(entries, slack, r_answers):
            continue
        last.entries, last.slack, last.labels = entries, slack, ()
        last.step.parents = list({p: None for one in passes for p in one.step.parents})
        for piece in passes[:-1]:
            pieces[piece.step].remove(piece)
        yield last


def merge_points(pieces: Pieces) -> None:
    """Make one mark of the points, or the labels, that a line draws one by one."""
    series: dict[object, list[Piece]] = {}
    for step in (step for step in pieces if step.how == "plotted"):
        for piece in (p for p in pieces[step] if p.entries.shape == (1, 2) and p.entries.any()):
            series.setdefault(step.statement, []).append(piece)
    for *earlier, last in (points for points in series.values() if len(points) > 2):
        if all(map(last.has_numbers_of, earlier)):
            # One place that is used again, as for the title of each panel, makes no series.
            continue
        last.entries = np.vstack([piece.entries for piece in (*earlier, last)])
        last.step.name = "points"
        for piece in earlier:
            pieces[piece.step].remove(piece)


def part_answers(pieces: Pieces, r_answers: list[Piece]) -> None:
    """Make as many results of a list of answers that R shows apart."""
    for step in (step for step in pieces if step.how in ("printed", "written")):
        for piece in [p for p in pieces[step] if p.entries.ndim == 1 and not p.in_fit]:
            if _are_apart(piece.entries, piece.slack, r_answers):
                place = pieces[step].index(piece)
                pieces[step][place : place + 1] = singled_out(piece)


def _are_apart(entries: Array, slack: Array | float, answers: list[Piece]) -> bool:
    """Whether one of these numbers is an answer by itself, and no answer has two of them."""
    if not 1 < entries.size <= _MOST_ANSWERS:
        return False
    distinct, first = np.unique(entries, return_index=True)
    margin = (slack + 1e-5 * np.abs(entries))[first, None]
    gaps = ((p, np.abs(distinct[:, None] - p.entries) - p.slack) for p in answers)
    shown = [(piece.size, n) for piece, gap in gaps if (n := (gap <= margin).any(1).sum())]
    return (1, 1) in shown and all(count == 1 for _, count in shown)
