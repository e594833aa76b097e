"""Where a table starts among the first rows of a file, and what its columns are called."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from workbench.data.identifiers import is_edge_list
from workbench.data.reading.cells import MISSING, as_name, is_number, is_whole
from workbench.data.reading.options import Options, Row
from workbench.data.tables import placeholder_names
from workbench.errors import InputError

HEAD_ROWS = 60
_ROWS_SAMPLED = 8


class Layout(NamedTuple):
    names: list[str]  # "" for a column with none
    start: int  # the position in the head of the first row of data
    notes: list[str]


def find_layout(head: list[Row], options: Options) -> Layout:
    shape = _Shape(head, options)
    if options.header is not False and _starts_with_header(head):
        return Layout([as_name(cell) for cell in head[0][1]], 1, [])
    top = shape.top()
    line, cells = head[top]
    below = [row for _, row in head[top + 1 :] if len(row) >= shape.width]
    notes = []
    if top:
        lines = f"line {head[0][0]}" if top == 1 else f"lines {head[0][0]} to {head[top - 1][0]}"
        notes.append(f"left out {lines}, above the table")
    header = options.header
    if header is None:
        header = _is_header(head[top], below, shape)
        if not shape.wordy(cells) and shape.numeric:
            role = "the header" if header else "data, as it holds no names"
            notes.append(f"read line {line} as {role} (--header or --no-header settles it)")
    if not header:
        return Layout([f"V{column + 1}" for column in range(shape.width)], top, notes)
    return Layout(_names(head[top], below, shape.width), top + 1, notes)


def triangle_layout(head: list[Row]) -> Layout | None:
    """For a lower triangle, in which each row is one cell longer. It pads the rows in place."""
    lengths = [max(k for k, cell in enumerate(cells, 1) if cell.strip()) for _, cells in head]
    while lengths[1:] and lengths[-1] == 1:
        lengths.pop()
    if len(lengths) < 3 or any(b != a + 1 for a, b in pairwise(lengths[1:])):
        return None
    width, start = lengths[-1], int(lengths[0] + 1 != lengths[1])
    labels = [as_name(cells[0]) for _, cells in head[start : len(lengths)]]
    labelled = not any(map(is_number, labels))
    if len(labels) < max(3, width - labelled) or len(head) == HEAD_ROWS:
        return None
    names = labels if labelled else [as_name(cell) for cell in head[0][1] if start]
    names = [""] * labelled + (names or list(placeholder_names(width)))
    for _, cells in head[start:]:
        cells += [""] * (len(names) - len(cells))
    return Layout(names, start, [])


def _starts_with_header(head: list[Row]) -> bool:
    """As a list of edges and a labelled matrix do, whatever their names look like."""
    corner, *names = head[0][1]
    labels = [cells[0] for _, cells in head[1:]]
    matrix = not corner and len(labels) == min(len(names), HEAD_ROWS - 1) and any(labels)
    return is_edge_list(head[0][1]) or (matrix and labels == names[: len(labels)])


class _Shape:
    """What the rows of data look like, judged by those furthest from any title."""

    def __init__(self, head: list[Row], options: Options) -> None:
        self.head = head
        self.missing = MISSING.union(options.na)
        lower = [cells for _, cells in head[len(head) // 2 :]]
        lengths = Counter(map(len, lower))
        self.width = max(lengths, key=lambda length: (lengths[length], length))
        sample = [cells for cells in lower if len(cells) == self.width][-_ROWS_SAMPLED:]
        columns = list(zip(*sample, strict=True))
        self.used = sum(any(map(str.strip, column)) for column in columns)
        self.numeric = [
            index
            for index, column in enumerate(columns)
            if sum(map(is_number, column)) >= max(sum(map(self._is_word, column)), 1)
        ]

    def _is_word(self, cell: str) -> bool:
        return cell.strip() not in self.missing and not is_number(cell)

    def tally(self, cells: list[str]) -> tuple[int, int]:
        """How many words and how many numbers stand where the data have numbers."""
        if len(cells) == self.width - 1:
            cells = ["", *cells]
        placed = [cells[index] for index in self.numeric if index < len(cells)]
        return sum(map(self._is_word, placed)), sum(map(is_number, placed))

    def wordy(self, cells: list[str]) -> bool:
        words, numbers = self.tally(cells)
        return words > numbers

    def top(self) -> int:
        """The position of the first row that is no title."""
        for index, ((line, cells), (next_line, following)) in enumerate(pairwise(self.head)):
            filled, words_follow = _filled(cells), self.wordy(following)
            if not self._is_word(next(filter(str.strip, cells))) and not words_follow:
                return index
            if cells[0] == "#" and len(cells) == self.width + 1 and not words_follow:
                return index
            fits = len(cells) >= self.width - 1 and _filled(cells[self.width :]) == 0
            if words_follow:
                full = fits and filled >= _filled(following) and next_line == line + 1
                if full and not cells[0].startswith("#"):
                    raise InputError(
                        f"lines {line} and {next_line} both look like a header; "
                        f"leave one out with --skip {line} or --skip {next_line}"
                    )
            elif self._names_follow(index):
                if fits and filled >= self.used and not cells[0].startswith("#"):
                    return index
            elif 2 * filled > self.used or (
                fits and (filled >= self.used - 1 or self.tally(cells)[1])
            ):
                return index
        return len(self.head) - 1

    def _names_follow(self, index: int) -> bool:
        """Whether a header comes later, with no full row of numbers before it."""
        for _, cells in self.head[index + 1 :]:
            if _filled(cells) >= self.used - 1:
                return self.wordy(cells)
        return False


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _is_header(top: Row, below: list[list[str]], shape: _Shape) -> bool:
    line, cells = top
    if shape.wordy(cells) or not shape.numeric:
        return True
    doubt = InputError(
        f"line {line} may hold names or the first observation; say --header or --no-header"
    )
    words, _ = shape.tally(cells)
    if below and (len(cells) == shape.width - 1 or not cells[0].strip()):
        labels = [row[0].strip() for row in below]
        names = [cell.strip() for cell in cells[len(cells) - shape.width + 1 :]]
        counted = labels in ([str(k + start) for k in range(len(labels))] for start in (0, 1))
        if 0 not in shape.numeric or (counted and below[2:]):
            if all(map(is_whole, names)) or labels == names[: len(labels)]:
                return True
            raise doubt
        if labels == names[: len(labels)] and len(cells) < shape.width:
            return True
    numbers = [cells[index].strip() for index in shape.numeric if index < len(cells)]
    whole = all(map(is_whole, numbers))
    fractions = [
        not is_whole(row[index]) and is_number(row[index])
        for row in below[:_ROWS_SAMPLED]
        for index in shape.numeric
    ]
    unlike_data = whole and sum(fractions) > 0.75 * len(fractions)
    if unlike_data and len(numbers) > 1 and numbers == [str(k) for k in range(len(numbers))]:
        return True
    square = len(below) + 1 == shape.width
    if words or (not square and (unlike_data or _ascending(numbers, 3 if whole else 6))):
        raise doubt
    return False


def _ascending(cells: list[str], at_least: int) -> bool:
    """As years, doses and wavelengths are."""
    try:
        numbers = [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return False
    return len(numbers) >= at_least and all(a < b for a, b in pairwise(numbers))


def _names(header: Row, below: list[list[str]], width: int) -> list[str]:
    line, cells = header
    # numpy starts its header with a hash.
    names = [as_name(cell) for cell in cells[cells[0] == "#" and len(cells) > width :]]
    if len(names) == width - 1 and any(row[width - 1].strip() for row in below):
        # R's write.table gives its row names no heading.
        labels = [row[0] for row in below]
        if len(set(labels)) < len(labels):
            raise InputError(
                f"line {line} has {len(names)} names for {width} columns, and the first column "
                "repeats itself, so it cannot hold row labels; name every column"
            )
        return ["", *names]
    while len(names) > width and not names[-1]:
        names.pop()
    return names
