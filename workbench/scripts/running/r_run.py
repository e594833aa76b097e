"""Running an R script, and turning what observe.R noted into a `Run`."""

import re
import time
from pathlib import Path
from typing import Any

import numpy as np

from workbench.checking.values.tree import FITTED, OPTIONAL, Key, Value, value_of
from workbench.errors import RCallError, RUnavailableError
from workbench.r.objects import RList, from_r_object
from workbench.r.records import file_hashes
from workbench.runtime.progress import progress_bar
from workbench.scripts.running.folder import Workplace, home_of
from workbench.scripts.running.r_log import entries_of
from workbench.scripts.running.r_process import RProcess
from workbench.scripts.running.run import DIGEST, LIMITS, LOADED, Panel, Run, Statement, Step, Stop
from workbench.scripts.running.text import known_numbers_in, numbers_in_file, numbers_in_text
from workbench.scripts.source import Document

_NO_PACKAGE = re.compile(r"there is no package called")
_MOST_PRINTED = 100_000


def run_r_script(
    document: Document,
    workplace: Workplace,
    timeout: float,
    *,
    deep: bool = False,
    pictures: int = 0,
    program: Path | None = None,
    seed: int = 0,
) -> Run:
    """With `deep`, the statements inside the script's functions are followed too.

    A script that sets no seed starts from `seed`, so that a second run draws what the first did.
    """
    started = time.monotonic()
    given = {"given_limits": LIMITS, "deep": deep, "pictures": pictures, "first_seed": seed}
    function = "running/observe::observe_script"
    process = RProcess(document, workplace, function, given, timeout, program=program)
    with process, progress_bar(f"running {document.path.name}", 0) as bar:
        while process.running:
            process.wait(0.5)
            bar.set_postfix_str(f"at {process.reached}", refresh=False)
            bar.update(0)
        if isinstance(process.error, RUnavailableError):
            raise process.error
        run = _collected(process)
    if stop := process.stop:
        if _NO_PACKAGE.search(stop[1]):
            raise RUnavailableError(f"{stop[1]}, which {stop[0]} of the R script needs")
        run.stop = Stop(*stop, failed=isinstance(process.error, RCallError))
    run.written, run.seconds = workplace.written(document.path), time.monotonic() - started
    return run


def _collected(process: RProcess) -> Run:
    log, console = process.folder / "log", (process.folder / "console").read_bytes()
    entries = list(entries_of(log.read_bytes())) if log.exists() else []
    document = process.document
    statements = {
        found.id: found for found in (_statement(document, e) for e in entries if "statement" in e)
    }
    literals = {text for statement in statements.values() for text in statement.texts}
    steps, files, panels = [], {}, _panels(entries)
    for entry in (entry for entry in entries if "step" in entry):
        statement, (how,), (name,) = statements[int(entry["step"][0])], entry["how"], entry["name"]
        value = _value(from_r_object(entry["value"]))
        if "text" in entry or "span" in entry:
            start, end = map(int, entry.get("span", (0, 0)))
            text = (
                entry["text"][0] if "text" in entry else console[start:end].decode(errors="replace")
            )
            hints = [hint for hint in entry.get("hints") or () if isinstance(hint, np.ndarray)]
            value = numbers_in_text(text, literals, hints, whole="text" in entry)
            # Beside fractions an object's counts are incidental, but they may be all that it says.
            value = value or known_numbers_in(text, hints)
            name = text if "text" in entry else ""
        scope = statement.scope if how == "assigned" else ""
        traits = frozenset(entry["traits"] or ())
        panel = panels.get(int(entry["on"][0])) if "on" in entry else None
        if how == "plotted" and name in ("line", "labels"):
            # Without a scale, as in a tree, lines and labels only say where things go.
            name = "shapes" if panel and not panel.scale else name.replace("labels", "points")
        steps.append(step := Step(statement, how, name, value, traits, scope, panel))
        if how == "written":
            files[name] = step
    for path, step in files.items():
        step.name, step.value = Path(path).name, numbers_in_file(Path(path))
    _note_loaded(steps, process.read)
    run = Run(steps, printed=process.console[:_MOST_PRINTED], notes=process.notes)
    run.read = file_hashes(map(Path, process.read), home_of(document.path))
    run.versions = dict(process.answer.versions) if process.answer else {}
    for entry in entries:
        if "picture" in entry and entry["content"] is not None:
            place = statements[int(entry["picture"][0])].place
            run.pictures.append((place, entry["content"].astype(np.uint8).tobytes()))
        if "cut" in entry:
            run.cut = next(step.place for step in reversed(steps) if step.is_shown)
        if "versions" in entry:
            run.versions |= {name: version for name, (version,) in dict(entry["versions"]).items()}
            homes = dict(entry["homes"] or {}).items()
            run.homes = {name.rpartition(":")[2]: package for name, (package,) in homes}
        run.has_functions |= "hidden" in entry
    return run


def _panels(entries: list[dict[str, Any]]) -> dict[int, Panel]:
    scaled = {int(entry["axis"][0]) for entry in entries if "axis" in entry}
    windows = {int(entry["panel"][0]): entry["window"] for entry in entries if "panel" in entry}
    return {
        number: Panel(number, () if window is None else tuple(window.tolist()), number in scaled)
        for number, window in windows.items()
    }


def _note_loaded(steps: list[Step], files: tuple[str, ...]) -> None:
    """A statement that opened a file has only read it, if each of its numbers is in a file."""
    opening = [(step, step.value) for step in steps if "opened" in step.traits and step.value]
    contents = filter(None, map(numbers_in_file, map(Path, files))) if opening else ()
    known = [leaf.array.ravel() for content in contents for _, leaf in content.leaves()]
    for step, value in opening if known else ():
        if all(np.isin(leaf.array, np.concatenate(known)).all() for _, leaf in value.leaves()):
            step.traits |= {LOADED}


def _statement(document: Document, entry: dict[str, Any]) -> Statement:
    first, last = map(int, entry["lines"])
    (scope,), names = entry["scope"], entry["reads"] or ()
    numbers = () if entry["numbers"] is None else entry["numbers"].astype(float).tolist()
    return Statement(
        int(entry["statement"][0]),
        document.place_in_r(entry["file"][0], first, last, entry["source"][0]),
        last,
        scope,
        frozenset((where, name) for name in names for where in {"", scope, *entry["scopes"]}),
        frozenset(name.rpartition(":")[2] for name in names),
        frozenset(numbers),
        tuple(text for text in entry["texts"] or () if text),
        bool(entry["inner"][0]),
    )


def _value(thing: Any) -> Value | None:
    classes = thing.classes if isinstance(thing, RList) else ()
    if "digest" in classes:
        entries = np.append(thing["size"], thing["sums"]).astype(float)
        return Value("numbers", entries, traits=frozenset([DIGEST]))
    if "reported" in classes:
        main, others = (_parts(thing[side]) for side in ("main", "others"))
        optional = {name: part.marked(OPTIONAL) for name, part in others.items()}
        return Value("list", parts=main | optional, traits=frozenset([FITTED]))
    if "data.frame" in classes:
        return Value("table", None, (thing.row_names,), _parts(thing))
    if isinstance(thing, dict | list):
        return Value("list", parts=_parts(thing))
    return None if thing is None else value_of(thing)


def _parts(things: Any) -> dict[Key, Value]:
    items = things.items() if isinstance(things, dict) else enumerate(things or ())
    return {key: value for key, thing in items if (value := _value(thing))}
