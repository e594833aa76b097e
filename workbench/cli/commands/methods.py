"""`rworkbench methods`."""

import json

import click


@click.command("methods")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(as_json: bool) -> None:
    """List the methods and their backends."""
    from workbench.core.catalogue import describe_methods

    methods = describe_methods()
    if as_json:
        click.echo(json.dumps({"methods": methods}))
        return
    for method in methods:
        click.echo(f"{method['name']}  [{', '.join(method['backends'])}]\n    {method['summary']}")
    click.echo("\n`rworkbench fit --method NAME --help` gives a method's definition and options.")
