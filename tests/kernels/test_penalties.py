from typing import get_args

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid

from workbench.errors import InputError
from workbench.kernels.penalties import Shape, penalty_slope
from workbench.methods.penalized.shaped import checked_concavity, concavity_in_use
from workbench.referee import penalties as referee


@pytest.mark.parametrize("penalty", [0.0, 0.4])
@pytest.mark.parametrize("shape", get_args(Shape))
def test_values_and_slopes_match_the_definitions_and_each_other(shape, penalty):
    t = np.linspace(0, 3, 3001)
    settings = shape, penalty, concavity_in_use(shape, None), np.full(t.shape, -0.7)
    value, slope = referee.value(t, *settings), penalty_slope(-t, *settings)

    np.testing.assert_allclose(slope, referee.slope(t, *settings), atol=1e-14)
    np.testing.assert_allclose(value, cumulative_trapezoid(slope, t, initial=0), atol=1e-6)


def test_a_zero_pilot_holds_its_entry_at_zero():
    question = np.array([0.0, 1.0]), "adaptive", 0.1, None, np.zeros(2)
    assert referee.value(*question).tolist() == [0, np.inf]
    assert np.isinf(penalty_slope(*question)).all()


@pytest.mark.parametrize(
    ("shape", "concavity", "message"),
    [("scad", 2, "> 2"), ("mcp", 1, "> 1"), ("lasso", 3, "belongs")],
)
def test_bad_shapes_are_refused(shape, concavity, message):
    with pytest.raises(InputError, match=message):
        checked_concavity(shape, concavity)
