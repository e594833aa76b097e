"""`rworkbench fit`."""

from pathlib import Path
from typing import Any

import click

from workbench.cli.groups import by_group, input_for
from workbench.cli.help import COMPUTING, OUTPUT, option_under
from workbench.cli.inputs import FILE, input_options, load_input, read_node_labels, workers_option
from workbench.cli.outputs import Output, output_options, r_options
from workbench.cli.specifications import MethodCommand, build_model, coded_for_method


@click.command("fit", cls=MethodCommand)
@click.argument("file", type=FILE, required=False)
@option_under(COMPUTING)(
    "--backend", default="native", metavar="NAME", help="Who computes it (native)."
)
@option_under(COMPUTING)("--seed", type=int, help="For random methods.")
@option_under(OUTPUT)("--minimum", type=click.FloatRange(0), help="Draw no weaker edge.")
@option_under(OUTPUT)(
    "--labels",
    type=FILE,
    help="For plots: a labelled data file, or two columns of names and labels.",
)
@option_under(OUTPUT)("--dense", is_flag=True, help="Write whole matrices, however large they are.")
@input_options
@r_options
@workers_option
@output_options
def command(
    file: Path | None,
    backend: str,
    seed: int | None,
    minimum: float | None,
    labels: Path | None,
    dense: bool,
    output: Output,
    **options: Any,
) -> None:
    """Fit one method to FILE."""
    from workbench.core.summary import known
    from workbench.report.export import fit_as_dict, fit_files, matrix_files

    data, table = load_input(file, options, coded_for_method)
    groups, words = table.attrs.get("groups"), labels and read_node_labels(labels, data.names)
    drawing = known({"groups": groups, "labels": words, "minimum": minimum})
    model = build_model(options, table.attrs.get("classes"), groups)
    fit = model.fit(input_for(model, data), backend=backend, seed=seed)
    each = by_group(fit, lambda rows: model.fit(rows, backend=backend, seed=fit.provenance.seed))
    fits = [fit] if each is None else [fit, each]
    folder = output.emit(
        "fit",
        "\n\n".join(map(str, fits)),
        lambda: fit_as_dict(fit) | ({"groups": fit_as_dict(each)["groups"]} if each else {}),
        lambda: fit_files(fit, drawing, each) | (matrix_files(fit) if dense else {}),
    )
    if folder:
        from workbench.report.fit_report import FILE_NAME

        click.echo(f"The report is {folder.path / FILE_NAME}", err=True)
