"""A frame that came from a file."""

import copy
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..colour.spaces import to_uv
from ..errors import FastccError
from ..frames.frame import Frame, is_rendered
from .metadata import Metadata, as_stored, upright


class Photo(Frame):
    """An upright frame, with the metadata that `write` puts back.

    `orientation` is the EXIF orientation of the stored pixels, of which `data` is a view.
    `raw_path` and `developer`, which takes the photo and a light, are set while the pixels are a RAW
    file's undeveloped sensor data.
    """

    metadata = Metadata()
    orientation = 1
    raw_path: Path | None = None
    developer: "Callable[[Photo, Any], Photo] | None" = None

    @property
    def as_shot(self) -> np.ndarray:
        """The light, in RGB, whose correction changes nothing. For a RAW file, the camera's own choice."""
        return np.ones(3)

    def weakened(self, light: Any, strength: float) -> Any:
        """The `Light` or `Field` that lies `strength` of the way from `as_shot` to `light`."""
        from ..light import Light
        from ..maps.field import Field

        light = (light if isinstance(light, Light | Field) else Light.from_rgb(light)).weakened(strength)
        if self.raw_path is None:
            return light
        overall = light.overall if isinstance(light, Field) else light
        if is_rendered(overall.encoding):
            raise FastccError(
                "a light from a rendered picture does not fit RAW data; measure it on a RAW file"
            )
        shift = (1 - strength) * to_uv(self.as_shot)
        if overall.camera is not None and self.camera is not None:
            # The light may be from another file of the series, whose data holds other gains.
            shift += strength * (to_uv(self.camera.applied_gains) - to_uv(overall.camera.applied_gains))
        u, v = (overall.posterior[:2] + shift).tolist()
        overall = dataclasses.replace(
            overall, posterior=overall.posterior._replace(u=u, v=v), camera=self.camera
        )
        if isinstance(light, Field):
            return dataclasses.replace(
                light, uv=light.uv + shift.astype(np.float32)[:, None, None], overall=overall
            )
        return overall

    def balanced(self, light: Any = None, reuse: bool = False, strength: float = 1.0) -> "Photo":
        """A corrected copy, ready for `write`. A RAW file is developed to 16-bit sRGB.

        `light` is a `Light`, a `Field` or an RGB triple; by default it is estimated.
        `reuse` lets the result take this photo's memory, which then no longer holds the original.
        `strength` runs from `as_shot`, at 0, to the light.
        """
        from ..balancing.correction import balance
        from ..estimation import estimate
        from ..maps.field import Field

        light = self.weakened(estimate(self) if light is None else light, strength)
        if self.developer is not None:
            return self.developer(self, light)
        # Stored order is several times faster to walk, and to write.
        stored = self.holding(as_stored(self.data, self.orientation))
        if isinstance(light, Field):
            uv = np.stack([as_stored(plane, self.orientation) for plane in light.uv])
            turned = (stored.height, stored.width) != (self.height, self.width)
            height, width = (light.width, light.height) if turned else (light.height, light.width)
            light = dataclasses.replace(light, uv=uv, height=height, width=width)
        out = stored.data if reuse and stored.data.flags.writeable else None
        return self.holding(upright(balance(stored, light, out), self.orientation))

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
