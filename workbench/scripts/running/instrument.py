"""A copy of a port in which each statement reports to an observer.

The added code binds no name that the statement does not bind itself, so scopes and `locals()` stay
as they were. Each statement's report stands behind a switch, which a long loop turns off.
"""

import ast
import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from workbench.scripts.running.run import Statement, Variable
from workbench.scripts.source import Document

OBSERVER = "__observer__"
RETURNED = "return"

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_AS_TEXT = ("to_string", "to_markdown", "to_latex", "to_html")
_OWN_SCOPE = (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True, slots=True)
class _Context:
    cell: int | None
    scopes: tuple[tuple[str, frozenset[str]], ...] = ()  # each function around, with its locals
    controls: frozenset[Variable] = frozenset()  # what the loops and branches around it read

    def variable(self, name: str) -> Variable:
        return next(((scope, name) for scope, own in self.scopes[::-1] if name in own), ("", name))

    def reads(self, node: ast.AST) -> frozenset[Variable]:
        names = [n for n in ast.walk(node) if isinstance(n, ast.Name)]
        used = [
            n.id for n in names if isinstance(n.ctx, ast.Load) or isinstance(node, ast.AugAssign)
        ]
        return frozenset(map(self.variable, used))


@dataclass(slots=True)
class Instrumented:
    """`trees` are the port's chunks. `nodes` are its statements as written, by their ids."""

    trees: list[ast.Module] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    nodes: list[ast.stmt] = field(default_factory=list)


def instrumented(document: Document, probed: frozenset[int] = frozenset()) -> Instrumented:
    """The statements `probed` also report each function that they call."""
    writer = _Writer(document, probed)
    for chunk in document.chunks:
        tree = ast.parse(chunk.python)
        tree.body = writer.block(tree.body, _Context(chunk.cell))
        writer.found.trees.append(ast.fix_missing_locations(tree))
    writer.found.statements = [writer.with_calls_followed(s) for s in writer.found.statements]
    return writer.found


def calls_in(node: ast.AST) -> list[ast.Call]:
    return [inner for inner in ast.walk(node) if isinstance(inner, ast.Call)]


class _Writer:
    def __init__(self, document: Document, probed: frozenset[int]) -> None:
        self.found, self._document, self._probed = Instrumented(), document, probed
        # A function's name stands for what it returns, and a parameter for its callers' arguments.
        self._stands_for: dict[Variable, set[Variable]] = {}
        self._parameters: dict[str, list[Variable]] = {}
        self._arguments: dict[str, set[Variable]] = {}

    def block(self, body: list[ast.stmt], context: _Context) -> list[ast.stmt]:
        return [new for node in body for new in self._statement(node, context)]

    def with_calls_followed(self, statement: Statement) -> Statement:
        for name, parameters in self._parameters.items():
            for parameter in parameters:
                self._stands_for[parameter] = self._arguments.get(name, set())
        reads, waiting = set(statement.reads), list(statement.reads)
        while waiting:
            fresh = self._stands_for.get(waiting.pop(), set()) - reads
            reads |= fresh
            waiting += fresh
        return replace(statement, reads=frozenset(reads))

    def _statement(self, node: ast.stmt, context: _Context) -> list[ast.stmt]:
        if isinstance(node, _Function):
            return [self._function(node, context)]
        if isinstance(node, ast.ClassDef):
            node.body = [
                self._function(n, context) if isinstance(n, _Function) else n for n in node.body
            ]
            return [node]
        if isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant):
            return [self._expression(node, context)]
        if isinstance(node, ast.Return) and node.value:
            number = self._declare(node, context)
            seen = _call("returned", number, self._watched(node.value, number))
            node.value = ast.copy_location(ast.IfExp(_switch(number), seen, node.value), node.value)
            return [node]
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value:
            number = self._declare(node, context)
            if calls_in(node.value):
                seen = self._watched(node.value, number)
                node.value = ast.copy_location(ast.IfExp(_switch(number), seen, node.value), node)
            reports = [
                r for name, whole in _targets(node) for r in _report(number, context, name, whole)
            ]
            return [node, _located(ast.If(_is_due(number), reports or [ast.Pass()], []), node)]
        return self._compound(node, context)

    def _compound(self, node: ast.stmt, context: _Context) -> list[ast.stmt]:
        loop = isinstance(node, ast.For | ast.While)
        changed = dict(sorted(t for inner in _own_nodes(node) for t in _targets(inner)))
        after = self._declare(node, context) if loop and changed else None
        header = getattr(node, "iter", None) or getattr(node, "test", None)
        inside = replace(context, controls=context.controls | context.reads(header or ast.Pass()))
        for holder in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for part in ("body", "orelse", "finalbody"):
                if getattr(holder, part, None):
                    setattr(holder, part, self.block(getattr(holder, part), inside))
        if after is None:
            return [node]
        # The switches inside may have gone off, so the loop's own results are reported after it.
        unbound = [ast.ExceptHandler(ast.Name("NameError", ast.Load()), None, [ast.Pass()])]
        reports: list[ast.stmt] = [
            ast.Try(_report(after, context, name, whole), unbound, [], [])
            for name, whole in changed.items()
        ]
        return [node, _located(ast.If(_is_due(after), reports, []), node)]

    def _function(self, node: _Function, context: _Context) -> ast.stmt:
        parameters = [arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)]
        inside = list(_own_nodes(node))
        stored = {n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        outer = {
            name for n in inside if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names
        }
        own = frozenset((stored | set(parameters)) - outer)
        self._parameters[node.name] = [(node.name, name) for name in parameters]
        self._stands_for[context.variable(node.name)] = {(node.name, RETURNED)}
        scopes = (*context.scopes, (node.name, own))
        node.body = self.block(node.body, _Context(context.cell, scopes))
        return node

    def _expression(self, node: ast.Expr, context: _Context) -> ast.stmt:
        number = self._declare(node, context)
        value = self._watched(node.value, number)
        if isinstance(value, ast.Call):
            _report_arguments(value, number)
        body: list[ast.stmt] = [ast.Expr(_call("shown", number, value))]
        body += [r for name, _ in _targets(node) for r in _report(number, context, name, False)]
        return _located(ast.If(_switch(number), body, [node]), node)

    def _declare(self, node: ast.stmt, context: _Context) -> int:
        inside = list(ast.walk(node))
        constants = [inner.value for inner in inside if isinstance(inner, ast.Constant)]
        names = (
            getattr(n, "id", None) or getattr(n, "attr", None) or getattr(n, "arg", None)
            for n in inside
        )
        for call in calls_in(node):
            # A function that is passed on, as to map, is called with the other arguments.
            for name in (n.id for n in (call.func, *call.args) if isinstance(n, ast.Name)):
                given = (context.reads(part) for part in (*call.args, *call.keywords))
                self._arguments.setdefault(name, set()).update(context.controls, *given)
        number = len(self.found.statements)
        self.found.nodes.append(copy.deepcopy(node))
        self.found.statements.append(
            Statement(
                number,
                self._document.place(node.lineno, context.cell),
                node.end_lineno or node.lineno,
                context.scopes[-1][0] if context.scopes else "",
                context.reads(node) | context.controls,
                frozenset(filter(None, names)),
                frozenset(
                    float(c) for c in constants if isinstance(c, int | float) and abs(c) < 1e300
                ),
                tuple(c for c in constants if isinstance(c, str)),
            )
        )
        return number

    def _watched(self, value: ast.expr, number: int) -> ast.expr:
        """A copy in which the inner calls report their values, since any of them may draw."""
        value = copy.deepcopy(value)
        names = {call: ast.unparse(call)[:80] for call in calls_in(value) if call is not value}
        for call in calls_in(value) if number in self._probed else ():
            where = call.lineno, call.col_offset, call.end_lineno, call.end_col_offset
            call.func = _call("called", number, ast.Constant(where), call.func)  # type: ignore[arg-type]
        watched: ast.expr = _InnerCalls(number, names).visit(value)
        return watched


class _InnerCalls(ast.NodeTransformer):
    def __init__(self, number: int, names: dict[ast.Call, str]) -> None:
        self._number, self._names, self._seen = number, names, Counter[str]()

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        """It may be compiled or pickled, and runs at another time."""
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if (name := self._names.get(node)) is None:
            return node
        self._seen[name] += 1
        return _call("drawn", self._number, ast.Constant(name + "'" * (self._seen[name] - 1)), node)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All that is inside the node, except what has a scope of its own."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _OWN_SCOPE):
            yield child
            yield from _own_nodes(child)


def _targets(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """The variables that a statement may change, and whether it binds each of them anew."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        receiver = node.value.func
        while isinstance(receiver, ast.Attribute | ast.Subscript):
            receiver = receiver.value
        given = [receiver, *node.value.args[:1]]
        yield from ((name.id, False) for name in given if isinstance(name, ast.Name))
    elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
        waiting = list(getattr(node, "targets", None) or [node.target])  # type: ignore[union-attr]
        while waiting:
            target, whole = waiting.pop(0), True
            while isinstance(target, ast.Attribute | ast.Subscript | ast.Starred):
                target, whole = target.value, whole and isinstance(target, ast.Starred)
            if isinstance(target, ast.Name):
                yield target.id, whole
            waiting += getattr(target, "elts", ())


def _report(number: int, context: _Context, name: str, whole: bool) -> list[ast.stmt]:
    variable = ast.Constant(context.variable(name))  # type: ignore[arg-type]
    seen = _call("assigned" if whole else "changed", number, variable, ast.Name(name, ast.Load()))
    return [ast.Assign([ast.Name(name, ast.Store())], seen) if whole else ast.Expr(seen)]


def _report_arguments(call: ast.Call, number: int) -> None:
    """Have the call's arguments reported, and the values that are formatted into them."""

    def reported(value: ast.expr) -> ast.expr:
        return (
            value
            if isinstance(value, ast.Constant | ast.Starred)
            else _call("passed", number, value)
        )

    for inner in [n for argument in call.args for n in ast.walk(argument)]:
        if isinstance(inner, ast.FormattedValue):
            inner.value = reported(inner.value)
        elif isinstance(inner, ast.BinOp) and isinstance(inner.op, ast.Mod):
            if isinstance(getattr(inner.left, "value", None), str):
                inner.right = reported(inner.right)
        elif isinstance(inner, ast.Call) and getattr(inner.func, "attr", "") == "format":
            inner.args = [reported(argument) for argument in inner.args]
        elif isinstance(inner, ast.Attribute) and inner.attr in _AS_TEXT:
            inner.value = reported(inner.value)
    call.args = [reported(argument) for argument in call.args]


def _observer(name: str) -> ast.expr:
    return ast.Attribute(ast.Name(OBSERVER, ast.Load()), name, ast.Load())


def _call(method: str, number: int, *arguments: ast.expr) -> ast.expr:
    return ast.Call(_observer(method), [ast.Constant(number), *arguments], [])


def _switch(number: int) -> ast.expr:
    return ast.Subscript(_observer("on"), ast.Constant(number), ast.Load())


def _is_due(number: int) -> ast.expr:
    return ast.BoolOp(ast.And(), [_switch(number), _call("ran", number)])


def _located(new: ast.stmt, old: ast.stmt) -> ast.stmt:
    return ast.copy_location(new, old)
