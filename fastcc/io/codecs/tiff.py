"""TIFF files, through tifffile: imageio's Pillow plugin would lose bits."""

import os
import struct
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import tifffile
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2
from tifffile import COMPRESSION, DATATYPE, EXTRASAMPLE, PHOTOMETRIC

from ...errors import FastccError
from .. import exif
from ..formats import check_size, not_rgb
from ..metadata import Metadata

_OTHER_KINDS = {PHOTOMETRIC.MINISBLACK: "gray", PHOTOMETRIC.MINISWHITE: "gray", PHOTOMETRIC.SEPARATED: "CMYK"}
_BLOB_TYPES = {Base.XMLPacket: DATATYPE.BYTE, Base.IPTCNAA: DATATYPE.UNDEFINED}
_UNITS_AN_INCH = {2: 1.0, 3: 2.54}


class _Extras(NamedTuple):
    compressed: bool = False
    alpha: int = EXTRASAMPLE.UNASSALPHA
    iptc: bytes | None = None


def holds_raw(file: BinaryIO) -> bool:
    """A DNG under another name, whose first page is only a preview."""
    with tifffile.TiffFile(file) as tiff:
        return tiff.is_dng


def decode(file: BinaryIO) -> tuple[np.ndarray, Metadata]:
    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength * page.imagedepth)
        pixels = _pixels(page)
        scale = _UNITS_AN_INCH.get(page.resolutionunit) if Base.XResolution in page.tags else None
        partly_filled = page.photometric == PHOTOMETRIC.RGB and page.bitspersample != 8 * pixels.itemsize
        return pixels, Metadata(
            "tiff",
            icc=page.iccprofile,
            exif=exif.from_tiff(file),
            xmp=_tag_bytes(page, Base.XMLPacket),
            dpi=(page.resolution[0] * scale, page.resolution[1] * scale) if scale else None,
            bits=page.bitspersample if partly_filled and pixels.dtype.kind == "u" else None,
            pictures=sum(not other.aspage().is_reduced for other in tiff.pages),
            extras=_Extras(
                page.compression != COMPRESSION.NONE,
                page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNASSALPHA,
                _tag_bytes(page, Base.IPTCNAA),
            ),
        )


def _pixels(page: tifffile.TiffPage) -> np.ndarray:
    kind, channels = PHOTOMETRIC(page.photometric), page.samplesperpixel
    if kind == PHOTOMETRIC.PALETTE and channels == 1 and page.colormap is not None:
        # The table should be 16-bit, but some writers store 8.
        colours = page.colormap.T >> 8 if page.colormap.max() > 255 else page.colormap.T
        return colours.astype(np.uint8).take(page.asarray(), axis=0)
    decoded_to_rgb = kind == PHOTOMETRIC.YCBCR and page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    # Scientific tools label colour arrays as gray with extra samples.
    unlabelled = kind == PHOTOMETRIC.MINISBLACK and channels >= 3
    if not (kind == PHOTOMETRIC.RGB or decoded_to_rgb or unlabelled):
        raise not_rgb(_OTHER_KINDS.get(kind, kind.name))
    if channels not in (3, 4) or page.imagedepth > 1:
        raise FastccError(
            f"its shape is {page.shape}; save one picture as RGB, with at most one alpha channel"
        )
    return np.moveaxis(page.asarray(), page.axes.index("S"), -1)


def _tag_bytes(page: tifffile.TiffPage, code: int) -> bytes | None:
    if (tag := page.tags.get(code)) is None:
        return None
    page.parent.filehandle.seek(tag.valueoffset)
    return page.parent.filehandle.read(tag.valuebytecount)


def encode(file: BinaryIO, pixels: np.ndarray, metadata: Metadata, quality: int) -> None:
    extras, tags = metadata.extras or _Extras(), exif.parse(metadata.exif)
    # Pillow decodes text as Latin-1, so this gives back the original bytes.
    texts = {tag: tags[tag].encode("latin-1") for tag in exif.TEXT_TAGS if isinstance(tags.get(tag), str)}
    blobs = {Base.XMLPacket: metadata.xmp, Base.IPTCNAA: extras.iptc}
    directories = {p: values for p in (IFD.Exif, IFD.GPSInfo) if (values := exif.directory(tags, p))}
    more: list[Any] = [(tag, "s", 0, text, True) for tag, text in texts.items() if text]
    more += [(tag, _BLOB_TYPES[tag], len(blob), blob, True) for tag, blob in blobs.items() if blob]
    more += [(pointer - 1, "I", 1, 0, True) for pointer in directories]
    if (orientation := tags.get(Base.Orientation)) in range(2, 9):
        more.append((Base.Orientation, "H", 1, orientation, True))
    # tifffile packs odd bit depths only without compression.
    compressed = extras.compressed and not metadata.bits
    tifffile.imwrite(
        file,
        pixels,
        byteorder="<",
        bigtiff=False,
        photometric="rgb",
        planarconfig="contig",
        extrasamples=[extras.alpha] if pixels.shape[2] == 4 else None,
        bitspersample=metadata.bits,
        compression="zlib" if compressed else None,
        predictor=compressed and (pixels.dtype.kind == "f" or pixels.itemsize < 8),
        iccprofile=metadata.icc,
        resolution=metadata.dpi,
        software=metadata.stamp or False,
        metadata=None,
        extratags=more,
    )
    for pointer, values in directories.items():
        _append_directory(file, pointer, values)


def _append_directory(file: BinaryIO, pointer: int, values: dict[int, Any]) -> None:
    """tifffile writes no EXIF or GPS directory, so a stand-in tag, one lower, is pointed at Pillow's."""
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        entry = tiff.pages.first.tags[pointer - 1].offset
    directory = ImageFileDirectory_v2(prefix=b"II", group=pointer)
    directory.update({tag: value for tag, value in values.items() if tag != IFD.Interop})
    end = file.seek(0, os.SEEK_END)
    start = end + end % 2
    file.write(bytes(start - end) + directory.tobytes(start))
    file.seek(entry)
    file.write(struct.pack("<HHII", pointer, 4, 1, start))
