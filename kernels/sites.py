"""The steps that correct a run of Y'CbCr sites. A site is the pixels that share one Cb and Cr.

Its mean colour is corrected once, as R'G'B'. The change goes to its chroma, and to each of its lumas in
proportion, as a gain would. Each step is a short loop of fixed length over `work`, which a processor overlaps
better than one long loop.
"""

import numpy as np

from .arithmetic import HALF, ONE, ZERO, exp, larger, log, smaller
from .compilation import inline
from .gains import KNEE
from .rendered import Colour, Matrix, Tone, guarded, recoded, rendered, times, unrendered

RUN = 192
# Where each quantity starts in `work`. A colour takes three runs, and the lumas' ratios two.
BEFORE, AFTER, _LUMA, _DENOMINATOR, _RATIOS, WORK = (RUN * runs for runs in (0, 3, 6, 7, 8, 10))

Four = tuple[np.float32, np.float32, np.float32, np.float32]
# An affine map, by rows.
Affine = tuple[Four, Four, Four]
# A row of sites: its upper and lower lumas, and its two chromas. Views of one array would not vectorise.
Lines = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
# A site's pixels across and down, and the unused bits below a value.
Form = tuple[int, int, int]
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
def read_sites(lines: Lines, start: int, form: Form, to_rgb: Affine, levels: Four, work: np.ndarray) -> None:
    (upper, lower, one, other), (across, down, shift), (_, black, white, _) = lines, form, levels
    for i in range(RUN):
        left = across * (start + i)
        total = _code(upper, left, shift)
        if across == 2:
            total += _code(upper, left + 1, shift)
        if down == 2:
            total += _code(lower, left, shift) + _code(lower, left + 1, shift)
        # What lies beyond black or white is taken for them, and so moves as little.
        luma = smaller(larger(np.float32(np.int32(total)) * np.float32(1 / (across * down)), black), white)
        site = luma, np.float32(_code(one, start + i, shift)), np.float32(_code(other, start + i, shift))
        red, green, blue = _dot(to_rgb[0], site), _dot(to_rgb[1], site), _dot(to_rgb[2], site)
        _put(work, BEFORE + i, (_clipped(red, ONE), _clipped(green, ONE), _clipped(blue, ONE)))
        work[_LUMA + i] = luma


@inline
def write_sites(lines: Lines, start: int, form: Form, to_yuv: Affine, levels: Four, work: np.ndarray) -> None:
    (upper, lower, one, other), (across, down, shift), (pivot, _, white, top) = lines, form, levels
    for i in range(RUN):
        codes, at = _get(work, AFTER + i), np.uint64(start + i)
        ratio = (_dot(to_yuv[0], codes) - pivot) / (work[_LUMA + i] - pivot)
        work[_RATIOS + across * i] = work[_RATIOS + across * i + across - 1] = ratio
        one[at] = np.int32(_clipped(_dot(to_yuv[1], codes) + HALF, top)) << np.int32(shift)
        other[at] = np.int32(_clipped(_dot(to_yuv[2], codes) + HALF, top)) << np.int32(shift)
    for j in range(across * RUN):
        _move_luma(upper, across * start + j, shift, work[_RATIOS + j], pivot, white)
        if down == 2:
            _move_luma(lower, across * start + j, shift, work[_RATIOS + j], pivot, white)


@inline
def _move_luma(
    lumas: np.ndarray, at: int, shift: int, ratio: np.float32, pivot: np.float32, white: np.float32
) -> None:
    old = np.float32(_code(lumas, at, shift))
    new = _clipped(ratio * (old - pivot) + (pivot + HALF), larger(old, white))
    lumas[np.uint64(at)] = np.int32(new) << np.int32(shift)


@inline
def scale_channel(work: np.ndarray, side: int, place: Place, curve: Four) -> None:
    """Decode red or blue, scale it and encode it. The map holds both gains, then each to the power 1 / gamma.

    Within the curve's toe, or above it, that is a straight line. Crossing between them takes one power.
    """
    gamma, offset, slope, knee = curve
    for i in range(RUN):
        code, gain, root = work[BEFORE + 2 * side * RUN + i], _gain(place, side, i), _gain(place, 2 + side, i)
        dark = code <= knee
        line = gain * code if dark else root * (code + offset) - offset
        base = line / slope if dark else (code + offset) / (ONE + offset)
        power = exp(log(base) * (ONE / gamma if dark else gamma))
        crossed = (ONE + offset) * power - offset if dark else slope * gain * power
        work[AFTER + 2 * side * RUN + i] = line if (line <= knee) == dark else crossed


@inline
def keep_blown_white(work: np.ndarray) -> None:
    """As `gains.row_scaler` does."""
    for i in range(RUN):
        (red, green, blue), (new_red, _, new_blue) = _get(work, BEFORE + i), _get(work, AFTER + i)
        new_red = larger(smaller(new_red, ONE), smaller(ONE - (ONE - red) * np.float32(KNEE), green))
        new_blue = larger(smaller(new_blue, ONE), smaller(ONE - (ONE - blue) * np.float32(KNEE), green))
        _put(work, AFTER + i, (new_red, green, new_blue))


@inline
def regain(work: np.ndarray, tone: Tone, matrix: Matrix) -> None:
    """The first half of `rendered.regained`."""
    for i in range(RUN):
        scene, work[_DENOMINATOR + i] = unrendered(_get(work, BEFORE + i), tone)
        _put(work, AFTER + i, times(matrix, scene))


@inline
def regain_locally(work: np.ndarray, place: Place, back: Matrix) -> None:
    """To follow `regain` into the camera's colours."""
    for i in range(RUN):
        red, green, blue = _get(work, AFTER + i)
        gained = red * _gain(place, 0, i), green * _gain(place, 1, i), blue * _gain(place, 2, i)
        _put(work, AFTER + i, times(back, gained))


@inline
def render(work: np.ndarray, tone: Tone) -> None:
    for i in range(RUN):
        _put(work, AFTER + i, rendered(_get(work, AFTER + i), work[_DENOMINATOR + i], tone))
    for j in range(RUN):
        _put(work, AFTER + j, guarded(_get(work, BEFORE + j), _get(work, AFTER + j)))


@inline
def recode(work: np.ndarray, first: int, source: Four, target: Four) -> None:
    for i in range(RUN):
        _put(work, first + i, recoded(_get(work, first + i), source, target))
