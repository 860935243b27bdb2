"""Gatherers for Bayer mosaics, which fill `out` as those in `gathering` do.

A sample is the colour at the centre of a 2×2 quad, interpolated from the 4×4 sites about it. The quad
alone would see red and blue at different places, and so paint every edge a false colour.

Each of the four rows is copied in 64-bit chunks, and a vectorised loop then takes the chunks apart.
"""

import functools

import numba
import numpy as np

from .arithmetic import HALF, larger, smaller
from .compilation import Kernel, any_array, inline, typed_kernel
from .gathering import GRID
from .words import WORDS, Storage, adjacent, number, storage_of

# How values share bytes: not at all; as in MIPI CSI-2; as GenICam's "p" formats; as its "Packed" ones.
UNPACKED, CSI2, LOW_FIRST, GIGE = range(4)
# Interpolation moves a site by at most this many times the gap between its quad's greens.
_MOST_CORRECTION = np.float32(1.5)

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
def _across(sites: Four, x: np.uint32, frame_width: np.uint32) -> Four:
    """Interpolate one row's two colours, left then right, and pass on the quad's own two sites."""
    before, left, right, after = sites
    before = right if x == 0 else before
    after = left if np.uint32(x + 2) >= frame_width else after
    return _quarter_way(left, after), _quarter_way(right, before), left, right


@inline
def _quarter_way(near: np.float32, far: np.float32) -> np.float32:
    return np.float32(0.75) * near + np.float32(0.25) * far


@inline
def _within(value: np.float32, centre: np.float32, limit: np.float32) -> np.float32:
    return smaller(larger(value, centre - limit), centre + limit)


@inline
def _colour(above: Four, upper: Four, lower: Four, below: Four, site: int) -> Four:
    """Red, green, blue and the quad's peak, from four rows. `site` is red's place, in reading order."""
    # Greens that agree mean a flat quad, which needs no help and must not take on an edge beside it.
    limit = _MOST_CORRECTION * abs(upper[3] - lower[2] if site == 0 or site == 3 else upper[2] - lower[3])
    a = _within(_quarter_way(upper[0], below[0]), upper[2], limit)
    b = _within(_quarter_way(upper[1], below[1]), upper[3], limit)
    c = _within(_quarter_way(lower[0], above[0]), lower[2], limit)
    d = _within(_quarter_way(lower[1], above[1]), lower[3], limit)
    if site & 1:
        a, b, c, d = b, a, d, c
    if site & 2:
        a, b, c, d = c, d, a, b
    return a, (b + c) * HALF, d, larger(larger(upper[2], upper[3]), larger(lower[2], lower[3]))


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
        words: np.ndarray, site: int, frame_width: int, rows: np.ndarray, columns: np.ndarray, out: np.ndarray
    ) -> None:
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
                out[0, i, j], out[1, i, j], out[2, i, j], out[3, i, j] = _colour(
                    _across(_row(picked, 0, j, x, packing, storage), x, edge),
                    _across(_row(picked, 1, j, x, packing, storage), x, edge),
                    _across(_row(picked, 2, j, x, packing, storage), x, edge),
                    _across(_row(picked, 3, j, x, packing, storage), x, edge),
                    site,
                )

    return typed_kernel(gather, any_array(WORDS[size], 2), numba.int64, numba.int64, *GRID)
