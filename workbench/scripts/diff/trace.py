"""What a script assigned, in either language, and what each value was made from."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from workbench.scripts.diff.values import Value

# Each statement is followed for this many runs, and its values are kept up to this many numbers.
MOST_RUNS = 1000
MOST_NUMBERS = 200_000
MOST_DRAWS = 2_000_000
# Among a statement's reads, this stands for the arguments of the function that it is in.
ARGUMENTS = "<arguments>"

# An "update" changes a variable's value. In a loop a change to a part is "deferred": it has no
# value of its own, and the end of the loop will "settle" the variable.
Role = Literal["assign", "update", "deferred", "settle", "return"]


@dataclass(frozen=True, slots=True)
class Site:
    """One variable that one statement assigns. A function's result is the variable `name()`."""

    id: int
    name: str
    scope: str  # the function whose variable it is, or "" at the top
    role: Role
    line: int
    last_line: int
    cell: int | None
    reads: frozenset[str]
    calls: frozenset[str]
    solver: tuple[float, str] | None = None  # an iterative call's stated accuracy, and its name
    converging: bool = False  # in a loop that runs until a tolerance is met
    signs: frozenset[str] = frozenset()  # the reads whose sign passes into the value
    helper: str = ""  # the function that gives the value, if its arguments are plain


@dataclass(slots=True, eq=False)
class Event:
    """One run of a site. Events from `start` up to this one took place inside the statement."""

    index: int
    site: Site
    run: int
    start: int
    drew: bool
    value: Value | None
    patched: bool = False  # the port went on from R's value
    parents: list["Event"] = field(default_factory=list)
    children: list["Event"] = field(default_factory=list)
    last: bool = True  # no later statement goes on to update this value

    @property
    def key(self) -> tuple[int, int]:
        """The same from one run of the script to the next."""
        return self.site.id, self.run

    @property
    def size(self) -> int:
        return self.value.size if self.value else 0

    @property
    def variable(self) -> tuple[str, str]:
        return self.site.scope, self.site.name


@dataclass(frozen=True, slots=True)
class Stop:
    """Why a script ended early. `lacking` says that something was not installed."""

    line: int | None
    cell: int | None
    reason: str
    lacking: bool = False


class Trace:
    def __init__(self, events: list[Event], stop: Stop | None = None) -> None:
        self.events, self.stop = events, stop
        self.variables: dict[tuple[str, str], list[Event]] = defaultdict(list)
        self.runs: dict[int, list[Event]] = defaultdict(list)
        self._connect()
        for event in events:
            self.runs[event.site.id].append(event)
            if event.value is not None:
                self.variables[event.variable].append(event)

    def _connect(self) -> None:
        outer: dict[Event, Event] = {}
        inner: dict[Event, list[Event]] = {}
        open_events: list[Event] = []
        for event in self.events:
            inner[event] = []
            while open_events and open_events[-1].index >= event.start:
                within_it = open_events.pop()
                if within_it.start == event.start and _same_statement(within_it.site, event.site):
                    inner[event] += inner[within_it]
                else:
                    inner[event].append(within_it)
                    outer[within_it] = event
            open_events.append(event)
        searching: set[Event] = set()
        for event in reversed(self.events):
            # Two optimisers try other points on their way to the same answer.
            if (caller := outer.get(event)) and (
                caller in searching or caller.site.calls & _OPTIMISERS
            ):
                searching.add(event)
                event.value = None
        latest: dict[tuple[str, str], Event] = {}

        def sources(event: Event) -> list[Event]:
            scope, reads = event.site.scope, sorted(event.site.reads)
            found = [latest.get((scope, name)) or latest.get(("", name)) for name in reads]
            caller = outer.get(event)
            while caller and caller.site.scope == scope:
                caller = outer.get(caller)
            given = sources(caller) if caller and ARGUMENTS in event.site.reads else []
            return [source for source in found if source] + given

        for event in self.events:
            within = {source.variable: source for source in reversed(inner[event])}
            returned = [e for e in within.values() if e.site.role == "return" or e.drew]
            event.parents = list(dict.fromkeys([*sources(event), *returned]))
            for parent in event.parents:
                parent.children.append(event)
            if (earlier := latest.get(event.variable)) and event.site.role not in _FRESH:
                earlier.last = False
            latest[event.variable] = event


_FRESH = ("assign", "return")
_OPTIMISERS = {
    "optim", "optimize", "optimise", "nlm", "nlminb", "uniroot", "integrate", "minimize",
    "minimize_scalar", "fmin", "brentq", "bisect", "root", "root_scalar", "fsolve", "newton",
    "quad", "curve_fit", "least_squares",
}  # fmt: skip


def _same_statement(first: Site, second: Site) -> bool:
    """As in `a, b = f(x)`."""
    return (first.line, first.cell, first.reads) == (second.line, second.cell, second.reads)


def reach(
    starts: Iterable[Event], way: Literal["parents", "children"], stops: Callable[[Event], bool]
) -> tuple[list[Event], list[Event]]:
    """The events passed on the way from `starts`, and those at which the way `stops`."""
    passed, reached, queue = [], [], list(starts)
    seen = set(queue)
    while queue:
        for event in getattr(queue.pop(), way):
            if event not in seen:
                seen.add(event)
                if stops(event):
                    reached.append(event)
                else:
                    passed.append(event)
                    queue.append(event)
    return passed, reached
