"""`reproduce`: each lab as a notebook in a kernel of its own, so that one cannot harm another."""

import json
import os
import platform
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, get_args

import pandas as pd
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from workbench import errors
from workbench.checking.outcome import Outcome
from workbench.checking.verdict import Verdict, worst
from workbench.core.summary import Summary
from workbench.errors import InputError
from workbench.r.installation import PROJECT_VARIABLE
from workbench.r.session import time_limit
from workbench.runtime.files import write_atomically
from workbench.runtime.public import Growing, Public
from workbench.runtime.settings import require_choice
from workbench.runtime.threads import thread_count, thread_map
from workbench.runtime.versions import untried
from workbench.scripts.labs.findings import MIME_TYPE, R_OUTPUT_TYPE, Finding, LabDiff
from workbench.scripts.labs.handout import show_r, tidy, without_paths
from workbench.scripts.labs.kernel import execute
from workbench.scripts.labs.lab import SETTINGS_VARIABLE
from workbench.scripts.labs.notebook import title_of, weave
from workbench.scripts.labs.sources import LabSource, built_in_labs, find_lab
from workbench.scripts.running.folder import Workplace
from workbench.scripts.source import Chunk, Document

# "either" is live R where it has what a lab needs, and the record otherwise.
Answers = Literal["either", "live", "recorded", "record"]

_FULL_SIZE_PATIENCE = 20


@dataclass(frozen=True)
class LabRun(Growing):
    source: LabSource
    title: str
    diff: LabDiff
    notebook: Any
    seconds: float
    written: Mapping[str, bytes] | None = None  # what the script and its twin wrote


@dataclass(frozen=True, slots=True)
class Reproduction(Outcome, Public):
    """The `labs` that `reproduce` ran. Its verdict is the worst of theirs."""

    labs: tuple[LabRun, ...]
    full: bool

    @property
    def verdict(self) -> Verdict:
        return worst(run.diff.verdict for run in self.labs)

    @property
    def versions(self) -> dict[str, str]:
        python = {
            name: metadata.version(name)
            for name in ("r-interop-workbench", "numpy", "scipy", "numba")
        }
        r = {name: version for run in self.labs for name, version in run.diff.versions.items()}
        return {"Python": platform.python_version(), **python, **r}

    def summary(self) -> Summary:
        rows = [
            (
                run.source.name,
                str(run.diff.verdict),
                len(run.diff.findings),
                run.diff.source,
                round(run.seconds),
            )
            for run in self.labs
        ]
        table = pd.DataFrame(rows, columns=["lab", "verdict", "checks", "against", "seconds"])
        failures = [
            f"{run.source.name}, {finding.name}: {finding.word}. {finding.detail}"
            for run in self.labs
            for finding in run.diff.findings
            if not finding.verdict.passed
        ] + untried(self.versions)
        return Summary(
            f"Verdict: {self.verdict}", {}, {"Labs": table}, failures, most_rows=len(rows)
        )

    def to_dict(self) -> dict[str, Any]:
        labs = [
            {**run.diff.to_dict(), "title": run.title, "seconds": run.seconds} for run in self.labs
        ]
        return {"verdict": self.verdict, "full": self.full, "versions": self.versions, "labs": labs}


def reproduce(
    labs: Iterable[str | Path] = (),
    *,
    full: bool = False,
    answers: Answers = "either",
    on_finish: Callable[[LabRun], object] = lambda run: None,
) -> Reproduction:
    """Run labs, by default all the built-in ones, and diff each against its R script."""
    require_choice("answers", answers, get_args(Answers))
    if full and answers in ("record", "recorded"):
        raise InputError("R's answers are recorded at the default size only")
    wanted = [labs] if isinstance(labs, str | Path) else labs
    sources = list(dict.fromkeys(find_lab(name) for name in wanted)) or built_in_labs()
    if len({source.name for source in sources}) < len(sources):
        raise InputError("two of the labs have the same name; run them apart")
    notebooks = [_woven(source, full) for source in sources]
    threads = max(1, thread_count() // len(sources))

    def run(task: tuple[LabSource, Any]) -> LabRun:
        finished = _run(*task, {"full": full, "answers": answers}, threads)
        on_finish(finished)
        return finished

    return Reproduction(tuple(thread_map(run, zip(sources, notebooks, strict=True))), full)


def _relative(path: Path) -> str:
    """A handout must not show where its author keeps their files."""
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name


def _woven(source: LabSource, full: bool) -> Any:
    name = source.name if source.built_in else _relative(source.r_script)
    settings = {"lab": name, "full": full} if full or not source.built_in else {}
    return weave(source.r_code, source.python_code, settings)


def _run(source: LabSource, notebook: Any, settings: dict[str, Any], threads: int) -> LabRun:
    started = time.perf_counter()
    patience = time_limit() * (_FULL_SIZE_PATIENCE if settings["full"] else 1)
    environment = {
        PROJECT_VARIABLE: str(Path.cwd()),
        **os.environ,
        **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "TQDM_DISABLE"), "1"),
        "WORKBENCH_THREADS": str(threads),
        "WORKBENCH_R_TIMEOUT": str(patience),
    }
    environment.pop("MPLBACKEND", None)
    own = [(source.r_script, source.r_code), (source.twin, source.python_code)]
    documents = [Document(path, [Chunk([code])]) for path, code in own if not source.built_in]
    with Workplace(documents) as workplace:
        scratch, script = workplace.scratch, workplace.copy_of(source.r_script)
        folder, lab = (scratch, source.name) if source.built_in else (script.parent, str(script))
        environment[SETTINGS_VARIABLE] = json.dumps({"lab": lab, **settings})
        try:
            # The extra minute lets a slow R script meet its own limit first.
            execute(notebook, scratch, folder, environment, round(patience) + 60)
            reported = _reported(notebook)
            diff = LabDiff.from_dict(reported[MIME_TYPE])
            show_r(notebook, reported.pop(R_OUTPUT_TYPE)["shown"])
        except CellExecutionError as error:
            kind = getattr(errors, error.ename, object)
            without_r = issubclass(kind, errors.RError | errors.RecordError)
            verdict = Verdict.UNCHECKED if without_r else Verdict.DISAGREE
            diff = _broken(source, verdict, without_paths(f"{error.ename}: {error.evalue}", folder))
        except CellTimeoutError:
            diff = _broken(source, Verdict.DISAGREE, "A cell of the twin ran past its time limit.")
        except DeadKernelError:
            diff = _broken(source, Verdict.DISAGREE, "The twin's Python process died.")
        written = {} if source.built_in else workplace.written(source.r_script)
    if record := written.pop(source.record.name, None):
        write_atomically({source.record: record})
    tidy(notebook, folder)
    title = title_of(source.r_code) or source.name
    return LabRun(source, title, diff, notebook, time.perf_counter() - started, written)


def _reported(notebook: Any) -> dict[str, Any]:
    bundles = (output.get("data", {}) for output in notebook.cells[-1].outputs)
    found: dict[str, Any] = next(bundle for bundle in bundles if MIME_TYPE in bundle)
    return found


def _broken(source: LabSource, verdict: Verdict, detail: str) -> LabDiff:
    return LabDiff(source.name, (Finding("quantity", "the run", verdict, detail),))
