"""The port's process: `python -m workbench.scripts.diff.tracer FOLDER`.

It reads the port and the values to put in from `job.pickle`, and leaves `trace.pickle`.
"""

import ast
import contextlib
import pickle
import sys
import traceback
import types
from collections import Counter
from pathlib import Path
from typing import Any

from workbench.arrays import Array
from workbench.scripts.diff.instrument import DRAW, IDLE, TRACER, Instrumenter
from workbench.scripts.diff.trace import MOST_DRAWS, MOST_NUMBERS, MOST_RUNS, Event, Site, Stop
from workbench.scripts.diff.values import Route, Value, rebuilt, value_of

Patches = dict[tuple[int, int], dict[Route, Array]]


class Tracer:
    def __init__(self, sites: list[Site], patches: Patches) -> None:
        self.events: list[Event] = []
        self._sites, self._patches = sites, patches
        self._runs: Counter[int] = Counter()
        self._kept: Counter[int] = Counter()
        self._latest: dict[tuple[str, str], Value | None] = {}
        self._pending: Any = None
        self._busy = False

    def __reduce__(self) -> tuple[Any, ...]:
        """In a worker that the port starts, nothing is traced."""
        return Tracer, ([], {})

    def mark(self) -> int:
        return len(self.events)

    def saw(self, number: int, start: int, thing: Any) -> bool:
        """Note an assignment, and say whether R's value is to take its place."""
        if not self._sites or self._busy or isinstance(thing, types.ModuleType):
            return False
        site, run = self._sites[number], self._runs[number]
        variable = site.scope, site.name
        if site.role == "settle" and self._latest.get(variable) is not None:
            return False
        if run > MOST_RUNS:
            self._latest[variable] = None
            return False
        drew = DRAW in site.calls
        room = run < MOST_RUNS and self._kept[number] < (MOST_DRAWS if drew else MOST_NUMBERS)
        value = self._copied(thing) if room and site.role != "deferred" else None
        earlier = self._latest.get(variable)
        # A method such as `describe` or `plot` changes nothing.
        if IDLE in site.calls and value and earlier and value.same_as(earlier) and not drew:
            return False
        self._runs[number] += 1
        self._kept[number] += value.size if value else 0
        self._latest[variable] = value
        self.events.append(event := Event(len(self.events), site, run, start, drew, value))
        if patch := self._patches.get((number, run)):
            # Some objects cannot be given other numbers, and the port then keeps its own.
            with contextlib.suppress(Exception):
                for route, entries in patch.items():
                    thing = rebuilt(thing, route, entries)
                self._pending, event.patched = thing, True
                self._latest[variable] = self._copied(thing)
        return event.patched

    def _copied(self, thing: Any) -> Value | None:
        self._busy = True
        try:
            return value_of(thing)
        except Exception:
            # Looking at someone's object must not end their script.
            return None
        finally:
            self._busy = False

    def take(self) -> Any:
        return self._pending

    def overwrite(self, thing: Any) -> None:
        try:
            if isinstance(thing, dict):
                thing.update(self._pending)
            else:
                thing[:] = self._pending
        except (TypeError, ValueError):
            self.events[-1].patched = False

    def returned(self, number: int, start: int, thing: Any) -> Any:
        return self._pending if self.saw(number, start, thing) else thing


def run_port(folder: Path) -> None:
    path, chunks, patches = pickle.loads((folder / "job.pickle").read_bytes())
    trees = [(cell, ast.parse(code)) for cell, code in chunks]
    nodes = [node for _, tree in trees for node in ast.walk(tree)]
    functions = frozenset(node.name for node in nodes if isinstance(node, ast.FunctionDef))
    instrumenter = Instrumenter(functions, any("RRandom" in code for _, code in chunks))
    cells = {f"{path} {cell}" if cell else path: cell for cell, _ in chunks}
    tracer, stop = Tracer(instrumenter.sites, patches), None
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main).update({"__file__": path, TRACER: tracer})
    if any(cells.values()):
        vars(main)["display"] = print
    sys.argv, sys.path[:0] = [path], [str(Path(path).parent)]
    rewritten = [(cell, instrumenter.rewritten(tree, cell)) for cell, tree in trees]
    try:
        for cell, tree in rewritten:
            exec(compile(tree, f"{path} {cell}" if cell else path, "exec"), vars(main))
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code not in (0, None):
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in cells]
            line, cell = (frames[-1].lineno, cells[frames[-1].filename]) if frames else (None, None)
            reason = f"{type(error).__name__}: {error}"
            stop = Stop(line, cell, reason, isinstance(error, ModuleNotFoundError))
    found = tracer.events, stop, instrumenter.subscripts
    (folder / "trace.pickle").write_bytes(pickle.dumps(found))


if __name__ == "__main__":
    # Under its own name, so that a worker of the port can import the tracer.
    from workbench.scripts.diff import tracer as module

    module.run_port(Path(sys.argv[1]))
