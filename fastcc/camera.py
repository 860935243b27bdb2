"""What is known about a sensor's colours."""

import numpy as np
from numpy.typing import ArrayLike

from .colour import A_XYZ, D65_XYZ, SRGB_TO_REFERENCE, XYZ_TO_SRGB
from .errors import FastccError

_XYZ_TO_REFERENCE = SRGB_TO_REFERENCE @ XYZ_TO_SRGB


class Camera:
    """A sensor's calibration. It sharpens estimates with no training, and gives colour temperature.

    `xyz_to_camera` is the (3, 3) matrix under D65, as in a DNG `ColorMatrix`. `xyz_to_camera_a`, the
    matrix under light A, is optional.
    """

    def __init__(self, xyz_to_camera: ArrayLike, xyz_to_camera_a: ArrayLike | None = None) -> None:
        self.xyz_to_camera = _checked_matrix(xyz_to_camera, D65_XYZ, "xyz_to_camera")
        self.xyz_to_camera_a = self.xyz_to_camera
        if xyz_to_camera_a is not None:
            self.xyz_to_camera_a = _checked_matrix(xyz_to_camera_a, A_XYZ, "xyz_to_camera_a")
        self.to_reference = self._matrix_to_reference().astype(np.float32)
        self.from_reference = np.linalg.inv(self.to_reference)

    def _matrix_to_reference(self) -> np.ndarray:
        """The daylight conversion, changed as little as will also put light A's white in its place."""
        daylight = _XYZ_TO_REFERENCE @ np.linalg.inv(self.xyz_to_camera)
        whites = np.stack([self.xyz_to_camera @ D65_XYZ, self.xyz_to_camera_a @ A_XYZ], axis=1)
        mapped = daylight @ whites
        wanted = _XYZ_TO_REFERENCE @ np.stack([D65_XYZ, A_XYZ], axis=1)
        return daylight + (wanted * mapped[1] / wanted[1] - mapped) @ np.linalg.pinv(whites)


def _checked_matrix(values: ArrayLike, white_xyz: np.ndarray, name: str) -> np.ndarray:
    try:
        matrix = np.array(values, np.float64)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all():
        raise FastccError(f"{name} must be a 3×3 matrix of finite numbers; got {values!r}")
    if np.linalg.matrix_rank(matrix, rtol=1e-4) < 3 or (matrix @ white_xyz <= 0).any():
        raise FastccError(f"{name} must be invertible and map white to positive RGB; got {matrix.tolist()}")
    return matrix
