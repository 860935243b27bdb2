"""RAW, image and tuning files."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .batch import balance_files as balance_files
    from .batch import estimate_files as estimate_files
    from .cards import card_light as card_light
    from .photo import Photo as Photo
    from .reading import read as read
    from .writing import write as write

# Loaded on first use: tuning files must be readable with no image library installed.
_HOMES = {
    "Photo": "photo",
    "balance_files": "batch",
    "card_light": "cards",
    "estimate_files": "batch",
    "read": "reading",
    "write": "writing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fastcc.io' has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
