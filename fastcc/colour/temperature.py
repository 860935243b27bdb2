"""Correlated colour temperature: where a light lies beside the black-body locus, in CIE 1960 uv."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ..errors import FastccError

COLDEST, HOTTEST = 1_000, 100_000
# The CIE gives no temperature to a colour farther than this from the locus.
MAX_TINT = 0.05
# The search grid, in mireds (a million over kelvin), where the locus is close to evenly spaced.
MIREDS = np.linspace(1e6 / HOTTEST, 1e6 / COLDEST, 496)

# u and v of Planck's law under the CIE 1931 observer, as polynomials in 1000 / kelvin. Good to 1e-4.
_LOCUS = (
    (-2.027315, 9.080934, -16.856016, 16.518032, -8.714575, 1.802396, 0.415118, 0.049222, 0.180177),
    (2.791378, -13.957157, 29.788588, -35.22318, 24.799663, -10.046758, 1.738532, 0.199743, 0.263833),
)


def _locus(mireds: ArrayLike) -> np.ndarray:
    return np.stack([np.polyval(terms, np.divide(mireds, 1000)) for terms in _LOCUS])


_POINTS = _locus(MIREDS)
_TANGENTS = np.gradient(_POINTS, axis=1) / np.hypot(*np.gradient(_POINTS, axis=1))


def black_body_xyz(kelvin: float, tint: float = 0.0) -> np.ndarray:
    """XYZ, with Y = 1, of a black body, or of the colour `tint` (Duv) to its green side."""
    if not (isinstance(kelvin, Real | float) and COLDEST <= float(kelvin) <= HOTTEST):
        raise FastccError(f"a temperature must be from {COLDEST:,} to {HOTTEST:,} kelvin; got {kelvin!r}")
    if not (isinstance(tint, Real | float) and abs(float(tint)) <= MAX_TINT):
        raise FastccError(
            f"tint is Duv, from -{MAX_TINT} (magenta) to {MAX_TINT} (green), and daylight has 0.003; "
            f"got {tint!r}. Lightroom's tint is about 3000 times Duv"
        )
    mireds = 1e6 / kelvin
    along_u, along_v = (np.interp(mireds, MIREDS, row) for row in _TANGENTS)
    u, v = _locus(mireds) + tint * np.array([-along_v, along_u])
    return np.array([1.5 * u / v, 1.0, (4 - u - 10 * v) / (2 * v)])


def is_lamp_like(kelvin: float, tint: float) -> bool:
    """Whether an answer of `cct_and_tint` is a temperature, and not just the point nearest a cast."""
    return COLDEST < kelvin < HOTTEST and abs(tint) <= MAX_TINT


def cct_and_tint(xyz: np.ndarray) -> tuple[float, float]:
    """Kelvin, and Duv: the distance from the locus, positive toward green.

    `xyz` is (3,), or (len(MIREDS), 3) for a sensor whose reading depends on the temperature assumed.
    The answer is then the temperature that agrees with its own reading.
    """
    x, y, z = np.maximum(xyz, 1e-9).T
    u, v = np.array([4 * x, 6 * y]) / (x + 15 * y + 3 * z)
    du, dv = u - _POINTS[0], v - _POINTS[1]
    along = du * _TANGENTS[0] + dv * _TANGENTS[1]
    across = dv * _TANGENTS[0] - du * _TANGENTS[1]
    passed = np.flatnonzero((along[:-1] > 0) & (along[1:] <= 0))
    if len(passed) == 0:
        end = 0 if along[0] <= 0 else -1
        return float(1e6 / MIREDS[end]), float(across[end])
    i = passed[np.abs(across[passed]).argmin()]
    share = along[i] / (along[i] - along[i + 1])
    weights = np.array([1 - share, share])
    return float(1e6 / (weights @ MIREDS[i : i + 2])), float(weights @ across[i : i + 2])
