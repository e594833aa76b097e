"""`--groups` for a method that takes no classes: the rows as several samples."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

import workbench as wb

if TYPE_CHECKING:
    from workbench.data.base import Data

Answer = TypeVar("Answer")

_MOST_GROUPS = 24


def input_for(model: "wb.Estimator[Any]", data: "Data") -> "Data":
    """A method that joins groups is given them in place of the pooled rows."""
    grouped = click.get_current_context().meta.get("grouped")
    return grouped() if grouped and model.joins_groups else data


def by_group(fit: "wb.Fit | None", answer: Callable[["wb.Grouped"], Answer]) -> Answer | None:
    """Beside the network of all the rows, that of each group. Their failure does not undo it."""
    from workbench.core.graph_fit import NetworkFit

    grouped = click.get_current_context().meta.get("grouped")
    is_network = isinstance(getattr(fit, "estimate", fit), NetworkFit)
    if not (grouped and is_network and fit) or fit.model.joins_groups:
        return None
    try:
        if len((data := grouped()).labels) <= _MOST_GROUPS:
            return answer(data)
        problem = f"there are {len(data.labels):,}, and at most {_MOST_GROUPS} can be drawn"
    except wb.InputError as error:
        problem = str(error)
    message = f"only all the rows together were fitted, and not the groups: {problem}"
    warnings.warn(message, wb.WorkbenchWarning, stacklevel=1)
    return None
