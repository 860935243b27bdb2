"""A belief about the light: a Gaussian in log-chroma."""

import math
from typing import NamedTuple

import numpy as np

from .colour.spaces import GAMUT_EDGE

# About 20 degrees of expected error.
VAGUE_VARIANCE = 0.4


class Posterior(NamedTuple):
    """The mean (u, v) and its covariance, as plain floats: small arrays cost microseconds each.

    `shoulder` says how a camera rendered the picture, up to 1 for a strong tone curve. 0 means plain gains.
    """

    u: float
    v: float
    uu: float = VAGUE_VARIANCE
    uv: float = 0.0
    vv: float = VAGUE_VARIANCE
    shoulder: float = 0.0

    def scaled(self, factor: float) -> "Posterior":
        """With `factor` times the covariance."""
        u, v, uu, uv, vv, shoulder = self
        return Posterior(u, v, uu * factor, uv * factor, vv * factor, shoulder)


# Stands in where a frame said nothing. Only `Light.valid` tells that it did.
UNKNOWN = Posterior(0.0, 0.0)


def fuse(first: Posterior, second: Posterior) -> Posterior:
    """The product of two beliefs, which is also a Kalman update. The shoulder moves as far as the mean."""
    u, v, uu, uv, vv, shoulder = first
    du, dv = second.u - u, second.v - v
    sum_uu, sum_uv, sum_vv = uu + second.uu, uv + second.uv, vv + second.vv
    determinant = sum_uu * sum_vv - sum_uv * sum_uv
    k00, k01 = (uu * sum_vv - uv * sum_uv) / determinant, (uv * sum_uu - uu * sum_uv) / determinant
    k10, k11 = (uv * sum_vv - vv * sum_uv) / determinant, (vv * sum_uu - uv * sum_uv) / determinant
    return Posterior(
        u + k00 * du + k01 * dv,
        v + k10 * du + k11 * dv,
        uu - k00 * uu - k01 * uv,
        uv - k00 * uv - k01 * vv,
        vv - k10 * uv - k11 * vv,
        shoulder + (k00 + k11) / 2 * (second.shoulder - shoulder),
    )


def transform(posterior: Posterior, matrix: np.ndarray) -> Posterior:
    """The same belief after a (3, 3) change of colour space."""
    u, v, uu, uv, vv, shoulder = posterior
    red, blue = math.exp(-u), math.exp(-v)
    (rr, rg, rb), (gr, gg, gb), (br, bg, bb) = matrix.tolist()
    r, g, b = rr * red + rg + rb * blue, gr * red + gg + gb * blue, br * red + bg + bb * blue
    floor = GAMUT_EDGE * max(abs(r), abs(g), abs(b))
    r, g, b = max(r, floor), max(g, floor), max(b, floor)
    j00, j01 = red * (rr / r - gr / g), blue * (rb / r - gb / g)
    j10, j11 = red * (br / b - gr / g), blue * (bb / b - gb / g)
    return Posterior(
        math.log(g / r),
        math.log(g / b),
        j00 * j00 * uu + 2 * j00 * j01 * uv + j01 * j01 * vv,
        j00 * j10 * uu + (j00 * j11 + j01 * j10) * uv + j01 * j11 * vv,
        j10 * j10 * uu + 2 * j10 * j11 * uv + j11 * j11 * vv,
        shoulder,
    )
