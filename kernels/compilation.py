"""The one place that sets compile options and decides where compiled code is kept."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.runtime import rtsys

Kernel = Callable[..., Any]

# Serial and nogil: parallel=True breaks under fork and under concurrent calls.
# These fast-math flags let loops vectorise, yet keep NaN and infinity checks.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    "no_cfunc_wrapper": True,
}


@functools.cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


class _StampedByAllKernels:
    """Numba stamps a cache with one file's date, which misses edited callees and copied installs."""

    def get_source_stamp(self) -> str:
        return _source_digest()


class _ChosenFolder(_StampedByAllKernels, caching.UserProvidedCacheLocator):
    pass


class _PackageFolder(_StampedByAllKernels, caching.InTreeCacheLocator):
    pass


class _HomeFolder(_StampedByAllKernels, caching.UserWideCacheLocator):
    pass


class _ReadOnlyPackageFolder(_PackageFolder):
    def ensure_cache_path(self) -> None:
        pass


class _CacheFiles(caching.CompileResultCacheImpl):
    _locator_classes = (_ChosenFolder, _PackageFolder, _HomeFolder, _ReadOnlyPackageFolder)


class _Cache(caching.FunctionCache):
    _impl_class = _CacheFiles

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first load its whole compiler, which finished machine code does not need.
        rtsys.initialize(target_context)
        with contextlib.suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)


def kernel(function: Kernel) -> Kernel:
    """Compile on first call, and cache. Pass only writable C-ordered arrays, or it compiles again."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = _Cache(function)
    return dispatcher


def inline(function: Kernel) -> Kernel:
    """A helper that only kernels call, merged into their loops."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def typed_kernel(function: Kernel, *arguments: Any) -> Kernel:
    """Compile now, for these argument types only. With `any_array`, one build serves every memory order."""
    dispatcher: Any = kernel(function)
    if not numba.config.DISABLE_JIT:
        dispatcher.compile(arguments)
        dispatcher.disable_compile()
    return dispatcher


def any_array(dtype: Any, dimensions: int) -> Any:
    """The Numba type of an array that is only read, whatever its strides."""
    return numba.types.Array(numba.from_dtype(dtype), dimensions, "A", readonly=True)
