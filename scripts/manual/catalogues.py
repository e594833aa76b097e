"""The reference of the command line, of its JSON, and of the causes and errors."""

import inspect
import itertools
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

import workbench as wb
from workbench.checking.causes import CATALOGUE
from workbench.checking.check import load_checks
from workbench.cli.main import rworkbench

from .markdown import docstring, escaped, fenced, table
from .python import is_error

# Small runs that between them fill nearly every key. Each has a difference for the report to name.
_RUNS = (
    "fit data.csv",
    "check data.csv --penalty 0.1 --backend huge",
    "diagnose data.csv precision.csv",
    "diff lab.R lab.py",
    "replay lab.R",
    "rank data.csv --method ledoit-wolf --method oas --seed 1",
    "reproduce 8",
    "methods",
    "doctor",
)
_SCRIPTS = {
    "lab.R": "x <- sin(1:30)\ns <- sd(x)\nprint(s)\nprint(mad(x))\n",
    "lab.py": "import numpy as np\nx = np.sin(np.arange(1, 31))\ns = np.std(x)\nprint(s)\n",
}
_JSON_TYPES = {bool: "true or false", int: "number", float: "number", str: "text"}


def commands() -> str:
    root, blocks = click.Context(rworkbench, info_name="rworkbench"), []
    for name in rworkbench.list_commands(root):
        command = rworkbench.get_command(root, name)
        assert command is not None
        # Parsing adds the options that belong to the default method.
        context = command.make_context(name, [], root, resilient_parsing=True)
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in command.get_params(context):
            if not isinstance(option, click.Option) or "--help" in option.opts:
                continue
            if record := option.get_help_record(context):
                rows = sections.setdefault(getattr(option, "heading", "Options"), [])
                rows.append((f"`{record[0]}`", escaped(record[1])))
        blocks += [
            f"## {name}",
            fenced(command.get_usage(context).removeprefix("Usage: ")),
            docstring(inspect.cleandoc(command.help or "")),
            *(table([heading, "Meaning"], rows) for heading, rows in sections.items()),
        ]
    return "\n\n".join(blocks)


def json_keys() -> str:
    """The keys that each command really prints, from one small run of it."""
    blocks = []
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), wb.BandDesign(4).sample(100, seed=1).data
        data.to_csv(folder / "data.csv", index=False)
        wb.GraphicalLasso(0.1).fit(data).to_frame("precision").to_csv(folder / "precision.csv")
        for file, code in _SCRIPTS.items():
            (folder / file).write_text(code, "utf-8")
        for run in _RUNS:
            command = [sys.executable, "-m", "workbench", *run.split(), "--json"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if not done.stdout:
                raise RuntimeError(f"rworkbench {run} printed no JSON:\n{done.stderr}")
            outline = "\n".join(_outline([json.loads(done.stdout)]))
            blocks += [f"### {run.split()[0]}", fenced(f"$ rworkbench {run} --json\n{outline}")]
    return "\n\n".join(blocks)


def _outline(objects: list[dict[str, object]], depth: int = 0) -> Iterator[str]:
    """A line for each key that any of the objects has, with the types of its values."""
    for key in dict.fromkeys(itertools.chain(*objects)):
        values = [each[key] for each in objects if key in each]
        kinds = " or ".join(dict.fromkeys(map(_kind, values)))
        yield f"{'  ' * depth + key:<34} {kinds}"
        items = itertools.chain(*(v if isinstance(v, list) else [v] for v in values))
        yield from _outline([item for item in items if isinstance(item, dict)], depth + 1)


def _kind(value: object) -> str:
    if isinstance(value, list):
        return "matrix" if value and isinstance(value[0], list) else "list"
    return "object" if isinstance(value, dict) else _JSON_TYPES.get(type(value), "null")


def causes() -> str:
    load_checks()
    rows = []
    for _, defect in sorted(CATALOGUE.items()):
        sentence = defect.sentence.format(solver="R's solver", sampler="rwish or rgwish")
        rows.append(
            (f"`{defect.id}`", escaped(sentence), escaped(defect.test), defect.versions or "any")
        )
    return table(["Id", "Cause", "How it is confirmed", "Seen in version"], rows)


def errors() -> str:
    rows = []
    for name in dir(wb):
        if is_error(error := getattr(wb, name)):
            bases = ", ".join(f"`{base.__name__}`" for base in error.__bases__)
            summary = re.split(r"\n\s*\n", error.__doc__)[0]
            ancestry = [base.__name__ for base in reversed(error.__mro__) if _is_ours(base)]
            rows.append((ancestry, (f"`wb.{name}`", escaped(summary), bases)))
    return table(["Class", "Meaning", "A kind of"], [row for _, row in sorted(rows)])


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("workbench")
