"""The options that say which R to use and where results go."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

import workbench as wb
from workbench.cli.folders import Folder
from workbench.cli.help import COMPUTING, OUTPUT, Command, Option, option_under


def r_options(command: Command) -> Command:
    def choose(_context: click.Context, option: click.Parameter, value: Any) -> None:
        if value is not None:
            wb.use_r(**{str(option.name): value})

    settings: dict[str, Any] = {"callback": choose, "expose_value": False}
    settings |= {"cls": Option, "heading": COMPUTING}
    where = "The R program, or a folder with bin/R."
    command = click.option("--r", "location", metavar="PATH", help=where, **settings)(command)
    limit = "Seconds that one R call may take (600)."
    return click.option("--timeout", type=float, help=limit, **settings)(command)


def record_options(command: Command) -> Command:
    renew = "Write the record anew from live R."
    command = click.option("--renew", is_flag=True, help=renew)(command)
    keep = "Keep R's side in this file, which then stands in where there is no R."
    return click.option("--record", type=click.Path(dir_okay=False, path_type=Path), help=keep)(
        command
    )


@dataclass(frozen=True, slots=True)
class Output:
    """Where a command's result goes. The `folder` is checked before any work is done."""

    as_json: bool
    folder: Folder | None

    def emit(
        self,
        name: str,
        result: object,
        described: Callable[[], Mapping[str, object]],
        files: Callable[[], Mapping[str, bytes]] = dict,
        otherwise: str | None = None,
    ) -> Folder | None:
        """Write `name`.json and `files`, and print the result even if that is refused.

        Without --out they go to a new folder named after `otherwise`, or else nowhere.
        """
        from workbench.report.formats import to_json

        folder = self.folder or (Folder.unused(otherwise) if otherwise else None)
        document = to_json(described()) if self.as_json or folder else ""
        try:
            if folder:
                folder.write(contents := {**files(), f"{name}.json": document.encode()})
                click.echo(f"Wrote {len(contents)} files to {folder.path}", err=True)
        finally:
            click.echo(document if self.as_json else str(result))
        return folder


def output_options(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Adds the options that make up the command's argument `output`."""

    @option_under(OUTPUT)("--json", "as_json", is_flag=True, help="Print one JSON object.")
    @option_under(OUTPUT)(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="Write the results to this folder.",
    )
    @option_under(OUTPUT)(
        "--replace",
        is_flag=True,
        help="Replace the earlier run in --out, unless its files were edited.",
    )
    @functools.wraps(command)
    def with_output(as_json: bool, out: Path | None, replace: bool, **rest: object) -> int | None:
        if folder := None if out is None else Folder(out, replace):
            folder.require_room()
        return command(output=Output(as_json, folder), **rest)

    return with_output
