"""Finding the commands, and turning errors into one line and an exit status."""

import importlib
import pkgutil
import sys
import warnings
from typing import NoReturn

import click

from workbench.cli import commands
from workbench.errors import ConvergenceError, RError, WorkbenchError

DISAGREE, BAD_INPUT, UNCHECKED, INTERRUPTED = 1, 2, 3, 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="r-interop-workbench")
def rworkbench() -> None:
    """Covariance estimation and Gaussian graphical models, cross-checked against R.

    Exit status: 0 agree or explained, 1 disagree, 2 bad input, 3 unchecked.
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            status = rworkbench.main(arguments, "rworkbench", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = BAD_INPUT
    except click.ClickException as error:
        _say("error", error.format_message())
        status = BAD_INPUT
    except click.Abort:
        status = INTERRUPTED
    except WorkbenchError as error:
        _say("error", error)
        failures = {RError: UNCHECKED, ConvergenceError: DISAGREE}
        status = next(
            (code for kind, code in failures.items() if isinstance(error, kind)), BAD_INPUT
        )
    sys.exit(status or 0)


def _say(kind: str, message: object) -> None:
    click.echo(f"{kind}: {' '.join(str(message).splitlines())}", err=True)
