"""Nothing is lost, and nothing is corrected twice."""

import dataclasses
import hashlib
import os
import shutil
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

import fastcc
from fastcc import atomic
from fastcc.io import balance_files
from fastcc.io.batch import pictures, start_balancing
from tests.io.batch.trees import actions, rate, tree
from tests.io.samples import photograph, save_dng, save_jpeg, save_png
from tests.scenes import scene

CORRECTED, DONE = ["corrected"] * 3, ["already done"] * 3
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and locks")


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("suffix", [".jpg", ".bmp"])
def test_a_second_card_keeps_the_first_cards_outputs(tmp_path, suffix):
    """Two BMP files have one size, and here one date too."""
    card, out = tmp_path / "card", tmp_path / "out"
    card.mkdir()
    for seed, action in [(0, "corrected"), (1, "corrected"), (0, "already done"), (1, "already done")]:
        before = tree(out)
        Image.fromarray(photograph(seed)).save(card / f"a{suffix}")
        os.utime(card / f"a{suffix}", (1e9, 1e9))
        assert actions(card, out, format="jpg") == [action]
        assert before.items() <= tree(out).items()
    first = tree(out)["a.jpg"]
    assert actions(card, out, format="jpg", quality=80, overwrite=True) == ["corrected"]
    assert (len(tree(out)), tree(out)["a.jpg"]) == (2, first)


@pytest.mark.parametrize("output", ["out", "out/a.jpg"])
def test_an_edited_output_is_kept_unless_overwriting(shoot, output):
    source = shoot / "a.jpg"
    actions(source, output)
    rate("out/a.jpg")
    edited = tree("out")
    assert actions(source, output) == ["already done"]
    (outcome,) = balance_files(source, output, quality=80)
    assert (outcome.action, outcome.skipped, tree("out")) == ("kept", True, edited)
    assert "edited" in outcome.note
    assert actions(source, output, overwrite=True) == ["corrected"]
    assert b"5 stars" not in tree("out")["a.jpg"]
    assert actions(source, output, overwrite=True) == ["already done"]


def test_an_edit_that_drops_the_stamp_is_kept(shoot):
    actions(shoot, "out")
    save_jpeg(Path("out/a.jpg"), fastcc.read("out/a.jpg").data[:50])
    cropped = tree("out")["a.jpg"]
    assert actions(shoot, "out", quality=80) == CORRECTED
    assert actions(shoot, "out", quality=80) == DONE
    assert (tree("out")["a.jpg"], len(tree("out"))) == (cropped, 4)


def test_an_edit_made_during_the_run_is_kept(shoot, monkeypatch):
    actions(shoot / "a.jpg", "out")
    write = pictures.write
    monkeypatch.setattr(pictures, "write", lambda *a, **k: (write(*a, **k), rate("out/a.jpg")))
    assert actions(shoot / "a.jpg", "out", quality=80) == ["kept"]
    monkeypatch.setattr(pictures, "write", lambda *a, **k: (write(*a, **k), rate(shoot / "b.jpg")))
    assert "changed while" in actions(shoot / "b.jpg", shoot, overwrite=True)[0]
    assert b"5 stars" in tree("out")["a.jpg"] and b"5 stars" in tree(shoot)["b.jpg"]


def test_an_edited_comparison_is_kept(shoot):
    actions(shoot, "out", compare=True)
    rate("out/before-after/a.jpg.jpg")
    assert actions(shoot, "out", compare=True, quality=80) == CORRECTED
    assert b"5 stars" in tree("out")["before-after/a.jpg.jpg"]
    assert len(tree("out")) == 6


def test_renaming_and_touching_change_nothing(shoot):
    save_jpeg(shoot / "day1/d.jpg", photograph(4))
    actions(shoot, "out", recursive=True)
    Path("out/b.jpg").rename("out/best.jpg")
    before = tree("out")
    (shoot / "a.jpg").rename(shoot / "holiday.JPEG")
    (shoot / "day1").rename(shoot / "monday")
    os.utime(shoot / "c.jpg", (1e9, 1e9))
    assert actions(shoot.rename("renamed"), Path("out").rename("moved"), recursive=True) == [DONE[0]] * 4
    assert tree("moved") == before
    # A name of the user's own choosing is a version that they want to keep.
    actions("renamed", "moved", quality=80)
    assert tree("moved")["best.jpg"] == before["best.jpg"]


def test_equal_sources_each_get_an_output(shoot):
    actions(shoot, "out")
    shutil.copy(shoot / "b.jpg", shoot / "b2.jpg")
    assert actions(shoot, "out") == ["already done", "corrected", "already done", "already done"]
    assert set(actions(shoot, "out")) == {"already done"}


def test_in_place_nothing_is_corrected_twice(shoot):
    save_dng(shoot / "d.dng", scene())
    assert set(actions(shoot, shoot, overwrite=True)) == {"corrected"}
    rate(shoot / "a.jpg")
    with (shoot / "d.tif").open("ab") as developed:
        developed.write(b"edited")
    before, shoot = tree(shoot), shoot.rename("renamed")
    assert set(actions(shoot, shoot, overwrite=True)) == {"already done"}
    assert actions(shoot, shoot, overwrite=True, model="white-patch", exclude="d.*") == DONE
    assert actions(shoot, "out", exclude="d.*") == ["already corrected"] * 3
    assert tree(shoot) == before
    assert actions(shoot / "a.jpg", "out") == ["copied"]
    assert actions(shoot / "a.jpg", "out") == ["already done"]
    assert tree("out") == {"a.jpg": before["a.jpg"]}
    assert "already corrected" in actions(shoot / "a.jpg", "a.png")[0]


def test_overwriting_in_place_spares_an_original_that_was_not_named(shoot):
    save_png(shoot / "a.png", photograph(7))
    before = tree(shoot)
    assert actions(shoot / "a.png", shoot, format="jpg", overwrite=True) == ["corrected"]
    assert before.items() < tree(shoot).items()


def test_a_stamp_far_from_the_ends_is_found(shoot):
    actions(shoot, "out")
    for path in Path("out").iterdir():
        data = path.read_bytes()
        path.write_bytes(data[:2] + (b"\xff\xfe\xff\xff" + b" " * 65533) * 2 + data[2:] + bytes(2**17))
    assert actions(shoot, "out") == DONE
    assert actions("out", "out", overwrite=True) == DONE
    assert actions("out", "again") == ["already corrected"] * 3


def test_earlier_outputs_inside_the_input_are_not_inputs(shoot):
    save_png(shoot / "gray.png", photograph()[..., 0].copy())
    actions(shoot, shoot / "v1", recursive=True, compare=True)
    save_jpeg(shoot / "v1/a.jpg", fastcc.read(shoot / "v1/a.jpg").data[:50])
    for version in ("v2", "v3"):
        run = start_balancing(shoot, shoot / version, recursive=True)
        assert [outcome.action for outcome in run] == [*CORRECTED, "copied"]
        assert sorted(tree(shoot / version)) == ["a.jpg", "b.jpg", "c.jpg", "gray.png"]
    assert run.passed_over == {"earlier output": 11}


def stamp_as_version_one(source, target):
    def digest(data):
        return hashlib.blake2b(data, digest_size=8).hexdigest().encode()

    status, photo = source.stat(), fastcc.read(source).balanced()
    parts = os.fsencode(source.resolve()), b"%d %d" % (status.st_size, status.st_mtime_ns), b"settings"
    stamp = b"fastcc balance " + b" ".join(map(digest, parts))
    photo.metadata = dataclasses.replace(photo.metadata, stamp=stamp)
    target.parent.mkdir(exist_ok=True)
    fastcc.write(target, photo)


def test_outputs_of_the_first_release_are_neither_lost_nor_corrected_twice(shoot):
    for name in ("a.jpg", "b.jpg"):
        stamp_as_version_one(shoot / name, Path("out", name))
    stamp_as_version_one(shoot / "c.jpg", shoot / "c.jpg")
    save_jpeg(shoot / "b.jpg", photograph(8))
    old, shoot = tree("out"), shoot.rename("renamed")
    assert actions(shoot, "out") == ["kept", "corrected", "already corrected"]
    assert actions("out", "out", overwrite=True) == DONE
    assert old.items() < tree("out").items()
    assert actions(shoot, "out", overwrite=True) == ["corrected", "already done", "already corrected"]
    assert tree("out")["b.jpg"] == old["b.jpg"]


def test_gray_pictures_are_copied_once(tmp_path):
    card, out = tmp_path / "card", tmp_path / "out"
    for seed, action in [(0, "copied"), (1, "copied"), (0, "already done"), (1, "already done")]:
        save_png(card / "a.png", photograph(seed)[..., 0].copy())
        assert actions(card, out, format="jpg") == [action]
        assert tree(card)["a.png"] in tree(out).values()
    assert sorted(tree(out)) == ["a-2.png", "a.png"]
    assert actions(card, card, overwrite=True) == ["already done"]
    (outcome,) = fastcc.estimate_files(card)
    assert (outcome.error, outcome.light.valid) == (None, False)


def test_a_plain_copy_of_a_colour_picture_is_not_taken_for_its_output(shoot):
    shutil.copytree(shoot, "out")
    assert actions(shoot, "out") == CORRECTED
    assert len(tree("out")) == 6


@pytest.mark.parametrize("links", [True, False])
def test_two_runs_into_one_folder_both_finish(shoot, monkeypatch, links):
    """The second starts and ends while the first is writing a file of the same name."""
    write, writing, resume = pictures.write, threading.Event(), threading.Event()

    def slow_write(*arguments, **options):
        write(*arguments, **options)
        if not writing.is_set():
            writing.set()
            assert resume.wait(60)

    def no_link(*_):
        raise PermissionError

    monkeypatch.setattr(pictures, "write", slow_write)
    if not links:
        monkeypatch.setattr(os, "link", no_link)
    other = save_jpeg(Path("other/a.jpg"), photograph(5))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(actions, shoot / "a.jpg", "out")
        assert writing.wait(60)
        second = actions(other, "out")
        resume.set()
        assert first.result() == second == ["corrected"]
    assert sorted(tree("out")) == ["a-2.jpg", "a.jpg"]
    assert actions([shoot / "a.jpg", other], "out") == ["already done"] * 2


@posix
def test_a_killed_runs_leavings_are_removed(shoot):
    code = "import os, fastcc.atomic as a\nwith a.replacing('out/a.jpg') as f: f.write(b'half'); os._exit(9)"
    Path("out").mkdir()
    home = {**os.environ, "PYTHONPATH": str(Path(fastcc.__file__).parents[1])}
    assert subprocess.run([sys.executable, "-c", code], env=home).returncode == 9
    assert [mode(path) for path in Path("out").iterdir()] == [0o700]
    assert actions(shoot, "out") == CORRECTED
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.jpg", "b.jpg", "c.jpg"]


@posix
def test_outputs_are_no_more_open_than_their_source(shoot):
    save_png(shoot / "gray.png", photograph()[..., 0].copy()).chmod(0o600)
    for name, bits in [("a.jpg", 0o600), ("b.jpg", 0o640), ("c.jpg", 0o777)]:
        (shoot / name).chmod(bits)
    Path("usual").touch()
    actions(shoot, "out", compare=True)
    names = ("a.jpg", "before-after/a.jpg.jpg", "gray.png", "b.jpg", "c.jpg")
    assert [mode(f"out/{name}") for name in names] == [0o600] * 3 + [0o640 & mode("usual"), mode("usual")]
    (shoot / "c.jpg").chmod(0o600)
    actions(shoot, "out", quality=80)
    assert mode("out/c.jpg") == 0o600


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root, to give files away")
def test_in_place_the_owner_and_attributes_stay(shoot, monkeypatch):
    for path in shoot.iterdir():
        os.chown(path, 1234, 4321)
        path.chmod(0o640)
    try:
        os.setxattr(shoot / "a.jpg", "user.xdg.tags", b"family")
    except OSError:
        pytest.skip("needs a file system with extended attributes")
    assert actions(shoot / "a.jpg", shoot, overwrite=True) == actions(shoot / "b.jpg", "out") == ["corrected"]
    status = (shoot / "a.jpg").stat()
    assert (status.st_uid, status.st_gid, mode(shoot / "a.jpg")) == (1234, 4321, 0o640)
    assert os.getxattr(shoot / "a.jpg", "user.xdg.tags") == b"family"
    assert Path("out/b.jpg").stat().st_gid == 4321

    def not_root(*_):
        raise PermissionError

    monkeypatch.setattr(atomic.os, "chown", not_root)
    before = tree(shoot)
    assert "owner" in actions(shoot / "c.jpg", shoot, overwrite=True)[0]
    assert tree(shoot) == before
    actions(shoot / "c.jpg", "out")
    assert mode("out/c.jpg") == 0o600
