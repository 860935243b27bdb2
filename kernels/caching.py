"""Compiled kernels on disk.

Numba's own cache fails at import on a read-only system, misses edits to a callee in another file, and
can pair its index with the wrong code when two processes write at once or the power fails.

This one leans on private parts of Numba. Each use is under `_optional`, so a change there costs only time.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from .storing import folders, read, write

_DIGEST_LENGTH = 64
# Installs of different versions may share a folder, so another version's build stays for a while.
_SUPERSEDED_SECONDS = 30 * 24 * 3600


def _optional(step: Callable[..., Any]) -> Callable[..., Any]:
    """A step that gives None when it fails, in whatever way."""

    @functools.wraps(step)
    def attempt(*arguments: Any, **options: Any) -> Any:
        try:
            return step(*arguments, **options)
        except Exception:
            _say_uncached()
            logging.getLogger("fastcc").debug("%s failed", step.__name__, exc_info=True)
            return None

    return attempt


@functools.cache
def _say_uncached() -> None:
    logging.getLogger("fastcc").warning(
        "fastcc cannot keep compiled code with Numba %s, so each process compiles it again", numba.__version__
    )


@_optional
def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Have a dispatcher look on disk before it compiles, and store what it compiles."""
    if function.__closure__:
        from numba.core import serialize

        # Machine code is found by name, so each variant that a factory makes needs its own.
        values = [cell.cell_contents for cell in function.__closure__]
        # Another kernel pickles differently in each process, so its name stands for it.
        constants = serialize.dumps([x.py_func.__qualname__ if hasattr(x, "py_func") else x for x in values])
        function.__qualname__ += f"_{_digest(constants)[:8]}"
    dispatcher._cache = _MachineCode(function, dispatcher._cache)


class _MachineCode:
    """One kernel's builds: a self-checking file for each signature, processor and version of the source."""

    def __init__(self, function: Callable[..., Any], no_cache: Any) -> None:
        source = Path(function.__code__.co_filename)
        self._name = f"{source.stem}.{function.__qualname__.replace('<locals>.', '')}"
        # Taken at import, as the file may be edited before the kernel is compiled.
        self._version = _digest(_source_stamp(source), numba.__version__.encode())[:16]
        self._no_cache = no_cache

    def __getattr__(self, name: str) -> Any:
        return getattr(self._no_cache, name)

    @_optional
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        from numba.core.compiler import CompileResult
        from numba.core.runtime import rtsys

        name = self._file_name(sig, target_context.codegen())
        searched = folders()
        for rank, folder in enumerate(searched):
            stored = read(folder / name) or b""
            build = stored[_DIGEST_LENGTH:]
            if stored[:_DIGEST_LENGTH] == _seal(name, build):
                # The first writable folder gets every build, as it may be the only one that a device has.
                write(name, stored, searched[:rank])
                # Numba would also load its whole compiler, which finished code does not need.
                rtsys.initialize(target_context)
                return CompileResult._rebuild(target_context, *pickle.loads(build))
        return None

    @_optional
    def save_overload(self, sig: Any, result: Any) -> None:
        from numba.core import serialize

        if result.library.has_dynamic_globals:
            return
        name, build = self._file_name(sig, result.codegen), serialize.dumps(result._reduce())
        if folder := write(name, _seal(name, build) + build, folders()):
            for other in folder.glob(name.replace(self._version, "*")):
                with contextlib.suppress(OSError):
                    if other.name != name and time.time() - other.stat().st_mtime > _SUPERSEDED_SECONDS:
                        other.unlink()

    def _file_name(self, signature: Any, codegen: Any) -> str:
        target = (codegen.magic_tuple(), sys.implementation.cache_tag, numba.config.BOUNDSCHECK)
        variant = _digest(repr((signature, target)).encode())[:16]
        return f"{self._name}.{variant}.{self._version}.nbc"


@functools.cache
def _source_stamp(path: Path) -> bytes:
    """Changes with a file, and with each `from .name import` that it reaches."""
    source = path.read_bytes()
    imported = re.findall(rb"^from \.(\w+) import", source, re.MULTILINE)
    return _digest(source, *(_source_stamp(path.with_stem(name.decode())) for name in imported)).encode()


def _seal(name: str, build: bytes) -> bytes:
    return _digest(name.encode(), build).encode()


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
