"""`--help` with its options under headings."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

METHOD, DATA, FILE_FORMAT = "Method", "The data", "Reading the file"
COMPUTING, OUTPUT = "Computing", "Output"
_ORDER = (METHOD, DATA, FILE_FORMAT, COMPUTING, OUTPUT)


class Option(click.Option):
    def __init__(self, *arguments: Any, heading: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


def option_under(heading: str) -> Callable[..., Callable[[Command], Command]]:
    """`click.option`, for the options that a `SectionedCommand` lists under `heading`."""
    return functools.partial(click.option, cls=Option, heading=heading)


class SectionedCommand(click.Command):
    """Options that have no heading come first."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Options", *_ORDER)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "heading", "Options")].append(row)
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows, col_max=24)
