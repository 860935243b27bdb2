"""The work on one file. Everything here can be pickled and sent to another machine."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...colour.camera import Camera
from ...errors import FastccError
from ...estimation import estimate
from ...light import Light
from ...maps.estimation import estimate_map
from ...maps.field import Field
from ...models import ModelLike, load_model
from ..cards import card_light
from ..photo import Photo
from ..previews import preview, sheet
from ..reading import read
from ..writing import write
from . import outputs

COMPARISONS = "before-after"
_COMPARISON_SIDE = 800


class Outcome(NamedTuple):
    """What became of one file. `error` names it and the cause. `skipped`: `output` was up to date."""

    source: Path
    light: Light | Field | None = None
    output: Path | None = None
    error: str | None = None
    skipped: bool = False
    note: str | None = None


@dataclass(frozen=True)
class Estimating:
    """How to read a file and find its light. A fixed `light` was measured on `light_camera`."""

    model: ModelLike = "default"
    local: bool = False
    light: Any = None
    light_camera: str | None = None
    encoding: str | None = None
    black: Any = None
    white: float | None = None
    camera: Camera | None = None

    def read(self, path: Path) -> Photo:
        return read(path, encoding=self.encoding, black=self.black, white=self.white, camera=self.camera)

    def find_light(self, photo: Photo) -> Light | Field:
        if self.local:
            return estimate_map(photo, self.model)
        if self.light is None:
            return estimate(photo, self.model)
        name = photo.shot.camera_name
        if photo.encoding == "camera" and name and self.light_camera not in (None, name):
            raise FastccError(f"it is from a {name}, but the light was measured on a {self.light_camera}")
        return self.light

    def measured(self, reference: Path, card: Any) -> "Estimating":
        """The same, with the light of this file, or of a gray card in it, for every file."""
        photo = self.read(reference)
        bare_encoding = load_model(self.model).encoding
        try:
            light: Any = self.find_light(photo) if card is None else card_light(photo, card, bare_encoding)
            if not light.valid:
                raise FastccError("it is black or clipped throughout; choose another reference")
        except FastccError as error:
            raise FastccError(f"{reference}: {error}") from error
        return dataclasses.replace(self, light=light, light_camera=photo.shot.camera_name)

    def digest(self) -> bytes:
        """Changes when the result could, even if a model's file keeps its name."""
        matrix = self.camera.to_reference.tobytes() if self.camera else b""
        settings = repr((self.local, self.encoding, self.black, self.white))
        return outputs.digest(settings.encode() + load_model(self.model).digest() + matrix)


@dataclass(frozen=True)
class Writing:
    quality: int
    compare: bool
    overwrite: bool
    settings: bytes


def estimate_file(source: Path, estimating: Estimating) -> Outcome:
    return _guarded(source, lambda: Outcome(source, estimating.find_light(estimating.read(source))))


def balance_file(source: Path, target: Path, estimating: Estimating, writing: Writing) -> Outcome:
    return _guarded(source, lambda: _balance(source, target, estimating, writing))


def _guarded(source: Path, work: Callable[[], Outcome]) -> Outcome:
    try:
        return work()
    except FastccError as error:
        return Outcome(source, error=str(error).removeprefix(f"{source}: "))
    except MemoryError:
        return Outcome(source, error="there is not enough memory; use fewer jobs")
    except OSError as error:
        other = f"{error.filename}: " if error.filename and error.filename != str(source) else ""
        return Outcome(source, error=f"{other}{error.strerror or error}")


def _balance(source: Path, target: Path, estimating: Estimating, writing: Writing) -> Outcome:
    fixed = estimating.light and (estimating.light.gains.round(5).tolist(), estimating.light.encoding)
    stamp = outputs.stamp_for(source, outputs.digest(writing.settings + repr(fixed).encode()))
    if outputs.is_finished(source, target, stamp, writing.overwrite):
        return Outcome(source, output=target, skipped=True)
    photo = estimating.read(source)
    note = None
    if photo.metadata.pictures > 1:
        if outputs.same_file(source, target):
            raise FastccError(
                f"it holds {photo.metadata.pictures} pictures, and only the first would be kept"
            )
        note = f"only the first of its {photo.metadata.pictures} pictures was corrected"
    light = estimating.find_light(photo)
    corrected = photo.balanced(light, reuse=not writing.compare)
    corrected.metadata = dataclasses.replace(corrected.metadata, stamp=bytes(stamp))
    target.parent.mkdir(parents=True, exist_ok=True)
    # The output comes last, since it is what marks this file as finished.
    if writing.compare:
        _compare(photo, corrected, source, target.parent / COMPARISONS / f"{target.name}.jpg", stamp, writing)
    write(target, corrected, quality=writing.quality)
    return Outcome(source, light, target, note=note)


def _compare(
    before: Photo, after: Photo, source: Path, target: Path, stamp: outputs.Stamp, writing: Writing
) -> None:
    if outputs.is_finished(source, target, stamp, writing.overwrite):
        return
    caption = "Before"
    if before.raw_path is not None:
        from ..developing import develop

        before, caption = develop(before, None, half_size=before.width > 3 * _COMPARISON_SIDE), "As shot"
    page = Photo(
        sheet([[(caption, preview(before, _COMPARISON_SIDE)), ("After", preview(after, _COMPARISON_SIDE))]])
    )
    page.metadata = dataclasses.replace(page.metadata, stamp=bytes(stamp))
    target.parent.mkdir(exist_ok=True)
    write(target, page)
