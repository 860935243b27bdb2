"""The result of an estimate."""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from .colour.camera import Camera
from .colour.spaces import XYZ_TO_SRGB, angular_metric, positive_rgb, to_uv, within_gamut
from .colour.temperature import black_body_xyz, cct_and_tint, is_lamp_like
from .errors import FastccError
from .frames.defaults import Defaults
from .frames.frame import check_encoding, is_rendered
from .posterior import Posterior


@dataclass(slots=True, repr=False)
class Light:
    """The colour of the light in a frame.

    `encoding` is what the pixels were taken to be: "camera", "srgb", "linear", or None for an undeclared
    array used as it is. `valid` is false when the frame said nothing about the light.
    """

    posterior: Posterior
    encoding: str | None = None
    valid: bool = True
    camera: Camera | None = None
    # Set by a user's own model: bare arrays are then read in its encoding and levels, by `balance` too.
    bare_encoding: str | None = None
    defaults: Defaults | None = None

    @classmethod
    def from_rgb(cls, illuminant: ArrayLike, encoding: str | None = None) -> "Light":
        """A light that is already known, such as the linear colour of a gray card."""
        u, v = to_uv(positive_rgb(illuminant, "a light")).tolist()
        return cls(Posterior(u, v, 0.0, 0.0, 0.0), check_encoding(encoding))

    @classmethod
    def from_temperature(cls, kelvin: float, tint: float = 0.0, camera: Camera | None = None) -> "Light":
        """The light whose `cct` and `tint` (Duv) these are: on `camera`'s sensor, or else as an sRGB cast.

        >>> round(Light.from_temperature(3200, tint=0.002).cct)
        3200
        """
        if camera is None:
            return cls.from_rgb(within_gamut(XYZ_TO_SRGB @ black_body_xyz(kelvin, tint)), "srgb")
        light = cls.from_rgb(camera.white(kelvin, tint), "camera")
        light.camera = camera
        return light

    def weakened(self, strength: float) -> "Light":
        """The light with `strength` times this cast, from 0 for none to 2.

        >>> Light.from_rgb((0.25, 1, 1)).weakened(0.5).gains.tolist()
        [2.0, 1.0, 1.0]
        """
        if strength == 1:
            return self
        if not (isinstance(strength, Real) and 0 <= float(strength) <= 2):
            raise FastccError(f"strength must be from 0, which changes nothing, to 2; got {strength!r}")
        u, v = (float(strength) * chroma for chroma in self.posterior[:2])
        return replace(self, posterior=self.posterior._replace(u=u, v=v))

    @property
    def illuminant(self) -> np.ndarray:
        """(3,) linear unit vector in RGB order. In a rendered picture it is the colour of a mid gray."""
        red, blue = math.exp(-self.posterior.u), math.exp(-self.posterior.v)
        length = math.hypot(red, 1.0, blue)
        return np.array((red / length, 1.0 / length, blue / length))

    @property
    def gains(self) -> np.ndarray:
        """(r, 1, b): the factors that make this light white."""
        return np.array((math.exp(self.posterior.u), 1.0, math.exp(self.posterior.v)))

    @property
    def covariance(self) -> np.ndarray:
        """(2, 2), in log-chroma."""
        _, _, uu, uv, vv, _ = self.posterior
        return np.array(((uu, uv), (uv, vv)))

    @property
    def error(self) -> float:
        """Expected angular error in degrees."""
        return float(expected_error(np.array(self.posterior)))

    @property
    def cct(self) -> float | None:
        """Correlated colour temperature, in kelvin. None if uncalibrated, invalid, or far from any lamp.

        For an sRGB frame this is the colour of its cast: a balanced picture gives about 6500.
        """
        return self._temperature()[0]

    @property
    def tint(self) -> float | None:
        """Duv, the distance from the black-body locus: positive is green. None when `cct` is."""
        return self._temperature()[1]

    def _temperature(self) -> tuple[float, float] | tuple[None, None]:
        if self.valid and is_rendered(self.encoding):
            found = cct_and_tint(np.linalg.solve(XYZ_TO_SRGB, self.illuminant))
        elif self.valid and self.camera is not None:
            found = self.camera.temperature(self.illuminant)
        else:
            return None, None
        return found if is_lamp_like(*found) else (None, None)

    def __repr__(self) -> str:
        red, _, blue = self.gains
        return (
            f"Light(gains=({red:.3f}, 1, {blue:.3f}), error={self.error:.1f}, "
            f"encoding={self.encoding!r}, valid={self.valid})"
        )


def expected_error(posteriors: np.ndarray) -> np.ndarray:
    """The mean angular error in degrees under each of (..., 6) posteriors."""
    mean_square = (angular_metric(posteriors[..., :2]) * posteriors[..., [[2, 3], [3, 4]]]).sum(axis=(-2, -1))
    # A round Gaussian's mean radius is sqrt(π / 4) of its root mean square.
    return np.degrees(np.sqrt(np.pi / 4 * mean_square))
