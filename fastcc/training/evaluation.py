"""Scoring models, with the field's usual statistics."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..colour.spaces import angular_error
from ..errors import FastccError
from ..estimation import estimate
from ..light import Light
from ..maps.estimation import estimate_map
from ..maps.field import Field
from ..models import ModelLike, load_model
from .data.dataset import Dataset
from .methods import train


class Scores(NamedTuple):
    """One row an image: angular error in degrees, the estimate, and whether it failed.

    A failed image is scored by the neutral light that a caller would get.
    """

    errors: np.ndarray
    illuminants: np.ndarray
    failed: np.ndarray


class Statistics(NamedTuple):
    """Angular errors in degrees. Failed images count in every figure."""

    mean: float
    median: float
    trimean: float
    best_quarter: float
    worst_quarter: float
    images: int
    failed: int


def statistics(scores: Scores | ArrayLike) -> Statistics:
    """Summarise `Scores`, or plain angular errors."""
    errors, failed = (scores.errors, scores.failed.sum()) if isinstance(scores, Scores) else (scores, 0)
    ordered = np.sort(np.asarray(errors, np.float64), axis=None)
    if ordered.size == 0 or not np.isfinite(ordered).all():
        raise FastccError("statistics need at least one error, and every error finite")
    lower, median, upper = np.percentile(ordered, [25, 50, 75]).tolist()
    quarter = max(1, round(len(ordered) / 4))
    best, worst = float(ordered[:quarter].mean()), float(ordered[-quarter:].mean())
    trimean = (lower + 2 * median + upper) / 4
    return Statistics(float(ordered.mean()), median, trimean, best, worst, len(ordered), int(failed))


def error_of(found: Light | Field, truth: ArrayLike, mask: np.ndarray | None = None) -> float:
    """One picture's error in degrees, against one light (3,) or a map (H, W, 3) that is zero where unknown.

    Where either side is a map, it is the mean over the known pixels within `mask`.
    """
    estimated, true = np.broadcast_arrays(found.illuminant, truth)
    if true.ndim == 1:
        return float(angular_error(estimated, true))
    known = true.all(axis=2) if mask is None else true.all(axis=2) & np.asarray(mask, bool)
    if not known.any():
        raise FastccError("its light is known at no pixel that its mask keeps")
    return float(angular_error(estimated[known], true[known]).mean())


def score(data: Dataset, model: ModelLike = "default", local: bool | None = None) -> Scores:
    """Run a model on every image. They should be images that it was not trained on.

    model: as for `estimate`, so your own function or `Estimator` is scored as the bundled models are.
    local: score `estimate_map` in place of `estimate`. By default, wherever an image is labelled with a map.

    >>> data = Dataset([np.random.default_rng(0).random((48, 64, 3)) * (0.5, 1, 0.7)], [(0.5, 1, 0.7)])
    >>> bool(score(data, lambda samples: samples.mean(axis=(0, 1))).errors[0] < 1)
    True
    """
    model = load_model(model)
    scores = _blank_scores(len(data))
    for index, name in enumerate(data.names):
        try:
            light_map, mask = None if data.maps is None else data.maps[index], data.mask(index)
            mapped = light_map is not None if local is None else local
            found: Light | Field = (estimate_map if mapped else estimate)(data.images[index], model, mask)
            truth = data.illuminants[index] if light_map is None else light_map
            scores.errors[index] = error_of(found, truth, mask)
        except FastccError as error:
            raise FastccError(f"{name}: {error}") from error
        overall = found.overall if isinstance(found, Field) else found
        scores.illuminants[index], scores.failed[index] = overall.illuminant, not overall.valid
    return scores


def _blank_scores(count: int) -> Scores:
    return Scores(np.empty(count), np.empty((count, 3)), np.empty(count, bool))


def cross_validate(
    data: Dataset,
    method: str = "default",
    folds: ArrayLike | None = None,
    scorer: Callable[[Dataset, ModelLike], Scores] = score,
    **settings: Any,
) -> Scores:
    """Score each image by a model trained on the other folds.

    `folds` has one label an image; `data.cameras` leaves one camera out. The default is the data's own
    folds if it has several, or else three runs of consecutive images, since neighbours often show one place.
    """
    if folds is None:
        several = data.folds is not None and len(np.unique(data.folds)) > 1
        folds = data.folds if several else np.arange(len(data)) * 3 // len(data)
    labels = np.asarray(folds)
    if labels.shape != (len(data),) or len(np.unique(labels)) < 2:
        raise FastccError("cross-validation needs one fold label an image, and at least two different folds")
    scores = _blank_scores(len(data))
    for fold in np.unique(labels):
        held_out = labels == fold
        model = train(data.subset(~held_out), method, **settings)
        for whole, part in zip(scores, scorer(data.subset(held_out), model), strict=True):
            whole[held_out] = part
    return scores
