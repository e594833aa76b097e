"""The package's plain answer, where a default of the workbench's put another question to it."""

import dataclasses
import warnings
from typing import Any, cast

import numpy as np

from workbench.checking.account import departures, inner_fit, joined
from workbench.checking.comparison import Comparison
from workbench.checking.coverage import input_of
from workbench.core.answers import CHOICE
from workbench.core.estimator import Estimator, Fit
from workbench.core.result import OWN_SCRIPT
from workbench.core.sampling.sampler import Sampler
from workbench.core.tuning.information import EBIC
from workbench.core.tuning.rules import GridRule
from workbench.core.tuning.tunable import Tunable
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.errors import RecordError, RWarning, WorkbenchError

# A solver can run for very long on a matrix whose smallest eigenvalue is below this.
_SOLVABLE = 1e-3


def with_plain_answer(found: Comparison) -> Comparison:
    """Add what the package answers without the workbench's adaptations, if that is different.

    This never changes the verdict, so R may fail to answer, and a record need not hold the call.
    """
    ours, theirs = found.ours.fit, found.theirs.fit
    if ours is None or theirs is None or not found.verdict.passed or not _is_a_packages(theirs):
        return found
    data, of_data = _plain_input(input_of(ours))
    model, of_model = _plain_settings(ours)
    backend, network = theirs.provenance.backend, inner_fit(ours)
    of_search = _adapted_search(network) if backend in network.model.backends() else []
    if of_search:
        # What is worked out from a network departs wherever that network does.
        model = network.model
    if not (changes := [*of_data, *of_model, *of_search]):
        return found
    how = f"With {joined(changes)}"
    try:
        with warnings.catch_warnings(action="ignore", category=RWarning):
            plain = _asked(model, data, backend, theirs.provenance.seed)
    except WorkbenchError as error:
        why = "the record does not hold it." if isinstance(error, RecordError) else error
        note = f"{how}, {backend} may answer otherwise. That answer could not be had: {why}"
        return found.replaced(notes=(*found.notes, note))
    if departures(ours, theirs, plain).empty:
        return found
    note = (
        f"The verdict is on the question as the workbench adapted it. {how}, {backend} gives the "
        "plain answer above."
    )
    return found.replaced(plain=plain, notes=(*found.notes, note))


def _is_a_packages(fit: Fit) -> bool:
    """Whether a package has an answer of its own. Two runs of a sampler would differ by chance."""
    model, origin = fit.model, fit.provenance
    inner = getattr(model, "estimator", model)
    if origin.backend == OWN_SCRIPT or isinstance(inner, Sampler):
        return False
    chooses = any(what == CHOICE and who != OWN_SCRIPT for what, who, _ in origin.parts)
    return chooses or not (isinstance(inner, Tunable) and inner.searched)


def _plain_input(data: Data) -> tuple[Data, list[str]]:
    """The input with the rows as its sample size, and with no repair that R could do without."""
    if not isinstance(data, Observations) or data.has_plain_rows:
        return data, []
    plain, changes = data.like(data.given), []
    plain.sample_size = data.sample_size or "rows"
    if plain.effective_n != data.effective_n:
        changes.append(f'a sample size of all {data.n:,} rows (sample_size="rows")')
    repair = data.repair if data.eigenvalue_floor is None else None
    if repair is not None and np.linalg.eigvalsh(repair.original)[0] > _SOLVABLE:
        plain.eigenvalue_floor = _SOLVABLE
        changes.append(f"no repair (eigenvalue_floor={_SOLVABLE})")
    return plain, changes


def _plain_settings(ours: Fit) -> tuple[Estimator[Fit], list[str]]:
    """The estimator with those of its `textbook_settings` that make a difference on this input."""
    model, changes = ours.model, []
    for name in ours.model.textbook_settings:
        if not getattr(model, name):
            textbook = dataclasses.replace(ours.model, **cast(Any, {name: True}))
            native = textbook.fit(input_of(ours), seed=ours.provenance.seed)
            if not departures(ours, ours, native).empty:
                model = dataclasses.replace(model, **cast(Any, {name: True}))
                changes.append(f"the textbook test ({name}=True)")
    return model, changes


def _adapted_search(ours: Fit) -> list[str]:
    tuning, rule = getattr(ours, "tuning", None), getattr(ours.model, "tuning_rule", None)
    if tuning is None or not isinstance(rule, GridRule):
        return []
    changes = []
    if not tuning.has_grid:
        changes.append(f"{rule.criterion} in place of the chance level")
    if rule.grid is None and len(tuning.penalties) > rule.grid_size:
        changes.append("a grid that is not extended")
    if tuning.resumed_above is not None:
        changes.append("the first crossing of the threshold (first_crossing=True)")
    return changes


def _asked(model: Estimator[Fit], data: Data, backend: str, seed: int | None) -> Fit:
    """A package that searches by itself makes one search of one grid, and its choice stands."""
    if not (isinstance(model, Tunable) and isinstance(rule := model.tuning_rule, GridRule)):
        return model.fit(data, backend=backend, seed=seed)

    def searched() -> Fit:
        search = model.search(data, backend, seed or 0)
        fixed = rule.fixed_for(search) if isinstance(rule, EBIC) else {}
        search = search.fixing(fixed)
        tuning = search.model.package_curve(search, rule.grids_for(search)[0])
        assert tuning is not None
        return cast(Fit, model.chosen_fit(search, tuning.replaced(fixed=fixed)))

    return cast(Fit, model.answered(searched, backend, seed))
