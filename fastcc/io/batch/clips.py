"""The jobs on a video file."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ... import atomic
from ...errors import FastccError
from ...frames.frame import Frame
from ...light import Light
from ...maps.field import Field
from ...maps.smoothing import resize
from ...posterior import Posterior
from ...tracking.hindsight import SMOOTHED_FRAMES
from ..clips import ClipFrame, Lighting, corrected, first_picture, lights_of
from ..codecs.video import Clip
from ..codecs.video_writing import ClipWriter
from ..formats import GrayImageError
from . import pictures
from .estimating import Estimating
from .jobs import Writing
from .outcomes import Outcome
from .outputs import Output
from .pool import stop_if_abandoned

# A shot's mean map has this many cells a side.
_MAP_SIDE = 16


def estimate(source: Path, estimating: Estimating) -> Outcome:
    with contextlib.suppress(GrayImageError), contextlib.closing(Clip(source)) as clip:
        return _summary(clip, lights_of(clip, _lighting(clip, estimating)), estimating)
    # A gray clip is reported as its first picture would be.
    return pictures.estimate(source, estimating)


def balance(source: Path, output: Output, estimating: Estimating, writing: Writing) -> Outcome:
    with contextlib.closing(Clip(source)) as clip:
        lighting = _lighting(clip, estimating)
        writer = ClipWriter(clip, output.path.suffix, writing.compression)
        note = pictures.note_on(writer.losses, output)
        if output.staged is None:
            outcome = _summary(clip, lights_of(clip, lighting), estimating)
        else:
            with atomic.explained(output.path), writer.writing(output.staged, bytes(output.stamp).decode()):
                outcome = _summary(clip, corrected(clip, lighting, estimating.strength, writer), estimating)
    if output.staged and writing.compare:
        pictures.compare(first_picture(source), first_picture(output.staged), source, output, writing)
    assert outcome.light is not None
    return outcome._replace(
        note=note, change=estimating.strength * pictures.change(outcome.light, np.ones(3))
    )


def _lighting(clip: Clip, estimating: Estimating) -> Lighting:
    if estimating.encoding not in (None, "srgb") or np.any(estimating.black) or estimating.white:
        raise FastccError(
            "a clip's own tags give its encoding and levels; leave out encoding, black and white"
        )
    if estimating.light or estimating.temperature or estimating.references:
        return Lighting(estimating.find_light, 0)

    @functools.lru_cache(maxsize=1)
    def mask(height: int, width: int) -> np.ndarray | None:
        """A region is given on the upright picture."""
        blank = np.rot90(np.broadcast_to(np.uint8(0), (height, width, 3)), clip.quarter_turns)
        upright = estimating.mask_for(Frame(blank))
        return None if upright is None else np.rot90(upright, -clip.quarter_turns).copy()

    return Lighting(
        lambda frame: estimating.estimate(frame, mask(frame.height, frame.width)),
        estimating.smooth if estimating.smooth > 1 else SMOOTHED_FRAMES,
    )


def _summary(clip: Clip, frames: Iterator[ClipFrame], estimating: Estimating) -> Outcome:
    """Run through the frames. The clip's light is that of its longest shot that has one."""
    shots, sizes = [], []
    hidden = None if estimating.progress else True
    with tqdm(frames, total=clip.length, unit="frame", disable=hidden, leave=False) as bar:
        for _, shot in itertools.groupby(bar, lambda frame: frame.shot):
            first = next(shot)
            light, count = _mean(frame.light for frame in itertools.chain([first], shot))
            shots.append((first.time, light))
            sizes.append((light.valid, count))
    return Outcome(clip.path, shots[sizes.index(max(sizes))][1], shots=tuple(shots))


def _mean(lights: Iterator[Light | Field]) -> tuple[Light | Field, int]:
    beliefs, maps = np.zeros(len(Posterior._fields)), np.zeros((2, _MAP_SIDE, _MAP_SIDE), np.float32)
    count, valid = 0, False
    for found in lights:
        stop_if_abandoned()
        light = found.overall if isinstance(found, Field) else found
        beliefs += light.posterior
        if isinstance(found, Field):
            maps += resize(found.uv, _MAP_SIDE, _MAP_SIDE)
        count, valid = count + 1, valid or light.valid
    mean = dataclasses.replace(light, posterior=Posterior(*(beliefs / count).tolist()), valid=valid)
    return dataclasses.replace(found, uv=maps / count, overall=mean) if isinstance(
        found, Field
    ) else mean, count
