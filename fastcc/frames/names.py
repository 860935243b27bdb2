"""The one table of layouts, under the names that ffmpeg, GStreamer, V4L2, libcamera, ROS and GenICam use."""

import functools
from collections.abc import Iterator
from typing import Any

from ..errors import FastccError
from ..kernels.mosaics import CSI2, GIGE, LOW_FIRST
from .layouts import BayerPixels, Layout, RgbPixels
from .yuv import YuvPixels

RGB_LAYOUTS = ("rgb", "bgr", "rgba", "bgra")
VOCABULARIES = ("ffmpeg", "GStreamer", "V4L2", "libcamera", "ROS", "GenICam")
# A layout, then what each of `VOCABULARIES` calls it: names parted by "|", a space between two, "-" for none.
Row = tuple[Layout, str]
_420, _422, _444 = (2, 2), (2, 1), (1, 1)


def _rgb(order: str, bits: int = 0, word: str = "<u2") -> Layout:
    return Layout(order.lower(), RgbPixels, order, bits, word)


def _yuv(name: str, order: str, chroma: tuple[int, int], bits: int = 8, **more: Any) -> Layout:
    return Layout(name, YuvPixels, order, bits, chroma=chroma, **more)


def _rgb_rows() -> Iterator[Row]:
    # libcamera names a pixel as one little-endian word, so its bytes run the other way.
    yield _rgb("RGB"), "rgb24 | RGB | RGB24 RGB3 | BGR888 | rgb8 | RGB8 RGB8Packed"
    yield _rgb("BGR"), "bgr24 | BGR | BGR24 BGR3 | RGB888 | bgr8 | BGR8 BGR8Packed"
    yield _rgb("RGBA"), "rgba | RGBA | RGBA32 AB24 | ABGR8888 | rgba8 | RGBa8"
    yield _rgb("BGRA"), "bgra | BGRA | ABGR32 AR24 | ARGB8888 | bgra8 | BGRa8"
    yield _rgb("ARGB"), "argb | ARGB | ARGB32 BA24 | BGRA8888 | - | -"
    yield _rgb("ABGR"), "abgr | ABGR | BGRA32 RA24 | RGBA8888 | - | -"
    yield _rgb("RGBX"), "rgb0 | RGBx | RGBX32 XB24 | XBGR8888 | - | -"
    yield _rgb("BGRX"), "bgr0 | BGRx | XBGR32 XR24 | XRGB8888 | - | -"
    yield _rgb("XRGB"), "0rgb | xRGB | XRGB32 BX24 | BGRX8888 | - | -"
    yield _rgb("XBGR"), "0bgr | xBGR | BGRX32 RX24 | RGBX8888 | - | -"
    for order in ("RGB", "BGR"):
        low, backwards = order.lower(), order[::-1]
        yield _rgb(order, 16), f"{low}48le {low}48 | - | - | {backwards}161616 | {low}16 | {order}16"
        yield _rgb(order, 16, ">u2"), f"{low}48be | - | - | - | - | -"
        yield _rgb(f"{order}A", 16), f"{low}a64le {low}a64 | {order}A64_LE | - | - | {low}a16 | {order}a16"
        yield _rgb(f"{order}A", 16, ">u2"), f"{low}a64be | {order}A64_BE | - | - | - | -"
        for bits in (10, 12, 14):
            yield _rgb(order, bits), f"- | - | - | - | - | {order}{bits}"


def _yuv_rows() -> Iterator[Row]:
    yield _yuv("NV12", "Y UV", _420), "nv12 | NV12 | NV12 NV12M NM12 | NV12 | nv12 | -"
    yield _yuv("NV21", "Y VU", _420), "nv21 | NV21 | NV21 NV21M NM21 | NV21 | nv21 | -"
    yield _yuv("NV16", "Y UV", _422), "nv16 | NV16 | NV16 NV16M NM16 | NV16 | - | -"
    yield _yuv("NV61", "Y VU", _422), "- | NV61 | NV61 NV61M NM61 | NV61 | - | -"
    yield _yuv("NV24", "Y UV", _444), "nv24 | NV24 | NV24 | NV24 | nv24 | -"
    yield _yuv("NV42", "Y VU", _444), "nv42 | - | NV42 | NV42 | - | -"
    yield _yuv("YUV420", "Y U V", _420), "yuv420p | I420 | YUV420 YU12 YUV420M YM12 | YUV420 | - | -"
    yield _yuv("YVU420", "Y V U", _420), "- | YV12 | YVU420 YV12 YVU420M YM21 | YVU420 | - | -"
    yield _yuv("YUV422", "Y U V", _422), "yuv422p | Y42B | YUV422P 422P YUV422M YM16 | YUV422 | - | -"
    yield _yuv("YVU422", "Y V U", _422), "- | - | YVU422M YM61 | YVU422 | - | -"
    yield _yuv("YUV444", "Y U V", _444), "yuv444p | Y444 | YUV444M YM24 | YUV444 | - | -"
    yield _yuv("YVU444", "Y V U", _444), "- | - | YVU444M YM42 | YVU444 | - | -"
    yield _yuv("YUYV", "YUYV", _422), "yuyv422 | YUY2 | YUYV | YUYV | yuv422_yuy2 yuyv | YUV422_8 YCbCr422_8"
    yield (
        _yuv("UYVY", "UYVY", _422),
        "uyvy422 | UYVY | UYVY | UYVY | yuv422 uyvy | YUV422_8_UYVY YCbCr422_8_CbYCrY YUV422Packed",
    )
    yield _yuv("YVYU", "YVYU", _422), "yvyu422 | YVYU | YVYU | YVYU | - | -"
    yield _yuv("VYUY", "VYUY", _422), "- | VYUY | VYUY | VYUY | - | -"
    yield _yuv("YUV24", "YUV", _444), "- | v308 | YUV24 YUV3 | - | - | YCbCr8"
    yield _yuv("IYU2", "UYV", _444), "- | IYU2 | - | - | - | YUV8_UYV YCbCr8_CbYCr"
    yield _yuv("P010", "Y UV", _420, 10, shift=6), "p010le p010 | P010_10LE | P010 | - | - | -"
    yield _yuv("P210", "Y UV", _422, 10, shift=6), "p210le p210 | - | - | - | - | -"
    yield _yuv("P410", "Y UV", _444, 10, shift=6), "p410le p410 | - | - | - | - | -"
    yield _yuv("P016", "Y UV", _420, 16), "p016le p016 | P016_LE | - | - | - | -"
    for digits, chroma, gstreamer in (("420", _420, "I420"), ("422", _422, "I422"), ("444", _444, "Y444")):
        full = f"yuvj{digits}p"
        yield _yuv(full, "Y U V", chroma, yuv_range="full"), f"{full} | - | - | - | - | -"
        for bits in (10, 12):
            name = f"yuv{digits}p{bits}"
            yield _yuv(name, "Y U V", chroma, bits), f"{name}le {name} | {gstreamer}_{bits}LE | - | - | - | -"
        name = f"yuv{digits}p16"
        yield _yuv(name, "Y U V", chroma, 16), f"{name}le {name} | - | - | - | - | -"


def _bayer_rows(order: str) -> Iterator[Row]:
    low, genicam = order.lower(), f"Bayer{order[:2]}"

    def bayer(name: str, bits: int, **more: Any) -> Layout:
        return Layout(name, BayerPixels, order, bits, **more)

    name = f"S{order}8"
    yield bayer(name, 8), f"bayer_{low}8 | {low} | {name} | {name} | bayer_{low}8 | {genicam}8"
    name = f"S{order}16"
    yield bayer(name, 16), f"bayer_{low}16le | - | {name} | {name} | bayer_{low}16 | {genicam}16"
    yield bayer(f"bayer_{low}16be", 16, word=">u2"), f"bayer_{low}16be | - | - | - | - | -"
    for bits in (10, 12, 14):
        name, packed = f"S{order}{bits}", f"{genicam}{bits}p"
        yield bayer(name, bits), f"- | - | {name} | {name} | - | {genicam}{bits}"
        yield bayer(f"{name}_CSI2P", bits, packing=CSI2), f"- | - | {name}P | {name}_CSI2P | - | -"
        yield bayer(packed, bits, packing=LOW_FIRST), f"- | - | - | - | - | {packed}"
        if bits < 14:
            packed = f"{genicam}{bits}Packed"
            yield bayer(packed, bits, packing=GIGE), f"- | - | - | - | - | {packed}"


@functools.cache
def table() -> list[tuple[Layout, dict[str, list[str]]]]:
    """Every layout, with its names in each vocabulary."""
    rows = [*_rgb_rows(), *_yuv_rows()]
    rows += [row for order in ("RGGB", "GRBG", "GBRG", "BGGR") for row in _bayer_rows(order)]
    names = ([part.replace("-", "").split() for part in text.split("|")] for _, text in rows)
    return [(row[0], dict(zip(VOCABULARIES, own, strict=True))) for row, own in zip(rows, names, strict=True)]


@functools.cache
def _by_name() -> dict[str, Layout]:
    # The first row of an RGB order takes any dtype, and so keeps the bare name.
    named = {layout.name: layout for layout, _ in reversed(table())}
    return named | {name: layout for layout, names in table() for own in names.values() for name in own}


_PLAIN = {name: _rgb(name.upper()) for name in RGB_LAYOUTS}


def find_layout(name: Any) -> Layout:
    """A layout by any of its names, in any letter case, or by a library's format object."""
    return (_PLAIN.get(name) or _find(name)) if type(name) is str else _find(_text(name))


def _text(format_: Any) -> str:
    name = getattr(format_, "name", None)
    return name if isinstance(name, str) else str(format_)


@functools.lru_cache(maxsize=256)
def _find(name: str) -> Layout:
    known, bare = _by_name(), name.removeprefix("V4L2_PIX_FMT_")
    if bare in known:
        return known[bare]
    alike = {layout: spelling for spelling, layout in known.items() if spelling.upper() == bare.upper()}
    if len(alike) == 1:
        return next(iter(alike))
    if alike:
        meanings = " and ".join(f"{spelling!r} is {layout.order}" for layout, spelling in alike.items())
        raise FastccError(f"the letter case of {name!r} matters: {meanings}")
    if "PISP_COMP" in bare.upper():
        raise FastccError(
            f"{name} is compressed; request an uncompressed raw format instead, such as SRGGB16 or SBGGR16"
        )
    raise FastccError(
        f"unknown layout {name!r}; use {', '.join(RGB_LAYOUTS)}, or the name of an uncompressed RGB, YUV or "
        f"Bayer format in {', '.join(VOCABULARIES)}, such as yuv420p, NV12, SRGGB10 or BayerRG12p"
    )
