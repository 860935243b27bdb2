"""Gatherers for Bayer mosaics, which fill `out` as those in `gathering` do.

A sample is the mean colour of a 2×2 quad, interpolated from the 4×4 sites about it. The quad alone would see
red and blue at different places, and so paint every edge a false colour. Interpolation blurs them, so they
take back some of the detail that the denser greens show.

Each of the four rows is copied in 64-bit chunks, and a vectorised loop then takes the chunks apart.
"""

import functools

import numba
import numpy as np

from .arithmetic import HALF, ONE, larger, smaller
from .compilation import Kernel, any_array, inline, typed_kernel
from .gathering import POSITIONS_AND_OUT
from .words import WORDS, Storage, adjacent, number, storage_of

# How values share bytes: not at all; as in MIPI CSI-2; as GenICam's "p" formats; as its "Packed" ones.
UNPACKED, CSI2, LOW_FIRST, GIGE = range(4)
# Interpolation moves a site by at most this many times the gap between its quad's greens.
_MOST_CORRECTION = np.float32(3)
# Greens that differ by less than this share of their level show no edge.
_NO_EDGE = np.float32(0.04)
_TINY = np.float32(1e-36)

# The kind of packing, bits a pixel, then pixels and words a group.
Packing = tuple[int, int, int, int]
Four = tuple[np.float32, np.float32, np.float32, np.float32]


def group_of(kind: int, bits: int) -> tuple[int, int]:
    """The fewest pixels that fill whole words, and those words."""
    if kind == UNPACKED:
        return 1, 1
    return (2, 3) if kind == GIGE or bits == 12 else (4, bits // 2)


@inline
def _lines_about(words: np.ndarray, top: np.uint32) -> tuple[tuple, tuple]:
    """The numbers and flat views of the four rows about a quad. At an edge, its own rows stand in."""
    a = np.uint32(top - 1 if top > 0 else 1)
    b, c = top, np.uint32(top + 1)
    d = np.uint32(top + 2) if top + 2 < len(words) else top
    return (a, b, c, d), (adjacent(words[a]), adjacent(words[b]), adjacent(words[c]), adjacent(words[d]))


@inline
def _red_first(sites: Four, x: np.uint32, frame_width: np.uint32, site: int) -> Four:
    """One row, mirrored if red is on the right. At an edge, the quad's own sites stand in."""
    before, left, right, after = sites
    before = right if x == 0 else before
    after = left if np.uint32(x + 2) >= frame_width else after
    return (after, right, left, before) if site & 1 else (before, left, right, after)


@inline
def _centred(own: np.float32, across: np.float32, down: np.float32, diagonal: np.float32) -> np.float32:
    """Bilinear interpolation at the quad's centre, from a site and the next three of its colour."""
    return np.float32(9 / 16) * own + np.float32(3 / 16) * (across + down) + np.float32(1 / 16) * diagonal


@inline
def _green_between(
    left: np.float32, right: np.float32, up: np.float32, down: np.float32, black: np.float32
) -> np.float32:
    """The green at a red or blue site, taken along an edge and not across it."""
    level, upright = (left + right) * HALF, (up + down) * HALF
    floor = _NO_EDGE * abs((level + upright) * HALF - black) + _TINY
    odds = (abs(left - right) + floor) / (abs(up - down) + floor)
    return upright + (level - upright) / (ONE + odds * odds)


@inline
def _sharpened(
    blurred: np.float32, black: np.float32, green: np.float32, blurred_green: np.float32
) -> np.float32:
    """Red or blue, with half the detail that the same blur takes from green. Greens are above black."""
    detail = green - blurred_green
    return blurred + HALF * (blurred - black) * (detail / (larger(blurred_green, abs(detail)) + _TINY))


@inline
def _within(value: np.float32, centre: np.float32, limit: np.float32) -> np.float32:
    return smaller(larger(value, centre - limit), centre + limit)


@inline
def _colour(rows: tuple[Four, Four, Four, Four], site: int, black: Four) -> Four:
    """Red, green, blue and the quad's peak. `site` is red's place in the quad, in reading order."""
    a, b, c, d = (rows[3], rows[2], rows[1], rows[0]) if site & 2 else rows
    # Red is now at b[1], and blue at c[2].
    green_black, own_green = (black[1] + black[2]) * HALF, (b[2] + c[1]) * HALF
    at_red = _green_between(b[0], b[2], a[1], c[1], green_black)
    at_blue = _green_between(c[1], c[3], b[2], d[2], green_black)
    sharp = (own_green + (at_red + at_blue) * HALF) * HALF
    like_red = _centred(at_red, (a[3] + c[3]) * HALF, (d[0] + d[2]) * HALF, (c[3] + d[2]) * HALF)
    like_blue = _centred(at_blue, (b[0] + d[0]) * HALF, (a[1] + a[3]) * HALF, (b[0] + a[1]) * HALF)
    red, blue = _centred(b[1], b[3], d[1], d[3]), _centred(c[2], c[0], a[2], a[0])
    red = _sharpened(red, black[0], sharp - green_black, like_red - green_black)
    blue = _sharpened(blue, black[3], sharp - green_black, like_blue - green_black)
    blurred = (_centred(b[2], b[0], d[2], d[0]) + _centred(c[1], c[3], a[1], a[3])) * HALF
    # Greens that agree mean a flat quad, which needs no help and must not take on an edge beside it.
    limit = _MOST_CORRECTION * abs(b[2] - c[1])
    return (
        _within(red, b[1], limit),
        _within((blurred + sharp) * HALF, own_green, limit),
        _within(blue, c[2], limit),
        larger(larger(b[1], b[2]), larger(c[1], c[2])),
    )


@inline
def _chunk(row: np.ndarray, start: int, size: int, count: int) -> np.uint64:
    """`count` adjacent words of `size` bytes, the first lowest. Compiles to one load."""
    chunk = np.uint64(0)
    for k in range(count):
        chunk |= np.uint64(row[np.uint64(start + k)]) << np.uint64(8 * size * k)
    return chunk


@inline
def _careful_chunk(words: np.ndarray, y: np.uint32, start: int, size: int, count: int) -> np.uint64:
    """As `_chunk`, at the ends of a row or with any strides."""
    chunk = np.uint64(0)
    for k in range(count):
        nearest = np.uint64(min(max(start + k, 0), words.shape[1] - 1))
        chunk |= np.uint64(words[y, nearest]) << np.uint64(8 * size * k)
    return chunk


@inline
def _field(picked: np.ndarray, line: int, j: int, bit: int, length: int) -> np.uint64:
    chunk, place, spare = np.uint64(bit // 64), bit % 64, np.uint64(64 - length)
    bits = picked[line, chunk, j] >> np.uint64(place)
    if place + length > 64:
        bits |= picked[line, chunk + np.uint64(1), j] << np.uint64(64 - place)
    return bits << spare >> spare


@inline
def _site(
    picked: np.ndarray, line: int, j: int, pixel: int, packing: Packing, storage: Storage
) -> np.float32:
    kind, bits, group, group_bytes = packing
    if kind == UNPACKED:
        return number(_field(picked, line, j, 8 * storage[1] * pixel, 8 * storage[1]), storage)
    if kind == LOW_FIRST:
        return np.float32(np.int32(_field(picked, line, j, bits * pixel, bits)))
    start, place, spare = pixel // group * group_bytes, pixel % group, bits - 8
    if kind == CSI2:
        # A group's high bytes come first, then all their low bits, least significant first.
        high_bit, low_bit = 8 * (start + place), 8 * (start + group) + place * spare
    else:
        # Two high bytes lie either side of a byte that gives each a nibble.
        high_bit, low_bit = 8 * (start + 2 * place), 8 * (start + 1) + 4 * place
    high, low = _field(picked, line, j, high_bit, 8), _field(picked, line, j, low_bit, spare)
    return np.float32(np.int32(high << np.uint64(spare) | low))


@inline
def _row(picked: np.ndarray, line: int, j: int, x: np.uint32, packing: Packing, storage: Storage) -> Four:
    """Chunks start with the group that holds the site before `x`: as its last, or as the second of four."""
    group = packing[2]
    a, b = (
        _site(picked, line, j, group - 1, packing, storage),
        _site(picked, line, j, group, packing, storage),
    )
    if group == 4 and x & 2:
        return _site(picked, line, j, 1, packing, storage), _site(picked, line, j, 2, packing, storage), a, b
    return (
        a,
        b,
        _site(picked, line, j, group + 1, packing, storage),
        _site(picked, line, j, group + 2, packing, storage),
    )


@functools.cache
def bayer_gatherer(dtype: np.dtype, kind: int, packed_bits: int) -> Kernel:
    """`packed_bits` is 0 if `kind` is `UNPACKED`."""
    storage, size = storage_of(dtype), dtype.itemsize
    group, group_words = group_of(kind, packed_bits)
    packing = (kind, packed_bits, group, group_words)
    span = 16 if packed_bits else 4
    count = min(span, 8 // size)

    def gather(
        words: np.ndarray,
        site: int,
        frame_width: int,
        black: Four,
        rows: np.ndarray,
        columns: np.ndarray,
        out: np.ndarray,
    ) -> None:
        levels = np.float32(black[0]), np.float32(black[1]), np.float32(black[2]), np.float32(black[3])
        picked = np.empty((4, span // count, len(columns)), np.uint64)
        reach = np.uint64(max(words.shape[1] + 1 - span, 0) if words.strides[1] == size else 0)
        for i in range(len(rows)):
            ys, lines = _lines_about(words, rows[i])
            for j in range(len(columns)):
                start = (np.int64(columns[j]) - 1 >> group // 2) * group_words
                if np.uint64(start) < reach:
                    for line in range(4):
                        for k in range(span // count):
                            picked[line, k, j] = _chunk(lines[line], start + k * count, size, count)
                else:
                    for line in range(4):
                        for k in range(span // count):
                            picked[line, k, j] = _careful_chunk(
                                words, ys[line], start + k * count, size, count
                            )
            for j in range(len(columns)):
                x, edge = columns[j], np.uint32(frame_width)
                window = (
                    _red_first(_row(picked, 0, j, x, packing, storage), x, edge, site),
                    _red_first(_row(picked, 1, j, x, packing, storage), x, edge, site),
                    _red_first(_row(picked, 2, j, x, packing, storage), x, edge, site),
                    _red_first(_row(picked, 3, j, x, packing, storage), x, edge, site),
                )
                out[0, i, j], out[1, i, j], out[2, i, j], out[3, i, j] = _colour(window, site, levels)

    four = numba.types.UniTuple(numba.float64, 4)
    return typed_kernel(gather, any_array(WORDS[size], 2), numba.int64, numba.int64, four, *POSITIONS_AND_OUT)
