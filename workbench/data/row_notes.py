"""What was done to a table of observations that its user should know."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from workbench.data.information import common_information
from workbench.data.tables import listed

if TYPE_CHECKING:
    from workbench.data.observations import Observations

_LATENT = {
    "kendall": "sin(pi tau / 2), from Kendall's tau",
    "spearman": "2 sin(pi rho / 6), from Spearman's rho",
    "polychoric": "polychoric",
    "auto": "polychoric, polyserial or Pearson's, for two, one or no ordinal columns",
}


def notes_on(data: "Observations") -> Iterator[str]:
    if data.dropped_rows:
        yield f"Rows left out for missing values: {data.dropped_rows}."
    if data.adjustment:
        yield f"From each column were removed {data.adjustment.removed}."
    if data.transform is not None:
        yield f"Each column was replaced by its normal scores ({data.transform})."
    if data.is_latent:
        how = _LATENT[data.correlation_kind]
        yield f"The correlations are those of latent standard normal variables: {how}."
    if data.correlation_kind == "auto":
        yield f"The ordinal columns are {listed(np.array(data.names)[data.ordinal])}."
    if data.uses_em:
        yield f"Missing cells allowed for by Gaussian EM: {np.isnan(data.raw).sum():,}."
    if data.effective_n != data.n:
        yield _on_the_sample_size(data)


def _on_the_sample_size(data: "Observations") -> str:
    if data.sample_size is not None:
        return f"Criteria, tests and posteriors take the sample size to be {data.effective_n:,}."
    note = (
        f"These correlations are as precise as Pearson's from {data.effective_n:,} complete "
        f"rows, so criteria, tests and posteriors use that sample size in place of {data.n:,}."
    )
    if data.adjustment and data.adjustment.within:
        note += (
            " That assumes that one row does not predict the next within a level; where it "
            "does, use the intervals of wb.Bootstrap()."
        )
    if data.has_plain_rows:
        return note
    own = np.diag(information := data.pair_information())
    if own.min() < np.median(own) / 3:
        rest = np.delete(np.delete(information, own.argmin(), 0), own.argmin(), 1)
        note += (
            f" Column {data.names[own.argmin()]!r} lowers it the most, which hides edges among "
            f"the others: drop it, and they are worth {common_information(rest):,.0f} rows."
        )
    return note
