"""Pixel layouts. Each checks that a buffer holds what it claims to, and reads samples from it in place."""

import re
from typing import Any

import numpy as np

from .errors import FastccError
from .kernels import gathering

RGB_LAYOUTS = ("rgb", "bgr", "rgba", "bgra")
YUV_LAYOUTS = ("NV12", "YUV420", "YUYV")
_BAYER_NAME = re.compile(r"S(RGGB|GRBG|GBRG|BGGR)(?:(8|10|12|14|16)|(10|12|14)_CSI2P)")
# The luma weights of red and blue.
_YUV_MATRICES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
# Luma's black, and the spans of luma and chroma.
_YUV_RANGES = {"limited": (16, 219, 224), "full": (0, 255, 255)}


class RgbPixels:
    """(H, W, 3) or (H, W, 4), with any strides."""

    __slots__ = ("height", "rgb", "white", "width")

    def __init__(self, data: np.ndarray, layout: str, width: int | None) -> None:
        if data.ndim != 3 or data.shape[2] not in ((3, 4) if len(layout) == 3 else (4,)):
            raise FastccError(
                f"got an array of shape {data.shape} as {layout!r}; {_shape_remedy(data.shape)}"
            )
        self.height, self.width, _ = data.shape
        if width is not None:
            self.width = _fitting_width(width, self.width, layout)
        self.rgb = data if layout[0] == "r" else data[:, :, 2::-1]
        self.white = 255 if data.dtype.char == "B" else None

    def gather(self, rows: np.ndarray, columns: np.ndarray, blocks: bool, out: np.ndarray) -> None:
        dtype = self.rgb.dtype
        gathering.rgb_gatherer(dtype, blocks)(
            self.rgb.view(gathering.WORDS[dtype.itemsize]), rows, columns, out
        )


class BayerPixels:
    """A mosaic: (H, W) numbers, or (H, stride) bytes as a driver gives them."""

    __slots__ = ("height", "mosaic", "packed_bits", "red_site", "white", "width")

    def __init__(self, data: np.ndarray, layout: str, width: int | None) -> None:
        name = _BAYER_NAME.fullmatch(layout)
        if name is None:
            raise FastccError(_unknown_layout(layout))
        order, bits = name[1], int(name[2] or name[3])
        self.packed_bits = bits if name[3] else 0
        self.red_site = divmod(order.index("R"), 2)
        _require_rows(data, layout, bytes_only=bool(self.packed_bits))
        if self.packed_bits:
            group = 2 if bits == 12 else 4
            room = data.shape[1] // (group * bits // 8) * group
            if width is None:
                raise FastccError(f"{layout} needs width=, in pixels: rows of packed bytes may be padded")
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

    def gather(self, rows: np.ndarray, columns: np.ndarray, blocks: bool, out: np.ndarray) -> None:
        dtype = self.mosaic.dtype
        words = self.mosaic.view(gathering.WORDS[dtype.itemsize])
        gathering.bayer_gatherer(dtype, self.packed_bits)(words, *self.red_site, rows, columns, out)


class YuvPixels:
    """(H * 3 / 2, stride) bytes for NV12 and YUV420; (H, stride) or (H, W, 2) for YUYV."""

    __slots__ = ("height", "planes", "row_shift", "to_rgb", "white", "width")

    def __init__(self, data: np.ndarray, layout: str, width: int | None, matrix: str, range_: str) -> None:
        if matrix not in _YUV_MATRICES or range_ not in _YUV_RANGES:
            raise FastccError(
                f"got yuv_matrix={matrix!r} and yuv_range={range_!r}; "
                f"use one of {list(_YUV_MATRICES)} and one of {list(_YUV_RANGES)}"
            )
        self.to_rgb = _YUV_TO_RGB[matrix, range_]
        self.white = 255
        self.row_shift = int(layout != "YUYV")
        if layout == "YUYV" and data.ndim == 3 and data.shape[2] == 2:
            data = data.reshape(len(data), -1)
        _require_rows(data, layout, bytes_only=True)
        self.planes = _yuv_planes(data, layout)
        luma, _, cr = self.planes
        self.height, self.width = len(luma), _fitting_width(width, 2 * cr.shape[1], layout)
        _require_blocks(self.height, self.width, layout)

    def gather(self, rows: np.ndarray, columns: np.ndarray, blocks: bool, out: np.ndarray) -> None:
        gathering.yuv_gatherer()(*self.planes, self.row_shift, self.to_rgb, rows, columns, out)


Pixels = RgbPixels | BayerPixels | YuvPixels


def _yuv_planes(data: np.ndarray, layout: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if layout == "YUYV":
        return data[:, ::2], data[:, 1::4], data[:, 3::4]
    if len(data) % 3:
        raise FastccError(f"{layout} has height * 3 / 2 rows, a multiple of 3; got {len(data)}")
    height = len(data) // 3 * 2
    if layout == "NV12":
        return data[:height], data[height:, ::2], data[height:, 1::2]
    if data.shape[1] % 2 or not data.flags.c_contiguous:
        raise FastccError(
            "YUV420 needs the whole buffer, with an even stride: pass width= instead of slicing"
        )
    cb, cr = data[height:].reshape(2, height // 2, -1)
    return data[:height], cb, cr


def _yuv_to_rgb(matrix: str, range_: str) -> tuple[np.float32, ...]:
    red, blue = _YUV_MATRICES[matrix]
    black, luma_span, chroma_span = _YUV_RANGES[range_]
    red_cr, blue_cb = 510 * (1 - red) / chroma_span, 510 * (1 - blue) / chroma_span
    green = 1 - red - blue
    terms = (black, 255 / luma_span, red_cr, -blue_cb * blue / green, -red_cr * red / green, blue_cb)
    return tuple(np.array(terms, np.float32))


_YUV_TO_RGB = {
    (matrix, range_): _yuv_to_rgb(matrix, range_) for matrix in _YUV_MATRICES for range_ in _YUV_RANGES
}


def _fitting_width(width: Any, room: int, layout: str) -> int:
    if width is None:
        return room
    if not isinstance(width, int | np.integer) or width < 1:
        raise FastccError(f"width must be a positive whole number of pixels; got {width!r}")
    if width > room:
        raise FastccError(f"the buffer is too short: its rows hold {room} {layout} pixels, but width={width}")
    return int(width)


def _require_rows(data: np.ndarray, layout: str, bytes_only: bool) -> None:
    if data.ndim != 2:
        raise FastccError(
            f"{layout} needs a 2-D array of (rows, stride); got shape {data.shape}. "
            "Reshape a flat buffer with .reshape(-1, stride)"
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
