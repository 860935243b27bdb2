"""What the tags of a TIFF-based RAW file say and LibRaw does not pass on. Most are DNG's."""

import contextlib
from typing import Any, BinaryIO

import numpy as np
import tifffile

from ...colour.camera import Camera
from ...errors import FastccError

_SENSOR_DATA = (tifffile.PHOTOMETRIC.CFA, tifffile.PHOTOMETRIC.LINEAR_RAW)
_FRACTIONS = (tifffile.DATATYPE.RATIONAL, tifffile.DATATYPE.SRATIONAL)
_JPEG_XL = 52546
_CODES = {
    "Make": 271,
    "XMP": 700,
    "CFARepeatPatternDim": 33421,
    "DNGVersion": 50706,
    "BlackLevelRepeatDim": 50713,
    "BlackLevel": 50714,
    "BlackLevelDeltaH": 50715,
    "BlackLevelDeltaV": 50716,
    "ColorMatrix1": 50721,
    "ColorMatrix2": 50722,
    "ColorMatrix3": 52531,
    "CameraCalibration1": 50723,
    "CameraCalibration2": 50724,
    "CameraCalibration3": 52530,
    "AnalogBalance": 50727,
    "BaselineExposure": 50730,
    "CalibrationIlluminant1": 50778,
    "CalibrationIlluminant2": 50779,
    "CalibrationIlluminant3": 52529,
    "ActiveArea": 50829,
    "CameraCalibrationSignature": 50931,
    "ProfileCalibrationSignature": 50932,
    "OpcodeList2": 51009,
    "OpcodeList3": 51022,
}
# EXIF's light sources, at the temperatures that Adobe's DNG SDK gives them.
_LIGHT_SOURCES = {
    **dict.fromkeys((3, 17), 2850),
    **dict.fromkeys((2, 14), 4150),
    **dict.fromkeys((1, 4, 9, 18, 20), 5500),
    **dict.fromkeys((10, 19, 21), 6500),
    **dict.fromkeys((11, 22), 7500),
    **{12: 6400, 13: 5050, 15: 3525, 16: 2925, 23: 5000, 24: 3200},
}


class RawTags(dict[str, Any]):
    """Values by tag name; none for a file that is not a TIFF. `end` is where the stored pictures end."""

    def __init__(self, file: BinaryIO) -> None:
        self.end = self._compression = 0
        file.seek(0)
        # Makers bend TIFF in many ways, and whether a file is sound is LibRaw's to say.
        with contextlib.suppress(Exception), tifffile.TiffFile(file) as tiff:
            first = tiff.pages.first
            self._take(first)
            pages: list[Any] = [first, *(first.pages or ())]
            for page in pages:
                if page.photometric in _SENSOR_DATA and page.subfiletype == 0:
                    self._take(page)
                    self._compression = page.compression
                    break
            self.end = max(sum(part) for page in pages for part in _parts(page))

    def _take(self, page: Any) -> None:
        for name, code in _CODES.items():
            if (tag := page.tags.get(code)) is not None:
                self[name] = _value(tag)

    @property
    def is_dng(self) -> bool:
        return "DNGVersion" in self

    @property
    def origin(self) -> tuple[int, int]:
        """The row and column from which a DNG's patterns and opcodes count."""
        top, left = self.get("ActiveArea", (0, 0))[:2]
        return int(top), int(left)

    @property
    def exposure(self) -> float:
        """The stops by which the maker wants the picture brightened."""
        return float(np.clip(self.get("BaselineExposure", (0,))[0], -4, 8))

    def refuse_unreadable(self) -> None:
        if self._compression == _JPEG_XL:
            kind = "a DNG compressed with JPEG XL"
        elif self.is_dng and tuple(self.get("CFARepeatPatternDim", ())) in ((4, 4), (8, 8)):
            kind = "a quad Bayer DNG"
        else:
            return
        raise FastccError(
            f"it is {kind}, which LibRaw cannot read; convert it to a linear DNG of version 1.4 or earlier"
        )

    def black_pattern(self) -> np.ndarray | None:
        """(rows, columns) of black levels that repeat from `origin`, unless one for each colour will do."""
        period = self.get("BlackLevelRepeatDim", np.ones(2)).astype(int)
        levels = self.get("BlackLevel", np.zeros(period.prod()))
        return levels.reshape(period) if levels.size == period.prod() and self._uneven(period) else None

    def _uneven(self, period: np.ndarray) -> bool:
        deltas = (self.get(f"BlackLevelDelta{axis}", 0) for axis in "VH")
        odd_period = period.max() > 2 or (period.max() == 2 and self.get("CFARepeatPatternDim", (2,))[0] > 2)
        return any(np.ptp(delta) for delta in deltas) or (
            odd_period and np.ptp(self.get("BlackLevel", 0)) > 0
        )

    def camera(self) -> Camera | None:
        """By the DNG specification: analog balance times calibration times colour matrix, for each light."""
        calibrated = self.get("CameraCalibrationSignature") == self.get("ProfileCalibrationSignature")
        matrices: dict[float, np.ndarray] = {}
        with contextlib.suppress(FastccError, ValueError):
            for index in "123":
                if (matrix := self.get(f"ColorMatrix{index}")) is not None:
                    unit = self.get(f"CameraCalibration{index}", np.eye(3)) if calibrated else np.eye(3)
                    source = self.get(f"CalibrationIlluminant{index}", (0,))[0]
                    matrices[_LIGHT_SOURCES.get(source, 6500)] = unit.reshape(3, 3) @ matrix.reshape(3, 3)
            if matrices:
                return Camera.from_matrices(matrices).after_gains(self.get("AnalogBalance", np.ones(3)))
        return None


def _parts(page: Any) -> list[tuple[int, int]]:
    return list(zip(page.dataoffsets, page.databytecounts, strict=False))


def _value(tag: Any) -> Any:
    """Text and bytes as they are, and numbers as a flat array of floats."""
    if isinstance(tag.value, bytes | str):
        return tag.value
    numbers = np.ravel(tag.value).astype(float)
    if tag.dtype in _FRACTIONS:
        return np.divide(numbers[::2], numbers[1::2], out=np.zeros(tag.count), where=numbers[1::2] != 0)
    return numbers
