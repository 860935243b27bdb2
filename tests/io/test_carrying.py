"""What a file holds beside its pixels is carried over, or named, and then its own file is not replaced."""

import dataclasses
import io
import shutil
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import IFD, Base

import fastcc
from fastcc.io import directories, exif, xmp
from fastcc.io.metadata import STAMP_PREFIX, STAMP_REACH
from tests.io.holding import (
    CLIP,
    LIGHT,
    add_chunk,
    add_segment,
    append,
    corrected,
    packet,
    run,
    tags_of,
    within,
)
from tests.io.samples import photograph, save_dng, save_jpeg, save_png
from tests.scenes import scene

OTHERS = (".png", ".tif", ".avif")
MOTION = packet(
    'xmlns:GCamera="http://ns.google.com/photos/1.0/camera/" GCamera:MicroVideo="1" '
    f'GCamera:MicroVideoOffset="{len(CLIP)}" GCamera:SpecialTypeID="two&#xA;lines"'
)
GEOTIFF = [
    (33550, "d", 3, (0.5, 0.5, 0)),
    (33922, "d", 6, (0, 0, 0, 4e5, 5e6, 0)),
    (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)),
    (42113, "s", 0, "0"),
]


def frames(count=2):
    return [Image.fromarray(photograph(seed)) for seed in range(count)]


def save_frames(path, **options):
    first, *rest = frames()
    first.save(path, save_all=True, append_images=rest, **options)


def save_stereo(path):
    save_frames(path, format="MPO")
    data = bytearray(path.read_bytes())
    # Past a header and a directory of three tags.
    first = data.index(b"MPF\0") + 54
    for place in (first, first + 16):
        struct.pack_into("<I", data, place, 0x020002)
    path.write_bytes(data)


def save_pyramid(path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(photograph(), subifds=1)
        tiff.write(photograph()[::2, ::2], subfiletype=1)


STACK = np.stack([photograph(seed) for seed in range(3)])
UNCARRIED = {
    "animated.png": (save_frames, "first of its 2 pictures"),
    "still-apart.png": (lambda path: save_frames(path, default_image=True), "first of its 2 pictures"),
    "animated.avif": (
        lambda path: path.write_bytes(imagecodecs.avif_encode(STACK, 50, speed=10)),
        "animation",
    ),
    "pages.tif": (save_frames, "first of its 2 pictures"),
    "imagej.tif": (lambda path: tifffile.imwrite(path, STACK, imagej=True, truncate=True), "its 3 pictures"),
    "one-directory.tif": (
        lambda path: tifffile.imwrite(path, STACK, photometric="rgb", truncate=True),
        "no tag",
    ),
    "trailer.tif": (lambda path: (tifffile.imwrite(path, STACK[0]), append(path, CLIP)), "no tag describes"),
    "pyramid.tif": (save_pyramid, "reduced copies"),
    "layers.tif": (
        lambda path: tifffile.imwrite(
            path, STACK[0], extratags=[(37724, 7, 40, b"Adobe Photoshop".ljust(40))]
        ),
        "Photoshop layers",
    ),
    "dng.tif": (lambda path: save_dng(path, scene(96, 128)), "sensor data"),
    "png.jpg": (lambda path: save_png(path, photograph()), "true format, PNG"),
    "stereo.jpg": (save_stereo, "2 views"),
    "private.png": (
        lambda path: add_chunk(save_png(path, STACK[0]), b"prVT", b"of the pixels"),
        "prVT chunk",
    ),
}


@pytest.mark.parametrize("name", UNCARRIED)
def test_a_file_that_cannot_be_carried_whole_is_not_replaced(tmp_path, name):
    (save, cause), path = UNCARRIED[name], tmp_path / name
    save(path)
    before = path.read_bytes()
    photo = fastcc.read(path)
    assert cause in ", ".join(fastcc.io.losses(photo, path.suffix))
    with pytest.raises(fastcc.FastccError, match=cause):
        fastcc.write(path, photo.balanced(LIGHT))
    (outcome,) = fastcc.balance_files(path, tmp_path, overwrite=True, model="gray-world")
    assert cause in outcome.error
    assert path.read_bytes() == before
    copy, _ = corrected(path, tmp_path / f"copy{path.suffix}")
    assert fastcc.read(copy).metadata.pictures == 1


@pytest.mark.parametrize("suffix", [".jpg", *OTHERS])
def test_a_folder_keeps_appended_data_in_place_and_knows_its_work(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    fastcc.write(path, photograph())
    append(path, tail := b"" if suffix == ".tif" else CLIP)
    runs = [fastcc.balance_files(path, tmp_path, overwrite=True, model="gray-world")[0] for _ in range(2)]
    assert [(outcome.error, outcome.skipped) for outcome in runs] == [(None, False), (None, True)]
    assert path.read_bytes().endswith(tail)


@pytest.mark.parametrize("suffix", [".jpg", *OTHERS])
def test_long_metadata_does_not_bury_the_stamp(tmp_path, suffix):
    photo = fastcc.read(save_jpeg(tmp_path / "a.jpg"))
    long = packet(content=f"<xmp:Label>{'x' * 100_000}</xmp:Label>")
    photo.metadata = dataclasses.replace(photo.metadata, xmp=long, stamp=STAMP_PREFIX + b"test")
    fastcc.write(tmp_path / f"b{suffix}", photo)
    assert photo.metadata.stamp in (tmp_path / f"b{suffix}").read_bytes()[:STAMP_REACH]
    assert b"x" * 100_000 in fastcc.read(tmp_path / f"b{suffix}").metadata.xmp


def test_an_animated_webp_is_counted(tmp_path):
    save_frames(tmp_path / "a.webp")
    assert fastcc.io.losses(fastcc.read(tmp_path / "a.webp"), ".png") == [
        "all but the first of its 2 pictures"
    ]


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_keeps_its_clip_and_segments_of_any_kind(tmp_path, progressive):
    path = save_jpeg(tmp_path / "a.jpg", xmp=MOTION, comment="A comment", progressive=progressive)
    private = b"Private\0\xff\xd9 with an end marker"
    add_segment(path, 0xE7, private)
    append(path, CLIP)
    assert corrected(path, path)[1] == []
    data = path.read_bytes()
    assert data.endswith(b"\xff\xd9" + CLIP)
    assert [data.count(part) for part in (private, MOTION, b"A comment", CLIP)] == [1] * 4


@pytest.mark.parametrize("suffix", [*OTHERS, ".jpg"])
def test_a_clip_that_stays_behind_leaves_no_pointer(tmp_path, suffix):
    path = save_jpeg(tmp_path / "a.jpg", xmp=MOTION)
    append(path, CLIP)
    photo = fastcc.read(path)
    # A JPEG loses it only by a crop.
    photo = photo.holding(photo.data[:50]) if suffix == ".jpg" else photo
    assert fastcc.io.losses(photo, suffix) == ["the motion clip"]
    fastcc.write(tmp_path / f"b{suffix}", photo)
    assert CLIP not in (tmp_path / f"b{suffix}").read_bytes()
    (tags,) = tags_of(tmp_path / f"b{suffix}")
    assert within(tags, "XMP-") == {"XMP-xmp:Rating": 4, "XMP-GCamera:SpecialTypeID": "two\nlines"}


def test_the_pictures_after_the_first_stay_indexed(tmp_path):
    save_frames(tmp_path / "a.jpg", format="MPO")
    copy, lost = corrected(tmp_path / "a.jpg", tmp_path / "b.jpg")
    with Image.open(tmp_path / "a.jpg") as old, Image.open(copy) as new:
        old.seek(1), new.seek(1)
        np.testing.assert_array_equal(old, new)
        assert sum(entry["Size"] for entry in new.mpinfo[0xB002]) == copy.stat().st_size
    assert lost == []


def test_a_camera_jpeg_is_whole_after_a_tour_of_the_formats(shared, tmp_path):
    source = shutil.copy(shared / "formats/jpeg/_MG_9382.JPG", tmp_path / "0.jpg")
    added = (
        "-EXIF:Rating=5",
        "-XPKeywords=fox",
        "-IPTC:Keywords=red",
        "-IPTC:Keywords=fox",
        "-XMP:Subject=fox",
    )
    run("exiftool", *added, f"-XMP:Description={'long ' * 20_000}", "-GPSLatitude=51.5", source)
    tour = [source]
    for name in ("1.tif", "2.tif", "3.png", "4.png", "5.jpg", "6.tif", "7.jpg", "8.avif"):
        photo = fastcc.read(tour[-1])
        assert fastcc.io.losses(photo, name[1:]) == ["the IPTC and Photoshop records"] * (name == "8.avif")
        fastcc.write(tmp_path / name, photo.holding(photo.data[:64, :64]))
        tour.append(tmp_path / name)
    first, *later = tags_of(*tour)
    wanted = within(first, "Canon", "ExifIFD", "Interop", "GPS", "IPTC:", "XMP-dc", "IFD0:Rating", "IFD0:XP")
    assert len(within(wanted, "Canon")) > 50
    for tags in later:
        missing = {name.split(":")[0] for name, value in wanted.items() if tags.get(name) != value}
        assert missing == ({"IPTC"} if tags["SourceFile"].endswith("avif") else set()), tags["SourceFile"]
        assert "ExifTool:Warning" not in tags


@pytest.mark.parametrize(("start", "movable"), [(b"Nikon\0\2", True), (b"Unknown", False)])
def test_a_maker_note_deep_in_a_tiff(tmp_path, start, movable):
    note = directories.Entry(directories.UNDEFINED, 40, start.ljust(40, b"x"), 100_000)
    block = directories.header("<", 8) + directories.packed({IFD.Exif: {Base.MakerNote: note}}, "<", 8)
    photo = fastcc.io.Photo(photograph(height=300, width=400))
    photo.metadata = fastcc.io.metadata.Metadata(exif=block.ljust(100_000, b"\0") + note.value)
    fastcc.write(tmp_path / "a.tif", photo)
    copy, lost = corrected(tmp_path / "a.tif", tmp_path / "b.tif")
    assert (copy.read_bytes()[100_000:100_040], lost) == (note.value, [])
    np.testing.assert_array_equal(Image.open(tmp_path / "a.tif"), photo.data)
    copy, lost = corrected(copy, tmp_path / "c.jpg")
    assert (note.value in copy.read_bytes(), lost) == ((True, []) if movable else (False, ["the maker note"]))


def test_a_raw_files_date_and_xmp(shared, tmp_path):
    source = shutil.copy(shared / "formats/raw/canon_eos_6d.dng", tmp_path / "a.dng")
    run(
        "exiftool",
        "-XMP:Rating=3",
        "-XMP:Orientation#=6",
        "-XMP-crs:Exposure2012=1",
        "-IPTC:Keywords=fox",
        source,
    )
    canon = shared / "formats/raw/CRW_0113.CRW"
    photo = fastcc.read(canon)
    fastcc.write(tmp_path / "c.jpg", photograph(), like=photo)
    copy, lost = corrected(source, tmp_path / "b.tif")
    dng, developed, crw, jpeg = tags_of(source, copy, canon, tmp_path / "c.jpg")
    assert lost == []
    assert (developed["XMP-xmp:Rating"], developed["IPTC:Keywords"]) == (3, "fox")
    assert (developed["XMP-tiff:Orientation"], developed["XMP-crs:AlreadyApplied"]) == (1, True)
    assert developed["ExifIFD:DateTimeOriginal"] == dng["ExifIFD:DateTimeOriginal"]
    assert jpeg["ExifIFD:DateTimeOriginal"] == crw["CanonRaw:DateTimeOriginal"]


@pytest.mark.parametrize(
    "options",
    [
        {"extratags": GEOTIFF, "software": "Survey 2", "tile": (32, 32), "compression": "lzw"},
        {"extratags": [*GEOTIFF, (50999, "2i", 2, (1, 2, -3, 4))], "byteorder": ">", "bigtiff": True},
        {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um", "Info": "A slide"}},
        {"ome": True, "resolution": (40, 20), "resolutionunit": "centimeter"},
    ],
    ids=["geo", "big", "imagej", "ome"],
)
def test_a_tiff_keeps_every_tag(tmp_path, options):
    def described(path):
        with tifffile.TiffFile(path) as tiff:
            assert tiff.series[0].shape == (96, 128, 3)
            return {tag.code: repr(tag.value) for tag in tiff.pages.first.tags if tag.code not in storage}

    path, storage = tmp_path / "a.tif", (254, 259, 273, 278, 279, 317, 322, 323, 324, 325)
    tifffile.imwrite(path, photograph(), photometric="rgb", **options)
    before = described(path)
    assert ("the georeferencing" in fastcc.io.losses(fastcc.read(path), ".jpg")) == ("extratags" in options)
    for _ in range(2):
        assert corrected(path, path)[1] == []
        assert described(path) == before


def test_a_private_tag_keeps_the_data_that_it_points_at(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, photograph(), extratags=[(50999, "I", 1, 50_000)])
    path.write_bytes(path.read_bytes().ljust(50_000, b"\0") + CLIP)
    assert corrected(path, path)[1] == []
    assert path.read_bytes()[50_000:].startswith(CLIP)


def test_a_crop_does_not_keep_the_georeferencing(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", photograph(), extratags=GEOTIFF)
    photo = fastcc.read(tmp_path / "a.tif")
    with pytest.raises(fastcc.FastccError, match="would lose the georeferencing"):
        fastcc.write(tmp_path / "a.tif", photo.data[10:], like=photo)
    fastcc.write(tmp_path / "b.tif", photo.data[10:], like=photo)
    with tifffile.TiffFile(tmp_path / "b.tif") as tiff:
        assert not tiff.is_geotiff


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_associated_alpha(tmp_path, dtype):
    full = 1 if dtype == "f4" else np.iinfo(dtype).max
    opacity = np.linspace(0.5, 1, 128)[:, None] * np.ones((96, 1, 1))
    stored = (np.dstack([photograph() / 255 * opacity, opacity]) * full + 0.5 * (full > 1)).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    photo = fastcc.read(tmp_path / "a.tif")
    np.testing.assert_allclose(photo.data[..., :3] / full * 255, photograph(), atol=2)
    fastcc.write(tmp_path / "b.tif", photo)
    with tifffile.TiffFile(tmp_path / "b.tif") as tiff:
        assert tiff.pages.first.extrasamples == (1,)
        np.testing.assert_allclose(tiff.asarray(), stored, atol=1e-6)


@pytest.mark.parametrize("kinds", [[0], [0, 0], [2, 0]])
def test_extra_channels_are_not_alpha(tmp_path, kinds):
    stored = np.dstack([photograph(), photograph(1)[..., : len(kinds)]])
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=kinds)
    png, lost = corrected(tmp_path / "a.tif", tmp_path / "b.png")
    assert (Image.open(png).mode, lost) == ("RGBA" if kinds[0] else "RGB", ["the extra channels"])
    copy, lost = corrected(tmp_path / "a.tif", tmp_path / "b.tif")
    with tifffile.TiffFile(copy) as tiff:
        assert (list(tiff.pages.first.extrasamples), lost) == (kinds, [])
        np.testing.assert_array_equal(tiff.asarray()[..., 3:], stored[..., 3:])


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f2", "f4", "f8"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("planar", [False, True])
def test_compressed_strips_in_either_byte_order(tmp_path, dtype, order, planar):
    pixels = (np.random.default_rng(0).random((301, 333, 3)) * 255).astype(dtype)
    stored = np.moveaxis(pixels, 2, 0) if planar else pixels
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", byteorder=order, compression="packbits")
    fastcc.write(tmp_path / "b.tif", fastcc.read(tmp_path / "a.tif"))
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "b.tif"), stored)
    if not planar:
        np.testing.assert_array_equal(imagecodecs.tiff_decode((tmp_path / "b.tif").read_bytes()), pixels)


def test_a_png_keeps_chunks_of_any_kind_on_their_side_of_the_pixels(tmp_path):
    path = save_png(tmp_path / "a.png", photograph())
    early = [add_chunk(path, b"prVt", b"private"), add_chunk(path, b"pHYs", struct.pack(">IIB", 2, 1, 0))]
    late = add_chunk(path, b"tEXt", b"Title\0Fox", -12)
    append(path, CLIP)
    assert fastcc.io.losses(fastcc.read(path), ".jpg") == [
        "the prVt chunk",
        "the text",
        "1,048 bytes of appended data",
    ]
    assert corrected(path, path)[1] == []
    data = path.read_bytes()
    assert max(map(data.index, early)) < data.index(b"IDAT") < data.index(late)
    assert data.endswith(CLIP)


entries = st.builds(directories.blob, st.sampled_from([1, 2, 7]), st.binary(max_size=30))
trees = st.recursive(
    st.dictionaries(st.integers(1, 300), entries, max_size=5),
    lambda below: st.dictionaries(st.integers(400, 900), entries | below, max_size=4),
    max_leaves=4,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(trees, st.sampled_from("<>"), st.integers(8, 500))
def test_any_directory_survives_packing_around_a_maker_note(tags, order, home):
    tags = tags | {IFD.Exif: {Base.MakerNote: directories.Entry(7, 9, b"a note at", home)}}
    block = exif.as_block(order, tags)
    assert directories.Reader(io.BytesIO(block)).directory() == tags
    turned = exif.with_orientation(block, 6)
    assert (exif.summarise(turned).orientation, turned[home : home + 9]) == (6, b"a note at")


@pytest.mark.parametrize("damaged", [b"<x:xmpmeta MicroVideo", b'<!DOCTYPE x [<!ENTITY a "b">]>' + MOTION])
def test_xmp_that_cannot_be_parsed_is_left_as_it_is(damaged):
    assert xmp.detached(damaged) == damaged


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".jpg", *OTHERS])
def test_damaged_metadata_gives_a_picture_or_a_clear_error(tmp_path, suffix):
    tags = Image.Exif()
    tags.update(
        {Base.Make: "Maker", IFD.Exif: {Base.MakerNote: b"a maker's note", Base.ISOSpeedRatings: 100}}
    )
    save_jpeg(tmp_path / "a.jpg", photograph(height=16, width=16), exif=tags, xmp=MOTION, dpi=(72, 72))
    path, _ = corrected(tmp_path / "a.jpg", tmp_path / f"b{suffix}")
    whole, random, written = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0), 0
    for turn in range(150):
        damaged = whole.copy()
        damaged[random.integers(0, 500, 2)] = random.choice([0, 1, 5, 13, 200, 255], 2)
        path.write_bytes(damaged)
        try:
            photo = fastcc.read(path)
            if photo.height * photo.width <= 256:
                fastcc.write(tmp_path / f"c{('.jpg', *OTHERS)[turn % 4]}", photo)
                written += 1
        except fastcc.FastccError:
            continue
    assert written > 5
