"""Scoring models, with the field's usual statistics."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..colour.spaces import angular_error
from ..errors import FastccError
from ..estimation import estimate
from ..models import ModelLike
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


def score(data: Dataset, model: ModelLike = "default") -> Scores:
    """Run a model on every image. They should be images that it was not trained on."""
    lights = [estimate(frame, model, data.mask(index)) for index, frame in enumerate(data.images)]
    illuminants = np.array([light.illuminant for light in lights])
    failed = np.array([not light.valid for light in lights])
    return Scores(angular_error(illuminants, data.illuminants), illuminants, failed)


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
    scores = Scores(np.empty(len(data)), np.empty((len(data), 3)), np.empty(len(data), bool))
    for fold in np.unique(labels):
        held_out = labels == fold
        model = train(data.subset(~held_out), method, **settings)
        for whole, part in zip(scores, scorer(data.subset(held_out), model), strict=True):
            whole[held_out] = part
    return scores
