"""Where both scripts drew their own random numbers, the port is given R's."""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Array
from workbench.scripts.diff.link import Link
from workbench.scripts.diff.pairing import Pairing, in_step
from workbench.scripts.diff.port import PortRun
from workbench.scripts.diff.trace import Event, reach
from workbench.scripts.diff.values import Route

_MULTIVARIATE = {
    "mvrnorm", "rmvnorm", "rmnorm", "huge.generator", "bdgraph.sim", "multivariate_normal",
    "multivariate_t", "%*%",
}  # fmt: skip


@dataclass(frozen=True, slots=True, eq=False)
class Handover:
    link: Link
    patch: dict[Route, Array]


def handovers(pairing: Pairing, run: PortRun) -> tuple[list[Handover], set[Event]]:
    """The values to hand over, and the port's values that rest on draws of its own regardless."""
    partners: dict[Event, Event] = {}
    for variable, r_variable, *_ in pairing.pairs:
        ours, theirs = pairing.ours.variables[variable], pairing.theirs.variables[r_variable]
        partners |= {e: r for e, r in in_step(ours, theirs) if e.last == r.last}
    named = {r_variable for _, r_variable, *_ in pairing.pairs}
    own_named = {variable for variable, *_ in pairing.pairs}
    shared, found = set(pairing.shared), []
    random: set[Event] = set()
    r_random = _resting_on_draws(pairing.theirs.events)
    spare = [
        e for e in pairing.theirs.events if e in r_random and e.value and e.variable not in named
    ]
    touched = _resting_on_draws(pairing.ours.events)

    def unshared(other: Event) -> bool:
        if other in shared or other.drew or other not in r_random:
            return other.drew and other not in shared
        return any(
            e.drew for e in reach([other], "parents", lambda e: e in shared or e not in r_random)[0]
        )

    for event in pairing.ours.events:
        if event in pairing.matches or event.patched:
            continue
        if not event.drew and not random.intersection(event.parents):
            continue
        other = partners.get(event)
        if event.value and event.value.entries is not None and event.variable not in own_named:
            form = _form(event, touched)
            other = next((e for e in spare if _form(e, r_random) == form and unshared(e)), None)
        if other and event.value and event not in pairing.given:
            if not unshared(other) and other not in shared:
                # Only the port drew, so its value is compared like any other.
                continue
            if patch := _patch(pairing.link(event, other), run):
                found.append(Handover(pairing.link(event, other), patch))
                shared.add(other)
                if other in spare:
                    spare.remove(other)
                if not event.value.parts:
                    continue
        random.add(event)
    return found, random


def _resting_on_draws(events: list[Event]) -> set[Event]:
    found: set[Event] = set()
    for event in events:
        if event.drew or found.intersection(event.parents):
            found.add(event)
    return found


def _form(event: Event, random: set[Event]) -> tuple[object, ...]:
    """Under other names, plain draws go with plain draws, and data with data."""
    entries = event.value.entries if event.value else None
    if entries is None:
        return ()
    made = any(parent in random and parent.value for parent in event.parents)
    whole = np.array_equal(entries, entries.round())
    return np.squeeze(entries).shape, whole, made or bool(event.site.calls & _MULTIVARIATE)


def _patch(found: Link, run: PortRun) -> dict[Route, Array]:
    patch = {}
    sampled = any(
        event.site.calls & {"sample", "sample.int", "createFolds"}
        for event in (found.theirs, *found.theirs.parents)
    )
    for leaf in (part.leaf for part in found.measured):
        ours, theirs = leaf.ours, leaf.theirs
        if ours.shape != theirs.shape:
            if ours.size != theirs.size:
                continue
            theirs = (
                theirs.T if ours.shape == theirs.T.shape else theirs.reshape(ours.shape, order="F")
            )
        positions = sampled and all(np.array_equal(side, side.round()) for side in (ours, theirs))
        from_zero = ours.min(initial=1) == 0 or run.is_position(found.ours.site)
        patch[leaf.route] = theirs - 1 if positions and from_zero and theirs.min() >= 1 else theirs
    return patch
