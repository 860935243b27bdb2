"""Helpers that keep a pass over a large frame at the speed of its memory."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload

from .compilation import inline

_CACHE_LINE = 64


def rows_type(dtype: np.dtype, readonly: bool) -> Any:
    """The Numba type of rows that are each contiguous, any distance apart. Reach one through `adjacent`."""
    return numba.types.Array(numba.from_dtype(dtype), 2, "A", readonly=readonly)


@inline
def aligned(count: int, dtype: type[np.generic]) -> np.ndarray:
    """Zeros that start a cache line, since a vector that straddles two takes twice as long."""
    room = np.zeros(count + _CACHE_LINE, dtype)
    return room[-np.int64(room.ctypes.data) % _CACHE_LINE // room.itemsize :]


def _hint(line: np.ndarray, byte: int) -> None:
    """With the JIT off there is nothing to gain."""


@intrinsic
def _llvm_prefetch(_typing_context: Any, line: Any, byte: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        start = builder.bitcast(context.make_array(line)(context, builder, arguments[0]).data, pointer)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # To be read, into every level of the cache, as data.
        builder.call(function, [builder.gep(start, [arguments[1]]), number(0), number(3), number(1)])
        return context.get_dummy_value()

    return numba.core.typing.signature(numba.void, line, numba.int64), generate


@overload(_hint, inline="always")
def _compiled_hint(line, byte):  # type: ignore[no-untyped-def]
    return lambda line, byte: _llvm_prefetch(line, byte)


@inline
def prefetch(line: np.ndarray, start: int, count: int) -> None:
    """Ask for `count` bytes while others are worked on. A hint past the end of `line` does no harm."""
    for byte in range(0, count, _CACHE_LINE):
        _hint(line, start + byte)


def borrowed(array: np.ndarray) -> np.ndarray:
    """A view that Numba does not count, since counting is atomic and so slow. `array` must outlive it."""
    return array


@intrinsic
def _uncounted(_typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = cgutils.get_null_value(view.meminfo.type)
        return view._getvalue()

    return numba.core.typing.signature(array, array), generate


@overload(borrowed, inline="always")
def _compiled_borrowed(array):  # type: ignore[no-untyped-def]
    return lambda array: _uncounted(array)
