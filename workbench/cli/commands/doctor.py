"""`rworkbench doctor`."""

import json
import platform
from importlib import metadata

import click

from workbench.cli.outputs import r_options


@click.command("doctor")
@r_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(as_json: bool) -> int:
    """Say what is missing for R checks, and how to get it.

    Exits with 3 if anything is. Native fits need none of it.
    """
    from workbench.r.doctor import examine

    health = examine()
    libraries = ("r-interop-workbench", "numpy", "numba")
    found = {"Python": platform.python_version(), **{n: metadata.version(n) for n in libraries}}
    found |= health.found
    if as_json:
        click.echo(json.dumps({"found": found, "problems": health.problems, "notes": health.notes}))
    else:
        for name, version in found.items():
            click.echo(f"ok       {name} {version}")
        for note in health.notes:
            click.echo(f"note     {note}")
        for problem in health.problems:
            click.echo(f"missing  {problem}")
        click.echo("Native fits work without these." if health.problems else "Nothing is missing.")
    return 3 if health.problems else 0
