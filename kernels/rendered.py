"""Gains for a picture that a camera has rendered: undo its tone curve, scale in its colours, render again.

Values are sRGB codes from 0 to 1. A code x stands for the scene value q / (1 - bend q), where
q = x (x + toe). That is close to a real camera's curve, and takes one division and one root each way.
`shoulder` runs from 0, where the curve is sRGB's own and the colours are too, to 1 for a typical camera.
"""

import numpy as np

from .arithmetic import HALF, ONE, ZERO, decode, encode, exp, larger, smaller
from .compilation import Kernel, inline, kernel

SRGB = tuple(np.array([2.4, 0.055, 12.92, 0.04045], np.float32))
MID_GRAY = np.float32(0.18)
# At shoulders of 0 and 1.
_TOES, _BENDS = (np.float32(0.03), np.float32(0.15)), (np.float32(0.21), np.float32(0.76))
# How much of each other sRGB channel a typical sensor's red, green and blue see.
_CROSSTALK = tuple(np.array([0.29, 0.11, 0.07, 0.22, 0.02, 0.23], np.float32))
# A mid gray's brightness changes by at most this factor, which keeps a picture's within half a stop.
_BRIGHTENING = np.float32(2**0.22)
_BRIGHTEST_GRAY = np.float32(0.8)
# Above and below these 8-bit codes a pixel is blown or black, and says nothing of its true colour.
_BLOWN, _BLACK = 247, 19

Colour = tuple[np.float32, np.float32, np.float32]
# A 3×3 matrix, by rows.
Matrix = tuple[Colour, Colour, Colour]
# The toe and the bend.
Tone = tuple[np.float32, np.float32]


@inline
def tone_of(shoulder: np.float32) -> Tone:
    return _TOES[0] + shoulder * (_TOES[1] - _TOES[0]), _BENDS[0] + shoulder * (_BENDS[1] - _BENDS[0])


@inline
def to_camera(shoulder: np.float32) -> Matrix:
    """From sRGB's colours to the camera's. Gray stays gray."""
    rg, rb, gr, gb, br, bg = _CROSSTALK
    t = shoulder
    return (
        (ONE - t * (rg + rb), t * rg, t * rb),
        (t * gr, ONE - t * (gr + gb), t * gb),
        (t * br, t * bg, ONE - t * (br + bg)),
    )


@inline
def inverse(matrix: Matrix) -> Matrix:
    (a, b, c), (d, e, f), (g, h, i) = matrix
    s = ONE / (a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g))
    return (
        (s * (e * i - f * h), s * (c * h - b * i), s * (b * f - c * e)),
        (s * (f * g - d * i), s * (a * i - c * g), s * (c * d - a * f)),
        (s * (d * h - e * g), s * (b * g - a * h), s * (a * e - b * d)),
    )


@inline
def times(matrix: Matrix, colour: Colour) -> Colour:
    (a, b, c), (d, e, f), (g, h, i) = matrix
    x, y, z = colour
    return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z


@inline
def folded(into: Matrix, gains: Colour) -> Matrix:
    """Gains in a camera's colours, as one matrix on sRGB's."""
    (a, b, c), (d, e, f), (g, h, i) = into
    x, y, z = gains
    columns, back = ((x * a, y * d, z * g), (x * b, y * e, z * h), (x * c, y * f, z * i)), inverse(into)
    return times(columns, back[0]), times(columns, back[1]), times(columns, back[2])


@inline
def unrendered(codes: Colour, tone: Tone) -> tuple[Colour, np.float32]:
    """Scene values over a common denominator, which saves dividing."""
    (toe, bend), (x, y, z) = tone, codes
    p, q, r = x * (x + toe), y * (y + toe), z * (z + toe)
    a, b, c = ONE - bend * p, ONE - bend * q, ONE - bend * r
    return (p * (b * c), q * (a * c), r * (a * b)), a * b * c


@inline
def _toned(scene: Colour, denominator: np.float32, bend: np.float32) -> Colour:
    """Each channel's q."""
    x, y, z = larger(scene[0], ZERO), larger(scene[1], ZERO), larger(scene[2], ZERO)
    return x / (denominator + bend * x), y / (denominator + bend * y), z / (denominator + bend * z)


@inline
def code_of(q: np.float32, toe: np.float32) -> np.float32:
    """It may pass 1."""
    return np.sqrt(q + HALF * toe * (HALF * toe)) - HALF * toe


@inline
def codes_of(q: Colour, tone: Tone) -> Colour:
    return code_of(q[0], tone[0]), code_of(q[1], tone[0]), code_of(q[2], tone[0])


@inline
def rendered(scene: Colour, denominator: np.float32, tone: Tone) -> Colour:
    return codes_of(_toned(scene, denominator, tone[1]), tone)


def guard_of(kind: type[np.generic], white: float) -> Kernel:
    """A helper (before, after) -> Colour, on codes of this `kind`. Bytes fit four times as many in a vector.

    Near white and black a pixel may lose colour, but gain none. The limits fade out, and leave no edge.
    """
    top, blown, black, half, quarter = (kind(white * code / 255) for code in (255, _BLOWN, _BLACK, 127, 63))
    two, four, wraps = kind(2), kind(4), np.dtype(kind).kind == "u"

    @inline
    def less(a: np.generic, b: np.generic) -> np.generic:
        return kind(larger(a, b) - b)

    @inline
    def unclipped(before: np.generic, after: np.generic, partner: np.generic) -> np.generic:
        """A channel near white may have been far brighter, so it is not pulled below its partner."""
        gap = less(blown, before)
        least = (
            less(partner, top if gap > quarter else kind(four * gap)) if wraps else kind(partner - four * gap)
        )
        return larger(after, smaller(before, least))

    @inline
    def guard(before: Colour, after: Colour) -> Colour:
        (x, y, z), (red, green, blue) = before, after
        green = unclipped(y, green, smaller(red, blue))
        red, blue = unclipped(x, red, green), unclipped(z, blue, green)
        low, high = smaller(smaller(x, y), z), larger(larger(x, y), z)
        if wraps:
            slack = smaller(less(blown, low), kind(two * smaller(less(high, black), half)))
            low, high = less(low, slack), kind(high + smaller(slack, kind(top - high)))
        else:
            slack = larger(smaller(kind(blown - low), kind(two * (high - black))), kind(0))
            low, high = less(low, slack), smaller(kind(high + slack), top)
        return (
            smaller(larger(red, low), high),
            smaller(larger(green, low), high),
            smaller(larger(blue, low), high),
        )

    return guard


guarded = guard_of(np.float32, 1)
guarded_bytes = guard_of(np.uint8, 255)


@inline
def regained(codes: Colour, tone: Tone, matrix: Matrix) -> Colour:
    """One pixel's q under one light. `matrix` comes from `folded`."""
    scene, denominator = unrendered(codes, tone)
    return _toned(times(matrix, scene), denominator, tone[1])


@inline
def regained_locally(codes: Colour, tone: Tone, into: Matrix, gains: Colour, back: Matrix) -> Colour:
    """One pixel's q under its own light. `back` is the `inverse` of `into`."""
    scene, denominator = unrendered(codes, tone)
    red, green, blue = times(into, scene)
    return _toned(times(back, (red * gains[0], green * gains[1], blue * gains[2])), denominator, tone[1])


@inline
def corrected(codes: Colour, tone: Tone, matrix: Matrix) -> Colour:
    return guarded(codes, codes_of(regained(codes, tone, matrix), tone))


@inline
def corrected_locally(codes: Colour, tone: Tone, into: Matrix, gains: Colour, back: Matrix) -> Colour:
    return guarded(codes, codes_of(regained_locally(codes, tone, into, gains, back), tone))


@inline
def recoded(codes: Colour, source: tuple, target: tuple) -> Colour:
    x, y, z = codes
    return (
        encode(decode(x, source), target),
        encode(decode(y, source), target),
        encode(decode(z, source), target),
    )


@inline
def _scene_value(linear: np.float32, tone: Tone) -> np.float32:
    code = encode(linear, SRGB)
    return ONE / (ONE / (code * (code + tone[0])) - tone[1])


@inline
def gains_for(u: np.float32, v: np.float32, tone: Tone, into: Matrix) -> Colour:
    """The camera's gains that make a mid gray of log-chroma (u, v) neutral. They hold green if they can."""
    red, blue = exp(-u), exp(-v)
    green = smaller(MID_GRAY, _BRIGHTEST_GRAY / larger(red, blue))
    red, blue = red * green, blue * green
    seen = times(into, (_scene_value(red, tone), _scene_value(green, tone), _scene_value(blue, tone)))
    luminance = np.float32(0.2126) * red + np.float32(0.7152) * green + np.float32(0.0722) * blue
    dimmest, brightest = (
        _scene_value(luminance / _BRIGHTENING, tone),
        _scene_value(luminance * _BRIGHTENING, tone),
    )
    gray = smaller(larger(seen[1], dimmest), brightest)
    return gray / seen[0], gray / seen[1], gray / seen[2]


@kernel
def camera_gains(uv: np.ndarray, shoulder: float, out: np.ndarray) -> None:
    """`gains_for` each of the float32 lights `uv` (2, n), in `out` (3, n)."""
    tone, into = tone_of(np.float32(shoulder)), to_camera(np.float32(shoulder))
    for i in range(uv.shape[1]):
        out[0, i], out[1, i], out[2, i] = gains_for(uv[0, i], uv[1, i], tone, into)
