"""fastcc where it is deployed: threads, forks, read-only images and bare environments."""

import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastcc
from tests.scenes import scene

ROOT = Path(__file__).resolve().parents[1]
NOBODY = 65534
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and file modes")

# Prints the gains, where fastcc came from, and how many functions Numba had to compile.
ESTIMATE = """
import json, sys, numpy as np, numba.core.event, fastcc
y, x = np.ogrid[:48, :64]
picture = (2000 + 1500 * np.sin((x + 2 * y)[..., None] / np.array([7, 11, 13]))).astype(np.uint16)
with numba.core.event.install_recorder("numba:compile") as compiled:
    gains = fastcc.Tracker(model=sys.argv[1]).update(picture).gains
print(json.dumps([gains.tolist(), fastcc.__file__, len(compiled.buffer)]))
"""


def run(*command, cwd=ROOT, **environment):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "PYTHON", "XDG"))
    }
    done = subprocess.run(
        command, cwd=cwd, env=inherited | environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def estimate_in(*python, model="default", **settings):
    return json.loads(run(*python, "-c", ESTIMATE, model, **settings))


def work(seed):
    picture = (scene(seed=seed) * 4095).astype(np.uint16)
    tracker = fastcc.Tracker()
    gains = [tracker.update(np.roll(picture, shift, 1)).gains for shift in range(20)]
    return gains, fastcc.estimate_map(picture).uv, fastcc.balance(picture)


def test_three_threads_give_the_serial_results():
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_equal(list(pool.map(work, range(9))), [work(seed) for seed in range(9)])


@posix_only
def test_a_worker_forked_while_a_thread_compiles_gives_the_serial_results():
    script = """
import multiprocessing, threading, time, numpy as np, fastcc
from numba.core.compiler_lock import global_compiler_lock
from tests.test_deployment import scene, work

def compile_slowly():
    with global_compiler_lock:
        started.set()
        time.sleep(0.2)

fastcc.estimate(scene())
started = threading.Event()
threading.Thread(target=compile_slowly).start()
started.wait()
with multiprocessing.get_context("fork").Pool(1) as pool:
    np.testing.assert_equal(pool.apply_async(work, [1]).get(120), work(1))
"""
    run(sys.executable, "-c", script)


def test_the_jit_may_be_off():
    plain = estimate_in(sys.executable, NUMBA_DISABLE_JIT="1")
    assert plain[0] == pytest.approx(estimate_in(sys.executable)[0], rel=1e-2) and plain[2] == 0
    run(sys.executable, "-m", "tests.fuzz_buffers", "1200", NUMBA_DISABLE_JIT="1")


def test_no_buffer_is_read_out_of_bounds():
    run(sys.executable, "-m", "tests.fuzz_buffers", "10000", NUMBA_BOUNDSCHECK="1")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("source") / "fastcc"
    junk = shutil.ignore_patterns(
        ".*", "__pycache__", "*.egg-info", "build", "tests", "bench", "docs", "*venv", "fastcc.cache"
    )
    shutil.copytree(ROOT, folder, symlinks=True, ignore=junk)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for command in (("init",), ("add", "."), ("commit", "-m", "Snapshot")):
        run("git", *identity, *command, cwd=folder)
    return folder


def bare_environment(folder, requirement):
    """A new venv with only NumPy and Numba, linked from this one, and then fastcc. Returns its Python."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    packages = next(folder.glob("lib/*/site-packages"))
    for name in ("numpy", "numba", "llvmlite"):
        distribution = importlib.metadata.distribution(name)
        for top in {file.parts[0] for file in distribution.files} - {".."}:
            (packages / top).symlink_to(distribution.locate_file(top))
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation")
    run(*pip, "--target", packages, requirement, cwd=folder)
    return folder / "bin" / "python"


@pytest.fixture(scope="module")
def installed(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        repository,
        cwd=folder,
    )
    return bare_environment(folder / "venv", next(folder.glob("*.whl")))


@posix_only
def test_a_git_install_runs_outside_the_checkout(repository, tmp_path):
    python = bare_environment(tmp_path / "venv", f"git+{repository.as_uri()}")
    gains, location, _ = estimate_in(python, cwd=tmp_path, NUMBA_DISABLE_JIT="1")
    assert location.startswith(str(tmp_path))
    assert gains == pytest.approx(estimate_in(sys.executable)[0], rel=1e-2)


@posix_only
def test_after_warmup_a_wheel_needs_only_numpy_and_numba_and_compiles_nothing(installed, tmp_path):
    # Builds are checked against their source and not its place, so the checkout's serve here too.
    run(sys.executable, "-c", "from fastcc.warmup import warmup; warmup()")
    cache = cache_of(installed)
    for build in (ROOT / "fastcc.cache").glob("*.nbc"):
        shutil.copy(build, cache)
    script = """
import importlib.util, numpy as np, numba.core.event, fastcc, fastcc.models
assert importlib.util.find_spec("scipy") is None
rng = np.random.default_rng(0)
camera = fastcc.Camera.from_tuning_file({"rpi.awb": {"ct_curve": [3000, 0.8, 0.4, 6000, 0.5, 0.7]}})
with numba.core.event.install_recorder("numba:compile") as compiled:
    for shape in [(48, 64, 3), (480, 641, 3), (480, 640, 4)]:
        for dtype in ("u1", "u2", "f4", "f8"):
            picture = rng.uniform(1, 200, shape).astype(dtype)
            picture[:20] = 0
            fastcc.balance(picture), fastcc.balance(picture, fastcc.estimate_map(picture)).shape
    fastcc.estimate_map(picture).illuminant
    for model in fastcc.models.BUNDLED:
        assert fastcc.estimate(picture, model).valid
    tracker, octets = fastcc.Tracker(), rng.integers(100, 150, (480, 840), np.uint8)
    for layout in ("SBGGR8", "SBGGR16", "SGRBG10_CSI2P", "SGBRG12_CSI2P", "YUV420", "YUYV"):
        tracker.reset()
        assert tracker.update(fastcc.Frame(octets, layout, camera=camera), (2, 1.5)).cct > 0
assert not compiled.buffer, {event.data["dispatcher"] for _, event in compiled.buffer}
"""
    run(installed, "-c", script, cwd=tmp_path)


def cache_of(python):
    cache = next(python.parents[1].glob("lib/*/site-packages")) / "fastcc.cache"
    cache.mkdir(exist_ok=True)
    return cache


def unprivileged(python):
    """Root may write anywhere, so it becomes nobody. It may still read, as Python may be in root's home."""
    if os.geteuid() != 0:
        return [python]
    if shutil.which("setpriv") is None:
        pytest.skip("as root, this needs setpriv")
    reading = ("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search")
    return ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *reading, python]


@posix_only
def test_a_read_only_install_with_no_home(installed, tmp_path):
    user, cache = unprivileged(installed), cache_of(installed)
    home = tmp_path / "home"
    home.mkdir()
    home.chmod(0o777)
    homeless = {"model": "gray-world", "cwd": home, "HOME": "/dev/null/home"}
    for build in cache.glob("*.nbc"):
        build.unlink()

    cache.chmod(0o555)
    gains, _, compiled = estimate_in(*user, **homeless)
    assert compiled > 0 and not list(cache.glob("*.nbc"))
    with pytest.raises(AssertionError, match="NUMBA_CACHE_DIR"):
        run(*user, "-c", "from fastcc.warmup import warmup; warmup()", cwd=home, HOME=homeless["HOME"])

    cache.chmod(0o755)
    assert estimate_in(installed, **homeless)[0] == gains
    cache.chmod(0o555)
    assert estimate_in(*user, **homeless)[::2] == [gains, 0]
    assert estimate_in(*user, **homeless | {"HOME": str(home)})[::2] == [gains, 0]
    assert not list(home.iterdir())
    cache.chmod(0o755)


def test_a_damaged_or_outdated_build_is_compiled_again(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy" / "constant.py").write_text("VALUE = 1")
    (tmp_path / "toy" / "user.py").write_text(
        "from fastcc.kernels.compilation import kernel\n"
        "from .constant import VALUE\n"
        "@kernel\ndef value():\n    return VALUE\n"
    )

    def value_and_hits():
        script = "from toy.user import value; print(value(), value.stats.cache_hits.total())"
        return run(sys.executable, "-Bc", script, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path)).split()

    assert [value_and_hits(), value_and_hits()] == [["1", "0"], ["1", "1"]]
    build = next(tmp_path.glob("fastcc/*.nbc"))
    build.write_bytes(build.read_bytes()[:-100] + bytes(100))
    assert value_and_hits() == ["1", "0"]
    (tmp_path / "toy" / "constant.py").write_text("VALUE = 2")
    assert value_and_hits() == ["2", "0"]
