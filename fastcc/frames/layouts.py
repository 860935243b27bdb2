"""Pixel layouts. Each checks that a buffer holds what it claims to, and reads samples from it in place."""

import math
from typing import Any

import numpy as np

from ..errors import FastccError
from ..kernels import gathering, mosaics
from ..kernels.words import WORDS

RGB_LAYOUTS = ("rgb", "bgr", "rgba", "bgra")
# libcamera names a pixel as one little-endian word, so its bytes run the other way.
_LIBCAMERA_RGB = {"RGB888": "bgr", "BGR888": "rgb", "XRGB8888": "bgra", "XBGR8888": "rgba"}
_INTERLEAVED_YUV = ("YUYV", "YVYU", "UYVY", "VYUY")
_YUV_420 = ("NV12", "NV21", "YUV420", "YVU420")
YUV_LAYOUTS = _YUV_420 + _INTERLEAVED_YUV
# Red's place in the quad, the bits in a sample, and whether samples are packed.
_BAYER_LAYOUTS = {
    f"S{order}{bits}{packing}": (order.index("R"), bits, bool(packing))
    for order in ("RGGB", "GRBG", "GBRG", "BGGR")
    for packing, depths in (("", (8, 10, 12, 14, 16)), ("_CSI2P", (10, 12, 14)))
    for bits in depths
}
# The luma weights of red and blue.
_YUV_MATRICES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
# Luma's black, and the spans of luma and chroma.
_YUV_RANGES = {"limited": (16, 219, 224), "full": (0, 255, 255)}


class RgbPixels:
    """(H, W, 3) or (H, W, 4), with any strides."""

    __slots__ = ("data", "height", "red", "white", "width")
    margin = 0

    def __init__(self, data: np.ndarray, layout: str, width: int | None) -> None:
        shape = data.shape
        if len(shape) != 3 or (shape[2] != 4 and shape[2] != len(layout)):
            raise FastccError(f"got an array of shape {shape} as {layout!r}; {_shape_remedy(shape)}")
        self.height, self.width, _ = shape
        if width is not None:
            self.width = _fitting_width(width, self.width, layout)
        self.data = data
        self.red = 0 if layout[0] == "r" else 2
        self.white = 255 if data.dtype.char == "B" else None

    @property
    def rgb(self) -> np.ndarray:
        """A view whose first three channels are red, green and blue."""
        return self.data[:, :, 2::-1] if self.red else self.data

    @property
    def alpha(self) -> np.ndarray | None:
        """An (H, W) view of the fourth channel, if there is one and it is not padding."""
        return self.data[:, : self.width, 3] if self.data.shape[2] == 4 else None

    def gather(self, rows: np.ndarray, columns: np.ndarray, blocks: bool, out: np.ndarray) -> None:
        data = self.data
        if blocks:
            down, across, _ = data.strides
            gatherer = gathering.block_gatherer(data.dtype, abs(down) < abs(across))
        else:
            gatherer = gathering.pixel_gatherer(data.dtype)
        gatherer(_as_words(data), self.red, rows, columns, out)


class BayerPixels:
    """A mosaic: (H, W) numbers, or (H, stride) bytes as a driver gives them."""

    __slots__ = ("height", "mosaic", "packed_bits", "site", "white", "width")
    # Pixels beyond its 2×2 block, each way, that a sample reads.
    margin = 1
    alpha = None

    def __init__(self, data: np.ndarray, layout: str, width: int | None) -> None:
        if layout not in _BAYER_LAYOUTS:
            raise FastccError(_unknown_layout(layout))
        self.site, bits, packed = _BAYER_LAYOUTS[layout]
        self.packed_bits = bits if packed else 0
        _require_rows(data, layout, bytes_only=packed)
        if packed:
            groups, spare = divmod(data.shape[1], mosaics.CSI2_GROUPS[bits][1])
            room = groups * mosaics.CSI2_GROUPS[bits][0]
            if spare and width is None:
                raise FastccError(
                    f"{layout} rows of {data.shape[1]} bytes are padded; pass width=, in pixels"
                )
        else:
            if data.dtype.char == "B" and bits > 8:
                if data.strides[1] != 1:
                    raise FastccError(
                        f"{layout} bytes must be adjacent within a row; got strides {data.strides}"
                    )
                data = data[:, : data.shape[1] // 2 * 2].view("<u2")
            room = data.shape[1]
        self.mosaic = data
        self.height, self.width = len(data), _fitting_width(width, room, layout)
        _require_blocks(self.height, self.width, layout)
        # A 16-bit container may hold any number of bits, at either end.
        self.white = None if bits == 16 or data.dtype.kind == "f" else 2**bits - 1

    @property
    def red_site(self) -> tuple[int, int]:
        """Red's row and column in each 2×2 quad."""
        return divmod(self.site, 2)

    def gather(self, rows: np.ndarray, columns: np.ndarray, blocks: bool, out: np.ndarray) -> None:
        gatherer = mosaics.bayer_gatherer(self.mosaic.dtype, self.packed_bits)
        gatherer(_as_words(self.mosaic), self.site, self.width, rows, columns, out)


class YuvPixels:
    """(H * 3 / 2, stride) bytes for 4:2:0; (H, stride) or (H, W, 2) for YUYV and its kin."""

    __slots__ = ("height", "planes", "row_shift", "to_rgb", "white", "width")
    margin = 0
    alpha = None

    def __init__(self, data: np.ndarray, layout: str, width: int | None, matrix: str, range_: str) -> None:
        if matrix not in _YUV_MATRICES or range_ not in _YUV_RANGES:
            raise FastccError(
                f"got yuv_matrix={matrix!r} and yuv_range={range_!r}; "
                f"use one of {list(_YUV_MATRICES)} and one of {list(_YUV_RANGES)}"
            )
        self.to_rgb = _YUV_TO_RGB[matrix, range_]
        self.white = 255
        self.row_shift = int(layout in _YUV_420)
        if not self.row_shift and data.ndim == 3 and data.shape[2] == 2:
            data = data.reshape(len(data), -1)
        _require_rows(data, layout, bytes_only=True)
        self.planes = _yuv_planes(data, layout)
        room = data.shape[1] // 2 * 2 if self.row_shift else data.shape[1] // 4 * 2
        self.height, self.width = len(self.planes[0]), _fitting_width(width, room, layout)
        _require_blocks(self.height, self.width, layout)

    def gather(self, rows: np.ndarray, columns: np.ndarray, blocks: bool, out: np.ndarray) -> None:
        gathering.yuv_gatherer()(*self.planes, self.row_shift, self.to_rgb, rows, columns, out)


Pixels = RgbPixels | BayerPixels | YuvPixels


def layout_name(layout: Any) -> str:
    """The usual spelling of a layout, given in any letter case or as a libcamera format object."""
    name = str(layout).upper()
    return name.lower() if name.lower() in RGB_LAYOUTS else _LIBCAMERA_RGB.get(name, name)


def rows_of(data: np.ndarray, layout: str, width: Any, height: Any, stride: Any) -> np.ndarray:
    """View a driver's whole buffer in rows. `stride` is in bytes, and with none the rows are unpadded."""
    if width is None or height is None:
        raise FastccError("a flat buffer needs both width= and height=, and stride= if its rows are padded")
    if not data.flags.c_contiguous:
        raise FastccError(
            "height= and stride= describe one unbroken buffer; leave them out for a sliced array"
        )
    width, height = _whole(width, "width"), _whole(height, "height")
    if layout in _YUV_420 and height % 2:
        raise FastccError(f"{layout} needs an even height; got {height}")
    rows = height * 3 // 2 if layout in _YUV_420 else height
    used = _items_in_row(layout, width, data.itemsize)
    pitch, uneven = (used, 0) if stride is None else divmod(_whole(stride, "stride"), data.itemsize)
    if pitch < used or uneven:
        raise FastccError(
            f"stride={stride} does not fit {width} {layout} pixels of {data.dtype}, "
            f"which take {used * data.itemsize} bytes"
        )
    # Spare bytes may be padding in every row or a tail after the last, so only a stride can settle it.
    if data.size < rows * pitch or (stride is None and data.size > rows * pitch):
        cause = "too short" if data.size < rows * pitch else "padded, so pass stride="
        raise FastccError(
            f"the buffer is {cause}: {width}×{height} {layout} takes {rows * pitch * data.itemsize} bytes, "
            f"and it holds {data.nbytes}"
        )
    lines = data.reshape(-1)[: rows * pitch].reshape(rows, pitch)
    return lines[:, :used].reshape(height, width, -1) if layout in RGB_LAYOUTS else lines


def _items_in_row(layout: str, width: int, item_size: int) -> int:
    if layout in RGB_LAYOUTS:
        return width * len(layout)
    if layout in YUV_LAYOUTS:
        return width if layout in _YUV_420 else 2 * width
    if layout not in _BAYER_LAYOUTS:
        raise FastccError(_unknown_layout(layout))
    _, bits, packed = _BAYER_LAYOUTS[layout]
    if packed:
        return math.ceil(width / mosaics.CSI2_GROUPS[bits][0]) * mosaics.CSI2_GROUPS[bits][1]
    return 2 * width if bits > 8 and item_size == 1 else width


def _as_words(data: np.ndarray) -> np.ndarray:
    word = WORDS[data.itemsize]
    return data if data.dtype is word else data.view(word)


def _yuv_planes(data: np.ndarray, layout: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Views of Y, Cb and Cr."""
    if layout in _INTERLEAVED_YUV:
        return (
            data[:, layout.index("Y") :: 2],
            data[:, layout.index("U") :: 4],
            data[:, layout.index("V") :: 4],
        )
    if len(data) % 3:
        raise FastccError(f"{layout} has height * 3 / 2 rows, a multiple of 3; got {len(data)}")
    height = len(data) // 3 * 2
    if layout[0] == "N":
        first, second = data[height:, ::2], data[height:, 1::2]
    elif data.shape[1] % 2 or not data.flags.c_contiguous:
        raise FastccError(
            f"{layout} needs the whole buffer, with an even stride: pass width= instead of slicing"
        )
    else:
        chroma = data[height:].reshape(2, height // 2, -1)
        first, second = chroma[0], chroma[1]
    return (data[:height], first, second) if layout in ("NV12", "YUV420") else (data[:height], second, first)


def _yuv_to_rgb(matrix: str, range_: str) -> np.ndarray:
    red, blue = _YUV_MATRICES[matrix]
    black, luma_span, chroma_span = _YUV_RANGES[range_]
    red_cr, blue_cb = 510 * (1 - red) / chroma_span, 510 * (1 - blue) / chroma_span
    green = 1 - red - blue
    terms = (black, 255 / luma_span, red_cr, -blue_cb * blue / green, -red_cr * red / green, blue_cb)
    return np.array(terms, np.float32)


_YUV_TO_RGB = {
    (matrix, range_): _yuv_to_rgb(matrix, range_) for matrix in _YUV_MATRICES for range_ in _YUV_RANGES
}


def _whole(value: Any, name: str) -> int:
    # OpenCV reports sizes as floats.
    if isinstance(value, (int, np.integer, float)) and value >= 1 and value % 1 == 0:
        return int(value)
    raise FastccError(f"{name} must be a positive whole number; got {value!r}")


def _fitting_width(width: Any, room: int, layout: str) -> int:
    if width is None:
        return room
    if _whole(width, "width") > room:
        raise FastccError(f"the buffer is too short: its rows hold {room} {layout} pixels, but width={width}")
    return int(width)


def _require_rows(data: np.ndarray, layout: str, bytes_only: bool) -> None:
    if data.ndim != 2 or len(data) == 1:
        raise FastccError(
            f"{layout} needs a 2-D array of (rows, stride); got shape {data.shape}. "
            "For a flat buffer pass width= and height=, and stride= if its rows are padded"
        )
    if bytes_only and data.dtype.char != "B":
        raise FastccError(f"{layout} needs the buffer's bytes as uint8; got {data.dtype}")


def _require_blocks(height: int, width: int, layout: str) -> None:
    if height < 2 or width < 2:
        raise FastccError(f"a {layout} frame needs at least 2×2 pixels; got {width}×{height}")


def _shape_remedy(shape: tuple[int, ...]) -> str:
    if len(shape) == 2 or shape[2:] == (1,):
        return (
            "a gray image has no colour to balance. Pass (H, W, 3), or name a Bayer or YUV layout in a Frame"
        )
    if len(shape) == 4:
        return "this looks like a batch. Pass one (H, W, 3) image at a time"
    if len(shape) == 3 and shape[0] in (3, 4) and shape[2] != 3:
        return "this looks channels-first. Pass (H, W, 3), with np.moveaxis(image, 0, -1)"
    return "pass (H, W, 3) for rgb and bgr, or (H, W, 4) for rgba and bgra"


def _unknown_layout(layout: str) -> str:
    if "PISP_COMP" in layout:
        return (
            f"{layout} is compressed; request an uncompressed raw format instead, such as SRGGB16 or SBGGR16"
        )
    names = ", ".join(RGB_LAYOUTS + YUV_LAYOUTS)
    return f"unknown layout {layout!r}; use {names}, or a Bayer name such as SRGGB10 or SBGGR12_CSI2P"
