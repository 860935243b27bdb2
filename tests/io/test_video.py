"""Video files, from end to end. Their pictures and casts are simulated, unless a test takes `shared`."""

import json
import subprocess
import sys
import threading

import numpy as np
import pytest
from click.testing import CliRunner

import fastcc
from fastcc.cli.commands import commands
from fastcc.colour.spaces import angular_error
from fastcc.io import clips
from tests.clips import COOL, HEIGHT, WARM, WIDTH, decoded, difference, ffmpeg, film, probe, shot

pytestmark = pytest.mark.usefixtures("ffmpeg_program")
SHOT = shot()
KNOWN = {"light": WARM, "crf": 8}
CUES = "1\n00:00:00,100 --> 00:00:00,300\nFirst\n\n2\n00:00:00,400 --> 00:00:00,700\nSécond\n"
CHAPTERS = ";FFMETADATA1\ntitle=Tea\ncomment=Mine\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=4\ntitle=One\n"
TAGS = "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv"


def balanced(source, output, **options):
    (outcome,) = fastcc.balance_files(source, output, **options)
    assert outcome.error is None
    return outcome


def refusal(source, output, **options):
    before = set(output.parent.iterdir())
    (outcome,) = fastcc.balance_files(source, output, **options)
    assert set(output.parent.iterdir()) == before and str(source) in outcome.error
    return outcome.error


def expected(pictures, light=WARM):
    return [fastcc.balance(picture, light) for picture in pictures]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return film(tmp_path_factory.mktemp("plain") / "plain.mp4", SHOT)


@pytest.fixture(scope="module")
def rich(tmp_path_factory):
    """By suffix: uneven frame times, wide pixels, colour tags, two sound tracks, subtitles and a chapter."""
    folder = tmp_path_factory.mktemp("rich")
    (folder / "cues.srt").write_text(CUES, "utf-8")
    (folder / "tags.txt").write_text(CHAPTERS)
    inputs = ["-f", "lavfi", "-i", "sine=d=0.8", "-i", folder / "cues.srt", "-i", folder / "tags.txt"]
    options = (
        "-map 0 -map 1 -map 1 -map 2 -map_metadata 3 -map_chapters 3 -metadata:s:a:1 language=fra -c:a aac "
        "-metadata creation_time=2020-02-03T04:05:06Z -disposition:a:0 0 -disposition:a:1 default -vsync vfr "
        f"-vf setpts=N+floor(N/3),setsar=4/3,scale=out_color_matrix=bt709 -pix_fmt yuv420p -crf 8 {TAGS}"
    )
    mkv = film(folder / "rich.mkv", SHOT, options, inputs)
    turned = ["-c", "copy", "-c:s", "mov_text", "-metadata:s:v", "rotate=90", "-map_metadata", 0]
    ffmpeg("-i", mkv, "-map", 0, *turned, folder / "rich.mp4")
    ffmpeg("-i", mkv, "-map", 0, *turned, "-timecode", "01:02:03:04", folder / "rich.mov")
    return lambda suffix: folder / f"rich{suffix}"


def all_but_pixels(path):
    found = probe(path, "streams", "packets", "chapters", "format")
    keys = "codec_name width height pix_fmt sample_aspect_ratio color_space color_range color_transfer "
    keys += "color_primaries side_data_list disposition sample_rate channels"
    facts = {"chapters": [(c["start_time"], c["end_time"], c["tags"]) for c in found["chapters"]]}
    facts |= {name: found["format"]["tags"][name] for name in ("title", "creation_time")}
    for stream in found["streams"]:
        packets = [packet for packet in found["packets"] if packet["stream_index"] == stream["index"]]
        facts[stream["codec_type"], stream["codec_tag_string"], stream["tags"].get("language")] = (
            {key: stream.get(key) for key in keys.split()},
            stream["tags"].get("timecode"),
            sorted(round(float(packet["pts_time"]), 3) for packet in packets),
            [packet["data_hash"] for packet in packets if stream["codec_type"] in ("audio", "subtitle")],
        )
    return facts, found["format"]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_all_but_the_colour_is_kept(rich, tmp_path, suffix):
    source, output = rich(suffix), tmp_path / f"fixed{suffix}"
    assert balanced(source, output, **KNOWN).note is None
    (before, old), (after, new) = map(all_but_pixels, (source, output))
    assert after == before
    assert float(new["duration"]) == pytest.approx(float(old["duration"]), abs=0.03)
    assert {name.lower(): text for name, text in new["tags"].items()}["comment"].startswith("Mine\n")
    size = (HEIGHT, WIDTH) if suffix == ".mkv" else (WIDTH, HEIGHT)
    assert difference(decoded(output, *size), expected(decoded(source, *size))) < 2


@pytest.mark.parametrize(
    ("name", "options", "codec", "layout"),
    [
        ("a.mp4", "-pix_fmt yuvj420p -crf 8", "h264", "yuvj420p"),
        ("a.mp4", "-pix_fmt yuv420p10le -c:v libx265 -x265-params log-level=0", "hevc", "yuv420p10le"),
        ("a.webm", "-pix_fmt yuv420p -cpu-used 8 -crf 20", "vp9", "yuv420p"),
        ("a.mov", "-c:v prores_ks -pix_fmt yuv422p10le", "prores", "yuv422p10le"),
        ("a.mkv", "-c:v ffv1 -pix_fmt yuva420p", "ffv1", "yuva420p"),
        ("a.mkv", "-c:v ffv1 -pix_fmt bgr0", "ffv1", "bgr0"),
        ("a.mkv", "-c:v ffv1 -pix_fmt gbrp10le", "ffv1", "gbrp16le"),
        ("a.mov", "-c:v png -pix_fmt rgba", "png", "rgba"),
        ("a.mp4", "-c:v libx264rgb -crf 8", "h264", "yuv444p"),
        ("a.avi", "-c:v mjpeg -q:v 2 -pix_fmt yuvj422p", "h264", "yuvj422p"),
        ("a.avi", "-c:v libx264 -pix_fmt yuv420p -crf 8", "h264", "yuv420p"),
        ("a.mts", "-c:v libx264 -pix_fmt yuv420p -crf 8 -flags +ildct", "h264", "yuv420p"),
    ],
)
def test_codecs_and_layouts(tmp_path, name, options, codec, layout):
    source = film(tmp_path / name, SHOT[:6], options)
    output = balanced(source, tmp_path / "out", **KNOWN).output
    (stream,) = probe(output, "streams")["streams"]
    assert (stream["codec_name"], stream["pix_fmt"]) == (codec, layout)
    assert output.name == name.replace("mts", "mkv")
    assert (stream.get("field_order", "progressive") != "progressive") == ("ildct" in options)
    assert difference(decoded(output), expected(decoded(source))) < 2.5


@pytest.mark.parametrize(("name", "codec"), [("b.webm", None), ("b.mov", "prores_ks"), ("b.avi", "mjpeg")])
def test_full_range_survives_another_codec(tmp_path, name, codec):
    source = film(tmp_path / "a.mov", SHOT[:3], "-c:v mjpeg -q:v 2 -pix_fmt yuvj422p")
    output = balanced(source, tmp_path / name, codec=codec, **KNOWN).output
    assert difference(decoded(output), expected(decoded(source))) < 2.5


def test_an_odd_size_and_a_trimmed_start(tmp_path, plain):
    odd = film(tmp_path / "odd.mkv", SHOT[:3, 1:, 3:], "-c:v ffv1 -pix_fmt yuv420p")
    output = balanced(odd, tmp_path / "out", **KNOWN).output
    assert difference(decoded(output, 95, 125), expected(decoded(odd, 95, 125))) < 2.5
    assert "125×95" in refusal(odd, tmp_path / "odd.mp4", codec="libx264")
    ffmpeg("-ss", 0.2, "-i", plain, "-c", "copy", trimmed := tmp_path / "trimmed.mp4")
    output = balanced(trimmed, tmp_path / "out", **KNOWN).output
    assert difference(decoded(output), expected(decoded(plain)[5:])) < 2


def test_a_broadcast_may_start_between_key_frames(tmp_path):
    whole = film(
        tmp_path / "a.mts", SHOT, "-pix_fmt yuv420p -crf 8 -g 4 -bf 0 -f mpegts -output_ts_offset 999"
    )
    wanted = expected(decoded(whole)[4:])
    whole.write_bytes(whole.read_bytes()[int(probe(whole, "packets")["packets"][2]["pos"]) :])
    output = balanced(whole, tmp_path / "fixed.mp4", **KNOWN).output
    assert (
        difference(decoded(output), wanted) < 2 and float(probe(output, "format")["format"]["duration"]) < 1
    )


@pytest.mark.parametrize("options", [{}, {"local": True}, {"smooth": 5}, {"strength": 0.5}])
def test_each_shot_gets_its_own_light(tmp_path, options):
    source = film(tmp_path / "cut.mp4", np.concatenate([SHOT, shot(COOL, seed=1)]))
    outcome = balanced(source, tmp_path / "fixed.mp4", model="gray-world", crf=8, **options)
    assert [start for start, _ in outcome.shots] == pytest.approx([0, 12 / 25])
    estimate, strength = (
        fastcc.estimate_map if "local" in options else fastcc.estimate,
        options.get("strength", 1),
    )
    wanted = [fastcc.balance(p, estimate(p, "gray-world"), strength=strength) for p in decoded(source)]
    assert difference(decoded(outcome.output), wanted) < 3


def test_decoding_twice_gives_the_same_clip(rich, tmp_path, monkeypatch):
    once = balanced(rich(".mkv"), tmp_path / "once.mkv", model="gray-world").output
    monkeypatch.setattr(clips, "_WAITING_ROOM", 0)
    twice = balanced(rich(".mkv"), tmp_path / "twice.mkv", model="gray-world").output
    assert all_but_pixels(once)[0] == all_but_pixels(twice)[0] and (decoded(once) == decoded(twice)).all()


def test_regions_and_cards_are_on_the_upright_picture(rich, tmp_path):
    upright, box = decoded(rich(".mp4"), WIDTH, HEIGHT), (0, 70, 40, 50)
    (outcome,) = fastcc.estimate_files(rich(".mp4"), model="gray-world", region=box)
    wanted = fastcc.estimate(upright[6, 70:120, :40], "gray-world")
    assert angular_error(outcome.light.illuminant, wanted.illuminant) < 1.5
    outcome = balanced(rich(".mp4"), tmp_path, card=box, compare=True)
    assert angular_error(outcome.light.illuminant, fastcc.io.card_light(upright[0], box).illuminant) < 1.5
    assert fastcc.read(tmp_path / "before-after" / "rich.mp4.jpg").width > 2 * HEIGHT


def test_the_promises_about_outputs_hold(plain, tmp_path):
    shoot, out = tmp_path / "shoot", tmp_path / "out"
    shoot.mkdir()
    (source := shoot / "a.MP4").write_bytes(plain.read_bytes())
    fastcc.write(shoot / "a.png", SHOT[0])

    def actions(output=out, **options):
        return [outcome.error or outcome.action for outcome in fastcc.balance_files(shoot, output, **options)]

    assert actions(dry_run=True) == ["corrected"] * 2 and not out.exists()
    assert actions() == ["corrected"] * 2 and actions() == ["already done"] * 2
    assert actions(crf=30) == ["corrected", "already done"]
    with (out / "a.MP4").open("ab") as file:
        file.write(b"\0\0\0\x08free")
    assert actions(strength=0.5) == ["kept", "corrected"]
    assert actions(strength=0.5, overwrite=True)[0] == "corrected"
    (foreign := tmp_path / "other.mp4").write_bytes(b"someone's")
    assert "--overwrite" in refusal(source, foreign) and foreign.read_bytes() == b"someone's"
    assert "--overwrite" in refusal(source, source) and source.read_bytes() == plain.read_bytes()
    assert actions(shoot, overwrite=True) == ["corrected"] * 2
    assert actions(shoot, overwrite=True) == ["already done"] * 2


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", ""),
        ("a.mp4", "-movflags faststart"),
        ("a.mp4", "-movflags frag_keyframe+empty_moov"),
        ("a.mkv", ""),
        ("a.avi", ""),
    ],
)
def test_a_truncated_clip_is_named_and_leaves_nothing(plain, tmp_path, name, options):
    ffmpeg("-i", plain, "-c", "copy", *options.split(), source := tmp_path / name)
    whole = source.read_bytes()
    for size in (0, 5, 40, len(whole) // 2, len(whole) - 100):
        source.write_bytes(whole[:size])
        assert "damaged" in refusal(source, tmp_path / "fixed.mkv")


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.avi"])
def test_a_download_whose_end_is_still_zeros_is_damaged(plain, tmp_path, name):
    source = tmp_path / name
    ffmpeg("-stream_loop", 9, "-i", plain, "-c", "copy", "-movflags", "faststart", source)
    whole, packet = source.read_bytes(), probe(source, "packets")["packets"][47]
    source.write_bytes(whole[: int(packet["pos"]) + int(packet["size"]) + 4].ljust(len(whole), b"\0"))
    assert "damaged" in refusal(source, tmp_path / "fixed.mkv")


def test_damage_in_the_middle_is_named_and_a_phones_trailer_is_not_damage(plain, tmp_path):
    data, source = bytearray(plain.read_bytes()), tmp_path / "a.mp4"
    source.write_bytes(data + b"\x7f\xff\xff\xffSEFT")
    balanced(source, tmp_path / "whole.mp4")
    packet = probe(plain, "packets")["packets"][5]
    start, size = int(packet["pos"]), int(packet["size"])
    data[start + 8 : start + size] = b"\xff" * (size - 8)
    source.write_bytes(data)
    assert "damaged" in refusal(source, tmp_path / "fixed.mp4")


@pytest.mark.parametrize(("curve", "name"), [("smpte2084", "PQ"), ("arib-std-b67", "HLG")])
def test_hdr_is_refused_by_name(tmp_path, curve, name):
    source = film(
        tmp_path / "a.mp4", SHOT[:2], f"-pix_fmt yuv420p10le -colorspace bt2020nc -color_trc {curve}"
    )
    assert name in refusal(source, tmp_path / "fixed.mp4")
    with pytest.raises(fastcc.FastccError, match=f"a.mp4.*{name}"):
        next(fastcc.io.clip_lights(source))


def test_other_refusals_name_their_cause(plain, rich, tmp_path):
    assert "subtitle" in refusal(rich(".mkv"), tmp_path / "fixed.mp4")
    assert "'nothing'" in refusal(plain, tmp_path / "fixed.mp4", codec="nothing")
    assert "3600" in refusal(plain, tmp_path / "fixed.mp4", smooth=10**9)
    assert "black" in refusal(plain, tmp_path / "fixed.mp4", black=16)
    ffmpeg("-i", rich(".mkv"), "-map", "0:a", "-c", "copy", sound := tmp_path / "sound.mp4")
    assert "no video" in refusal(sound, tmp_path / "fixed.mp4")
    (playlist := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile sound.mp4\n")
    assert "not a video file" in refusal(playlist, tmp_path / "fixed.mp4")
    fastcc.write(still := tmp_path / "a.png", SHOT[0])
    for source, output in ((plain, "fixed.jpg"), (still, "fixed.mp4"), (plain, "fixed.mts")):
        with pytest.raises(fastcc.FastccError, match=output):
            fastcc.balance_files(source, tmp_path / output)
    for options in ({"crf": 99}, {"preset": "quick"}):
        with pytest.raises(fastcc.FastccError, match=next(iter(options))):
            fastcc.balance_files(plain, tmp_path, **options)


def test_a_gray_clip_has_nothing_to_correct(tmp_path):
    source = film(tmp_path / "a.mkv", SHOT[:2], "-c:v ffv1 -pix_fmt gray")
    assert not fastcc.estimate_files(source)[0].light.valid
    assert balanced(source, tmp_path / "out").output.read_bytes() == source.read_bytes()


def test_what_would_be_lost_is_named_and_never_lost_in_place(tmp_path):
    source = film(tmp_path / "a.mkv", SHOT[:2], "-c:v ffv1 -pix_fmt yuva420p")
    assert "transparency" in balanced(source, tmp_path / "b.mkv", codec="libx264").note
    assert "would lose transparency" in refusal(source, source, codec="libx264", overwrite=True)


def test_an_abandoned_run_stops_within_the_clip_and_leaves_nothing(plain, tmp_path):
    fastcc.write(still := tmp_path / "a.png", SHOT[0])
    ffmpeg("-stream_loop", 400, "-i", plain, "-c", "copy", long := tmp_path / "long.mp4")
    started, seen = threading.Event(), []

    def gray_world(image):
        seen.append(len(seen) > 2 and started.set())
        return image.mean(axis=(0, 1))

    run = fastcc.io.batch.start_balancing([still, long], tmp_path / "out", model=gray_world)
    assert next(iter(run)).error is None and started.wait(20)
    run.close()
    assert len(seen) < 4000 and [path.name for path in (tmp_path / "out").iterdir()] == ["a.png"]


def test_the_commands(plain, tmp_path):
    output = tmp_path / "a:%d.mp4"
    options = ["--preset", "ultrafast", "--crf", "23", "--codec", "libx264", "--model", "gray-world"]
    assert CliRunner().invoke(commands, ["balance", str(plain), "-o", str(output), *options]).exit_code == 0
    assert b"crf=23.0" in output.read_bytes() and b"cabac=0" in output.read_bytes()
    printed = (
        CliRunner().invoke(commands, ["estimate", str(output), "--json", "--model", "gray-world"]).stdout
    )
    record = json.loads(printed)
    assert record["gains"] == pytest.approx([1, 1, 1], abs=0.05)
    assert record["shots"] == [{"start": 0, "gains": record["gains"]}]


def test_without_pyav_the_message_says_what_to_install(plain):
    code = "import sys, fastcc; sys.modules['av'] = None; print(fastcc.estimate_files(sys.argv[1])[0].error)"
    assert b"pip install av" in subprocess.check_output([sys.executable, "-c", code, plain])


@pytest.mark.parametrize("name", ["bottle", "car"])
def test_a_real_clip_is_one_steady_shot(shared, tmp_path, name):
    ffmpeg("-i", shared / f"formats/video/{name}.mp4", "-frames:v", 240, "-c", "copy", tmp_path / "a.mp4")
    _, shots, lights = zip(*fastcc.io.clip_lights(tmp_path / "a.mp4"), strict=True)
    series = np.array([light.illuminant for light in lights])
    assert set(shots) == {0} and len(series) == 240 and angular_error(series[1:], series[:-1]).max() < 0.1
