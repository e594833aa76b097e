"""The text that stands for each variable, the room that it needs, and a key to long labels."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from workbench.arrays import Matrix
from workbench.core.node_groups import group_of_each
from workbench.core.plot.canvas import plain_legend, plain_text
from workbench.core.summary import shown

MOST_LABELLED = 600
LINE_SPACING = 1.25
# The characters that a label may have where it stands alone on its line, as beside an axis.
WHOLE_LINE = 60

_FEW = 60
_LINE, _ROOM = 14, 28
_KEY, _KEY_LINE, _KEY_SIZE = "key", 52, 8.5


def font_size(count: int) -> float:
    return float(np.interp(count, [10, 30, 100, 450], [11, 9.5, 8, 6.5]))


class Labelling(NamedTuple):
    """Each variable's text in a picture, and by position the `full` labels that did not fit."""

    texts: list[str]
    full: dict[int, str]

    @classmethod
    def of(cls, names: Sequence[object], labels: object = None, room: int = _ROOM) -> "Labelling":
        """A variable that `labels` leaves out keeps its name. No two texts come out the same.

        If any label has more than `room` characters, the long ones go into the key, and if they are
        the majority so do the others. The picture then has the variable's name in place of a
        label, and in place of a long name its number, counted from 1.
        """
        own = [shown(name) for name in names]
        given = group_of_each(tuple(map(str, names)), labels, "labels")
        texts = [
            name if text is None else shown(text) for name, text in zip(own, given, strict=True)
        ]
        full = {}
        if any(len(text) > room for text in texts):
            long = [len(text) > _LINE for text in texts]
            most = 2 * sum(long) > len(texts)
            for at, (name, text) in enumerate(zip(own, texts, strict=True)):
                if most or long[at]:
                    by_name = text != name and len(name) <= _ROOM
                    full[at], texts[at] = text, name if by_name else f"#{at + 1}"
        uses = Counter(texts)
        return cls([f"{t} #{at + 1}" if uses[t] > 1 else t for at, t in enumerate(texts)], full)

    def add_key(self, figure: Figure, drawn: Iterable[int] | None = None) -> None:
        """Widen the figure for a key to the variables that are `drawn`, unless it has one."""
        wanted = sorted(self.full.keys() if drawn is None else self.full.keys() & set(drawn))
        if not wanted or any(legend.get_gid() == _KEY for legend in figure.legends):
            return
        entries = [
            textwrap.fill(f"{self.texts[at]}: {self.full[at]}", _KEY_LINE, subsequent_indent="    ")
            for at in wanted
        ]
        boxes, (width, height) = text_boxes(entries, _KEY_SIZE) / 72, figure.get_size_inches()
        # The columns hold equally many entries, so the tallest decides.
        for columns in range(1, len(entries) + 1):
            parts = np.array_split(boxes, columns)
            if (tallest := max(part[:, 1].sum() for part in parts) + 0.7) <= max(height, 8):
                break
        wider = width + sum(part[:, 0].max() for part in parts) + 0.2
        figure.set_size_inches(wider, max(height, tallest))
        style = {"handlelength": 0, "handletextpad": 0, "labelspacing": 0.3, "columnspacing": 1}
        blanks = [Line2D([], [], linestyle="")] * len(entries)
        where = {"loc": "outside right center", "ncols": columns, "fontsize": _KEY_SIZE}
        plain_legend(figure, blanks, entries, **where, **style)
        figure.legends[-1].set_gid(_KEY)


def keyed(
    figure: Figure, names: Sequence[object], drawn: Iterable[int] | None = None, room: int = _ROOM
) -> list[str]:
    """The texts of all the variables. The figure gets a key to those that are `drawn`."""
    labelling = Labelling.of(names, room=room)
    labelling.add_key(figure, drawn)
    return labelling.texts


def node_texts(texts: Sequence[str]) -> list[str]:
    """On several lines, which break only between words."""
    return [textwrap.fill(text, _LINE, break_long_words=False) for text in texts]


def node_sizes(names: Sequence[str], labels: object = None) -> Matrix:
    """Width and height in points: circles for a few short names, else rounded boxes."""
    size = font_size(len(names))
    if len(names) > MOST_LABELLED:
        return np.full((len(names), 2), size)
    boxes = text_boxes(node_texts(Labelling.of(names, labels).texts), size)
    if len(names) <= _FEW and boxes[:, 0].max() <= 3.2 * size:
        return np.full_like(boxes, max(boxes.max(), 2.6 * size))
    return boxes


def text_boxes(texts: list[str], size: float) -> Matrix:
    font = FontProperties(family=plain_text()["fontfamily"], size=size)

    def box(text: str) -> tuple[float, float]:
        lines = text.split("\n")
        measure = text_to_path.get_text_width_height_descent
        width = max(measure(line, font, ismath=False)[0] for line in lines)
        height = size * (LINE_SPACING * len(lines) + 0.3)
        # Hinting can widen small type by some per cent.
        return max(1.06 * width + 0.8 * size, height), height

    return np.array([box(text) for text in texts]).reshape(-1, 2)
