import tracemalloc
import zlib

import numpy as np
import pytest
from PIL import Image

import fastcc
from fastcc.io.batch import stamps
from fastcc.io.formats import WRITABLE
from tests.io.batch.trees import actions

STAMP = stamps.Stamp(b"a" * 44, b"b" * 16)


@pytest.mark.parametrize("offset", [0, 1000, *range(2**18 - 130, 2**18 + 140, 27), 2**19 + 5])
def test_any_container_is_sealed_and_any_changed_byte_shows(tmp_path, offset):
    rng, path = np.random.default_rng(offset), tmp_path / "clip.bin"
    written = rng.bytes(offset) + bytes(STAMP) + rng.bytes(100_000)
    path.write_bytes(written)
    assert not stamps.is_untouched(path)
    stamps.seal(path, STAMP)
    sealed = path.read_bytes()
    assert stamps.is_untouched(path)
    assert stamps.read_stamp(path)[:2] == STAMP[:2]
    assert (len(sealed), zlib.crc32(sealed)) == (len(written), zlib.crc32(written))
    for place in (0, offset + 20, offset + 70, offset + 90, offset + 105, len(sealed) - 1):
        path.write_bytes(sealed[:place] + bytes([sealed[place] ^ 1]) + sealed[place + 1 :])
        assert not stamps.is_untouched(path)


def test_a_big_file_is_never_held_in_memory(tmp_path):
    with (tmp_path / "clip.bin").open("wb") as file:
        file.seek(2**25)
        file.write(bytes(STAMP))
    tracemalloc.start()
    stamps.seal(tmp_path / "clip.bin", STAMP)
    assert stamps.is_untouched(tmp_path / "clip.bin")
    assert stamps.Stamp(stamps.identify(tmp_path / "clip.bin"), b"").source_size == 2**25 + len(bytes(STAMP))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**21


def test_a_format_that_drops_the_stamp_is_refused(tmp_path):
    (tmp_path / "clip.bin").write_text("no comment")
    with pytest.raises(fastcc.FastccError, match="cannot record"):
        stamps.seal(tmp_path / "clip.bin", STAMP)


@pytest.mark.parametrize("suffix", {kind: suffix for suffix, kind in WRITABLE.items()}.values())
def test_each_format_is_sealed_and_still_sound(shoot, suffix):
    output = shoot.with_name(f"out{suffix}")
    assert actions(shoot / "a.jpg", output) == ["corrected"]
    assert stamps.is_untouched(output)
    assert fastcc.read(output).width == 128
    if suffix == ".png":
        with Image.open(output) as picture:
            picture.verify()
    assert actions(shoot / "a.jpg", output) == ["already done"]
    assert actions(shoot / "a.jpg", output, model="white-patch") == ["corrected"]
    # Reading and writing in Python is the way to correct a picture a second time.
    fastcc.write(shoot / f"again{suffix}", fastcc.read(output))
    assert stamps.read_stamp(shoot / f"again{suffix}") is None
