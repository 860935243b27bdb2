"""Finding a model by bundled name or by path, or making one of a user's own code."""

import functools
import os
from pathlib import Path

from ..errors import FastccError
from . import storage
from .estimator import Estimator
from .function import Function, LightFunction
from .model import Model
from .registry import BUNDLED, REGISTRY

WEIGHTS = Path(__file__).parent / "weights"

ModelLike = Model | str | os.PathLike[str] | Estimator | LightFunction


def load_model(model: ModelLike) -> Model:
    """The model with this bundled name, or in this file. A file is read again only when it changes.

    Your own `Estimator` makes a model too, and so does a function from (h, w, 3) linear samples to (r, g, b).

    >>> load_model("ffcc").method
    'ffcc'
    """
    if isinstance(model, Model):
        return model
    if not isinstance(model, (str, os.PathLike)):
        return _own(model)
    if model in REGISTRY:
        return _bundled(model)
    try:
        status = os.stat(model)  # noqa: PTH116 - building a Path costs a tenth of an estimate
    except (OSError, ValueError):
        raise FastccError(
            f"no model file or bundled model {str(model)!r}; bundled: {', '.join(BUNDLED)}"
        ) from None
    return _from_file(os.fspath(model), status.st_ino, status.st_mtime_ns, status.st_size)


def _own(code: Estimator | LightFunction) -> Model:
    if isinstance(code, Estimator):
        return Model(type(code).__name__, {"any": code})
    if callable(code) and not isinstance(code, type):
        return Model(getattr(code, "__name__", type(code).__name__), {"any": Function(code)})
    raise FastccError(
        f"model must be a Model, a path, a bundled name, an Estimator instance or a function; got {code!r}"
    )


@functools.cache
def _bundled(name: str) -> Model:
    method = REGISTRY[name]
    if method.recipe:
        return Model(**storage.read(WEIGHTS / f"{name}.npz"))
    return Model(name, {"any": storage.class_of(method.kinds[0])(**method.arguments)})


@functools.lru_cache(maxsize=16)
def _from_file(path: str, *_version: int) -> Model:
    return Model(**storage.read(path))
