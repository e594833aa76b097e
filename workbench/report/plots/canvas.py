"""What all plots share: a figure that needs no screen, colours, and names drawn as plain text."""

import functools
import io
import sys
import textwrap
from typing import Any

from matplotlib import font_manager
from matplotlib.figure import Figure

from workbench.results.summary import shown

POSITIVE, NEGATIVE, NEUTRAL = "#2166ac", "#b2182b", "#555555"

_WIDE_FONTS = ("Noto Sans CJK KR", "NanumGothic", "Apple SD Gothic Neo", "Malgun Gothic")
_LONGEST_LABEL = 24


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


def label(name: object) -> str:
    text = shown(name)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def wrapped(title: str, width: int = 70) -> str:
    return textwrap.fill(shown(title), width, max_lines=3)
