"""The process that embeds R.

`python -m workbench.r.worker REQUESTS LIFELINE SCRATCH PROJECT TAKEN` takes from the .Rprofile of
the folder PROJECT either the whole "profile" or only its "libraries".

It imports neither numpy nor the rest of the workbench. An array travels as the tuple
(kind, dimensions or None, column-major bytes).
"""

import os
import shutil
import signal
import sys
import threading
from importlib import resources
from multiprocessing.connection import Connection
from typing import Any

from rpy2 import rinterface
from rpy2.rinterface_lib import embedded

_VECTORS = {
    "d": rinterface.FloatSexpVector,
    "i": rinterface.IntSexpVector,
    "b": rinterface.BoolSexpVector,
}


def to_r(value: Any) -> Any:
    base = rinterface.baseenv
    if value is None:
        return rinterface.NULL
    if isinstance(value, str):
        return rinterface.StrSexpVector([value])
    if isinstance(value, dict):
        return base["names<-"](_list(value.values()), rinterface.StrSexpVector(list(value)))
    if isinstance(value, list):
        strings = value and all(isinstance(item, str) for item in value)
        return rinterface.StrSexpVector(value) if strings else _list(value)
    kind, shape, content = value
    view = memoryview(content).cast("d" if kind == "d" else "i")
    vector = _VECTORS[kind].from_memoryview(view) if len(view) else _VECTORS[kind]([])
    if shape is not None:
        vector.do_slot_assign("dim", rinterface.IntSexpVector(shape))
    return vector


def _list(items: Any) -> Any:
    return rinterface.ListSexpVector([to_r(item) for item in items])


def from_r(value: Any) -> Any:
    if value is rinterface.NULL or value.typeof == rinterface.RTYPES.NILSXP:
        return None
    if isinstance(value, rinterface.StrSexpVector):
        return [None if item is rinterface.NA_Character else str(item) for item in value]
    if isinstance(value, rinterface.ListSexpVector):
        items = [from_r(item) for item in value]
        names = from_r(rinterface.baseenv["names"](value))
        return items if names is None else dict(zip(names, items, strict=True))
    kind = next(kind for kind, vector in _VECTORS.items() if isinstance(value, vector))
    shape = tuple(value.do_slot("dim")) if "dim" in value.list_attrs() else None
    flat = value if shape is None else rinterface.baseenv["as.vector"](value)
    return kind, shape, flat.memoryview().tobytes() if len(flat) else b""


def _die_with_parent(lifeline: int, scratch: str) -> None:
    """The read returns only when the parent is gone, even while R is busy in Fortran."""
    os.read(lifeline, 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _evaluated(script: str) -> Any:
    base = rinterface.baseenv
    code = (resources.files("workbench.r_scripts") / script).read_text("utf-8")
    scope = base["new.env"](parent=base["as.environment"]("package:stats"))
    return base["eval"](rinterface.parse(code), scope)


def _start_r(project: str, *, with_profile: bool) -> None:
    flags = ["--quiet", "--no-save", "--no-restore"] + ["--no-init-file"] * (not with_profile)
    embedded.set_initoptions(("rworkbench", *flags))
    for name in ("R_PROFILE_USER", "R_DEFAULT_PACKAGES"):
        del os.environ[name]
        if users := os.environ.pop(f"HIDDEN_{name}"):
            os.environ[name] = users
    # This would copy the variables of an Rscript that ran the profile. `R CMD` has set them.
    rinterface._setrenvvars = lambda *_: None
    if with_profile:
        os.chdir(project)
    # R's own console, not rpy2's callbacks: then quit() and crashes end this process.
    rinterface.initr(interactive=False, _want_setcallbacks=False)
    # A profile may have changed the default packages.
    for package in ("methods", "utils", "grDevices", "graphics", "stats"):
        rinterface.baseenv["library"](package)
    if not with_profile:
        _evaluated("libraries.R")(project)


def serve(requests: int, lifeline: int, scratch: str, project: str, taken: str) -> None:
    for descriptor in (requests, lifeline):
        os.set_inheritable(descriptor, False)
    watchdog = threading.Thread(target=_die_with_parent, args=(lifeline, scratch), daemon=True)
    watchdog.start()
    _start_r(project, with_profile=taken == "profile")
    respond = _evaluated("bridge.R")
    connection = Connection(requests)
    try:
        connection.send("ready")
        while True:
            connection.send(from_r(respond(*map(to_r, connection.recv()))))
    except (EOFError, ConnectionError):
        watchdog.join()


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:])
