"""The one place that sets compile options."""

import os
from collections.abc import Callable
from typing import Any

import numba
from numba.core import serialize
from numba.core.compiler_lock import global_compiler_lock

from .caching import MachineCode, digest

Kernel = Callable[..., Any]

# Serial and nogil: parallel=True breaks under fork and under concurrent calls.
# These fast-math flags let loops vectorise, yet keep NaN and infinity checks.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    "no_cfunc_wrapper": True,
}

# A child forked while another thread compiles would wait for ever on that thread's lock.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def kernel(function: Kernel) -> Kernel:
    """Compile on first call, and cache. Pass only writable C-ordered arrays, or it compiles again."""
    if function.__closure__:
        # Machine code is found by name, so each variant that a factory makes needs its own.
        constants = serialize.dumps([cell.cell_contents for cell in function.__closure__])
        function.__qualname__ += f"_{digest(constants)[:8]}"
    dispatcher = numba.njit(**_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = MachineCode(function)
    return dispatcher


def inline(function: Kernel) -> Kernel:
    """A helper that only kernels call, merged into their loops."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def splice(function: Kernel) -> Kernel:
    """Glue between helpers, pasted into its caller's source. Each level of `inline` compiles all below it."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def typed_kernel(function: Kernel, *arguments: Any) -> Kernel:
    """Compile now, for these argument types only. With `any_array`, one build serves every memory order."""
    dispatcher: Any = kernel(function)
    if not numba.config.DISABLE_JIT:
        dispatcher.compile(arguments)
        dispatcher.disable_compile()
    return dispatcher


def any_array(dtype: Any, dimensions: int) -> Any:
    """The Numba type of an array that is only read, whatever its strides and alignment."""
    return numba.types.Array(numba.from_dtype(dtype), dimensions, "A", readonly=True, aligned=False)
