"""Rewriting a port's syntax tree, so that it reports each assignment. The file is not touched."""

import ast
import dataclasses
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from workbench.scripts.diff.trace import ARGUMENTS, Role, Site

TRACER, _MARK = "__workbench__", "__workbench_mark__"
# Among a site's calls, these mark one that draws, and one that may leave its variable as it was.
DRAW, IDLE = "<draw>", "<idle>"

# The accuracy of each solver's result at its default settings.
_SOLVERS = {
    "graphical_lasso": 1e-4, "GraphicalLasso": 1e-4, "GraphicalLassoCV": 1e-4, "Lasso": 1e-4,
    "lasso_path": 1e-4, "ElasticNet": 1e-4, "LogisticRegression": 1e-4, "FactorAnalysis": 1e-4,
    "NeighborhoodSelection": 1e-5, "PenalizedRegression": 1e-5, "KnownGraph": 1e-6,
    "minimize": 1e-4, "minimize_scalar": 1e-5, "fmin": 1e-4, "curve_fit": 1e-6,
    "least_squares": 1e-6, "fsolve": 1e-8, "newton": 1e-8, "quad": 1e-8,
}  # fmt: skip
_DRAWS = re.compile(
    r"(standard_\w+|multivariate_\w+|normal|uniform|random|rand|randn|randint|integers|choices?"
    r"|permutation|permuted|shuffle|rvs|binomial|poisson|exponential|chisquare|dirichlet|gauss"
    r"|multinomial|lognormal|sample|resample|train_test_split|KMeans|\w*KFold|\w+CV|make_\w+_matrix)"
)
_GENERATOR = re.compile(r"(?i)rng|rand|gen$|^rs$")
_TOLERANCE = re.compile(r"(?i)tol|eps|thr")
_COMPILED = re.compile(r"jit|vectorize|cython|script|torch|tf\.")
_CHANGES_ARGUMENT = ("fill_diagonal", "shuffle", "put", "copyto", "place", "putmask")
_OPERATORS = {ast.Div: "/", ast.Mult: "*", ast.Sub: "-", ast.USub: "-", ast.Pow: "**"}
_Loop = ast.For | ast.While


@dataclass(frozen=True)
class _Context:
    scope: str = ""
    parameters: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()  # declared global
    own: frozenset[str] = frozenset()  # bound in this function
    reads: frozenset[str] = frozenset()  # by the loops and conditions around the statement
    counters: frozenset[str] = frozenset()
    loop: _Loop | None = None
    converging: bool = False
    draws: bool = False


@dataclass
class Instrumenter:
    """Collects the `sites` of every tree that it has rewritten."""

    functions: frozenset[str]
    has_r_stream: bool
    sites: list[Site] = field(default_factory=list)
    subscripts: set[tuple[str, int, int]] = field(default_factory=set)  # name, cell and line
    cell: int | None = None

    def rewritten(self, tree: ast.Module, cell: int | None) -> ast.Module:
        self.cell = cell
        for node in ast.walk(tree):
            if isinstance(node, ast.Subscript):
                items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                names = (item.id for item in items if isinstance(item, ast.Name))
                self.subscripts.update((name, cell or 0, node.lineno) for name in names)
        tree.body = self._block(tree.body, _Context())
        return ast.fix_missing_locations(tree)

    def _block(self, body: list[ast.stmt], context: _Context) -> list[ast.stmt]:
        return [new for statement in body for new in self._statement(statement, context)]

    def _statement(self, node: ast.stmt, context: _Context) -> list[ast.stmt]:
        if isinstance(node, ast.FunctionDef):
            if not any(_COMPILED.search(ast.unparse(mark)) for mark in node.decorator_list):
                node.body = self._block(node.body, _inside(node))
        elif isinstance(node, ast.ClassDef):
            for method in node.body:
                if isinstance(method, ast.FunctionDef):
                    self._statement(method, context)
        elif isinstance(node, _Loop):
            return self._loop(node, context)
        elif isinstance(node, ast.Return) and node.value:
            site = self._site(f"{context.scope}()", "return", node, context)
            call = _parsed(f"{TRACER}.returned({site.id}, {TRACER}.mark(), 0)", node)[0]
            assert isinstance(call, ast.Expr)
            assert isinstance(call.value, ast.Call)
            call.value.args[2], node.value = node.value, call.value
        elif targets := list(self._targets(node, context)):
            hooks = [
                self._hook(self._site(*target, node, context), node, context) for target in targets
            ]
            return [*_parsed(f"{_MARK} = {TRACER}.mark()", node), node, *hooks]
        else:
            if isinstance(node, ast.If):
                context = dataclasses.replace(context, reads=context.reads | _reads(node.test))
            for holder in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                for part in ("body", "orelse", "finalbody"):
                    if getattr(holder, part, None):
                        setattr(holder, part, self._block(getattr(holder, part), context))
        return [node]

    def _loop(self, node: _Loop, context: _Context) -> list[ast.stmt]:
        head = node.iter if isinstance(node, ast.For) else node.test
        tests = [head] if isinstance(node, ast.While) else []
        tests += [n.test for n in ast.walk(node) if isinstance(n, ast.If) and _leaves_loop(n)]
        inside = dataclasses.replace(
            context,
            reads=context.reads | (_reads(head) if isinstance(node, ast.For) else frozenset()),
            counters=context.counters | _bound(getattr(node, "target", head)),
            loop=node,
            converging=context.converging or any(map(_has_tolerance, tests)),
        )
        first, fresh = len(self.sites), context.loop and _assigned_afresh(context.loop)
        node.body = self._block(node.body, inside)
        node.orelse = self._block(node.orelse, context)
        written: dict[str, list[Site]] = {}
        for site in self.sites[first:]:
            if site.role != "return" and site.scope in (context.scope, ""):
                written.setdefault(site.name, []).append(site)
        hooks = []
        for name, sites in written.items():
            if context.loop is None or name in (fresh or ()):
                reads = frozenset([name]).union(*(site.reads for site in sites))
                calls = frozenset[str]().union(*(site.calls for site in sites)) - {DRAW, IDLE}
                self.sites.append(
                    dataclasses.replace(
                        sites[-1], id=len(self.sites), role="settle", reads=reads, calls=calls
                    )
                )
                hooks.append(self._hook(self.sites[-1], node, context))
        return [node, *hooks]

    def _targets(self, node: ast.stmt, context: _Context) -> Iterator[tuple[str, Role]]:
        whole: list[str] = []
        changed: list[str | None] = []
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                whole += sorted(_bound(target))
                items = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
                changed += [_base(item) for item in items if not isinstance(item, ast.Name)]
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            if isinstance(call.func, ast.Attribute):
                changed.append(_base(call.func))
            if called(call) in (*_CHANGES_ARGUMENT, *self.functions):
                changed += map(_base, call.args)
            changed += [_base(word.value) for word in call.keywords if word.arg == "out"]
        for name in whole:
            builds_on = isinstance(node, ast.AugAssign) or name in _reads(node)
            if name != "_":
                yield name, "update" if builds_on else "assign"
        for base in dict.fromkeys(changed):
            if base and base not in (*whole, "self"):
                now = context.loop is None or base in _assigned_afresh(context.loop)
                yield base, "update" if now else "deferred"

    def _site(self, name: str, role: Role, node: ast.stmt, context: _Context) -> Site:
        reads = (
            _reads(node) | context.reads | ({name} if role not in ("assign", "return") else set())
        )
        if reads & context.parameters:
            reads |= {ARGUMENTS}
        reads -= context.parameters - context.own
        calls = [item for item in ast.walk(node) if isinstance(item, ast.Call)]
        names = {called(call) for call in calls} - self.functions | _operators(node)
        solvers = [_stated(call) for call in calls if called(call) in _SOLVERS.keys() & names]
        value = getattr(node, "value", None)
        if isinstance(node, ast.Expr) and not names.intersection(_CHANGES_ARGUMENT):
            names.add(IDLE)
        direct = isinstance(value, ast.Call) and called(value) in self.functions
        plain = direct and all(isinstance(item, ast.Name) for item in value.args)  # type: ignore[union-attr]
        local = role == "return" or name in (context.own | context.parameters) - context.shared
        site = Site(
            len(self.sites),
            name,
            context.scope if local else "",
            role,
            node.lineno,
            node.end_lineno or node.lineno,
            self.cell,
            frozenset(reads),
            frozenset(names | ({DRAW} if any(map(self._draws, calls)) else set())),
            max(solvers, default=None),
            context.converging,
            helper=called(value) if plain else "",  # type: ignore[arg-type]
        )
        self.sites.append(site)
        return site

    def _draws(self, call: ast.Call) -> bool:
        name, words = called(call), {word.arg for word in call.keywords}
        if name in self.functions or name in ("RRandom", "default_rng"):
            return False
        receiver = ast.unparse(call.func).rpartition(".")[0]
        if words & {"random_state", "seed", "rng"}:
            return True
        if name == "sample" and self.has_r_stream:
            return receiver == "random"
        if name in ("gamma", "beta", "laplace", "logistic", "wald", "f"):
            return bool(_GENERATOR.search(receiver))
        # scipy's multivariate_normal is a law, and only its rvs draws.
        law = name.startswith("multivariate_") and (not receiver or receiver.endswith("stats"))
        return bool(_DRAWS.fullmatch(name)) and not law

    def _hook(self, site: Site, node: ast.stmt, context: _Context) -> ast.stmt:
        name, start = site.name, f"{TRACER}.mark()" if site.role == "settle" else _MARK
        # Binding a name that belongs to another scope would make it this function's own.
        may_bind = not context.scope or name in context.own | context.shared
        then = f"{name} = {TRACER}.take()" if may_bind else f"{TRACER}.overwrite({name})"
        code = f"try:\n if {TRACER}.saw({site.id}, {start}, {name}): {then}\nexcept NameError: pass"
        return _parsed(code, node)[0]


def _inside(function: ast.FunctionDef) -> _Context:
    arguments = frozenset(item.arg for item in ast.walk(function.args) if isinstance(item, ast.arg))
    declared = (item.names for item in ast.walk(function) if isinstance(item, ast.Global))
    return _Context(function.name, arguments, frozenset[str]().union(*declared), _bound(function))


def _parsed(code: str, like: ast.stmt) -> list[ast.stmt]:
    tree = ast.parse(code)
    for node in ast.walk(tree):
        ast.copy_location(node, like)
    return tree.body


def _names(node: ast.AST, context: type) -> frozenset[str]:
    found = (item for item in ast.walk(node) if isinstance(item, ast.Name))
    return frozenset(item.id for item in found if isinstance(item.ctx, context))


def _bound(node: ast.AST) -> frozenset[str]:
    return _names(node, ast.Store)


def _reads(node: ast.AST) -> frozenset[str]:
    counters = (
        _bound(item.target) for item in ast.walk(node) if isinstance(item, ast.comprehension)
    )
    return _names(node, ast.Load).difference(*counters)


def _assigned_afresh(loop: _Loop) -> frozenset[str]:
    assignments = (item for item in ast.walk(loop) if isinstance(item, ast.Assign))
    return frozenset[str]().union(*(_bound(item) - _reads(item) for item in assignments))


def _base(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _operators(node: ast.AST) -> set[str]:
    found = {_OPERATORS.get(type(item), "") for item in ast.walk(node)}
    found |= {"[" for item in ast.walk(node) if isinstance(item, ast.Subscript)}
    return found - {""} | {"T" for item in ast.walk(node) if getattr(item, "attr", "") == "T"}


def _small_numbers(nodes: Iterable[ast.AST]) -> list[float]:
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [value for value in values if isinstance(value, float) and 0 < value <= 1e-3]


def _has_tolerance(test: ast.expr) -> bool:
    named = any(map(_TOLERANCE.search, _reads(test) | {"tol" * ("close" in ast.unparse(test))}))
    return named or bool(_small_numbers(ast.walk(test)))


def _leaves_loop(node: ast.If) -> bool:
    return any(isinstance(item, ast.Break | ast.Return) for item in node.body)


def _stated(call: ast.Call) -> tuple[float, str]:
    """scikit-learn's `tol` bounds the objective, and the estimate is less accurate than that."""
    name = called(call)
    given = _small_numbers(word.value for word in call.keywords if word.arg == "tol")
    return min([_SOLVERS[name], *(0.1 * tol**0.5 for tol in given)]), name
