"""How hard a corrected clip is compressed."""

from dataclasses import dataclass

from ...errors import FastccError

# x264's names, fastest first. Other encoders' scales are mapped to them.
PRESETS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
# On each encoder's own scale, a quality at which a second generation is hard to tell from the first.
_FINE = {"libx264": 18, "libx265": 20, "libvpx-vp9": 24, "libsvtav1": 24}
_HIGHEST_CRF = 63
_PRORES = {"Proxy": "proxy", "LT": "lt", "Standard": "standard", "HQ": "hq", "4444": "4444", "XQ": "4444xq"}


@dataclass(frozen=True)
class Compression:
    """`codec` is an FFmpeg encoder, by default of the source's kind. A lower `crf` is finer and larger."""

    codec: str | None = None
    crf: int | None = None
    preset: str = "veryfast"

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise FastccError(f"preset must be one of {', '.join(PRESETS)}; got {self.preset!r}")
        if self.crf is not None and self.crf not in range(_HIGHEST_CRF + 1):
            raise FastccError(f"crf must be a whole number from 0 to {_HIGHEST_CRF}; got {self.crf!r}")

    def options(self, encoder: str, source_profile: str | None) -> dict[str, str]:
        """FFmpeg's options for `encoder`."""
        effort = PRESETS.index(self.preset)
        own: dict[str, dict[str, object]] = {
            "libx264": {"preset": self.preset},
            "libx265": {"preset": self.preset, "x265-params": "log-level=none"},
            "libvpx-vp9": {"cpu-used": 8 - effort, "deadline": "good" if effort else "realtime", "row-mt": 1},
            "libsvtav1": {"preset": 11 - effort},
            "prores_ks": {"profile": _PRORES.get(source_profile or "", "auto")},
        }
        # For encoders with no CRF, such as MJPEG's, this asks for a fine quantiser in place of 200 kbit/s.
        options = own.get(encoder, {"qmin": 2, "qmax": 2})
        if encoder in _FINE:
            options["crf"] = _FINE[encoder] if self.crf is None else self.crf
        return {name: str(value) for name, value in options.items()}
