"""Telling whether a model was trained on the images that it is scored on."""

import zlib
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from ...colour.spaces import to_uv


def fingerprints(names: Sequence[str], illuminants: np.ndarray) -> str:
    """A word an image, from its file's stem and its light. It survives copying and resizing."""
    labels = (
        f"{PurePosixPath(name).stem} {u:.3f} {v:.3f}"
        for name, (u, v) in zip(names, to_uv(illuminants).tolist(), strict=True)
    )
    return " ".join(f"{zlib.crc32(label.encode(errors='replace')):08x}" for label in labels)


def share_images(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """Whether two `Dataset.describe()` records have an image in common."""
    ours, theirs = (set(record.get("fingerprints", "").split()) for record in (first, second))
    # Among thousands of 32-bit words, a pair may match by chance.
    by_chance = len(ours) * len(theirs) / 2**32
    return len(ours & theirs) > (0 if by_chance < 1e-3 else 2 + 5 * by_chance)
