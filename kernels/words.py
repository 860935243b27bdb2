"""Read numbers of any type from their stored words. Numba itself reads neither float16 nor swapped bytes."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, overload

from .arithmetic import INFINITY, from_bits
from .compilation import inline

# Data is passed in viewed as the unsigned type of its item size.
WORDS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
UNSIGNED, SIGNED, FLOAT = range(3)

# Kind, item size, and whether the bytes are swapped.
Storage = tuple[int, int, bool]


def storage_of(dtype: np.dtype) -> Storage:
    return "uif".index(dtype.kind), dtype.itemsize, not dtype.isnative


@inline
def _reverse_bytes(bits: np.uint64) -> np.uint64:
    bytes_, pairs = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0000FFFF0000FFFF)
    bits = (bits & bytes_) << np.uint64(8) | (bits >> np.uint64(8)) & bytes_
    bits = (bits & pairs) << np.uint64(16) | (bits >> np.uint64(16)) & pairs
    return bits << np.uint64(32) | bits >> np.uint64(32)


@inline
def number(word: np.unsignedinteger, storage: Storage) -> np.float32:
    """With a constant `storage`, all but one branch compile away."""
    kind, size, swapped = storage
    bits = np.uint64(word)
    spare = np.uint64(64 - 8 * size)
    if swapped:
        bits = _reverse_bytes(bits) >> spare
    if kind == UNSIGNED:
        return np.float32(bits)
    if kind == SIGNED:
        return np.float32(np.int64(bits << spare) >> np.int64(spare))
    if size == 8:
        return np.float32(np.uint64(bits).view(np.float64))
    if size == 4:
        return from_bits(np.uint32(bits))
    # Half floats from 0x7C00 up are infinite, NaN or negative: all equally unusable. The rest are
    # rebuilt without passing through a subnormal float32, which some processors take slowly.
    if bits >= 0x7C00:
        return -INFINITY
    normal = from_bits((bits << np.uint64(13)) + np.uint64(112 << 23))
    return normal if bits >= 0x0400 else np.float32(bits) * np.float32(2.0**-24)


def adjacent(words: np.ndarray) -> np.ndarray:
    """A flat view, typed so that loops vectorise. Use it only if `words` is contiguous."""
    return words.reshape(-1)


@intrinsic
def _as_flat(_typing_context: Any, words: Any) -> Any:
    flat = words.copy(ndim=1, layout="C")

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        source = context.make_array(words)(context, builder, arguments[0])
        view = context.make_array(flat)(context, builder)
        size = source.itemsize
        context.populate_array(
            view, data=source.data, shape=[source.nitems], strides=[size], itemsize=size, meminfo=None
        )
        return view._getvalue()

    return numba.core.typing.signature(flat, words), generate


@overload(adjacent, inline="always")
def _compiled_adjacent(words):  # type: ignore[no-untyped-def]
    return lambda words: _as_flat(words)
