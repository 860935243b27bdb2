"""Lens shading from a DNG's opcodes: GainMap, as in phones and drones, and FixVignetteRadial."""

import struct
from collections.abc import Iterator

import numpy as np

from ...colour.shading import Shading, interpolated
from ...errors import FastccError
from .raw_tags import RawTags

_VIGNETTE, _GAIN_MAP = 3, 9
_HEADER = struct.Struct(">I8xI")
_GAIN_MAP_HEADER = struct.Struct(">4i6I4dI")
# 96 spans put a node on each point of the usual maps, which have 12, 16, 24 or 32.
_NODES = np.linspace(0, 1, 97)
# Real files have fewer than ten.
MAX_OPCODES = 1000


def shading_of(tags: RawTags, colours: np.ndarray | None, height: int, width: int) -> Shading | None:
    """`colours` is one period of the mosaic from the active area's corner, or None for a linear DNG."""
    table = None
    try:
        # The second list acts on the mosaic, and the third on RGB.
        for name, sites in (("OpcodeList2", colours), ("OpcodeList3", None)):
            for code, body in _opcodes(tags.get(name, b"")):
                if code == _GAIN_MAP:
                    gains = _gain_map(body, sites, height, width)
                elif code == _VIGNETTE:
                    gains = _vignette(body, height, width)
                else:
                    continue
                table = gains if table is None else table * gains
        if table is not None and not ((table > 1e-3) & (table < 1e3)).all():
            raise ValueError("its gains are out of range")
    except (struct.error, ValueError, TypeError) as error:
        raise FastccError(f"it is damaged: its lens shading cannot be read ({error})") from error
    return None if table is None else Shading(table[None], _NODES, _NODES)


def _opcodes(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Lists are big-endian, whatever the file is."""
    count, start = int.from_bytes(data[:4], "big"), 4
    if count > MAX_OPCODES:
        raise ValueError(f"it has {count} opcodes, and the limit is {MAX_OPCODES}")
    for _ in range(count):
        code, size = _HEADER.unpack_from(data, start)
        start += _HEADER.size + size
        yield code, data[start - size : start]


def _gain_map(body: bytes, colours: np.ndarray | None, height: int, width: int) -> np.ndarray:
    """(nodes, nodes, 4). A map's points are placed over the whole picture, and act within its area."""
    fields = _GAIN_MAP_HEADER.unpack_from(body)
    top, left, bottom, right, first_plane, planes, row_pitch, column_pitch = fields[:8]
    rows, columns, row_step, column_step, first_row, first_column, depth = fields[8:]
    if not (rows and columns and depth and row_pitch and column_pitch):
        raise ValueError("a gain map is empty")
    points = np.frombuffer(body, ">f4", rows * columns * depth, _GAIN_MAP_HEADER.size)
    points = points.reshape(rows, columns, depth)[..., np.minimum([0, 1, 2, 1], depth - 1)]
    points = interpolated(points, 0, first_row + row_step * np.arange(rows), _NODES)
    points = interpolated(points, 1, first_column + column_step * np.arange(columns), _NODES)

    if colours is None:
        touched = np.isin([0, 1, 2, 1], range(first_plane, first_plane + min(planes, 4)))
    elif len(colours) % row_pitch or len(colours) % column_pitch:
        # This mends a few rows or columns, such as those that hold focus sites, and is no lens's.
        touched = np.zeros(4, bool)
    else:
        sites = colours[top % row_pitch :: row_pitch, left % column_pitch :: column_pitch]
        touched = np.isin([0, 1, 2, 3 if 3 in colours else 1], sites)
    if bottom > top and right > left:
        inside = _within(top, bottom, height)[:, None] & _within(left, right, width)
        touched = inside[..., None] & touched
    return np.where(touched, points, 1.0)


def _within(start: int, stop: int, length: int) -> np.ndarray:
    # An area that starts on the second row or column still reaches the edge.
    return np.abs(_NODES * length - (start + stop) / 2) <= (stop - start) / 2 + 2


def _vignette(body: bytes, height: int, width: int) -> np.ndarray:
    """A polynomial in the squared distance from a centre, which is 1 at the farthest corner."""
    *terms, centre_x, centre_y = struct.unpack(">7d", body)
    squares = ((_NODES[:, None] - centre_y) * height) ** 2 + ((_NODES - centre_x) * width) ** 2
    return np.polyval([*reversed(terms), 1], squares / squares.max())[..., None].repeat(4, axis=2)
