import pickle

import numpy as np
import pytest

import workbench as wb

pytestmark = pytest.mark.needs_r

DRAWS = {
    "runif(700, -1, c(2, 3))": lambda r: r.runif(700, -1, [2, 3]),
    "rnorm(700, 1:3, c(2, 0))": lambda r: r.rnorm(700, [1, 2, 3], [2, 0]),
    "sample(1)": lambda r: r.sample(1),
    "sample(256)": lambda r: r.sample(256),
    "sample(65536, 40)": lambda r: r.sample(65536, 40),
    "sample(2e7, 40)": lambda r: r.sample(20_000_000, 40),
    "sample(7, 50, TRUE)": lambda r: r.sample(7, 50, replace=True),
    "sample(c(4, 8, 15, 16), 3)": lambda r: r.sample([4, 8, 15, 16], 3),
    "sample(9, 5, prob = c(1, 3, 1, 2, 3, 1, 0, 2, 1))": lambda r: r.sample(
        9, 5, prob=[1, 3, 1, 2, 3, 1, 0, 2, 1]
    ),
    "sample(6, 90, TRUE, c(2, 1, 2, 1, 1, 5))": lambda r: r.sample(6, 90, True, [2, 1, 2, 1, 1, 5]),
}


@pytest.mark.parametrize("seed", [0, 1, -5, 2**31 - 1])
@pytest.mark.parametrize("code", DRAWS)
def test_draws_and_the_state_after_them_equal_rs(code, seed):
    theirs, state = wb.run_r(f"set.seed(seed); list({code}, .Random.seed)", seed=seed)
    stream = wb.RRandom(seed)

    np.testing.assert_allclose(DRAWS[code](stream), theirs, rtol=1e-14, atol=1e-14)
    np.testing.assert_array_equal(stream.state, state)


def test_a_saved_state_continues_rs_stream_also_after_pickling():
    state, theirs = wb.run_r("set.seed(3); rexp(1000); list(.Random.seed, rnorm(5))")

    stream = pickle.loads(pickle.dumps(wb.RRandom.from_state(state)))

    np.testing.assert_allclose(stream.rnorm(5), theirs, rtol=1e-14)


def test_another_generator_is_refused():
    state = wb.run_r("RNGkind(, 'Box-Muller'); s <- .Random.seed; RNGkind(, 'default'); s")

    with pytest.raises(wb.InputError, match="default RNGkind"):
        wb.RRandom.from_state(state)
