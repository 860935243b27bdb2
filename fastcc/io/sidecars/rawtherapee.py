"""RawTherapee's .pp3 files: lines of key=value, under [Section] lines."""

import re
from pathlib import Path

import numpy as np

from ...colour.camera import Camera
from ...colour.spaces import XYZ_TO_SRGB
from ...errors import FastccError
from .editor import Sidecar, Sliders

# Kelvin, and the X and Z that RawTherapee 5.9 takes it for, measured from what it develops. It follows black
# bodies up to 4000 K and daylight above, under a 10° observer of its own that is up to 5% from the CIE's.
_LOCUS = np.array(
    [
        (1500, 1.4997, 0.0550),
        (1700, 1.4047, 0.0888),
        (2000, 1.2966, 0.1519),
        (2400, 1.1970, 0.2515),
        (2856, 1.1229, 0.3745),
        (3400, 1.0675, 0.5215),
        (4000, 1.0305, 0.6744),
        (4001, 1.0125, 0.6308),
        (4500, 0.9921, 0.7437),
        (5000, 0.9789, 0.8497),
        (6500, 0.9612, 1.1146),
        (8000, 0.9569, 1.3083),
        (12000, 0.9590, 1.6140),
        (25000, 0.9684, 1.9363),
    ]
)
_KELVINS = np.unique(np.geomspace(1500, 25000, 4000).round())
_X, _Z = (np.exp(np.interp(-1 / _KELVINS, -1 / _LOCUS[:, 0], logs)) for logs in np.log(_LOCUS.T[1:]))
_WHITES = np.stack([_X, np.ones_like(_X), _Z], axis=1) @ XYZ_TO_SRGB.T
_GREENS = 0.02, 10.0

_SECTION = b"[White Balance]"
_MARK = b"# fastcc"
_BOM = b"\xef\xbb\xbf"
_OPENING_LINE = re.compile(rb"|#.*|\[.*\]")
_LINE = re.compile(_OPENING_LINE.pattern + rb"|[^=]+=.*")


class Profile(Sidecar):
    """Only the lines of white balance are ever touched, so the rest need not even be decoded."""

    def __init__(self, content: bytes) -> None:
        self._lines = content.splitlines(keepends=True)
        self._entries: dict[int, tuple[bytes, bytes]] = {}
        self._header: int | None = None
        section = None
        for index, whole in enumerate(self._lines):
            line = whole.removeprefix(_BOM).strip()
            if b"\0" in line or not (_LINE if section else _OPENING_LINE).fullmatch(line):
                raise FastccError(f"it is not a RawTherapee profile in UTF-8 (see line {index + 1})")
            if line.startswith(b"["):
                section = line
                self._header = index if section == _SECTION else self._header
            elif section == _SECTION:
                key, _, value = line.partition(b"=")
                self._entries[index] = key.strip(), value.strip()
        self._values = dict(self._entries.values())

    @staticmethod
    def place(raw: Path) -> Path:
        return raw.with_name(f"{raw.name}.pp3")

    @staticmethod
    def sliders_for(light: np.ndarray, camera: Camera) -> tuple[Sliders, np.ndarray]:
        """Temperature sets blue against red, and tint divides green: both in sRGB, by the daylight matrix."""
        to_srgb = XYZ_TO_SRGB @ np.linalg.inv(camera.xyz_to_camera)
        red, green, blue = to_srgb @ light
        best = np.abs(np.arctan2(_WHITES[:, 2], _WHITES[:, 0]) - np.arctan2(blue, red)).argmin()
        white = _WHITES[best]
        tint = np.clip(white[1] / np.hypot(*white[::2]) * np.hypot(red, blue) / max(green, 1e-9), *_GREENS)
        sliders = Sliders(int(_KELVINS[best]), round(float(tint), 3))
        return sliders, np.linalg.solve(to_srgb, white / (1, sliders.tint, 1))

    def sliders(self) -> Sliders | None:
        values = self._values
        try:
            if self._is_on() and values[b"Setting"] == b"Custom" and float(values.get(b"Equal", 1)) == 1:
                return Sliders(int(values[b"Temperature"]), round(float(values[b"Green"]), 3))
        except (KeyError, ValueError):
            pass
        return None

    def is_automatic(self) -> bool:
        return self._is_on() and self._values.get(b"Setting", b"Camera").lower().startswith(
            (b"camera", b"aut")
        )

    def _is_on(self) -> bool:
        return self._values.get(b"Enabled") not in (b"false", b"0")

    def mark(self) -> str | None:
        return self._values.get(_MARK, b"").decode("latin-1") or None

    def holding(self, sliders: Sliders) -> bytes:
        new = {
            _MARK: str(sliders),
            b"Enabled": "true",
            b"Setting": "Custom",
            b"Temperature": str(sliders.kelvin),
            b"Green": str(sliders.tint),
            b"Equal": "1",
            # Later versions have a choice, and this is the one that 5.9 makes.
            b"StandardObserver": "TEN_DEGREES",
        }
        lines = list(self._lines)
        end = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
        if lines and not lines[-1].endswith(b"\n"):
            lines[-1] += end
        for index, (key, _) in self._entries.items():
            if key in new:
                lines[index] = b""
        settings = b"".join(key + b"=" + value.encode() + end for key, value in new.items())
        if self._header is None:
            lines.append(end * bool(lines) + _SECTION + end + settings)
        else:
            lines[self._header] += settings
        return b"".join(lines)
