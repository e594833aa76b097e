"""A replay's calls as a Python notebook that runs without R."""

import io
import re

import nbformat
import numpy as np
from nbformat import v4

from workbench.arrays import Array
from workbench.core.summary import shown
from workbench.runtime.hashing import fingerprint
from workbench.scripts.replay.outcome import Replay, ReplayedCall

FILE_NAMES = _NOTEBOOK, _INPUTS, _CONSOLE = (
    "replay.ipynb",
    "replay_inputs.npz",
    "replay_console.txt",
)

_OPENING = f"""import numpy as np

import workbench as wb

saved = np.load("{_INPUTS}")  # the real arguments of the R calls"""


def replay_files(replay: Replay) -> dict[str, bytes]:
    stored: dict[str, tuple[str, Array]] = {}
    cells = [
        v4.new_markdown_cell(
            f"# The script's calls in Python: {replay.verdict}\n\n{_verbatim(replay.script.name)}"
        ),
        v4.new_code_cell(_OPENING),
    ]
    for call in replay.calls:
        cells.append(v4.new_markdown_cell(_introduction(call)))
        loads = []
        for name, array in call.arrays.items():
            key = fingerprint(
                array if array.dtype.kind in "biuf" else array.tolist(), str(array.dtype)
            )
            entry, _ = stored.setdefault(key, (f"{name}_{len(stored) + 1}", array))
            loads.append(f'{name} = saved["{entry}"]')
        if call.python:
            last = re.findall(r"(?m)^(\w+) = ", call.python)[-1]
            cells.append(v4.new_code_cell("\n".join([*loads, call.python, last])))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    inputs = io.BytesIO()
    np.savez_compressed(inputs, allow_pickle=False, **dict(stored.values()))
    return {
        _NOTEBOOK: nbformat.writes(
            v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        ).encode(),
        _INPUTS: inputs.getvalue(),
        _CONSOLE: replay.console.encode(),
    }


def _introduction(call: ReplayedCall) -> str:
    return f"## {call.function}: {call.verdict}\n\n" + _verbatim(
        f"{call.place}: {call.place.source}", call.reason
    )


def _verbatim(*lines: str) -> str:
    """Indented, so that nothing in the script's text is read as Markdown."""
    return "\n".join(f"    {shown(line)}" for line in lines)
