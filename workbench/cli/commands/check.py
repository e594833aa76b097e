"""`rworkbench check`."""

import functools
from pathlib import Path
from typing import Any

import click

import workbench as wb
from workbench.cli.groups import by_group, input_for
from workbench.cli.help import COMPUTING, option_under
from workbench.cli.inputs import FILE, input_options, load_input, workers_option
from workbench.cli.outputs import Output, output_options, r_options
from workbench.cli.specifications import MethodCommand, build_model, coded_for_method


@click.command("check", cls=MethodCommand)
@click.argument("file", type=FILE, required=False)
@option_under(COMPUTING)(
    "--backend", "backends", multiple=True, metavar="NAME", help="Only this one; repeatable."
)
@option_under(COMPUTING)("--seed", type=int, help="For random methods.")
@input_options
@r_options
@workers_option
@output_options
def command(
    file: Path | None, backends: tuple[str, ...], seed: int | None, output: Output, **options: Any
) -> int:
    """Fit FILE natively and in R, and say which is right."""
    from workbench.r.calls import expect_calls

    expect_calls()
    from workbench.report.export import report_files

    data, table = load_input(file, options, coded_for_method)
    model = build_model(options, table.attrs.get("classes"), table.attrs.get("groups"))
    check = functools.partial(wb.crosscheck, model, backends=backends or None, seed=seed)
    report = check(input_for(model, data))
    fit = next((found.ours.fit for found in report.comparisons.values() if found.ours.fit), None)
    if each := by_group(fit, check):
        report = report.replaced(comparisons={**report.comparisons, **each.comparisons})
    output.emit("check", report, report.to_dict, lambda: report_files(report))
    return report.verdict.exit_status
