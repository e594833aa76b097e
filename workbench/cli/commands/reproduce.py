"""`rworkbench reproduce`."""

import functools
from typing import TYPE_CHECKING

import click

import workbench as wb
from workbench.cli.outputs import Output, output_options, r_options

if TYPE_CHECKING:
    from workbench.scripts.labs.runner import Answers, LabRun


@click.command("reproduce")
@click.argument("labs", nargs=-1, metavar="[LAB ...]")
@click.option("--full", is_flag=True, help="Use the papers' replicate counts.")
@click.option("--list", "only_list", is_flag=True, help="List the built-in labs.")
@click.option(
    "--answers",
    type=click.Choice(["either", "live", "recorded", "record"]),
    default="either",
    help="Live R if it is there, else the lab's record (either); `record` writes it anew.",
)
@r_options
@output_options
def command(
    labs: tuple[str, ...], full: bool, only_list: bool, answers: "Answers", output: Output
) -> int:
    """Rerun R labs in Python and diff them.

    LAB is a number, a name, or the path of your own lab; by default all built-in labs run. The
    report and the notebooks go to --out, or to a new folder lab-report.
    """
    from workbench.report.lab_report import reproduction_files
    from workbench.scripts.labs.notebook import title_of
    from workbench.scripts.labs.sources import built_in_labs, find_lab

    if only_list:
        for lab in built_in_labs():
            click.echo(f"{lab.name:<32}{title_of(lab.r_code)}")
        return 0

    def announce(run: "LabRun") -> None:
        click.echo(f"{run.source.name}: {run.diff.verdict} ({run.seconds:.0f} s)", err=True)

    if output.folder:
        notebooks = (f"{lab.name}.ipynb" for lab in [*map(find_lab, labs)] or built_in_labs())
        output.folder.require_room(["report.html", *notebooks])
    reproduction = wb.reproduce(labs, full=full, answers=answers, on_finish=announce)
    files = functools.partial(reproduction_files, reproduction)
    if folder := output.emit("reproduce", reproduction, reproduction.to_dict, files, "lab-report"):
        click.echo(f"Open {folder.path / 'report.html'}", err=True)
    return reproduction.verdict.exit_status
