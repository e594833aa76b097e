"""`rworkbench replay`."""

from pathlib import Path

import click

import workbench as wb
from workbench.cli.inputs import FILE
from workbench.cli.outputs import emit, output_options, r_options, refuse_to_replace, unused_folder


@click.command("replay")
@click.argument("script", type=FILE)
@click.option("--encoding", default="utf-8", help="The script's, such as cp949 (utf-8).")
@r_options
@output_options
def command(script: Path, encoding: str, as_json: bool, out: Path | None) -> int:
    """Run an R script unchanged, and check each call natively.

    SCRIPT is an .R, .Rmd, .qmd or R .ipynb file. It runs in its own folder with your rights, for at
    most --timeout seconds. A Python notebook of its calls goes to --out, or to a new folder
    replay-report; files that are there already are never replaced.
    """
    from workbench.report.replay_notebook import FILE_NAMES, replay_files

    folder = out or unused_folder("replay-report")
    outputs = (*FILE_NAMES, "replay.json")
    refuse_to_replace(folder, outputs)
    if script.is_file():
        click.echo(f"Running {script} with your rights, in its own folder.", err=True)
    replay = wb.replay_script(script, encoding=encoding)
    refuse_to_replace(folder, outputs)
    emit(
        replay,
        replay.to_dict,
        name="replay",
        as_json=as_json,
        out=folder,
        files=lambda: replay_files(replay),
    )
    return replay.verdict.exit_status
