"""The jobs on a still picture."""

import dataclasses
from pathlib import Path

import numpy as np

from ...colour.spaces import angular_error, to_rgb
from ...errors import FastccError
from ...light import Light
from ...maps.field import Field
from ...posterior import UNKNOWN
from ..formats import GrayImageError
from ..photo import Photo
from ..writing import losses, write
from . import outputs, stamps
from .estimating import Estimating
from .flicker import colour_cells
from .jobs import Writing
from .outcomes import Outcome
from .outputs import COMPARISONS, Output, Target

_COMPARISON_SIDE = 800


def estimate(source: Path, estimating: Estimating) -> Outcome:
    try:
        photo = estimating.read(source)
    except GrayImageError as error:
        return Outcome(source, Light(UNKNOWN, valid=False), note=str(error).removeprefix(f"{source}: "))
    light = estimating.find_light(photo)
    cells = colour_cells(photo, light.encoding, estimating.mask_for(photo)) if estimating.smooth > 1 else None
    return Outcome(source, light, cells=cells)


def balance(source: Path, output: Output, estimating: Estimating, writing: Writing) -> Outcome:
    photo = estimating.read(source)
    note = note_on(losses(photo, output.path.suffix), output)
    light = estimating.find_light(photo)
    if output.staged:
        corrected = photo.balanced(light, reuse=not writing.compare, strength=estimating.strength)
        # Before the output, which is what marks this file as finished.
        if writing.compare:
            compare(photo, corrected, source, output, writing)
        _write(output.staged, corrected, output.stamp, writing.quality)
    return Outcome(source, light, note=note, change=estimating.strength * change(light, photo.as_shot))


def note_on(lost: list[str], output: Output) -> str | None:
    """What an output will lack. It may not then replace its source."""
    if lost and output.in_place:
        raise FastccError(f"correcting it in place would lose {', '.join(lost)}; choose another output")
    return f"its output lacks {', '.join(lost)}" if lost else None


def _write(path: Path, photo: Photo, stamp: stamps.Stamp, quality: int) -> None:
    photo.metadata = dataclasses.replace(photo.metadata, stamp=bytes(stamp))
    write(path, photo, quality=quality)


def change(light: Light | Field, as_shot: np.ndarray) -> float:
    if not light.valid:
        return 0.0
    lights = to_rgb(np.moveaxis(light.uv, 0, -1)) if isinstance(light, Field) else light.illuminant
    return float(np.mean(angular_error(lights / as_shot, np.ones(3))))


def compare(before: Photo, after: Photo, source: Path, output: Output, writing: Writing) -> None:
    from ..previews import preview, sheet

    caption = "Before"
    if before.raw_path is not None:
        from ..developing import develop

        before, caption = develop(before, None, half_size=before.width > 3 * _COMPARISON_SIDE), "As shot"
    pair = [(caption, preview(before, _COMPARISON_SIDE)), ("After", preview(after, _COMPARISON_SIDE))]
    path = output.path.parent / COMPARISONS / f"{output.path.name}.jpg"
    # Other settings than the output's, so that the sheet is never taken for it.
    stamp = output.stamp._replace(settings=stamps.digest(output.stamp.settings))
    with outputs.staging(path) as staged:
        _write(staged, Photo(sheet([pair])), stamp, 95)
        stamps.seal(staged, stamp)
        target = Target(path, stamp.settings, forced=writing.overwrite)
        outputs.settle(source, target, stamp, staged)
