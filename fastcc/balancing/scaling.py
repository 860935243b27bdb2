"""Applying gains to a frame of any dtype and memory order, with no full-size copy."""

import functools

import numpy as np

from ..colour.spaces import LINEAR_CURVE, Curve
from ..frames.frame import Frame
from ..frames.layouts import ALPHA, BLUE, RED, ChannelPixels
from ..kernels.gains import RUN, TABLE_GAINS, real_type, row_maximum, row_scaler
from ..kernels.interpolation import stretch_rows
from ..maps.smoothing import stretch_positions
from .bands import bands, copy, is_plain, working_type
from .targets import source_for

_TABLE_PAYS = 2**20
NO_BLEND = np.zeros(1, np.float32)


def source_and_target(frame: Frame, out: ChannelPixels) -> tuple[np.ndarray, np.ndarray]:
    """The values to read, and those of `out` to write. Whatever else the frame holds is copied to `out`."""
    pixels, in_place = source_for(frame.pixels, out)
    source, target = pixels.values, out.values
    if not in_place and (source.nbytes < pixels.data.nbytes or (is_plain(target) and not is_plain(source))):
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
    rows_gains = [_row_gains(gains, roles, source[0].size, frame.width) for roles in rows_roles]
    for top, values, result in bands(source, target):
        if not varying and len(rows_roles) == 1:
            values, result = values.reshape(1, -1), result.reshape(1, -1)
        for first_row, roles in enumerate(rows_roles):
            span = (first_row, len(rows_roles), values.shape[1])
            pattern, sides = _pattern(roles, frame.black, white, dtype)
            kernel(
                values,
                result,
                span,
                rows_gains[first_row],
                blend[top:],
                pattern,
                sides,
                curve_terms(curve),
                table,
                lift,
            )


def _largest(source: np.ndarray, dtype: np.dtype, roles: tuple[int, ...]) -> float:
    limits = _limits(dtype, roles)
    kernel = row_maximum(limits.dtype)
    top = max(kernel(values.view(limits.dtype), limits) for _, values, _ in bands(source, None))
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
    roles: tuple[int, ...], black: tuple[float, ...], white: float, dtype: np.dtype
) -> tuple[np.ndarray, np.ndarray]:
    opaque = np.inf if dtype.kind == "f" else _highest(dtype)
    levels = [(0, opaque) if role == ALPHA else (black[role], white) for role in roles]
    sides = [(1 if place == 0 else -1) * (role in (RED, BLUE)) for place, role in enumerate(roles)]
    places = _places(len(roles))
    pattern = np.array(levels, real_type(dtype)).T.take(places, axis=1)
    return pattern, np.array(sides, np.int8)[places]


@functools.cache
def _places(period: int) -> np.ndarray:
    return np.arange(RUN) % period


@functools.lru_cache(maxsize=16)
def curve_terms(curve: Curve) -> tuple[np.float32, ...]:
    return tuple(np.array(curve, np.float32))


def _row_gains(gains: np.ndarray, roles: tuple[int, ...], length: int, width: int) -> np.ndarray:
    """A gain for each value of a run or, for a map, of each of its rows."""
    planes = {RED: gains[0], BLUE: gains[1]}
    if gains.size == 2:
        return np.array([planes[role].item() if role in planes else 1 for role in roles], np.float32)[
            _places(len(roles))
        ][None]
    rows = np.ones((gains.shape[1], length), np.float32)
    positions = stretch_positions(gains.shape[2], width)
    for place, role in enumerate(roles):
        if role in planes:
            own = positions if length > width else positions[place::2].copy()
            stretch_rows(planes[role], own, place, len(roles), rows)
    return rows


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
