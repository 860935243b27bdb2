"""ICC profiles, understood by asking Little CMS what they do to test colours."""

import functools
import struct
from typing import Any

import imagecodecs
import numpy as np

from ..colour.spaces import LINEAR_CURVE, SRGB_CURVE, Curve, Profile
from ..errors import FastccError

# White, red, green and blue of sRGB, as x and y.
SRGB_CHROMATICITIES = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_D65 = SRGB_CHROMATICITIES[:2]
_P3_PRIMARIES = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_BT709_CURVE = Curve(1 / 0.45, 0.099, 4.5, 0.081)
# The code points of ITU-T H.273. Viewers take 2, "unspecified", for sRGB.
SRGB_CODE_POINTS = (1, 13)
UNSPECIFIED = 2
_CODED_CHROMATICITIES = {
    **dict.fromkeys((1, UNSPECIFIED), SRGB_CHROMATICITIES),
    4: (0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    **dict.fromkeys((6, 7), (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3_PRIMARIES),
    12: (*_D65, *_P3_PRIMARIES),
    22: (*_D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),
}
_CODED_CURVES = {
    **dict.fromkeys((13, UNSPECIFIED), SRGB_CURVE),
    **dict.fromkeys((1, 6, 14, 15), _BT709_CURVE),
    4: Curve(2.2),
    5: Curve(2.8),
    8: LINEAR_CURVE,
}
_HDR_CURVES = {16: "PQ", 18: "HLG"}
# Linear, sRGB, BT.709, ProPhoto and L*.
_USUAL_CURVES = (
    LINEAR_CURVE,
    SRGB_CURVE,
    _BT709_CURVE,
    Curve(1.8, 0.0, 16.0, 1 / 32),
    Curve(3.0, 0.16, 9.033, 0.08),
)
_LEVELS = np.linspace(0, 1, 9)
_CUBE = np.stack(np.meshgrid(_LEVELS, _LEVELS, _LEVELS), axis=-1).reshape(-1, 3)
# How far, in linear light, a curve and a matrix may be from the profile that they stand for.
_TOLERANCE = 0.02
_RELATIVE_COLORIMETRIC = 1


@functools.cache
def standard(name: str) -> bytes:
    """The profile "srgb", "adobergb" or "linear"."""
    return from_gamma(1.0, SRGB_CHROMATICITIES) if name == "linear" else imagecodecs.cms_profile(name)


@functools.lru_cache(maxsize=16)
def from_gamma(gamma: float, chromaticities: tuple[float, ...]) -> bytes:
    return _built(chromaticities, gamma=gamma)


@functools.lru_cache(maxsize=16)
def from_code_points(primaries: int, transfer: int) -> bytes:
    """The profile that a PNG's `cICP` chunk, or an AVIF or HEIC file's `nclx` box, stands for."""
    check_not_hdr(transfer)
    if primaries not in _CODED_CHROMATICITIES or transfer not in _CODED_CURVES:
        raise FastccError(
            f"its colour space (CICP primaries {primaries}, transfer {transfer}) is not supported; "
            "convert it to sRGB or Display P3"
        )
    points, curve = _CODED_CHROMATICITIES[primaries], _CODED_CURVES[transfer]
    if (points, curve) == (SRGB_CHROMATICITIES, SRGB_CURVE):
        return standard("srgb")
    if not curve.offset:
        return from_gamma(curve.gamma, points)
    table = np.rint(65535 * curve.decode(np.linspace(0, 1, 1024))).astype(np.uint16)
    return _built(points, transferfunction=table)


def check_not_hdr(transfer: int | None) -> None:
    if transfer in _HDR_CURVES:
        raise FastccError(
            f"it is an HDR picture with the {_HDR_CURVES[transfer]} transfer curve, which cannot be "
            "corrected; export it as SDR, with or without a gain map"
        )


def _built(chromaticities: tuple[float, ...], **curve: Any) -> bytes:
    white, *primaries = ((x, y, 1.0) for x, y in zip(chromaticities[::2], chromaticities[1::2], strict=True))
    return imagecodecs.cms_profile("rgb", whitepoint=white, primaries=np.ravel(primaries).tolist(), **curve)


def _coded_transfer(icc: bytes) -> int | None:
    """An HDR profile gives its true curve in a `cicp` tag, beside tables that only approximate it."""
    table = icc[132 : 132 + 12 * int.from_bytes(icc[128:132], "big")]
    for name, offset, _ in struct.iter_unpack(">4sII", table[: len(table) // 12 * 12]):
        if name == b"cicp" and offset + 9 < len(icc):
            return icc[offset + 9]
    return None


def describes_rgb(icc: bytes) -> bool:
    """Viewers ignore a profile that is for other channels, such as one left over from a gray original."""
    return icc[16:20] == b"RGB "


@functools.lru_cache(maxsize=16)
def interpret(icc: bytes) -> tuple[str, Profile | None] | None:
    """A frame's encoding and profile, or None if no curve and matrix can stand for this profile."""
    check_not_hdr(_coded_transfer(icc))
    srgb_to_xyz = _to_xyz(np.eye(3), standard("srgb")).T
    linear = np.linalg.solve(srgb_to_xyz, _to_xyz(_CUBE, icc).T).T
    gray, white = _to_xyz(np.array([[0.5] * 3, [1.0] * 3]), icc)[:, 1]
    power = Curve(float(np.log2(white / gray))) if 0 < gray < white else LINEAR_CURVE

    fits = []
    for curve in (*_USUAL_CURVES, power):
        decoded = curve.decode(_CUBE)
        matrix = np.linalg.lstsq(decoded, linear, rcond=None)[0]
        # A usual curve wins a near tie, so that every sRGB profile means plain sRGB.
        fits.append((np.abs(decoded @ matrix - linear).max() + 1e-3 * (curve is power), curve, matrix.T))
    misfit, curve, matrix = min(fits, key=lambda fit: fit[0])
    if not misfit < _TOLERANCE:
        return None
    plain = curve in (LINEAR_CURVE, SRGB_CURVE) and np.allclose(matrix, np.eye(3), atol=5e-3)
    return "linear" if curve == LINEAR_CURVE else "srgb", None if plain else Profile(curve, matrix)


def convert_to_srgb(pixels: np.ndarray, icc: bytes) -> np.ndarray:
    converted = pixels.copy()
    converted[..., :3] = _transform(pixels[..., :3], icc, standard("srgb"), "rgb")
    return converted


def _to_xyz(colours: np.ndarray, icc: bytes) -> np.ndarray:
    return _transform(colours[None].astype(np.float32), icc, imagecodecs.cms_profile("xyz"), "xyz")[0]


def _transform(pixels: np.ndarray, source: bytes, target: bytes, space: str) -> np.ndarray:
    try:
        return imagecodecs.cms_transform(
            np.ascontiguousarray(pixels),
            source,
            target,
            colorspace="rgb",
            outcolorspace=space,
            intent=_RELATIVE_COLORIMETRIC,
        )
    except imagecodecs.CmsError as error:
        raise FastccError(
            "its ICC profile is damaged; declare an encoding, such as srgb, to ignore it"
        ) from error
