"""TableLog, bit for bit."""

import math

import numpy as np

from coopmc.golden.formats import Ints
from coopmc.golden.jit import inlined, kernel

_FLOAT_MANTISSA_BITS = 52
_FLOAT_EXPONENT_BIAS = 1023


@inlined
def table_log(factor: int, octaves: Ints, mantissas: Ints, mantissa_bits: int) -> int:
    """The log of a positive factor: one entry for its leading one, one for the bits after it."""
    # Converting to a float is how the processor finds a leading one and shifts it into place.
    pattern = np.float64(factor).view(np.int64)
    octave = (pattern >> _FLOAT_MANTISSA_BITS) - _FLOAT_EXPONENT_BIAS
    mantissa = (pattern >> (_FLOAT_MANTISSA_BITS - mantissa_bits)) & (len(mantissas) - 1)
    return octaves[np.uint64(octave)] + mantissas[np.uint64(mantissa)]


@kernel
def table_logs(factors: Ints, octaves: Ints, mantissas: Ints) -> Ints:
    mantissa_bits = round(math.log2(len(mantissas)))
    return np.array([table_log(factor, octaves, mantissas, mantissa_bits) for factor in factors])
