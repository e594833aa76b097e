"""The Python reference, from the public names and their docstrings."""

import dataclasses
import enum
import functools
import inspect
import re
from typing import Any

import workbench as wb
from workbench import testing
from workbench.core.catalogue import describe_methods
from workbench.core.estimator import Estimator
from workbench.core.tuning.tunable import Rule
from workbench.methods.designs.base import Design
from workbench.sklearn import CovarianceEstimator

from .markdown import definition, docstring, escaped, fenced, table

# For each page, its title and the modules whose names it takes. The last takes what is left.
TOPICS = {
    "checking": ("Checking against R", "checking scripts testing r referee runtime.r_random"),
    "data": ("Data", "data"),
    "graphs": (
        "Estimators of a graph",
        "graphical_lasso known_graph stepwise neighborhoods regression joint latent ising",
    ),
    "tuning": ("Tuning rules", "core.tuning core.tuned_fit penalized"),
    "networks": ("Analysing a network", "uncertainty centrality stability comparison"),
    "covariances": (
        "Estimators of a covariance matrix",
        "sample_covariance shrinkage sparse_covariance cholesky correlations ranking",
    ),
    "posteriors": (
        "Distributions and posteriors",
        "wishart g_wishart graph_posterior counts covariance_priors core.sampling",
    ),
    "multivariate": ("Components, classes and tests", "multivariate independence"),
    "simulation": ("Simulation", "designs scores studies"),
    "general": ("Results, export and settings", ""),
}
_ELSEWHERE = {"diagnose": "checking", "Diagnosis": "checking", "load_example": "data"}
_VERBS: dict[type, set[str]] = {
    Estimator: {"backends", "coded_table", "fit", "of", "path"},
    Design: {"sample", "truth"},
    Rule: set(),
}
# What results and inputs offer to the summaries, the exports and the checks.
_PLUMBING = re.compile(
    r"all_notes|as_typed|edge_positions|facts|fingerprint|has_curve|highlights|normalize|quantities"
    r"|replaced|require_\w+|tables"
)
_WIDTH = 80


@functools.cache
def public() -> dict[str, Any]:
    """Every public object by the name that a user writes, but for errors and warnings."""
    named = {f"wb.{name}": getattr(wb, name) for name in sorted(dir(wb), key=str.lower)}
    named["workbench.testing.assert_agrees"] = testing.assert_agrees
    named["workbench.sklearn.CovarianceEstimator"] = CovarianceEstimator
    return {name: member for name, member in named.items() if not is_error(member)}


def is_error(member: object) -> bool:
    return isinstance(member, type) and issubclass(member, Exception)


def short(name: str) -> str:
    return name.rpartition(".")[2]


def topic_of(name: str) -> str:
    home = (wb.home_of(short(name)) or name).removeprefix("workbench.").removeprefix("methods.")
    for topic, (_, modules) in TOPICS.items():
        if any(f"{home}.".startswith(f"{module}.") for module in modules.split()):
            return _ELSEWHERE.get(short(name), topic)
    return "general"


def label(name: str) -> str:
    """The name's target for links. Targets ignore case, and `centrality` is not `Centrality`."""
    return f"{'class' if short(name)[0].isupper() else 'function'}-{short(name).lower()}"


def link(name: str) -> str:
    return f"[`{short(name)}`](#{label(name)})"


def pages() -> dict[str, str]:
    """The text of each topic's page."""
    return {
        topic: "\n\n".join([f"# {title}", *map(_entry, _names_of(topic))]) + "\n"
        for topic, (title, _) in TOPICS.items()
    }


def index() -> str:
    rows = [
        (f"[{title}](python/{topic}.md)", ", ".join(map(link, _names_of(topic))))
        for topic, (title, _) in TOPICS.items()
    ]
    contents = "\n".join([":hidden:", *(f"python/{topic}" for topic in TOPICS)])
    return f"{table(['Page', 'Names'], rows)}\n\n{fenced(contents, '{toctree}')}"


def methods() -> str:
    rows = [
        (
            f"{link(method['class'])}<br>`{method['name']}`",
            escaped(method["summary"]),
            ", ".join(name for name in method["backends"] if name != "native"),
        )
        for method in describe_methods()
    ]
    return table(["Class and `--method`", "What it gives", "R backends"], sorted(rows))


def _names_of(topic: str) -> list[str]:
    return [name for name in public() if topic_of(name) == topic]


def _entry(name: str) -> str:
    member = public()[name]
    blocks = [f"({label(name)})=\n## {short(name)}"]
    if not _is_only_returned(member):
        blocks.append(fenced(_call(name, member), "python"))
    blocks.append(docstring(_own_docstring(member)))
    if isinstance(member, type):
        blocks += _members(member)
    return "\n\n".join(filter(None, blocks))


def _is_only_returned(member: Any) -> bool:
    """Whether users get this class from a call, and so have no use for its constructor."""
    if not isinstance(member, type):
        return False
    bases = {base.__name__ for base in member.__mro__}
    return issubclass(member, enum.Enum | list | dict) or bool(bases & {"Result", "Outcome"})


def _own_docstring(member: Any) -> str:
    text = inspect.cleandoc(member.__doc__ or "")
    # A dataclass with no docstring gets its signature as one.
    return "" if text.startswith(f"{getattr(member, '__name__', '')}(") else text


def _call(name: str, function: Any) -> str:
    """The call with its defaults, and without the annotations, which carry the settings' checks."""
    arguments: list[str] = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(a[0] == "*" for a in arguments):
            arguments.append("*")
        text = str(parameter.replace(annotation=parameter.empty, default=parameter.empty))
        if parameter.default is not parameter.empty:
            shown = getattr(parameter.default, "__name__", repr(parameter.default))
            text += f"={'...' if shown.startswith('<') else shown}"
        if text != "self":
            arguments.append(text)
    line = f"{name}({', '.join(arguments)})"
    if len(line) <= _WIDTH or name.startswith("."):
        return line
    return f"{name}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"


def _members(cls: type) -> list[str]:
    """The methods, properties and results. Those of a public base are left to its own entry."""
    bases = {name: base for name, base in public().items() if base in cls.__mro__[1:]}
    described, others = [], []
    for name in _offered(cls):
        owner = next(base for base in cls.__mro__ if name in _declared(base))
        inherited = any(issubclass(base, owner) for base in bases.values())
        if inherited or not owner.__module__.startswith("workbench"):
            continue
        member = vars(owner).get(name)
        if isinstance(member, classmethod | staticmethod):
            member = getattr(cls, name)
        is_property = isinstance(member, property | functools.cached_property)
        is_method = inspect.isroutine(member) and callable(member)
        term = f"`{_call(f'.{name}', member)}`" if is_method else f"`.{name}`"
        if (is_property or is_method) and member.__doc__:
            described.append(definition(term, docstring(_own_docstring(member))))
        elif is_property or is_method or (_is_only_returned(cls) and name in _fields(cls)):
            others.append(term)
    blocks = ["**Methods and attributes**", *described] if described else []
    if others:
        blocks.append(f"It {'also has' if described else 'has'} {', '.join(others)}.")
    if bases:
        blocks.append(f"For what it inherits, see {' and '.join(map(link, bases))}.")
    return blocks


def _offered(cls: type) -> list[str]:
    """The attributes meant for users. An estimator's others serve the tuner or checks."""
    names = sorted(name for name in {*dir(cls), *_fields(cls)} if not name.startswith("_"))
    for base, verbs in _VERBS.items():
        if issubclass(cls, base):
            return [name for name in names if name in verbs]
    return [name for name in names if not _PLUMBING.fullmatch(name)]


def _fields(cls: type) -> list[str]:
    return [item.name for item in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []


def _declared(cls: type) -> set[str]:
    return {*vars(cls), *inspect.get_annotations(cls)}
