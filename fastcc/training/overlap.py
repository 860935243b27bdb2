"""Telling whether a model was trained on the images that it is scored on."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from ..colour import to_uv


def fingerprints(names: Sequence[str], illuminants: np.ndarray) -> str:
    """A word an image, from its file's stem and its light. It survives copying and resizing."""
    labels = (
        f"{PurePosixPath(name).stem} {u:.3f} {v:.3f}"
        for name, (u, v) in zip(names, to_uv(illuminants).tolist(), strict=True)
    )
    return " ".join(f"{zlib.crc32(label.encode(errors='replace')):08x}" for label in labels)


def shared_sets(scored: dict[str, Any], trained: Iterable[dict[str, Any]]) -> list[str]:
    """The names of the `trained` sets that hold images of the `scored` one. All are `Dataset.describe()`."""
    return sorted({str(other.get("name") or "unnamed") for other in trained if _overlap(scored, other)})


def _overlap(first: dict[str, Any], second: dict[str, Any]) -> bool:
    marks = [set(record.get("fingerprints", "").split()) for record in (first, second)]
    # Among thousands of 32-bit words, one pair may match by chance.
    if len(marks[0] & marks[1]) > (len(marks[0]) * len(marks[1]) > 10**6):
        return True
    # The same scenes relabelled or renamed, as in the two editions of the ColorChecker set.
    names = sorted((str(record.get("name", "")).casefold() for record in (first, second)), key=len)
    related = bool(names[0]) and names[0] in names[1]
    return first["images"] == second.get("images") and (related or not all(marks))
