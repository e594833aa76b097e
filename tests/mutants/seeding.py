"""Every small slip that a rule can make in a function, and putting one of them in force."""

import ast
import contextlib
import copy
import functools
import gc
import types
from pathlib import Path
from typing import NamedTuple

_SWAPS = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.And: ast.Or,
    ast.Or: ast.And, ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.Lt: ast.Gt, ast.Gt: ast.Lt,
    ast.LtE: ast.Gt, ast.GtE: ast.Lt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
}  # fmt: skip
_MISTAKEN_NAMES = {
    "max": "min", "min": "max", "maximum": "minimum", "minimum": "maximum", "argmin": "argmax",
    "argmax": "argmin", "sum": "mean", "mean": "sum", "triu": "tril", "tril": "triu",
    "any": "all", "all": "any", "correlation": "covariance", "covariance": "correlation",
    "floor": "ceil", "ceil": "floor", "n": "p", "p": "n",
}  # fmt: skip


class Mutant(NamedTuple):
    """Slip number `variant` of node number `node` in a file's syntax tree."""

    path: str
    line: int
    node: int
    variant: int
    text: str


def _slips(node):
    """Expressions or statements that could be written by mistake in place of `node`."""

    def but(**parts):
        changed = copy.copy(node)
        vars(changed).update(parts)
        return changed

    match node:
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign() if type(node.op) in _SWAPS:
            yield but(op=_SWAPS[type(node.op)]())
            yield from [node.left, node.right] if isinstance(node, ast.BinOp) else []
            yield from [ast.Pass()] if isinstance(node, ast.AugAssign) else []
        case ast.BinOp(op=ast.Pow()):
            yield node.left
        case ast.Compare(ops=[op]) if type(op) in _SWAPS:
            yield but(ops=[_SWAPS[type(op)]()])
        case ast.UnaryOp():
            yield node.operand
        case ast.IfExp():
            yield from (node.body, node.orelse)
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(value=float(value)):
            yield ast.Constant(2 * value or 1.0)
        case ast.Attribute(attr="T"):
            yield node.value
        case ast.Attribute(ctx=ast.Load()) if node.attr in _MISTAKEN_NAMES:
            yield but(attr=_MISTAKEN_NAMES[node.attr])
        case ast.Call(args=[only], keywords=[]):
            yield only
        case ast.Call(args=[first, second, *rest]):
            yield but(args=[second, first, *rest])
        case ast.Expr(value=ast.Call()) | ast.Assign(targets=[ast.Subscript()]):
            yield ast.Pass()


@functools.cache
def _parsed(path):
    tree = ast.parse(Path(path).read_text("utf-8"))
    return tree, list(ast.walk(tree))


def _functions(tree):
    for node in tree.body:
        members = node.body if isinstance(node, ast.ClassDef) else [node]
        yield from (member for member in members if isinstance(member, ast.FunctionDef))


def mutants_of(path, lines):
    """Those on these `lines` of the functions' bodies."""
    tree, nodes = _parsed(path)
    inside = {id(n) for f in _functions(tree) for part in f.body for n in ast.walk(part)}
    for number, node in enumerate(nodes):
        if id(node) in inside and getattr(node, "lineno", None) in lines:
            for variant, slip in enumerate(_slips(node)):
                text = f"{ast.unparse(node)[:70]}  ->  {ast.unparse(slip)[:70]}"
                yield Mutant(path, node.lineno, number, variant, text)


@functools.cache
def _live_functions():
    found = {}
    for item in gc.get_objects():
        if isinstance(item, types.FunctionType):
            found.setdefault((item.__code__.co_filename, item.__code__.co_firstlineno), []).append(
                item
            )
    return found


@contextlib.contextmanager
def seeded(mutant):
    """Swap the code of the function that holds the slip, wherever it has been imported to."""
    tree = ast.parse(Path(mutant.path).read_text("utf-8"))
    target = list(ast.walk(tree))[mutant.node]
    slip = ast.copy_location(list(_slips(target))[mutant.variant], target)

    class Swap(ast.NodeTransformer):
        def visit(self, node):
            return slip if node is target else self.generic_visit(node)

    owner = next(f for f in _functions(tree) if f.lineno <= mutant.line <= f.end_lineno)
    first = min(part.lineno for part in (owner, *owner.decorator_list))
    codes = [compile(ast.fix_missing_locations(Swap().visit(tree)), mutant.path, "exec")]
    for code in codes:
        codes += [part for part in code.co_consts if isinstance(part, types.CodeType)]
    code = next(c for c in codes if (c.co_name, c.co_firstlineno) == (owner.name, first))
    functions = [
        f for f in _live_functions()[mutant.path, first] if f.__code__.co_name == owner.name
    ]
    original = functions[0].__code__
    for function in functions:
        function.__code__ = code
    try:
        yield
    finally:
        for function in functions:
            function.__code__ = original
