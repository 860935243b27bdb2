"""Pixel layouts. Each class checks that memory holds what it claims to, and reads samples from it in place.

A new kind of layout is one subclass of `Pixels`, and its rows in the table in `names`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import FastccError
from ..kernels import gathering, mosaics
from ..kernels.words import WORDS
from .arrays import numeric_array
from .memory import Plane, Sizes, rows_of, whole

# What each value along a row is. The first four index `Frame.black`.
RED, GREEN, OTHER_GREEN, BLUE, ALPHA = range(5)
Levels = tuple[float, ...]
NO_BLACK = (0.0, 0.0, 0.0, 0.0)
Roles = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Layout:
    """One arrangement of pixels in memory.

    order: the values as they lie in memory, such as "BGRX", "GRBG" or, a word for each plane, "Y VU".
    bits: in each value, or 0 if the array's dtype says.
    word: what holds a value of more than 8 bits, when the memory comes as bytes.
    packing: how a mosaic's values share bytes.
    chroma: the pixels across and down that share their Cb and Cr.
    shift: the unused bits below a YUV value.
    """

    name: str
    family: "type[Pixels]"
    order: str
    bits: int = 0
    word: str = "<u2"
    packing: int = mosaics.UNPACKED
    chroma: tuple[int, int] = (1, 1)
    shift: int = 0
    yuv_matrix: str = "bt601"
    yuv_range: str = "limited"

    def __hash__(self) -> int:
        # Each frame looks its layout up in several caches.
        return hash(self.name)

    def value_bytes(self, data: np.ndarray) -> int:
        return max(data.itemsize, 1 + (self.bits > 8))

    def numbers(self, rows: np.ndarray) -> np.ndarray:
        """`rows` as this layout's values: a driver's bytes may hold 16-bit ones."""
        if self.bits <= 8 or rows.dtype.char != "B":
            return rows
        if rows.strides[-1] != 1:
            raise FastccError(f"{self.name} bytes must be adjacent within a row; got strides {rows.strides}")
        return rows[..., : rows.shape[-1] // 2 * 2].view(self.word)


class Pixels:
    """A frame's memory, seen through its layout.

    `source` is the memory as it was given, and `data` the form in which `balance` returns it.
    `dtype` is that of the values, and `white` their usual white level, if they have one.
    """

    __slots__ = ("data", "dtype", "height", "layout", "sizes", "source", "white", "width")
    data: Any
    dtype: np.dtype
    height: int
    white: float | None
    width: int

    # What such pixels are, unless declared.
    encoding: str | None = None
    # Whether every sample is a 2×2 block on even pixels, and how far beyond its block, each way, it reads.
    only_blocks = True
    margin = 0

    def __init__(self, source: Any, layout: Layout, sizes: Sizes) -> None:
        self.source, self.layout, self.sizes = source, layout, sizes

    @staticmethod
    def memory(data: Any) -> Any:
        """What a caller passed, as the `source` of this class."""
        return numeric_array(data)

    @property
    def alpha(self) -> np.ndarray | None:
        """An (H, W) view of the opacity, if there is any. A padding byte is none."""
        return None

    @property
    def writable(self) -> bool:
        """Whether `balance` can write this layout."""
        return True

    def gather(
        self, rows: np.ndarray, columns: np.ndarray, blocks: bool, out: np.ndarray, black: Levels = NO_BLACK
    ) -> None:
        """Read samples, as `kernels.gathering` describes. `black` guides interpolation, and stays in."""
        raise NotImplementedError

    def over(self, memory: Any) -> "Pixels | None":
        """The same layout in other memory, if that has the shape and dtype of `source` or `data`."""
        memory = self.memory(memory)
        if form_of(memory) == form_of(self.source):
            return type(self)(memory, self.layout, self.sizes)
        if form_of(memory) == form_of(self.data):
            return type(self)(memory, self.layout, Sizes(self.width))
        return None

    def _fit(self, height: int, room: int) -> None:
        """Take the declared width, if rows of `room` pixels hold it."""
        width, name = self.sizes.width, self.layout.name
        self.height, self.width = height, room if width is None else whole(width, "width")
        if self.width > room:
            raise FastccError(f"the buffer is too short: its rows hold {room} {name} pixels, but {width=}")
        if self.only_blocks and (height < 2 or self.width < 2):
            raise FastccError(f"a {name} frame needs at least 2×2 pixels; got {self.width}×{height}")


class ChannelPixels(Pixels):
    """Pixels whose every value belongs to one channel, so that a gain can scale it alone."""

    __slots__ = ()

    @property
    def values(self) -> np.ndarray:
        """A view of the values, without the rows' padding. Each row starts with a colour."""
        raise NotImplementedError

    @property
    def roles(self) -> Roles:
        """The channels that repeat along each kind of row of `values`."""
        raise NotImplementedError


class RgbPixels(ChannelPixels):
    """(H, W, 3) or (H, W, 4), with any strides. `red` is red's place among the colours: 0 or 2."""

    __slots__ = ("red",)
    only_blocks = False

    def __init__(self, source: np.ndarray, layout: Layout, sizes: Sizes) -> None:
        super().__init__(source, layout, sizes)
        data, order = source, layout.order
        if sizes.flat:
            size = layout.value_bytes(data)
            (rows,) = rows_of(data, layout.name, (Plane(size * len(order)),), sizes, size == 1)
            data = layout.numbers(rows)[:, : int(sizes.width) * len(order)].reshape(len(rows), -1, len(order))
        elif data.ndim == 3 and data.shape[2] == 2 * len(order):
            data = layout.numbers(data)
        shape = data.shape
        if len(shape) != 3 or (shape[2] != 4 and shape[2] != len(order)):
            raise FastccError(f"got an array of shape {shape} as {layout.name!r}; {_shape_remedy(shape)}")
        if layout.bits > 8 * data.itemsize:
            raise FastccError(f"the layout has {layout.bits}-bit values, but the array is {data.dtype}")
        self._fit(shape[0], shape[1])
        self.data, self.dtype = data, data.dtype
        self.red = 0 if "RGB" in order else 2
        self.white = 255 if data.dtype.char == "B" else _declared_white(layout, data)

    @property
    def _colours_first(self) -> np.ndarray:
        return self.data[:, :, 1:] if self.layout.order[0] in "AX" else self.data

    @property
    def rgb(self) -> np.ndarray:
        """A view whose first three channels are red, green and blue."""
        return self._colours_first[:, :, 2::-1] if self.red else self._colours_first

    @property
    def alpha(self) -> np.ndarray | None:
        order = self.layout.order
        if self.data.shape[2] == 3 or "X" in order:
            return None
        return self.data[:, : self.width, 0 if order[0] == "A" else 3]

    @property
    def values(self) -> np.ndarray:
        return self._colours_first[:, : self.width]

    @property
    def roles(self) -> Roles:
        colours = (BLUE, GREEN, RED) if self.red else (RED, GREEN, BLUE)
        return ((*colours, ALPHA)[: self._colours_first.shape[2]],)

    def gather(
        self, rows: np.ndarray, columns: np.ndarray, blocks: bool, out: np.ndarray, black: Levels = NO_BLACK
    ) -> None:
        data = self._colours_first
        if blocks:
            down, across, _ = data.strides
            gatherer = gathering.block_gatherer(data.dtype, abs(down) < abs(across))
        else:
            gatherer = gathering.pixel_gatherer(data.dtype)
        gatherer(as_words(data), self.red, rows, columns, out)


class BayerPixels(ChannelPixels):
    """A mosaic: (H, W) numbers, or (H, stride) bytes as a driver gives them."""

    __slots__ = ("mosaic",)
    encoding = "camera"
    margin = 1

    def __init__(self, source: np.ndarray, layout: Layout, sizes: Sizes) -> None:
        super().__init__(source, layout, sizes)
        data, name = source, layout.name
        if layout.packing:
            if data.dtype.char != "B":
                raise FastccError(f"{name} needs the buffer's bytes as uint8; got {data.dtype}")
            group, size = mosaics.group_of(layout.packing, layout.bits)
        else:
            group, size = 1, layout.value_bytes(data)
        if sizes.flat:
            (data,) = rows_of(data, name, (Plane(size, group),), sizes, size == 1)
        require_rows(data, name)
        groups, spare = divmod(data[0].nbytes, size)
        if layout.packing and spare and sizes.width is None:
            raise FastccError(f"{name} rows of {data.shape[1]} bytes are padded; pass width=, in pixels")
        self._fit(len(data), groups * group)
        self.data, self.mosaic = data, data if layout.packing else layout.numbers(data)
        self.dtype, self.white = self.mosaic.dtype, _declared_white(layout, data)

    @property
    def red_site(self) -> tuple[int, int]:
        """Red's row and column in each 2×2 quad."""
        return divmod(self.layout.order.index("R"), 2)

    @property
    def writable(self) -> bool:
        return not self.layout.packing

    @property
    def values(self) -> np.ndarray:
        return self.mosaic[:, : self.width]

    @property
    def roles(self) -> Roles:
        red_y, red_x = self.red_site
        order = -1 if red_x else 1
        return ((RED, GREEN)[::order], (OTHER_GREEN, BLUE)[::order])[:: -1 if red_y else 1]

    def gather(
        self, rows: np.ndarray, columns: np.ndarray, blocks: bool, out: np.ndarray, black: Levels = NO_BLACK
    ) -> None:
        layout = self.layout
        gatherer = mosaics.bayer_gatherer(self.dtype, layout.packing, layout.bits if layout.packing else 0)
        gatherer(as_words(self.mosaic), layout.order.index("R"), self.width, black, rows, columns, out)


def as_words(data: np.ndarray) -> np.ndarray:
    word = WORDS[data.itemsize]
    return data if data.dtype is word else data.view(word)


def form_of(memory: np.ndarray | tuple[np.ndarray, ...]) -> Any:
    """The dtype and shape of an array, or of each plane."""
    return tuple(map(form_of, memory)) if isinstance(memory, tuple) else (memory.dtype, memory.shape)


def require_rows(data: np.ndarray, name: str) -> None:
    if data.ndim != 2 or len(data) == 1:
        raise FastccError(f"{name} needs a 2-D array of (rows, stride); got shape {data.shape}. {_FLAT}")


_FLAT = "For a flat buffer pass width= and height=, and stride= if its rows are padded"


def _declared_white(layout: Layout, data: np.ndarray) -> int | None:
    # A 16-bit container may hold any number of bits, at either end.
    return None if layout.bits in (0, 16) or data.dtype.kind == "f" else 2**layout.bits - 1


def _shape_remedy(shape: tuple[int, ...]) -> str:
    if len(shape) == 1:
        return f"pass (H, W, 3), or open a file with fastcc.read(path). {_FLAT}"
    if len(shape) == 2 or shape[2:] == (1,):
        return (
            "a gray image has no colour to balance. Pass (H, W, 3), or name a Bayer or YUV layout in a Frame"
        )
    if len(shape) == 4:
        return "this looks like a batch. Use estimate_batch or balance_batch, or pass one image at a time"
    if len(shape) == 3 and shape[0] in (3, 4) and shape[2] != 3:
        return "this looks channels-first. Pass (H, W, 3), with np.moveaxis(image, 0, -1)"
    return "pass (H, W, 3) for rgb and bgr, or (H, W, 4) for rgba and bgra"
