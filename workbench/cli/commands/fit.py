"""`rworkbench fit`."""

from pathlib import Path
from typing import Any

import click

from workbench.cli.inputs import FILE, input_options, load_input, workers_option
from workbench.cli.outputs import Output, output_options, r_options
from workbench.cli.specifications import MethodCommand, build_model


@click.command("fit", cls=MethodCommand)
@click.argument("file", type=FILE, required=False)
@click.option("--backend", default="native", metavar="NAME", help="Who computes it (native).")
@click.option("--seed", type=int, help="For random methods.")
@input_options
@r_options
@workers_option
@output_options
def command(
    file: Path | None, backend: str, seed: int | None, output: Output, **options: Any
) -> None:
    """Fit one method to FILE."""
    from workbench.report.export import fit_as_dict, fit_files

    data, table = load_input(file, options)
    model = build_model(options, table.attrs.get("classes"))
    fit = model.fit(data, backend=backend, seed=seed)
    groups = table.attrs.get("groups")
    output.emit("fit", fit, lambda: fit_as_dict(fit), lambda: fit_files(fit, groups))
