"""Automatic white balance on a CPU: estimate the colour of the light, and correct for it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .balancing import balance as balance
    from .camera import Camera as Camera
    from .errors import FastccError as FastccError
    from .estimation import estimate as estimate
    from .field import Field as Field
    from .frame import Frame as Frame
    from .io import balance_files as balance_files
    from .io import estimate_files as estimate_files
    from .io import read as read
    from .io import write as write
    from .light import Light as Light
    from .maps import estimate_map as estimate_map
    from .models import Model as Model
    from .models import load_model as load_model
    from .tracking import Tracker as Tracker
    from .training import Dataset as Dataset
    from .training import load_dataset as load_dataset
    from .training import train as train

# Loaded on first use: inference must not need SciPy, nor `fastcc --help` Numba.
_HOMES = {
    "Camera": "camera",
    "Dataset": "training",
    "FastccError": "errors",
    "Field": "field",
    "Frame": "frame",
    "Light": "light",
    "Model": "models",
    "Tracker": "tracking",
    "balance": "balancing",
    "balance_files": "io",
    "estimate": "estimation",
    "estimate_files": "io",
    "estimate_map": "maps",
    "load_dataset": "training",
    "load_model": "models",
    "read": "io",
    "train": "training",
    "write": "io",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fastcc' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
    return value


def __dir__() -> list[str]:
    return __all__
