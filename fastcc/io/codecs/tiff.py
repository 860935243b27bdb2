"""TIFF files, read through tifffile: imageio's Pillow plugin would lose bits. Every tag is carried over."""

import dataclasses
import struct
from fractions import Fraction
from typing import BinaryIO, NamedTuple

import numpy as np
import tifffile
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, RESUNIT

from ...errors import FastccError
from .. import exif, resources
from ..directories import (
    ASCII,
    BYTE,
    LONG,
    LONG8,
    RATIONAL,
    SHORT,
    UNDEFINED,
    Directory,
    Reader,
    Run,
    Space,
    blob,
    numbers,
)
from ..formats import check_size, not_rgb
from ..metadata import STAMP_PREFIX, Metadata, Native
from . import alpha, tiff_strips
from .tiff_strips import Storage

_OTHER_KINDS = {PHOTOMETRIC.MINISBLACK: "gray", PHOTOMETRIC.MINISWHITE: "gray", PHOTOMETRIC.SEPARATED: "CMYK"}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_UNITS_AN_INCH: dict[int, float] = {RESUNIT.INCH: 1.0, RESUNIT.CENTIMETER: 2.54}
# In the range that TIFF leaves to anyone.
_STAMP = 65310
_LAYERS = 37724
# How the old pixels were stored: sizes, strips, tiles, samples, compression, JPEG tables and YCbCr.
_STORAGE = frozenset(
    (
        *range(254, 260),
        *(262, 266, 273, 277, 278, 279, 280, 281, 284, 288, 289, 292, 293, 317, 320, 322, 323, 324, 325, 330),
        *(338, 339, 340, 341, 347, *range(512, 522), *range(529, 533), 32995, 32996, 32997, 32998, 50674),
    )
)
_RESOLUTION = (Base.XResolution, Base.YResolution, Base.ResolutionUnit)
_IN_EXIF = exif.DESCRIPTIVE.union(
    _RESOLUTION, (Base.Orientation, Base.WhitePoint, Base.PrimaryChromaticities)
)
# These have fields in `Metadata`.
_BLOBS = (Base.InterColorProfile, Base.XMLPacket, Base.ImageResources, Base.IPTCNAA)
_GEOREFERENCING = (33550, 33922, 34264, 34735, 34736, 34737, 50844)
_PAGE_NUMBER = 297
# Editing a TIFF in place leaves old directories behind. More loose bytes than this are something else.
_MOST_LITTER = 4096


class _Extras(NamedTuple):
    """`iptc` is that tag as it was, since its copy among the resources may differ."""

    storage: Storage
    tree: exif.Tree
    iptc: Directory


class _Attachments(NamedTuple):
    """The tags that depend on the size, and the channels beyond colour and alpha, with their kinds."""

    tags: Directory
    channels: np.ndarray | None = None
    kinds: tuple[int, ...] = ()


def holds_raw(file: BinaryIO) -> bool:
    """A RAW file under another name, whose first page is only a preview."""
    canon = file.read(12)[8:] == b"CR\2\0"
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        pages = [tiff.pages.first, *(tiff.pages.first.pages or ())]
        sensor = any(page.keyframe.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW) for page in pages)
        return canon or sensor or tiff.is_dng


def decode(file: BinaryIO) -> tuple[np.ndarray, Metadata]:
    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength * page.imagedepth)
        samples = _samples(page)
        partly_filled = page.photometric == PHOTOMETRIC.RGB and page.bitspersample != 8 * samples.itemsize
        bits = page.bitspersample if partly_filled and samples.dtype.kind == "u" else None
        # OpenCV writes alpha without saying what it is.
        kinds = (*page.extrasamples, *[EXTRASAMPLE.UNASSALPHA] * (samples.shape[2] - 3))
        kinds = kinds[2 * (page.photometric == PHOTOMETRIC.MINISBLACK) :][: samples.shape[2] - 3]
        used = 4 if kinds and kinds[0] in _ALPHAS else 3
        pixels = samples if used == samples.shape[2] else np.ascontiguousarray(samples[..., :used])
        if kinds[:1] == (EXTRASAMPLE.ASSOCALPHA,):
            pixels = alpha.unassociated(pixels, bits)
        storage = Storage(
            page.compression != COMPRESSION.NONE,
            page.planarconfig == PLANARCONFIG.SEPARATE,
            extra_samples=kinds[: used - 3],
        )
        spare = _Attachments({}, samples[..., used:].copy(), kinds[used - 3 :])
        return pixels, dataclasses.replace(_metadata(file, tiff, storage, spare), bits=bits)


def _samples(page: tifffile.TiffPage) -> np.ndarray:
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
    if channels < 3 or (unlabelled and channels > 4) or page.imagedepth > 1:
        raise FastccError(f"its shape is {page.shape}; save one picture as RGB")
    check_size(page.imagewidth, page.imagelength * -(-channels // 4))
    return np.moveaxis(page.asarray(), page.axes.index("S"), -1)


def _metadata(file: BinaryIO, tiff: tifffile.TiffFile, storage: Storage, spare: _Attachments) -> Metadata:
    page, reader = tiff.pages.first, Reader(file)
    found = reader.directory()
    icc, packet, held, iptc = (found[tag].value if tag in found else None for tag in _BLOBS)
    tags = {tag: entry for tag, entry in found.items() if tag not in (*_STORAGE, *_BLOBS, _STAMP, _LAYERS)}
    if Base.Software in tags and tags[Base.Software].value.startswith(STAMP_PREFIX):
        del tags[Base.Software]

    reduced = [other.aspage().is_reduced for other in tiff.pages[1:]]
    pictures = max(1 + reduced.count(False), int((tiff.imagej_metadata or {}).get("images", 1)))
    unkept = ["the reduced copies"] * (any(reduced) or Base.SubIFDs in found)
    unkept += ["the Photoshop layers"] * (_LAYERS in found)
    reader.spans += [
        (start, start + size) for start, size in zip(page.dataoffsets, page.databytecounts, strict=False)
    ]
    fixed = exif.fixed_runs(tags, [])
    if pictures == 1 and not unkept:
        fixed, unkept = _accounted(reader, tags)
    # Such a description gives the shape of the data.
    shaping = [Base.ImageDescription] * (page.is_imagej or page.is_ome or page.is_shaped)
    if shaping and (pictures > 1 or unkept or page.samplesperpixel == 1):
        tags.pop(Base.ImageDescription, None)

    block = exif.as_block(reader.order, {tag: entry for tag, entry in tags.items() if tag in _IN_EXIF})
    geographic = any(tag in tags for tag in _GEOREFERENCING)
    aligned_tags = {tag: tags.pop(tag) for tag in (*_GEOREFERENCING, *shaping) if tag in tags}
    names = [
        f"the TIFF tag {tifffile.TIFF.TAGS.get(t, str(t))}"
        for t in tags
        if t not in (*_IN_EXIF, _PAGE_NUMBER)
    ]
    names += ["the maker note"] * bool(exif.maker_note(tags) and not exif.maker_note(exif.tree(block).tags))
    aligned = ["the georeferencing"] * geographic + ["the extra channels"] * bool(spare.kinds)
    scale = (
        _UNITS_AN_INCH.get(page.resolutionunit) if Base.XResolution in tags and all(page.resolution) else None
    )
    own_iptc: Directory = {Base.IPTCNAA: found[Base.IPTCNAA]} if iptc else {}
    return Metadata(
        "tiff",
        icc=icc,
        exif=block,
        xmp=packet,
        resources=held if resources.iptc(held) else resources.with_iptc(held, iptc),
        dpi=(page.resolution[0] * scale, page.resolution[1] * scale) if scale else None,
        pictures=pictures,
        extras=Native(_Extras(storage, exif.Tree(reader.order, tags, fixed), own_iptc), tuple(names)),
        attachments=Native(spare._replace(tags=aligned_tags), tuple(aligned)),
        unkept=tuple(unkept),
    )


def _accounted(reader: Reader, tags: Directory) -> tuple[list[Run], list[str]]:
    """The bytes outside any tag's value that must stay where they are, and a name for those that will go."""
    loose = reader.loose()
    fixed = exif.fixed_runs(tags, loose)
    private = [e for e in tags.values() if not isinstance(e, dict) and e.type in (LONG, LONG8)]
    pointers = np.sort(np.array([n for entry in private for n in entry.numbers(reader.order)], np.float64))
    lost, at_end = 0, False
    for start, data in loose:
        if (start, data) in fixed[:2]:
            continue
        if np.ptp(np.searchsorted(pointers, (start, start + len(data)))):
            fixed.append((start, data))
        else:
            lost, at_end = lost + len(data), start + len(data) == reader.size
    return fixed, [f"{lost:,} bytes that no tag describes"] * (at_end or lost > _MOST_LITTER)


def encode(file: BinaryIO, pixels: np.ndarray, metadata: Metadata, quality: int) -> None:
    storage, tree, own_iptc = metadata.extras.content or _Extras(Storage(), exif.tree(metadata.exif), {})
    attached = metadata.attachments.content or _Attachments({})
    kinds = (storage.extra_samples or (EXTRASAMPLE.UNASSALPHA,))[: pixels.shape[2] - 3]
    if kinds == (EXTRASAMPLE.ASSOCALPHA,):
        pixels = alpha.associated(pixels, metadata.bits)
    if attached.kinds and attached.channels is not None:
        if attached.channels.dtype != pixels.dtype:
            raise FastccError(f"its extra channels are {attached.channels.dtype}; pass pixels of that type")
        pixels = np.concatenate([pixels, attached.channels], axis=2)

    tags = {tag: entry for tag, entry in tree.tags.items() if tag not in _STORAGE}
    if not metadata.extras.content and (metadata.dpi or Base.XResolution not in tags):
        tags |= _resolution(tree.order, metadata.dpi)
    iptc = resources.iptc(metadata.resources)
    blobs = {
        Base.InterColorProfile: (UNDEFINED, metadata.icc),
        Base.XMLPacket: (BYTE, metadata.xmp),
        Base.ImageResources: (
            BYTE,
            metadata.resources != resources.with_iptc(None, iptc) and metadata.resources,
        ),
        Base.IPTCNAA: (UNDEFINED, iptc),
    }
    tags |= (
        {tag: blob(type, value) for tag, (type, value) in blobs.items() if value} | own_iptc | attached.tags
    )
    if metadata.stamp:
        # Before the other values, however long they are.
        text = metadata.stamp + b"\0"
        home = Space(tree.fixed).take(len(text))
        tags[_STAMP] = blob(ASCII, text)._replace(home=home)
        tree = tree._replace(fixed=[*tree.fixed, (home, text)])
    storage = storage._replace(bits=metadata.bits, extra_samples=kinds + attached.kinds)
    try:
        tiff_strips.write(file, pixels, storage, tree._replace(tags=tags))
    except struct.error as error:
        raise FastccError("its tags do not fit in the 4 GB that a TIFF holds") from error


def _resolution(order: str, dpi: tuple[float, float] | None) -> Directory:
    ratios = (Fraction(min(value, 400_000)).limit_denominator(10_000) for value in dpi or (1, 1))
    entries = [numbers(order, RATIONAL, ratio.numerator, ratio.denominator) for ratio in ratios]
    unit = numbers(order, SHORT, RESUNIT.INCH if dpi else RESUNIT.NONE)
    return dict(zip(_RESOLUTION, (*entries, unit), strict=True))
