import multiprocessing
import os
import struct
import subprocess
import sys
import threading
import time
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from PIL.ExifTags import GPS, IFD, Base

import fastcc
from fastcc.colour.spaces import SRGB_CURVE, angular_error
from fastcc.io import profiles
from fastcc.io.codecs.pillow_limit import own_pixel_limit
from fastcc.io.metadata import Metadata
from tests.io.samples import photograph, save_jpeg, save_png

P3 = (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)


def described(orientation=6):
    tags = Image.Exif()
    tags.update({Base.Orientation: orientation, Base.Make: "Maker", Base.Model: "One"})
    tags[IFD.Exif] = {Base.ISOSpeedRatings: 400, Base.FNumber: 2.8, Base.ExposureTime: 0.004}
    tags[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N"}
    return tags


def displayed(path):
    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("pixel", [(1000, 2000, 3000), (1000, 2000, 3000, 4000)])
def test_sixteen_bits_are_exact(tmp_path, suffix, pixel):
    pixels = np.full((5, 7, len(pixel)), pixel, np.uint16)
    (save_png if suffix == ".png" else tifffile.imwrite)(tmp_path / f"in{suffix}", pixels)
    photo = fastcc.read(tmp_path / f"in{suffix}")
    fastcc.write(tmp_path / f"out{suffix}", photo)
    assert photo.encoding is None
    for result in (photo.data, imagecodecs.imread(tmp_path / f"out{suffix}")):
        np.testing.assert_array_equal(result, pixels, strict=True)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">u2", "i2", "u4"])
def test_tiff_holds_any_type(tmp_path, dtype):
    pixels = (np.random.default_rng(0).random((3, 4, 3)) * 900).astype(dtype)
    fastcc.write(tmp_path / "a.tif", fastcc.Frame(pixels, "bgr"))
    np.testing.assert_array_equal(fastcc.read(tmp_path / "a.tif").data, pixels[..., ::-1])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_exif_and_profile_are_kept(tmp_path, orientation, suffix):
    icc = profiles.from_gamma(2.2, P3)
    source = save_jpeg(
        tmp_path / "in.jpg", exif=described(orientation), icc_profile=icc, dpi=(300, 300), xmp=b"<x/>"
    )
    photo = fastcc.read(source)
    np.testing.assert_allclose(photo.data, displayed(source), atol=2)
    assert photo.shot == pytest.approx(("Maker One", 0.004, 2.8, 400))

    target = tmp_path / f"out{suffix}"
    corrected = fastcc.balance(photo)
    np.testing.assert_array_equal(photo.balanced().data, corrected)
    fastcc.write(target, corrected, like=photo)
    again = fastcc.read(target)
    assert np.abs(again.data.astype(int) - corrected).mean() < 2
    assert (again.shot, again.metadata.xmp) == (photo.shot, b"<x/>")
    with Image.open(target) as image:
        tags = image.getexif()
        assert tags.get(Base.Orientation, 1) == orientation
        assert tags.get_ifd(IFD.Exif)[Base.ISOSpeedRatings] == 400
        assert tags.get_ifd(IFD.GPSInfo)[GPS.GPSLatitudeRef] == "N"
        assert image.info["icc_profile"] == icc
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_map_turns_with_the_stored_pixels(tmp_path, orientation):
    photo = fastcc.read(save_jpeg(tmp_path / "in.jpg", exif=described(orientation)))
    uv = np.random.default_rng(0).normal(0, 0.2, (2, 3, 5)).astype(np.float32)
    field = fastcc.Field(uv, fastcc.estimate(photo), photo.height, photo.width)
    np.testing.assert_allclose(photo.balanced(field).data, fastcc.balance(photo, field), atol=1)


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (200, 300)])
def test_the_least_compressible_jpeg_is_written_whole(tmp_path, shape):
    noise = np.random.default_rng(0).choice(np.array([0, 255], np.uint8), (*shape, 3))
    like = fastcc.read(save_jpeg(tmp_path / "in.jpg", subsampling=0))
    fastcc.write(tmp_path / "out.jpg", noise, like, quality=100)
    assert (tmp_path / "out.jpg").read_bytes().endswith(b"\xff\xd9")
    np.testing.assert_allclose(fastcc.read(tmp_path / "out.jpg").data, noise, atol=5)


def test_a_profile_of_several_segments_is_kept(tmp_path):
    icc = profiles.standard("adobergb") + bytes(150_000)
    fastcc.write(tmp_path / "out.jpg", fastcc.read(save_jpeg(tmp_path / "in.jpg", icc_profile=icc)))
    assert fastcc.read(tmp_path / "out.jpg").metadata.icc == icc


@pytest.mark.parametrize(
    "icc", [profiles.from_gamma(2.2, P3), profiles.standard("adobergb")], ids=["p3", "adobe"]
)
def test_wide_gamut_is_interpreted_by_its_profile(tmp_path, icc):
    srgb = photograph()
    wide = imagecodecs.cms_transform(
        srgb, profiles.standard("srgb"), icc, colorspace="rgb", outcolorspace="rgb"
    )
    Image.fromarray(wide).save(tmp_path / "wide.png", icc_profile=icc)
    photo = fastcc.read(tmp_path / "wide.png")
    light, ignored = fastcc.estimate(srgb, "gray-world"), fastcc.estimate(wide, "gray-world")
    assert angular_error(fastcc.estimate(photo, "gray-world").illuminant, light.illuminant) < 0.2
    assert angular_error(ignored.illuminant, light.illuminant) > 1
    corrected = profiles.convert_to_srgb(photo.balanced(light).data, icc)
    assert np.abs(corrected.astype(int) - fastcc.balance(srgb, light)).mean() < 2


def test_a_profile_that_no_curve_fits_is_converted(tmp_path):
    table = (65535 * (0.5 - 0.5 * np.cos(np.linspace(0, np.pi, 256)))).astype(np.uint16)
    white, *primaries = ((x, y, 1.0) for x, y in np.reshape(profiles.SRGB_CHROMATICITIES, (4, 2)))
    icc = imagecodecs.cms_profile(
        "rgb", whitepoint=white, primaries=np.ravel(primaries), transferfunction=table
    )
    pixels = photograph()
    Image.fromarray(pixels).save(tmp_path / "a.png", icc_profile=icc)
    photo = fastcc.read(tmp_path / "a.png")
    np.testing.assert_allclose(photo.data, 255 * SRGB_CURVE.encode(table[pixels] / 65535), atol=2)
    assert (photo.encoding, photo.profile) == ("srgb", None)


def test_a_camera_marks_adobe_rgb_in_exif(shared):
    assert fastcc.read(shared / "formats/jpeg/_MG_9382.JPG").profile.to_srgb[0, 0] == pytest.approx(
        1.398, abs=0.01
    )


def test_maker_notes_stay_in_place_and_the_old_thumbnail_goes(shared, tmp_path):
    source = shared / "formats/jpeg/_MG_9382.JPG"
    fastcc.write(tmp_path / "a.jpg", fastcc.read(source))
    with Image.open(source) as old, Image.open(tmp_path / "a.jpg") as new:
        thumbnail = len(b"Exif\0\0") + old.getexif().get_ifd(IFD.IFD1)[Base.JpegIFOffset]
        before, after = old.info["exif"], new.info["exif"]
        assert sum(a != b for a, b in zip(before[:thumbnail], after[:thumbnail], strict=True)) <= 4
        assert before[thumbnail + 100 : thumbnail + 200] not in after
        assert not new.getexif().get_ifd(IFD.IFD1)
        assert old.layer == new.layer


def test_every_sample_file_round_trips_or_names_its_kind(shared, tmp_path):
    paths = [path for kind in ("png", "tiff") for path in (shared / "formats" / kind).iterdir()]
    for path in paths:
        if path.name[4:6] in ("0g", "4a") or "cmyk" in path.name:
            with pytest.raises(fastcc.FastccError, match=r"it is a (gray|CMYK) image"):
                fastcc.read(path)
            continue
        photo = fastcc.read(path)
        if photo.data.dtype == np.uint8:
            np.testing.assert_allclose(photo.data, Image.open(path).convert(photo.layout.upper()), atol=1)
        fastcc.write(tmp_path / path.name, photo)
        again = fastcc.read(tmp_path / path.name)
        np.testing.assert_array_equal(again.data, photo.data, path.name, strict=True)
        assert (again.encoding, again.white) == (photo.encoding, photo.white)
    assert len(paths) > 50


@pytest.mark.parametrize("suffix", [".bmp", ".webp"])
def test_plain_formats(tmp_path, suffix):
    Image.fromarray(photograph()).save(tmp_path / f"a{suffix}", lossless=True)
    np.testing.assert_array_equal(fastcc.read(tmp_path / f"a{suffix}").data, photograph())


def test_fewer_bits_are_scaled_and_linear_values_get_a_curve(tmp_path):
    pixels = np.full((8, 8, 3), 1024, np.uint16)
    twelve_bits = fastcc.io.Photo(pixels, white=4095)
    twelve_bits.metadata = Metadata(bits=12)
    fastcc.write(tmp_path / "12.tif", twelve_bits)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "12.tif"), pixels)
    for name, encoding, expected in [("a.png", None, 16388), ("a.jpg", None, 64), ("b.jpg", "linear", 137)]:
        fastcc.write(tmp_path / name, fastcc.read(tmp_path / "12.tif", encoding=encoding))
        assert (fastcc.read(tmp_path / name).data == expected).all()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_truncated_files_are_refused(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    fastcc.write(path, photograph())
    whole = path.read_bytes()
    for length in (0, 5, 30, len(whole) // 2, len(whole) - 20):
        path.write_bytes(whole[:length])
        with pytest.raises(fastcc.FastccError, match=rf"a\{suffix}: it is (empty|truncated|damaged|not a)"):
            fastcc.read(path)


def test_damaged_exif_does_not_cost_the_picture(tmp_path):
    photo = fastcc.read(save_jpeg(tmp_path / "a.jpg", exif=b"Exif\0\0not EXIF at all"))
    for suffix in (".jpg", ".tif"):
        fastcc.write(tmp_path / f"b{suffix}", photo)
        assert fastcc.read(tmp_path / f"b{suffix}").data.shape == (96, 128, 3)


@pytest.mark.parametrize(("mode", "cause"), [("L", "gray"), ("CMYK", "CMYK")])
def test_other_jpeg_colours_are_named(tmp_path, mode, cause):
    Image.new(mode, (8, 8)).save(tmp_path / "a.jpg")
    with pytest.raises(fastcc.FastccError, match=cause):
        fastcc.read(tmp_path / "a.jpg")


def test_huge_pictures_are_refused_from_the_header(tmp_path):
    png = bytearray(save_png(tmp_path / "a.png", photograph()).read_bytes())
    png[16:24] = struct.pack(">II", 20000, 20000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    jpeg = save_jpeg(tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(
        jpeg.replace(struct.pack(">HH", 96, 128), struct.pack(">HH", 20000, 20000), 1)
    )
    fastcc.write(tmp_path / "a.tif", photograph())
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages.first.tags[tag].overwrite(20000)
    for path in tmp_path.iterdir():
        with pytest.raises(fastcc.FastccError, match="20000×20000, above the limit of 250"):
            fastcc.read(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.jpg", "a.bmp", "a.webp"])
def test_pillows_lower_limit_is_neither_applied_nor_changed(tmp_path, monkeypatch, name):
    Image.fromarray(photograph()).save(tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert fastcc.read(tmp_path / name).data.shape == photograph().shape
    assert Image.MAX_IMAGE_PIXELS == 100


def test_the_largest_possible_jpeg_names_the_limit(tmp_path):
    jpeg = save_jpeg(tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(jpeg.replace(struct.pack(">HH", 96, 128), b"\xff" * 4, 1))
    with pytest.raises(fastcc.FastccError, match="above the limit of 250"):
        fastcc.read(tmp_path / "a.jpg")


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("a.jpg", np.ones((4, 4, 4), np.uint8), "alpha"),
        ("a.png", np.ones((4, 4, 3), np.float32), "write a TIFF"),
        ("a.gif", np.ones((4, 4, 3), np.uint8), "end its name"),
    ],
)
def test_a_refused_write_leaves_the_old_file(tmp_path, name, pixels, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(fastcc.FastccError, match=cause):
        fastcc.write(tmp_path / name, pixels)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_replacing_keeps_permissions_and_links(tmp_path):
    private = save_jpeg(tmp_path / "a.jpg")
    private.chmod(0o600)
    (tmp_path / "link.jpg").symlink_to(private)
    fastcc.write(tmp_path / "link.jpg", photograph(height=8))
    assert (private.stat().st_mode & 0o777, fastcc.read(private).height) == (0o600, 8)


def test_the_package_loads_no_image_library():
    code = "import sys, fastcc.colour.tuning; assert not {'PIL', 'rawpy', 'imagecodecs'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_a_header_is_open_can_read(tmp_path):
    path, entered = save_jpeg(tmp_path / "a.jpg"), threading.Event()
    # The first read imports for longer than the header stays open.
    fastcc.read(path)

    def open_slowly():
        with own_pixel_limit():
            entered.set()
            time.sleep(0.2)

    threading.Thread(target=open_slowly).start()
    entered.wait()
    child = multiprocessing.get_context("fork").Process(target=fastcc.read, args=(path,), daemon=True)
    child.start()
    child.join(10)
    assert child.exitcode == 0


@pytest.mark.parametrize("quirk", [b"", b"stray"], ids=["clean", "stray bytes"])
@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}, {"subsampling": 0}])
def test_half_a_jpeg_with_an_end_marker_is_damaged(tmp_path, options, quirk):
    path = save_jpeg(tmp_path / "a.jpg", **options)
    pixels, whole = displayed(path), path.read_bytes().replace(b"\xff\xc4", quirk + b"\xff\xc4", 1)
    path.write_bytes(whole)
    np.testing.assert_allclose(fastcc.read(path).data, pixels, atol=2)
    for share in (0.3, 0.5, 0.95):
        path.write_bytes(whole[: int(share * len(whole))] + b"\xff\xd9")
        with pytest.raises(fastcc.FastccError, match="it is damaged"):
            fastcc.read(path)


def test_half_a_progressive_jpeg_is_damaged(tmp_path):
    whole = save_jpeg(tmp_path / "a.jpg", progressive=True).read_bytes()
    for length in (len(whole) // 2, len(whole) - 40, whole.rindex(b"\xff\xc4")):
        (tmp_path / "a.jpg").write_bytes(whole[:length] + b"\xff\xd9")
        with pytest.raises(fastcc.FastccError, match=r"it is (damaged|truncated)"):
            fastcc.read(tmp_path / "a.jpg")


def test_a_jpeg_that_is_all_middle_gray_is_sound(tmp_path):
    path = save_jpeg(tmp_path / "a.jpg", np.full((32, 32, 3), 128, np.uint8))
    path.write_bytes(path.read_bytes().replace(b"\xff\xc4", b"stray\xff\xc4", 1))
    assert (fastcc.read(path).data == 128).all()


@pytest.mark.parametrize(("dtype", "bits"), [("u2", 10), ("u2", 12), ("u2", 14), ("i4", 12), ("f4", 12)])
@pytest.mark.parametrize("suffix", [".jpg", ".avif"])
def test_counts_in_a_wider_type_come_out_at_normal_brightness(tmp_path, dtype, bits, suffix):
    counts = (SRGB_CURVE.decode(photograph() / 255) * (2**bits - 1)).astype(dtype)
    source = tmp_path / ("a.png" if dtype == "u2" else "a.tif")
    fastcc.write(source, counts)
    photo = fastcc.read(source)
    # A correction that lifts red past the sensor's range leaves green as it was.
    for image in (counts, photo, photo.holding((counts * (3, 1, 1)).astype(dtype))):
        fastcc.write(tmp_path / f"b{suffix}", image)
        result = fastcc.read(tmp_path / f"b{suffix}")
        assert result.data[..., 1].mean() / result.white * 255 == pytest.approx(
            photograph()[..., 1].mean(), abs=2
        )


def test_a_dark_picture_whose_range_is_declared_stays_dark(tmp_path):
    fastcc.write(tmp_path / "a.png", fastcc.Frame(np.full((8, 8, 3), 1000, np.uint16), encoding="srgb"))
    fastcc.write(tmp_path / "a.jpg", fastcc.read(tmp_path / "a.png"))
    assert (fastcc.read(tmp_path / "a.jpg").data == 4).all()
