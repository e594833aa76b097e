"""Command-line options derived from the fields of the chosen method's specification."""

import dataclasses
import re
import types
import typing
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import workbench as wb
from workbench.cli.help import METHOD, Option, SectionedCommand
from workbench.cli.inputs import column_named, read_matrix
from workbench.runtime.docstrings import Docstring
from workbench.runtime.public import Public

if TYPE_CHECKING:
    import pandas as pd

    from workbench.core.estimator import Estimator

DEFAULT_METHOD = "graphical-lasso"

_PREFIX = "setting_"
_CLASSES, _NODE_GROUPS = "classes", "groups"
_WORDS = {"none": None, "true": True, "false": False}


class MethodCommand(SectionedCommand):
    """A command with `--method`, and one more option for each field of that method."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*ctx.meta.get("method options", ()), *super().get_params(ctx)]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = re.findall(r"\0--method[=\0]([^\0]*)", "\0" + "\0".join(args))
        method = Option(
            ["--method"],
            heading=METHOD,
            default=DEFAULT_METHOD,
            metavar="NAME",
            help=f"One of `rworkbench methods` ({DEFAULT_METHOD}). With --help, lists its options.",
        )
        ctx.meta["method options"] = [method]
        # Plain --help need not load the solvers.
        if named or not {"--help", "-h"} & set(args):
            from workbench.core.catalogue import estimator_named

            estimator = estimator_named(named[-1] if named else DEFAULT_METHOD)
            taken = {flag for parameter in self.params for flag in parameter.opts}
            ctx.meta["method options"] += _options_of(estimator, taken)
            ctx.meta["estimator"] = estimator
        return super().parse_args(ctx, args)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        if estimator := ctx.meta.get("estimator"):
            with formatter.section(estimator.method_name()):
                formatter.write_text(_plain(Docstring.of(estimator).prose))

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The rules that can take a number's place, each with its own settings."""
        if not (offered := getattr(ctx.meta.get("estimator"), "rules", ())):
            return
        with formatter.section("Tuning rules, written as NAME or NAME:setting=value,setting=value"):
            kinds = (rule for kind in offered for rule in (kind, *kind.__subclasses__()))
            formatter.write_dl([(_name_of(rule), _in_brief(rule)) for rule in kinds])


def build_model(
    options: dict[str, Any], classes: tuple[object, ...] | None = None, groups: object = None
) -> "Estimator[wb.Fit]":
    """Removes the method's options from `options`.

    The rows' `classes` and the variables' `groups` fill the fields of those names.
    """
    from workbench.core.catalogue import estimator_named

    estimator = estimator_named(options.pop("method"))
    given = {name: options.pop(name) for name in list(options) if name.startswith(_PREFIX)}
    if any(field.name == _CLASSES for field in dataclasses.fields(estimator)):
        if classes is not None and None in classes:
            raise wb.InputError(f"--groups gives no class for row {classes.index(None) + 1}")
        given[_CLASSES] = classes
    if any(field.name == _NODE_GROUPS for field in dataclasses.fields(estimator)):
        given[_NODE_GROUPS] = groups
    model: Estimator[wb.Fit] = _build(
        estimator,
        {name.removeprefix(_PREFIX): text for name, text in given.items() if text is not None},
    )
    return model


def coded_for_method(options: dict[str, Any], table: "pd.DataFrame") -> "pd.DataFrame":
    """The table as the chosen method codes it, if that method can use text."""
    from workbench.core.catalogue import estimator_named

    model: Any = None
    if hasattr(estimator_named(options["method"]), "coded_table"):
        model = build_model(dict(options))
    elif (inner := options.get(f"{_PREFIX}estimator")) is not None:
        model = named_specification(inner, (wb.Estimator,))
    while hasattr(model, "estimator"):
        model = model.estimator
    coded: pd.DataFrame = model.coded_table(table) if hasattr(model, "coded_table") else table
    return coded


def _options_of(estimator: Any, taken: set[str]) -> list[click.Option]:
    hints, options = typing.get_type_hints(estimator), list[click.Option]()
    fields = {field.name: field for field in dataclasses.fields(estimator)}
    for name, (kind, text) in Docstring.of(estimator).settings.items():
        if name in (_CLASSES, _NODE_GROUPS):
            continue
        flag, default = f"--{_dashed(name)}", fields[name].default
        flag = flag.replace("--", "--method-") if flag in taken else flag
        if hints[name] in (bool, bool | None):
            flag = f"{flag}/--no-{flag[2:]}"
        if default is dataclasses.MISSING:
            text += " Required."
        elif default is not None:
            text += f" Default: {_as_typed(default)}."
        words = re.findall(r'"(.*?)"', kind) if kind.startswith("{") else ()
        metavar = "|".join(words) or "VALUE"
        shown = {"heading": METHOD, "help": _plain(text), "metavar": metavar}
        options.append(Option([flag, _PREFIX + name], default=None, **shown))
    return options


def _in_brief(rule: type) -> str:
    prose, settings, _ = Docstring.of(rule)
    return _plain(f"{prose.splitlines()[0]} Settings: {', '.join(map(_dashed, settings))}.")


def _plain(text: str) -> str:
    """A docstring's text without its markup."""
    return text.replace("`", "")


def _dashed(name: str) -> str:
    return name.replace("_", "-")


def _name_of(specification: type) -> str:
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "-", specification.__name__).lower()


def _as_typed(value: object) -> str:
    """A default as it is written on the command line."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ",".join(map(_as_typed, value))
    if not dataclasses.is_dataclass(value):
        return str(value)
    settings = ",".join(
        f"{_dashed(field.name)}={_as_typed(getattr(value, field.name))}"
        for field in dataclasses.fields(value)
        if getattr(value, field.name) != field.default
    )
    return _name_of(type(value)) + (f":{settings}" if settings else "")


def _build(specification: Any, texts: dict[str, Any]) -> Any:
    fields = {field.name: field for field in dataclasses.fields(specification)}
    if unknown := texts.keys() - fields.keys():
        raise wb.InputError(f"{specification.__name__} has no setting {min(unknown)!r}")
    for name, field in fields.items():
        if name not in texts and field.default is field.default_factory:
            option = "groups COLUMN" if name == _CLASSES else _dashed(name)
            raise wb.InputError(f"{specification.__name__} needs --{option}")
    hints = typing.get_type_hints(specification)
    return specification(**{name: _parse(text, hints[name]) for name, text in texts.items()})


def _parse(text: Any, hint: Any) -> Any:
    """A number, a word, a list `a,b`, a specification `ebic:gamma=0.25`, or a file with a matrix.

    What is none of those stays text, for the specification to judge.
    """
    if not isinstance(text, str):
        return text
    union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    kinds = typing.get_args(hint) if union else (hint,)
    # In older versions of NumPy, `ArrayLike` brings str and int into a union too, but also float.
    if {str, int} <= set(kinds) and float not in kinds:
        return column_named(text)
    if Iterable[str | int] in kinds:
        return tuple(column_named(part.strip()) for part in text.split(","))
    if any(text in typing.get_args(kind) for kind in kinds):
        return text
    names = {getattr(kind, "__name__", "") for kind in kinds}
    if names & {"MatrixSetting", "GraphSetting"} and Path(text).is_file():
        return _read_setting(Path(text), graph="GraphSetting" in names)
    if nested := named_specification(text, kinds):
        return nested
    sequences = [kind for kind in kinds if typing.get_origin(kind) is tuple]
    if sequences and ("," in text or not names & {"int", "float"}):
        return tuple(
            _parse(part.strip(), typing.get_args(sequences[0])[0]) for part in text.split(",")
        )
    if hint is not str:
        for number in (int, float):
            try:
                return number(text)
            except ValueError:
                continue
    return text if hint is str else _WORDS.get(text.lower(), text)


def named_specification(text: str, kinds: tuple[Any, ...]) -> Any:
    name, _, settings = text.partition(":")
    bases = [typing.get_origin(kind) or kind for kind in kinds]
    ours = tuple(base for base in bases if isinstance(base, type) and issubclass(base, Public))
    for exported in dir(wb) if ours else ():
        if exported.lower() == name.replace("-", "").lower():
            member = getattr(wb, exported)
            if isinstance(member, type) and issubclass(member, ours):
                pairs = (pair.partition("=") for pair in settings.split(",") if pair)
                return _build(
                    member, {key.strip().replace("-", "_"): value for key, _, value in pairs}
                )
    return None


def _read_setting(path: Path, *, graph: bool) -> object:
    """A graph may also be a list of edges under the headings `source` and `target`."""
    table = read_matrix(path)
    if graph and {"source", "target"} <= set(table.columns):
        ends = (map(column_named, table[end].astype(str)) for end in ("source", "target"))
        return list(zip(*ends, strict=True))
    return table
