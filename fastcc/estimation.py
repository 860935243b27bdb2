"""One light for a whole frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .colour.spaces import to_uv
from .frames.frame import Frame, Image, Shot
from .frames.sampling import Samples, sample
from .kernels.linearisation import convert
from .light import Light
from .models import Model, ModelLike, load_model
from .models.model import Route
from .posterior import UNKNOWN, VAGUE_VARIANCE, Posterior, transform

# Models are trained on more samples than this; with fewer, they are surer than they should be.
FEW_SAMPLES = 64


def estimate(image: Image, model: ModelLike = "default", mask: ArrayLike | None = None) -> Light:
    """Estimate the colour of the light.

    image: an (H, W, 3) array of any size and numeric type, or a `Frame`. It is sampled, never copied.
    model: a `Model`, a model file's path or a bundled name.
    mask: (H, W) booleans, True where a pixel may be used.

    >>> light = estimate(np.random.default_rng(0).random((48, 64, 3)) * (0.5, 1, 0.7))
    >>> light.valid, light.gains.shape
    (True, (3,))
    """
    model = load_model(model)
    frame = model.complete(image)
    encoding = frame.encoding_under(model.encoding)
    route = model.route(encoding, frame.camera)
    return light_of(locate(sample(frame, encoding, mask), route, frame.shot), encoding, frame, model)


def light_of(posterior: Posterior | None, encoding: str | None, frame: Frame, model: Model) -> Light:
    """The light, with all that `balance` needs to read the frame as the model did."""
    valid = posterior is not None
    return Light(posterior or UNKNOWN, encoding, valid, frame.camera, model.encoding, model.defaults)


def locate(samples: Samples, route: Route, shot: Shot) -> Posterior | None:
    """The light in the frame's own colours, if it shows any. The planes are left in the estimator's."""
    planes, usable, flat, _, _ = samples
    if usable == 0:
        return None
    if flat:
        return _colour_of(planes)
    estimator, into, back = route
    if into is not None:
        convert(planes, into)
    posterior = estimator.locate(planes, shot)
    if back is not None:
        posterior = transform(posterior, back)
    if usable < FEW_SAMPLES:
        doubt = VAGUE_VARIANCE * (1 / usable - 1 / FEW_SAMPLES)
        posterior = posterior._replace(uu=posterior.uu + doubt, vv=posterior.vv + doubt)
    return posterior


def locate_many(planes: np.ndarray, routes: Sequence[Route], shots: Sequence[Shot]) -> np.ndarray:
    """`locate`, as rows (N, 6), for (N, 3, h, w) that share an estimator and are neither flat nor sparse."""
    converted = [(index, into, back) for index, (_, into, back) in enumerate(routes) if back is not None]
    for index, into, _ in converted:
        convert(planes[index], into)
    posteriors = routes[0][0].locate_many(planes, shots)
    for index, _, back in converted:
        posteriors[index] = transform(Posterior(*posteriors[index].tolist()), back)
    return posteriors


def _colour_of(planes: np.ndarray) -> Posterior | None:
    """A flat frame is best guessed to be a gray card. A neutral one may as well be blown out or blank."""
    u, v = to_uv(planes.sum(axis=(1, 2), dtype=np.float64)).tolist()
    return None if max(abs(u), abs(v)) < 1e-3 else Posterior(u, v)
