"""HEIC, AVIF, gain maps and colour code points."""

import struct

import imagecodecs
import numpy as np
import pi_heif
import pytest
from PIL import Image, ImageOps, features
from PIL.ExifTags import Base

import fastcc
from fastcc.colour.spaces import SRGB_CURVE
from fastcc.io.codecs import heif_boxes
from fastcc.io.codecs.heif_boxes import Box, Container, Item, Reference
from fastcc.io.formats import GrayImageError
from tests.io.holding import add_chunk, corrected, run, tags_of, within
from tests.io.samples import photograph, save_jpeg, save_png

needs_pillows_avif = pytest.mark.skipif("avif" not in features.modules, reason="needs Pillow 11.3")
# Linear Display P3 to linear sRGB, first row.
P3_RED = (1.2249, -0.2249, 0)


def hevc_item(folder, pixels, pixel_format):
    """One frame from ffmpeg's encoder, taken out of its MP4 file."""
    source, movie = save_png(folder / "frame.png", pixels), folder / "frame.mp4"
    coding = ("-c:v", "libx265", "-preset", "ultrafast", "-crf", "4", "-x265-params", "pools=none")
    colours = ("-vf", "scale=out_range=pc", "-pix_fmt", pixel_format, "-color_range", "pc")
    run("ffmpeg", "-y", "-i", source, *coding, *colours, movie)
    data = movie.read_bytes()
    configuration = heif_boxes.boxes(data[data.rindex(b"hvcC") - 4 :])[0][0]._replace(essential=True)
    frame = next(box.body for box in heif_boxes.boxes(data)[0] if box.name == b"mdat")
    size = Box(b"ispe", struct.pack(">4xII", pixels.shape[1], pixels.shape[0]))
    return Item(b"hvc1", frame, properties=[configuration, size])


def save_heic(path, main, others=None, references=()):
    container = Container(b"heic\0\0\0\0mif1heic", 1, {1: main, **(others or {})}, list(references))
    path.write_bytes(heif_boxes.packed(container, None))
    return path


def as_libheif_shows(path):
    return np.asarray(pi_heif.open_heif(path).to_pillow())


def nclx(primaries, transfer):
    return Box(b"colr", b"nclx" + struct.pack(">HHHB", primaries, transfer, 6, 0x80))


@pytest.fixture(scope="module")
def phone(shared):
    return shared / "formats/phone"


@pytest.fixture(scope="module")
def outcomes(phone, tmp_path_factory):
    done = fastcc.balance_files(phone, tmp_path_factory.mktemp("out"), model="gray-world")
    return {outcome.source.name: outcome for outcome in done}


def test_every_phone_file_is_corrected_or_refused_as_hdr(outcomes):
    assert "PQ transfer curve" in outcomes["hdr.avif"].error
    done = [outcome for name, outcome in outcomes.items() if name != "hdr.avif"]
    assert [outcome.error for outcome in done] == [None] * 7
    assert sorted(outcome.output.suffix for outcome in done) == [".avif"] * 2 + [".jpg"] * 5
    before, after = (tags_of(*(getattr(outcome, side) for outcome in done)) for side in ("source", "output"))
    for old, new in zip(before, after, strict=True):
        wanted = within(
            old, "ExifIFD", "GPS", "Apple", "ICC_Profile", "IPTC", "XMP-crs", "XMP-xmp", "XMP-GCamera"
        )
        assert wanted
        assert {name: new.get(name) for name in wanted} == wanted
        assert new.get("ExifTool:Warning") in (None, old.get("ExifTool:Warning"))


@pytest.mark.parametrize("name", ["adobe-gain-map.jpg", "apple-gain-map.jpg"])
def test_a_jpeg_keeps_its_gain_map(outcomes, tmp_path, name):
    source, output = outcomes[name].source, outcomes[name].output
    old, new = (run("exiftool", "-b", "-MPImage2", path) for path in (source, output))
    assert new == old
    assert new.startswith(b"\xff\xd8")
    copy, lost = corrected(source, tmp_path / "a.png")
    assert lost == ["the HDR gain map"]
    assert b"hdrgm" not in copy.read_bytes()


def test_an_avif_keeps_its_gain_map(outcomes):
    source, output = outcomes["gain-map.avif"].source, outcomes["gain-map.avif"].output
    old, new = (heif_boxes.parse(path.read_bytes()) for path in (source, output))
    assert [new.items[2], new.items[3], new.groups] == [old.items[2], old.items[3], old.groups]
    assert Reference(b"dimg", 2, (1, 3)) in new.references
    assert b"tmap" in new.brands
    assert fastcc.read(output).data.shape == (300, 400, 3)
    assert fastcc.io.losses(fastcc.read(source), ".avif") == []
    assert fastcc.io.losses(fastcc.read(source), ".jpg") == ["the HDR gain map"]


def test_a_heic_becomes_an_upright_jpeg_with_its_clip(outcomes):
    source, output = outcomes["samsung-motion.heic"].source, outcomes["samsung-motion.heic"].output
    clip = run("exiftool", "-b", "-MotionPhotoVideo", source)
    assert output.read_bytes().endswith(b"\xff\xd9" + clip)
    assert run("exiftool", "-s3", "-a", "-DirectoryItemLength", output).split() == [b"0", b"%d" % len(clip)]
    with Image.open(output) as image:
        shown = np.asarray(ImageOps.exif_transpose(image))[::8, ::8, 1].astype(int)
    assert np.abs(shown - as_libheif_shows(source)[::8, ::8, 1]).mean() < 10


@pytest.mark.parametrize(
    "turns", [(b"irot\3",), (b"imir\0",), (b"irot\1", b"imir\1"), (b"imir\1", b"irot\1")]
)
def test_a_heic_turns_as_libheif_says(tmp_path, turns):
    main = hevc_item(tmp_path, photograph(), "yuv444p")
    main.properties += [Box(turn[:4], turn[4:], True) for turn in turns]
    path = save_heic(tmp_path / "a.heic", main)
    np.testing.assert_array_equal(fastcc.read(path).data, as_libheif_shows(path))


def test_a_deep_heic_with_a_profile_a_turn_and_a_depth_map(tmp_path):
    main = hevc_item(tmp_path, photograph(), "yuv444p10le")
    main.properties += [nclx(12, 13), Box(b"irot", b"\1", True)]
    depth = hevc_item(tmp_path, photograph(), "gray")
    with pytest.raises(GrayImageError):
        fastcc.read(save_heic(tmp_path / "gray.heic", depth))
    depth.properties.append(Box(b"auxC", bytes(4) + b"urn:mpeg:hevc:2015:auxid:2\0", True))
    photo = fastcc.read(save_heic(tmp_path / "a.heic", main, {2: depth}, [Reference(b"auxl", 2, (1,))]))
    assert (photo.data.dtype, photo.white, photo.encoding) == (np.uint16, 1023, "srgb")
    assert np.abs(photo.data / 1023 * 255 - np.rot90(photograph())).mean() < 2
    np.testing.assert_allclose(photo.profile.to_srgb[0], P3_RED, atol=0.005)
    assert fastcc.io.losses(photo, ".jpg") == ["the depth map", "all but 8 of its 10 bits"]
    for suffix in (".jpg", ".avif", ".png", ".tif"):
        fastcc.write(tmp_path / f"b{suffix}", photo)
        again = fastcc.read(tmp_path / f"b{suffix}")
        assert np.abs(again.data / (again.white or 65535) - photo.data / 1023).mean() < 0.01
        np.testing.assert_allclose(again.profile.to_srgb[0], P3_RED, atol=0.005)

    main.properties[-2] = nclx(9, 18)
    with pytest.raises(fastcc.FastccError, match="HLG transfer curve"):
        fastcc.read(save_heic(tmp_path / "hdr.heic", main))


@pytest.mark.parametrize("name", ["iphone.HEIC", "icc-exif-xmp.avif"])
def test_a_cut_file_is_refused(phone, tmp_path, name):
    whole = (phone / name).read_bytes()
    for length in (40, 600, len(whole) // 2, len(whole) - 5):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(fastcc.FastccError, match="it is truncated"):
            fastcc.read(tmp_path / name)


@needs_pillows_avif
@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_avif_turns_as_pillow_says(tmp_path, orientation):
    tags = Image.Exif()
    tags[Base.Orientation] = orientation
    pixels = np.dstack([photograph(), photograph(1)[..., 0]])
    Image.fromarray(pixels).save(tmp_path / "a.avif", exif=tags, quality=90, speed=10)
    photo = fastcc.read(tmp_path / "a.avif")
    fastcc.write(tmp_path / "b.avif", photo)
    for name in ("a.avif", "b.avif"):
        shown = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / name)), int)
        assert np.abs(shown - photo.data).mean() < 2


@pytest.mark.parametrize(("bits", "channels"), [(8, 3), (10, 4), (12, 3)])
def test_an_avif_keeps_its_depth_and_is_exact_at_quality_100(tmp_path, bits, channels):
    pixels = np.random.default_rng(0).integers(0, 2**bits, (9, 13, channels), "u1" if bits == 8 else "u2")
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(pixels, 100, bitspersample=bits))
    fastcc.write(tmp_path / "a.avif", fastcc.read(tmp_path / "a.avif"), quality=100)
    photo = fastcc.read(tmp_path / "a.avif")
    np.testing.assert_array_equal(photo.data, pixels, strict=True)
    assert photo.white == 2**bits - 1


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (3, 4), (4, 3)])
def test_a_tiny_avif(tmp_path, shape):
    fastcc.write(tmp_path / "a.avif", np.full((*shape, 3), (200, 100, 50), np.uint8))
    np.testing.assert_allclose(
        fastcc.read(tmp_path / "a.avif").data, np.full((*shape, 3), (200, 100, 50)), atol=2
    )


def test_writing_an_avif_adds_no_cast(tmp_path):
    fastcc.write(tmp_path / "a.avif", photograph())
    difference = fastcc.read(tmp_path / "a.avif").data - photograph().astype(int)
    np.testing.assert_allclose(difference.mean(axis=(0, 1)), 0, atol=0.25)


def test_an_avif_is_cropped_to_its_aperture(tmp_path):
    container = heif_boxes.parse(bytes(imagecodecs.avif_encode(photograph(), 100, speed=10)))
    aperture = struct.pack(">8i", 100, 1, 80, 1, -4, 1, 2, 1)
    container.items[1].properties.append(Box(b"clap", aperture, True))
    (tmp_path / "a.avif").write_bytes(heif_boxes.packed(container, None))
    np.testing.assert_array_equal(fastcc.read(tmp_path / "a.avif").data, photograph()[10:90, 10:110])


def test_a_png_is_read_by_its_code_points(tmp_path):
    path = save_png(tmp_path / "a.png", photograph())
    add_chunk(path, b"sRGB", b"\0")
    chunk = add_chunk(path, b"cICP", bytes((12, 13, 0, 1)))
    for source in (path, corrected(path, tmp_path / "b.jpg")[0], corrected(path, path)[0]):
        profile = fastcc.read(source).profile
        assert profile.curve == SRGB_CURVE
        np.testing.assert_allclose(profile.to_srgb[0], P3_RED, atol=0.005)
    assert chunk in path.read_bytes()


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ((9, 16, 0, 1), "PQ"),
        ((9, 18, 0, 1), "HLG"),
        ((1, 9, 0, 1), "transfer 9"),
        ((1, 1, 0, 0), "narrow range"),
    ],
)
def test_other_code_points_are_refused_by_name(tmp_path, points, cause):
    add_chunk(save_png(tmp_path / "a.png", photograph()), b"cICP", bytes(points))
    with pytest.raises(fastcc.FastccError, match=cause):
        fastcc.read(tmp_path / "a.png")


def test_an_hdr_profile_is_refused_by_name(tmp_path):
    icc = bytes(16) + b"RGB ".ljust(112, b"\0") + struct.pack(">I4sII", 1, b"cicp", 144, 12)
    path = save_jpeg(tmp_path / "a.jpg", icc_profile=icc + b"cicp" + bytes((0, 0, 0, 0, 9, 16, 0, 1)))
    with pytest.raises(fastcc.FastccError, match="PQ"):
        fastcc.read(path)
