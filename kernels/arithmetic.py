"""Scalar float32 maths that vectorises. The C library's log and exp would keep a loop scalar."""

import numpy as np

from .compilation import inline

ZERO = np.float32(0)
HALF = np.float32(0.5)
ONE = np.float32(1)
INFINITY = np.float32(np.inf)

_LN2 = np.float32(np.log(2))
_LOG2E = np.float32(1 / np.log(2))
_SQRT_HALF_BITS = int(np.float32(np.sqrt(0.5)).view(np.int32))
# Chebyshev fits of ln(1 + x) / x around 0, and of 2 ** x on [-1/2, 1/2].
_LOG = tuple(
    np.array([1.000001, -0.50000877, 0.33313563, -0.24920336, 0.20525444, -0.1857384, 0.11657806], np.float32)
)
_EXP2 = tuple(
    np.array([1.0000001, 0.69314719, 0.24022107, 0.055503571, 0.0096760319, 0.0013390863], np.float32)
)


@inline
def as_bits(value: np.float32) -> np.int32:
    """Non-negative floats order as their bits do, and a running integer maximum vectorises."""
    return np.float32(value).view(np.int32)


@inline
def from_bits(bits: np.int32) -> np.float32:
    return np.int32(bits).view(np.float32)


@inline
def larger(a: np.float32, b: np.float32) -> np.float32:
    """One instruction, unlike `max`. Gives `b` if either is NaN."""
    return a if a > b else b


@inline
def smaller(a: np.float32, b: np.float32) -> np.float32:
    return a if a < b else b


@inline
def log(value: np.float32) -> np.float32:
    """Natural logarithm of a positive number, to about 2e-6. Finite for any input."""
    bits = as_bits(value)
    exponent = np.int32(np.int32(bits - _SQRT_HALF_BITS) >> 23)
    x = from_bits(bits - (exponent << 23)) - ONE
    c0, c1, c2, c3, c4, c5, c6 = _LOG
    return np.float32(exponent) * _LN2 + x * (
        c0 + x * (c1 + x * (c2 + x * (c3 + x * (c4 + x * (c5 + x * c6)))))
    )


@inline
def exp(value: np.float32) -> np.float32:
    """Exponential, to about 4e-6 relative. It levels off at 2 ** ±80, well clear of slow subnormals."""
    twos = smaller(larger(value * _LOG2E, np.float32(-80)), np.float32(80))
    whole = np.floor(twos + HALF)
    x = twos - whole
    c0, c1, c2, c3, c4, c5 = _EXP2
    return from_bits((np.int32(whole) + 127) << 23) * (
        c0 + x * (c1 + x * (c2 + x * (c3 + x * (c4 + x * c5))))
    )


@inline
def decode(value: np.float32, curve: tuple) -> np.float32:
    """Encoded 0..1 to linear light. `curve` is float32 (gamma, offset, slope, knee)."""
    gamma, offset, slope, knee = curve
    curved = exp(gamma * log((value + offset) / (ONE + offset)))
    return value / slope if value <= knee else curved


@inline
def encode(value: np.float32, curve: tuple) -> np.float32:
    gamma, offset, slope, knee = curve
    curved = (ONE + offset) * exp(log(value) / gamma) - offset
    return value * slope if value * slope <= knee else curved
