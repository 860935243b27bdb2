"""The memory that a correction is written to."""

from typing import Any, TypeVar

import numpy as np

from ..errors import FastccError
from ..frames.frame import Frame
from ..frames.layouts import Pixels

_Kind = TypeVar("_Kind", bound=Pixels)


def target_for(frame: Frame, out: Any) -> Pixels:
    """`out`, or new memory, seen through the frame's layout."""
    pixels = frame.pixels
    if not pixels.writable:
        raise FastccError(
            f"balance cannot write {frame.layout}; give estimate(frame).gains to the camera, "
            "or unpack the mosaic and balance that"
        )
    if out is None:
        return _alike(pixels, np.empty_like)
    memory = out.data if isinstance(out, Frame) else out
    # Anything else would be copied on its way to an array, and the result lost.
    views = all(isinstance(part, np.ndarray) or _is_buffer(part) for part in parts(memory))
    target = pixels.over(memory) if views else None
    if target is None:
        raise FastccError(f"out must be {_described(frame.data)}; got {_described(memory)}")
    if not all(part.flags.writeable for part in parts(target.source)):
        raise FastccError("out is read-only; pass a writable array or bytearray, or leave out= out")
    return target


def source_for(pixels: Any, target: _Kind) -> tuple[_Kind, bool]:
    """Pixels that writing to `target` cannot spoil before they are read, and whether they are its own."""
    ours, theirs = parts(pixels.data), parts(target.data)
    if not any(np.may_share_memory(one, other) for one in ours for other in theirs):
        return pixels, False
    pairs = zip(ours, theirs, strict=True)
    if all(one.ctypes.data == other.ctypes.data and one.strides == other.strides for one, other in pairs):
        return pixels, True
    return _alike(pixels, np.copy), False


def copy_all(pixels: Pixels, target: Pixels) -> None:
    """Padding included."""
    source, in_place = source_for(pixels, target)
    if not in_place:
        for part, out in zip(parts(source.data), parts(target.data), strict=True):
            np.copyto(out, part)


def parts(memory: Any) -> tuple:
    return tuple(memory) if isinstance(memory, tuple | list) else (memory,)


def _alike(pixels: Pixels, make: Any) -> Any:
    made = tuple(make(part, order="C") for part in parts(pixels.data))
    return pixels.over(made if isinstance(pixels.data, tuple) else made[0])


def _is_buffer(memory: Any) -> bool:
    try:
        memoryview(memory).release()
    except TypeError:
        return False
    return True


def _described(memory: Any) -> str:
    if isinstance(memory, tuple):
        return f"planes ({', '.join(map(_described, memory))})"
    if isinstance(memory, np.ndarray):
        return f"a {memory.dtype} array of shape {memory.shape}"
    size = f" of {memoryview(memory).nbytes} bytes" if _is_buffer(memory) else ""
    return f"a {type(memory).__name__}{size}"
