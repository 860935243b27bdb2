"""The steps that correct a run of Y'CbCr sites. A site is the pixels that share one Cb and Cr.

Its mean colour is corrected once, as R'G'B'. The change goes to its chroma, and to each of its lumas in
proportion, as a gain would. Each step is a short loop of fixed length over `work`, which a processor overlaps
better than one long loop. Bytes are summed and scaled as 16-bit integers, twice as many to a vector.
"""

import numpy as np

from .arithmetic import HALF, ONE, ZERO, exp, larger, log, smaller
from .compilation import inline
from .gains import KNEE
from .rendered import Colour, Matrix, Tone, corrected, corrected_locally, recoded

RUN = 192
# Where each quantity starts in `work`. A colour takes three runs.
BEFORE, AFTER, _LUMA, WORK = (RUN * runs for runs in (0, 3, 6, 7))
# A byte times 64, by a ratio times this, has the product in halves in its upper 16 bits.
_UNIT_RATIO, _MOST_RATIO = np.float32(2**11), np.float32(2**15 - 1)

Four = tuple[np.float32, np.float32, np.float32, np.float32]
# An affine map, by rows.
Affine = tuple[Four, Four, Four]
# A row of sites: its upper and lower lumas, and its two chromas. Views of one array would not vectorise.
Lines = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
# A site's pixels across and down, the unused bits below a value, and whether values are bytes.
Form = tuple[int, int, int, bool]
# A map's gains; the rows of it above and below, and the share of the lower; the run's first site.
Place = tuple[np.ndarray, np.uint64, np.uint64, np.float32, int]


@inline
def _dot(row: Four, values: Colour) -> np.float32:
    return row[0] * values[0] + (row[1] * values[1] + (row[2] * values[2] + row[3]))


@inline
def _clipped(value: np.float32, top: np.float32) -> np.float32:
    return smaller(larger(value, ZERO), top)


@inline
def _get(work: np.ndarray, i: int) -> Colour:
    return work[i], work[i + RUN], work[i + 2 * RUN]


@inline
def _put(work: np.ndarray, i: int, colour: Colour) -> None:
    work[i], work[i + RUN], work[i + 2 * RUN] = colour


@inline
def _gain(place: Place, channel: int, i: int) -> np.float32:
    gains, upper, lower, share, start = place
    above, below = gains[channel, upper, np.uint64(start + i)], gains[channel, lower, np.uint64(start + i)]
    return above + share * (below - above)


@inline
def _code(words: np.ndarray, at: int, shift: int) -> np.int32:
    return np.int32(np.int32(words[np.uint64(at)]) >> np.int32(shift))


@inline
def sum_lumas(lines: Lines, start: int, form: Form, sums: np.ndarray) -> None:
    (upper, lower, _, _), (across, down, shift, _) = lines, form
    for i in range(RUN):
        left = across * (start + i)
        total = _code(upper, left, shift)
        if across == 2:
            total += _code(upper, left + 1, shift)
        if down == 2:
            total += _code(lower, left, shift) + _code(lower, left + 1, shift)
        sums[i] = total


@inline
def read_sites(
    lines: Lines, start: int, form: Form, to_rgb: Affine, levels: Four, sums: np.ndarray, work: np.ndarray
) -> None:
    (_, _, one, other), (across, down, shift, _), (_, black, white, _) = lines, form, levels
    for i in range(RUN):
        # What lies beyond black or white is taken for them, and so moves as little.
        luma = smaller(larger(np.float32(sums[i]) * np.float32(1 / (across * down)), black), white)
        site = luma, np.float32(_code(one, start + i, shift)), np.float32(_code(other, start + i, shift))
        red, green, blue = _dot(to_rgb[0], site), _dot(to_rgb[1], site), _dot(to_rgb[2], site)
        _put(work, BEFORE + i, (_clipped(red, ONE), _clipped(green, ONE), _clipped(blue, ONE)))
        work[_LUMA + i] = luma


@inline
def write_sites(
    lines: Lines, start: int, form: Form, to_yuv: Affine, levels: Four, work: np.ndarray, ratios: np.ndarray
) -> None:
    """`ratios` is int16 for bytes, and otherwise float32."""
    (upper, lower, one, other), (across, down, shift, narrow), (pivot, _, _, top) = lines, form, levels
    for i in range(RUN):
        codes, at = _get(work, AFTER + i), np.uint64(start + i)
        ratio = (_dot(to_yuv[0], codes) - pivot) / (work[_LUMA + i] - pivot)
        if narrow:
            ratio = smaller(ratio * _UNIT_RATIO + HALF, _MOST_RATIO)
        ratios[across * i] = ratios[across * i + across - 1] = ratio
        one[at] = np.int32(_clipped(_dot(to_yuv[1], codes) + HALF, top)) << np.int32(shift)
        other[at] = np.int32(_clipped(_dot(to_yuv[2], codes) + HALF, top)) << np.int32(shift)
    for j in range(across * RUN):
        _move_luma(upper, across * start + j, form, ratios[j], levels)
        if down == 2:
            _move_luma(lower, across * start + j, form, ratios[j], levels)


@inline
def _move_luma(lumas: np.ndarray, at: int, form: Form, ratio: np.generic, levels: Four) -> None:
    """No luma is raised past white."""
    (_, _, shift, narrow), (pivot, _, white, _), old = form, levels, _code(lumas, at, form[2])
    if narrow:
        origin = np.int16(pivot)
        halves = np.int16(np.int32(np.int32(np.int16((old - origin) * 64)) * np.int32(np.int16(ratio))) >> 16)
        whole = np.int16(np.int16(halves + np.int16(2 * origin + 1)) >> 1)
        lumas[np.uint64(at)] = larger(smaller(whole, larger(np.int16(old), np.int16(white))), np.int16(0))
    else:
        new = np.float32(ratio) * (np.float32(old) - pivot) + (pivot + HALF)
        lumas[np.uint64(at)] = np.int32(_clipped(new, larger(np.float32(old), white))) << np.int32(shift)


@inline
def scale_channel(work: np.ndarray, side: int, place: Place, curve: Four) -> None:
    """Decode red or blue, scale it and encode it. The map holds both gains, then each to the power 1 / gamma.

    Within the curve's toe, or above it, that is a straight line. Crossing between them takes one power.
    """
    (gamma, offset, slope, knee), before, after = curve, BEFORE + 2 * side * RUN, AFTER + 2 * side * RUN
    crossing = False
    for i in range(RUN):
        code, gain, root = work[before + i], _gain(place, side, i), _gain(place, 2 + side, i)
        line = gain * code if code <= knee else root * (code + offset) - offset
        work[after + i] = line
        crossing |= (line <= knee) != (code <= knee)
    if crossing:
        for j in range(RUN):
            old, new, dark = work[before + j], work[after + j], work[before + j] <= knee
            base = new / slope if dark else (old + offset) / (ONE + offset)
            power = exp(log(base) * (ONE / gamma if dark else gamma))
            crossed = (ONE + offset) * power - offset if dark else slope * _gain(place, side, j) * power
            work[after + j] = new if (new <= knee) == dark else crossed


@inline
def keep_blown_white(work: np.ndarray) -> None:
    """As `gains.row_scaler` does."""
    for i in range(RUN):
        (red, green, blue), (new_red, _, new_blue) = _get(work, BEFORE + i), _get(work, AFTER + i)
        new_red = larger(smaller(new_red, ONE), smaller(ONE - (ONE - red) * np.float32(KNEE), green))
        new_blue = larger(smaller(new_blue, ONE), smaller(ONE - (ONE - blue) * np.float32(KNEE), green))
        _put(work, AFTER + i, (new_red, green, new_blue))


@inline
def render(work: np.ndarray, tone: Tone, matrix: Matrix) -> None:
    for i in range(RUN):
        _put(work, AFTER + i, corrected(_get(work, BEFORE + i), tone, matrix))


@inline
def render_locally(work: np.ndarray, tone: Tone, into: Matrix, place: Place, back: Matrix) -> None:
    for i in range(RUN):
        gains = _gain(place, 0, i), _gain(place, 1, i), _gain(place, 2, i)
        _put(work, AFTER + i, corrected_locally(_get(work, BEFORE + i), tone, into, gains, back))


@inline
def recode(work: np.ndarray, first: int, source: Four, target: Four) -> None:
    for i in range(RUN):
        _put(work, first + i, recoded(_get(work, first + i), source, target))
