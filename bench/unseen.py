"""Bundled models rebuilt without one data set, kept under build/ because each takes minutes to train."""

from pathlib import Path

import fastcc
from fastcc.training.recipes import building as recipes

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
_KEPT = Path(__file__).resolve().parents[1] / "build" / "unseen"


def unseen_model(name, without):
    path = _KEPT / f"{name}-without-{without}.npz"
    if not path.exists():
        _KEPT.mkdir(parents=True, exist_ok=True)
        recipes.build(name, DATA, (without,)).save(path)
    return fastcc.load_model(path)
