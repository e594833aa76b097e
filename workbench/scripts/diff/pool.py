"""Looking for a result's numbers among another script's, column by column and in any layout."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.tolerance import gaps, sizes
from workbench.scripts.diff.pieces import Piece

# A match counts by itself if chance would give it less than once in e^7, or 1,100, times.
CONVINCING = 7.0
# A page of printed answers is as telling a place for a number as a small variable is.
_SMALL, _PAGE, _MOST_LINES = 30, 200, 1000
_EPSILON = 1e-15
# The evidence that the nearest of many numbers gives for any number, with a margin.
_BY_CHANCE = 2.0


@dataclass(frozen=True, slots=True)
class Window:
    """Entries may differ by `share` of their size.

    A solver's error is spread over all entries `in_one_unit`, so none counts as smaller than a
    typical one.
    """

    share: float
    solved: bool = False
    free_signs: bool = False
    tail: bool = False
    in_one_unit: bool = True

    def sizes(self, entries: Array) -> Array:
        own = np.where(np.isfinite(entries), np.abs(entries), 0.0)
        if self.tail:
            # A small change in a statistic is a large one in a tail's probability.
            return np.asarray(own * np.maximum(1, -2 * np.log(own + 1e-300)))
        typical = np.median(own[own > 0]) if own.any() else 0.0
        spread = self.solved and self.in_one_unit
        floor = max(typical if spread else 1e-4 * typical, 1e-7 * own.max(initial=0.0))
        return np.asarray(np.maximum(sizes(entries) if spread else own, floor))

    def rounding(self, ours: Array | float, theirs: Array | float) -> Array:
        """How far two roundings of one result may be apart, given the slack of each.

        The same number rounds to the same digits. Only a solver's error can tip the last of them.
        """
        return np.asarray(np.add(ours, theirs) if self.solved else np.maximum(ours, theirs))


@dataclass(frozen=True, slots=True)
class Match:
    """`gap` is the largest share of an entry's size by which the two differ, beyond rounding.

    `evidence` is minus the logarithm of the chance of such a match. With `whole`, the owner holds
    these numbers and no others.
    """

    owner: Piece
    gap: float
    evidence: float
    whole: bool = False
    scattered: bool = False

    @property
    def convinces(self) -> bool:
        return self.evidence >= CONVINCING


class Pool:
    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.pieces = list(pieces)
        self._by_size: dict[int, list[Piece]] = {}
        self._lines: dict[int, tuple[Array, Array, list[Piece]]] = {}
        self._digests = any(piece.is_digest for piece in self.pieces)
        for piece in self.pieces:
            self._by_size.setdefault(piece.size, []).append(piece)

    def find(self, piece: Piece, window: Window, *, scatter: bool = True) -> Match | None:
        with np.errstate(all="ignore"):
            found = self._digested(piece, window) or self._whole(piece, window)
            if found or piece.is_digest:
                return found
            found = self._by_columns(piece, window)
            return found or (self._scattered(piece, window) if scatter else None)

    def has_each_number_of(self, piece: Piece) -> bool:
        """Whether they are all here but for its rounding, however likely that is by chance."""
        wanted = piece.entries[:, -1] if piece.is_mark else piece.entries
        wanted = wanted[np.isfinite(wanted)]
        apart = [np.abs(known[_nearest(known, wanted)] - wanted) for _, known, *_ in self._numbers]
        allowed = np.max(piece.slack) * 1.001 + 1e-12 * np.abs(wanted)
        return bool(apart and not piece.is_digest and (np.min(apart, 0) <= allowed).all())

    def _digested(self, piece: Piece, window: Window) -> Match | None:
        for other in self._by_size.get(piece.size, ()) if piece.is_digest or self._digests else ():
            if piece.is_digest or other.is_digest:
                count, _, squares = piece.digest
                scale = np.array([1, np.sqrt(count * squares), squares]) + 1e-300
                gap = float((np.abs(piece.digest - other.digest) / scale).max())
                if gap <= min(window.share, 1e-8):
                    return Match(other, gap, 2 * CONVINCING, whole=True)
        return None

    def _whole(self, piece: Piece, window: Window) -> Match | None:
        if piece.entries.ndim < 2 or piece.is_digest:
            return None
        entries, scale = piece.entries, window.sizes(piece.entries)
        for other in self._by_size.get(piece.size, ()):
            for form in _forms(other, entries.shape):
                slack = window.rounding(np.max(piece.slack), np.max(other.slack))
                if (gap := _shares(form, entries, scale, slack).max()) <= window.share:
                    return Match(other, gap, _evidence(entries, form, slack), whole=True)
        return None

    def _by_columns(self, piece: Piece, window: Window) -> Match | None:
        entries, scale = piece.entries, window.sizes(piece.entries)
        slack = np.broadcast_to(piece.slack, entries.shape)
        for axis in (0, -1) if entries.ndim > 1 else (0,):
            count = entries.shape[axis]
            lines = [np.moveaxis(a, axis, -1).reshape(-1, count) for a in (entries, scale, slack)]
            found = []
            for line, size, margin in (
                zip(*lines, strict=True) if len(lines[0]) <= _MOST_LINES else ()
            ):
                if (match := self._line(line, size, margin, window)) is None:
                    break
                found.append(match)
            else:
                if found:
                    owner = found[0].owner
                    whole = owner.size == piece.size and all(m.owner is owner for m in found)
                    gap, evidence = max(m.gap for m in found), sum(m.evidence for m in found)
                    return Match(owner, gap, evidence, whole)
        return None

    def _line(self, line: Array, scale: Array, slack: Array, window: Window) -> Match | None:
        stack, margins, owners = self._lines_of(len(line))
        probe = int(np.nan_to_num(np.abs(line), posinf=0).argmax())
        best = None
        for sign in (1, -1) if window.free_signs and len(line) > 1 else (1,):
            allowed = window.rounding(slack[probe], margins)
            first = _shares(sign * stack[:, probe], line[probe], scale[probe], allowed)
            for row in np.flatnonzero(first <= window.share)[:200]:
                other, margin = sign * stack[row], window.rounding(slack, margins[row])
                if (gap := _shares(other, line, scale, margin).max()) <= window.share:
                    evidence = _evidence(line, other, margin) - np.log(len(stack))
                    found = Match(owners[row], gap, max(evidence, 0), owners[row].size == len(line))
                    if best is None or (found.whole, found.evidence) > (best.whole, best.evidence):
                        best = found
        return best

    def _lines_of(self, length: int) -> tuple[Array, Array, list[Piece]]:
        """Every vector of this length, and every such column or row of a matrix."""
        if length not in self._lines:
            found = [(piece, lines) for piece in self.pieces for lines in _lines(piece, length)]
            owners = [piece for piece, lines in found for _ in range(len(lines))]
            stack = np.vstack([np.empty((0, length)), *(lines for _, lines in found)])
            margins = [np.full(len(lines), np.max(piece.slack)) for piece, lines in found]
            self._lines[length] = stack, np.concatenate([[], *margins]), owners
        return self._lines[length]

    @cached_property
    def _numbers(self) -> list[tuple[float, Array, Array, bool]]:
        """The sorted numbers with their owners, apart for each slack and for the small pieces."""
        groups: dict[tuple[float, bool], list[tuple[Array, int]]] = {}
        for number, piece in enumerate(self.pieces):
            slack = np.broadcast_to(piece.slack, piece.entries.shape)
            for margin in () if piece.is_digest else np.unique(piece.slack):
                entries = piece.entries[(slack == margin) & np.isfinite(piece.entries)]
                small = piece.size <= (_PAGE if piece.step.how == "printed" else _SMALL)
                groups.setdefault((margin, small), []).append((entries, number))
        found = []
        for (margin, small), members in groups.items():
            owners = np.repeat([n for _, n in members], [len(entries) for entries, _ in members])
            values, first = np.unique(np.concatenate([e for e, _ in members]), return_index=True)
            found += [(margin, values, owners[first], small)] if values.size else []
        return found

    def _scattered(self, piece: Piece, window: Window) -> Match | None:
        """Each number anywhere. One that chance could give must be in a small piece."""
        kept = np.isfinite(piece.entries)
        scale = window.sizes(piece.entries)[kept]
        slack = np.broadcast_to(piece.slack, kept.shape)[kept]
        for sign in (1, -1) if window.free_signs else (1,):
            wanted = sign * piece.entries[kept]
            best, gap = np.full(len(wanted), -1.0), np.zeros(len(wanted))
            owner, in_small = np.zeros(len(wanted), int), wanted == 0
            for margin, values, owners, small in self._numbers:
                place, allowed = _nearest(values, wanted), window.rounding(slack, margin)
                share = _shares(values[place], wanted, scale, allowed)
                # The nearer its neighbours are, the likelier it is to hit one of them by chance.
                crowd = np.abs(np.subtract(*np.searchsorted(values, [wanted / 1.5, wanted * 1.5])))
                each = _digits(wanted, values[place], allowed) - np.log(np.maximum(crowd, 1))
                each = np.where(share <= window.share, np.maximum(each, 0), -1)
                in_small |= (each >= 0) & small
                better = each > best
                best[better], gap[better] = each[better], share[better]
                owner[better] = owners[place][better]
            distinct = best[np.unique(wanted, return_index=True)[1]]
            evidence = distinct.sum()
            # Among thousands of numbers, one or two of R's are met by chance to six digits.
            enough = 2 if wanted.size > 3 else 2 * CONVINCING
            vouched = (
                (best >= enough)
                | in_small
                | (evidence - _BY_CHANCE * len(distinct) > 5 * CONVINCING)
            )
            if (
                wanted.size
                and ((best >= 0) | (wanted == 0)).all()
                and vouched.all()
                and best.max() >= 0
            ):
                holder = self.pieces[owner[best.argmax()]]
                if evidence >= CONVINCING or self._are_given_singly(piece, wanted):
                    return Match(holder, gap.max(), max(evidence, 0), scattered=True)
        return None

    def _are_given_singly(self, piece: Piece, wanted: Array) -> bool:
        """Several small numbers count only as all of one piece, or as a piece each."""
        slack = np.max(piece.slack) + 1e-9 * np.abs(wanted)
        for other in self._by_size.get(piece.size, ()):
            if not other.is_digest and other.entries.size == wanted.size:
                margin = max(slack.max(), np.max(other.slack))
                if np.allclose(np.sort(other.entries, None), np.sort(wanted), 0, margin):
                    return True
        single = np.concatenate([[], *(p.entries.ravel() for p in self._by_size.get(1, ())[:2000])])
        present = wanted.size <= _SMALL and (np.abs(single[:, None] - wanted) <= slack).any(0).all()
        return wanted.size == 1 or bool(present and np.unique(wanted).size > 1)


def _forms(piece: Piece, shape: tuple[int, ...]) -> Iterator[Array]:
    entries = piece.entries
    if not piece.is_digest and entries.ndim == len(shape):
        turned = (entries, np.moveaxis(entries, 0, -1), np.moveaxis(entries, -1, 0), entries.T)
        yield from (form for form in turned if form.shape == shape)


def _lines(piece: Piece, length: int) -> Iterator[Array]:
    entries = piece.entries
    if piece.is_digest:
        return
    if entries.ndim == 1 or length == 1:
        yield from [entries.reshape(1, -1)] if entries.size == length else []
        return
    for axis in range(entries.ndim):
        if entries.shape[axis] == length and entries.size <= length * _MOST_LINES:
            yield np.moveaxis(entries, axis, -1).reshape(-1, length)


def _nearest(values: Array, wanted: Array) -> Array:
    above = np.minimum(np.searchsorted(values, wanted), len(values) - 1)
    below = np.maximum(above - 1, 0)
    return np.where(np.abs(values[below] - wanted) < np.abs(values[above] - wanted), below, above)


def _shares(ours: Array, theirs: Array, scale: Array, slack: Array | float) -> Array:
    beyond = gaps(*np.broadcast_arrays(ours, theirs)) - slack * (1 + 1e-9)
    return np.where(beyond <= 0, 0.0, beyond / scale)


def _digits(wanted: Array, found: Array, slack: Array | float) -> Array:
    """How far two numbers agree, as a logarithm. A number with few digits cannot agree far."""
    size = np.nan_to_num(np.abs(wanted), posinf=0)
    unit = np.maximum(np.maximum(gaps(found, wanted), slack), _EPSILON * size)
    for decimals in range(4, -1, -1):
        short = np.abs(wanted - wanted.round(decimals)) <= 1e-12 * size
        unit = np.where(short, np.maximum(unit, 10.0**-decimals), unit)
    return np.asarray(np.log1p(size / (unit + 1e-300)))


def _evidence(wanted: Array, found: Array, slack: Array | float) -> float:
    some = np.unique(wanted, return_index=True)[1][:50]
    digits = _digits(wanted.ravel()[some], found.ravel()[some], np.max(slack)).sum()
    # Even zeros and ones tell something by their pattern.
    return float(digits + 0.5 * min(wanted.size - len(some), 20) * (len(some) > 1))
