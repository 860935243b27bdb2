"""The result of a map estimate."""

from dataclasses import dataclass, field

import numpy as np

from ..colour.spaces import SRGB_CURVE
from ..kernels.interpolation import blend_lights
from ..light import Light
from .smoothing import stretch, stretch_positions


@dataclass(eq=False)
class Field:
    """The light at every pixel, held as a small map.

    `uv` is float32 (2, h, w) log-chroma, stretched over the frame's `height` and `width`. `overall` is the
    one light that fits the whole frame best.
    """

    uv: np.ndarray = field(repr=False)
    overall: Light
    height: int
    width: int

    @property
    def encoding(self) -> str | None:
        return self.overall.encoding

    @property
    def valid(self) -> bool:
        return self.overall.valid

    def weakened(self, strength: float) -> "Field":
        """The map with `strength` times this cast, as `Light.weakened`."""
        overall = self.overall.weakened(strength)
        return (
            self if strength == 1 else Field(np.float32(strength) * self.uv, overall, self.height, self.width)
        )

    @property
    def illuminant(self) -> np.ndarray:
        """Float32 (H, W, 3) unit vectors in RGB order. Built anew at each use; `balance` needs none."""
        return self._lights(self.height, self.width)

    def picture(self, longest_side: int | None = None) -> np.ndarray:
        """The map as 8-bit sRGB to look at: (H, W, 3), or shrunk to `longest_side`."""
        scale = min(1.0, (longest_side or np.inf) / max(self.height, self.width))
        lights = self._lights(max(1, round(self.height * scale)), max(1, round(self.width * scale)))
        lights /= lights.max(axis=2, keepdims=True)
        return np.rint(255 * SRGB_CURVE.encode(0.8 * lights)).astype(np.uint8)

    def _lights(self, height: int, width: int) -> np.ndarray:
        _, rows, columns = self.uv.shape
        gains = stretch(np.exp(self.uv, dtype=np.float32, order="C"), stretch_positions(columns, width))
        lights = np.empty((height, width, 3), np.float32)
        blend_lights(gains, stretch_positions(rows, height), lights.reshape(height, -1))
        return lights
