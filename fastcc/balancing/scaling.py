"""Applying gains to a frame of any dtype and memory order, with no full-size copy."""

import functools

import numpy as np

from ..colour.spaces import LINEAR_CURVE, Curve
from ..frames.frame import Frame
from ..frames.layouts import ALPHA, BLUE, RED, ChannelPixels, Roles
from ..kernels.gains import RUN, TABLE_GAINS, real_type, row_maximum, row_scaler
from ..kernels.interpolation import stretch_rows
from ..maps.smoothing import stretch_positions
from .bands import bands, copy, is_plain, working_type
from .targets import source_for

_TABLE_PAYS = 2**20
_SLAB_BYTES = 2**22
NO_BLEND = np.zeros(1, np.float32)


def source_and_target(frame: Frame, out: ChannelPixels) -> tuple[np.ndarray, np.ndarray]:
    """The values to read, and those of `out` to write. Whatever else the frame holds is copied to `out`."""
    pixels, in_place = source_for(frame.pixels, out)
    source, target = pixels.values, out.values
    if in_place:
        return source, target
    if is_plain(source) and is_plain(target):
        used = source[0].nbytes // pixels.data[0, 0].nbytes
        out.data[:, used:] = pixels.data[:, used:]
    elif source.nbytes < pixels.data.nbytes or is_plain(target):
        copy(pixels.data, out.data)
        source = target
    return source, target


def white_of(source: np.ndarray, roles: tuple[int, ...], declared: float | None) -> float:
    """The level that no corrected value may pass. With none declared, it is the largest that there is."""
    white = _largest(source, working_type(source.dtype), roles) if declared is None else declared
    return white if source.dtype.kind == "f" else min(white, _highest(source.dtype))


def scale(frame: Frame, encoding: str | None, gains: np.ndarray, out: ChannelPixels) -> None:
    """Write the frame times red and blue `gains` (2, h, w), stretched over it, to `out`."""
    source, target = source_and_target(frame, out)
    dtype = working_type(source.dtype)
    rows_roles = out.roles
    declared, curve = frame.transfer(encoding)
    white = white_of(source, rows_roles[0], declared)
    varying, curved, lift = gains.size > 2, curve != LINEAR_CURVE, bool(gains.min() < 1)
    # A 16-bit table is worth building only for a large frame, and is too large to have a row for each gain.
    few_codes = dtype == np.uint8 or (dtype == np.uint16 and not varying and source.size > _TABLE_PAYS)
    tabled = curved and few_codes and white == _highest(dtype) and not any(frame.black) and source.ndim == 3
    table = np.empty(1, dtype)
    if tabled and varying:
        table = _table_of_all_gains(curve)
    elif tabled:
        table = _table(gains.ravel()[:: 1 if rows_roles[0][0] == RED else -1], curve, dtype)
    kernel = row_scaler(dtype, curved, varying, source.shape[2] if tabled else 0)

    blend = stretch_positions(gains.shape[1], frame.height) if varying else NO_BLEND
    rows_gains = _row_gains(gains, rows_roles, source[0].size, frame.width)
    pattern, sides = _pattern(rows_roles, frame.black, white, dtype)
    for top, values, result in bands(source, target, join=not varying and len(rows_roles) == 1):
        kernel(values, result, rows_gains, blend[top:], pattern, sides, curve_terms(curve), table, lift)


def _largest(source: np.ndarray, dtype: np.dtype, roles: tuple[int, ...]) -> float:
    limits = _limits(dtype, roles)
    kernel = row_maximum(limits.dtype)
    # Last slab first, which leaves in the cache the rows that are scaled first.
    rows = 1 + _SLAB_BYTES // source[0].nbytes
    slabs = (bands(source[y : y + rows], None, join=True) for y in range(0, len(source), rows)[::-1])
    top = max(kernel(values.view(limits.dtype), limits) for slab in slabs for _, values, _ in slab)
    return float(limits.dtype.type(top).view(dtype))


@functools.cache
def _limits(dtype: np.dtype, roles: tuple[int, ...]) -> np.ndarray:
    highest = np.finfo(dtype).max if dtype.kind == "f" else np.iinfo(dtype).max
    return np.resize(np.array([0 if role == ALPHA else highest for role in roles], dtype), RUN).view(
        f"u{dtype.itemsize}"
    )


@functools.cache
def _highest(dtype: np.dtype) -> float:
    """The largest float64 that an integer type can hold."""
    top = np.iinfo(dtype).max
    return float(top if dtype.itemsize < 8 else np.nextafter(float(top), 0))


@functools.lru_cache(maxsize=64)
def _pattern(
    rows_roles: Roles, black: tuple[float, ...], white: float, dtype: np.dtype
) -> tuple[np.ndarray, np.ndarray]:
    opaque = np.inf if dtype.kind == "f" else _highest(dtype)
    roles = np.array(rows_roles)[:, _places(len(rows_roles[0]))]
    levels = np.array([(*black, 0), (white, white, white, white, opaque)], real_type(dtype))
    sides = np.where(_places(len(rows_roles[0])) == 0, 1, -1) * ((roles == RED) | (roles == BLUE))
    return np.ascontiguousarray(levels[:, roles].swapaxes(0, 1)), sides.astype(np.int8, order="C")


@functools.cache
def _places(period: int) -> np.ndarray:
    return np.arange(RUN) % period


@functools.lru_cache(maxsize=16)
def curve_terms(curve: Curve) -> tuple[np.float32, ...]:
    return tuple(np.array(curve, np.float32))


def _row_gains(gains: np.ndarray, rows_roles: Roles, length: int, width: int) -> np.ndarray:
    """For each kind of row, a gain for each value of a run or, for a map, of each of its rows."""
    planes, varying = {RED: gains[0], BLUE: gains[1]}, gains.size > 2
    kinds = np.ones((len(rows_roles), gains.shape[1], length if varying else RUN), np.float32)
    for rows, roles in zip(kinds, rows_roles, strict=True):
        for place, role in enumerate(roles):
            if role in planes and varying:
                positions = stretch_positions(gains.shape[2], width)
                own = positions if length > width else positions[place::2].copy()
                stretch_rows(planes[role], own, place, len(roles), rows)
            elif role in planes:
                rows[:, place :: len(roles)] = planes[role]
    return kinds


@functools.lru_cache(maxsize=4)
def _linear_codes(curve: Curve, top: float) -> np.ndarray:
    return curve.decode(np.arange(top + 1) / top).astype(np.float32)


def _table(gains: np.ndarray, curve: Curve, dtype: np.dtype) -> np.ndarray:
    """What each code becomes under each gain."""
    top = _highest(dtype)
    scaled = np.minimum(gains[:, None] * _linear_codes(curve, top), 1)
    return (curve.encode(scaled) * top + 0.5).astype(dtype).ravel()


@functools.lru_cache(maxsize=4)
def _table_of_all_gains(curve: Curve) -> np.ndarray:
    return _table(TABLE_GAINS, curve, np.dtype(np.uint8))
