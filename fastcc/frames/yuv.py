"""Y'CbCr pixels: planar, semi-planar or packed, in one buffer or in separate planes."""

import dataclasses
import functools
from typing import Any

import numpy as np

from ..errors import FastccError
from ..kernels import gathering
from .arrays import numeric_array
from .layouts import NO_BLACK, Layout, Levels, Pixels, as_words, require_rows
from .memory import Plane, Sizes, per_plane, refuse_16_bit_stride, rows_of, whole

# The luma weights of red and blue.
MATRICES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
RANGES = ("limited", "full")
# Limited range in 8 bits: luma's black, and the spans of luma and chroma.
_LIMITED = (16, 219, 224)


class YuvPixels(Pixels):
    """`stored` has a 2-D view of each plane as it lies in memory, and `planes` of Y, Cb and Cr.

    Neither includes padding. Samples are R'G'B' from 0 to `white`.
    """

    __slots__ = ("planes", "stored")
    encoding = "srgb"

    def __init__(self, source: np.ndarray | tuple[np.ndarray, ...], layout: Layout, sizes: Sizes) -> None:
        super().__init__(source, layout, sizes)
        shapes, size = _shapes(layout), 1 + (layout.bits > 8)
        rows = [_numbers(plane, layout) for plane in _plane_rows(source, layout, sizes)]
        height = len(rows[0]) if sizes.height is None else whole(sizes.height, "height")
        room = rows[0][0].nbytes // shapes[0].size * shapes[0].across
        if len(rows) > 1 and room % layout.chroma[0] and rows[1][0].nbytes < shapes[1].row_bytes(room):
            room -= 1
        self._fit(height, room)

        self.stored, channels = [], {}
        for plane, shape, order in zip(rows, shapes, layout.order.split(), strict=True):
            down, across = shape.rows(height), shape.row_bytes(self.width) // size
            if len(plane) < down or plane.shape[1] < across or plane.dtype != rows[0].dtype:
                raise FastccError(
                    f"the {order} plane of {self.width}×{height} {layout.name} needs {down} rows of {across} "
                    f"{rows[0].dtype} values; got {len(plane)} rows of {plane.shape[1]} {plane.dtype}"
                )
            if sizes.height is None and len(plane) > down:
                raise FastccError(
                    f"the {order} plane of {layout.name} has {len(plane)} rows, where {height} rows of luma "
                    f"take {down}. Check the layout, or pass height= if the planes have spare rows"
                )
            plane = plane[:down, :across]
            self.stored.append(plane)
            for letter in order:
                channels[letter] = plane[:, order.index(letter) :: len(order) // order.count(letter)]
        self.planes = channels["Y"][:, : self.width], channels["U"], channels["V"]
        self.data, self.dtype, self.white = source, rows[0].dtype, 2**layout.bits - 1

    @staticmethod
    def memory(data: Any) -> Any:
        if isinstance(data, (tuple, list)) and data and not isinstance(data[0], (list, int)):
            return tuple(map(numeric_array, data))
        return numeric_array(data)

    def gather(
        self, rows: np.ndarray, columns: np.ndarray, blocks: bool, out: np.ndarray, black: Levels = NO_BLACK
    ) -> None:
        across, down = self.layout.chroma
        gatherer = gathering.yuv_gatherer(self.dtype, across)
        gatherer(*map(as_words, self.planes), down - 1, _sample_terms(self.layout), rows, columns, out)


def with_colours(layout: Layout, matrix: str | None, range_: str | None) -> Layout:
    """`layout` with the caller's matrix and range in place of its own."""
    matrix, range_ = matrix or layout.yuv_matrix, range_ or layout.yuv_range
    if matrix not in MATRICES or range_ not in RANGES:
        raise FastccError(
            f"got yuv_matrix={matrix!r} and yuv_range={range_!r}; "
            f"use one of {list(MATRICES)} and one of {list(RANGES)}"
        )
    return dataclasses.replace(layout, yuv_matrix=matrix, yuv_range=range_)


def conversion(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """R'G'B' in 0..1 is `matrix` @ (stored Y, Cb, Cr − `origin`)."""
    red, blue = MATRICES[layout.yuv_matrix]
    green, scale, top = 1 - red - blue, 2 ** (layout.bits - 8), 2**layout.bits - 1
    black, luma, chroma = np.multiply(_LIMITED, scale) if layout.yuv_range == "limited" else (0, top, top)
    red_cr, blue_cb = 2 * (1 - red), 2 * (1 - blue)
    matrix = np.array([[1, 0, red_cr], [1, -blue_cb * blue / green, -red_cr * red / green], [1, blue_cb, 0]])
    step = 2**layout.shift
    return matrix / (luma, chroma, chroma) / step, np.array([black, 128 * scale, 128 * scale]) * step


@functools.cache
def _sample_terms(layout: Layout) -> np.ndarray:
    matrix, origin = conversion(layout)
    (luma, _, red_cr), (_, green_cb, green_cr), (_, blue_cb, _) = matrix * (2**layout.bits - 1)
    return np.array([*origin[:2], luma, red_cr, green_cb, green_cr, blue_cb], np.float32)


@functools.cache
def _shapes(layout: Layout) -> tuple[Plane, ...]:
    size = 1 + (layout.bits > 8)
    return tuple(
        Plane(size) if order == "Y" else Plane(size * len(order), *layout.chroma)
        for order in layout.order.split()
    )


def _numbers(rows: np.ndarray, layout: Layout) -> np.ndarray:
    rows = layout.numbers(rows)
    if rows.dtype.kind != "u" or rows.itemsize != 1 + (layout.bits > 8):
        wanted = "bytes or uint16" if layout.bits > 8 else "the buffer's bytes as uint8"
        raise FastccError(f"{layout.name} has {layout.bits}-bit values and needs {wanted}; got {rows.dtype}")
    return rows


def _plane_rows(source: np.ndarray | tuple[np.ndarray, ...], layout: Layout, sizes: Sizes) -> list:
    """Each plane as a 2-D array, padding included."""
    name, shapes = layout.name, _shapes(layout)
    if isinstance(source, tuple):
        return _separate_rows(source, layout, sizes)
    if sizes.flat:
        return rows_of(source, name, shapes, sizes, layout.bits == 8)
    if source.ndim == 3 and len(shapes) == len(source) == 3 and layout.chroma == (1, 1):
        return list(source)
    if source.ndim == 3 and len(shapes) == 1:
        source = _joined(source, shapes[0].size // shapes[0].across, name)
    require_rows(source, name)
    if layout.bits == 8 and sizes.width is not None:
        refuse_16_bit_stride(name, shapes[0].row_bytes(whole(sizes.width, "width")), source[0].nbytes)
    return [source] if len(shapes) == 1 else _stacked_rows(source, layout)


def _separate_rows(planes: tuple[np.ndarray, ...], layout: Layout, sizes: Sizes) -> list:
    name, shapes = layout.name, _shapes(layout)
    if len(planes) != len(shapes):
        raise FastccError(f"{name} has the planes {tuple(layout.order.split())}; got {len(planes)} planes")
    if sizes.offsets is not None:
        raise FastccError("offsets= places planes in one buffer; leave it out for separate planes")
    strides = [None] * len(shapes) if sizes.stride is None else per_plane(sizes.stride, len(shapes), "stride")
    rows = []
    for plane, shape, stride in zip(planes, shapes, strides, strict=True):
        if plane.ndim == 1:
            (plane,) = rows_of(plane, name, (shape,), sizes._replace(stride=stride))
        elif plane.ndim != 2:
            plane = _joined(plane, shape.size, name)
        rows.append(plane)
    return rows


def _joined(pixels: np.ndarray, size: int, name: str) -> np.ndarray:
    """(rows, pixels, values of `size` bytes in all) as rows of values."""
    if pixels.ndim == 3 and pixels[0, 0].nbytes == size:
        _, count, values = pixels.shape
        if 1 in (count, values) or pixels.strides[1] == values * pixels.strides[2]:
            return pixels.reshape(len(pixels), -1)
    raise FastccError(
        f"{name} needs (rows, stride), or (rows, pixels, values) with {size} bytes a pixel and no gaps; "
        f"got {pixels.dtype} of shape {pixels.shape} and strides {pixels.strides}"
    )


def _stacked_rows(data: np.ndarray, layout: Layout) -> list:
    """Planes that follow each other in one array, which is as wide as the first."""
    name, shapes, (across, down) = layout.name, _shapes(layout), layout.chroma
    parts = across * down + 2
    height, spare = divmod(len(data) * across * down, parts)
    if spare or height % down:
        ratio, multiple = ("3 / 2", 3) if down == 2 else (parts // across,) * 2
        raise FastccError(f"{name} has height * {ratio} rows, a multiple of {multiple}; got {len(data)}")
    if shapes[1].size // across == shapes[0].size:
        return np.split(data, range(height, len(data), height))
    if data[0].nbytes % (across * shapes[0].size) or not data.flags.c_contiguous:
        raise FastccError(
            f"{name} needs the whole buffer, with an even stride: pass width= instead of slicing"
        )
    return [data[:height], *data[height:].reshape(len(shapes) - 1, height // down, -1)]
