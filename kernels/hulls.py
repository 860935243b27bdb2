"""Drops pixels that cannot win a max-pool, whatever the filters are.

A 1×1 convolution is linear in a pixel's colour, so its maximum over a cell lies at a corner of the
convex hull of the cell's colours. A colour inside a tetrahedron of four others is no corner. The first
steps of Quickhull give large tetrahedra, and run for all cells at once, in the layout of `patches`.
"""

import numpy as np

from .arithmetic import ZERO, as_bits, from_bits, larger, smaller
from .compilation import inline, kernel
from .memory import aligned
from .patches import CELLS

Vector = tuple[np.float32, np.float32, np.float32]

# The most pixels in a block: with 240 filters, its activations stay in a 512 kB cache.
BLOCK_PIXELS = 480
_ROW = 3 * CELLS
# Pixels handled at once, which lets a cell's running values stay in registers.
_RUN = 4
_BIT = np.uint64(1)
# Rounding moves a volume by less than this share of the cell's extent cubed.
_MARGIN = np.float32(1e-6)
# Triangles of corner numbers. The colour farthest above face i becomes corner i + 3.
# Going one step deeper drops a tenth of the pixels more, and costs as much as that saves.
_FACES = np.array([(0, 1, 2), (0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3), (0, 2, 4), (2, 1, 4), (1, 0, 4)])


@inline
def _colour(flat: np.ndarray, row: int, cell: int) -> Vector:
    at = np.uint64(row) * np.uint64(_ROW) + np.uint64(cell)
    return flat[at], flat[at + np.uint64(CELLS)], flat[at + np.uint64(2 * CELLS)]


@inline
def _store(flat: np.ndarray, row: int, cell: int, colour: Vector) -> None:
    at = np.uint64(row) * np.uint64(_ROW) + np.uint64(cell)
    flat[at], flat[at + np.uint64(CELLS)], flat[at + np.uint64(2 * CELLS)] = colour


@inline
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def _dot(a: Vector, b: Vector) -> np.float32:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _subtract(first: np.ndarray, second: np.ndarray, out: np.ndarray) -> None:
    for i in range(_ROW):
        out[i] = first[i] - second[i]


@inline
def _count_bits(bits: np.uint64) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - _BIT
        count += 1
    return count


@inline
def _better(key: np.int32, score: np.float32, pixel: int) -> np.int32:
    """A running argmax in one integer: the score's leading bits, then the pixel's number."""
    return max(key, np.int32(as_bits(score) & ~63 | pixel))


@inline
def _take_corner(flat: np.ndarray, keys: np.ndarray, corners: np.ndarray, corner: int) -> None:
    for cell in range(CELLS):
        _store(corners, corner, cell, _colour(flat, keys[cell] & 63, cell))
        keys[cell] = 0


@kernel
def _first_triangle(flat: np.ndarray, moved: np.ndarray, corners: np.ndarray, kept: np.ndarray) -> None:
    """The darkest colour, which becomes the origin; the farthest from it; the farthest from that line."""
    size = len(flat) // _ROW
    keys = np.zeros(CELLS, np.int32)
    for k in range(size):
        for cell in range(CELLS):
            red, green, blue = _colour(flat, k, cell)
            keys[cell] = _better(keys[cell], from_bits(0x7F000000 - as_bits(red + green + blue)), k)
    for cell in range(CELLS):
        kept[cell] = _BIT << np.uint64(keys[cell] & 63)
    _take_corner(flat, keys, corners, 0)
    for k in range(size):
        for cell in range(CELLS):
            step = _minus(_colour(flat, k, cell), _colour(corners, 0, cell))
            _store(moved, k, cell, step)
            keys[cell] = _better(keys[cell], _dot(step, step), k)
    for i in range(_ROW):
        corners[i] = ZERO
    _take_corner(moved, keys, corners, 1)
    for k in range(size):
        for cell in range(CELLS):
            step = _colour(moved, k, cell)
            normal = _cross(step, _colour(corners, 1, cell))
            keys[cell] = _better(keys[cell], _dot(normal, normal), k)
            # Masks repeat the darkest colour many times over, and one copy is already kept.
            kept[cell] |= np.uint64(_dot(step, step) > ZERO) << np.uint64(k)
    _take_corner(moved, keys, corners, 2)


@kernel
def find_candidates(pixels: np.ndarray, kept: np.ndarray) -> None:
    """Set bit k of `kept`, uint64 (64,), unless that cell's other pixels make pixel k needless.

    `pixels` is (16 or 64, 3, 64) and not negative.
    """
    size = len(pixels)
    moved, corners = aligned(pixels.size), aligned((len(_FACES) + 3) * _ROW)
    _first_triangle(pixels.reshape(pixels.size), moved, corners, kept)
    # A tetrahedron's three edges from its first corner, and the inward normals of the walls that meet there.
    edges, walls, volumes = aligned(3 * _ROW), aligned(3 * _ROW), aligned(CELLS)
    depths, keys = aligned(size * CELLS), np.zeros(CELLS, np.int32)
    for i in range(size * CELLS):
        depths[i] = ZERO

    for face in range(len(_FACES)):
        base = corners[_FACES[face, 0] * _ROW :]
        _subtract(corners[_FACES[face, 1] * _ROW :], base, edges)
        _subtract(corners[_FACES[face, 2] * _ROW :], base, edges[_ROW:])
        for cell in range(CELLS):
            _store(walls, 0, cell, _cross(_colour(edges, 0, cell), _colour(edges, 1, cell)))
        for run in range(size // _RUN):
            for cell in range(CELLS):
                up, key = _colour(walls, 0, cell), keys[cell]
                for j in range(_RUN):
                    key = _better(key, _dot(up, _colour(moved, run * _RUN + j, cell)), run * _RUN + j)
                keys[cell] = key
        _take_corner(moved, keys, corners, face + 3)

        _subtract(corners[(face + 3) * _ROW :], base, edges[2 * _ROW :])
        for cell in range(CELLS):
            rise = _colour(edges, 2, cell)
            volumes[cell] = _dot(_colour(walls, 0, cell), rise)
            _store(walls, 1, cell, _cross(_colour(edges, 1, cell), rise))
            _store(walls, 2, cell, _cross(rise, _colour(edges, 0, cell)))
        for run in range(size // _RUN):
            for cell in range(CELLS):
                first, second, third = (
                    _colour(walls, 0, cell),
                    _colour(walls, 1, cell),
                    _colour(walls, 2, cell),
                )
                origin, volume = _colour(base, 0, cell), volumes[cell]
                for j in range(_RUN):
                    step = _minus(_colour(moved, run * _RUN + j, cell), origin)
                    a, b, c = _dot(first, step), _dot(second, step), _dot(third, step)
                    at = (run * _RUN + j) * CELLS + cell
                    depths[at] = larger(smaller(smaller(a, b), smaller(c, volume - a - b - c)), depths[at])

    for cell in range(CELLS):
        square = _dot(_colour(corners, 1, cell), _colour(corners, 1, cell))
        walls[cell] = _MARGIN * square * np.sqrt(square)
    for k in range(size):
        for cell in range(CELLS):
            kept[cell] &= ~(np.uint64(depths[k * CELLS + cell] > walls[cell]) << np.uint64(k))


@kernel
def pack_blocks(
    pixels: np.ndarray, kept: np.ndarray, colours: np.ndarray, places: np.ndarray, blocks: np.ndarray
) -> int:
    """Copy the kept pixels to `colours` (n, 3), in blocks of cells that keep about as many.

    A block is (depth, cells, 3), padded with spare pixels, so pooling is a maximum over its leading axis.
    `blocks` (64, 2) receives each depth and cell count, and `places` (64,) where each cell went.
    Returns the number of blocks.
    """
    flat, packed = pixels.reshape(pixels.size), colours.reshape(colours.size)
    counts, order, starts = np.empty(CELLS, np.int64), np.empty(CELLS, np.int64), np.zeros(66, np.int64)
    for cell in range(CELLS):
        counts[cell] = _count_bits(kept[cell])
        starts[65 - counts[cell]] += 1
    for i in range(65):
        starts[i + 1] += starts[i]
    for cell in range(CELLS):
        places[cell] = starts[64 - counts[cell]]
        order[places[cell]] = cell
        starts[64 - counts[cell]] += 1

    block = first = filled = 0
    while first < CELLS:
        depth = counts[order[first]]
        cells = min(BLOCK_PIXELS // depth, CELLS - first)
        for j in range(cells):
            cell = order[first + j]
            bits = kept[cell]
            for layer in range(depth):
                rest = bits & (bits - _BIT)
                # With no bits left, this is pixel 0.
                k = _count_bits((bits ^ rest) - _BIT) & 63
                at = np.uint64(3 * (filled + layer * cells + j))
                packed[at], packed[at + np.uint64(1)], packed[at + np.uint64(2)] = _colour(flat, k, cell)
                bits = rest
        blocks[block, 0], blocks[block, 1] = depth, cells
        block, first, filled = block + 1, first + cells, filled + depth * cells
    return block
