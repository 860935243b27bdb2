"""Maps from a model that gives a light for each cell, and needs no windows."""

import math

import numpy as np

from .frame import Shot
from .models import Estimator
from .posterior import Posterior, fuse
from .smoothing import fill_holes

# A map whose mean departure in log-chroma is below this is made flat. From twice this, it is kept whole.
_RIPPLE = 0.008
# How far the map is expected to miss each side's light, as a share of the gap between the sides.
_MISS = 0.3
# A side with fewer usable cells than this is too small to estimate alone.
_FEWEST_CELLS = 12


def refine_cells(
    cells: np.ndarray, overall: Posterior, estimator: Estimator, planes: np.ndarray, shot: Shot
) -> np.ndarray | None:
    """Finish what `Estimator.locate_cells` gave. None if it varies too little to show a second light."""
    known = np.isfinite(cells[0])
    centre = np.array(overall[:2], np.float32)[:, None, None]
    ripple = float(np.abs(cells - centre)[:, known].mean()) if known.any() else 0.0
    strength = min(1.0, ripple / _RIPPLE - 1)
    if strength <= 0:
        return None
    return _anchored(centre + strength * (fill_holes(cells, known) - centre), known, estimator, planes, shot)


def _anchored(
    cells: np.ndarray, known: np.ndarray, estimator: Estimator, planes: np.ndarray, shot: Shot
) -> np.ndarray:
    """Cells show where the light changes better than by how much, so estimate the map's two sides anew."""
    spread = cells[:, known] - (mean := cells[:, known].mean(axis=1))[:, None]
    (uu, uv), (_, vv) = (spread @ spread.T).tolist()
    angle = math.atan2(2 * uv, uu - vv) / 2
    along = math.cos(angle) * (cells[0] - mean[0]) + math.sin(angle) * (cells[1] - mean[1])
    sides = [known & (along <= 0), known & (along > 0)]
    if min(map(np.count_nonzero, sides)) < _FEWEST_CELLS:
        return cells
    low, high = (float(along[side].mean()) for side in sides)
    variance = (_MISS * (high - low)) ** 2
    rows, columns = (np.arange(n) * m // n for n, m in zip(planes.shape[1:], known.shape, strict=True))
    share = np.clip((along - low) / (high - low), 0, 1)
    anchored = cells.copy()
    for side, weight in zip(sides, (1 - share, share), strict=True):
        part = planes * side.take(rows, 0).take(columns, 1)
        if (brightest := part.max()) > 0:
            u, v = cells[:, side].mean(axis=1).tolist()
            fused = fuse((u, v, variance, 0.0, variance), estimator.locate(part / brightest, shot))
            anchored += np.array([fused[0] - u, fused[1] - v], np.float32)[:, None, None] * weight
    return anchored
