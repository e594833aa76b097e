"""Finding the commands, and turning errors into one line and an exit status."""

import atexit
import gc
import importlib
import pkgutil
import sys
import traceback
import warnings
from typing import NoReturn

import click

import workbench as wb
from workbench.cli import commands
from workbench.errors import ConvergenceError, RError, WorkbenchError

# Only a verdict may end with 1, which means "disagree".
BAD_INPUT, UNCHECKED, INTERRUPTED, PIPE_CLOSED = 2, 3, 130, 141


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
    if arguments is None:
        # Searching the libraries' new objects for cycles would take a quarter of a short run.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
    try:
        wb.require_supported_platform()
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            status = rworkbench.main(arguments, "rworkbench", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = BAD_INPUT
    except click.ClickException as error:
        _say("error", error.format_message())
        status = BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        status = INTERRUPTED
    except SystemExit as stop:
        # This is how click ends when the reader of the output has gone, as `head` does.
        status = PIPE_CLOSED if stop.code == 1 else stop.code
    except WorkbenchError as error:
        _say("error", error)
        status = UNCHECKED if isinstance(error, RError | ConvergenceError) else BAD_INPUT
    except MemoryError as error:
        _say("error", f"there is not enough memory for this input. {error}")
        status = BAD_INPUT
    except OSError as error:
        _say("error", error)
        status = UNCHECKED
    except Exception:
        traceback.print_exc()
        _say("error", "the workbench failed in a way that it did not expect; see the lines above")
        status = UNCHECKED
    sys.exit(status or 0)


def _say(kind: str, message: object) -> None:
    click.echo(f"{kind}: {' '.join(str(message).splitlines())}", err=True)
