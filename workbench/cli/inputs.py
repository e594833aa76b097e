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
        "--missing", metavar="HOW", help="For empty cells: complete, pairwise or em."
    ),
    "transform": click.option(
        "--transform", metavar="HOW", help="To normal margins: shrinkage, truncation or skeptic."
    ),
    "correlation": click.option(
        "--correlation", metavar="KIND", help="pearson, kendall, spearman or polychoric."
    ),
    "mean": click.option("--mean", type=float, help="The known mean of every column."),
    "groups": click.option(
        "--groups", metavar="COLUMN", help="It holds the rows' classes, and is no variable."
    ),
}
_OF_OBSERVATIONS = ("missing", "transform", "correlation", "mean")
_OF_ROWS = ("observations", "groups", *_OF_OBSERVATIONS)

_READING = {
    "drop": click.option(
        "--drop", multiple=True, metavar="COLUMN", help="Leave it out; a name or a number from 1."
    ),
    "keep": click.option(
        "--keep", multiple=True, metavar="COLUMN", help="A variable, though it looks like labels."
    ),
    "encoding": click.option("--encoding", metavar="NAME", help="Such as cp949 (utf-8)."),
    "separator": click.option("--separator", metavar="MARK", help="A character, tab or space."),
    "decimal": click.option("--decimal", metavar="MARK", help="The decimal mark: . or ,"),
    "header": click.option(
        "--header/--no-header", default=None, help="Whether the table starts with names."
    ),
    "skip": click.option("--skip", metavar="LINES", help="Leave them out, as in 1-3,42."),
    "na": click.option("--na", multiple=True, metavar="TEXT", help="It marks a missing value."),
    "sheet": click.option(
        "--sheet", "--object", metavar="NAME", help="The sheet, or the object in an R file."
    ),
}

_MATRIX_ENCODING = click.option(
    "--matrix-encoding",
    metavar="NAME",
    expose_value=False,
    callback=lambda context, _, value: context.meta.update({"matrix encoding": value}),
    help="Of the files other than FILE, if it differs from --encoding.",
)


def workers_option(command: Command) -> Command:
    def engage(context: click.Context, _option: click.Parameter, where: str | None) -> None:
        if where is not None:
            context.with_resource(wb.workers(int(where) if where.isdecimal() else where))

    purpose = "For resampling: a number of processes, or a Dask scheduler's address."
    option = click.option(
        "--workers", metavar="WHERE", callback=engage, expose_value=False, help=purpose
    )
    return option(command)


def input_options(command: Command) -> Command:
    for option in reversed([*_OPTIONS.values(), *_READING.values(), _MATRIX_ENCODING]):
        command = option(command)
    return command


def load_input(file: Path | None, options: dict[str, Any]) -> tuple["Data", "pd.DataFrame"]:
    """The validated data and the table it came from. Removes the input options from `options`.

    The table's `attrs["classes"]` holds the column that --groups names.
    """
    from workbench.data.inputs import refuse_disguised_covariance

    chosen = {name: options.pop(name) for name in _OPTIONS}
    reading = {name: value for name in _READING if (value := options.pop(name)) not in (None, ())}
    if (file is None) == (chosen["example"] is None):
        raise click.UsageError("give either a FILE or --example NAME")
    for name in _OF_ROWS if chosen["covariance"] else ("n", "repair"):
        if chosen[name] is not None and chosen[name] is not False:
            relation = "does not go" if chosen["covariance"] else "goes only"
            raise click.UsageError(f"--{name} {relation} with --covariance")

    if chosen["groups"] is not None:
        reading["keep"] = (*reading.get("keep", ()), chosen["groups"])
    table = _example(chosen["example"], reading) if file is None else wb.read_table(file, **reading)
    if chosen["covariance"]:
        if "drop" in reading and set(table.columns) < set(table.index):
            table = table.loc[table.index.isin(table.columns)]
        return wb.Covariance(table, chosen["n"], repair=chosen["repair"]), table
    if chosen["groups"] is not None:
        table = _without_classes(table, chosen["groups"], chosen["missing"])
    settings = {name: chosen[name] for name in _OF_OBSERVATIONS if chosen[name] is not None}
    data = wb.Observations(table, **settings)
    if not chosen["observations"]:
        refuse_disguised_covariance(data)
    return data, table


def read_matrix(path: Path) -> "pd.DataFrame":
    """A file other than the data: a result, or a method's setting."""
    context = click.get_current_context()
    encoding = context.meta.get("matrix encoding") or context.params.get("encoding") or "utf-8"
    try:
        return wb.read_table(path, encoding=encoding)
    except wb.InputError as error:
        message = str(error).replace("--encoding", "--matrix-encoding")
        if any(f"--{name}" in message for name in (*_READING, "object")):
            message += " (those options apply to FILE alone, so save this table as plain CSV)"
        raise wb.InputError(message) from None


def _example(name: str, reading: dict[str, Any]) -> "pd.DataFrame":
    from workbench.data.reading.columns import positions

    if unused := reading.keys() - {"drop", "keep"}:
        raise click.UsageError(f"--{min(unused)} goes only with a FILE")
    table = wb.load_example(name)
    dropped = positions(list(table.columns), reading.get("drop", ()))
    return table.drop(columns=table.columns[dropped])


def _without_classes(table: "pd.DataFrame", column: str, missing: str | None) -> "pd.DataFrame":
    """The classes are those of the rows that `wb.Observations` will keep."""
    from workbench.data.tables import listed

    if column not in table.columns:
        raise wb.InputError(f"--groups takes a column's name: one of {listed(table.columns)}")
    variables = table.drop(columns=column)
    gaps = variables.isna()
    unusable = gaps.any(axis=1) if missing == "complete" else gaps.all(axis=1)
    classes = table[column][~unusable.to_numpy()]
    variables.attrs["classes"] = tuple(classes.astype(object).where(classes.notna(), None))
    return variables
