"""A replayed script as a Python notebook that runs without R."""

import io
import itertools
import re
import zipfile
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from workbench.checking.verdict import worst
from workbench.core.summary import shown
from workbench.report.export import to_json
from workbench.scripts.replay.document import FRONT_MATTER, Document
from workbench.scripts.replay.outcome import CallSite, Replay, ReplayedCall
from workbench.scripts.replay.port import Port

FILE_NAMES = _NOTEBOOK, _INPUTS, _CONSOLE = (
    "replay.ipynb",
    "replay_inputs.npz",
    "replay_console.txt",
)

_OPENING = f"""import numpy as np
import pandas as pd
import scipy

import workbench as wb

saved = np.load("{_INPUTS}")  # R's values, for the steps that have no translation"""
_OPENS = re.compile(r"[\s>]*(`{3,}\s*\{\w.*\}|<<.*>>=)\s*")
_CLOSES = re.compile(r"[\s>]*(`{3,}|@.*)\s*")


class _Line(NamedTuple):
    position: tuple[int, int]  # the chunk, and the line in it
    is_code: bool
    text: str


def replay_files(replay: Replay) -> dict[str, bytes]:
    sites: dict[object, list[ReplayedCall]] = {}
    for call in replay.calls:
        if call.step:
            sites.setdefault(call.step.site, []).append(call)
    port = Port(call.step for call in replay.calls if call.step)
    tallies = {(site.place, site.function, site.column): site for site in replay.sites}
    source = deque(_lines(replay.document) if replay.document else ())
    title = f"# The script in Python\n\n{_verbatim(replay.script.name, replay.headline)}"
    cells = [_cell("markdown", title), _cell("code", _OPENING)]
    for calls in sites.values():
        step = calls[0].step
        assert step is not None
        passed = []
        while source and source[0].position <= step.reached:
            passed.append(source.popleft())
        site = tallies[calls[0].place, calls[0].function, step.site[2]]
        cells.append(_cell("markdown", *_markdown(passed), _introduction(site, calls)))
        if translated := [call for call in calls if call.python]:
            cells.append(_cell("code", port.cell(translated)))
    left = [f"{site.place}, {site.function}: {site.reason}" for site in replay.not_checked]
    if ending := [*_markdown(source), *[f"## Not checked\n\n{_verbatim(*left)}"] * bool(left)]:
        cells.append(_cell("markdown", *ending))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    with zipfile.ZipFile(
        inputs := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        # np.savez would take a variable called `file` for its own argument.
        for name, array in port.saved.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return {
        _NOTEBOOK: to_json(notebook).encode(),
        _INPUTS: inputs.getvalue(),
        _CONSOLE: replay.console.encode(),
    }


def _cell(kind: str, *paragraphs: str) -> dict[str, Any]:
    unrun: dict[str, Any] = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, "source": "\n\n".join(paragraphs), **unrun}


def _lines(document: Document) -> Iterator[_Line]:
    """The whole source, for showing only: knitr has decided what runs."""
    prose = deque(sorted(document.prose.items()))
    for number, chunk in enumerate(document.chunks, start=1):
        while prose and prose[0][0] < (chunk.cell or 0):
            yield _Line((number, 0), False, prose.popleft()[1])
        front = FRONT_MATTER.match("\n".join(chunk.lines)) if document.knitted else None
        skipped, is_code = front[0].count("\n") + 1 if front else 0, not document.knitted
        for line, text in enumerate(chunk.lines[skipped:], start=skipped + 1):
            if document.knitted and (_CLOSES if is_code else _OPENS).fullmatch(text):
                is_code = not is_code
            else:
                yield _Line((number, line), is_code, text)
    yield from (_Line((len(document.chunks) + 1, 0), False, text) for _, text in prose)


def _markdown(lines: Sequence[_Line]) -> Iterator[str]:
    for is_code, run in itertools.groupby(lines, lambda line: line.is_code):
        if not (text := "\n".join(line.text for line in run).strip("\n")).strip():
            continue
        if is_code:
            fence = "`" * max(3, *(len(ticks) + 1 for ticks in re.findall("`*", text)))
            yield f"{fence}r\n{text}\n{fence}"
        else:
            # The author's Markdown stays Markdown, but nothing in it is run as HTML.
            yield re.sub(r"<(?=[A-Za-z/!?])", "&lt;", text)


def _introduction(site: CallSite, calls: Sequence[ReplayedCall]) -> str:
    verdict = worst(call.verdict for call in calls)
    reason = next(call.reason for call in calls if call.verdict is verdict)
    times = f" ({site.tally} calls)" if site.calls > 1 else ""
    told = [f"{site.place}: {site.place.source}"] * bool(site.place.file)
    told += [reason] * (verdict != "agree")
    heading = f"**`{site.function}`, line {site.place.line}: {verdict}**{times}"
    return f"{heading}\n\n{_verbatim(*told)}".strip()


def _verbatim(*lines: str) -> str:
    """Indented, so that nothing in the script's text is read as Markdown."""
    return "\n".join(f"    {shown(line)}" for line in lines)
