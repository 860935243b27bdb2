"""Estimating and correcting a whole clip, in memory that does not grow with its length."""

import collections
import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..balancing.correction import balance
from ..errors import FastccError
from ..estimation import estimate
from ..frames.frame import Frame
from ..light import Light
from ..maps.estimation import estimate_map
from ..maps.field import Field
from ..models import ModelLike, load_model
from ..tracking.hindsight import SMOOTHED_FRAMES, Moment, frames_ahead, steadied
from .codecs.video import Clip, as_frame
from .codecs.video_writing import ClipWriter
from .photo import Photo

# Pictures wait for their light in this many bytes, enough for 8-bit 1080p. Larger ones are decoded twice.
_WAITING_ROOM = 256 * 2**20


class ClipFrame(NamedTuple):
    """A frame's time in seconds, the number of its shot from 0, and its light."""

    time: float
    shot: int
    light: Light | Field


class Lighting(NamedTuple):
    """`find` gives one frame's light, and `span` frames are smoothed. With 0, lights stay as found."""

    find: Callable[[Frame], Light | Field]
    span: int = SMOOTHED_FRAMES

    def moments(self, frames: Iterator[Frame]) -> Iterator[Moment]:
        if self.span:
            return steadied(frames, self.find, self.span)
        return (Moment(0, self.find(frame)) for frame in frames)


def clip_lights(
    path: str | os.PathLike[str],
    model: ModelLike = "default",
    *,
    local: bool = False,
    smooth: int = SMOOTHED_FRAMES,
) -> Iterator[ClipFrame]:
    """The steady light of each frame of a video file, as `balance_files` would remove it.

    smooth: each light is the trend of this many frames around it in its shot.

        for time, shot, light in fastcc.io.clip_lights("clip.mp4"):
            print(f"{time:.2f} s, shot {shot}: {light.gains}")
    """
    if not isinstance(smooth, int) or smooth < 1:
        raise FastccError(f"smooth must be a number of frames, at least 1; got {smooth!r}")
    find = functools.partial(estimate_map if local else estimate, model=load_model(model))
    try:
        with contextlib.closing(Clip(Path(path))) as clip:
            yield from lights_of(clip, Lighting(find, smooth))
    except (FastccError, OSError) as error:
        raise FastccError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def first_picture(path: Path) -> Photo:
    """Upright, as a player shows it."""
    with contextlib.closing(Clip(path)) as clip:
        return Photo(
            np.rot90(clip.first.to_ndarray(format="rgb24"), clip.quarter_turns).copy(), encoding="srgb"
        )


def lights_of(clip: Clip, lighting: Lighting) -> Iterator[ClipFrame]:
    times: collections.deque[float] = collections.deque()
    for moment in lighting.moments(_frames(clip.pictures(), lambda picture: times.append(picture.time))):
        yield ClipFrame(times.popleft() - clip.clock_start, *moment)


def corrected(clip: Clip, lighting: Lighting, strength: float, writer: ClipWriter) -> Iterator[ClipFrame]:
    """Hand each corrected picture to `writer`, and yield the light that it had."""
    pictures = clip.pictures(writer.copy)
    size = sum(plane.buffer_size for plane in clip.first.planes)
    ahead = frames_ahead(lighting.span)
    if ahead and size * ahead <= _WAITING_ROOM:
        waiting: collections.deque[Any] = collections.deque()
        lit = ((moment, waiting.popleft()) for moment in lighting.moments(_frames(pictures, waiting.append)))
    elif ahead:
        lit = (pair for pair in zip(lighting.moments(map(as_frame, clip.pictures())), pictures, strict=True))
    else:
        lit = ((Moment(0, lighting.find(as_frame(picture))), picture) for picture in pictures)
    for moment, picture in lit:
        # The decoder may still predict later pictures from this one. Only then is it copied.
        picture.make_writable()
        frame = as_frame(picture)
        balance(frame, moment.light, out=frame.data, strength=strength)
        found = ClipFrame(picture.time - clip.clock_start, *moment)
        writer.encode(picture)
        yield found


def _frames(pictures: Iterator[Any], note: Callable[[Any], None]) -> Iterator[Frame]:
    for picture in pictures:
        note(picture)
        yield as_frame(picture)
