"""Compiled kernels on disk.

Numba's own cache fails at import on a read-only system, misses edits to a callee in another file, and
can pair its index with the wrong code when two processes write at once or the power fails.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

_SOURCES = Path(__file__).parent
_DIGEST_LENGTH = 64


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()


def folders() -> list[Path]:
    """All are searched, and the first that is writable is written."""
    chosen = [Path(numba.config.CACHE_DIR, "fastcc")] if numba.config.CACHE_DIR else []
    # With no home folder this is a relative path that starts with a literal "~".
    home = Path(user_cache_dir("fastcc", appauthor=False))
    return [*chosen, _SOURCES / "__pycache__", *([home] if home.is_absolute() else [])]


def can_store() -> bool:
    for folder in folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return True
    return False


@functools.cache
def _source_stamp(path: Path) -> bytes:
    """Changes with a file, and with each `from .name import` that it reaches."""
    source = path.read_bytes()
    imported = re.findall(rb"^from \.(\w+) import", source, re.MULTILINE)
    return digest(source, *(_source_stamp(path.with_stem(name.decode())) for name in imported)).encode()


class MachineCode(caching.NullCache):
    """One kernel's builds: a self-checking file for each signature and processor."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._source = Path(function.__code__.co_filename)
        self._name = function.__qualname__.replace("<locals>.", "")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        name = self._file_name(sig, target_context.codegen())
        for folder in folders():
            with contextlib.suppress(OSError):
                stored = (folder / name).read_bytes()
                build = stored[_DIGEST_LENGTH:]
                if stored[:_DIGEST_LENGTH] == self._seal(build):
                    # Numba would also load its whole compiler, which finished code does not need.
                    rtsys.initialize(target_context)
                    return compiler.CompileResult._rebuild(target_context, *pickle.loads(build))
        return None

    def save_overload(self, sig: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            return
        build = serialize.dumps(result._reduce())
        for folder in folders():
            draft = folder / f"{uuid.uuid4().hex}.tmp"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(self._seal(build) + build)
                draft.replace(folder / self._file_name(sig, result.codegen))
                return
            except OSError:
                with contextlib.suppress(OSError):
                    draft.unlink()

    def _file_name(self, signature: Any, codegen: Any) -> str:
        target = (codegen.magic_tuple(), sys.implementation.cache_tag, numba.config.BOUNDSCHECK)
        variant = digest(repr((signature, target)).encode())
        return f"{self._source.stem}.{self._name}.{variant[:16]}.nbc"

    def _seal(self, build: bytes) -> bytes:
        return digest(_source_stamp(self._source), numba.__version__.encode(), build).encode()
