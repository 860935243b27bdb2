"""What HEIC and AVIF files hold beside their main picture's pixels."""

import dataclasses
import struct

import numpy as np

from ...errors import FastccError
from .. import exif, profiles, xmp
from ..formats import check_size
from ..metadata import CLIP, GAIN_MAP, NOTHING, Metadata, Native, appended, upright
from .heif_boxes import Box, Container, Item, Reference

XMP_TYPE = b"application/rdf+xml\0"
_ALPHA_TYPES = (b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1")
_AUXILIARY_NAMES = {b"gainmap": GAIN_MAP, b"depth": "the depth map", b"auxid:2": "the depth map"}
# For each EXIF orientation: quarter turns anticlockwise, then the array axis to reverse.
_TURNS = {1: (0, None), 2: (0, 1), 3: (2, None), 4: (0, 0), 5: (1, 0), 6: (3, None), 7: (3, 0), 8: (1, None)}
_BOX_NAMES = {b"mpvd": CLIP, b"sefd": "Samsung's shooting data"}


def check_main_size(container: Container) -> None:
    size = container.items[container.primary].get(b"ispe")
    if size is None:
        raise FastccError("it is damaged: its picture has no size")
    check_size(*struct.unpack_from(">4xII", size))


def code_points(container: Container) -> tuple[int, int] | None:
    """The primaries and the transfer curve, if the file gives them by number."""
    body = _colour(container, (b"nclx",))
    return struct.unpack_from(">4xHH", body) if body else None


def orientation(item: Item) -> int:
    probe = turned = np.arange(6).reshape(2, 3)
    for name, body, _ in item.properties:
        if name == b"irot":
            turned = np.rot90(turned, body[0] & 3)
        elif name == b"imir":
            turned = np.flip(turned, body[0] & 1)
    return next(number for number in _TURNS if np.array_equal(upright(probe, number), turned))


def turn_boxes(orientation: int) -> list[Box]:
    turns, axis = _TURNS.get(orientation, _TURNS[1])
    wanted = {b"irot": turns or None, b"imir": axis}
    return [Box(name, bytes([value]), True) for name, value in wanted.items() if value is not None]


def metadata(container: Container, format: str) -> Metadata:
    """The container's turns overrule EXIF's and XMP's, so those are set to agree with it.

    The attachments are a container of all other items, in which the main picture is left empty.
    """
    main, items = container.primary, container.items
    turn = orientation(items[main])
    points, icc = code_points(container), _colour(container, (b"prof", b"rICC"))
    profiles.check_not_hdr(points and points[1])
    described = container.pointing_at(main, b"cdsc")
    exif_items = [n for n in described if items[n].kind == b"Exif"][:1]
    xmp_items = [n for n in described if items[n].kind == b"mime" and _is_plain_xmp(items[n])][:1]
    alphas = [
        n for n in container.pointing_at(main, b"auxl") if _auxiliary(items[n]).startswith(_ALPHA_TYPES)
    ]
    read = container.with_parts(
        [main, *alphas, *container.pointing_at(main, b"thmb"), *exif_items, *xmp_items]
    )

    others = {number: item for number, item in items.items() if number not in read}
    present = {main, *others}
    references = [r for r in container.references if r.source in others and present >= set(r.targets)]
    names, pictures = _names(others, container.references)
    boxes = [box for box in container.others if box.name != b"moov"]
    names += [_BOX_NAMES.get(box.name, f"the {ascii(box.name)[2:-1]} box") for box in boxes]
    rest = dataclasses.replace(
        container,
        items={main: dataclasses.replace(items[main], data=b""), **others},
        references=references,
        others=boxes,
    )
    bare_clip = container.rest if container.rest[4:8] == b"ftyp" else None
    clip = next((box.body for box in boxes if box.name == b"mpvd"), bare_clip)
    attachments = Native(rest, (*names, *([CLIP] if bare_clip else appended(container.rest))))
    unkept = ("the animation",) * (len(boxes) < len(container.others))
    # A crop is applied on reading, after which nothing else lines up.
    if pictures > 1 or unkept or items[main].get(b"clap") or max(items) >= 2**16:
        attachments, unkept = NOTHING, (*unkept, *attachments.names)
    return Metadata(
        format,
        icc=icc[4:] if icc else points and profiles.from_code_points(*points),
        exif=exif.with_orientation(next((_exif_block(items[n]) for n in exif_items), None), turn),
        xmp=xmp.with_orientation(next((items[n].data for n in xmp_items), None), turn),
        pictures=pictures,
        attachments=attachments,
        clip=clip if attachments.content else None,
        unkept=unkept,
    )


def _colour(container: Container, kinds: tuple[bytes, ...]) -> bytes | None:
    """A grid may leave its colours to its tiles."""
    numbers = (container.primary, *sorted(container.with_parts([container.primary])))
    return next(filter(None, (container.items[number].get(b"colr", kinds) for number in numbers)), None)


def _is_plain_xmp(item: Item) -> bool:
    """After the type may come the name of a compression."""
    return item.labels.rstrip(b"\0").endswith(XMP_TYPE[:-1])


def _auxiliary(item: Item) -> bytes:
    return (item.get(b"auxC") or b"")[4:]


def _exif_block(item: Item) -> bytes:
    return item.data[4 + int.from_bytes(item.data[:4], "big") :].removeprefix(exif.HEADER)


def _names(others: dict[int, Item], references: list[Reference]) -> tuple[list[str], int]:
    """What to call the other items, and the number of pictures in their own right."""
    parts = {number for r in references if r.kind == b"dimg" for number in r.targets}
    parts |= {r.source for r in references if r.kind != b"dimg" and others.keys() >= set(r.targets)}
    names, pictures = [], 1
    for item in (item for number, item in others.items() if number not in parts):
        if item.kind == b"tmap":
            names.append(GAIN_MAP)
        elif kind := _auxiliary(item):
            known = (name for sign, name in _AUXILIARY_NAMES.items() if sign in kind)
            names.append(next(known, "the auxiliary pictures"))
        elif item.get(b"ispe") and not item.hidden:
            pictures += 1
        else:
            names.append(f"the {ascii(item.kind)[2:-1].strip()} item")
    return names, pictures
