"""A steady light, or map of lights, for a stream of frames."""

import dataclasses
import functools
import math
from numbers import Real
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from ..errors import FastccError
from ..estimation import locate
from ..frames.frame import Frame, Image, is_rendered
from ..frames.sampling import Samples, sample
from ..light import Light
from ..maps.estimation import light_map
from ..maps.field import Field
from ..maps.windows import plan_windows
from ..models import ModelLike, load_model
from ..posterior import Posterior, fuse
from .closed_loop import PLAINLY_LIT, Loop, Processing, crushed_samples, red_and_blue
from .pacing import Brake, Pace
from .scenes import Cuts, SceneCheck

# Every fourth cell each way is enough to tell that a map has changed.
_SPARSE = np.s_[:, ::4, ::4]
_FLAT = (2, 1, 1)
# A frame is taken to be at most this many times less sure than the tracker, or one sure frame would stick.
_MOST_DOUBT = 2.0

Tracked = TypeVar("Tracked", bound=Light | Field, covariant=True)


class _Reading(NamedTuple):
    """One frame's whole light, and its map if one is tracked.

    `afresh`: earlier frames no longer count. `finished`: it was judged as a finished picture, in colour.
    """

    light: Light
    uv: np.ndarray | None = None
    afresh: bool = False
    finished: bool = False


class Tracker(Generic[Tracked]):
    """Follows the light through one stream of frames.

    fps: how often `update` is called, a second.
    local: track a map, so that `update` returns a `Field`.
    response: the seconds taken to follow a switch of light. What lasts under half of that is ignored.
        A hard cut is followed at once.
    model, mask: as for `estimate`.

    >>> tracker = Tracker(fps=30)
    >>> light = tracker.update(np.random.default_rng(0).random((48, 64, 3)) * (0.5, 1, 0.7))
    >>> bool((tracker.update(np.zeros((48, 64, 3))).gains == light.gains).all())
    True
    """

    @overload
    def __init__(
        self: "Tracker[Light]",
        fps: float = ...,
        local: Literal[False] = ...,
        *,
        response: float = ...,
        model: ModelLike = ...,
        mask: ArrayLike | None = ...,
    ) -> None: ...

    @overload
    def __init__(
        self: "Tracker[Field]",
        fps: float = ...,
        *,
        local: Literal[True],
        response: float = ...,
        model: ModelLike = ...,
        mask: ArrayLike | None = ...,
    ) -> None: ...

    @overload
    def __init__(
        self: "Tracker[Light | Field]",
        fps: float = ...,
        local: bool = ...,
        *,
        response: float = ...,
        model: ModelLike = ...,
        mask: ArrayLike | None = ...,
    ) -> None: ...

    def __init__(
        self,
        fps: float = 30,
        local: bool = False,
        *,
        response: float = 0.5,
        model: ModelLike = "default",
        mask: ArrayLike | None = None,
    ) -> None:
        if not (isinstance(fps, Real | float) and 0 < float(fps) <= 1e6):
            raise FastccError(f"fps must be a positive number of frames a second, such as 30; got {fps!r}")
        if not (isinstance(response, Real | float) and 0 <= float(response) <= 1e6):
            raise FastccError(f"response must be a number of seconds, such as 0.5; got {response!r}")
        self._frames = max(float(fps) * float(response), 1e-3)
        self._local = local
        self._model = load_model(model)
        self._mask = mask
        self.reset()

    def lock(self) -> None:
        """Keep the present light, or the next good frame's if there is none yet."""
        self.locked = True

    def unlock(self) -> None:
        self.locked = False

    def reset(self) -> None:
        """Unlock and forget the stream, so that the next good frame is taken as it is."""
        self.locked = False
        self._light: Light | None = None
        self._uv: np.ndarray | None = None
        self._loop = Loop()
        self._scene = SceneCheck(self._frames)
        self._cuts = Cuts()

    def update(
        self, image: Image | Light | Field, applied: ArrayLike | None = None, mask: ArrayLike | None = None
    ) -> Tracked:
        """Take the next frame, and return the tracked `Light` or `Field`.

        image: a frame, or its `Light` or `Field` if that is already estimated, as by `combine`.
        applied: gains (r, 1, b) or (r, b) that are already in the frame. The result is the whole light.
            On a processed frame with a `Camera` they are the sensor's gains, and so is the result.
        mask: replaces the tracker's own for this frame.

        A frame that says nothing about the light gets the last good gains, with `valid` false.
        """
        view: Any = image if isinstance(image, (Light, Field)) else self._model.complete(image)
        gains = None if applied is None else red_and_blue(applied)
        reading = None if isinstance(view, Frame) else self._given(view, gains, mask)
        if self.locked and self._light is not None:
            light = self._light
        else:
            light = self._follow(reading or self._measure(view, gains, self._mask if mask is None else mask))
        if not self._local:
            return cast("Tracked", light)
        uv = np.array(light.posterior[:2], np.float32).reshape(_FLAT) if self._uv is None else self._uv
        return cast("Tracked", Field(uv, light, view.height, view.width))

    def _follow(self, reading: _Reading) -> Light:
        light, last = reading.light, self._light
        # A light in sensor colours means nothing to a rendered frame, nor the reverse.
        if last is not None and is_rendered(last.encoding) != is_rendered(light.encoding):
            last = self._light = self._uv = None
        if not light.valid:
            return light if last is None else dataclasses.replace(light, posterior=last.posterior)

        measured = light.posterior
        chroma = complex(measured.u, measured.v)
        if last is None or reading.afresh:
            self._pace, self._uv = Pace(self._frames, abs, chroma), None
            self._brake = Brake(self._frames, self._cuts.drift)
        else:
            tracked = last.posterior
            weight = self._pace.weigh(chroma, complex(tracked.u, tracked.v))
            light.posterior = moved = _blend(tracked, measured, weight)
            if reading.finished:
                length = math.hypot(moved.u - tracked.u, moved.v - tracked.v)
                if (share := self._brake.share(length, self._cuts.drift)) < 1:
                    light.posterior = _between(tracked, moved, share)
        if reading.uv is not None:
            self._uv = self._follow_map(reading.uv)
        self._light = light
        return light

    def _given(self, found: Light | Field, gains: tuple[float, float] | None, mask: Any) -> _Reading:
        if mask is not None:
            raise FastccError("a mask needs a frame, but got a light; pass the mask to estimate instead")
        if self._local and not isinstance(found, Field):
            raise FastccError("a tracker with local=True needs a frame or a Field; got a Light")
        light = found.overall if isinstance(found, Field) else found
        u, v = (0.0, 0.0) if gains is None else map(math.log, gains)
        whole = light.posterior._replace(u=light.posterior.u + u, v=light.posterior.v + v)
        uv = None
        if self._local and isinstance(found, Field):
            uv = found.uv + np.array([u, v], np.float32).reshape(_FLAT)
        return _Reading(dataclasses.replace(light, posterior=whole), uv)

    def _measure(self, frame: Frame, gains: tuple[float, float] | None, mask: ArrayLike | None) -> _Reading:
        model, camera = self._model, frame.camera
        encoding = domain = stored = frame.encoding_under(model.encoding)
        samples = sample(frame, encoding, mask)
        # A user's model of rendered pictures knows nothing of sensor colours, so no matrix is undone for it.
        processed = gains is not None and is_rendered(encoding) and not is_rendered(model.encoding)
        crushed = crushed_samples(frame, encoding, mask, samples) if processed else None
        samples = crushed or samples
        # Gains that are far out can leave one bright flat colour, and holding them would keep it so.
        useful = self._scene.passes(samples, encoding == "srgb" or frame.white is not None) or (
            crushed is not None and crushed.brightest > PLAINLY_LIT
        )
        # A map must follow a lamp that lights only a part of the picture, so it is never braked.
        finished = gains is None and is_rendered(encoding) and not self._local
        afresh = useful and self._cuts.starts_shot(samples.planes, finished)

        processing = None if gains is None else Processing(gains)
        if gains is not None and processed:
            if camera is not None:
                encoding, processing = "camera", Processing.of(camera, gains, stored)
            else:
                if useful and crushed is None:
                    afresh |= self._loop.learn(samples.planes, gains, afresh)
                processing = Processing(gains, self._loop.from_srgb(crushed is not None))
            # Never the estimator for finished pictures: it leaves a cast that looks intended.
            domain = None if processing.from_srgb is None else "camera"
        route = model.route(domain, camera)

        measured = None
        if useful:
            if processing is not None:
                processing.undo(samples)
            measured = locate(samples, route, frame.shot)
        if measured is None:
            u, v = (0.0, 0.0) if gains is None else map(math.log, gains)
            return _Reading(Light(Posterior(u, v), encoding, False, camera, model.encoding, model.defaults))
        uv = None
        if self._local:
            read = functools.partial(_read_unprocessed, frame, stored, mask, processing)
            plan = plan_windows(frame.height, frame.width, route[0].anchored)
            uv = light_map(frame, domain, route, samples, measured, read, plan)
        return _Reading(
            Light(measured, encoding, True, camera, model.encoding, model.defaults), uv, afresh, finished
        )

    def _follow_map(self, uv: np.ndarray) -> np.ndarray:
        """One weight serves the whole map, since weights that differed by cell would draw seams in it."""
        last = self._uv
        if last is None or (last.shape != uv.shape and _FLAT not in (last.shape, uv.shape)):
            self._map_pace = Pace(self._frames, _typical_length, uv[_SPARSE].copy())
            return uv
        return last + np.float32(self._map_pace.weigh(uv[_SPARSE], last[_SPARSE])) * (uv - last)


def _blend(tracked: Posterior, measured: Posterior, weight: float) -> Posterior:
    """A Kalman step whose process noise is in proportion to the state's covariance.

    The pace is then the same for every model, and the covariance stays that of one frame: frames of one
    scene share their error, so seeing more of them earns no more confidence.
    """
    if weight <= 0 or weight >= 1:
        return measured if weight else tracked
    if not (tracked.uu and measured.uu):
        # A known light has no covariance to weigh by.
        return _between(tracked, measured, weight)
    if (doubt := (measured.uu + measured.vv) / (tracked.uu + tracked.vv)) > _MOST_DOUBT:
        tracked = tracked.scaled(doubt / _MOST_DOUBT)
    # A doubtful frame counts for less, but one that is sure of itself for at most double.
    u, v, uu, uv, vv, shoulder = measured
    tempered = Posterior(u, v, uu + tracked.uu, uv + tracked.uv, vv + tracked.vv, shoulder)
    return fuse(tracked.scaled(1 / (1 - weight)), tempered.scaled(0.5 / weight))


def _between(first: Posterior, second: Posterior, share: float) -> Posterior:
    return Posterior(*(old + share * (new - old) for old, new in zip(first, second, strict=True)))


def _read_unprocessed(
    frame: Frame,
    encoding: str | None,
    mask: ArrayLike | None,
    processing: Processing | None,
    grid: tuple[int, int] | None,
) -> Samples:
    samples = sample(frame, encoding, mask, grid)
    if processing is not None:
        processing.undo(samples)
    return samples


def _typical_length(differences: np.ndarray) -> float:
    return math.sqrt(2 * float(np.vdot(differences, differences)) / differences.size)
