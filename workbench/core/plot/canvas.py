"""What all plots share: a figure that needs no screen, colours, and names drawn as plain text."""

import functools
import io
import re
import sys
import textwrap
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.core.summary import shown

POSITIVE, NEGATIVE, NEUTRAL = "#2166ac", "#b2182b", "#555555"

_WIDE_FONTS = ("Noto Sans CJK KR", "NanumGothic", "Apple SD Gothic Neo", "Malgun Gothic")
_LONGEST_LABEL = 30


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        return png(self)


def new_figure(width: float, height: float) -> Figure:
    """`plt.show()` shows it if a script has imported pyplot; notebooks show the return value."""
    if "matplotlib.pyplot" in sys.modules and "ipykernel" not in sys.modules:
        figure: Figure = sys.modules["matplotlib.pyplot"].figure(
            figsize=(width, height), layout="constrained"
        )
        return figure
    return _Figure(figsize=(width, height), layout="constrained")


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=130)
    return buffer.getvalue()


@functools.cache
def plain_text() -> dict[str, Any]:
    """Text properties for users' names: no mathematics, and a font with Hangul if one exists."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return {
        "parse_math": False,
        "fontfamily": ["DejaVu Sans", *(f for f in _WIDE_FONTS if f in installed)],
    }


def plain_legend(owner: Axes | Figure, *entries: Any, **options: Any) -> None:
    """A legend without a frame, whose names are drawn as plain text."""
    for text in owner.legend(*entries, frameon=False, **options).get_texts():
        text.set(**plain_text())


def label(name: object) -> str:
    """A name for one line, shortened after a whole word. Variables take `node_labels.keyed`."""
    if len(text := shown(name)) <= _LONGEST_LABEL:
        return text
    whole_words = re.match(r".*\w(?=[\W_])", text[:_LONGEST_LABEL])
    return (whole_words[0] if whole_words else text[: _LONGEST_LABEL - 1]) + "…"


def wrapped(title: str, width: int = 70) -> str:
    """On up to three lines. A remark in brackets gets the second, if that is all it takes."""
    main, bracket, remark = (text := shown(title)).partition(" (")
    if bracket and len(text) > width >= max(len(main), len(remark) + 1):
        return f"{main}\n({remark}"
    return textwrap.fill(text, width, max_lines=3, placeholder=" …")


def panels(
    count: int, title: str, width: float = 4.4, height: float = 4.0
) -> tuple[Figure, list[Axes]]:
    figure = new_figure(width * count, height)
    figure.suptitle(wrapped(title, int(11 * width * count)), size=10, **plain_text())
    return figure, list(figure.subplots(1, count, squeeze=False)[0])
