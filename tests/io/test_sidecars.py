import re
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from lxml import etree

import fastcc
from fastcc.cli.commands import commands
from fastcc.colour.spaces import SRGB_CURVE, angular_error
from fastcc.io import write_sidecars
from tests.conftest import missing
from tests.io.charts import gray_patches
from tests.io.rawtherapee import developed
from tests.io.samples import XYZ_TO_CAMERA, fractions, save_dng, save_jpeg
from tests.io.test_raw_cases import save_pi_dng
from tests.scenes import LIGHT, scene

CRS = "http://ns.adobe.com/camera-raw-settings/1.0/"
TUNGSTEN = XYZ_TO_CAMERA * [[1.1], [1], [1.2]]
PROFILE = (
    "[Version]\nVersion=349\n\n[General]\nRank=4\n\n[White Balance]\n# mine\nEnabled=true\nSetting=Camera\n"
    "Temperature=6504\nGreen=1\nEqual=1\nTemperatureBias=0\n\n[Color appearance]\nTemperature=5000\n\n"
    "[IPTC]\nCaption=Café = [nice];"
)
PACKET = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><!-- mine -->
<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description r:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" xmp:Label="Café&#xA;&amp;"/>
<r:Description r:about="" xmlns:c="{CRS}" c:Exposure2012="+0.50" c:WhiteBalance="As Shot">
<c:Temperature>5500</c:Temperature><c:Look><r:Description c:Temperature="77"/></c:Look>
</r:Description></r:RDF></x:xmpmeta><?xpacket end="w"?>"""
EDITORS = pytest.mark.parametrize(("editor", "name"), [("rawtherapee", "a.dng.pp3"), ("lightroom", "a.xmp")])


@pytest.fixture
def rawtherapee():
    if shutil.which("rawtherapee-cli") is None:
        missing("needs rawtherapee-cli")


@pytest.fixture
def raw(tmp_path):
    return save_dng(tmp_path / "a.dng", scene())


def write(path, editor, **options):
    (outcome,) = write_sidecars(path, editor, **({"light": LIGHT} | options))
    return outcome


def adobe_sliders(path):
    top = etree.parse(path).getroot()[0][0]
    return int(top.get(f"{{{CRS}}}Temperature")), int(top.get(f"{{{CRS}}}Tint"))


@pytest.mark.parametrize("name", ["CRW_0304.CRW", "colorchart.dng"])
def test_rawtherapee_develops_a_charts_grays_as_we_do(shared, rawtherapee, tmp_path, name):
    path = tmp_path / name
    shutil.copyfile(shared / "formats/raw" / name, path)
    # A fixed light with a clear cast, so that the sidecar has to carry more than "gray".
    light = (0.68, 1, 0.6) if name.endswith("CRW") else (0.5, 1, 0.6)
    assert write(path, "rawtherapee", light=light).action == "written"
    ours, (theirs,) = SRGB_CURVE.decode(fastcc.read(path).balanced(light).data / 65535), developed([path])
    assert angular_error(gray_patches(name, ours), gray_patches(name, theirs)).max() < 2


def test_rawtherapee_makes_every_light_gray(rawtherapee, tmp_path):
    camera, paths = fastcc.Camera(XYZ_TO_CAMERA), []
    two = [
        fractions(50721, TUNGSTEN),
        (50778, "H", 1, 17),
        fractions(50722, XYZ_TO_CAMERA),
        (50779, "H", 1, 21),
    ]
    swapped = [fractions(50722, TUNGSTEN), (50779, "H", 1, 17)]
    cases = [(kelvin, 0, []) for kelvin in (1900, 2600, 3700, 4100, 5600, 9500, 18000)]
    cases += [(3000, -0.015, []), (5000, 0.025, []), (2900, 0, two), (2900, 0, swapped)]
    for index, (kelvin, tint, tags) in enumerate(cases):
        light = camera.white(kelvin, tint)
        # RawTherapee opens nothing smaller.
        paths.append(save_dng(tmp_path / f"{index}.dng", np.full((256, 256, 3), 0.3 * light), extra=tags))
        assert write(paths[-1], "rawtherapee", light=light).note is None
    paths.append(
        save_pi_dng(tmp_path / "pi.dng", np.full((256, 256, 3), 0.3 * LIGHT), np.ones(3) / (0.6, 1, 0.6))
    )
    write(paths[-1], "rawtherapee")
    errors = [
        angular_error(picture[99:150, 99:150].mean(axis=(0, 1)), np.ones(3)) for picture in developed(paths)
    ]
    assert max(errors) < 0.5, np.round(errors, 2)


def test_a_files_as_shot_light_reads_as_adobe_recorded_it(shared, tmp_path):
    """Camera Raw wrote this DNG, with "As Shot, 6200, -1" in its XMP. It rounds to steps of 50 K."""
    path = shutil.copyfile(shared / "formats/raw/canon_eos_6d.dng", tmp_path / "a.dng")
    assert write(path, "lightroom", strength=0).action == "written"
    kelvin, tint = adobe_sliders(tmp_path / "a.xmp")
    assert abs(kelvin - 6200) <= 25 and tint == -1
    assert b"EF24-105mm" in (tmp_path / "a.xmp").read_bytes()


@pytest.mark.parametrize(("kelvin", "tint"), [(2500, 0), (3800, -30), (5500, 10), (9000, 60)])
def test_lightroom_gets_the_white_of_the_dng_specification(tmp_path, kelvin, tint):
    colour = pytest.importorskip("colour")
    xyz = colour.xy_to_XYZ(
        colour.UCS_uv_to_xy(colour.temperature.CCT_to_uv_Robertson1968([kelvin, tint / 3000]))
    )
    share = np.clip((1 / kelvin - 1 / 6500) / (1 / 2850 - 1 / 6500), 0, 1)
    analog, units = np.array([1.2, 1, 0.9]), (np.diag([1.03, 1, 0.98]), np.diag([1.01, 1, 0.96]))
    unit, matrix = (share * a + (1 - share) * b for a, b in (units, (TUNGSTEN, XYZ_TO_CAMERA)))
    tags = [
        *map(fractions, range(50721, 50725), (TUNGSTEN, XYZ_TO_CAMERA, *units)),
        fractions(50727, analog, "2I"),
    ]
    path = save_dng(tmp_path / "a.dng", scene(), extra=[*tags, (50778, "H", 1, 17), (50779, "H", 1, 21)])
    write(path, "lightroom", light=analog * (unit @ matrix @ xyz))
    found = adobe_sliders(tmp_path / "a.xmp")
    assert abs(1e6 / found[0] - 1e6 / kelvin) < 1 and abs(found[1] - tint) <= 1


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\n")])
def test_a_profile_keeps_every_other_line(raw, encoding, newline):
    sidecar = raw.with_name("a.dng.pp3")
    sidecar.write_text(PROFILE, encoding, newline=newline)
    old = sidecar.read_bytes().splitlines()
    write(raw, "rawtherapee")
    new = sidecar.read_bytes().splitlines()
    assert set(old) - set(new) == {b"Setting=Camera", b"Temperature=6504", b"Green=1"}
    assert len(new) == len(old) + 2 and b"Setting=Custom" in new
    assert sidecar.read_bytes().count(newline.encode()) == len(new)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_packet_keeps_everything_else(raw, encoding):
    sidecar = raw.with_suffix(".XMP")
    sidecar.write_text(PACKET, encoding, newline="\r\n")
    write(raw, "lightroom")
    new = sidecar.read_text("utf-8")
    for kept in (
        "<!-- mine -->",
        "xpacket end",
        '"Café&#10;&amp;"',
        'Rating="4"',
        '"+0.50"',
        'Temperature="77"',
    ):
        assert kept in new
    assert re.findall(r"c:WhiteBalance=\"(.*?)\"", new)[0] == "Custom"
    assert new.count("Temperature") == 3 and "5500" not in new and "ProcessVersion" not in new
    assert len(list(raw.parent.iterdir())) == 2


@EDITORS
def test_only_our_own_or_an_automatic_balance_is_replaced(raw, editor, name):
    sidecar = raw.with_name(name)
    assert write(raw, editor, dry_run=True).action == "written" and not sidecar.exists()
    assert [write(raw, editor).action for _ in range(2)] == ["written", "already done"]
    assert write(raw, editor, light=(0.6, 1, 0.6)).action == "written"
    edited = re.sub(rb'(Temperature="?)\d+', rb"\g<1>3333", sidecar.read_bytes())
    sidecar.write_bytes(edited)
    assert write(raw, editor).action == "kept" and sidecar.read_bytes() == edited
    assert write(raw, editor, overwrite=True).action == "written" and b"3333" not in sidecar.read_bytes()


@EDITORS
@pytest.mark.parametrize(
    "content", [b"\0\1binary", PACKET[:300].encode(), b"<html/>", PROFILE.encode("utf-16")]
)
def test_a_sidecar_that_is_not_understood_is_left(raw, editor, name, content):
    raw.with_name(name).write_bytes(content)
    assert f"{name} is left as it is" in write(raw, editor, overwrite=True).error
    assert raw.with_name(name).read_bytes() == content


@EDITORS
def test_a_protected_raw_file_gets_a_private_writable_sidecar(raw, editor, name):
    raw.chmod(0o400)
    write(raw, editor)
    assert raw.with_name(name).stat().st_mode & 0o777 == 0o600


@EDITORS
def test_a_light_beyond_the_sliders_is_named(raw, editor, name):
    assert "beyond the editor's sliders" in write(raw, editor, light=(0.1, 0.5, 1)).note


def test_two_files_never_share_a_sidecar(raw):
    shutil.copy(raw, raw.with_suffix(".nef"))
    first, second = write_sidecars(raw.parent, "lightroom", light=LIGHT)
    assert "also be that of a.nef" in first.error and second.action == "written"


def test_the_command_on_a_mixed_folder(shared, raw, tmp_path):
    save_jpeg(tmp_path / "a.jpg")
    save_dng(tmp_path / "black.dng", 0 * scene())
    before = raw.read_bytes()

    def run(*options):
        return CliRunner().invoke(commands, ["sidecar", *map(str, options), "--for", "rawtherapee"])

    result = run(tmp_path, "-m", "gray-world")
    assert (
        result.exit_code == 0 and "1 written, 1 with no light" in result.output and "1 .jpg" in result.output
    )
    assert [path.name for path in tmp_path.glob("*.pp3")] == ["a.dng.pp3"] and raw.read_bytes() == before
    assert run(tmp_path, "-m", "gray-world", "--smooth", 3).exit_code == 0
    assert "cannot be local" in run(tmp_path, "--local").output
    assert "takes no sidecar" in run(tmp_path / "a.jpg").output
    assert "matrix is unknown" in run(shutil.copy(shared / "formats/raw/P003911.KDC", tmp_path)).output
