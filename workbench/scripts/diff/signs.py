"""How much each sign speaks for a value of the port's being meant as one of R's.

The weights are logarithms of odds. They were fitted together by logistic regression, as the manual
says under "How often the diff is right", so none should be moved to suit one pair of scripts.
"""

Signs = dict[str, float]

_BEFOREHAND = -3.2
_WEIGHTS = {
    # What the two are called
    "the same name": 4.2,
    "a word in common": 1.3,
    "the same part": 0.9,
    "the same part of two fits": 4.5,
    "another part of a fit": -3.1,
    # Their numbers. "Near" counts up to three times.
    "near": 1.1,
    "a usual mistake": 3.6,
    "tables of one shape": 1.3,
    "the other margin": 4.2,
    "another size": -0.8,
    "one number": -0.3,
    "one entry of R's": -4.1,
    "whole against fractional": -1.3,
    # Where they stand
    "only ended with by R": -1.5,
    "shown": 1.8,
    "from the same numbers": 0.7,
    "as many left over": 2.9,
    "in step": 2.4,
    "in the same table": 0.9,
    "one of many": -4.5,
    "known to R": -1.4,
    "perhaps known to R": -2.0,
    # Where the port has R's numbers too
    "held": -2.3,
    "held among other numbers": -1.6,
    "shown by R more often": 1.3,
    "made from the holder": 0.8,
    "shown in its place": 1.6,
    # This one was not fitted. The port may not have reached its own version of the result.
    "the port stopped": -2.0,
}


def weight_of(signs: Signs) -> float:
    """The logarithm of the odds that two values with these signs are meant as the same."""
    return _BEFOREHAND + sum(_WEIGHTS[sign] * amount for sign, amount in signs.items())
