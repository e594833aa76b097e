"""`rworkbench replay`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

import workbench as wb
from workbench.cli.folders import Folder
from workbench.cli.inputs import FILE
from workbench.cli.outputs import Output, output_options, r_options, record_options

if TYPE_CHECKING:
    from workbench.scripts.replay.outcome import Replay


@click.command("replay")
@click.argument("script", type=FILE)
@click.option("--encoding", default="utf-8", help="The script's, such as cp949 (utf-8).")
@click.option("--keep-going", is_flag=True, help="Go on with the next statement after an error.")
@record_options
@r_options
@output_options
def command(
    script: Path, encoding: str, keep_going: bool, record: Path | None, renew: bool, output: Output
) -> int:
    """Run an R script unchanged, and check each statistical call natively.

    SCRIPT is an .R, .Rmd, .qmd, .Rnw or R .ipynb file. It runs with your rights, in a copy of
    its folder.
    Here --timeout bounds the whole command. The verdicts and a notebook of the checked calls go to
    --out, or to a new folder replay-report; the time limit and Ctrl-C keep those reached so far.
    """
    from workbench.report.formats import to_json
    from workbench.report.replay_report import FILE_NAMES, replay_files

    if output.folder:
        output.folder.require_room(FILE_NAMES)
    if script.is_file():
        click.echo(f"Running {script} with your rights, in a copy of its folder.", err=True)
    latest: list[Replay] = []

    def keep(replay: "Replay") -> None:
        nonlocal output
        latest[:] = [replay]
        folder = output.folder or Folder.unused("replay-report")
        folder.write({"replay.json": to_json(replay.to_dict()).encode()})
        # From here on the folder holds this very run.
        output = replace(output, folder=replace(folder, replace=True))

    def emit(replay: "Replay") -> None:
        output.emit("replay", replay, replay.to_dict, lambda: replay_files(replay), "replay-report")

    try:
        replay = wb.replay_script(
            script,
            encoding=encoding,
            keep_going=keep_going,
            record=record,
            renew=renew,
            so_far=keep,
        )
    except KeyboardInterrupt:
        for replay in latest:
            emit(replay)
        raise
    emit(replay)
    return replay.verdict.exit_status
