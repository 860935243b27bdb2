"""One light for a whole frame."""

import numpy as np
from numpy.typing import ArrayLike

from .colour.spaces import to_uv
from .frames.frame import Image, Shot, as_frame
from .frames.sampling import Samples, sample
from .kernels.linearisation import convert
from .light import Light
from .models import ModelLike, load_model
from .models.model import Route
from .posterior import UNKNOWN, VAGUE_VARIANCE, Posterior, transform

# Models are trained on more samples than this; with fewer, they are surer than they should be.
_FEW_SAMPLES = 64


def estimate(image: Image, model: ModelLike = "default", mask: ArrayLike | None = None) -> Light:
    """Estimate the colour of the light.

    image: an (H, W, 3) array of any size and numeric type, or a `Frame`. It is sampled, never copied.
    model: a `Model`, a model file's path or a bundled name.
    mask: (H, W) booleans, True where a pixel may be used.

    >>> light = estimate(np.random.default_rng(0).random((48, 64, 3)) * (0.5, 1, 0.7))
    >>> light.valid, light.gains.shape
    (True, (3,))
    """
    frame = as_frame(image)
    model = load_model(model)
    encoding = frame.encoding_under(model.encoding)
    route = model.route(encoding, frame.camera)
    posterior = locate(sample(frame, encoding, mask), route, frame.shot)
    return Light(posterior or UNKNOWN, encoding, posterior is not None, frame.camera, model.encoding)


def locate(samples: Samples, route: Route, shot: Shot) -> Posterior | None:
    """The light in the frame's own colours, if it shows any. The planes are left in the estimator's."""
    planes, usable, flat, _ = samples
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
    if usable < _FEW_SAMPLES:
        doubt = VAGUE_VARIANCE * (1 / usable - 1 / _FEW_SAMPLES)
        posterior = posterior._replace(uu=posterior.uu + doubt, vv=posterior.vv + doubt)
    return posterior


def _colour_of(planes: np.ndarray) -> Posterior | None:
    """A flat frame is best guessed to be a gray card. A neutral one may as well be blown out or blank."""
    u, v = to_uv(planes.sum(axis=(1, 2), dtype=np.float64)).tolist()
    return None if max(abs(u), abs(v)) < 1e-3 else Posterior(u, v)
