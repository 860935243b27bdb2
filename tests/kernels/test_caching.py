"""Compiled code on disk: when it is loaded, and when it must not be."""

import importlib.util
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fastcc.kernels import caching, storing

NOBODY = 65534
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs owners and file modes")
TOY = """
from fastcc.kernels.compilation import inline, kernel
from .constant import VALUE

@inline
def times(a, b):
    return a * b

def multiplier(factor):
    @kernel
    def multiply():
        return times(factor, VALUE)
    return multiply
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Runs a kernel as a new process would, and gives its result and whether it came from disk."""
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy" / "constant.py").write_text("VALUE = 1")
    (tmp_path / "toy" / "user.py").write_text(TOY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(caching, "folders", lambda: [tmp_path / "first", tmp_path / "second"])

    def forget():
        caching._source_stamp.cache_clear()
        for name in ("toy", "toy.constant", "toy.user"):
            sys.modules.pop(name, None)

    def run(factor=1):
        forget()
        multiply = importlib.import_module("toy.user").multiplier(factor)
        return multiply(), bool(multiply.stats.cache_hits)

    yield run
    forget()


def test_each_variant_is_compiled_once(toy):
    assert [toy(2), toy(3), toy(2), toy(3)] == [(2, False), (3, False), (2, True), (3, True)]


def test_a_damaged_or_misnamed_build_is_compiled_again(toy, tmp_path):
    toy(2)
    (build,) = tmp_path.glob("first/*")
    build.write_bytes(build.read_bytes()[:-100] + bytes(100))
    assert [toy(2), toy(2)] == [(2, False), (2, True)]
    toy(3)
    (other,) = set(tmp_path.glob("first/*")) - {build}
    other.replace(build)
    assert toy(2) == (2, False)


def test_an_edit_to_an_imported_file_compiles_again_and_old_builds_go_in_time(toy, tmp_path):
    def edit(value):
        (tmp_path / "toy" / "constant.py").write_text(f"VALUE = {value}")
        return toy()

    assert [edit(1), edit(2), edit(1)] == [(1, False), (2, False), (1, True)]
    for build in tmp_path.glob("first/*"):
        os.utime(build, (0, time.time() - 365 * 24 * 3600))
    assert edit(3) == (3, False) and len(list(tmp_path.glob("first/*"))) == 1


def test_the_first_writable_folder_gets_what_a_later_one_has(toy, tmp_path):
    toy()
    (tmp_path / "first").rename(tmp_path / "second")
    assert toy() == (1, True) and len(list(tmp_path.glob("first/*"))) == 1


def give_away(path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to another user")
    os.chown(path, NOBODY, NOBODY)


OPENINGS = {
    "group": lambda path: path.chmod(path.stat().st_mode | 0o020),
    "everyone": lambda path: path.chmod(path.stat().st_mode | 0o1002),
    "owner": give_away,
}


@posix_only
@pytest.mark.parametrize("open_up", OPENINGS.values(), ids=OPENINGS)
@pytest.mark.parametrize("pattern", ["first", "first/*"])
def test_a_build_that_another_user_could_have_written_is_replaced_unread(toy, tmp_path, open_up, pattern):
    toy()
    open_up(next(tmp_path.glob(pattern)))
    assert [toy(), toy()] == [(1, False), (1, True)]


@posix_only
def test_a_link_is_not_followed(toy, tmp_path):
    toy()
    (build,) = tmp_path.glob("first/*")
    build.symlink_to(build.rename(tmp_path / "elsewhere"))
    assert toy() == (1, False)


@posix_only
def test_a_generous_umask_still_gives_builds_that_load(toy):
    usual = os.umask(0)
    try:
        assert [toy(), toy()] == [(1, False), (1, True)]
    finally:
        os.umask(usual)


def test_no_folder_is_inside_the_package_or_can_be_imported(monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    package = Path(importlib.util.find_spec("fastcc").origin).parent
    beside, *_ = storing.folders()
    assert beside.parent == package.parent and not beside.name.isidentifier()


@pytest.mark.parametrize(
    "name",
    [
        "numba.core.compiler.CompileResult._rebuild",
        "numba.core.compiler.CompileResult._reduce",
        "numba.core.codegen.CPUCodegen.magic_tuple",
        "numba.core.runtime.rtsys",
    ],
)
def test_kernels_compile_uncached_when_numba_drops_a_private_name(toy, monkeypatch, caplog, name):
    toy(5)  # Numba's own modules import these names as they load.
    caching._say_uncached.cache_clear()
    monkeypatch.delattr(name)
    assert [toy(), toy()] == [(1, False), (1, False)]
    assert caplog.text.count("compiles it again") == 1


def test_an_estimate_is_the_same_when_numbas_private_modules_move():
    script = """
import builtins, numpy as np

def without_private_numba(name, importer=None, *rest, usual=builtins.__import__, **named):
    if name.startswith("numba.") and name != "numba.extending":
        if (importer or {}).get("__name__", "").startswith("fastcc"):
            raise ImportError(name)
    return usual(name, importer, *rest, **named)

builtins.__import__ = without_private_numba
import fastcc
picture = np.random.default_rng(0).random((48, 64, 1)) * (0.5, 1, 0.8) + np.eye(48, 64)[..., None] / 1000
np.testing.assert_allclose(fastcc.estimate(picture, "gray-world").gains, (2, 1, 1.25), rtol=1e-3)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr.count("compiles it again") == 1, done.stderr
