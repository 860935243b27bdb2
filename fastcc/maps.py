"""A light for every pixel."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .colour import convert_uv
from .estimation import locate
from .field import Field
from .frame import Frame, Image, as_frame
from .kernels.linearisation import convert
from .light import Light
from .models import ModelLike, load_model
from .posterior import UNKNOWN
from .sampling import Samples, sample
from .smoothing import fill_holes, guided_filter
from .windows import Windows, count_windows, lay_windows

# The map has about this many samples a side, or more where a window would have too few.
_MAP_SIDE = 128
_WINDOW_SIDE = 16
_MANY_SAMPLES = 1024**2
# A window with less of itself usable than this takes its light from its neighbours.
_LEAST_USABLE = 0.1


def estimate_map(
    image: Image,
    model: ModelLike = "default",
    mask: ArrayLike | None = None,
    window: int | None = None,
    overlap: int | None = None,
) -> Field:
    """Estimate the light across a scene with mixed light. Arguments are as for `estimate`.

    window, overlap: in the frame's pixels. By default the window is a fraction of the shorter side,
    and the overlap is half the window.

    >>> estimate_map(np.random.default_rng(0).random((48, 64, 3))).illuminant.shape
    (48, 64, 3)
    """
    frame = as_frame(image)
    model = load_model(model)
    encoding = frame.encoding_under(model.encoding)
    route = estimator, into, back = model.route(encoding, frame.camera)
    if window is None:
        window = max(2, min(frame.height, frame.width) // 2)
    if overlap is None:
        overlap = window // 2 if isinstance(window, int | np.integer) else 0
    down, across = count_windows(frame.height, frame.width, window, overlap)

    posterior = locate(sample(frame, encoding, mask), route, frame.shot)
    overall = Light(posterior, encoding, posterior is not UNKNOWN, frame.camera, model.encoding)
    flat = Field(np.array(posterior[:2], np.float32).reshape(2, 1, 1), overall, frame.height, frame.width)
    if down * across == 1 or not overall.valid:
        return flat

    samples = sample(frame, encoding, mask, _grid(frame, window))
    planes = samples.planes
    rows = lay_windows(planes.shape[1], window / frame.height, down)
    columns = lay_windows(planes.shape[2], window / frame.width, across)
    known = _informed(samples, rows, columns)
    if samples.flat or not known.any():
        return flat
    if into is not None:
        convert(planes, into)
    lights = estimator.locate_windows(planes, rows.spans, columns.spans, frame.shot)[..., :2]
    lights = lights.transpose(2, 0, 1)
    if back is not None:
        lights = convert_uv(lights, back)
    lights = fill_holes(lights, known).astype(np.float32)
    uv = rows.spread @ lights @ columns.spread.T
    guided_filter(planes, uv, max(2, int(min(rows.spans[0, 1], columns.spans[0, 1])) // 4))
    return Field(uv, overall, frame.height, frame.width)


def _grid(frame: Frame, window: int) -> tuple[int, int]:
    side = math.sqrt(frame.height * frame.width)
    density = max(_MAP_SIDE / side, _WINDOW_SIDE / window)
    if (density * side) ** 2 > _MANY_SAMPLES:
        density = max(math.sqrt(_MANY_SAMPLES) / side, density / 2)
    return max(1, round(frame.height * density)), max(1, round(frame.width * density))


def _informed(samples: Samples, rows: Windows, columns: Windows) -> np.ndarray:
    """Which windows have enough usable samples to speak for themselves."""
    if samples.usable == samples.planes[0].size:
        return np.ones((len(rows.spans), len(columns.spans)), bool)
    usable = rows.cover @ np.sign(samples.planes[1]) @ columns.cover.T
    return usable > _LEAST_USABLE * usable.max()
