"""`train`: the one entrance to every method's trainer."""

import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..errors import FastccError
from ..models import Estimator, Model, load_model
from ..models.registry import REGISTRY, TRAINABLE
from .data.dataset import Dataset


def train(data: Dataset, method: str = "default", **settings: Any) -> Model:
    """Learn a camera from labelled images. No method needs `settings`; the manual lists each one's.

    data: a `Dataset`, such as `load_dataset` gives.
    method: one of `fastcc.training.METHODS`.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> lights = rng.uniform((0.4, 1, 0.4), (0.8, 1, 0.8), (4, 3))
    >>> train(Dataset([rng.random((24, 32, 3)) * light for light in lights], lights), "ffcc").encoding
    'camera'
    """
    if not isinstance(data, Dataset):
        raise FastccError(
            f"got a {type(data).__name__}; pass Dataset(images, lights) or load_dataset(folder)"
        )
    if method not in TRAINABLE:
        raise FastccError(f"cannot train {method!r}; the methods are {', '.join(TRAINABLE)}")
    _, _, module, fixed, adapts = REGISTRY[method]
    fit: Callable[..., Estimator | dict[str, Estimator]] = import_module(f".{module}", __package__).fit
    known = [name for name in list(inspect.signature(fit).parameters)[1:] if name not in fixed]
    if unknown := sorted(settings.keys() - set(known)):
        raise FastccError(f"{method} has no setting {', '.join(unknown)}; it takes {', '.join(known)}")
    data = data.informative()
    record: dict[str, Any] = {
        "sets": [data.describe()],
        "settings": {name: repr(value)[:200] for name, value in settings.items()},
    }
    if adapts:
        settings["base"] = load_model(settings.get("base", method))
        # An adapted model has also seen what its base saw, which matters to anyone who scores it.
        record["sets"] += settings["base"].trained_on.get("sets", [])
    fitted = fit(data, **fixed, **settings)
    return Model(
        method,
        fitted if isinstance(fitted, dict) else {"any": fitted},
        data.encoding,
        record,
        data.defaults(),
    )
