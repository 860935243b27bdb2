"""The 2-D FFT of an n × n torus, for any power of two n. An array holds n² real parts, then n² imaginary.

It has Pease's constant geometry: each stage transforms the top two bits of the index and rotates them to
the bottom. So every stage is the same long vector loop, and nothing is transposed. Spectra stay in
bit-reversed order, which a convolution does not mind.
"""

import functools

import numpy as np

from .arithmetic import ONE, ZERO
from .compilation import inline, splice

# Twiddle factors, then for each stage whether its two bits lie on different axes. That tuple's length
# fixes n at compile time, without which LLVM cannot tell that the stages are safe to vectorise.
Plan = tuple[np.ndarray, tuple[bool, ...]]


@functools.cache
def make_plan(bins: int) -> Plan:
    bits = bins.bit_length() - 1
    index = np.arange(bins * bins // 4)
    factors = []
    for bit in range(2 * bits):
        left_in_axis = bits - bit % bits
        place = index >> (2 * bits - left_in_axis - bit % 2)
        angle = -2 * np.pi * place / 2**left_in_axis
        factors += [np.cos(angle), np.sin(angle)]
    return np.array(factors, np.float32).reshape(bits, -1), tuple(
        2 * stage + 1 == bits for stage in range(bits)
    )


@functools.cache
def spectrum_order(bins: int) -> np.ndarray:
    """The permutation between a flat `np.fft.fft2` and the spectra here. It is its own inverse."""
    reversed_bits = np.arange(bins).reshape((2,) * (bins.bit_length() - 1)).T.ravel()
    return (reversed_bits[:, None] * bins + reversed_bits).ravel()


@inline
def times(ar: np.float32, ai: np.float32, br: np.float32, bi: np.float32) -> tuple[np.float32, np.float32]:
    return ar * br - ai * bi, ar * bi + ai * br


@inline
def _forward_stage(source: np.ndarray, target: np.ndarray, plan: Plan, stage: int) -> None:
    twiddles, straddles = plan
    q = 1 << 2 * len(straddles) - 2
    tr, ti = (ONE, ZERO) if straddles[stage] else (ZERO, -ONE)
    for j in range(q):
        ar, br, cr, dr = source[j], source[j + q], source[j + 2 * q], source[j + 3 * q]
        ai, bi, ci, di = source[j + 4 * q], source[j + 5 * q], source[j + 6 * q], source[j + 7 * q]
        ur, ui = twiddles[stage, j], twiddles[stage, j + q]
        vr, vi = twiddles[stage, j + 2 * q], twiddles[stage, j + 3 * q]
        ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
        br, bi, dr, di = br + dr, bi + di, br - dr, bi - di
        dr, di = times(dr, di, tr, ti)
        ar, ai, br, bi = ar + br, ai + bi, ar - br, ai - bi
        cr, ci, dr, di = cr + dr, ci + di, cr - dr, ci - di
        br, bi = times(br, bi, vr, vi)
        cr, ci = times(cr, ci, ur, ui)
        dr, di = times(dr, di, ur, ui)
        dr, di = times(dr, di, vr, vi)
        r, i = 4 * j, 4 * (j + q)
        target[r], target[r + 1], target[r + 2], target[r + 3] = ar, br, cr, dr
        target[i], target[i + 1], target[i + 2], target[i + 3] = ai, bi, ci, di


@inline
def _inverse_stage(source: np.ndarray, target: np.ndarray, plan: Plan, stage: int) -> None:
    twiddles, straddles = plan
    q = 1 << 2 * len(straddles) - 2
    tr, ti = (ONE, ZERO) if straddles[stage] else (ZERO, ONE)
    for j in range(q):
        r, i = 4 * j, 4 * (j + q)
        ar, br, cr, dr = source[r], source[r + 1], source[r + 2], source[r + 3]
        ai, bi, ci, di = source[i], source[i + 1], source[i + 2], source[i + 3]
        ur, ui = twiddles[stage, j], -twiddles[stage, j + q]
        vr, vi = twiddles[stage, j + 2 * q], -twiddles[stage, j + 3 * q]
        br, bi = times(br, bi, vr, vi)
        cr, ci = times(cr, ci, ur, ui)
        dr, di = times(dr, di, ur, ui)
        dr, di = times(dr, di, vr, vi)
        ar, ai, br, bi = ar + br, ai + bi, ar - br, ai - bi
        cr, ci, dr, di = cr + dr, ci + di, cr - dr, ci - di
        dr, di = times(dr, di, tr, ti)
        target[j], target[j + 4 * q] = ar + cr, ai + ci
        target[j + q], target[j + 5 * q] = br + dr, bi + di
        target[j + 2 * q], target[j + 6 * q] = ar - cr, ai - ci
        target[j + 3 * q], target[j + 7 * q] = br - dr, bi - di


@splice
def fft(source: np.ndarray, target: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """Overwrites both arrays. Returns the one that holds the spectrum of `source`, then the other."""
    for stage in range(len(plan[1])):
        _forward_stage(source, target, plan, stage)
        source, target = target, source
    return source, target


@splice
def inverse_fft(source: np.ndarray, target: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """`fft` run backwards, without the division by n²."""
    for stage in range(len(plan[1]) - 1, -1, -1):
        _inverse_stage(source, target, plan, stage)
        source, target = target, source
    return source, target
