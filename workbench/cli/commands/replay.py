"""`rworkbench replay`."""

from pathlib import Path

import click

import workbench as wb
from workbench.cli.inputs import FILE
from workbench.cli.outputs import Output, output_options, r_options


@click.command("replay")
@click.argument("script", type=FILE)
@click.option("--encoding", default="utf-8", help="The script's, such as cp949 (utf-8).")
@r_options
@output_options
def command(script: Path, encoding: str, output: Output) -> int:
    """Run an R script unchanged, and check each call natively.

    SCRIPT is an .R, .Rmd, .qmd or R .ipynb file. It runs in its own folder with your rights, for at
    most --timeout seconds. A Python notebook of its calls goes to --out, or to a new folder
    replay-report.
    """
    from workbench.report.replay_notebook import FILE_NAMES, replay_files

    if output.folder:
        output.folder.require_room(FILE_NAMES)
    if script.is_file():
        click.echo(f"Running {script} with your rights, in its own folder.", err=True)
    replay = wb.replay_script(script, encoding=encoding)
    output.emit("replay", replay, replay.to_dict, lambda: replay_files(replay), "replay-report")
    return replay.verdict.exit_status
