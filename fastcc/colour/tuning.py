"""Raspberry Pi libcamera tuning files: what they measure of a sensor, its lens and its processing."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import FastccError
from .shading import Shading, interpolated
from .temperature import COLDEST, HOTTEST

# Real files are about 100 kB.
MAX_BYTES = 16 << 20
MAX_TEMPERATURES = 1000
# A shading table's rows and columns, by its length: on a Pi 4 or earlier, and on a Pi 5.
_GRIDS = {192: (12, 16), 1024: (32, 32)}

TuningSource = str | os.PathLike[str] | Mapping[str, Any]


class ToneCurve(NamedTuple):
    """Straight lines between points, from linear light to a processed frame's values. Both span 0 to 1."""

    linear: tuple[float, ...]
    encoded: tuple[float, ...]

    def decode(self, encoded: np.ndarray) -> np.ndarray:
        return np.interp(encoded, self.encoded, self.linear)

    def encode(self, linear: np.ndarray) -> np.ndarray:
        return np.interp(linear, self.linear, self.encoded)


class Tuning(NamedTuple):
    """Sensor RGB (n, 3) of gray at `kelvins`, and matrices (m, 3, 3) from balanced RGB to linear sRGB."""

    kelvins: np.ndarray
    whites: np.ndarray
    matrix_kelvins: np.ndarray
    matrices: np.ndarray
    tone_curve: ToneCurve | None
    shading: Shading | None


def read_tuning(source: TuningSource) -> Tuning:
    """Read a file of version 1 or 2, or its already parsed JSON."""
    if not isinstance(source, (str, os.PathLike, Mapping)):
        raise FastccError(f"a tuning file is given by its path, or as a dict; got {type(source).__name__}")
    name = "the tuning" if isinstance(source, Mapping) else os.fspath(source)
    try:
        algorithms = _algorithms(source if isinstance(source, Mapping) else _parsed(Path(source)))
        kelvins, whites = _whites(algorithms["rpi.awb"])
        return Tuning(
            kelvins,
            whites,
            *_matrices(algorithms.get("rpi.ccm", {})),
            _tone_curve(algorithms.get("rpi.contrast", {})),
            _shading(algorithms.get("rpi.alsc", {}), kelvins, whites),
        )
    except FastccError as error:
        raise FastccError(f"{name}: {error}") from None
    except OSError as error:
        raise FastccError(
            f"cannot read {name}: {error.strerror}. A Pi keeps tuning files in /usr/share/libcamera/ipa/rpi"
        ) from error
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise FastccError(
            f"{name} is not a Raspberry Pi libcamera tuning file in JSON, such as imx219.json: {cause}"
        ) from error


def _parsed(path: Path) -> Any:
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise FastccError(f"a tuning file may be at most {MAX_BYTES >> 20} MB; pass one such as imx219.json")
    return json.loads(text)


def _algorithms(document: Any) -> Any:
    if not isinstance(document, Mapping):
        raise TypeError("it does not hold one JSON object")
    if float(document.get("version", 1)) >= 3:
        raise FastccError(f"version {document['version']} is unknown; use a file of version 1 or 2")
    return {
        name: settings for entry in document.get("algorithms", [document]) for name, settings in entry.items()
    }


def _whites(awb: Any) -> tuple[np.ndarray, np.ndarray]:
    # With "bayes" off libcamera ignores any curve. Files for sensors that see infrared turn it off.
    if "ct_curve" not in awb or not float(awb.get("bayes", 1)):
        raise FastccError(
            "it has no colour temperature curve in use (rpi.awb's ct_curve), as for a NoIR sensor, whose "
            "whites depend on unseen infrared. Leave camera= out, and pass model='no-prior'"
        )
    curve: np.ndarray = np.array(awb["ct_curve"], float).ravel()
    if len(curve) % 3 or len(curve) < 6:
        raise FastccError(
            f"ct_curve must be two or more triples (kelvin, r/g, b/g); got {len(curve)} numbers"
        )
    curve = curve.reshape(-1, 3)
    sensitivities = np.array([awb.get("sensitivity_r", 1), awb.get("sensitivity_b", 1)], float)
    if not all(((values > 0) & np.isfinite(values)).all() for values in (curve, sensitivities)):
        raise FastccError("ct_curve, sensitivity_r and sensitivity_b must hold only positive numbers")
    # The curve describes a canonical module, which reads as this one times its sensitivities.
    return _by_temperature(curve[:, 0], np.insert(curve[:, 1:] / sensitivities, 1, 1.0, axis=1), "ct_curve")


def _matrices(ccm: Any) -> tuple[np.ndarray, np.ndarray]:
    entries = ccm.get("ccms", [])
    matrices = [np.array(entry["ccm"], float).ravel() for entry in entries]
    for matrix in matrices:
        if len(matrix) != 9 or not np.isfinite(matrix).all() or np.linalg.det(matrix.reshape(3, 3)) < 1e-3:
            raise FastccError(
                f"each ccm must be the 9 numbers of an invertible matrix; got {matrix.tolist()}"
            )
    kelvins = np.array([float(entry["ct"]) for entry in entries])
    return _by_temperature(kelvins, np.reshape(matrices, (-1, 3, 3)), "rpi.ccm")


def _tone_curve(contrast: Any) -> ToneCurve | None:
    if "gamma_curve" not in contrast:
        return None
    numbers = np.array(contrast["gamma_curve"], float).ravel()
    linear, encoded = numbers[0::2] / 65535, numbers[1::2] / 65535
    paired = len(linear) == len(encoded) > 1 and np.isfinite(numbers).all()
    if not (paired and (np.diff(linear) > 0).all() and (np.diff(encoded) >= 0).all() and np.ptp(encoded)):
        raise FastccError("gamma_curve must be two or more rising pairs (input, output), from 0 to 65535")
    return ToneCurve(tuple(linear.tolist()), tuple(encoded.tolist()))


def _shading(alsc: Any, white_kelvins: np.ndarray, whites: np.ndarray) -> Shading | None:
    """Red and blue have tables for several temperatures. All colours share a part of the luminance table."""
    lists = [alsc.get(f"calibrations_{name}", []) for name in ("Cr", "Cb")]
    if not any(lists):
        return None
    length = len((lists[0] or lists[1])[0]["table"])
    red, blue = (
        _by_temperature(
            np.array([float(entry["ct"]) for entry in entries]),
            np.array([_table(entry["table"], length) for entry in entries]),
            "rpi.alsc",
        )
        for entries in lists
    )
    kelvins = np.union1d(red[0], blue[0])
    rgb = np.ones((len(kelvins), *_GRIDS[length], 3))
    for channel, (known, tables) in ((0, red), (2, blue)):
        if len(known):
            rgb[..., channel] = interpolated(tables, 0, known, kelvins)
    # The file's whites were measured through tables scaled like this.
    rgb /= rgb.min(axis=(1, 2), keepdims=True)
    if "luminance_lut" in alsc:
        strength = float(alsc.get("luminance_strength", 1))
        luminance = 1 + strength * (_table(alsc["luminance_lut"], length) - 1)
        rgb *= _table(luminance.ravel(), length)[..., None]
    warmths = interpolated(np.log(whites[:, 0] / whites[:, 2]), 0, white_kelvins, kelvins)
    order = warmths.argsort()
    return Shading.of_cells(rgb[order].astype(np.float32), tuple(warmths[order].tolist()))


def _table(numbers: Any, length: int) -> np.ndarray:
    table = np.array(numbers, float)
    if length not in _GRIDS or table.shape != (length,) or not ((table > 1e-3) & (table < 1e3)).all():
        raise FastccError("rpi.alsc's tables must all be 192 positive gains, or all 1024")
    return table.reshape(_GRIDS[length])


def _by_temperature(kelvins: np.ndarray, values: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    if len(kelvins) > MAX_TEMPERATURES:
        raise FastccError(f"{name} may list at most {MAX_TEMPERATURES} temperatures; got {len(kelvins)}")
    if not ((kelvins >= COLDEST) & (kelvins <= HOTTEST)).all():
        raise FastccError(f"{name} needs temperatures from {COLDEST} to {HOTTEST} K; got {kelvins.tolist()}")
    order = kelvins.argsort()
    return kelvins[order], values[order]
