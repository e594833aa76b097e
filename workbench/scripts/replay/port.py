"""The Python of each call site, joined into one program under the script's own names."""

import ast
import builtins
import keyword
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.arrays import Array
from workbench.core.summary import shown
from workbench.runtime.hashing import fingerprint
from workbench.scripts.replay.outcome import ReplayedCall
from workbench.scripts.replay.steps import Input, Step

_RESERVED = {"np", "pd", "scipy", "wb", "saved", "turn", *keyword.kwlist, *dir(builtins)}
_TAKES_A_FRAME = re.compile(
    r"wb\.(Covariance|Observations)|wb\..*\.(fit|path)|pd\.DataFrame|len"
    r"|np\.(cov|corrcoef|diag|linalg\.(inv|det))"
)
_R_NAME = re.compile(r"[^\W\d][\w.]*(\$[\w.]+)*")
_MOST_LISTED = 10


@dataclass(frozen=True, slots=True)
class _Link:
    """Where the program holds a value: in a variable, or in one `turn` of a list."""

    variable: str
    part: str = "{}"
    columns: tuple[str, ...] | None = None  # set if it is a DataFrame
    turn: int | None = None
    turns: int = 0

    @property
    def code(self) -> str:
        return self.part.format(self.variable + ("" if self.turn is None else f"[{self.turn}]"))


class Port:
    """Give it the sites in the order in which they first ran. `saved` collects what it loads."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self.saved: dict[str, Array] = {}
        self._links: dict[str, _Link] = {}
        self._own = set[str]()
        for step in steps:
            typed = (given.typed for given in step.inputs.values())
            self._own |= {
                _identifier(name) for name in (step.target, *typed) if _R_NAME.fullmatch(name)
            }

    def cell(self, calls: Sequence[ReplayedCall]) -> str:
        """Calls whose Python differs only in its numbers and arrays are one loop."""
        alike: dict[str, list[ReplayedCall]] = {}
        for call in calls:
            blanked = _rewritten(call.python, dict.fromkeys(_numbers(ast.parse(call.python)), "0"))
            alike.setdefault(blanked, []).append(call)
        blocks = [_Block(self, group) for group in alike.values()]
        return "\n".join([*(block.written() for block in blocks), blocks[-1].shown])

    def scratch(self, name: str, taken: set[str]) -> str:
        """A name that holds nothing which a later cell needs."""
        held = {link.variable for link in self._links.values()}
        while name in self._own or name in _RESERVED or name in taken or name in held:
            name += "_"
        taken.add(name)
        return name

    def link(self, identity: str) -> _Link | None:
        return self._links.get(identity)

    def assign(self, variable: str, links: dict[str, _Link]) -> None:
        kept = {key: link for key, link in self._links.items() if link.variable != variable}
        self._links = kept | links

    def store(self, name: str, arrays: Sequence[Array]) -> str:
        """The code that loads one array, or a list of several."""
        # The key goes into a file name in the archive.
        key = name = name if name.isascii() else "value"
        number = 1
        while key in self.saved or f"{key}-0" in self.saved:
            key = f"{name}_{(number := number + 1)}"
        if len(arrays) == 1:
            self.saved[key] = arrays[0]
            return f'saved["{key}"]'
        self.saved |= {f"{key}-{turn}": array for turn, array in enumerate(arrays)}
        return f'[saved[f"{key}-{{turn}}"] for turn in range({len(arrays)})]'

    def labels(self, columns: tuple[str, ...], replaced: str = "") -> str:
        for link in self._links.values():
            if link.columns == columns and link.turn is None and link.variable != replaced:
                return f"{link.variable}.columns"
        if len(columns) > _MOST_LISTED:
            return self.store("columns", [np.array(columns)])
        return repr(list(columns))


class _Block:
    """One call, or the turns of a loop."""

    def __init__(self, port: Port, calls: Sequence[ReplayedCall]) -> None:
        self.port, self.calls = port, calls
        self.steps = [call.step for call in calls if call.step]
        self.code, self.tree = calls[0].python, ast.parse(calls[0].python)
        self.before: list[str] = []
        self.inside: list[str] = []
        self.series: dict[str, str] = {}  # each loop variable, and what it runs over
        self.changes: dict[ast.AST, str] = {}
        self.taken = set[str]()
        self.shown = ""
        self.uses: dict[str, list[ast.Name | ast.arg]] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Name | ast.arg):
                self.uses.setdefault(
                    node.id if isinstance(node, ast.Name) else node.arg, []
                ).append(node)
        self.framed = {
            node.args[0]
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Call)
            and node.args
            and _TAKES_A_FRAME.fullmatch(ast.unparse(node.func))
        }

    def written(self) -> str:
        arrays = [name for name in self.calls[0].arrays if name in self.uses]
        # Loading may replace a variable, so it goes before anything is taken from one.
        for name in sorted(
            arrays, key=lambda name: self.port.link(self._given(0, name).identity) is not None
        ):
            self._take(name)
        self._loop_over_numbers()
        result = self._name_variables(arrays)
        body = [*self.inside, _rewritten(self.code, self.changes)]
        alike = all(step.columns == self.steps[0].columns for step in self.steps)
        if columns := _usable(self.steps[0].columns if alike else None):
            labels = self.port.labels(columns, result)
            body.append(f"{result} = pd.DataFrame({result}, columns={labels})")

        def links(variable: str, step: Step, turn: int | None) -> dict[str, _Link]:
            return {
                identity: _Link(
                    variable, part, columns if part == "{}" else None, turn, len(self.steps)
                )
                for identity, part in step.outputs.items()
            }

        self.shown = result
        if len(self.calls) == 1:
            self.port.assign(result, links(result, self.steps[0], None))
            return "\n".join([*self.before, *body])
        every = self.port.scratch(f"{result.rstrip('_')}_all", self.taken)
        self.port.assign(result, {})
        self.port.assign(
            every,
            {k: v for at in enumerate(self.steps) for k, v in links(every, at[1], at[0]).items()},
        )
        series = self.series or {"turn": f"range({len(self.calls)})"}
        over = ", ".join(series.values())
        head = f"for {', '.join(series)} in {f'zip({over})' if len(series) > 1 else over}:"
        loop = textwrap.indent("\n".join([*body, f"{every}.append({result})"]), "    ")
        return "\n".join([*self.before, f"{every} = []", head, loop])

    def _given(self, turn: int, name: str) -> Input:
        array = self.calls[turn].arrays[name]
        own = fingerprint(array if array.dtype.kind in "biuf" else array.tolist(), str(array.dtype))
        return self.steps[turn].inputs.get(name, Input("", own, None))

    def _take(self, name: str) -> None:
        given = [self._given(turn, name) for turn in range(len(self.calls))]
        links = [self.port.link(each.identity) for each in given]
        first = links[0]
        if len({each.identity for each in given}) == 1:
            first = first or self._loaded(name, given[0])
            self.taken.add(first.variable)
            return self._use(name, first.code, first.columns, given[0], self.before)
        named = _R_NAME.fullmatch(given[0].typed)
        label = _identifier(given[0].typed) if named else self.port.scratch(name, set(self.taken))
        in_order = first is not None and links == [
            _Link(first.variable, first.part, first.columns, turn, len(links))
            for turn in range(len(links))
        ]
        if first and in_order:
            item = self._loop_variable(
                first.variable.rstrip("_").removesuffix("_all"), first.variable
            )
            return self._use(name, first.part.format(item), first.columns, given[0], self.inside)
        every = self.port.scratch(f"{label}_all", self.taken)
        stored = self.port.store(label, [call.arrays[name] for call in self.calls])
        self.before.append(f"{every} = {stored}{_origin(name, given[0])}")
        return self._use(name, self._loop_variable(label, every), None, given[0], self.inside)

    def _loaded(self, name: str, given: Input) -> _Link:
        named = _R_NAME.fullmatch(given.typed) and _identifier(given.typed) not in self.taken
        variable = _identifier(given.typed) if named else self.port.scratch(name, self.taken)
        code = self.port.store(variable, [self.calls[0].arrays[name]])
        if columns := _usable(given.columns):
            code = f"pd.DataFrame({code}, columns={self.port.labels(columns)})"
        self.before.append(f"{variable} = {code}{_origin(name, given)}")
        link = _Link(variable, columns=columns)
        self.port.assign(variable, {given.identity: link} if given.typed else {})
        return link

    def _use(self, name: str, code: str, columns: object, given: Input, lines: list[str]) -> None:
        """The translators' code is for arrays, though some of what it calls takes labels too."""
        nodes = self.uses[name]
        rebound = any(
            isinstance(node, ast.arg) or isinstance(node.ctx, ast.Store) for node in nodes
        )
        labelled = [] if rebound else [node for node in nodes if node in self.framed]
        self.changes |= dict.fromkeys(labelled, code)
        if labelled and not columns and (known := _usable(given.columns)) and "wb." in self.code:
            frame = self.port.scratch("labelled", self.taken)
            lines.append(f"{frame} = pd.DataFrame({code}, columns={self.port.labels(known)})")
            self.changes |= dict.fromkeys(labelled, frame)
        rest = [node for node in nodes if node not in labelled]
        code += ".to_numpy()" * bool(columns)
        if rest and (rebound or (len(rest) > 1 and not code.isidentifier())):
            lines.append(f"{(local := self.port.scratch(name, self.taken))} = {code}")
            code = local
        self.changes |= dict.fromkeys(rest, code)

    def _loop_variable(self, name: str, over: str) -> str:
        for known, series in self.series.items():
            if series == over:
                return known
        if name in self.taken or name in _RESERVED:
            name = self.port.scratch(name, self.taken)
        self.taken.add(name)
        self.port.assign(name, {})
        self.series[name] = over
        return name

    def _loop_over_numbers(self) -> None:
        turns = [[node.value for node in _numbers(ast.parse(call.python))] for call in self.calls]
        written: dict[tuple[str, ...], str] = {}
        for node, values in zip(_numbers(self.tree), zip(*turns, strict=True), strict=True):
            if len(set(values)) == 1:
                continue
            if (key := tuple(map(repr, values))) not in written:
                names = {
                    step.numbers.get(value) for step, value in zip(self.steps, values, strict=True)
                }
                name = _identifier((names.pop() if len(names) == 1 else None) or "value")
                written[key] = self._loop_variable(name, self._listed(name, np.array(values)))
            self.changes[node] = written[key]

    def _listed(self, name: str, values: Array) -> str:
        if len(values) <= _MOST_LISTED:
            return repr(values.tolist())
        first, last = values[[0, -1]].tolist()
        if values.dtype.kind == "f" and np.allclose(
            values, np.linspace(first, last, len(values)), 1e-14, 0
        ):
            return f"np.linspace({first!r}, {last!r}, {len(values)})"
        return f"{self.port.store(name, [values])}.tolist()"

    def _name_variables(self, arrays: Sequence[str]) -> str:
        """The result gets the script's name, and no other variable may have one of the script's."""
        assigned = re.findall(r"(?m)^(\w+) = ", self.code)
        call, target = self.calls[0], self.steps[0].target
        result = _identifier(target) if target else ""
        # x <- scale(x) may replace x only when nothing reads it again.
        if not result or (
            result in self.taken and (len(self.calls) > 1 or assigned.count(assigned[-1]) > 1)
        ):
            label = result or _identifier(call.function.partition("::")[2])
            result = self.port.scratch(f"{label}_{call.place.line}", self.taken)
        self.taken.add(result)
        for name, nodes in self.uses.items():
            bound = any(
                isinstance(node, ast.arg) or isinstance(node.ctx, ast.Store) for node in nodes
            )
            if name == assigned[-1]:
                self.changes |= dict.fromkeys(nodes, result)
            elif bound and name not in arrays:
                self.changes |= dict.fromkeys(nodes, self.port.scratch(name, self.taken))
        return result


def _identifier(name: str) -> str:
    word = re.sub(r"\W", "_", name)
    word = word if word.isidentifier() else "value"
    return word + "_" * (word in _RESERVED)


def _usable(columns: tuple[str, ...] | None) -> tuple[str, ...] | None:
    return columns if columns and all(columns) and len(set(columns)) == len(columns) else None


def _origin(name: str, given: Input) -> str:
    if given.typed:
        return f"  # R's value of {shown(given.typed)}"
    return "  # R's .Random.seed as the call began" if name == "state" else ""


def _numbers(tree: ast.AST) -> list[ast.Constant]:
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [node for node in found if type(node.value) in (int, float)]


def _rewritten(code: str, changes: dict[ast.AST, str] | dict[ast.Constant, str]) -> str:
    """Replace names and numbers in place, which keeps the comments."""
    lines = [bytearray(line.encode()) for line in code.split("\n")]
    places = {(n.lineno, n.col_offset, n.end_col_offset): text for n, text in changes.items()}  # type: ignore[attr-defined]
    for (line, start, end), text in sorted(places.items(), reverse=True):
        lines[line - 1][start:end] = text.encode()
    return "\n".join(line.decode() for line in lines)
