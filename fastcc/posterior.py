"""A belief about the light: a Gaussian in log-chroma."""

import math

import numpy as np

from .colour import GAMUT_EDGE

# (u, v, var u, cov uv, var v). Plain floats, because small arrays cost microseconds each.
Posterior = tuple[float, float, float, float, float]

# About 20 degrees of expected error.
VAGUE_VARIANCE = 0.4
UNKNOWN: Posterior = (0.0, 0.0, VAGUE_VARIANCE, 0.0, VAGUE_VARIANCE)


def fuse(first: Posterior, second: Posterior) -> Posterior:
    """The product of two beliefs, which is also a Kalman update."""
    u, v, uu, uv, vv = first
    du, dv = second[0] - u, second[1] - v
    sum_uu, sum_uv, sum_vv = uu + second[2], uv + second[3], vv + second[4]
    determinant = sum_uu * sum_vv - sum_uv * sum_uv
    k00, k01 = (uu * sum_vv - uv * sum_uv) / determinant, (uv * sum_uu - uu * sum_uv) / determinant
    k10, k11 = (uv * sum_vv - vv * sum_uv) / determinant, (vv * sum_uu - uv * sum_uv) / determinant
    return (
        u + k00 * du + k01 * dv,
        v + k10 * du + k11 * dv,
        uu - k00 * uu - k01 * uv,
        uv - k00 * uv - k01 * vv,
        vv - k10 * uv - k11 * vv,
    )


def separation(first: Posterior, second: Posterior) -> float:
    """The squared distance between two beliefs, in standard deviations of their difference."""
    du, dv = second[0] - first[0], second[1] - first[1]
    uu, uv, vv = first[2] + second[2], first[3] + second[3], first[4] + second[4]
    return (vv * du * du - 2 * uv * du * dv + uu * dv * dv) / (uu * vv - uv * uv)


def transform(posterior: Posterior, matrix: np.ndarray) -> Posterior:
    """The same belief after a (3, 3) change of colour space."""
    u, v, uu, uv, vv = posterior
    red, blue = math.exp(-u), math.exp(-v)
    (rr, rg, rb), (gr, gg, gb), (br, bg, bb) = matrix.tolist()
    r, g, b = rr * red + rg + rb * blue, gr * red + gg + gb * blue, br * red + bg + bb * blue
    floor = GAMUT_EDGE * max(abs(r), abs(g), abs(b))
    r, g, b = max(r, floor), max(g, floor), max(b, floor)
    j00, j01 = red * (rr / r - gr / g), blue * (rb / r - gb / g)
    j10, j11 = red * (br / b - gr / g), blue * (bb / b - gb / g)
    return (
        math.log(g / r),
        math.log(g / b),
        j00 * j00 * uu + 2 * j00 * j01 * uv + j01 * j01 * vv,
        j00 * j10 * uu + (j00 * j11 + j01 * j10) * uv + j01 * j11 * vv,
        j10 * j10 * uu + 2 * j10 * j11 * uv + j11 * j11 * vv,
    )
