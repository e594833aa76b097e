"""Comparing linear shrinkage estimates."""

import numpy as np

from workbench.checking.check import CLOSED_FORM_TOLERANCE, Check, checks_for
from workbench.checking.compare import YOURS
from workbench.checking.difference import Difference
from workbench.methods.shrinkage.linear import OAS, LedoitWolf, SchaferStrimmer
from workbench.methods.shrinkage.result import ShrinkageFit


@checks_for(LedoitWolf, OAS, SchaferStrimmer)
class LinearShrinkageCheck(Check[object, ShrinkageFit]):
    def differences(self, ours: ShrinkageFit, theirs: ShrinkageFit) -> list[Difference]:
        """A weight is a share of one, which sets its tolerance even where it is nearly zero."""
        others = theirs.quantities()
        # A matrix from elsewhere comes without its weights.
        bare = theirs.provenance.backend == YOURS
        return [
            (Difference.relative if name == "covariance" else Difference.between)(
                name, value, others.get(name, np.nan), CLOSED_FORM_TOLERANCE
            )
            for name, value in ours.quantities().items()
            if name in others or not bare
        ]
