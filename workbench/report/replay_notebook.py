"""The checked calls of a replayed script, as a Python notebook that runs without R."""

import io
import itertools
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.arrays import Array
from workbench.checking.verdict import Verdict
from workbench.core.summary import shown
from workbench.report.formats import to_json
from workbench.scripts.replay.expectations import TOLERANCE
from workbench.scripts.replay.outcome import Replay, ReplayedCall

FILE_NAMES = _NOTEBOOK, _INPUTS, _CONSOLE = (
    "replay.ipynb",
    "replay_inputs.npz",
    "replay_console.txt",
)

_INTRODUCTION = """Each cell repeats one call: it loads the inputs that R gave that call, runs the \
Python, and asserts the result. No cell uses another's result, and what the script does between \
its calls is not here. On other inputs, the assertions fail."""
_OPENING = f'''import numpy as np
import pandas as pd
import scipy

import workbench as wb
from workbench.testing import assert_agrees

saved = np.load("{_INPUTS}")


def check(mine, theirs, atol, signs=False):
    """Each entry must match to {TOLERANCE:g} of its size, or to `atol`.

    With `signs`, the sign of each column is arbitrary.
    """
    mine = np.asarray(mine, float)
    assert mine.shape == theirs.shape, f"The shape is {{mine.shape}}, and not {{theirs.shape}}."
    if signs:
        mine = mine * np.where((mine * theirs).sum(axis=0) < 0, -1, 1)
    assert_agrees(mine.ravel(), theirs.ravel(), tol={TOLERANCE:g}, atol=atol, strict=True)'''
_OWN = "# Replay judged this result of Python's, which R's numbers do not match entry by entry."


class _Archive:
    """The arrays that the notebook loads. Equal ones are stored once."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self._keys: dict[object, str] = {}

    def loading(self, name: str, array: Array) -> str:
        identity = name, array.dtype.str, array.shape, array.tobytes()
        key = self._keys.setdefault(identity, f"{name}_{len(self._keys) + 1}")
        self.arrays[key] = array
        return f'saved["{key}"]'

    def packed(self) -> bytes:
        with zipfile.ZipFile(
            packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive:
            for name, array in self.arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
        return packed.getvalue()


def notebook_files(replay: Replay) -> dict[str, bytes]:
    archive = _Archive()
    title = "# The checked calls in Python", _verbatim(replay.script.name, replay.headline)
    cells = [_cell("markdown", *title, _INTRODUCTION), _cell("code", _OPENING)]
    checked = (call for call in replay.calls if call.verdict is not Verdict.UNCHECKED)
    for heading, calls in itertools.groupby(checked, _heading):
        cells.append(_cell("markdown", heading))
        cells += [_cell("code", "\n".join(_lines(call, archive))) for call in calls]
    if left := [f"{site.place}, {site.function}: {site.reason}" for site in replay.not_checked]:
        cells.append(_cell("markdown", "## Not checked", _verbatim(*left)))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    return {
        _NOTEBOOK: to_json(notebook).encode(),
        _INPUTS: archive.packed(),
        _CONSOLE: replay.console.encode(),
    }


def _heading(call: ReplayedCall) -> str:
    told = [f"{call.place}: {call.place.source}"]
    if call.verdict is not Verdict.AGREE:
        told.append(call.reason)
    return f"**`{call.function}`: {call.verdict}**\n\n{_verbatim(*told)}"


def _lines(call: ReplayedCall, archive: _Archive) -> Iterator[str]:
    for name, array in call.arrays.items():
        yield f"{name} = {archive.loading(name, array)}"
    yield f"\n{call.python}\n" if call.arrays else f"{call.python}\n"
    stated = call.step.expected if call.step else ()
    if not stated:
        yield "# This result has no numbers that a cell can assert."
    for expected in stated:
        if not expected.from_r:
            yield _OWN
        theirs = archive.loading("from_r" if expected.from_r else "judged", expected.value)
        signs = ", signs=True" if expected.signs else ""
        yield f"check({expected.code}, {theirs}, atol={expected.atol:g}{signs})"
    if not call.verdict.passed:
        yield 'raise AssertionError("This call disagrees with R, for the reason above.")'


def _cell(kind: str, *paragraphs: str) -> dict[str, Any]:
    unrun: dict[str, Any] = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, "source": "\n\n".join(paragraphs), **unrun}


def _verbatim(*lines: str) -> str:
    """Indented, so that nothing in the script's text is read as Markdown."""
    return "\n".join(f"    {shown(line)}" for line in lines)
