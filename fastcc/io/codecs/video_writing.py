"""Writing a clip again with new pictures, and all else as it was."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import FastccError
from ..formats import VIDEO_MUXERS
from .video import Clip, av
from .video_settings import Compression

_LOSSLESS = ("ffv1", "ffvhuff", "huffyuv", "utvideo", "magicyuv", "rawvideo", "png", "qtrle", "v210")
# The encoder that keeps a source's kind of compression. For others, the first that the container takes.
_SAME_KIND = {"hevc": "libx265", "vp9": "libvpx-vp9", "av1": "libsvtav1", "prores": "prores_ks"}
_GENERAL = ("libx264", "libvpx-vp9")
_COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
# The last PyAV for Python 3.10 lacks these.
_SITING_TAGS = ("field_order", "chroma_sample_location")
_BT601 = 6
_LIMITED_RANGE, _FULL_RANGE = av.video.reformatter.ColorRange.MPEG, av.video.reformatter.ColorRange.JPEG
# Tags that describe the old file's bytes.
_STALE = (
    "encoder",
    "major_brand",
    "minor_version",
    "compatible_brands",
    "duration",
    "bps",
    "number_of_",
    "_statistics_",
)
_UNCARRIED = {"SPHERICAL": "360° projection", "STEREO3D": "stereo layout"}


class ClipWriter:
    """A copy of `clip` in the making, in the container that `suffix` names.

    `losses` names what it cannot carry. Audio and subtitles are never among them: that is an error.
    """

    def __init__(self, clip: Clip, suffix: str, compression: Compression) -> None:
        self._clip, self._compression = clip, compression
        self._muxer = VIDEO_MUXERS[suffix.lower()]
        self.losses = [
            name for kind, name in _UNCARRIED.items() if clip.first.side_data.get(kind) is not None
        ]
        self._encoder = self._chosen_encoder(suffix)
        self._format = self._chosen_format()
        # Pictures that must change their YUV layout take its usual range, since ProRes has no other.
        self._recoded = self._format != clip.first.format.name and not av.VideoFormat(self._format).is_rgb
        self._range = _FULL_RANGE if self._format.startswith("yuvj") else _LIMITED_RANGE
        self._kept = [
            stream
            for stream in clip.container.streams
            if stream is clip.stream or self._keeps(stream, suffix)
        ]

    @contextlib.contextmanager
    def writing(self, path: Path, comment: str) -> Iterator[None]:
        """Within this, pass every picture to `encode`, and the other streams' packets to `copy`.

        `comment` follows the clip's own.
        """
        tags = _current(self._clip.container.metadata)
        own = [tags.pop(name) for name in list(tags) if name.lower() == "comment"]
        tags["comment"] = "\n".join([*own, comment])
        # Phones name their tags like "com.apple.quicktime.make", which MP4 holds only in this way.
        named = self._muxer in ("mp4", "mov") and any("." in name for name in tags)
        options = {"output_ts_offset": f"{-self._clip.clock_start:f}"}
        if named:
            options["movflags"] = "use_metadata_tags"
            if "location" in tags:
                # Galleries look for a place under this name, once it has left its usual box.
                tags.setdefault("com.apple.quicktime.location.ISO6709", tags["location"])
        try:
            with av.open(str(path.absolute()), "w", self._muxer, container_options=options) as output:
                self._output = output
                output.metadata.update(tags)
                output.set_chapters(self._clip.container.chapters())
                self._streams = {stream.index: self._added(output, stream) for stream in self._kept}
                self._video = self._streams[self._clip.stream.index]
                yield
                output.mux(self._video.encode(None))
        except av.FFmpegError as error:
            if isinstance(error, (OSError, MemoryError)):
                raise
            first = self._clip.first
            raise FastccError(
                f"{self._encoder} cannot write it as {first.width}×{first.height} {self._format} with these "
                f"settings ({error.strerror}); choose another codec or container"
            ) from error

    def encode(self, picture: Any) -> None:
        if self._recoded:
            matrix = "ITU601" if picture.format.is_rgb else None
            picture = picture.reformat(
                format=self._format, dst_colorspace=matrix, dst_color_range=self._range
            )
        # Otherwise the encoder is held to the source's choice of key frames.
        picture.pict_type = av.video.frame.PictureType.NONE
        self._output.mux(self._video.encode(picture))

    def copy(self, packet: Any) -> None:
        if (stream := self._streams.get(packet.stream.index)) is not None:
            packet.stream = stream
            self._output.mux(packet)

    def _chosen_encoder(self, suffix: str) -> str:
        named = self._compression.codec
        source = self._clip.stream.codec_context.codec.canonical_name
        own = ("ffv1", source) if source in _LOSSLESS else (_SAME_KIND.get(source),)
        for name in [named] if named else filter(None, (*own, *_GENERAL)):
            with contextlib.suppress(ValueError), av.open(io.BytesIO(), "w", self._muxer) as trial:
                if (stream := trial.add_stream(name)).type == "video":
                    return stream.codec_context.name
        raise FastccError(f"{named or _GENERAL[0]!r} is not a video encoder that PyAV has for {suffix} files")

    def _chosen_format(self) -> str:
        """The pictures' own if the encoder takes it, or else the one that loses least."""
        own = self._clip.first.format
        offered = av.Codec(self._encoder, "w").video_formats
        if not offered or own.name in [form.name for form in offered]:
            return own.name
        best: Any = av.codec.find_best_pix_fmt_of_list(offered, own, _has_alpha(own))[0]
        if _has_alpha(own) and not _has_alpha(best):
            self.losses.append("transparency")
        return best.name

    def _keeps(self, stream: Any, suffix: str) -> bool:
        # The muxer makes QuickTime's timecode and chapter tracks anew, from tags and chapters.
        if stream.type == "data" and ("timecode" in stream.metadata or _is_chapter_track(stream)):
            return False
        try:
            with av.open(io.BytesIO(), "w", self._muxer) as trial:
                self._added(trial, stream)
                trial.start_encoding()
        except (ValueError, av.FFmpegError):
            name = stream.codec_context.name if stream.codec_context else stream.metadata.get("handler_name")
            what = f"{stream.type} stream {stream.index}" + (f" ({name})" if name else "")
            if stream.type in ("audio", "subtitle"):
                raise FastccError(
                    f"its {what} does not fit in {suffix}; give the output a suffix that holds it"
                ) from None
            self.losses.append(what)
            return False
        return True

    def _added(self, output: Any, stream: Any) -> Any:
        if stream is self._clip.stream:
            added = self._added_video(output)
            added.metadata.update(_current(stream.metadata))
        else:
            added = output.add_stream_from_template(stream, opaque=True)
            added.metadata.update(stream.metadata)
        added.disposition = stream.disposition.value
        return added

    def _added_video(self, output: Any) -> Any:
        source, first = self._clip.stream, self._clip.first
        options = self._compression.options(self._encoder, source.codec_context.profile)
        stream = output.add_stream(self._encoder, source.average_rate or source.guessed_rate, options)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = first.width, first.height, self._format
        context.time_base = stream.time_base = source.time_base
        context.thread_type = "AUTO"
        context.flags |= av.codec.context.Flags.frame_duration
        for tag in _COLOUR_TAGS:
            setattr(context, tag, getattr(first, tag))
        if self._recoded:
            context.color_range = self._range
            context.colorspace = _BT601 if first.format.is_rgb else first.colorspace
        if source.sample_aspect_ratio:
            context.sample_aspect_ratio = source.sample_aspect_ratio
        if first.interlaced_frame:
            context.flags |= av.codec.context.Flags.interlaced_dct | av.codec.context.Flags.interlaced_me
        for tag in _SITING_TAGS:
            if hasattr(context, tag):
                setattr(context, tag, getattr(source.codec_context, tag))
        if self._encoder == "libx265" and self._muxer in ("mp4", "mov"):
            # Apple's players refuse FFmpeg's usual tag.
            context.codec_tag = "hvc1"
        if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
            stream.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
        return stream


def _current(tags: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in tags.items() if not name.lower().startswith(_STALE)}


def _has_alpha(form: Any) -> bool:
    return any(part.is_alpha for part in form.components)


def _is_chapter_track(stream: Any) -> bool:
    chapters = stream.container.chapters()
    return stream.name == "bin_data" and bool(chapters) and stream.frames == len(chapters)
