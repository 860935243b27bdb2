"""Presenting an array of any dtype and memory order to kernels that take contiguous rows."""

from collections.abc import Iterator

import numpy as np

from ..kernels.copying import byte_swapper, narrow_to_halves, pixel_copier, widen_halves
from ..kernels.words import WORDS

_BAND_VALUES = 2**16


def working_type(dtype: np.dtype) -> np.dtype:
    """Numba reads neither swapped bytes, float16 nor long doubles."""
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return dtype.newbyteorder("=")


def is_plain(array: np.ndarray) -> bool:
    """Whether a kernel can work on the array itself. Its rows may be any distance apart."""
    return array.dtype == working_type(array.dtype) and _has_whole_rows(array)


def _has_whole_rows(array: np.ndarray) -> bool:
    return array[0].flags.c_contiguous and array.flags.aligned


def copy(source: np.ndarray, out: np.ndarray) -> None:
    """Between arrays of one kind and shape that do not overlap."""
    size = source.itemsize
    scattered = source.ndim == 3 and source.strides[1:] != (source.shape[2] * size, size)
    if (
        scattered
        and source.dtype == out.dtype
        and size in WORDS
        and out.flags.c_contiguous
        and out.flags.aligned
    ):
        pixel_copier(WORDS[size])(source.view(WORDS[size]), out.view(WORDS[size]))
    elif size == 2 and source.dtype != out.dtype and _has_whole_rows(source) and _has_whole_rows(out):
        byte_swapper()(*(array.reshape(len(array), -1).view(WORDS[2]) for array in (source, out)))
    else:
        np.copyto(out, source)


def bands(
    source: np.ndarray, target: np.ndarray | None, join: bool = False
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each band's top row, and its 2-D input and output in the working type. Output is stored once full.

    With `join`, rows that touch become one long row.
    """
    result = source if target is None else target
    if is_plain(source) and is_plain(result):
        rows = 1 if join and source.flags.c_contiguous and result.flags.c_contiguous else len(source)
        yield 0, source.reshape(rows, -1), result.reshape(rows, -1)
        return
    # An even number of rows keeps a mosaic's phase.
    height = 2 * max(8, _BAND_VALUES // source[0].size)
    shape, dtype = source[:height].shape, working_type(source.dtype)
    halves = source.itemsize == 2 and dtype.kind == "f"
    whole = np.empty(shape, dtype)
    staging = np.empty(shape, np.float16) if halves else whole
    for top in range(0, len(source), height):
        part = source[top : top + height]
        band, stage = whole[: len(part)], staging[: len(part)]
        copy(part, stage)
        if halves:
            widen_halves(stage.view(np.uint16).ravel(), band.ravel())
        values = band.reshape(1 if join else len(band), -1)
        yield top, values, values
        if target is not None:
            if halves:
                narrow_to_halves(band.ravel(), stage.view(np.uint16).ravel())
            copy(stage, target[top : top + height])
