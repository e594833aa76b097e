"""The options that say which data to read, and how."""

import functools
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import workbench as wb
from workbench.cli.help import COMPUTING, DATA, FILE_FORMAT, Command, option_under

if TYPE_CHECKING:
    import pandas as pd

    from workbench.data.base import Data

FILE = click.Path(path_type=Path)

_data_option, _file_option = option_under(DATA), option_under(FILE_FORMAT)

_OPTIONS = {
    "example": _data_option(
        "--example",
        metavar="NAME",
        help="In place of FILE: stocks, genes, marks, bfi or virginica.",
    ),
    "covariance": _data_option(
        "--covariance", is_flag=True, help="FILE is a covariance or correlation matrix."
    ),
    "n": _data_option("--n", type=int, help="The sample size behind --covariance."),
    "repair": _data_option(
        "--repair", is_flag=True, help="Take the nearest valid matrix if it is indefinite."
    ),
    "observations": _data_option(
        "--observations", is_flag=True, help="FILE holds rows, even if it is symmetric."
    ),
    "missing": _data_option(
        "--missing", metavar="HOW", help="For empty cells: complete, pairwise or em."
    ),
    "transform": _data_option(
        "--transform", metavar="HOW", help="To normal margins: shrinkage, truncation or skeptic."
    ),
    "correlation": _data_option(
        "--correlation", metavar="KIND", help="pearson, kendall, spearman, polychoric or auto."
    ),
    "sample_size": _data_option(
        "--sample-size",
        metavar="N",
        callback=lambda _, __, text: int(text) if text and text.isdecimal() else text,
        help="A number, or rows, in place of the effective sample size.",
    ),
    "eigenvalue_floor": _data_option(
        "--eigenvalue-floor", type=float, help="The smallest eigenvalue that a repair leaves."
    ),
    "mean": _data_option("--mean", type=float, help="The known mean of every column."),
    "groups": _data_option(
        "--groups", metavar="COLUMN", help="It holds the rows' groups, and is no variable."
    ),
    "subject": _data_option(
        "--subject", metavar="COLUMN", help="It says whose row each is, to pair two groups' rows."
    ),
    "within": _data_option(
        "--within", metavar="COLUMN", help="It says whose row each is. Their means are removed."
    ),
    "covariate": _data_option(
        "--covariate",
        multiple=True,
        metavar="COLUMN",
        help="Remove its linear effect from the variables; repeatable.",
    ),
    "node_groups": _data_option(
        "--node-groups", type=FILE, help="Two columns: a variable's name, and its group."
    ),
}
_OF_OBSERVATIONS = ("missing", "transform", "correlation", "mean", "sample_size")
_OF_ROWS = ("observations", "groups", "subject", "within", "covariate", *_OF_OBSERVATIONS)

_READING = {
    "drop": _file_option(
        "--drop", multiple=True, metavar="COLUMN", help="Leave it out; a name or a number from 1."
    ),
    "keep": _file_option(
        "--keep", multiple=True, metavar="COLUMN", help="A variable, though it looks like labels."
    ),
    "encoding": _file_option("--encoding", metavar="NAME", help="Such as cp949 (utf-8)."),
    "separator": _file_option("--separator", metavar="MARK", help="A character, tab or space."),
    "decimal": _file_option("--decimal", metavar="MARK", help="The decimal mark: . or ,"),
    "header": _file_option(
        "--header/--no-header", default=None, help="Whether the table starts with names."
    ),
    "skip": _file_option("--skip", metavar="LINES", help="Leave them out, as in 1-3,42."),
    "na": _file_option(
        "--na",
        multiple=True,
        metavar="[COLUMN=]CODE",
        callback=lambda _, __, texts: tuple(map(_missing_code, texts)),
        help="It marks a missing value, in one column or in all.",
    ),
    "transpose": _file_option(
        "--transpose", is_flag=True, default=None, help="FILE has its variables in rows."
    ),
    "sheet": _file_option(
        "--sheet", "--object", metavar="NAME", help="The sheet, or the table in an R or SAS file."
    ),
}

_MATRIX_ENCODING = _file_option(
    "--matrix-encoding",
    metavar="NAME",
    expose_value=False,
    callback=lambda context, _, value: context.meta.update({"matrix encoding": value}),
    help="Of the files other than FILE, if it differs from --encoding.",
)


def _missing_code(text: str) -> str | dict[str, str]:
    """A code for one column, as in item3=99. Text such as <=5 names none."""
    column, _, code = text.rpartition("=")
    return {column: code} if re.search(r"\w", column) else text


def workers_option(command: Command) -> Command:
    def engage(context: click.Context, _option: click.Parameter, where: str | None) -> None:
        if where is not None:
            context.with_resource(wb.workers(int(where) if where.isdecimal() else where))

    purpose = "For resampling: a number of processes, or a Dask scheduler's address."
    option = option_under(COMPUTING)(
        "--workers", metavar="WHERE", callback=engage, expose_value=False, help=purpose
    )
    return option(command)


def input_options(command: Command) -> Command:
    for option in reversed([*_OPTIONS.values(), *_READING.values(), _MATRIX_ENCODING]):
        command = option(command)
    return command


def load_input(
    file: Path | None,
    options: dict[str, Any],
    coded: Callable[[dict[str, Any], "pd.DataFrame"], "pd.DataFrame"] | None = None,
) -> tuple["Data", "pd.DataFrame"]:
    """The validated data and the table it came from. Removes the input options from `options`.

    The table's `attrs["classes"]` holds the column that --groups names. `coded` takes the other
    options and the table, and turns into numbers any text that the chosen method can use.
    """
    import pandas as pd

    from workbench.data.grouped import refuse_stacked_matrices
    from workbench.data.inputs import refuse_disguised_covariance
    from workbench.data.reading.columns import LEFT_OUT

    chosen = {name: options.pop(name) for name in _OPTIONS}
    reading = {name: value for name in _READING if (value := options.pop(name)) not in (None, ())}
    if (file is None) == (chosen["example"] is None):
        raise click.UsageError("give either a FILE or --example NAME")
    for name in _OF_ROWS if chosen["covariance"] else ("n", "repair"):
        if chosen[name] not in (None, ()) and chosen[name] is not False:
            relation = "does not go" if chosen["covariance"] else "goes only"
            raise click.UsageError(f"--{name.replace('_', '-')} {relation} with --covariance")

    kept = reading.get("keep", ())
    if chosen["subject"] is not None and chosen["groups"] is None:
        raise click.UsageError("--subject goes only with --groups; for repeated rows use --within")
    roles = (chosen["groups"], chosen["subject"], chosen["within"], *chosen["covariate"])
    if no_variables := [name for name in roles if name is not None]:
        reading["keep"] = (*kept, *no_variables)
    table = _example(chosen["example"], reading) if file is None else wb.read_table(file, **reading)
    # Later options count columns as --drop does: from 1, in the file as it was saved.
    column = functools.partial(_column_named, list(table.columns), table.attrs.get(LEFT_OUT, ()))
    click.get_current_context().meta["column"] = column
    floor = chosen["eigenvalue_floor"]
    if chosen["node_groups"] is not None:
        table.attrs["groups"] = read_by_variable(chosen["node_groups"], map(str, table))
    if chosen["covariance"]:
        if "drop" in reading and set(table.columns) < set(table.index):
            table = table.loc[table.index.isin(table.columns)]
        return wb.Covariance(
            table, chosen["n"], repair=chosen["repair"], eigenvalue_floor=floor
        ), table
    if not chosen["observations"]:
        refuse_disguised_covariance(table)
    if chosen["missing"] is not None and isinstance(table.index, pd.RangeIndex):
        table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    if chosen["subject"] is not None:
        table.set_index(column(chosen["subject"]), inplace=True)
    classes = None if chosen["groups"] is None else table.pop(column(chosen["groups"]))
    settings = {name: chosen[name] for name in _OF_OBSERVATIONS if chosen[name] is not None}
    if chosen["within"] is not None or chosen["covariate"]:
        settings["within"] = chosen["within"] and column(chosen["within"])
        settings["covariates"] = [column(name) for name in chosen["covariate"]]
    rows = table if coded is None else coded(options, table)
    data = wb.Observations(rows, eigenvalue_floor=floor, **settings)
    if classes is not None:
        settings["eigenvalue_floor"] = floor
        labels = wb.Labels() if file is None else read_file_labels(file)
        if chosen["groups"] not in kept and classes.name not in kept:
            classes = _answers(classes, labels)
        if chosen["observations"]:
            settings["names"] = data.names
        else:
            refuse_stacked_matrices(data, classes.iloc[data.source_rows].tolist())
        grouped = functools.partial(_grouped, rows, labels.named(classes), settings)
        click.get_current_context().meta["grouped"] = grouped
        classes = classes.iloc[data.source_rows].astype(object)
        table.attrs["classes"] = tuple(classes.where(classes.notna(), None))
    return data, table


def read_file_labels(path: Path) -> "wb.Labels":
    """The labels in a file of SPSS, Stata, SAS or R, which is read as the data are."""
    given = click.get_current_context().params
    return wb.read_labels(path, encoding=given.get("encoding"), sheet=given.get("sheet"))


def _answers(groups: "pd.Series[Any]", labels: "wb.Labels") -> "pd.Series[Any]":
    """Those who gave no answer are in no group."""
    from workbench.data.reading.labels import without_non_answers

    notes: list[str] = []
    answers = without_non_answers(groups.to_frame(), labels, (), notes)
    for note in notes:
        warnings.warn(note, wb.WorkbenchWarning, stacklevel=1)
    return answers.iloc[:, 0]


def _grouped(table: "pd.DataFrame", labels: "pd.Series[Any]", how: dict[str, Any]) -> "wb.Grouped":
    if unlabelled := int(labels.isna().sum()):
        message = f"rows left out of the groups, because --groups gives them none: {unlabelled}"
        warnings.warn(message, wb.WorkbenchWarning, stacklevel=1)
    known = labels.notna().to_numpy()
    # Codes are read as numbers, and group 1 should not be called 1.0.
    return wb.Grouped(table[known], labels[known].convert_dtypes().to_numpy(object), **how)


def read_by_variable(path: Path, names: Iterable[str]) -> dict[str, str]:
    """What a file of two columns says about each of these variables."""
    from workbench.data.reading.pairs import read_pairs

    context = click.get_current_context()
    encoding = context.meta.get("matrix encoding") or context.params.get("encoding") or "utf-8"
    pairs = read_pairs(path, encoding)
    if not (found := {name: pairs[name] for name in names if name in pairs}):
        raise wb.InputError(f"the first column of {path} names none of the variables")
    return found


def read_node_labels(path: Path, names: Sequence[str]) -> dict[str, str]:
    """The variables' labels in plots, from a labelled data file or a file of two columns."""
    from workbench.data.files import holds_labels

    if not holds_labels(path):
        return read_by_variable(path, names)
    own = read_file_labels(path).variables
    if not (found := {name: own[name] for name in names if name in own}):
        raise wb.InputError(f"{path} labels none of the variables")
    return found


def column_named(text: str) -> str:
    """The variable of the input that an option names, by its name or else by its number."""
    name: str = click.get_current_context().meta["column"](text)
    return name


def _column_named(names: list[str], left_out: Sequence[int], text: str) -> str:
    if text in names:
        return text
    if text.isdecimal() and (place := int(text) - 1) not in left_out:
        place -= sum(earlier < place for earlier in left_out)
        if 0 <= place < len(names):
            return names[place]
    from workbench.data.tables import listed

    raise wb.InputError(
        f"there is no variable {text!r}; give a name, one of {listed(names)}, or a column's "
        "number in the file, counted from 1"
    )


def read_matrix(path: Path) -> "pd.DataFrame":
    """A file other than the data: a result, or a method's setting."""
    context = click.get_current_context()
    encoding = context.meta.get("matrix encoding") or context.params.get("encoding")
    try:
        return wb.read_table(path, encoding=encoding)
    except wb.InputError as error:
        message = str(error).replace("--encoding", "--matrix-encoding")
        if any(f"--{name}" in message for name in (*_READING, "object")):
            message += " (those options apply to FILE alone, so save this table as plain CSV)"
        raise wb.InputError(message) from None


def _example(name: str, reading: dict[str, Any]) -> "pd.DataFrame":
    from workbench.data.reading.columns import LEFT_OUT, positions

    if unused := reading.keys() - {"drop", "keep"}:
        raise click.UsageError(f"--{min(unused)} goes only with a FILE")
    table = wb.load_example(name)
    dropped = positions(list(table.columns), reading.get("drop", ()))
    table.attrs[LEFT_OUT] = sorted(set(dropped))
    return table.drop(columns=table.columns[dropped])
