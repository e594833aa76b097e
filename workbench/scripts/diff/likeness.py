"""Variables that have other names and other values, but stand in the same place."""

from collections.abc import Iterator

from workbench.scripts.diff.explanation import mistake_in
from workbench.scripts.diff.pairing import Pairing, Suspect
from workbench.scripts.diff.parts import distance
from workbench.scripts.diff.trace import Event, reach

# Unrelated values are seldom this near, and single numbers more often than arrays.
_NEAR, _NEAR_FOR_ONE = 0.25, 0.025
# Under another name these are more likely meant than mistaken.
_MEANT = ("cholesky", "from-zero", "order", "columns")


def sources_of(pairing: Pairing, event: Event) -> set[Event]:
    """The values of R's, known to both scripts, from which a value of the port's is made."""
    known = pairing.unverified(event)[1]
    return {pairing.given.get(e) or pairing.matches[e][0].theirs for e in known}


def r_sources_of(pairing: Pairing, event: Event) -> set[Event]:
    passed, reached = reach([event], "parents", pairing.shared.__contains__)
    return set(reached) | {
        p for e in reached for p in e.parents if p in pairing.shared and not passed
    }


def lookalikes(
    pairing: Pairing, event: Event, counts: frozenset[int]
) -> Iterator[tuple[Suspect, bool]]:
    """R's unpaired statements that may answer to this one, likeliest first.

    Each comes with whether the values themselves show it: a confirmed cause, or nearness.
    """
    runs = [run for run in pairing.ours.runs[event.site.id] if run.value]
    named = {r_variable for _, r_variable, _, firm in pairing.pairs if firm}
    sources, ranked = sources_of(pairing, event), []
    for all_runs in pairing.theirs.runs.values():
        r_runs = [run for run in all_runs if run.value]
        if len(r_runs) != len(runs) or (other := r_runs[runs.index(event)]).variable in named:
            continue
        whole = other.value is not None and not other.value.parts
        if (whole and other in pairing.shared) or pairing.r_lineage[other].timed:
            continue
        r_sources = r_sources_of(pairing, other)
        if not (sources & r_sources or sources == r_sources):
            continue
        found = pairing.link(event, other)
        if not found.failing or (leaf := found.failing[0].leaf).ours.size != leaf.theirs.size:
            continue
        gap, mistake = (
            distance(leaf.ours, leaf.theirs),
            mistake_in(found, pairing, counts, quick=True),
        )
        near = gap < (_NEAR if leaf.ours.size > 1 else _NEAR_FOR_ONE)
        chance = mistake and leaf.ours.size == 1 and leaf.ours.item() % 1 == 0
        caused = mistake is not None and mistake.id not in _MEANT and not chance
        if gap < float("inf") or mistake:
            links = tuple(map(pairing.link, runs, r_runs))
            shown = bool(sources) and (caused or (near and mistake is None))
            rank = mistake is None, not near, not whole, len(sources ^ r_sources), gap
            ranked.append((rank, Suspect(links, "likeness", firm=False), shown))
    yield from (item[1:] for item in sorted(ranked, key=lambda item: item[0]))
