"""Finding a result's picture. Pictures depend on results, and are loaded only when asked for."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    Picture = Figure
else:
    Picture = object

Drawing = TypeVar("Drawing", bound=Callable[..., Picture])

_drawings: dict[tuple[type, str], Callable[..., Picture]] = {}


def draws(*results: type, picture: str = "plot") -> Callable[[Drawing], Drawing]:
    """Make a function the `picture` of these results. It goes in `plot.py`, beside their module."""

    def register(drawing: Drawing) -> Drawing:
        _drawings.update({(result, picture): drawing for result in results})
        return drawing

    return register


def drawn(result: object, picture: str, *arguments: Any, **options: Any) -> Picture:
    for kind in type(result).__mro__:
        family = vars(kind).get("home", "").rpartition(".")[0]
        if family.startswith("workbench.") and importlib.util.find_spec(f"{family}.plot"):
            importlib.import_module(f"{family}.plot")
        if (kind, picture) in _drawings:
            return _drawings[kind, picture](result, *arguments, **options)
    raise TypeError(f"a {type(result).__name__} has no picture")
