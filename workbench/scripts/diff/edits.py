"""Small edits to a copy of the port, each of which undoes one kind of mistake.

An edit proves nothing by itself. Its cause is named only if the edited port gives R's result.
"""

import ast
import copy
import dataclasses
import difflib
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.checking.values.causes import NAMES, Mistake
from workbench.checking.values.differences import Known
from workbench.scripts.diff.rewriting import Rewriter
from workbench.scripts.running.instrument import calls_in
from workbench.scripts.running.options import Choices
from workbench.scripts.running.run import Statement
from workbench.scripts.source import Chunk, Document, Place

Span = tuple[int, int, int, int]

# The options and functions whose usual mistake has an id of its own.
_IDS = {
    "ddof": "divisor", "bias": "divisor", "order": "by-row", "axis": "axis", "rowvar": "axis",
    "upper": "cholesky", "lower": "cholesky", "log": "log-base", "log2": "log-base",
    "log10": "log-base", "cov": "correlation", "corr": "correlation", "corrcoef": "correlation",
}  # fmt: skip
_OPERATORS: dict[type, tuple[str, ...]] = {
    ast.Add: ("-",), ast.Sub: ("+",), ast.Mult: ("/", "@"), ast.Div: ("*",), ast.MatMult: ("*",),
    ast.FloorDiv: ("/",), ast.Lt: ("<=", ">"), ast.LtE: ("<", ">="), ast.Gt: (">=", "<", "!="),
    ast.GtE: (">", "<="), ast.Eq: ("!=",), ast.NotEq: ("==",), ast.BitAnd: ("|",),
    ast.BitOr: ("&",),
}  # fmt: skip
# An operation that an edit makes idle is left out, so that a mend does not read "n - 0".
_NEUTRAL: dict[type, str] = {ast.Add: "0", ast.Sub: "0", ast.Mult: "1", ast.Div: "1", ast.Pow: "1"}
OPPOSITES = (
    ("mean", "median", "sum"), ("std", "var"), ("max", "min"), ("argmax", "argmin"),
    ("log", "log10", "log2"), ("cov", "corrcoef", "corr"), ("pdf", "pmf", "cdf", "sf"),
    ("triu_indices", "tril_indices"), ("triu", "tril"), ("logit", "probit"),
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Edit:
    """`text` in place of a span of the statement. Edits of a lower `rank` are tried first."""

    rank: int
    id: str
    name: str
    statement: Statement
    span: Span
    text: str
    tighter: "Edit | None" = None  # the same edit, with the solver asked for more accuracy
    remark: str = ""
    imports: tuple[str, ...] = ()  # what the text needs and the port lacks

    def applied(self, port: Document) -> Document:
        first, start, last, end = self.span
        chunks = list(port.chunks)
        for place, chunk in enumerate(chunks):
            if chunk.cell == self.statement.place.cell and 0 < first - chunk.offset <= len(
                chunk.lines
            ):
                lines = [line.encode() for line in chunk.python.split("\n")]
                new = lines[first - 1][:start] + self.text.encode() + lines[last - 1][end:]
                # The statement keeps its number of lines, so that every later place stays.
                edited = [*lines[: first - 1], *new.split(b"\n"), *lines[last:]]
                edited[first:first] = [b""] * (len(lines) - len(edited))
                kept = [line.decode() for line in edited[chunk.offset :]]
                chunks[place] = Chunk(kept, chunk.offset, cell=chunk.cell)
        return dataclasses.replace(port, chunks=chunks, imports=(*port.imports, *self.imports))

    def place(self, port: Document) -> Place:
        return port.place(self.span[0], self.statement.place.cell)

    def confirmed(self, port: Document) -> Mistake:
        evidence = f"edited as follows, the port gives R's value. {self.remark}".strip()
        needs = f"After `{'; '.join(self.imports)}`, write" if self.imports else "Write"
        return Mistake(
            self.id, self.name, evidence, f"{needs}: {self.place(self.applied(port)).source}"
        )


@dataclass(frozen=True, slots=True)
class Hints:
    """What the edits of one statement may draw on."""

    choices: Mapping[tuple[int, ...], Choices]
    r_numbers: frozenset[float]  # the literals of the statements behind R's value
    r_texts: frozenset[str]
    r_words: frozenset[str]
    r_columns: frozenset[str]  # those of its words that name a column
    variables: Mapping[str, list[str]]  # for each of its variables, the others of the same shape


def edits_of(statement: Statement, node: ast.stmt, hints: Hints) -> Iterator[Edit]:
    if hasattr(node, "orelse"):
        return

    def edit(rank: int, kind: str, part: ast.AST, text: str, name: str = "") -> Edit:
        return Edit(rank, kind, name or NAMES[kind], statement, span_of(part), text)

    for call in calls_in(node):
        if choices := hints.choices.get((statement.id, *span_of(call))):
            yield from _of_call(statement, call, choices, hints.r_words)
    positions = {
        id(n) for s in ast.walk(node) if isinstance(s, ast.Subscript) for n in ast.walk(s.slice)
    }
    # A constant that is given to an option has been tried as that option.
    known = {id(w.value) for c in calls_in(node) for w in c.keywords if w.arg in _IDS}
    operations = {id(n.right): n for n in ast.walk(node) if isinstance(n, ast.BinOp)}
    for part in (part for part in ast.walk(node) if id(part) not in known):
        for rank, kind, target, text, name in _of_expression(part, id(part) in positions, hints):
            if (around := operations.get(id(target))) and text == _NEUTRAL.get(type(around.op)):
                yield edit(rank, kind, around, _grouped(around.left), name)
            elif target.lineno == target.end_lineno:
                yield edit(rank, kind, target, text, name)
                if kind == "from-zero" and (everywhere := _in_each_copy(node, target, text)):
                    yield edit(rank, kind, node, everywhere, name)


def _in_each_copy(node: ast.stmt, target: ast.expr, text: str) -> str:
    """The statement with the same edit in each selection that is typed alike, if there are several.

    The same rows are often taken twice, as for the x and the y of a plot.
    """
    parts = list(ast.walk(node))
    holder = next(p for p in parts if any(child is target for child in ast.iter_child_nodes(p)))
    typed, slices = ast.dump(holder), (part for part in parts if isinstance(part, ast.Slice))
    if sum(ast.dump(part) == typed for part in slices) < 2:
        return ""
    end = next(name for name, value in ast.iter_fields(holder) if value is target)
    edited = copy.deepcopy(node)
    for part in [part for part in ast.walk(edited) if ast.dump(part) == typed]:
        setattr(part, end, ast.parse(text, mode="eval").body)
    return ast.unparse(edited)


def known_edits(
    statement: Statement, node: ast.stmt, rewriter: Rewriter, row: Known, r_texts: Iterable[str]
) -> Iterator[Edit]:
    """A row about a call of R's goes before any general edit."""
    for find, write in row.edits if not hasattr(node, "orelse") else ():
        for part, text in rewriter.rewrites(node, find, write, r_texts):
            rank, imports = 0 if row.calls else 3, tuple(rewriter.imports_for(write, text))
            changed = (w for w in getattr(part, "keywords", ()) if f"{w.arg}=" in write)
            if own := [w.arg for w in changed if ast.unparse(w) not in row.python + write + find]:
                # The row tells of one value of an option, and the port chose another.
                kind = _IDS.get(own[0], "option")
                name = NAMES.get(kind) or f"the option {own[0]}"
                yield Edit(rank, kind, name, statement, span_of(part), text, None, "", imports)
                continue
            names = row.kind or row.id, row.name
            yield Edit(rank, *names, statement, span_of(part), text, None, row.remark, imports)


def span_of(node: Any) -> Span:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def _of_call(
    statement: Statement, call: ast.Call, choices: Choices, r_words: frozenset[str]
) -> Iterator[Edit]:
    def setting(rank: int, kind: str, name: str, settings: Mapping[str, Any]) -> Edit:
        span, text = _with_options(call, choices, settings)
        return Edit(rank, kind, name, statement, span, text)

    if choices.tighter:
        yield setting(-1, "stopped-early", NAMES["stopped-early"], choices.tighter)
    given = {word.arg: word.value for word in call.keywords}
    given |= dict(zip(choices.positional, call.args, strict=False))
    for option, values in choices.options.items():
        if option in given and not isinstance(given[option], ast.Constant | ast.UnaryOp):
            continue
        now = ast.unparse(given[option]) if option in given else repr(choices.defaults.get(option))
        kind = _IDS.get(option, "option")
        name = NAMES.get(kind) or f"the option {option} of {choices.name}"
        for place, value in enumerate(value for value in values if repr(value) != now):
            rank = 1 if kind != "option" or option in given else 2 if place < 3 else 4
            found = setting(rank, kind, name, {option: value})
            tighter = choices.tighter and setting(
                rank, kind, name, {option: value, **choices.tighter}
            )
            yield dataclasses.replace(found, tighter=tighter or None)
    for word in call.keywords if span_of(call)[0] == span_of(call)[2] else ():
        others = [other for other in call.keywords if other is not word]
        kind = _IDS.get(word.arg or "", "option")
        name = NAMES.get(kind) or f"the option {word.arg} of {choices.name}"
        text = ast.unparse(ast.Call(call.func, call.args, others))
        if word.arg and not isinstance(word.value, ast.Name):
            yield Edit(3, kind, name, statement, span_of(call), text)
    typed = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    usual = [other for group in OPPOSITES if typed in group for other in group if other != typed]
    last, end = span_of(call.func)[2:]
    for other in (
        dict.fromkeys([*usual, *choices.siblings]) if isinstance(call.func, ast.Attribute) else ()
    ):
        # Where R calls the same function, another gives R's value only by chance.
        if typed in r_words and other not in r_words:
            continue
        kind = _IDS[typed] if _IDS.get(typed, 0) == _IDS.get(other) else "function"
        name = NAMES.get(kind) or f"{typed} for {other}"
        span = last, end - len(typed.encode()), last, end
        rank = 1 if other in r_words else 2 if other in usual else 5
        yield Edit(rank, kind, name, statement, span, other)


def _with_options(
    call: ast.Call, choices: Choices, settings: Mapping[str, Any]
) -> tuple[Span, str]:
    """The span to replace and its text. One option is changed in place, so the layout stays."""
    given = {word.arg: word.value for word in call.keywords}
    given |= dict(zip(choices.positional, call.args, strict=False))
    texts = {
        name: 'float("inf")' if value == math.inf else repr(value)
        for name, value in settings.items()
    }
    if len(texts) == 1 and (name := next(iter(texts))) in given:
        return span_of(given[name]), texts[name]
    if given.keys().isdisjoint(texts) and not any(
        isinstance(a, ast.GeneratorExp) for a in call.args
    ):
        added = ", ".join(f"{name}={text}" for name, text in texts.items())
        ends = [span_of(part)[2:] for part in (*call.args, *call.keywords)]
        line, column = max(ends, default=(span_of(call)[2], span_of(call)[3] - 1))
        return (line, column, line, column), f", {added}" if ends else added
    kept = [word for word in call.keywords if word.arg not in texts]
    added_words = [
        ast.keyword(name, ast.parse(text, mode="eval").body) for name, text in texts.items()
    ]
    return span_of(call), ast.unparse(ast.Call(call.func, call.args, [*kept, *added_words]))


def _of_expression(
    node: ast.AST, is_position: bool, hints: Hints
) -> Iterator[tuple[int, str, ast.expr, str, str]]:
    """Each edit's rank, its kind, the expression to replace, its new text, and the cause's name."""
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        number: Any = node.value
        if isinstance(number, int):
            kind, name = (
                ("from-zero", "") if is_position else ("constant", "a number that is out by one")
            )
            yield from (
                (2 if is_position else 4, kind, node, str(number + step), name) for step in (-1, 1)
            )
        others = sorted(hints.r_numbers - {number}, key=lambda other: abs(other - number))
        for other in others[:3] if number not in hints.r_numbers and not is_position else ():
            yield 1, "constant", node, f"{other:.15g}", f"{number} where R has {other:.15g}"
        for other in others[:3] if is_position else ():
            if other >= 1 and other.is_integer() and abs(other - 1 - number) > 1:
                yield 4, "from-zero", node, str(int(other) - 1), ""
    elif isinstance(node, ast.Constant) and is_position and isinstance(node.value, str):
        labels = (hints.r_texts | hints.r_columns) - {node.value}
        # A label that R does not use is likelier to be wrong, and to be meant as one like it.
        for label in difflib.get_close_matches(node.value, sorted(labels), 6, 0):
            yield (
                4 if node.value in hints.r_words else 2,
                "label",
                node,
                repr(label),
                f"{node.value!r} where R has {label!r}",
            )
    elif isinstance(node, ast.List) and is_position and node.elts:
        if all(isinstance(item, ast.Constant) and type(item.value) is int for item in node.elts):
            listed = ast.literal_eval(node)
            yield from (
                (2, "from-zero", node, str([x + step for x in listed]), "") for step in (-1, 1)
            )
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        for other_name in hints.variables.get(node.id, [])[-3:]:
            yield 5, "other-variable", node, other_name, f"{node.id} for {other_name}"
        if is_position:
            yield from ((4, "from-zero", node, f"{node.id} {sign} 1", "") for sign in "-+")
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield 3, "transpose", node, _grouped(node.value), ""
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield 4, "sign", node, _grouped(node.operand), ""
    elif isinstance(node, ast.Call) and (inner := _transformed(node, hints.r_words)):
        yield 3, "extra-step", node, _grouped(inner), "a step that R does not take"
    elif isinstance(node, ast.BinOp | ast.Compare):
        yield from _of_operation(node, hints.r_numbers)


def _transformed(call: ast.Call, r_words: frozenset[str]) -> ast.expr | None:
    """What the call applies one of numpy's entrywise functions to, unless R applies it too."""
    if len(call.args) != 1 or call.keywords:
        return None
    # The function is either called, or handed to a method such as `apply`.
    for function, inner in (
        (call.func, call.args[0]),
        (call.args[0], getattr(call.func, "value", None)),
    ):
        name = getattr(function, "attr", None) or getattr(function, "id", "")
        if isinstance(vars(np).get(name), np.ufunc) and name not in r_words:
            return inner
    return None


def _of_operation(
    node: ast.BinOp | ast.Compare, r_numbers: frozenset[float]
) -> Iterator[tuple[int, str, ast.expr, str, str]]:
    operator, right = (
        (node.op, node.right) if isinstance(node, ast.BinOp) else (node.ops[0], node.comparators[0])
    )
    if isinstance(node, ast.Compare) and len(node.ops) > 1:
        return
    if isinstance(operator, ast.Div):
        text = ast.unparse(right)
        if text.endswith(" - 1"):
            yield 2, "divisor", right, text.removesuffix(" - 1"), ""
        elif isinstance(right, ast.Name | ast.Subscript | ast.Call):
            yield 2, "divisor", right, f"({text} - 1)", ""
    if isinstance(operator, ast.MatMult):
        sides = (side for side in (node.left, right) if isinstance(side, ast.Name | ast.Call))
        yield from ((3, "transpose", side, f"{ast.unparse(side)}.T", "") for side in sides)
    for other in _OPERATORS.get(type(operator), ()):
        kind, name = (
            ("product", "") if other == "@" else ("operator", f"another operator for {other}")
        )
        yield 4, kind, node, f"{_grouped(node.left)} {other} {_grouped(right)}", name
    # Leaving out a step that R may take too could only cancel a mistake elsewhere.
    foreign = isinstance(right, ast.Constant) and right.value not in r_numbers
    if foreign and isinstance(operator, ast.Mult | ast.Div | ast.Add | ast.Sub | ast.Pow):
        yield 6, "extra-step", node, _grouped(node.left), "a step that R does not take"


def _grouped(node: ast.expr) -> str:
    compound = isinstance(node, ast.BinOp | ast.Compare | ast.BoolOp | ast.IfExp)
    return f"({ast.unparse(node)})" if compound else ast.unparse(node)
