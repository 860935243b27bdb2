"""`train`: the one entrance to every method's trainer."""

import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..errors import FastccError
from ..models import Estimator, Model, load_model
from .data.dataset import Dataset

# Each method's module, whose `fit(data, ...)` returns an estimator, and the arguments that select it.
_TRAINERS: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("network.adaptation", {}),
    "ffcc": ("ffcc.photographs", {}),
    "iffcc": ("ffcc.windows", {}),
    "cnn": ("patch_cnn.fitting", {"salient": False, "multiscale": False}),
    "cnn-sp": ("patch_cnn.fitting", {"salient": True, "multiscale": False}),
    "cnn-ms": ("patch_cnn.fitting", {"salient": False, "multiscale": True}),
    "cnn-mssp": ("patch_cnn.fitting", {"salient": True, "multiscale": True}),
}
METHODS = tuple(_TRAINERS)


def train(data: Dataset, method: str = "default", **settings: Any) -> Model:
    """Learn a camera from labelled images. No method needs `settings`; the manual lists each one's."""
    if not isinstance(data, Dataset):
        raise FastccError(
            f"got a {type(data).__name__}; pass Dataset(images, lights) or load_dataset(folder)"
        )
    if method not in METHODS:
        raise FastccError(f"cannot train {method!r}; the methods are {', '.join(METHODS)}")
    module, fixed = _TRAINERS[method]
    fit: Callable[..., Estimator] = import_module(f".{module}", __package__).fit
    known = [name for name in list(inspect.signature(fit).parameters)[1:] if name not in fixed]
    if unknown := sorted(settings.keys() - set(known)):
        raise FastccError(f"{method} has no setting {', '.join(unknown)}; it takes {', '.join(known)}")
    data = data.informative()
    record: dict[str, Any] = {
        "sets": [data.describe()],
        "settings": {name: repr(value)[:200] for name, value in settings.items()},
    }
    if method == "default":
        # An adapted model has also seen what its base saw, which matters to anyone who scores it.
        record["sets"] += load_model(settings.get("base", "default")).trained_on.get("sets", [])
    return Model(method, {"any": fit(data, **fixed, **settings)}, data.encoding, record)
