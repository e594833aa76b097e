"""The options that say which R to use and where results go."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import workbench as wb
from workbench.cli.inputs import Command
from workbench.runtime.files import write_atomically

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
    folder = click.Path(file_okay=False, path_type=Path)
    command = click.option("--out", type=folder, help="Write the results to this folder.")(command)
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")(command)


def emit(
    result: "Summarized",
    described: Callable[[], Mapping[str, Any]],
    *,
    name: str,
    as_json: bool,
    out: Path | None,
    files: Callable[[], Mapping[str, bytes]] = dict,
    inputs: tuple[Path | None, ...] = (),
) -> None:
    """Write `name`.json and `files` to `out`, all or none and never over an input; then print."""
    from workbench.report.export import to_json

    document = to_json(described()) if as_json or out is not None else ""
    if out is not None:
        contents = {out / file: content for file, content in files().items()}
        contents[out / f"{name}.json"] = document.encode()
        read = [*inputs, *click.get_current_context().meta.get("setting files", ())]
        for path in contents:
            if path.exists() and any(source and path.samefile(source) for source in read):
                raise wb.InputError(
                    f"--out would overwrite the input {path}; choose another folder"
                )
        write_atomically(contents)
        click.echo(f"Wrote {len(contents)} files to {out}", err=True)
    click.echo(document if as_json else str(result))


def refuse_to_replace(folder: Path, names: Iterable[str]) -> None:
    """For notebooks and pages, which people edit."""
    for name in names:
        if (folder / name).exists():
            raise wb.InputError(f"{folder / name} exists already; choose another --out")


def unused_folder(name: str) -> Path:
    """`name`, or `name-2` and so on: an earlier run's notebooks may since have been edited."""
    candidates = (Path(f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))
    return next(path for path in candidates if not path.exists())
