"""`diff_scripts`: an R script against its Python port."""

import contextlib
import difflib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from workbench.checking.verdict import Verdict
from workbench.errors import InputError, RecordError, RError, RUnavailableError
from workbench.r.records import kept_in
from workbench.r.session import time_limit
from workbench.runtime.settings import require_number
from workbench.runtime.versions import untried
from workbench.scripts.diff.outcome import Script, ScriptDiff
from workbench.scripts.diff.pairing import Variable
from workbench.scripts.diff.port import Port, read_port, run_port
from workbench.scripts.diff.r_side import RRun, run_r_side
from workbench.scripts.diff.search import Search
from workbench.scripts.diff.trace import Stop, Trace
from workbench.scripts.diff.verdicts import Verdicts, place_in
from workbench.scripts.replay.capture import Place
from workbench.scripts.replay.document import Chunk, Document, read_document


def diff_scripts(
    r_script: str | os.PathLike[str],
    python_script: str | os.PathLike[str],
    *,
    pairs: Mapping[str, str] | None = None,
    record: str | os.PathLike[str] | None = None,
    renew: bool = False,
    timeout: float | None = None,
    encoding: str = "utf-8",
) -> ScriptDiff:
    """Run an R script and its Python port unchanged, and compare the numbers that they assign.

    Each runs in its own folder with your rights, and the port runs again after each departure.
    `pairs` maps R's names to the port's, where neither names nor values pair them. `record` keeps
    R's side for machines without R; it is written if it is absent, or anew with `renew`.
    `timeout` is the seconds that one run of either script may take.
    """
    document, port = (
        read_document(Path(r_script), encoding),
        read_port(Path(python_script), encoding),
    )
    seconds = time_limit() if timeout is None else require_number("timeout", timeout, above=0)
    if renew and record is None:
        raise InputError("there is no record to renew; name its file with record= or --record")
    keeping = kept_in(Path(record), document.path.name, renew=renew) if record else None
    try:
        with keeping or contextlib.nullcontext():
            r = run_r_side(document, seconds)
    except RecordError as error:
        hint = " (--renew, or renew=True)" * (record is not None and "stale" in str(error))
        raise RecordError(f"{error}{hint}") from None
    except RError as error:
        script = Script(document.path, document.chunks, stop=(None, str(error)))
        note = f"The R script could not be run: {error}"
        lacking = str(error) * isinstance(error, RUnavailableError)
        return ScriptDiff(
            script, Script(port.path, port.chunks), (), (), (note,), {}, lacking=lacking
        )
    first = run_port(port, {}, seconds)
    requested = {
        _variable(first.trace, name, port.path): _variable(r.trace, r_name, document.path)
        for r_name, name in (pairs or {}).items()
    }
    search = Search(r, port, first, requested, seconds)
    search.finish()
    return _outcome(document, port, r, search)


def _variable(trace: Trace, name: str, path: Path) -> Variable:
    if found := sorted(variable for variable in trace.variables if variable[1] == name):
        return found[0]
    if trace.stop:
        raise InputError(f"{path} stopped before it assigned {name!r}: {trace.stop.reason}")
    near = difflib.get_close_matches(name, [known for _, known in trace.variables], 1)
    hint = f"; did you mean {near[0]!r}?" if near else ""
    raise InputError(f"{path} assigns no numeric variable {name!r}{hint}")


def _outcome(document: Document, port: Port, r: RRun, search: Search) -> ScriptDiff:
    verdicts = Verdicts(search, document.chunks, port.chunks)
    stop = search.first_run.trace.stop or search.state.run.trace.stop
    sides = [
        Script(
            source.path,
            source.chunks,
            printed,
            verdicts.unpaired(in_port=own),
            _stopped(source.chunks, end),
        )
        for source, printed, own, end in (
            (document, r.printed, False, r.trace.stop),
            (port, search.first_run.printed[:20_000], True, stop),
        )
    ]
    found = list(_limits(sides[0], sides[1], search, verdicts, stop))
    limits = tuple(verdict for verdict, _ in found if verdict)
    notes = (*(note for _, note in found), *untried(r.versions))
    return ScriptDiff(sides[0], sides[1], verdicts.variables, limits, notes, r.versions, r.recorded)


def _stopped(chunks: list[Chunk], stop: Stop | None) -> tuple[Place | None, str] | None:
    if stop is None:
        return None
    return (place_in(chunks, stop.line, stop.cell) if stop.line else None, stop.reason)


def _limits(
    r: Script, port: Script, search: Search, verdicts: Verdicts, stop: Stop | None
) -> Iterator[tuple[Verdict | None, str]]:
    """What the reader must know about the run as a whole, and any verdict that follows from it."""
    for name, script in (("The R script", r), ("The port", port)):
        if script.stop:
            own = script is port and stop is search.first_run.trace.stop
            failed = own and stop is not None and not stop.lacking and stop.line is not None
            where = f" at {script.stop[0]}" if script.stop[0] else ""
            given = ", once it was given R's values" * (script is port and not own)
            verdict = Verdict.DISAGREE if failed and not r.stop else Verdict.UNCHECKED
            yield verdict, f"{name} stopped{where}{given}: {script.stop[1]}"
    advice = "Give the variables the same names, or pair them with --pair R_NAME=PYTHON_NAME."
    left = r.unpaired or any(not found.counts for found in verdicts.variables)
    if not any(found.counts for found in verdicts.variables):
        yield Verdict.UNCHECKED, "No variable was compared." + f" {advice}" * bool(r.unpaired)
    elif verdicts.only_constants and left:
        yield (
            Verdict.UNCHECKED,
            "Only constants and sizes were compared." + f" {advice}" * bool(r.unpaired),
        )
    elif r.unpaired and port.unpaired:
        yield (
            None,
            "The verdict does not cover the variables that were left unpaired.",
        )
    if any(departure.status == "mistake" for departure in search.departures) and search.runs > 1:
        yield (
            None,
            "The port went on from R's value after each departure, so that none is a consequence.",
        )
    if names := ", ".join(dict.fromkeys(found.ours.site.name for found in search.steadied)):
        yield (
            None,
            (
                f"The port went on from R's {names}, which it matches, because a later value turns "
                "on a solver's last digits or on a sign that is a convention."
            ),
        )
