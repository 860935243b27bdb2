"""The one place that sets compile options."""

import contextlib
import os
from collections.abc import Callable
from typing import Any

import numba

from .caching import attach_cache

Kernel = Callable[..., Any]


def _without(wrapper: str) -> dict[str, bool]:
    """The private option that saves compiling an unused wrapper, if this Numba has it."""
    with contextlib.suppress(ImportError):
        from numba.core.cpu import CPUTargetOptions

        if hasattr(CPUTargetOptions, option := f"no_{wrapper}_wrapper"):
            return {option: True}
    return {}


# Serial and nogil: parallel=True breaks under fork and under concurrent calls.
# These fast-math flags let loops vectorise, yet keep NaN and infinity checks.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    **_without("cfunc"),
}

# A child forked while another thread compiles would wait for ever on that thread's lock.
# The lock is private to Numba, and Windows has no fork.
with contextlib.suppress(ImportError, AttributeError):
    from numba.core.compiler_lock import global_compiler_lock as lock

    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


def kernel(function: Kernel) -> Kernel:
    """Compile on first call, and cache. Pass only writable C-ordered arrays, or it compiles again."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    if dispatcher is not function:  # With the JIT off, Numba gives the function back.
        attach_cache(dispatcher, function)
    return dispatcher


def inline(function: Kernel) -> Kernel:
    """A helper that only kernels call, merged into their loops."""
    return numba.njit(forceinline=True, **_without("cpython"), **_OPTIONS)(function)


def splice(function: Kernel) -> Kernel:
    """Glue between helpers, pasted into its caller's source. Each level of `inline` compiles all below it."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def typed_kernel(function: Kernel, *arguments: Any) -> Kernel:
    """Compile now, for these argument types only. With `any_array`, one build serves every memory order."""
    dispatcher: Any = kernel(function)
    if dispatcher is not function:
        dispatcher.compile(arguments)
        dispatcher.disable_compile()
    return dispatcher


def any_array(dtype: Any, dimensions: int) -> Any:
    """The Numba type of an array that is only read, whatever its strides and alignment."""
    return numba.types.Array(numba.from_dtype(dtype), dimensions, "A", readonly=True, aligned=False)
