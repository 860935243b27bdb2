"""Finding the rows of each plane in a driver's flat buffer. Sizes here are in bytes."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import FastccError

# Decoders round a plane's rows up to whole coding blocks, and GStreamer to an even number.
_ROW_ALIGNMENTS = (2, 16, 32, 64)
_MACROBLOCK = 16
_GSTREAMER_ALIGNMENT = 4
_STRIDE_ALIGNMENTS = tuple(2**power for power in range(9))
_PAGE = 4096


class Sizes(NamedTuple):
    """What the caller declared of a buffer, unchecked."""

    width: Any = None
    height: Any = None
    stride: Any = None
    offsets: Any = None

    @property
    def flat(self) -> bool:
        return self.height is not None or self.stride is not None or self.offsets is not None


class Plane(NamedTuple):
    """A row holds `size` bytes for every `across` pixels, and serves `down` rows of the picture."""

    size: int
    across: int = 1
    down: int = 1

    def row_bytes(self, width: int) -> int:
        return -(-width // self.across) * self.size

    def rows(self, height: int) -> int:
        return -(-height // self.down)


class _Placement(NamedTuple):
    strides: tuple[int, ...]
    offsets: tuple[int, ...]


class _Picture(NamedTuple):
    name: str
    planes: tuple[Plane, ...]
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}×{self.height} {self.name}"

    def strides(self, alignment: int = 1) -> tuple[int, ...]:
        return tuple(_round_up(plane.row_bytes(self.width), alignment) for plane in self.planes)

    def strides_from(self, stride: int) -> tuple[int, ...]:
        """In V4L2, each plane is padded in proportion to the first."""
        first, *others = self.planes
        return (stride, *(plane.row_bytes(-(-stride // first.size)) for plane in others))

    def stacked(self, strides: tuple[int, ...], row_alignment: int = 1) -> tuple[_Placement, set[int]]:
        """Planes one after another, and the buffer's size with and without spare rows after the last."""
        height = _round_up(self.height, row_alignment)
        sizes = (plane.rows(height) * stride for plane, stride in zip(self.planes, strides, strict=True))
        *offsets, end = itertools.accumulate(sizes, initial=0)
        placement = _Placement(strides, tuple(offsets))
        return placement, {end, self.end(placement)}

    def end(self, placement: _Placement) -> int:
        places = zip(self.planes, *placement, strict=True)
        return max(offset + plane.rows(self.height) * stride for plane, stride, offset in places)


def whole(value: Any, name: str, least: int = 1) -> int:
    # OpenCV reports sizes as floats.
    if isinstance(value, (int, np.integer, float)) and value >= least and value % 1 == 0:
        return int(value)
    raise FastccError(f"{name} must be a positive whole number; got {value!r}")


def per_plane(values: Any, count: int, name: str, least: int = 1) -> tuple[int, ...]:
    """GStreamer lists four strides and offsets, whatever the number of planes."""
    if not isinstance(values, (Sequence, np.ndarray)) or np.ndim(values) != 1 or len(values) < count:
        raise FastccError(f"{name} must have a number for each of {count} planes; got {values!r}")
    return tuple(whole(value, name, least) for value in values[:count])


def rows_of(
    data: np.ndarray, name: str, planes: tuple[Plane, ...], sizes: Sizes, maybe_16_bit: bool = False
) -> list[np.ndarray]:
    """Each plane as a (rows, stride) view of `data`. `maybe_16_bit` says that the layout has a wider twin."""
    if sizes.width is None or sizes.height is None:
        raise FastccError("a flat buffer needs both width= and height=, and stride= if its rows are padded")
    if not data.flags.c_contiguous:
        raise FastccError(
            "height= and stride= describe one unbroken buffer; leave them out for a sliced array"
        )
    picture = _Picture(name, planes, whole(sizes.width, "width"), whole(sizes.height, "height"))
    stride, offsets = sizes.stride, sizes.offsets
    if stride is None and data.ndim > 1 and len(data) >= picture.height > 1:
        stride = data[0].nbytes if data[0].nbytes >= picture.strides()[0] else None
    if stride is not None:
        stride = whole(stride, "stride") if np.isscalar(stride) else per_plane(stride, len(planes), "stride")
    if offsets is not None:
        offsets = per_plane(offsets, len(planes), "offsets", 0)
    placement = _place(picture, data.nbytes, stride, offsets, maybe_16_bit)

    item, flat, views = data.itemsize, data.reshape(-1), []
    for plane, step, offset in zip(planes, *placement, strict=True):
        if step % item or offset % item:
            raise FastccError(f"a stride of {step} bytes at offset {offset} does not fit {data.dtype} values")
        rows = plane.rows(picture.height)
        views.append(flat[offset // item : (offset + rows * step) // item].reshape(rows, -1))
    return views


def refuse_16_bit_stride(name: str, used: int, stride: int) -> None:
    """Rows of twice the bytes are not padding, unless an alignment explains them."""
    narrow, wide = ({_round_up(size, step) for step in _STRIDE_ALIGNMENTS} for size in (used, 2 * used))
    if stride in wide - narrow:
        raise FastccError(
            f"rows of {stride} bytes are twice the {used} that 8-bit {name} takes at this width. {_NAME_IT}"
        )


_NAME_IT = "If the values are 16-bit, use their own layout, such as rgb16, P010 or SRGGB16"


@functools.lru_cache(maxsize=64)
def _place(
    picture: _Picture,
    size: int,
    stride: int | tuple[int, ...] | None,
    offsets: tuple[int, ...] | None,
    maybe_16_bit: bool,
) -> _Placement:
    choices = _stride_choices(picture, stride)
    plain = picture.stacked(choices[0])[0] if offsets is None else _Placement(choices[0], offsets)
    needed = picture.end(plain)
    if size < needed:
        raise FastccError(f"the buffer is too short: {picture} takes {needed} bytes, and it holds {size}")
    if offsets is not None:
        _refuse_overlap(picture, plain)
        return plain
    if maybe_16_bit:
        refuse_16_bit_stride(picture.name, picture.strides()[0], choices[0][0])
    if size == needed:
        return plain

    amount = f"{picture} takes {needed} bytes, and the buffer holds {size}"
    row_alignments = (1, *_ROW_ALIGNMENTS) if len(picture.planes) > 1 else (1,)
    known = [picture.stacked(strides, rows) for strides in choices for rows in row_alignments]
    fitting = {placement for placement, ends in known if size in ends}
    if stride is None:
        # Wider rows can take exactly the room of spare ones, as in a square frame.
        wider = (picture.strides_from(picture.strides(step)[0]) for step in _STRIDE_ALIGNMENTS[3:])
        rivals = {placement for placement, ends in map(picture.stacked, wider) if size in ends}
        if len(fitting) == 1 and rivals <= fitting and size != 2 * needed:
            return fitting.pop()
        twin = f". {_NAME_IT}" if maybe_16_bit and size == 2 * needed else ""
        raise FastccError(f"{amount}. If its rows are padded, pass stride={twin}")
    if maybe_16_bit and size == 2 * needed:
        raise FastccError(f"{amount}. {_NAME_IT}; if it holds two frames, pass one")

    # What is left is a tail: the rest of a memory page, or one that no usual padding could hide in.
    fitting = fitting or {
        placement for placement, ends in known if size in (_round_up(end, _PAGE) for end in ends)
    }
    padded, _ = picture.stacked(choices[0], _MACROBLOCK)
    if not fitting and (padded == plain or size < picture.end(padded)):
        return plain
    if len(fitting) == 1:
        return fitting.pop()
    raise FastccError(
        f"{amount}, so where its chroma starts is unknown. Pass each plane's first byte in offsets=, "
        f"which is {plain.offsets} if the spare bytes come last"
    )


def _stride_choices(picture: _Picture, stride: int | tuple[int, ...] | None) -> list[tuple[int, ...]]:
    """The strides that a declaration may mean, the plainest first."""
    tight, gstreamer = picture.strides(), picture.strides(_GSTREAMER_ALIGNMENT)
    if stride is None:
        return [tight, gstreamer]
    strides = picture.strides_from(stride) if isinstance(stride, int) else stride
    for given, used in zip(strides, tight, strict=True):
        if given < used:
            raise FastccError(f"stride={stride} does not fit {picture}, whose rows take {used} bytes")
    return [strides, gstreamer] if stride == gstreamer[0] else [strides]


def _refuse_overlap(picture: _Picture, placement: _Placement) -> None:
    """Planes may follow each other in any order, or lie side by side in rows of one stride."""
    places = sorted(zip(placement.offsets, placement.strides, picture.planes, strict=True))
    for (start, stride, plane), (other_start, other_stride, other) in itertools.combinations(places, 2):
        used, gap = plane.row_bytes(picture.width), other_start - start
        after = gap >= (plane.rows(picture.height) - 1) * stride + used
        beside = stride == other_stride and used <= gap % stride <= stride - other.row_bytes(picture.width)
        if not (after or beside):
            raise FastccError(f"the planes of {picture} overlap at offsets={placement.offsets}")


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment
