"""A light for every pixel."""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..colour.spaces import convert_uv
from ..estimation import light_of, locate
from ..frames.frame import Frame, Image
from ..frames.sampling import GRID, Samples, sample
from ..kernels.linearisation import convert
from ..models import ModelLike, load_model
from ..models.model import Route
from ..posterior import UNKNOWN, Posterior, transform
from .anchoring import anchored
from .cells import network_cells
from .field import Field
from .smoothing import fill_holes, guided_filter, resize
from .windows import WindowPlan, Windows, lay_windows, plan_windows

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
    *,
    anchor: bool = True,
) -> Field:
    """Estimate the light across a scene with mixed light. Arguments are as for `estimate`.

    window, overlap: in the frame's pixels. The overlap defaults to half the window, and the window to
    half the shorter side, or a quarter if anchored. The default model needs none, and works on fine cells.
    anchor: fuse FFCC's windows with the overall light. False gives the IFFCC paper's plain form.

    >>> estimate_map(np.random.default_rng(0).random((48, 64, 3))).illuminant.shape
    (48, 64, 3)
    """
    model = load_model(model)
    frame = model.complete(image)
    encoding = frame.encoding_under(model.encoding)
    route = model.route(encoding, frame.camera)
    read = functools.partial(sample, frame, encoding, mask)
    plan = plan_windows(frame.height, frame.width, anchor and route[0].anchored, window, overlap)
    samples = read(None)
    posterior = locate(samples, route, frame.shot)
    overall = light_of(posterior, encoding, frame, model)
    return Field(
        light_map(frame, encoding, route, samples, posterior, read, plan), overall, frame.height, frame.width
    )


def light_map(
    frame: Frame,
    encoding: str | None,
    route: Route,
    samples: Samples,
    overall: Posterior | None,
    read: Callable[[tuple[int, int] | None], Samples],
    plan: WindowPlan,
) -> np.ndarray:
    """A `Field.uv`, once `locate` has found `overall` in `samples`. `read(grid)` samples more finely."""
    estimator, into, back = route
    flat = np.array((overall or UNKNOWN)[:2], np.float32).reshape(2, 1, 1)
    if plan.down * plan.across == 1 or overall is None or samples.flat:
        return flat
    own = overall if into is None else transform(overall, into)

    def on_grid(grid: tuple[int, int]) -> Samples:
        found = read(grid)
        if into is not None:
            convert(found.planes, into)
        return found

    if samples.zoomed and (samples := on_grid(GRID)).usable == 0:
        return flat
    cells = None
    if estimator.mapped and (cells := network_cells(samples.planes, own, encoding)) is None:
        return flat
    _, height, width = samples.planes.shape
    if cells is not None or plan.window * min(height / frame.height, width / frame.width) < _WINDOW_SIDE:
        samples = on_grid(_grid(frame, plan.window))

    planes = samples.planes
    _, height, width = planes.shape
    if cells is not None and not plan.chosen:
        uv, tile = resize(cells, height, width), max(2, min(height, width) // (2 * min(cells.shape[1:])))
    else:
        rows = lay_windows(height, plan.window / frame.height, plan.down)
        columns = lay_windows(width, plan.window / frame.width, plan.across)
        known = _informed(samples, rows, columns)
        if cells is None:
            posteriors = estimator.locate_windows(planes, rows.spans, columns.spans, frame.shot)
            lights = anchored(posteriors, own) if plan.anchored else posteriors.transpose(2, 0, 1)[:2]
            known = known & (posteriors[..., 2] != UNKNOWN.uu)
        else:
            lights = rows.cover @ resize(cells, height, width) @ columns.cover.T / (rows.size * columns.size)
        if not known.any():
            return flat
        uv = rows.spread @ fill_holes(lights, known).astype(np.float32) @ columns.spread.T
        tile = max(2, min(rows.size, columns.size) // 4)
    guided_filter(planes, uv, tile)
    return uv if back is None else np.ascontiguousarray(convert_uv(uv, back), np.float32)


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
