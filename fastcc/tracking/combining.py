"""One light from several views of it."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from ..errors import FastccError
from ..frames.frame import is_rendered
from ..light import Light
from ..posterior import Posterior, transform

# Views of one place share much of a model's error, which no number of them removes. This is its
# correlation between the left and right halves of photographs.
_SHARED_ERROR = 0.75


def combine(lights: Iterable[Light]) -> Light:
    """One light for several views, such as a stereo pair's. Each counts by how sure it is.

    Lights that are not valid are left out, and a known light outweighs all estimates. The result is in
    the first light's colours: those of another `Camera` are converted. Views that disagree raise `error`.

    >>> warm, cool = Light.from_rgb((0.8, 1, 0.4)), Light.from_rgb((0.2, 1, 0.9))
    >>> combine([warm, cool]).gains.round(2)
    array([2.5 , 1.  , 1.67])
    """
    views = _checked(lights)
    first = views[0]
    beliefs = [_in_colours_of(first, view) for view in views if view.valid]
    if not beliefs:
        return first
    posterior = beliefs[0] if len(beliefs) == 1 else _pooled(np.array(beliefs))
    return dataclasses.replace(first, posterior=posterior, valid=True)


def _checked(lights: Iterable[Light]) -> list[Light]:
    views = list(lights) if isinstance(lights, Iterable) else []
    if not views or not all(isinstance(view, Light) for view in views):
        raise FastccError(
            f"combine takes a list of one or more Lights, such as [estimate(left), estimate(right)]; "
            f"got {[type(view).__name__ for view in views] if views else lights!r}"
        )
    # A known light with no encoding is linear in whatever it is used with.
    kinds = {is_rendered(view.encoding) for view in views if view.encoding or view.posterior.uu}
    if len(kinds) > 1:
        raise FastccError(
            "these lights are in different colours, some a sensor's and some a finished picture's; "
            f"got encodings {[view.encoding for view in views]}"
        )
    return views


def _in_colours_of(first: Light, view: Light) -> Posterior:
    if first.camera is None or view.camera in (None, first.camera) or is_rendered(view.encoding):
        return view.posterior
    assert view.camera is not None
    return transform(view.posterior, first.camera.from_reference @ view.camera.to_reference)


def _pooled(beliefs: np.ndarray) -> Posterior:
    """From the rows (n, 6) of two or more posteriors."""
    known = beliefs[:, 2] == 0
    if known.any():
        return Posterior(*beliefs[known].mean(axis=0).tolist())
    means = beliefs[:, :2, None]
    precisions = np.linalg.inv(beliefs[:, [[2, 3], [3, 4]]])
    covariance = np.linalg.inv(precisions.sum(axis=0))
    mean = covariance @ (precisions @ means).sum(axis=0)
    shares = np.trace(covariance @ precisions, axis1=1, axis2=2) / 2
    independent = 1 / (shares @ shares)
    # The Birge ratio, squared: about 1 when the views scatter as their own errors say they should.
    misfit = ((means - mean) * (precisions @ (means - mean))).sum() / (2 * len(beliefs) - 2)
    (uu, uv), (_, vv) = covariance * (1 + _SHARED_ERROR * max(independent - 1, 0)) * max(misfit, 1)
    return Posterior(*map(float, (*mean[:, 0], uu, uv, vv, shares @ beliefs[:, 5])))
