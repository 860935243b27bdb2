"""The options that decide each file's light, as the user gave them."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ... import models
from ..._version import __version__
from ...errors import FastccError
from ..formats import RAW_SUFFIXES
from . import stamps
from .kinds import PICTURES
from .listing import Entry, folded

if TYPE_CHECKING:
    from ...colour.camera import Camera
    from ...light import Light
    from ...models import ModelLike


@dataclass(frozen=True)
class LightOptions:
    """The keywords of `estimate_files`, and `strength`. Nothing here loads a model or reads a picture."""

    model: "ModelLike" = "default"
    local: bool = False
    smooth: int = 1
    light: "Light | ArrayLike | None" = None
    kelvin: float | None = None
    tint: float | None = None
    reference: str | os.PathLike[str] | None = None
    card: Sequence[int] | None = None
    region: Sequence[int] | None = None
    mask: str | os.PathLike[str] | ArrayLike | None = None
    encoding: str | None = None
    black: ArrayLike | None = None
    white: float | None = None
    camera: "Camera | None" = None
    strength: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.smooth, int) or self.smooth < 1:
            raise FastccError(f"smooth must be a number of frames, at least 1; got {self.smooth!r}")
        if not (isinstance(self.strength, Real | float) and 0 <= float(self.strength) <= 2):
            raise FastccError(f"strength must be from 0, which changes nothing, to 2; got {self.strength!r}")
        if self.tint is not None and self.kelvin is None:
            raise FastccError("tint needs kelvin: together they name a light")
        known = (self.light is not None) + (self.kelvin is not None)
        if self.local + (self.smooth > 1) + known + (self.reference is not None or self.card is not None) > 1:
            raise FastccError(
                "choose one of local, smooth, light, kelvin, and reference or card: each decides the light"
            )
        if (known or self.card is not None) and (self.region is not None or self.mask is not None):
            raise FastccError("region and mask say where to estimate, so light, kelvin and card take neither")

    def references(self, entries: list[Entry]) -> list[Path]:
        """The file whose light serves for all, and then its twin if it is one of a RAW and JPEG pair."""
        paths = [entry.path for entry in entries if not entry.error]
        if self.reference is None and (self.card is None or not paths):
            return []
        first = paths[0] if self.reference is None else Path(self.reference)
        stem, is_raw = folded(first.stem), first.suffix.lower() in RAW_SUFFIXES
        other_kind = set(PICTURES.suffixes) - RAW_SUFFIXES if is_raw else RAW_SUFFIXES
        twins = (
            path
            for path in (*sorted(first.parent.glob("*")), *paths)
            if folded(path.stem) == stem and path.suffix.lower() in other_kind and not stamps.read_stamp(path)
        )
        return [first, *itertools.islice(twins, 1)]

    def digest(self, references: list[Path]) -> bytes:
        """Changes when the result could. Files count by their content, and not by their names."""
        values = vars(self) | {"reference": references, "version": __version__}
        if not isinstance(self.model, str | os.PathLike):
            values["model"] = models.load_model(self.model).digest()
        elif self.model not in models.BUNDLED:
            values["model"] = Path(self.model)
        if isinstance(self.mask, str):
            values["mask"] = Path(self.mask)
        return stamps.digest(repr(_described(values)).encode())


def _described(value: Any) -> Any:
    """The same for equal values, in any process."""
    if isinstance(value, os.PathLike):
        return stamps.identify(Path(value)) if os.path.isfile(value) else str(value)  # noqa: PTH113
    if isinstance(value, Real):
        return float(value)
    if isinstance(value, dict):
        return sorted((name, _described(part)) for name, part in value.items() if part is not None)
    if isinstance(value, list | tuple):
        return [_described(part) for part in value]
    if isinstance(value, np.ndarray):
        return (
            _described(value.tolist()) if value.size <= 9 else (value.shape, stamps.digest(value.tobytes()))
        )
    if hasattr(value, "posterior"):
        return _described(value.posterior), value.encoding, value.valid
    if hasattr(value, "to_reference"):
        return _described(value._identity())
    return repr(value)
