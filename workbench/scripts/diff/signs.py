"""How much each sign speaks for a value of the port's being meant as one of R's.

The weights are logarithms of odds. They were fitted together by logistic regression, as the manual
says under "How often the diff is right", so none should be moved to suit one pair of scripts.
"""

Signs = dict[str, float]

_BEFOREHAND = -3.3
_WEIGHTS = {
    # What the two are called
    "the same name": 4.5,
    "a word in common": 1.1,
    "the same part": 0.8,
    "the same part of two fits": 4.3,
    "another part of a fit": -3.3,
    # Their numbers. "Near" counts up to three times.
    "near": 1.1,
    "a usual mistake": 3.7,
    "numbers in common": 0.6,
    "tables of one shape": 1.2,
    "the other margin": 4.7,
    "another size": -1.1,
    "one number": -0.3,
    "one entry of R's": -4.1,
    "whole against fractional": -1.3,
    # Where they stand
    "only ended with by R": -1.4,
    "shown": 2.0,
    "from the same numbers": 0.7,
    "as many left over": 2.9,
    "in step": 2.3,
    "in the same table": 0.9,
    "one of many": -4.4,
    "known to R": -1.5,
    "perhaps known to R": -2.1,
    # Where the port has R's numbers too
    "held": -2.6,
    "held among other numbers": -2.5,
    "shown by R more often": 1.6,
    "made from the holder": 1.1,
    "shown in its place": 1.7,
}


def weight_of(signs: Signs) -> float:
    """The logarithm of the odds that two values with these signs are meant as the same."""
    return _BEFOREHAND + sum(_WEIGHTS[sign] * amount for sign, amount in signs.items())
