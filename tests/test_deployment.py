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
from fastcc.kernels import storing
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
    # What runs from the checkout shares its compiled code.
    dropped = ("PYTHON",) if cwd == ROOT else ("NUMBA", "PYTHON", "XDG")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    done = subprocess.run(
        command, cwd=cwd, env=inherited | environment, capture_output=True, text=True, timeout=1800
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
def test_a_wheel_holds_every_file_of_the_package(installed, repository):
    package = cache_of(installed).with_name("fastcc")
    tracked = run("git", "ls-files", "fastcc", "kernels", ":!fastcc/kernels", cwd=repository).split()
    assert [name for name in tracked if not (package / name.removeprefix("fastcc/")).is_file()] == []


@posix_only
def test_after_warmup_a_wheel_needs_only_numpy_and_numba_and_compiles_nothing(installed, tmp_path):
    # To save time, warm-up may take the checkout's builds, from where a user's own would be.
    (tmp_path / "fastcc").symlink_to(next(folder for folder in storing.folders() if folder.exists()))
    (folder := tmp_path / "work").mkdir()
    limits = "--layout rgb rgba SBGGR8 SBGGR16 SGRBG10_CSI2P yuv420p YUYV --dtype uint8 uint16 float32"
    run(installed, "-m", "fastcc", "warmup", *limits.split(), cwd=folder, XDG_CACHE_HOME=str(tmp_path))
    script = """
import importlib.util, numpy as np, numba.core.event, fastcc, fastcc.models
assert importlib.util.find_spec("scipy") is None
rng = np.random.default_rng(0)
camera = fastcc.Camera.from_tuning_file({"rpi.awb": {"ct_curve": [3000, 0.8, 0.4, 6000, 0.5, 0.7]}})
with numba.core.event.install_recorder("numba:compile") as compiled:
    for shape in [(48, 64, 3), (480, 641, 3), (480, 640, 4)]:
        for dtype in ("u1", "u2", "f4"):
            picture = (rng.uniform(1, 200, shape) * np.linspace(1, 0.5, shape[2])).astype(dtype)
            picture[:20] = 0
            fastcc.balance(picture), fastcc.balance(picture, fastcc.estimate_map(picture))
            fastcc.balance(picture, (0.5, 1, 0.7), out=picture)
            fastcc.balance_batch(np.array([picture, picture]))
    fastcc.estimate_map(picture).illuminant
    for model in fastcc.models.BUNDLED:
        assert fastcc.estimate(picture, model).valid and fastcc.estimate_map(picture, model).valid
        assert fastcc.estimate_batch([picture, picture], model).valid.all()
    tracker, octets = fastcc.Tracker(), rng.integers(100, 150, (480, 840), np.uint8)
    for layout in ("SBGGR8", "SBGGR16", "SGRBG10_CSI2P", "YUV420", "YUYV"):
        tracker.reset()
        frame = fastcc.Frame(octets, layout, camera=camera)
        assert tracker.update(frame, (2, 1.5)).cct > 0
        if frame.pixels.writable:
            fastcc.balance(frame), fastcc.balance(frame, fastcc.estimate_map(frame))
assert not compiled.buffer, {event.data["dispatcher"] for _, event in compiled.buffer}
"""
    run(installed, "-c", script, cwd=folder, XDG_CACHE_HOME=str(folder))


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
        run(*user, "-m", "fastcc", "warmup", cwd=home, HOME=homeless["HOME"])

    cache.chmod(0o755)
    assert estimate_in(installed, **homeless)[0] == gains
    cache.chmod(0o555)
    assert estimate_in(*user, **homeless)[::2] == [gains, 0]
    assert estimate_in(*user, **homeless | {"HOME": str(home)})[::2] == [gains, 0]
    assert not list(home.iterdir())
    cache.chmod(0o755)
