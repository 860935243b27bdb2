"""Turn gathered counts into the planes that models see: linear, at most 1, and zero where unusable."""

import numpy as np

from .arithmetic import INFINITY, ONE, ZERO, as_bits, decode, from_bits, larger, smaller
from .compilation import inline, kernel

# Counts this close to the ceiling are clipped: sensors and codecs both blur the exact level.
_CLIPPED = np.float32(0.99)
# This many samples at the maximum make a plateau: a sensor may saturate below its declared white.
_PLATEAU = 4
# But where every sample is this near the maximum, the frame is a gray card.
_LEVEL = np.float32(0.9)
# Counts below the first are multiplied by the second, so that their reciprocals stay finite.
_MINUTE, _MAGNIFIED = np.float32(2.0**-60), np.float32(2.0**64)
# Keeps products and ratios of samples inside float32.
_FAINTEST = np.float32(1e-7)
_SRGB_CURVE = tuple(np.array([2.4, 0.055, 12.92, 0.04045], np.float32))
# A fit of x ** 0.8 over the square roots that sRGB's curve takes, to 3e-6 relative.
_POWER = tuple(
    np.array([0.0316697, 1.3829093, -1.0154984, 1.2613732, -1.0776331, 0.52867374, -0.11149327], np.float32)
)


@inline
def _decode_srgb(value: np.float32) -> np.float32:
    """`decode` for the usual curve, with no logarithm."""
    _, offset, slope, knee = _SRGB_CURVE
    shifted = (value + offset) / (ONE + offset)
    x, (c0, c1, c2, c3, c4, c5, c6) = np.sqrt(shifted), _POWER
    curved = shifted * shifted * (c0 + x * (c1 + x * (c2 + x * (c3 + x * (c4 + x * (c5 + x * c6))))))
    return value / slope if value <= knee else curved


@kernel
def linearise(samples: np.ndarray, levels: np.ndarray) -> tuple[int, float, float, float]:
    """Work in place on gathered `samples` (4, h, w).

    `levels` is float32: three black levels, white (0 if unknown), then a transfer curve (gamma 1 if
    linear). Returns the number of usable samples, the dimmest one's share of the brightest, the
    brightest one's share of white, and the highest count read.
    """
    size = samples.shape[1] * samples.shape[2]
    planes = samples.reshape(4, size)
    black_red, black_green, black_blue, white = levels[0], levels[1], levels[2], levels[3]
    curve = (levels[4], levels[5], levels[6], levels[7])

    top, bottom = np.int32(0), as_bits(INFINITY)
    for i in range(size):
        finite = abs(planes[0, i] + planes[1, i] + planes[2, i]) < INFINITY
        peak = as_bits(planes[3, i]) if finite else np.int32(0)
        top = max(top, peak)
        bottom = min(bottom, peak if peak > 0 else as_bits(INFINITY))

    highest_count = from_bits(top)
    span = highest_count - black_green
    ceiling = black_green + span * _CLIPPED
    plateau = np.int32(0)
    for i in range(size):
        plateau = np.int32(plateau + ((planes[3, i] >= ceiling) & (planes[3, i] < INFINITY)))
    if plateau < _PLATEAU or from_bits(bottom) >= black_green + span * _LEVEL:
        ceiling = INFINITY
    scale = magnified = _MAGNIFIED if white == ZERO and span < _MINUTE else ONE
    if white > ZERO:
        scale = ONE / (white - black_green)
        ceiling = smaller(ceiling, black_green + (white - black_green) * _CLIPPED)

    top = np.int32(0)
    for i in range(size):
        red, green, blue = planes[0, i] - black_red, planes[1, i] - black_green, planes[2, i] - black_blue
        usable = (red > ZERO) & (green > ZERO) & (blue > ZERO) & (planes[3, i] < ceiling)
        planes[0, i] = red * scale if usable else ZERO
        planes[1, i] = green * scale if usable else ZERO
        planes[2, i] = blue * scale if usable else ZERO
        top = max(top, as_bits(larger(larger(red, green), blue) * scale if usable else ZERO))
    if top == 0:
        return 0, 1.0, 0.0, float(highest_count)

    brightest = from_bits(top)
    if curve == _SRGB_CURVE and brightest <= ONE:
        brightest = _decode_srgb(brightest)
        for channel in range(3):
            for i in range(size):
                planes[channel, i] = _decode_srgb(planes[channel, i])
    elif curve[0] != ONE:
        brightest = decode(brightest, curve)
        for channel in range(3):
            for i in range(size):
                planes[channel, i] = decode(planes[channel, i], curve)

    count, lowest, highest = np.int32(0), as_bits(INFINITY), np.int32(0)
    for i in range(size):
        red, green, blue = planes[0, i] / brightest, planes[1, i] / brightest, planes[2, i] / brightest
        usable = smaller(smaller(red, green), blue) > _FAINTEST
        planes[0, i] = red if usable else ZERO
        planes[1, i] = green if usable else ZERO
        planes[2, i] = blue if usable else ZERO
        count = np.int32(count + usable)
        # Unequal weights, so that swapping two channels is not mistaken for no change.
        signature = as_bits(red + np.float32(1.618) * green + np.float32(2.718) * blue)
        lowest = min(lowest, signature if usable else as_bits(INFINITY))
        highest = max(highest, signature if usable else np.int32(0))
    evenness = from_bits(lowest) / from_bits(highest) if count else ONE
    return int(count), float(evenness), float(brightest) / float(magnified), float(highest_count)


@kernel
def convert(planes: np.ndarray, matrix: np.ndarray) -> None:
    """Move planes (3, h, w) to another colour space in place, and rescale them. Usable samples stay so."""
    size = planes.shape[1] * planes.shape[2]
    flat = planes.reshape(3, size)
    rr, rg, rb = matrix[0, 0], matrix[0, 1], matrix[0, 2]
    gr, gg, gb = matrix[1, 0], matrix[1, 1], matrix[1, 2]
    br, bg, bb = matrix[2, 0], matrix[2, 1], matrix[2, 2]
    top = as_bits(_FAINTEST)
    for i in range(size):
        red, green, blue = flat[0, i], flat[1, i], flat[2, i]
        floor = (red + green + blue) * np.float32(1e-3)
        new_red = larger(rr * red + rg * green + rb * blue, floor)
        new_green = larger(gr * red + gg * green + gb * blue, floor)
        new_blue = larger(br * red + bg * green + bb * blue, floor)
        flat[0, i], flat[1, i], flat[2, i] = new_red, new_green, new_blue
        top = max(top, as_bits(larger(larger(new_red, new_green), new_blue)))
    scale = ONE / from_bits(top)
    for channel in range(3):
        for i in range(size):
            flat[channel, i] *= scale


@kernel
def decode_values(codes: np.ndarray, curve: tuple) -> None:
    """Turn flat `codes` from 0 to 1 into linear light, in place. `curve` is as for `decode`."""
    for i in range(len(codes)):
        codes[i] = decode(codes[i], curve)
