"""Why a value of the port differs, and which of its statements is at fault."""

import numpy as np

from workbench.scripts.diff.link import Link
from workbench.scripts.diff.mistakes import Case, Mistake, find_mistake
from workbench.scripts.diff.pairing import Pairing
from workbench.scripts.diff.parts import in_r
from workbench.scripts.diff.precision import diagnosed
from workbench.scripts.diff.trace import Event, Site, Trace, reach

_R_POSITIONS = {"which", "which.max", "which.min", "order", "match", "sample", "max.col"}


def counts_in(trace: Trace) -> frozenset[int]:
    """Every size and whole number of R's that could be a sample size."""
    found: set[int] = set()
    for event in trace.events:
        for _, entries in event.value.leaves() if event.value and event.run < 20 else ():
            found.update(entries.shape)
            if entries.size == 1 and np.isfinite(entries).all() and entries.item() % 1 == 0:
                found.add(int(entries.item()))
    return frozenset(count for count in found if count > 1)


def mistake_in(
    found: Link, pairing: Pairing, counts: frozenset[int], *, quick: bool = False
) -> Mistake | None:
    """Unless it is to be `quick`, a precision matrix is also diagnosed."""
    event, other = found.ours, found.theirs
    sources = [*event.parents, *other.parents]
    inputs = tuple(a for source in sources if source.value for _, a in source.value.leaves())
    calls = event.site.calls.union(
        other.site.calls & _R_POSITIONS,
        ["="],
        *(e.site.calls for e in pairing.unverified(event)[0]),
    )
    given, failing = pairing.r_lineage[other].given, found.failing[:4]
    cases = (
        Case(p.leaf.ours, p.leaf.theirs, p.accuracy, counts, inputs[:8], calls) for p in failing
    )
    mistake = next(filter(None, map(find_mistake, cases)), None)
    solved = any(e.site.solver for e in (event, *pairing.unverified(event)[0]))
    vague = mistake is None or mistake.id in ("penalized-diagonal", "factor", "divisor")
    if given is not None and (solved or mistake is None) and vague and not quick:
        rows = _rows(other, len(given.T))
        leaves = sorted((part.leaf for part in failing), key=lambda leaf: (leaf.theirs != 0).sum())
        mistake = diagnosed(leaves[0].ours, leaves[0].theirs, given, rows) or mistake
    return mistake or _other_value(found, pairing)


def _rows(event: Event, columns: int) -> int | None:
    tables = (e.value.entries for e in reach([event], "parents", lambda _: False)[0] if e.value)
    shapes = (table.shape for table in tables if table is not None and table.ndim == 2)
    return next((shape[0] for shape in shapes if shape[1] == columns != shape[0]), None)


def _other_value(found: Link, pairing: Pairing) -> Mistake | None:
    if found.ours not in pairing.matches:
        return None
    match = pairing.matches[found.ours][0]
    site, leaf = match.theirs.site, match.measured[0].leaf
    if leaf.theirs.size == 1 and leaf.theirs.item() % 1 == 0:
        return None
    evidence = f"Python's value is R's {in_r(site.name, leaf.r_route)} of line {site.line}."
    if site.name == found.theirs.site.name and site is not found.theirs.site:
        return Mistake(
            "missing-step", "a step that the port leaves out", evidence, "Port R's next step."
        )
    return Mistake("other-variable", "one value for another", evidence, "Check which one you took.")


def blamed(event: Event, mistake: Mistake | None, pairing: Pairing) -> tuple[Site, list[Site]]:
    """The statement at fault, and the others that no comparison has cleared."""
    cleared = {
        parent.site.id for known in pairing.matches if not known.patched for parent in known.parents
    } | {known.site.id for known in pairing.matches}
    sources = sorted(pairing.unverified(event)[0], key=lambda source: -source.index)
    doubted = {e.site.line: e.site for e in sources if e.site.id not in cleared and e.site.reads}
    line, results = (
        event.site,
        {site.scope: site for site in doubted.values() if site.role == "return"},
    )
    while line.helper in results:
        line = results.pop(line.helper)
    if mistake and mistake.id == "penalty":
        line = event.site
    for call in mistake.calls if mistake else ():
        if hits := [site for site in (line, event.site, *doubted.values()) if call in site.calls]:
            return hits[0], []
    others = {site.line: site for site in (event.site, *doubted.values()) if site.line != line.line}
    return line, [others[number] for number in sorted(others)]
