"""The options that say which data to read, and how."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

import workbench as wb

if TYPE_CHECKING:
    import pandas as pd

    from workbench.data.base import Data

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(path_type=Path)

_OPTIONS = {
    "example": click.option(
        "--example",
        metavar="NAME",
        help="In place of FILE: stocks, genes, marks, bfi or virginica.",
    ),
    "covariance": click.option(
        "--covariance", is_flag=True, help="FILE is a covariance or correlation matrix."
    ),
    "n": click.option("--n", type=int, help="The sample size behind --covariance."),
    "repair": click.option(
        "--repair", is_flag=True, help="Take the nearest valid matrix if it is indefinite."
    ),
    "observations": click.option(
        "--observations", is_flag=True, help="FILE holds rows, even if it is symmetric."
    ),
    "missing": click.option(
        "--missing", metavar="HOW", help="For empty cells: complete or pairwise."
    ),
    "mean": click.option("--mean", type=float, help="The known mean of every column."),
}


def input_options(command: Command) -> Command:
    for option in reversed(_OPTIONS.values()):
        command = option(command)
    return command


def load_input(file: Path | None, options: dict[str, Any]) -> tuple["Data", "pd.DataFrame"]:
    """The validated data and the table it came from. Removes the input options from `options`."""
    from workbench.data.inputs import refuse_disguised_covariance

    chosen = {name: options.pop(name) for name in _OPTIONS}
    if (file is None) == (chosen["example"] is None):
        raise click.UsageError("give either a FILE or --example NAME")
    misplaced = ("observations", "missing", "mean") if chosen["covariance"] else ("n", "repair")
    for name in misplaced:
        if chosen[name] is not None and chosen[name] is not False:
            relation = "does not go" if chosen["covariance"] else "goes only"
            raise click.UsageError(f"--{name} {relation} with --covariance")

    table = wb.load_example(chosen["example"]) if file is None else wb.read_table(file)
    if chosen["covariance"]:
        return wb.Covariance(table, chosen["n"], repair=chosen["repair"]), table
    data = wb.Observations(table, mean=chosen["mean"], missing=chosen["missing"] or "error")
    if not chosen["observations"]:
        refuse_disguised_covariance(data)
    return data, table
