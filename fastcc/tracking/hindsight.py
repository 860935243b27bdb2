"""Steady lights for a recording, where later frames can be seen: no lag, and a fresh start at each cut.

The trend is a tapered mean of the estimates on both sides of a frame. A real change of light shows in the
picture's colours too. A change in the estimate alone is the model changing its mind, as when a car drives
in and a cast now looks intended, so such estimates count for little and move the trend only slowly.
"""

import collections
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..errors import FastccError
from ..frames.frame import Frame
from ..frames.sampling import sample
from ..light import Light
from ..maps.field import Field
from ..maps.smoothing import resize
from ..posterior import UNKNOWN, Posterior
from .scenes import Cuts, SceneCheck

# Four seconds of most video: longer than a person or a car takes to cross the view.
SMOOTHED_FRAMES = 120
# Each frame costs time in proportion to the span. This one is a minute at 60 frames a second.
_LONGEST_SPAN = 3600
# A median over this share of them first drops what lasts up to 7 frames, such as a passing object.
_BRIEF = 1 / 8
# An estimate this far from the trend in log-chroma, about 3°, for no reason in the picture, counts half.
_STRAY = 0.1
# An estimate follows a real change by up to this many times the picture's own change of colour.
_FOLLOWING = 1.5
# Otherwise the trend moves at most this far in one span: under 0.1° a frame, at the usual span.
_CREEP = 0.28


class Moment(NamedTuple):
    """One frame's light, and the number of its shot, from 0."""

    shot: int
    light: Light | Field


class _Step(NamedTuple):
    """`belief` is a posterior's six numbers, and `offsets` a map less its overall light.

    `drift` is the picture's own change of colour so far, as in `Cuts`.
    """

    shot: int
    found: Light | Field
    belief: tuple[float, ...] | None
    offsets: np.ndarray | None
    drift: complex


def frames_ahead(span: int) -> int:
    """How many frames `steadied` reads beyond the one whose light it yields."""
    return sum(_reaches(span))


def steadied(
    frames: Iterable[Frame], estimate: Callable[[Frame], Light | Field], span: int = SMOOTHED_FRAMES
) -> Iterator[Moment]:
    """Each frame's light, as the trend of the `span` frames around it in its shot.

    A frame that says nothing takes its shot's light, with `valid` false.
    """
    brief, reach = _reaches(span)
    taper = np.hanning(2 * reach + 3)[1:-1]
    for shot, steps in itertools.groupby(_measured(frames, estimate, brief), lambda step: step.shot):
        trend = _Trend(_CREEP / span)
        medians = itertools.starmap(_without_brief_changes, _windows(steps, brief))
        for window, middle in _windows(medians, reach):
            if known := [index for index, step in enumerate(window) if step.belief is not None]:
                trend.advance([window[index] for index in known], taper[reach - middle :][known])
            yield Moment(shot, _relit(window[middle], trend.posterior))


class _Trend:
    """One shot's light, from frame to frame."""

    def __init__(self, creep: float) -> None:
        self.posterior = UNKNOWN
        self._creep = creep
        self._drift: complex | None = None

    def advance(self, steps: list[_Step], taper: np.ndarray) -> None:
        beliefs, drifts = np.array([step.belief for step in steps]), np.array([step.drift for step in steps])
        drift = complex(taper @ drifts / taper.sum())
        last = np.median(beliefs, axis=0) if self._drift is None else np.array(self.posterior)
        departures = beliefs[:, 0] + 1j * beliefs[:, 1] - complex(*last[:2])
        # The part of each departure that lies along the picture's own change is explained by it.
        changes = drifts - drift + 1e-9
        explained = (departures / changes).real.clip(0, _FOLLOWING) * changes
        weights = taper / (1 + np.abs((departures - explained) / _STRAY) ** 2)
        move = weights @ beliefs / weights.sum() - last

        if self._drift is not None:
            allowed = max(self._creep, _FOLLOWING * abs(drift - self._drift))
            move *= allowed / max(abs(complex(*move[:2])), allowed)
        self.posterior, self._drift = Posterior(*(last + move).tolist()), drift


def _reaches(span: int) -> tuple[int, int]:
    if span > _LONGEST_SPAN:
        raise FastccError(f"a clip can be smoothed over at most {_LONGEST_SPAN} frames; got {span}")
    return int(span * _BRIEF / 2), span // 2


def _measured(
    frames: Iterable[Frame], estimate: Callable[[Frame], Light | Field], brief: int
) -> Iterator[_Step]:
    scene, cuts, shot, was_card = SceneCheck(2 * brief), Cuts(relit=True), 0, None
    for frame in frames:
        samples = sample(frame, frame.encoding)
        # A card of one exact colour was never lit. It is a shot of its own, and so is left as it is.
        card = samples.flat and samples.usable > 0
        useful = not card and scene.passes(samples, True)
        shot += (useful and cuts.starts_shot(samples.planes, True)) or was_card not in (None, card)
        was_card = card
        found = estimate(frame)
        light = found.overall if isinstance(found, Field) else found
        if not (useful and light.valid):
            yield _Step(shot, found, None, None, cuts.drift)
        else:
            offsets = found.uv - _flat(light.posterior) if isinstance(found, Field) else None
            yield _Step(shot, found, light.posterior, offsets, cuts.drift)


def _windows(steps: Iterable[_Step], reach: int) -> Iterator[tuple[list[_Step], int]]:
    """Each step's neighbours, up to `reach` either way, and its place among them."""
    window: collections.deque[_Step] = collections.deque(maxlen=2 * reach + 1)
    waiting = 0
    for step in steps:
        window.append(step)
        if waiting < reach:
            waiting += 1
        else:
            yield list(window), len(window) - 1 - reach
    for left in range(waiting, 0, -1):
        last = list(window)[-(left + reach) :]
        yield last, len(last) - left


def _without_brief_changes(window: list[_Step], middle: int) -> _Step:
    step = window[middle]
    if step.belief is None:
        return step
    columns = zip(*(other.belief for other in window if other.belief is not None), strict=True)
    u, v, *_, shoulder = (sorted(column)[len(column) // 2] for column in columns)
    offsets = step.offsets
    if offsets is not None:
        # What lights part of a view moves with the view, so maps are averaged over these few frames only.
        maps = [other.offsets for other in window if other.offsets is not None]
        shape = max(one.shape for one in maps)
        alike = [one if one.shape == shape else resize(one, *shape[1:]) for one in maps]
        offsets = np.stack(alike).mean(axis=0)
    return step._replace(belief=(u, v, *step.belief[2:5], shoulder), offsets=offsets)


def _relit(step: _Step, trend: Posterior) -> Light | Field:
    found, valid = step.found, step.belief is not None
    if isinstance(found, Light):
        return dataclasses.replace(found, posterior=trend, valid=valid)
    uv = _flat(trend) if step.offsets is None else _flat(trend) + step.offsets
    overall = dataclasses.replace(found.overall, posterior=trend, valid=valid)
    return dataclasses.replace(found, uv=uv, overall=overall)


def _flat(posterior: Posterior) -> np.ndarray:
    return np.array(posterior[:2], np.float32).reshape(2, 1, 1)
