"""Compiling ahead of time, so that no frame waits for the compiler.

The compiler never gives memory back, so the work passes from one short-lived process to the next.
The process that starts them needs neither NumPy nor Numba.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from typing import Any

from .errors import FastccError

# Numba imports SciPy if it can, for linear algebra that no kernel uses.
_WORKER = """
import json, sys
job = json.load(sys.stdin)
sys.path[:], sys.modules["scipy"] = job.pop("path"), None
from fastcc.rehearsal import rehearse
print(json.dumps(rehearse(**job)))
"""


def warmup(
    models: Iterable[str | os.PathLike[str]] | None = None,
    layouts: Iterable[str] | None = None,
    dtypes: Iterable[Any] | None = None,
) -> None:
    """Compile and store kernels. Later processes on the same kind of processor load them.

    models: bundled names or model files. By default, every bundled model.
    layouts: by any name that `Frame` takes. By default, every layout that holds one of `dtypes`.
    dtypes: of the pixels, where a layout leaves that open. By default uint8, uint16, float32 and float64.

    For a webcam: `warmup(models=["default"], layouts=["bgr"], dtypes=["uint8"])`.
    """
    job = {
        "path": list(map(str, sys.path)),
        "models": _names(models, _model_name),
        "layouts": _names(layouts, _layout_name),
        "dtypes": _names(dtypes, _dtype_name),
    }
    start = 0
    while start is not None:
        worker = subprocess.run(
            [sys.executable, "-c", _WORKER],
            input=json.dumps(job | {"start": start}).encode(),
            stdout=subprocess.PIPE,
        )
        if worker.returncode:
            cause = "was killed, perhaps for lack of memory" if worker.returncode < 0 else "failed"
            raise FastccError(f"the process that compiles kernels {cause}; what it had finished is kept")
        start, refusal = json.loads(worker.stdout.splitlines()[-1])
        if refusal:
            raise FastccError(refusal)


def _names(given: Any, name_of: Callable[[Any], str]) -> list[str] | None:
    if given is None:
        return None
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [name_of(one) for one in (given if several else [given])]


def _model_name(model: Any) -> str:
    if not isinstance(model, (str, os.PathLike)):
        raise FastccError(f"warmup takes bundled models' names and model files' paths; got {model!r}")
    return os.fspath(model)


def _layout_name(layout: Any) -> str:
    return str(getattr(layout, "name", layout))


def _dtype_name(dtype: Any) -> str:
    return str(getattr(dtype, "__name__", dtype))
