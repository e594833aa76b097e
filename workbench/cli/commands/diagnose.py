"""`rworkbench diagnose`."""

from pathlib import Path
from typing import Any

import click

import workbench as wb
from workbench.cli.help import SectionedCommand
from workbench.cli.inputs import FILE, input_options, load_input, read_matrix
from workbench.cli.outputs import Output, output_options, r_options


@click.command("diagnose", cls=SectionedCommand)
@click.argument("files", type=FILE, nargs=-1, metavar="[FILE] RESULT")
@click.option(
    "--tol", type=float, default=1e-3, help="How far from an optimum RESULT may be (0.001)."
)
@input_options
@r_options
@output_options
def command(files: tuple[Path, ...], tol: float, output: Output, **options: Any) -> int:
    """Find which problem a precision matrix solves.

    FILE holds the data, and RESULT the matrix.
    """
    if len(files) != (1 if options["example"] else 2):
        raise click.UsageError("give FILE (or --example NAME) and then RESULT")
    data, _ = load_input(files[0] if len(files) == 2 else None, options)
    diagnosis = wb.diagnose(read_matrix(files[-1]), data, tol=tol)
    output.emit("diagnose", diagnosis, diagnosis.to_dict)
    return diagnosis.verdict.exit_status
