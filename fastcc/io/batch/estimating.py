"""How a run finds each file's light."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from ...colour.camera import Camera
from ...errors import FastccError
from ...estimation import estimate
from ...frames.frame import Frame, check_encoding, is_rendered
from ...light import Light
from ...maps.field import Field
from ...models import BUNDLED, ModelLike, load_model
from ..cards import card_light, card_mask
from ..masks import Mask
from ..photo import Photo
from ..reading import read
from .kinds import CLIPS, kind_of
from .options import LightOptions

# A RAW file and its JPEG differ by a few pixels of margin, so a card is trimmed by this share a side.
_TWIN_TRIM = 0.1


class Reference(NamedTuple):
    """The light in a reference file, or why it has none."""

    path: Path
    rendered: bool
    camera_name: str | None
    light: Light | str


@dataclass(frozen=True)
class Estimating:
    """`LightOptions`, checked and made ready for a worker."""

    model: ModelLike = "default"
    local: bool = False
    smooth: int = 1
    light: Light | None = None
    temperature: tuple[float, float] | None = None
    references: tuple[Reference, ...] = ()
    region: Any = None
    mask: Mask | None = None
    encoding: str | None = None
    black: Any = None
    white: float | None = None
    camera: Camera | None = None
    strength: float = 1.0
    progress: bool = False

    @classmethod
    def of(cls, options: LightOptions, references: list[Path]) -> "Estimating":
        model, light = options.model, options.light
        load_model(model)
        # A worker may have another current folder.
        if isinstance(model, str | os.PathLike) and model not in BUNDLED:
            model = Path(model).absolute()
        temperature = None if options.kelvin is None else (options.kelvin, options.tint or 0.0)
        if temperature:
            Light.from_temperature(*temperature)
        estimating = cls(
            model,
            options.local,
            options.smooth,
            light if light is None or isinstance(light, Light) else Light.from_rgb(light),
            temperature,
            (),
            options.region,
            None if options.mask is None else Mask.of(options.mask),
            check_encoding(options.encoding),
            options.black,
            options.white,
            options.camera,
            options.strength,
        )
        return estimating._measured(references, options.card) if references else estimating

    def read(self, path: Path) -> Photo:
        if kind_of(path) is CLIPS:
            from ..clips import first_picture

            return first_picture(path)
        photo = read(path, encoding=self.encoding, black=self.black, white=self.white, camera=self.camera)
        return cast("Photo", load_model(self.model).complete(photo))

    def mask_for(self, frame: Frame) -> np.ndarray | None:
        mask = None if self.mask is None else self.mask.over(frame)
        if self.region is None:
            return mask
        inside = card_mask(frame, self.region, "region")
        return inside if mask is None else np.logical_and(inside, mask, out=inside)

    def find_light(self, frame: Frame) -> Light | Field:
        if self.light is not None:
            return self.light
        if self.temperature:
            return self._of_temperature(frame, *self.temperature)
        if self.references:
            return self._of_reference(frame)
        return self.estimate(frame, self.mask_for(frame))

    def estimate(self, frame: Frame, mask: np.ndarray | None) -> Light | Field:
        if self.local:
            from ...maps.estimation import estimate_map

            return estimate_map(frame, self.model, mask)
        return estimate(frame, self.model, mask)

    def _is_rendered(self, frame: Frame) -> bool:
        return is_rendered(frame.encoding_under(load_model(self.model).encoding))

    def _of_temperature(self, frame: Frame, kelvin: float, tint: float) -> Light:
        if self._is_rendered(frame):
            return Light.from_temperature(kelvin, tint)
        if frame.camera is None:
            raise FastccError(
                "kelvin needs to know its colours; give the camera's --matrix or --tuning, or else --encoding"
            )
        return Light.from_temperature(kelvin, tint, frame.camera)

    def _of_reference(self, frame: Frame) -> Light:
        rendered, name = self._is_rendered(frame), frame.shot.camera_name
        reference = next((each for each in self.references if each.rendered == rendered), None)
        if reference is None:
            kinds = ("sensor data", "a finished picture")
            raise FastccError(
                f"it is {kinds[rendered]}, but {self.references[0].path} is {kinds[not rendered]} with no "
                "twin of the same name; correct such files apart, with a reference of their own"
            )
        if isinstance(reference.light, str):
            raise FastccError(reference.light)
        if frame.encoding == "camera" and name and reference.camera_name not in (None, name):
            raise FastccError(f"it is from a {name}, but the light was measured on a {reference.camera_name}")
        return reference.light

    def _measured(self, paths: list[Path], card: Any) -> "Estimating":
        """With the light of the reference, or of a gray card in it. A bad twin fails only its own kind."""
        first = self.read(paths[0])
        references = [self._reference(paths[0], first, card)]
        if isinstance(references[0].light, str):
            raise FastccError(references[0].light)
        for path in paths[1:]:
            try:
                twin = self.read(path)
                region, moved = (_in_twin(box, first, twin) for box in (self.region, card))
                own = dataclasses.replace(self, region=region)
                references.append(own._reference(path, twin, moved))
            except FastccError as error:
                references.append(Reference(path, not references[0].rendered, None, str(error)))
        return dataclasses.replace(self, references=tuple(references))

    def _reference(self, path: Path, photo: Photo, card: Any) -> Reference:
        light: Any
        try:
            bare_encoding = load_model(self.model).encoding
            light = self.find_light(photo) if card is None else card_light(photo, card, bare_encoding)
            if not light.valid:
                raise FastccError("it is black or clipped throughout; choose another reference")
        except FastccError as error:
            light = f"{path}: {error}"
        return Reference(path, self._is_rendered(photo), photo.shot.camera_name, light)


def _in_twin(rectangle: Any, first: Frame, twin: Frame) -> tuple[int, ...] | None:
    """The same part of the scene. One of a pair may be smaller, or cropped about the centre."""
    if rectangle is None:
        return None
    sizes = np.array([(first.width, first.height), (twin.width, twin.height)])
    scale = sizes[1].max() / sizes[0].max()
    corner, extent = np.reshape(rectangle, (2, 2))
    start = (corner + _TWIN_TRIM * extent - sizes[0] / 2) * scale + sizes[1] / 2
    return tuple(map(round, (*start, *np.maximum(extent * (1 - 2 * _TWIN_TRIM) * scale, 1))))
