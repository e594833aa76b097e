"""What the statements of an instrumented port report to, inside the port's own process."""

import ast
import contextlib
import inspect
import os
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.fits import reported
from workbench.checking.values.tree import Route, Value, is_pandas
from workbench.scripts.running.figures import Figures
from workbench.scripts.running.instrument import RETURNED, Instrumented, calls_in
from workbench.scripts.running.options import choices_of
from workbench.scripts.running.run import (
    DREW,
    HANDED,
    LIMITS,
    PARTIAL,
    SOLVED,
    How,
    Panel,
    StepKey,
    Variable,
)
from workbench.scripts.running.snapshots import hashes, overwrite, rebuilt, snapshot
from workbench.scripts.running.text import numbers_in_text, other_numbers_in, stated_in, words_in

Patches = dict[StepKey, dict[Route, Array]]

_ITERATION_LIMIT = re.compile(r"max_?(it|fev|fun|nfev)|options$")
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_MOST_PASSED, _SHORT = 50, 2000


class Enough(BaseException):
    """The run has reached the last step that was asked for."""


@dataclass(slots=True)
class _Known:
    """A variable's object, and the hashes of the numbers that were last reported for it."""

    thing: Any
    statement: int
    hashes: dict[Route, int] = field(default_factory=dict)


class Observer:
    """`emit` is given each step: its statement, how, its name, its value, its traits, its scope
    and its panel."""

    def __init__(
        self,
        port: Instrumented,
        emit: Callable[..., None],
        patches: Patches,
        until: frozenset[StepKey],
    ) -> None:
        self.on = [True] * len(port.statements)
        self.figures, self.choices = Figures(), dict[tuple[int, ...], Any]()
        self.generators: list[Any] = [np.random.mtrand._rand, random]
        self._passing: list[tuple[Any, Any]] = []  # the latest new generators, as they began
        self._used_in_passing = 0
        self.opened: list[str] = []  # the files that the running statement has begun to write
        self.read: set[str] = set()
        self.logged = ""  # what the running statement has said through `logging`
        self._port, self._emit, self._patches, self._awaited = port, emit, patches, set(until)
        self._literals = {text for statement in port.statements for text in statement.texts}
        self._known: dict[Variable, _Known] = {}
        self._passes, self._kept = Counter[int](), Counter[int]()
        self._turns = Counter[tuple[int, str]]()
        self._fixed: dict[int, frozenset[str]] = {}
        self._arguments: dict[int, list[Any]] = {}  # of the calls that have not returned yet
        self._inner_fits: list[tuple[int, str, Any]] = []
        self._callers: set[int] = set()  # the statements for which a function has printed
        self._formatted: int | None = None  # the latest statement to put numbers into a text
        self._traits, self._printed = frozenset[str](), 0
        self._states = self._random_states()
        self._quiet: set[tuple[int, str]] = set()  # the calls whose values are no draws
        self._drawing: set[int] = set()  # the statements with a call that drew
        self._unnoted = False  # whether something else has drawn in the running statement
        self._finished = False

    def ran(self, number: int) -> bool:
        """Note that a statement has run, and say whether its variables are to be reported."""
        self._begin(number)
        self._new_text()
        self._shows(number)
        due = self._passes[number] <= LIMITS["passes"]
        draws = DREW in self._traits or number in self._drawing
        most = LIMITS["draws" if draws else "passes"]
        self.on[number] = self._passes[number] < most and self._kept[number] < LIMITS["entries"]
        return due or draws

    def drawn(self, number: int, name: str, thing: Any) -> Any:
        """The value of a call inside a statement, or R's numbers in its place if it was a draw."""
        if (number, name) in self._quiet:
            return thing
        before, self._states = self._states, self._random_states()
        value = snapshot(thing) if before != self._states else None
        turn = self._turns[number, name]
        if value is None or value.entries is None or turn >= LIMITS["draws"]:
            self._unnoted |= before != self._states
            with contextlib.suppress(Exception):
                self._inner_fits += [(number, name, thing)] if reported(thing) else []
            self._quiet.add((number, name))
            return thing
        traits = frozenset([DREW])
        if patch := self._patches.get((number, name, turn)):
            thing = rebuilt(thing, (), patch[()])
            value, traits = snapshot(thing), traits | {HANDED}
        self._drawing.add(number)
        self._kept[number] += value.size if value else 0
        self._step(number, "drawn", name, value, traits)
        return thing

    def assigned(self, number: int, variable: Variable, thing: Any) -> Any:
        """Returns the object that the variable is to hold: its own, or one with R's numbers."""
        if isinstance(thing, _GENERATORS) and not any(thing is g for g in self.generators):
            self.generators.append(thing)
            self._states = self._random_states()
        self.figures.follow(thing)
        return self._noted(number, variable, thing, anew=True)

    def changed(self, number: int, variable: Variable, thing: Any) -> None:
        if self._passes[number] <= LIMITS["passes"] and not callable(thing):
            self._noted(number, variable, thing, anew=False)

    def returned(self, number: int, thing: Any) -> Any:
        scope = self._port.statements[number].scope
        return (
            self._noted(number, (scope, RETURNED), thing, anew=True) if self.ran(number) else thing
        )

    def passed(self, number: int, thing: Any) -> Any:
        if len(arguments := self._arguments.setdefault(number, [])) < _MOST_PASSED:
            arguments.append(thing)
        return thing

    def called(self, number: int, where: tuple[int, ...], function: Any) -> Any:
        if (number, *where) not in self.choices:
            self.choices[number, *where] = choices_of(function)
        return function

    def shown(self, number: int, thing: Any) -> None:
        """A statement that is only an expression. A notebook would show its value."""
        self._begin(number)
        self.figures.draw(thing)
        arguments, text = self._arguments.pop(number, []), self._new_text()
        shows = self._shows(number)
        said = bool(text or shows or any(isinstance(argument, str) for argument in arguments))
        if said and not self._shown_for_a_caller(text):
            self._note_text(number, arguments, text)
        if thing is not None and not text and not shows:
            self._step(number, "printed", "", snapshot(thing) or self._as_text(thing))
        draws = DREW in self._traits or number in self._drawing
        showing = text or shows or number in self._callers
        most = LIMITS["shows" if showing else "draws" if draws else "passes"]
        self.on[number] = self._passes[number] < most

    def _shown_for_a_caller(self, text: str) -> bool:
        """What a function prints of its arguments is shown by the statement that passed them."""
        for caller, arguments in self._arguments.items() if text else ():
            short = (a for a in arguments if not hasattr(a, "ndim") or np.size(a) < len(text))
            if stated := stated_in(text, [value for value in map(snapshot, short) if value]):
                words = " ".join(self._port.statements[caller].texts)
                for place, value in stated.items():
                    self._step(caller, "printed", f"{words} [[{place}]]", value)
                self._callers.add(caller)
                return True
        return False

    def _note_text(self, number: int, arguments: list[Any], text: str) -> None:
        """The values that a call was given, and any other numbers that it printed."""
        values = [value for value in map(snapshot, arguments) if value]
        words = " ".join(self._port.statements[number].texts)
        self._formatted = number if values and not text else None
        for place, value in enumerate(values):
            self._step(number, "printed" if text else "held", f"{words} [[{place}]]", value)
        few = text and all(value.size <= 4 and value.kind != "table" for value in values)
        if few and (found := other_numbers_in(text, values, self._literals)):
            self._step(number, "printed", words, found)
        if len(text) < _SHORT and (names := words_in(text, self._port.statements[number].texts)):
            self._step(number, "printed", " ".join(names), None)

    def finish(self) -> None:
        """Report what changed unseen, as through another name for the same array."""
        self._traits, self._patches, self._awaited, self._finished = frozenset(), {}, set(), True
        for variable, known in list(self._known.items()):
            if not np.isscalar(known.thing):
                self._noted(known.statement, variable, known.thing, anew=False)

    def _as_text(self, thing: Any) -> Value | None:
        if type(thing).__module__.startswith(("matplotlib", "seaborn", "plotnine", "builtins")):
            return None
        with contextlib.suppress(Exception):
            return numbers_in_text(str(thing), whole=False)
        return None

    def _begin(self, number: int) -> None:
        self._passes[number] += 1
        if number not in self._fixed:
            frame = sys._getframe(1)
            while frame.f_globals is globals() and frame.f_back:
                frame = frame.f_back
            self._fixed[number] = self._read_traits(number, {**frame.f_globals, **frame.f_locals})
        before, self._states = self._states, self._random_states()
        drew, self._unnoted = self._unnoted or before != self._states, False
        self._traits = self._fixed[number].union([DREW] if drew else [])
        # A fit that is used at once counts as it would in a variable.
        for _, name, fit in (found for found in self._inner_fits if found[0] == number):
            self._step(number, "held", name, snapshot(fit))
        self._inner_fits = [found for found in self._inner_fits if found[0] != number]

    def made(self, generator: Any) -> Any:
        """Watch a generator that a library may use and drop within one call."""
        self._passing = [*self._passing[-8:], (generator, _state(generator))]
        return generator

    def _random_states(self) -> list[Any]:
        passing, self._passing = self._passing, []
        self._used_in_passing += sum(_state(generator) != first for generator, first in passing)
        watched = self.generators[:2] + self.generators[2:][-8:]
        return [self._used_in_passing, *map(_state, watched)]

    def _read_traits(self, number: int, names: Mapping[str, Any]) -> frozenset[str]:
        """What the signatures of the functions that a statement calls say about its value."""
        found = set()
        for call in calls_in(self._port.nodes[number]):
            # A generator that lives within one statement has no state to watch.
            if {word.arg for word in call.keywords} & {"random_state", "seed", "rng"}:
                found.add(DREW)
            with contextlib.suppress(Exception):
                path: list[str] = []
                node: Any = call.func
                while hasattr(node, "attr"):
                    path.insert(0, node.attr)
                    node = node.value
                function = names[node.id]
                for name in path:
                    plain = inspect.ismodule(function) or inspect.isclass(function)
                    function = getattr(function if plain else type(function), name)
                if function is np.random.default_rng or function in _GENERATORS:
                    found.add(DREW)
                if any(map(_ITERATION_LIMIT.match, inspect.signature(function).parameters)):
                    found.add(SOLVED)
        return frozenset(found)

    def _new_text(self) -> str:
        """What the port has printed since the last statement."""
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        start, self._printed = self._printed, os.fstat(1).st_size
        count = min(self._printed - start, 100_000)
        logged, self.logged = self.logged, ""
        return os.pread(1, count, start).decode(errors="replace") if count > 0 else logged

    def _shows(self, number: int) -> bool:
        marks, files = self.figures.new_marks(number), self.opened[:]
        self.opened.clear()
        for kind, coordinates, panel in marks:
            self._step(number, "plotted", kind, coordinates, panel=panel)
        for path in files:
            self._step(number, "written", path, None)
        return bool(marks or files)

    def _noted(self, number: int, variable: Variable, thing: Any, *, anew: bool) -> Any:
        if inspect.ismodule(thing):
            return thing
        value, known = snapshot(thing), self._known.get(variable)
        now, before = hashes(value), known.hashes if known else {}
        settling = hasattr(self._port.nodes[number], "orelse")
        # A list of lines has no numbers, and yet it gains those that are formatted into it.
        grew = isinstance(thing, list) and number == self._formatted
        # Nor has a column of text or of categories, and yet later results may rest on it.
        node = self._port.nodes[number]
        computed = isinstance(node, ast.Assign) and not isinstance(node.value, ast.Constant)
        grew |= computed and is_pandas(thing, "DataFrame") and not self._finished
        if now == before and (settling or not anew) and not grew:
            return thing
        traits = self._traits
        if patch := self._patches.get((number, variable[1], self._turns[number, variable[1]])):
            # Some objects cannot be given other numbers, and the port then keeps its own.
            with contextlib.suppress(Exception):
                for route, entries in patch.items():
                    if anew:
                        thing = rebuilt(thing, route, entries)
                    else:
                        overwrite(thing, route, entries)
                value, traits = snapshot(thing), traits | {HANDED}
                now = hashes(value)
        if value and value.kind == "table" and known and known.thing is thing:
            parts = {k: c for k, c in value.parts.items() if now.get((k,)) != before.get((k,))}
            value, traits = value.but(parts=parts) if parts else None, traits | {PARTIAL}
        for other in self._known.values() if not anew else ():
            if other.thing is thing:
                other.statement = number
        self._known[variable] = _Known(thing, number, now)
        self._kept[number] += value.size if value else 0
        self._step(number, "assigned", variable[1], value, traits, variable[0])
        return thing

    def _step(
        self,
        number: int,
        how: How,
        name: str,
        value: Value | None,
        traits: frozenset[str] | None = None,
        scope: str = "",
        panel: Panel | None = None,
    ) -> None:
        traits = self._traits if traits is None else traits
        self._emit(number, how, name, value, traits, scope, panel)
        key = number, name, self._turns[number, name]
        self._turns[number, name] += 1
        if key in self._awaited:
            self._awaited.remove(key)
            if not self._awaited:
                raise Enough


def _state(generator: Any) -> Any:
    if hasattr(generator, "getstate"):
        return generator.getstate()
    found = (getattr(generator, "bit_generator", None) or generator._bit_generator).state
    inner = [x.tobytes() if isinstance(x, np.ndarray) else x for x in found["state"].values()]
    return inner, found.get("has_uint32")
