"""A simulation study: what is asked, and running it."""

import contextlib
import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from workbench.core.estimator import Estimator
from workbench.core.result import NATIVE
from workbench.core.specification import resolve_seed
from workbench.errors import InputError, WorkbenchWarning
from workbench.methods.designs.base import Design
from workbench.runtime.memory import require_memory
from workbench.runtime.public import Public
from workbench.runtime.replicates import run_unordered
from workbench.runtime.settings import require_count, require_flag
from workbench.studies.checkpoint import Checkpoint
from workbench.studies.metrics import standard_metrics
from workbench.studies.replicate import Entrant, Plan, Replicate, Task
from workbench.studies.result import StudyResult
from workbench.studies.resuming import require_reproducible

_DOUBLES_PER_FIT = 250


@dataclass(frozen=True, eq=False)
class Study(Public):
    """Fit every estimator, on every backend that it has, to the same samples of every design.

    A sample depends only on the seed, its design's label, n and its replicate's number.

    Parameters
    ----------
    designs : Design, function, list or dict
        One design, a list of them, or a dict by label. A design is a `wb.Design`, or a function
        `(n, seed)` that returns `(data, truth)`.
    estimators : Estimator, function, list or dict
        The estimators, given likewise. A function takes the data, and gets `seed` and `backend` if
        it has parameters of those names.
    n : int or sequence of int
        The sample sizes.
    replicates : int
        The number of samples of each size from each design.
    backends : str or sequence of str
        The backends to fit on. Each estimator is fitted on those of them that it has.
    metrics : function, list or dict
        Functions `(fit, truth)` that each return a number, or a dict of them.
    seed : int
        The seed from which every sample's own is derived.
    """

    designs: Any
    estimators: Any
    _: KW_ONLY
    n: int | Iterable[int]
    replicates: int = 100
    backends: str | Iterable[str] = NATIVE
    metrics: Any = standard_metrics
    seed: int = 0

    def __post_init__(self) -> None:
        sizes = self._sizes()
        backends = [self.backends] if isinstance(self.backends, str) else self.backends
        self.__dict__.update(
            designs=_labelled(self.designs, "design"),
            estimators=_labelled(self.estimators, "estimator"),
            metrics=_labelled(self.metrics, "metric"),
            n=tuple(sizes),
            backends=tuple(dict.fromkeys(backends)),
            replicates=require_count("replicates", self.replicates),
            seed=resolve_seed(self.seed),
        )
        if not self.n:
            raise InputError("a study needs at least one n")
        fits = len(self._plan().entrants) * len(self.designs) * len(sizes) * self.replicates
        require_memory(_DOUBLES_PER_FIT * fits, f"a study of {fits:,} fits")

    def run(
        self, checkpoint: str | os.PathLike[str] | None = None, *, retry_failed: bool = False
    ) -> StudyResult:
        """Run on this machine's threads, or within `with wb.workers(...)` on other processes.

        With a `checkpoint` file, each replicate is stored as it finishes. A later run recomputes
        a few of them, to be sure that the study is still the same, and takes the rest from the
        file. `retry_failed` also runs again those that hold a failure.
        """
        require_flag("retry_failed", retry_failed)
        plan, description = self._plan(), self._description()
        tasks = [
            Task(design, size, number)
            for number in range(self.replicates)
            for design in self.designs
            for size in description["n"]
        ]
        with contextlib.ExitStack() as stack:
            done: dict[Task, Replicate] = {}
            store = None
            if checkpoint is not None:
                path = Path(checkpoint).expanduser()
                store = stack.enter_context(Checkpoint(path, description))
                require_reproducible(plan, store.replicates.values(), path)
                stored = store.replicates.items()
                done = {task: item for task, item in stored if not (retry_failed and item.failed)}
            pending = [task for task in tasks if task not in done]
            for replicate in run_unordered(plan.run, pending, "study"):
                if store is not None:
                    store.add(replicate)
                done[replicate.task] = replicate
        result = StudyResult.of([done[task] for task in tasks], description)
        for note in result.failure_notes():
            warnings.warn(note, WorkbenchWarning, stacklevel=2)
        return result

    def sample(self, design: str, n: int, replicate: int) -> tuple[Any, Any]:
        """The data and the truth of one replicate, to look into it."""
        if design not in self.designs:
            raise InputError(f"there is no design {design!r}; there are {list(self.designs)}")
        return self._plan().sample(Task(design, n, replicate))

    def _plan(self) -> Plan:
        samplers = {label: _sampler(label, design) for label, design in self.designs.items()}
        for label, metric in self.metrics.items():
            _require_call(metric, f"metric {label!r} must be a function (fit, truth)", 0, 0)
        entrants = [
            entrant
            for label, estimator in self.estimators.items()
            for entrant in _entrants(label, estimator, tuple(self.backends))
        ]
        if unused := set(self.backends) - {entrant.backend for entrant in entrants}:
            raise InputError(f"none of the estimators has the backend {min(unused)!r}")
        return Plan(samplers, tuple(entrants), self.metrics, self.seed)

    def _description(self) -> dict[str, Any]:
        """All that decides a replicate, which the number of replicates does not."""
        parts = {"designs": self.designs, "estimators": self.estimators, "metrics": self.metrics}
        described = {
            kind: {
                label: repr(item) if isinstance(item, Estimator | Design) else ""
                for label, item in items.items()
            }
            for kind, items in parts.items()
        }
        return {**described, "n": self._sizes(), "backends": list(self.backends), "seed": self.seed}

    def _sizes(self) -> list[int]:
        sizes = self.n if isinstance(self.n, Iterable) else [self.n]
        return list(dict.fromkeys(require_count("n", size) for size in sizes))


def _labelled(items: Any, kind: str) -> dict[str, Any]:
    if isinstance(items, Mapping):
        pairs = [(str(label), item) for label, item in items.items()]
    else:
        listed = items if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        pairs = [(_label(item), item) for item in listed]
    if not pairs:
        raise InputError(f"a study needs at least one {kind}")
    if len(labelled := dict(pairs)) < len(pairs):
        raise InputError(f"two {kind}s have the same label; pass a dict that labels each")
    for label, item in pairs:
        if isinstance(item, type):
            raise InputError(f"{kind} {label!r} is a class; call it, as in {item.__name__}(...)")
    return labelled


def _label(item: Any) -> str:
    """Never holds a memory address, since samples and checkpoints depend on it."""
    function = getattr(item, "func", item)
    name = getattr(function, "__name__", None) or repr(function)
    return type(function).__name__ if " at 0x" in name else name


def _sampler(label: str, design: Any) -> Callable[..., Any]:
    sampler: Callable[..., Any] = getattr(design, "sample", design)
    problem = f"design {label!r} must be a wb.Design or a function (n, seed)"
    _require_call(sampler, problem, 0, seed=0)
    return sampler


def _entrants(label: str, estimator: Any, backends: tuple[str, ...]) -> list[Entrant]:
    fit = estimator.fit if isinstance(estimator, Estimator) else estimator
    problem = f"estimator {label!r} must be a specification or a function of the data"
    if not callable(fit):
        raise InputError(problem)
    parameters = _parameters(fit)
    keywords = tuple(name for name in ("seed", "backend") if name in parameters)
    _require_call(fit, problem, 0, **dict.fromkeys(keywords))
    validated = isinstance(estimator, Estimator)
    own = estimator.backends() if validated else backends if "backend" in keywords else (NATIVE,)
    if not set(own) & set(backends):
        raise InputError(f"estimator {label!r} has none of these backends; it has {', '.join(own)}")
    return [Entrant(label, name, fit, keywords, validated) for name in backends if name in own]


def _parameters(function: Callable[..., Any]) -> Mapping[str, object]:
    try:
        return inspect.signature(function).parameters
    except ValueError:
        return {}


def _require_call(function: Any, problem: str, /, *arguments: object, **keywords: object) -> None:
    try:
        # Some built-in functions do not say what they take.
        with contextlib.suppress(ValueError):
            inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        raise InputError(problem) from None
