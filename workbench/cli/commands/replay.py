"""`rworkbench replay`."""

from pathlib import Path

import click

import workbench as wb
from workbench.cli.folders import Folder
from workbench.cli.inputs import FILE
from workbench.cli.outputs import emit, output_options, r_options


@click.command("replay")
@click.argument("script", type=FILE)
@click.option("--encoding", default="utf-8", help="The script's, such as cp949 (utf-8).")
@r_options
@output_options
def command(script: Path, encoding: str, as_json: bool, out: Folder | None) -> int:
    """Run an R script unchanged, and check each call natively.

    SCRIPT is an .R, .Rmd, .qmd or R .ipynb file. It runs in its own folder with your rights, for at
    most --timeout seconds. A Python notebook of its calls goes to --out, or to a new folder
    replay-report.
    """
    from workbench.report.replay_notebook import FILE_NAMES, replay_files

    if out is not None:
        out.require_room(FILE_NAMES)
    if script.is_file():
        click.echo(f"Running {script} with your rights, in its own folder.", err=True)
    replay = wb.replay_script(script, encoding=encoding)
    emit(
        replay,
        replay.to_dict,
        name="replay",
        as_json=as_json,
        out=out or Folder.unused("replay-report"),
        files=lambda: replay_files(replay),
    )
    return replay.verdict.exit_status
