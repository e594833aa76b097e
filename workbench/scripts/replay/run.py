"""`replay`: capture a script's calls, and give each a verdict."""

import os
import tempfile
import warnings
from pathlib import Path

import numpy as np

from workbench.checking.check import Inconclusive
from workbench.checking.verdict import Verdict
from workbench.errors import ConvergenceError, InputError, RError, RUnavailableError, RWarning
from workbench.runtime.progress import track
from workbench.runtime.settings import require_number
from workbench.scripts.replay.capture import Place, capture, locate
from workbench.scripts.replay.document import Document, read_document
from workbench.scripts.replay.outcome import Replay, ReplayedCall
from workbench.scripts.replay.saved_call import SavedCall, read_call
from workbench.scripts.replay.translation import Equivalent, judge_call


def replay_script(
    script: str | os.PathLike[str], *, timeout: float | None = None, encoding: str = "utf-8"
) -> Replay:
    """Run an .R, .Rmd, .qmd or R .ipynb file unchanged, and check its calls against native ones.

    The script runs in its own folder with your rights: replay only scripts that you would run.
    `timeout` is the seconds that the whole script may take, by default those of one R call.
    """
    document = read_document(Path(script), encoding)
    if timeout is not None:
        require_number("timeout", timeout, above=0)
    versions: dict[str, str] = {}
    with tempfile.TemporaryDirectory(prefix="replay-") as folder:
        try:
            captured = capture(document, Path(folder), timeout)
        except RUnavailableError as error:
            return Replay(document.path, (), (Place(1), str(error)), (), {}, "")
        paths = track(captured.calls, "replay", len(captured.calls))
        calls = tuple(_replayed(document, path, versions) for path in paths)
    return Replay(document.path, calls, captured.stop, captured.notes, versions, captured.console)


def _replayed(document: Document, path: Path, versions: dict[str, str]) -> ReplayedCall:
    call = read_call(path)
    versions |= call.versions
    place = locate(document, call.position, call.name)
    if call.failure is not None:
        return ReplayedCall(call.function, place, Verdict.UNCHECKED, call.failure)
    return _judged(call, place)


def _judged(call: SavedCall, place: Place) -> ReplayedCall:
    python = Equivalent()
    try:
        with warnings.catch_warnings():
            # Repeats of the call would only repeat its warnings.
            warnings.simplefilter("ignore", RWarning)
            found = judge_call(call, python)
    except ConvergenceError as error:
        return ReplayedCall(
            call.function, place, Verdict.DISAGREE, f"The native solver failed: {error}"
        )
    except (InputError, RError) as error:
        return ReplayedCall(call.function, place, Verdict.UNCHECKED, f"Not repeated: {error}")
    except Inconclusive as error:
        return ReplayedCall(
            call.function, place, Verdict.UNCHECKED, str(error), python.code, python.arrays
        )
    except Exception as error:
        # R accepts more oddities than a translator foresees, and one must not lose the other calls.
        reason = f"Replay could not read this call: {type(error).__name__}: {error}"
        return ReplayedCall(call.function, place, Verdict.UNCHECKED, reason)
    gaps = [difference.largest for difference in found.differences]
    largest = float(np.max(gaps)) if gaps else None
    reason = " ".join([found.reason, *found.notes])
    defects = found.cause.defects if found.cause else ()
    return ReplayedCall(
        call.function, place, found.verdict, reason, python.code, python.arrays, largest, defects
    )
