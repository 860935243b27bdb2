"""What is known about a sensor's colours."""

import copy
import functools
from collections.abc import Mapping
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ..errors import FastccError
from .shading import Shading
from .spaces import A_XYZ, D65_XYZ, SRGB_TO_REFERENCE, XYZ_TO_SRGB, positive_rgb, within_gamut
from .temperature import MIREDS, black_body_xyz, cct_and_tint
from .tuning import ToneCurve, Tuning, TuningSource, read_tuning

_XYZ_TO_REFERENCE = SRGB_TO_REFERENCE @ XYZ_TO_SRGB
_A_KELVIN, _D65_KELVIN = 2856.0, 6504.0
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


class Camera:
    """A sensor's calibration. It sharpens estimates with no training, and gives colour temperature.

    `xyz_to_camera` is the (3, 3) matrix under D65, as in a DNG `ColorMatrix`, or rawpy's (4, 3)
    `rgb_xyz_matrix`. `xyz_to_camera_a`, the matrix under light A, is optional.

    A tuning file also sets `shading`, which is undone in Bayer frames, and `tone_curve`, which processed
    frames have in place of sRGB's. `applied_gains` are those that the data already holds.
    """

    shading: Shading | None = None
    tone_curve: ToneCurve | None = None
    applied_gains = (1.0, 1.0, 1.0)

    def __init__(self, xyz_to_camera: ArrayLike, xyz_to_camera_a: ArrayLike | None = None) -> None:
        daylight = tungsten = _checked_matrix(xyz_to_camera, D65_XYZ, "xyz_to_camera")
        if xyz_to_camera_a is not None:
            tungsten = _checked_matrix(xyz_to_camera_a, A_XYZ, "xyz_to_camera_a")
        self._set_whites(daylight, tungsten)
        # Ascending temperatures, and the matrix from XYZ that holds at each.
        self._kelvins = np.array([_A_KELVIN, _D65_KELVIN])
        self._matrices = np.stack([tungsten, daylight])

    def _set_whites(self, daylight: np.ndarray, tungsten: np.ndarray) -> None:
        self.xyz_to_camera, self.xyz_to_camera_a = daylight, tungsten
        self.to_reference = self._matrix_to_reference().astype(np.float32)
        self.from_reference = np.linalg.inv(self.to_reference)

    @classmethod
    def from_gray_card(cls, rgb: ArrayLike, cct: float = 5500) -> "Camera":
        """A typical sensor, scaled so that gray reads `rgb` under a light of `cct` kelvin.

        `rgb` is linear, with the black level removed and no gains applied. The default light is midday sun.

        >>> round(Camera.from_gray_card((500, 1000, 700), cct=5000).temperature((0.5, 1, 0.7))[0], -1)
        5000.0
        """
        if not (isinstance(cct, Real | float) and 2000 <= float(cct) <= 25000):
            raise FastccError(f"cct must be the light's temperature, from 2000 to 25000 kelvin; got {cct!r}")
        white = positive_rgb(rgb, "a gray card's colour")
        return cls(_scaled(_XYZ_TO_REFERENCE, black_body_xyz(cct), white / white[1]))

    @classmethod
    def from_tuning_file(cls, path: TuningSource) -> "Camera":
        """From a Raspberry Pi libcamera tuning file, or the dict that `Picamera2.load_tuning_file` gives."""
        tuning = read_tuning(path)
        points = zip(tuning.kelvins, tuning.whites, strict=True)
        measured = np.array(
            [_tuned(tuning, kelvin, black_body_xyz(kelvin), white) for kelvin, white in points]
        )
        daylight, tungsten = _between(tuning.kelvins, measured, [_D65_KELVIN, _A_KELVIN])
        # The file's white at 6504 K is taken for D65 itself, which is slightly greener than a black body.
        camera = cls(_tuned(tuning, _D65_KELVIN, D65_XYZ, daylight @ black_body_xyz(_D65_KELVIN)), tungsten)
        camera._kelvins, camera._matrices = tuning.kelvins, measured
        camera.tone_curve, camera.shading = tuning.tone_curve, tuning.shading
        return camera

    @classmethod
    def from_matrices(cls, matrices: Mapping[float, np.ndarray]) -> "Camera":
        """From (3, 3) XYZ-to-camera matrices, by the temperature in kelvin at which each was measured."""
        kelvins = np.array(sorted(matrices), float)
        measured = np.array([matrices[kelvin] for kelvin in sorted(matrices)], float)
        camera = cls(*_between(kelvins, measured, [_D65_KELVIN, _A_KELVIN]))
        camera._kelvins, camera._matrices = kelvins, measured
        return camera

    def after_gains(self, gains: ArrayLike) -> "Camera":
        """The same sensor, in data that has been multiplied by (r, g, b) `gains`."""
        scale = positive_rgb(gains, "gains")[:, None]
        camera = copy.copy(self)
        camera._set_whites(scale * self.xyz_to_camera, scale * self.xyz_to_camera_a)
        camera._matrices = scale * self._matrices
        camera.applied_gains = tuple((scale[:, 0] * self.applied_gains).tolist())
        return camera

    def temperature(self, rgb: ArrayLike) -> tuple[float, float]:
        """The correlated colour temperature in kelvin, and the tint (Duv), of a light in sensor RGB."""
        light = positive_rgb(rgb, "a light")
        return cct_and_tint(self._to_xyz @ (light / light.max()))

    def white(self, kelvin: float, tint: float = 0.0) -> np.ndarray:
        """The sensor RGB (r, 1, b) of gray under a light of `kelvin` and `tint`: `temperature`, reversed."""
        xyz = black_body_xyz(kelvin, tint)
        rgb = within_gamut(_between(self._kelvins, self._matrices, kelvin) @ xyz)
        return rgb / rgb[1]

    @functools.cached_property
    def from_srgb(self) -> np.ndarray:
        """Undoes the camera's colour matrix: from linear sRGB to white-balanced sensor RGB."""
        matrix = self.xyz_to_camera @ np.linalg.inv(XYZ_TO_SRGB)
        return _scaled(matrix, np.ones(3), np.ones(3)).astype(np.float32)

    @functools.cached_property
    def _to_xyz(self) -> np.ndarray:
        return np.linalg.pinv(_between(self._kelvins, self._matrices, 1e6 / MIREDS))

    def _matrix_to_reference(self) -> np.ndarray:
        """The daylight conversion, changed as little as will also put light A's white in its place."""
        daylight = _XYZ_TO_REFERENCE @ np.linalg.inv(self.xyz_to_camera)
        whites = np.stack([self.xyz_to_camera @ D65_XYZ, self.xyz_to_camera_a @ A_XYZ], axis=1)
        mapped = daylight @ whites
        wanted = _XYZ_TO_REFERENCE @ np.stack([D65_XYZ, A_XYZ], axis=1)
        return daylight + (wanted * mapped[1] / wanted[1] - mapped) @ np.linalg.pinv(whites)

    def __getstate__(self) -> dict[str, object]:
        # Every Light carries its camera between processes, and these can be far larger than the rest.
        derived = ("_to_xyz", "from_srgb", "_bytes")
        return {name: value for name, value in vars(self).items() if name not in derived}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> bytes:
        return self._bytes

    @functools.cached_property
    def _bytes(self) -> bytes:
        parts = (
            self._kelvins,
            self._matrices,
            self.tone_curve or (),
            self.shading.tables if self.shading else (),
        )
        return b"".join(np.asarray(part, float).tobytes() for part in parts)

    def __repr__(self) -> str:
        red, green, blue = self.xyz_to_camera @ D65_XYZ
        return f"Camera(daylight white ({red / green:.3f}, 1, {blue / green:.3f}))"


def _between(kelvins: np.ndarray, matrices: np.ndarray, wanted: ArrayLike) -> np.ndarray:
    """Interpolate in inverse temperature and hold the ends, as DNG does."""
    weights = [np.interp(-1 / np.asarray(wanted), -1 / kelvins, knot) for knot in np.eye(len(kelvins))]
    return np.tensordot(weights, matrices, (0, 0))


def _scaled(matrix: np.ndarray, colour: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`matrix`, with its rows scaled so that it takes `colour` to `wanted`."""
    return (wanted / (matrix @ colour))[:, None] * matrix


def _tuned(tuning: Tuning, kelvin: float, light_xyz: np.ndarray, white: np.ndarray) -> np.ndarray:
    """From XYZ to the sensor. The file's matrices go from balanced RGB to sRGB, whose white is D65."""
    if len(tuning.matrices) == 0:
        return _scaled(_XYZ_TO_REFERENCE, light_xyz, white)
    adaptation = np.linalg.solve(_BRADFORD, _scaled(_BRADFORD, light_xyz, _BRADFORD @ D65_XYZ))
    to_srgb = _between(tuning.matrix_kelvins, tuning.matrices, kelvin)
    return _scaled(np.linalg.solve(to_srgb, XYZ_TO_SRGB @ adaptation), light_xyz, white)


def _checked_matrix(values: ArrayLike, white_xyz: np.ndarray, name: str) -> np.ndarray:
    try:
        matrix = np.array(values, np.float64)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    # rawpy leaves room for a fourth colour, and DNG tags are nine numbers in a row.
    if matrix.shape == (9,) or (matrix.shape == (4, 3) and not matrix[3].any()):
        matrix = matrix.ravel()[:9].reshape(3, 3)
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all():
        raise FastccError(
            f"{name} must be a 3×3 matrix of finite numbers, or 4×3 with a last row of zeros; got {values!r}"
        )
    if np.linalg.cond(matrix) > 1e4 or (matrix @ white_xyz <= 0).any():
        raise FastccError(f"{name} must be invertible and map white to positive RGB; got {matrix.tolist()}")
    return matrix
