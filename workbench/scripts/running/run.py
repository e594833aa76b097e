"""What one run of a script did, in either language, and what each value was made from."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from workbench.checking.values.tree import Value
from workbench.scripts.source import Place

# A statement's values are kept for so many passes, or for more if it draws or shows something.
LIMITS = {"passes": 30, "draws": 20_000, "shows": 2000, "entries": 2_000_000}
MOST_PICTURES = 12

# A value is "given" by a file or a package, and "held" if a statement only passed it on. What a
# library's function printed by itself is "echoed". Random numbers that a call gave in the middle of
# a statement are "drawn".
How = Literal["given", "assigned", "held", "drawn", "printed", "echoed", "plotted", "written"]
SHOWN = ("printed", "echoed", "plotted", "written")

# What was observed of a step.
DREW = "drew"  # a generator's state changed
SOLVED = "solved"  # it called a function that takes a limit on its iterations
DECOMPOSED = "decomposed"  # it computed eigenvectors or singular vectors
TAIL = "tail"  # it called a function whose value can be tiny and still exact
LOADED = "loaded"  # it read data
PARTIAL = "partial"  # its value is only the columns of a table that changed
WORKING = "working"  # the variable serves a loop
HANDED = "handed"  # the port went on from R's value
# The traits of a value that is known only by its size, its sum and its sum of squares, and of
# numbers that were read from text.
DIGEST, TEXT = "digest", "text"

Variable = tuple[str, str]  # its function, or "" at the top, and its name
StepKey = tuple[int, str, int]


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    id: int
    place: Place
    last_line: int
    scope: str = ""
    reads: frozenset[Variable] = frozenset()
    words: frozenset[str] = frozenset()  # every name in it, those of functions too
    numbers: frozenset[float] = frozenset()  # its literals
    texts: tuple[str, ...] = ()
    inner: bool = False  # R notes the statement around it as well


@dataclass(frozen=True, slots=True)
class Panel:
    """One pair of axes. Without a `scale`, its coordinates only say where things go on the page."""

    number: int
    window: tuple[float, ...] = ()  # the limits of x and then of y, where they cut marks off
    scale: bool = True


@dataclass(slots=True, eq=False)
class Step:
    """One value of one pass through a statement. `name` is a variable's, a mark's or a file's."""

    statement: Statement
    how: How
    name: str
    value: Value | None
    traits: frozenset[str] = frozenset()
    scope: str = ""
    panel: Panel | None = None
    turn: int = 0
    index: int = 0
    parents: list["Step"] = field(default_factory=list)
    children: list["Step"] = field(default_factory=list)
    final: bool = False  # the variable's last value

    @property
    def key(self) -> StepKey:
        """The same from one run of the script to the next."""
        return self.statement.id, self.name, self.turn

    @property
    def place(self) -> Place:
        return self.statement.place

    @property
    def is_shown(self) -> bool:
        return self.how in SHOWN

    @property
    def is_text(self) -> bool:
        """Whether its name is text that was printed."""
        return self.how == "printed" and (self.value is None or TEXT in self.value.traits)


@dataclass(frozen=True, slots=True)
class Stop:
    """Why a script ended early. `lacking` says that something was not installed."""

    place: Place | None
    reason: str
    lacking: bool = False
    failed: bool = False  # the script raised an error of its own


@dataclass(slots=True, eq=False)
class Run:
    steps: list[Step]
    stop: Stop | None = None
    printed: str = ""
    pictures: list[tuple[Place, bytes]] = field(default_factory=list)
    written: dict[str, bytes] = field(default_factory=dict)  # by path from the script's folder
    read: dict[str, str] = field(default_factory=dict)  # the files that it read, with their hashes
    versions: dict[str, str] = field(default_factory=dict)
    homes: dict[str, str] = field(default_factory=dict)  # the package of each function from one
    notes: list[str] = field(default_factory=list)
    cut: Place | None = None  # where it showed more than can be followed
    has_functions: bool = False  # whose statements were not followed
    recorded: bool = False
    seconds: float = 0.0

    def __post_init__(self) -> None:
        _connect(self.steps)


def _connect(steps: list[Step]) -> None:
    """Give each step the latest values of the variables that its statement reads."""
    latest: dict[Variable, list[Step]] = {}
    turns = Counter[tuple[int, str]]()
    together: list[Step] = []
    before: list[Step] = []
    drawn: dict[Statement, dict[str, Step]] = {}
    for index, step in enumerate(steps):
        statement, variable = step.statement, (step.scope, step.name)
        step.index, step.turn = index, turns[statement.id, step.name]
        turns[statement.id, step.name] += 1
        # The variables that one statement assigns are not made from each other.
        again = any(other.name == step.name and other.how == step.how for other in together[-8:])
        if not together or together[0].statement is not statement or again:
            together, before = (
                [],
                [s for read in sorted(statement.reads) for s in latest.get(read, ())],
            )
        given = [other for other in together[-8:] if other.how in ("given", "held")]
        within = [s for s in latest.get(variable, ()) if s.statement.inner and not statement.inner]
        draws = drawn.setdefault(statement, {})
        if step.how == "drawn":
            step.parents, draws[step.name] = list(dict.fromkeys(before)), step
        else:
            step.parents = list(dict.fromkeys([*before, *given, *within, *draws.values()]))
        for parent in step.parents:
            parent.children.append(step)
        together.append(step)
        if step.how in ("assigned", "given") and step.name:
            earlier = latest.get(variable, []) if PARTIAL in step.traits else []
            latest[variable] = [*earlier[-100:], step]
    for values in latest.values():
        for step in values:
            step.final = step.how == "assigned"


def reach(starts: Iterable[Step], way: Literal["parents", "children"]) -> list[Step]:
    """Every step that these are made from, or that is made from them, in the order of the run."""
    queue, seen = list(starts), set[Step]()
    while queue:
        for step in getattr(queue.pop(), way):
            if step not in seen:
                seen.add(step)
                queue.append(step)
    return sorted(seen, key=lambda step: step.index)
