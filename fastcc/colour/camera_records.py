"""A camera as JSON-ready values, for model files."""

from typing import Any

import numpy as np

from ..errors import FastccError
from .camera import Camera
from .shading import Shading
from .tuning import ToneCurve


def record_of(camera: Camera) -> dict[str, Any]:
    parts = {
        "xyz_to_camera": camera.xyz_to_camera,
        "xyz_to_camera_a": camera.xyz_to_camera_a,
        "kelvins": camera._kelvins,
        "matrices": camera._matrices,
        "applied_gains": camera.applied_gains,
        **({"tone_curve": camera.tone_curve} if camera.tone_curve else {}),
        **(
            {f"shading_{name}": part for name, part in vars(camera.shading).items()} if camera.shading else {}
        ),
    }
    return {name: np.asarray(part).tolist() for name, part in parts.items()}


def camera_of(record: dict[str, Any]) -> Camera:
    camera = Camera(record["xyz_to_camera"], record["xyz_to_camera_a"])
    camera._kelvins = _numbers(record, "kelvins", None, least=1, rising=True)
    camera._matrices = _numbers(record, "matrices", len(camera._kelvins), 3, 3)
    camera.applied_gains = tuple(_numbers(record, "applied_gains", 3, least=1e-6).tolist())
    if "tone_curve" in record:
        points = _numbers(record, "tone_curve", 2, None, least=0, rising=True)
        camera.tone_curve = ToneCurve(*map(tuple, points.tolist()))
    if "shading_tables" in record:
        warmths, rows, columns = (
            _numbers(record, f"shading_{name}", None, rising=True) for name in ("warmths", "rows", "columns")
        )
        tables = _numbers(record, "shading_tables", len(warmths), len(rows), len(columns), 4, least=1e-6)
        camera.shading = Shading(tables, rows, columns, tuple(warmths.tolist()))
    return camera


def _numbers(
    record: dict[str, Any], name: str, *shape: int | None, least: float = -1e9, rising: bool = False
) -> np.ndarray:
    """None in `shape` allows any length."""
    array = np.array(record[name], float)
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    in_range = array.size and least <= array.min() and array.max() < 1e9
    if not (fits and in_range) or (rising and (np.diff(array) < 0).any()):
        raise FastccError(f"its camera's {name} has the wrong shape, order or range")
    return array
