"""Finding a model by bundled name or by path."""

import functools
import os
from pathlib import Path

from ..errors import FastccError
from . import storage
from .model import Model

WEIGHTS = Path(__file__).parent / "weights"
TRAINED = ("default", "no-prior", "ffcc", "iffcc", "cnn", "cnn-sp", "cnn-ms", "cnn-mssp")
LEARNING_FREE = ("gray-world", "white-patch", "shades-of-gray", "gray-edge", "gray-edge-2", "grayness-index")
BUNDLED = TRAINED + LEARNING_FREE

ModelLike = Model | str | os.PathLike[str]


def load_model(model: ModelLike) -> Model:
    """The model with this bundled name, or in this file. A file is read again only when it changes."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, (str, os.PathLike)):
        raise FastccError(f"model must be a Model, a path or a bundled name; got {model!r}")
    if model in BUNDLED:
        return _bundled(model)
    try:
        status = os.stat(model)  # noqa: PTH116 - building a Path costs a tenth of an estimate
    except (OSError, ValueError):
        raise FastccError(
            f"no model file or bundled model {str(model)!r}; bundled: {', '.join(BUNDLED)}"
        ) from None
    return _from_file(os.fspath(model), status.st_ino, status.st_mtime_ns, status.st_size)


@functools.cache
def _bundled(name: str) -> Model:
    if name in TRAINED:
        return Model(**storage.read(WEIGHTS / f"{name}.npz"))
    from .grayness import Grayness
    from .minkowski import SETTINGS, Minkowski

    return Model(name, {"any": Minkowski(*SETTINGS[name]) if name in SETTINGS else Grayness()})


@functools.lru_cache(maxsize=16)
def _from_file(path: str, *_version: int) -> Model:
    return Model(**storage.read(path))
