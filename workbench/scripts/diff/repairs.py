"""Small edits to a copy of the port, each of which undoes one usual mistake.

A mistake in the middle of a formula leaves no pattern in its value. It is confirmed if the edited
port gives R's value.
"""

import ast
import copy
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workbench.scripts.diff.instrument import called
from workbench.scripts.diff.mistakes import NAMES, Mistake
from workbench.scripts.diff.port import Port, code_of
from workbench.scripts.diff.trace import Site
from workbench.scripts.replay.document import Chunk

_LOGARITHMS = ("log", "log10", "log2")
_OTHER_MATRIX = {"cov": ("corrcoef", "corr"), "corrcoef": ("cov",), "corr": ("cov",)}
_ALONG_AN_AXIS = ("mean", "sum", "std", "var", "max", "min", "median", "argmax", "argmin", "cumsum")
_FOR_GRAPHS = {"tol": 1e-8, "enet_tol": 1e-10, "max_iter": 1000}
_FOR_REGRESSIONS = {"tol": 1e-10, "max_iter": 100_000}
_TIGHT = {
    "graphical_lasso": _FOR_GRAPHS, "GraphicalLasso": _FOR_GRAPHS, "Lasso": _FOR_REGRESSIONS,
    "ElasticNet": _FOR_REGRESSIONS, "LogisticRegression": _FOR_REGRESSIONS,
    "FactorAnalysis": _FOR_REGRESSIONS, "minimize": {"tol": 1e-12},
}  # fmt: skip
# The surest edits come first, since each costs a run of the port.
_ORDER = (
    "stopped-early", "cholesky", "log-base", "divisor", "by-row", "correlation", "axis",
    "from-zero", "transpose",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Repair:
    port: Port
    site: Site
    mistake: Mistake


def repairs(port: Port, sites: Sequence[Site]) -> list[Repair]:
    found = []
    for place, chunk in enumerate(port.chunks):
        lines = code_of(chunk).split("\n")
        for node in ast.walk(ast.parse("\n".join(lines))):
            if not isinstance(node, ast.expr) or node.lineno != node.end_lineno:
                continue
            within = (
                s for s in sites if s.cell == chunk.cell and s.line <= node.lineno <= s.last_line
            )
            for site, (kind, part, text) in [
                (s, e) for s in list(within)[:1] for e in _edits(node)
            ]:
                line = lines[node.lineno - 1].encode()
                new = line[: part.col_offset].decode() + text + line[part.end_col_offset :].decode()
                edited = Chunk(
                    [*lines[: node.lineno - 1], new, *lines[node.lineno :]], cell=chunk.cell
                )
                chunks = [*port.chunks[:place], edited, *port.chunks[place + 1 :]]
                before = line[part.col_offset : part.end_col_offset].decode()
                evidence = f"with {text} in place of {before}, the port gives R's value."
                mistake = Mistake(kind, NAMES[kind], evidence, f"Write: {new.strip()}")
                found.append(Repair(dataclasses.replace(port, chunks=chunks), site, mistake))
    return sorted(found, key=lambda repair: _ORDER.index(repair.mistake.id))


def _edits(node: ast.expr) -> Iterator[tuple[str, ast.expr, str]]:
    """The kind of mistake, the part of the expression to replace, and its new text."""
    if isinstance(node, ast.Call):
        yield from ((kind, node, text) for kind, text in _other_calls(node))
        if called(node) in ("range", "arange"):
            yield from _moved(node.args[:2])
    elif isinstance(node, ast.Subscript):
        for item in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
            ends = [item.lower, item.upper] if isinstance(item, ast.Slice) else [item]
            yield from _moved([end for end in ends if end])
            if isinstance(item, ast.Slice) and item.lower and item.upper and not item.step:
                yield "from-zero", item, f"{_plus(item.lower, -1)}:{_plus(item.upper, -1)}"
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield "transpose", node, _grouped(node.value)
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        names = (side for side in (node.left, node.right) if isinstance(side, ast.Name))
        yield from (("transpose", name, f"{name.id}.T") for name in names)
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        count = node.right
        if isinstance(count, ast.BinOp) and ast.unparse(count).endswith(" - 1"):
            yield "divisor", count, ast.unparse(count.left)
        elif isinstance(count, ast.Name | ast.Subscript) or ast.unparse(count).startswith("len("):
            yield "divisor", count, f"({ast.unparse(count)} - 1)"


def _other_calls(call: ast.Call) -> Iterator[tuple[str, str]]:
    name, given = called(call), {word.arg: ast.unparse(word.value) for word in call.keywords}
    of_numpy = ast.unparse(call.func) in (name, f"np.{name}", f"numpy.{name}")
    if name in _TIGHT:
        yield "stopped-early", _with(call, name, **_TIGHT[name])
    if name == "cholesky":
        yield "cholesky", f"{ast.unparse(call)}.T"
    if name in _LOGARITHMS:
        yield from (("log-base", _with(call, other)) for other in _LOGARITHMS if other != name)
    if name in ("cov", "var", "std", "zscore", "nanstd", "nanvar"):
        wanted = (ddof for ddof in (1, 0) if given.get("ddof") != str(ddof))
        yield from (("divisor", _with(call, name, ddof=ddof)) for ddof in wanted)
    if name in ("reshape", "ravel", "flatten"):
        yield "by-row", _with(call, name, order="C" if "F" in given.get("order", "") else "F")
    for other in _OTHER_MATRIX.get(name, ()):
        if other != ("corr" if of_numpy else "corrcoef"):
            yield "correlation", _with(call, other)
    if name in ("cov", "corrcoef") and of_numpy:
        yield "axis", _with(call, name, rowvar=given.get("rowvar") == "False")
    if name in _ALONG_AN_AXIS:
        bare = copy.copy(call)
        bare.args = call.args[: int(of_numpy)]
        axis = given.get("axis", "".join(map(ast.unparse, call.args[int(of_numpy) :])))
        yield from (("axis", _with(bare, name, axis=a)) for a in (0, 1) if str(a) != axis)


def _with(call: ast.Call, name: str, **settings: float | str) -> str:
    other = copy.deepcopy(call)
    setattr(other.func, "attr" if isinstance(other.func, ast.Attribute) else "id", name)
    dropped = {*settings, "bias"} if "ddof" in settings else set(settings)
    other.keywords = [word for word in other.keywords if word.arg not in dropped]
    other.keywords += [ast.keyword(key, ast.Constant(value)) for key, value in settings.items()]
    return ast.unparse(other)


def _moved(positions: list[ast.expr]) -> Iterator[tuple[str, ast.expr, str]]:
    for position in positions:
        whole = isinstance(position, ast.Constant) and isinstance(position.value, int)
        if whole or isinstance(position, ast.Name | ast.BinOp):
            texts = (_plus(position, step) for step in (-1, 1))
            yield from (("from-zero", position, text) for text in texts if text != "-1")


def _plus(position: ast.expr, step: int) -> str:
    text = ast.unparse(position)
    if text.isdecimal():
        return str(int(text) + step)
    added, undone = (" + 1", " - 1")[::step]
    return text.removesuffix(undone) if text.endswith(undone) else text + added


def _grouped(node: ast.expr) -> str:
    return f"({ast.unparse(node)})" if isinstance(node, ast.BinOp) else ast.unparse(node)
