"""Which files are pictures, and how large one may be."""

from pathlib import Path

from ..errors import FastccError

MAX_PIXELS = 250_000_000
# Each suffix that can be written, and the module that does it.
WRITABLE = {
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".jpe": "jpeg",
    ".png": "png",
    ".tif": "tiff",
    ".tiff": "tiff",
    ".avif": "avif",
}
RAW_SUFFIXES = frozenset(
    f".{name}"
    for names in (
        "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mdc mef mos",
        "mrw nef nrw orf pef raf raw",
    )
    for name in names.split()
) | {".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"}
HEIF_SUFFIXES = (".heic", ".heif", ".hif")
# Formats that cannot be read are listed too, so that a folder's pictures are never passed over in silence.
PICTURE_SUFFIXES = RAW_SUFFIXES.union(
    WRITABLE, HEIF_SUFFIXES, (".jfif", ".bmp", ".webp", ".exr", ".gif", ".jp2", ".jxl", ".ppm")
)
# Each suffix of a clip that can be written, and FFmpeg's name for its container.
VIDEO_MUXERS = {
    ".mp4": "mp4",
    ".m4v": "mp4",
    ".mov": "mov",
    ".mkv": "matroska",
    ".webm": "webm",
    ".avi": "avi",
}
VIDEO_SUFFIXES = frozenset((*VIDEO_MUXERS, ".mts", ".m2ts", ".mpg", ".mpeg", ".mxf", ".flv", ".3gp"))


class GrayImageError(FastccError):
    """A sound picture with no colour, and so nothing to correct."""


def default_suffix(source: Path) -> str:
    """The suffix of a corrected copy: the source's own, if that can be written."""
    own = source.suffix.lower()
    if own in WRITABLE:
        return source.suffix
    if own in RAW_SUFFIXES:
        return ".tif"
    return ".jpg" if own in (".jfif", *HEIF_SUFFIXES) else ".png"


def check_size(width: int, height: int) -> None:
    """Called on a file's header, before any pixel is decoded."""
    if width * height > MAX_PIXELS:
        raise too_large(f"{width}×{height}")


def too_large(size: str) -> FastccError:
    return FastccError(
        f"it is {size}, above the limit of {MAX_PIXELS // 10**6} megapixels; reduce or tile it"
    )


def not_rgb(kind: str) -> FastccError:
    if kind == "gray":
        return GrayImageError("it is a gray image, which has no colour to balance")
    return FastccError(f"it is a {kind} image; convert it to RGB first")
