"""The text of each node, and the room that it needs."""

import textwrap
from collections import Counter

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from workbench.arrays import Matrix
from workbench.core.node_groups import group_of_each
from workbench.core.plot.canvas import plain_text
from workbench.core.summary import shown

MOST_LABELLED = 600
LINE_SPACING = 1.25

_FEW = 60
_LINE = 14


def font_size(count: int) -> float:
    return float(np.interp(count, [10, 30, 100, 450], [11, 9.5, 8, 6.5]))


def relabelled(names: tuple[str, ...], labels: object) -> tuple[str, ...]:
    """A variable that `labels` leaves out keeps its name."""
    given = group_of_each(names, labels, "labels")
    return tuple(name if text is None else text for name, text in zip(names, given, strict=True))


def node_texts(names: tuple[str, ...]) -> list[str]:
    """Long names are wrapped, then shortened in the middle; no two come out the same."""
    most = _LINE * (3 if len(names) <= _FEW else 2) - 2
    texts = [
        text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"
        for text in map(shown, names)
    ]
    uses = Counter(texts)
    texts = [f"{text} #{k + 1}" if uses[text] > 1 else text for k, text in enumerate(texts)]
    return [textwrap.fill(text, _LINE) for text in texts]


def node_sizes(names: tuple[str, ...]) -> Matrix:
    """Width and height in points: circles for a few short names, else rounded boxes."""
    size = font_size(len(names))
    if len(names) > MOST_LABELLED:
        return np.full((len(names), 2), size)
    boxes = text_boxes(node_texts(names), size)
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
