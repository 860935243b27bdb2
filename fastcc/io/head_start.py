"""Decoding a run's first JPEGs on the spare cores, while one core imports Numba and loads the kernels."""

import contextlib
import itertools
import os
import sys
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO

from .formats import WRITABLE

_MOST_FILES = 8
# No further file is started once this many bytes of pixels are waiting.
_MOST_BYTES = 200_000_000

_waiting: dict[tuple, Future] = {}


def begin(paths: Iterable[Path], threads: int) -> None:
    """Start on the first few of these. Once Numba is imported, there is no wait to fill."""
    jpegs = (path for path in paths if WRITABLE.get(path.suffix.lower()) == "jpeg" and path.is_file())
    if threads < 1 or "numba" in sys.modules or not (first := list(itertools.islice(jpegs, _MOST_FILES))):
        return
    # On this thread: two that import at once can meet a half-made module.
    from .codecs import jpeg

    def decode(path: Path, version: tuple) -> Any:
        held = (
            future.result() for future in list(_waiting.values()) if future.done() and not future.cancelled()
        )
        if sum(decoded[0].nbytes for decoded in held if decoded) < _MOST_BYTES:
            # `read` will meet the same fault, and name it.
            with contextlib.suppress(Exception), path.open("rb") as file:
                return jpeg.decode(file) if _version(os.fstat(file.fileno())) == version else None
        return None

    pool = ThreadPoolExecutor(threads)
    for path in first:
        with contextlib.suppress(OSError):
            # Some network drives number no files, and two could then look alike.
            if (status := path.stat()).st_ino:
                _waiting[_version(status)] = pool.submit(decode, path, _version(status))
    pool.shutdown(wait=False)


def take(file: BinaryIO) -> Any:
    """The pixels and metadata of this open file, if it has had a head start and has not changed since."""
    future = _waiting.pop(_version(os.fstat(file.fileno())), None) if _waiting else None
    return None if future is None or future.cancel() else future.result()


def end() -> None:
    """Let go of what was never read."""
    with contextlib.suppress(KeyError):
        while True:
            _waiting.popitem()[1].cancel()


def _version(status: os.stat_result) -> tuple:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
