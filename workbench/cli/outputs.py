"""The options that say which R to use and where results go."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import workbench as wb
from workbench.cli.folders import Folder
from workbench.cli.inputs import Command

if TYPE_CHECKING:
    from workbench.results.summary import Summarized


def r_options(command: Command) -> Command:
    def choose(_context: click.Context, option: click.Parameter, value: Any) -> None:
        if value is not None:
            wb.use_r(**{str(option.name): value})

    settings: dict[str, Any] = {"callback": choose, "expose_value": False}
    where = "The R program, or a folder with bin/R."
    command = click.option("--r", "location", metavar="PATH", help=where, **settings)(command)
    limit = "Seconds that one R call may take (600)."
    return click.option("--timeout", type=float, help=limit, **settings)(command)


def output_options(command: Command) -> Command:
    """Adds `as_json`, and `out`: a `Folder` that has been checked before any work is done."""

    def note_replace(context: click.Context, _option: click.Parameter, replace: bool) -> None:
        context.meta["replace"] = replace

    def checked(context: click.Context, _option: click.Parameter, path: Path | None) -> object:
        if path is None:
            return None
        (folder := Folder(path, context.meta["replace"])).require_room()
        return folder

    command = click.option(
        "--replace",
        is_flag=True,
        is_eager=True,
        expose_value=False,
        callback=note_replace,
        help="Replace the earlier run in --out, unless its files were edited.",
    )(command)
    command = click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        callback=checked,
        help="Write the results to this folder.",
    )(command)
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")(command)


def emit(
    result: "Summarized",
    described: Callable[[], Mapping[str, Any]],
    *,
    name: str,
    as_json: bool,
    out: Folder | None,
    files: Callable[[], Mapping[str, bytes]] = dict,
) -> None:
    """Write `name`.json and `files` to `out`, and print the result even if that is refused."""
    from workbench.report.export import to_json

    document = to_json(described()) if as_json or out is not None else ""
    try:
        if out is not None:
            contents = {**files(), f"{name}.json": document.encode()}
            out.write(contents)
            click.echo(f"Wrote {len(contents)} files to {out.path}", err=True)
    finally:
        click.echo(document if as_json else str(result))
