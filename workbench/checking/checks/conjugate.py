"""Comparing conjugate posteriors."""

import numpy as np

from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, checks_for
from workbench.checking.difference import Difference
from workbench.checking.rounding import condition, rounding_tolerance
from workbench.models.classical.conjugate import Jeffreys, NormalWishart, ZeroMeanWishart
from workbench.results.conjugate import ConjugateFit


@checks_for(Jeffreys, NormalWishart, ZeroMeanWishart)
class ConjugateCheck(Check[object, ConjugateFit]):
    def differences(self, ours: ConjugateFit, theirs: ConjugateFit) -> list[Difference]:
        found = {item.quantity: item for item in super().differences(ours, theirs)}
        others = theirs.quantities()
        if ours.mean is not None:
            size = np.maximum(np.abs(ours.mean), ours.data.scale)
            found["mean"] = Difference.between(
                "mean", ours.mean, others.get("mean", np.nan), CLOSED_FORM_TOLERANCE * size
            )
        if ours.log_evidence is not None:
            # It holds df / 2 times a log determinant, and may itself be near zero.
            allowed = ours.df * rounding_tolerance(condition(ours.scale))
            allowed = max(allowed, CLOSED_FORM_TOLERANCE * abs(ours.log_evidence))
            found["log_evidence"] = Difference.between(
                "log_evidence", ours.log_evidence, others.get("log_evidence", np.nan), allowed
            )
        return list(found.values())
