"""A steady light, or map of lights, for a stream of frames."""

import functools
import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import FastccError
from ..estimation import locate
from ..frames.frame import Frame, Image, as_frame, is_rendered
from ..frames.sampling import Samples, sample
from ..kernels.frame_changes import coherence
from ..light import Light
from ..maps.estimation import light_map
from ..maps.field import Field
from ..maps.windows import plan_windows
from ..models import ModelLike, load_model
from ..posterior import Posterior, fuse
from .closed_loop import Loop, crushed_samples, red_and_blue, undo_gains
from .pacing import Pace

# Neighbouring samples of noise correlate by less than this, and those of photographs by more.
_NOISE = 0.1
# With no picture in it, a frame under this share of white, or of the last good frame, is a lens cap.
_DIM = 0.125
# Every fourth cell each way is enough to tell that a map has changed.
_SPARSE = np.s_[:, ::4, ::4]
_FLAT = (2, 1, 1)


class Tracker:
    """Follows the light through one stream of frames.

    fps: how often `update` is called, a second.
    local: track a map, so that `update` returns a `Field`.
    response: the seconds taken to follow a switch of light. What lasts under half of that is ignored.
    model, mask: as for `estimate`.

    >>> tracker = Tracker(fps=30)
    >>> light = tracker.update(np.random.default_rng(0).random((48, 64, 3)) * (0.5, 1, 0.7))
    >>> bool((tracker.update(np.zeros((48, 64, 3))).gains == light.gains).all())
    True
    """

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
        self._field: Field | None = None
        self._loop = Loop()
        self._coherence = 0.0
        self._brightest = 0.0

    def update(self, image: Image, applied: ArrayLike | None = None, mask: ArrayLike | None = None) -> Any:
        """Take the next frame, and return the tracked `Light` or `Field`.

        applied: gains (r, 1, b) or (r, b) that are already in the frame. The result is the whole light.
            On a processed frame with a `Camera` they are the sensor's gains, and so is the result.
        mask: replaces the tracker's own for this frame.

        A frame that says nothing about the light gets the last good gains, with `valid` false.
        """
        frame = as_frame(image)
        gains = None if applied is None else red_and_blue(applied)
        if self.locked and self._light is not None:
            return self._result(self._light, frame)
        if mask is None:
            mask = self._mask

        measured, encoding, uv = self._measure(frame, gains, mask)
        last = self._light
        # A light in sensor colours means nothing to a rendered frame, nor the reverse.
        if last is not None and is_rendered(last.encoding) != is_rendered(encoding):
            last = self._field = None
        if measured is None:
            u, v = (0.0, 0.0) if gains is None else map(math.log, gains)
            held = Posterior(u, v) if last is None else last.posterior
            return self._result(Light(held, encoding, False, frame.camera, self._model.encoding), frame)

        chroma = complex(measured.u, measured.v)
        if last is None:
            self._pace, self._field, tracked = Pace(self._frames, abs, chroma), None, measured
        else:
            tracked = last.posterior
            tracked = _blend(tracked, measured, self._pace.weigh(chroma, complex(tracked.u, tracked.v)))
        self._light = light = Light(tracked, encoding, True, frame.camera, self._model.encoding)
        if uv is None:
            return light
        self._field = Field(self._follow_map(uv), light, frame.height, frame.width)
        return self._field

    def _measure(
        self, frame: Frame, gains: tuple[float, float] | None, mask: ArrayLike | None
    ) -> tuple[Posterior | None, str | None, np.ndarray | None]:
        """This frame's whole light, if it shows one, its encoding, and its map if one is tracked."""
        model, camera = self._model, frame.camera
        encoding = domain = stored = frame.encoding_under(model.encoding)
        samples = sample(frame, encoding, mask)
        white_known = encoding == "srgb" or frame.white is not None
        # A user's model of rendered pictures knows nothing of sensor colours, so no matrix is undone for it.
        if gains is None or not is_rendered(encoding) or is_rendered(model.encoding):
            from_srgb, useful = None, self._shows_scene(samples, white_known)
        else:
            crushed = crushed_samples(frame, encoding, mask, samples)
            samples = crushed or samples
            # Gains that are far out can leave one bright flat colour, and holding them would keep it so.
            useful = self._shows_scene(samples, white_known) or (
                crushed is not None and crushed.brightest > 0.5
            )
            if camera is not None:
                encoding, from_srgb = "camera", camera.from_srgb
            else:
                if useful and crushed is None and self._loop.learn(samples.planes, gains):
                    self._light = None
                from_srgb = self._loop.from_srgb(crushed is not None)
            domain = encoding if from_srgb is None else "camera"
        route = model.route(domain, camera)
        if not useful:
            return None, encoding, None
        if gains is not None:
            undo_gains(samples.planes, gains, from_srgb)
        measured = locate(samples, route, frame.shot)
        if not self._local:
            return measured, encoding, None
        read = functools.partial(_read_before_gains, frame, stored, mask, gains, from_srgb)
        plan = plan_windows(frame.height, frame.width, None, None)
        return measured, encoding, light_map(frame, route, samples, measured, read, plan)

    def _shows_scene(self, samples: Samples, white_known: bool) -> bool:
        """A frame with no picture in it counts only in a stream of such frames, and only if it is bright."""
        if samples.usable == 0:
            return False
        found = abs(coherence(samples.planes))
        darkened = samples.brightest < _DIM * self._brightest
        # Banding can give a dark frame a trace of structure, but not as much as the scene had.
        if darkened and found < self._coherence / 2:
            return False
        if found < _NOISE and (
            darkened or self._coherence > 2 * _NOISE or (white_known and samples.brightest < _DIM)
        ):
            return False
        self._coherence += (found - self._coherence) * (0.25 if self._brightest else 1)
        self._brightest = samples.brightest
        return True

    def _follow_map(self, uv: np.ndarray) -> np.ndarray:
        """One weight serves the whole map, since weights that differed by cell would draw seams in it."""
        last = None if self._field is None else self._field.uv
        if last is None or (last.shape != uv.shape and _FLAT not in (last.shape, uv.shape)):
            self._map_pace = Pace(self._frames, _typical_length, uv[_SPARSE].copy())
            return uv
        return last + np.float32(self._map_pace.weigh(uv[_SPARSE], last[_SPARSE])) * (uv - last)

    def _result(self, light: Light, frame: Frame) -> Light | Field:
        if not self._local:
            return light
        flat = np.array(light.posterior[:2], np.float32).reshape(_FLAT)
        return Field(flat if self._field is None else self._field.uv, light, frame.height, frame.width)


def _blend(tracked: Posterior, measured: Posterior, weight: float) -> Posterior:
    """A Kalman step whose process noise is in proportion to the state's covariance.

    The pace is then the same for every model, and the covariance stays that of one frame: frames of one
    scene share their error, so seeing more of them earns no more confidence.
    """
    if weight <= 0 or weight >= 1:
        return measured if weight else tracked
    # A doubtful frame counts for less, but one that is sure of itself for at most double.
    u, v, uu, uv, vv, shoulder = measured
    tempered = Posterior(u, v, uu + tracked.uu, uv + tracked.uv, vv + tracked.vv, shoulder)
    return fuse(tracked.scaled(1 / (1 - weight)), tempered.scaled(0.5 / weight))


def _read_before_gains(
    frame: Frame,
    encoding: str | None,
    mask: ArrayLike | None,
    gains: tuple[float, float] | None,
    from_srgb: np.ndarray | None,
    grid: tuple[int, int] | None,
) -> Samples:
    samples = sample(frame, encoding, mask, grid)
    if gains is not None:
        undo_gains(samples.planes, gains, from_srgb)
    return samples


def _typical_length(differences: np.ndarray) -> float:
    return math.sqrt(2 * float(np.vdot(differences, differences)) / differences.size)
