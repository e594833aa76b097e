"""`rworkbench rank`."""

from pathlib import Path
from typing import Any

import click

import workbench as wb
from workbench.cli.help import SectionedCommand
from workbench.cli.inputs import FILE, input_options, load_input
from workbench.cli.outputs import Output, output_options
from workbench.cli.specifications import named_specification


@click.command("rank", cls=SectionedCommand)
@click.argument("file", type=FILE, required=False)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME[:SETTING=VALUE,...]",
    help="Rank these in place of the default list; repeat it for each.",
)
@click.option(
    "--loss",
    type=click.Choice(["likelihood", "frobenius"]),
    default="likelihood",
    help="The held-out loss (likelihood).",
)
@click.option("--folds", type=int, default=5, help="Folds of the cross-validation (5).")
@click.option("--seed", type=int, help="For the folds, and for random tuning rules.")
@input_options
@output_options
def command(
    file: Path | None,
    methods: tuple[str, ...],
    loss: Any,
    folds: int,
    seed: int | None,
    output: Output,
    **options: Any,
) -> None:
    """Rank covariance estimators by their held-out loss on FILE."""
    from workbench.report.formats import to_csv

    data, _ = load_input(file, options)
    models = [_estimator(method) for method in methods] or None
    ranking = wb.rank_estimators(data, models, loss=loss, folds=folds, seed=seed)

    def files() -> dict[str, bytes]:
        from workbench.core.plot.canvas import png

        return {
            "ranking.csv": to_csv(ranking.to_frame()),
            "spectra.csv": to_csv(ranking.spectra()),
            "ranking.png": png(ranking.plot()),
        }

    output.emit("rank", ranking, ranking.as_dict, files)


def _estimator(text: str) -> "wb.Estimator[wb.Fit]":
    model: wb.Estimator[wb.Fit] | None = named_specification(text, (wb.Estimator,))
    if model is None:
        raise wb.InputError(f"there is no method {text!r}; `rworkbench methods` lists them")
    return model
