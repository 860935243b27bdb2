"""From a ray-traced room to a scene: surfaces textured from photographs, under lights of any colour."""

import numpy as np

from ...colour.spaces import SRGB_CURVE, to_rgb
from .casts import GREENER, WARMER
from .photographs import Photographs
from .room_plans import LIGHT_KINDS, random_paint
from .rooms import SIDE, Room

_LINEAR = SRGB_CURVE.decode((np.arange(256) + 1) / 257).astype(np.float32)


class Furnisher:
    """`textures` are photographs that have no cast, since theirs would pass for a surface's colour."""

    def __init__(self, photographs: Photographs, textures: np.ndarray, rng: np.random.Generator) -> None:
        self._side = photographs.codes.shape[-1]
        self._texels = np.ascontiguousarray(photographs.codes[textures].transpose(0, 2, 3, 1)).reshape(-1, 3)
        self._count = len(self._texels) // self._side**2
        self._paints = np.array([random_paint(rng, 0.35, 0.35) for _ in range(4096)], np.float32)
        # Toys, towels and fruit, which a map must not bleach.
        self._paints[::5] = 0.03 + 0.75 * rng.random(self._paints[::5].shape) ** 2

    def furnish(self, room: Room, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Planes (3, SIDE, SIDE): the room under white light, in linear sRGB, and the colour of the light
        at each sample, in a camera's balanced colours with green at 1."""
        count, surface = len(room.glowing), room.surface.astype(np.intp)
        paints = self._paints[rng.integers(len(self._paints), size=count)]
        paints[:6] = room.paints
        # A dividing wall, if there is one, is the first three boxes.
        if rng.random() < 0.6:
            paints[6:9] = room.paints[0]
        pictured, grain, scale = rng.random((3, count), np.float32)
        pictured[:6], grain[:6] = 1, grain[:6] * (0.3, 0.3, 1, 0.1, 0.3, 0.3)
        pictured = (pictured < 0.3) | (room.glowing == 0)

        period = 2 * self._side - 1
        places = (room.places * (15 * 8**scale)[surface] + 1000 + 37 * surface).astype(np.intp) % period
        down, across = np.minimum(places, period - places)
        starts = rng.integers(self._count, size=count) * self._side**2
        texels = _LINEAR.take(self._texels.take(starts[surface] + down * self._side + across, 0).T)
        painted = paints.T.take(surface, 1) * (4 * texels[1] + np.float32(0.1)) ** (0.6 * grain**2)[surface]
        albedo = np.minimum(np.where(pictured[surface], texels, painted), np.float32(0.95))

        colours = _light_colours(rng)
        shading = room.shading.astype(np.float32)
        light = (shading * colours[:, :, None]).sum(axis=0) + np.float32(1e-5)
        # Photographers of interiors lift the shadows, and so do phones.
        brightness = light[1] ** np.float32(rng.uniform(0.35, 1))
        for kind in range(LIGHT_KINDS):
            if (glows := (room.glowing == kind)[surface]).any() and colours[kind, 1] > 0.01:
                light[:, glows] = colours[kind, :, None]
                albedo[:, glows] = (albedo[:, glows] + rng.random() ** 2) if kind == 0 else 1
                brightness[glows] = np.median(brightness[::7]) * 2 ** rng.uniform(0.5, 4.5)
        return (albedo * brightness).reshape(3, SIDE, SIDE), (light / light[1]).reshape(3, SIDE, SIDE)


def _light_colours(rng: np.random.Generator) -> np.ndarray:
    """(LIGHT_KINDS, 3), about white on the whole. Some kinds are off, and at times all are alike."""
    warmths = np.array([rng.normal(-0.1, 0.12), rng.uniform(0.35, 1), rng.uniform(0, 0.9)])
    powers = (
        2 ** rng.normal((-0.3, 0, -0.4), (1.4, 0.8, 0.8)) * (rng.random(LIGHT_KINDS) < (0.92, 0.95, 0.4))
        + 1e-3
    )
    uv = np.outer(warmths, WARMER) + np.outer(rng.normal(0, (0.025, 0.035, 0.07)), GREENER)
    uv = (uv - powers @ uv / powers.sum()) * rng.uniform(0.5, 1.6)
    return (to_rgb(uv) * powers[:, None]).astype(np.float32)
