"""Reading a video file's frames, through PyAV."""

import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import FastccError
from ...frames.frame import Frame
from ..formats import check_size, not_rgb
from .video_sizes import promised_size

try:
    import av
except ImportError as error:
    raise FastccError("video files need PyAV: pip install av, or install fastcc with [video]") from error

# Only these, since FFmpeg would follow a playlist under a video's name to other files and addresses.
_DEMUXERS = "mov,matroska,avi,mpegts,mpeg,flv,mxf"
# These may begin anywhere: between key frames, and at any time of day.
_BROADCAST = ("mpegts", "mpeg")
# By their numbers in ITU-T H.273. FCC's and SMPTE 240M's weights are within 0.015 of their neighbours'.
_MATRICES = {1: "bt709", 2: "bt601", 4: "bt601", 5: "bt601", 6: "bt601", 7: "bt709", 9: "bt2020"}
_OTHER_CURVES = {8: "linear", 9: "log", 10: "log", 16: "HDR with the PQ curve", 18: "HDR with the HLG curve"}
_FULL_RANGE = 2
# A whole file may state a length this much beyond its last packet.
_ROUNDING_SECONDS = 1.0
_PACKED_RGB = ("rgb24", "bgr24", "rgba", "bgra", "argb", "abgr", "rgb0", "bgr0", "rgb48le", "rgba64le")


class Clip:
    """A video file, checked as far as its first picture. Close it after use.

    `container` and `stream` describe it, and `first` is a picture of the form that `pictures` yields.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        if (promised := promised_size(path)) > (size := path.stat().st_size):
            raise damaged(f"it ends at byte {size:,} of {promised:,}")
        self.container = _opened(path)
        self._was_finished = promised > 0
        try:
            self.stream = _main_stream(self.container)
            check_size(self.stream.codec_context.width, self.stream.codec_context.height)
            self.first = next(self._decoded(self.container, None))
            as_frame(self.first)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.container.close()

    @property
    def length(self) -> int | None:
        """About how many pictures there are, if the file says."""
        seconds, rate = (self.container.duration or 0) / av.time_base, self.stream.average_rate
        return self.stream.frames or round(seconds * float(rate or 0)) or None

    @property
    def clock_start(self) -> float:
        """Seconds on the file's clock that are no part of the clip."""
        broadcast = self.container.format.name in _BROADCAST
        return (self.container.start_time or 0) / av.time_base if broadcast else 0.0

    @property
    def quarter_turns(self) -> int:
        """How far a player turns the pictures, anticlockwise."""
        return round(self.first.rotation / 90)

    def pictures(self, others: Callable[[Any], None] | None = None) -> Iterator[Any]:
        """Each `av.VideoFrame`, from the start. `others` is given the other streams' packets as they pass."""
        with _opened(self.path) as container:
            container.streams[self.stream.index].codec_context.thread_type = "AUTO"
            yield from self._decoded(container, others)

    def _decoded(self, container: Any, others: Callable[[Any], None] | None) -> Iterator[Any]:
        stream, last = container.streams[self.stream.index], None
        # Otherwise a decoder paints over damage, and the output would look whole.
        stream.codec_context.options = {"err_detect": "explode"}
        packets, end = container.demux(), 0.0
        if container.format.name in _BROADCAST:
            packets = itertools.dropwhile(lambda one: not (one.stream is stream and one.is_keyframe), packets)
        while True:
            try:
                if (packet := next(packets, None)) is None:
                    break
                pictures = packet.decode() if packet.stream.index == stream.index else None
                if packet.is_corrupt or any(picture.is_corrupt for picture in pictures or ()):
                    raise av.InvalidDataError(0, "part of it is missing")
            except av.FFmpegError as error:
                raise damaged(f"{error.strerror} {_after(last)}") from error
            if (ticks := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, float((ticks + (packet.duration or 0)) * packet.time_base))
            if pictures is None and others and packet.size:
                others(packet)
            for picture in pictures or ():
                last = _in_order(_workable(picture), last, stream)
                yield last
        if last is None:
            raise damaged("it holds no pictures")
        # Such as a download whose space is reserved, but still zeros: Matroska and AVI then just end.
        if self._was_finished and end < (stated := self._stated_seconds()) - _ROUNDING_SECONDS:
            raise damaged(f"it ends after {end:.1f} s of {stated:.1f}")

    def _stated_seconds(self) -> float:
        form = self.container.format.name
        if form == "avi":
            return float(self.stream.frames * self.stream.time_base)
        return (self.container.duration or 0) / av.time_base if "matroska" in form else 0.0


def as_frame(picture: Any) -> Frame:
    """The memory of one of `Clip.pictures`, read as its tags say."""
    form, height, width = picture.format, picture.height, picture.width
    if picture.color_trc in _OTHER_CURVES:
        raise FastccError(
            f"it is {_OTHER_CURVES[picture.color_trc]} video, and only standard dynamic range can be "
            "balanced; convert it to BT.709 first"
        )
    if len(form.components) < 3:
        raise not_rgb("gray")
    dtype = np.dtype("<u2" if form.components[0].bits > 8 else "u1")
    rows = [np.frombuffer(plane, dtype).reshape(plane.height, -1) for plane in picture.planes[:3]]
    if form.is_rgb:
        return Frame(rows[0].ravel(), form.name, "srgb", width=width, height=height, stride=rows[0][0].nbytes)
    if picture.colorspace not in _MATRICES:
        raise FastccError(
            f"its colour matrix is number {picture.colorspace} of H.273; convert it to BT.601, 709 or 2020"
        )
    full = picture.color_range == _FULL_RANGE or form.name.startswith("yuvj")
    return Frame(
        tuple(rows) if len(rows) > 1 else rows[0],
        form.name.replace("yuva", "yuv"),
        width=width,
        height=height,
        yuv_matrix=_MATRICES[picture.colorspace],
        yuv_range="full" if full else "limited",
    )


def damaged(cause: str) -> FastccError:
    return FastccError(f"it is damaged or cut short: {cause}")


def _opened(path: Path) -> Any:
    try:
        # FFmpeg would take the start of a relative name with a colon for a protocol.
        return av.open(os.fspath(path.absolute()), container_options={"format_whitelist": _DEMUXERS})
    except (av.InvalidDataError, av.EOFError, av.ArgumentError) as error:
        raise FastccError("it is damaged or cut short, or is not a video file") from error


def _main_stream(container: Any) -> Any:
    moving = [s for s in container.streams.video if not s.disposition & s.disposition.attached_pic]
    if not moving:
        raise FastccError("it holds no video")
    best = container.streams.best("video")
    stream = best if best in moving else moving[0]
    if stream.codec_context is None:
        raise FastccError("its video is in a format that FFmpeg cannot decode")
    return stream


def _workable(picture: Any) -> Any:
    """Planar and palette RGB are repacked, and rare chroma sampling is filled out. Neither loses anything."""
    form = picture.format
    if form.name in _PACKED_RGB:
        return picture
    if form.is_rgb or form.has_palette:
        deep, alpha = form.components[0].bits > 8, any(part.is_alpha for part in form.components)
        return picture.reformat(format=(("rgb24", "rgba"), ("rgb48le", "rgba64le"))[deep][alpha])
    if form.name.endswith(("410p", "411p", "440p")):
        return picture.reformat(format=f"{form.name[:-4]}444p")
    return picture


def _in_order(picture: Any, last: Any, stream: Any) -> Any:
    """Some files, above all AVI, give a picture no time, or the times in the order of decoding."""
    if picture.pts is None or stream.container.format.name == "avi":
        step = picture.duration or round(1 / (stream.guessed_rate or 25) / stream.time_base)
        picture.pts = picture.dts if picture.dts is not None else last.pts + step if last else 0
    picture.time_base = stream.time_base
    if last is not None and picture.pts <= last.pts:
        if last.time - picture.time > 1:
            raise damaged(f"its clock jumps back {_after(last)}")
        picture.pts = last.pts + 1
    return picture


def _after(picture: Any) -> str:
    return "at the start" if picture is None else f"after {picture.time:.1f} s"
