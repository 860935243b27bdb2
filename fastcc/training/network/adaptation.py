"""Adapting a bundled model to one camera, no further than the labels justify.

The networks are tuned, and an FFCC is trained beside them. How far the networks move, and how much the
FFCC counts, is limited by the range of the labelled lights and then settled by held-out error.
"""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from ...colour.spaces import angular_error, convert_uv, to_rgb, to_uv
from ...errors import FastccError
from ...frames.frame import UNKNOWN_SHOT, is_rendered
from ...kernels.linearisation import convert
from ...models import Estimator, ModelLike, load_model
from ...models.blend import Blend
from ...models.context_net import Head, fitted
from ..augment.coverage import coverage, warmths, with_missing_lights
from ..augment.views import views
from ..data.dataset import Dataset
from ..ffcc import photographs as ffcc
from .pixel_gradients import Examples
from .tuning import (
    Net,
    Summaries,
    head_of,
    part_way,
    predict,
    tuned_head,
    tuned_throughout,
    with_head,
)

_VIEWS_AN_IMAGE, _FEWEST_VIEWS, _MOST_VIEWS = 12, 1000, 8000
# Labels of one warmth seem to show a bias where there is only scatter, and held-out ones agree with them.
# So trust grows with the variance of their warmth, until its root is this.
_BROAD = 0.25
# Labels also pull the lights that they lack towards their own. So trust needs more than the first of these
# shares of the usual lights to be labelled, and is whole from the second.
_COVERAGE = (0.5, 0.75)
# A median error past this many degrees is no such artefact. At twice it, any labels beat the base.
_GROSS = 5.0
# Such labels count this many times over against the penalty that holds a head in place.
_GROSS_WEIGHT = 30
# With this many sensor images, tuning every weight beats tuning the head.
_MANY_IMAGES = 100
# FFCC learns from nothing, so its largest share needs this many images.
_FFCC_SHARE, _FFCC_IMAGES = 0.4, 50
# It gains from finer bins only with this many images. No change is worth its time below this share.
_FINE_IMAGES, _LEAST_SHARE = 150, 0.02
_FOLDS, _ENOUGH_HELD_OUT = 3, 100
# Each choice is a share of its limit, and counts by exp(-summed held-out error / this many degrees).
_CHOICES, _TEMPERATURE = np.linspace(0, 1, 6), 3.0
# A few held-out images often mislead, so both shares start from a Gaussian about what is usually best.
_USUAL_CHOICES, _CHOICE_DEVIATION = (1.0, 0.8), 0.2
_CHUNK = 32


def fit(data: Dataset, base: ModelLike = "default", seed: int = 0) -> Estimator | dict[str, Estimator]:
    """Start from the estimator that `base` would use on these very frames."""
    model, cameras = load_model(base), data.calibrations()
    estimator, into, _ = model.route(data.encoding, None)
    calibrated = not is_rendered(data.encoding) and "calibrated" in model.estimators and None not in cameras
    start = model.estimators["calibrated"] if calibrated else estimator
    blend = start if isinstance(start, Blend) else Blend([start], [1])
    nets = [member for member in blend.members if isinstance(member, Net)]
    if into is not None or len(nets) < len(blend.members):
        raise FastccError(f"base must be default or accurate, or built by their recipe; got {model.method!r}")
    # The products are too small to share between threads.
    with threadpool_limits(1):
        if calibrated:
            adapted = _adapted(_on_reference_sensor(data, cameras), nets, blend.weights, seed)
            return {"camera": estimator, "calibrated": adapted}
        return _adapted(data, nets, blend.weights, seed)


def _on_reference_sensor(data: Dataset, cameras: list[Any]) -> Dataset:
    images, lights = [], []
    for index, (camera, light) in enumerate(zip(cameras, to_uv(data.illuminants), strict=True)):
        convert(planes := data.samples(index).planes.copy(), camera.to_reference)
        images.append(planes.transpose(1, 2, 0))
        lights.append(to_rgb(convert_uv(light, camera.to_reference)))
    return Dataset(images, lights)


def _adapted(data: Dataset, nets: list[Net], shares: np.ndarray, seed: int) -> Estimator:
    pictures = ((data.samples(index).planes, light) for index, light in enumerate(data.illuminants))
    real = _summarised(nets, pictures)
    errors = _errors(_mean_uv(nets, shares, list(map(head_of, nets)), real), data.illuminants)
    gross = float(np.clip(np.median(errors) / _GROSS - 1, 0, 1))

    breadth = min(1.0, float(warmths(data).std()) / _BROAD) ** 2
    evidence = max(gross, breadth * float(np.interp(coverage(data), _COVERAGE, (0, 1))) ** 2)
    if evidence < _LEAST_SHARE:
        return Blend(nets, shares)
    limits = evidence, _FFCC_SHARE * min(1.0, len(data) / _FFCC_IMAGES) * evidence**2
    lessons = _Lessons.of(data, nets, limits[1] >= _LEAST_SHARE, 1 + _GROSS_WEIGHT * gross, seed)
    trust, share = _held_out_choice(data, lessons, real, shares, limits)
    if len(data) >= _MANY_IMAGES and not is_rendered(data.encoding):
        tuned = lessons.whole_networks(trust)
    else:
        heads = zip(nets, lessons.heads(), strict=True)
        tuned = [with_head(net, part_way(net, head, trust)) for net, head in heads]
    histograms = lessons.histograms() if share >= _LEAST_SHARE else None
    if histograms is None:
        return Blend(tuned, shares)
    return Blend([*tuned, histograms], [*(1 - share) * shares, share])


class _Lessons(NamedTuple):
    """The labelled images with relit copies, and what each network made of many views of them.

    `folds` has an entry for each of those images, the `labelled` ones first, and `view_folds` for each view.
    """

    widened: Dataset
    labelled: int
    folds: np.ndarray
    view_folds: np.ndarray
    nets: list[Net]
    seen: list[Summaries]
    with_ffcc: bool
    weight: float
    seed: int

    @classmethod
    def of(cls, data: Dataset, nets: list[Net], with_ffcc: bool, weight: float, seed: int) -> "_Lessons":
        rng = np.random.default_rng(seed)
        widened, sources = with_missing_lights(data, rng)
        # Runs of consecutive images, since neighbours often show one place.
        folds = sources * _FOLDS // len(data)
        count = np.clip(_VIEWS_AN_IMAGE * len(widened), _FEWEST_VIEWS, _MOST_VIEWS)
        order = np.resize(rng.permutation(len(widened)), count)
        seen = _summarised(nets, views(widened, order, folds, rng))
        return cls(widened, len(data), folds, folds[order], nets, seen, with_ffcc, weight, seed)

    def heads(self, held_out: int | None = None) -> list[Head]:
        images = round(self.weight * np.count_nonzero(self.folds[: self.labelled] != held_out))
        kept = (each.take(self.view_folds != held_out) for each in self.seen)
        return [tuned_head(net, each, images) for net, each in zip(self.nets, kept, strict=True)]

    def histograms(self, held_out: int | None = None) -> Estimator | None:
        if not self.with_ffcc:
            return None
        bins = 64 if self.labelled >= _FINE_IMAGES else 32
        return ffcc.fit(self.widened.subset(self.folds != held_out), bins, seed=self.seed)

    def whole_networks(self, trust: float) -> list[Net]:
        rng, examples = np.random.default_rng([self.seed, 1]), Examples.empty(len(self.view_folds))
        order = np.resize(rng.permutation(len(self.widened)), len(self.view_folds))
        for row, (planes, light) in enumerate(views(self.widened, order, 0 * self.folds, rng)):
            examples.put(row, fitted(planes), light)
        return [tuned_throughout(net, examples, trust, rng) for net in self.nets]


def _held_out_choice(
    data: Dataset, lessons: _Lessons, real: list[Summaries], shares: np.ndarray, limits: tuple[float, float]
) -> tuple[float, float]:
    """How far to move the heads, and the FFCC's share: their means under what held-out images show."""
    trusts, ffcc_shares = (limit * _CHOICES for limit in limits)
    nets, totals, scored = lessons.nets, np.zeros((len(trusts), len(ffcc_shares))), 0
    for fold in range(_FOLDS if len(data) >= _FOLDS else 0):
        rows = np.flatnonzero(lessons.folds[: len(data)] == fold)
        heads, histograms = lessons.heads(fold), lessons.histograms(fold)
        held_out = [each.take(rows) for each in real]
        planes = (data.samples(row).planes for row in rows.tolist())
        other = (
            None if histograms is None else np.array([histograms.locate(x, UNKNOWN_SHOT)[:2] for x in planes])
        )
        for place, trust in enumerate(trusts):
            moved = [part_way(net, head, trust) for net, head in zip(nets, heads, strict=True)]
            uv = _mean_uv(nets, shares, moved, held_out)
            blended = uv if other is None else uv + ffcc_shares[:, None, None] * (other - uv)
            totals[place] += _errors(blended, data.illuminants[rows]).sum(axis=-1)
        if (scored := scored + len(rows)) >= _ENOUGH_HELD_OUT:
            break
    priors = [((_CHOICES - usual) / _CHOICE_DEVIATION) ** 2 / 2 for usual in _USUAL_CHOICES]
    belief = softmax(-totals / _TEMPERATURE - np.add.outer(*priors))
    return float(belief.sum(axis=1) @ trusts), float(belief.sum(axis=0) @ ffcc_shares)


def _summarised(nets: list[Net], pictures: Iterable[tuple[np.ndarray, np.ndarray]]) -> list[Summaries]:
    """What each network makes of (planes, light) pairs, which are not kept."""
    parts, rest = [], iter(pictures)
    while chunk := list(itertools.islice(rest, _CHUNK)):
        planes, lights = (
            np.array([fitted(each) for each, _ in chunk]),
            np.array([light for _, light in chunk]),
        )
        parts.append([(*net.summarise(planes), lights) for net in nets])
    return [Summaries(*map(np.concatenate, zip(*own, strict=True))) for own in zip(*parts, strict=True)]


def _mean_uv(nets: list[Net], shares: np.ndarray, heads: list[Head], seen: list[Summaries]) -> np.ndarray:
    return np.tensordot(shares, list(map(predict, nets, heads, seen)), 1)


def _errors(uv: np.ndarray, lights: np.ndarray) -> np.ndarray:
    return angular_error(to_rgb(uv), lights)
