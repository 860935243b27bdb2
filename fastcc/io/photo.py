"""A frame that came from a file."""

import copy
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import FastccError
from ..frames.frame import Frame
from .metadata import Metadata, as_stored, upright


class Photo(Frame):
    """An upright frame, with the metadata that `write` puts back.

    `orientation` is the EXIF orientation of the stored pixels, of which `data` is a view.
    `raw_path` and `developer`, which takes the photo, a light and a strength, are set while the
    pixels are a RAW file's undeveloped sensor data.
    """

    metadata = Metadata()
    orientation = 1
    raw_path: Path | None = None
    developer: "Callable[[Photo, Any, float], Photo] | None" = None

    @property
    def as_shot(self) -> np.ndarray:
        """The light, in RGB, whose correction changes nothing. For a RAW file, the camera's own choice."""
        return np.ones(3)

    def balanced(self, light: Any = None, reuse: bool = False, strength: float = 1.0) -> "Photo":
        """A corrected copy, ready for `write`. A RAW file is developed to 16-bit sRGB.

        `light` is a `Light`, a `Field` or an RGB triple; by default it is estimated.
        `reuse` lets the result take this photo's memory, which then no longer holds the original.
        `strength` runs from `as_shot`, at 0, to the light.
        """
        from ..balancing.correction import balance
        from ..estimation import estimate
        from ..maps.field import Field

        light = estimate(self) if light is None else light
        if self.developer is not None:
            return self.developer(self, light, strength)
        # Stored order is several times faster to walk, and to write.
        stored = self.holding(as_stored(self.data, self.orientation))
        if isinstance(light, Field):
            uv = np.stack([as_stored(plane, self.orientation) for plane in light.uv])
            turned = (stored.height, stored.width) != (self.height, self.width)
            height, width = (light.width, light.height) if turned else (light.height, light.width)
            light = dataclasses.replace(light, uv=uv, height=height, width=width)
        out = stored.data if reuse and stored.data.flags.writeable else None
        return self.holding(upright(balance(stored, light, out, strength=strength), self.orientation))

    def holding(self, pixels: np.ndarray) -> "Photo":
        """Other upright RGB or RGBA pixels, with this photo's levels, colour space and metadata."""
        if pixels.ndim != 3:
            raise FastccError(f"got shape {pixels.shape}, not (H, W, 3); develop a RAW file with .balanced()")
        fresh = Frame(pixels, "rgba" if pixels.shape[2] == 4 else "rgb")
        photo = copy.copy(self)
        photo.data, photo.layout, photo.pixels = pixels, fresh.layout, fresh.pixels
        photo.raw_path = photo.developer = None
        if pixels.dtype != self.data.dtype:
            photo.black, photo.white = fresh.black, fresh.white
        return photo
