"""Small calls that between them reach every kernel of some models, layouts and dtypes."""

import contextlib
import itertools
import mmap
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np

from .balancing.correction import balance
from .batches import estimate_batch
from .colour.camera import Camera
from .colour.shading import Shading, neighbours
from .colour.tuning import ToneCurve
from .errors import FastccError
from .estimation import estimate
from .frames.frame import Frame
from .frames.layouts import BayerPixels, Layout, RgbPixels
from .frames.names import find_layout, table
from .frames.sampling import sample, sample_stack
from .kernels import developing, storing
from .kernels.heads import judge_casts
from .kernels.mosaics import group_of
from .light import Light
from .maps.estimation import estimate_map
from .maps.field import Field
from .maps.smoothing import fill_holes, guided_filter, resize
from .models import BUNDLED, load_model
from .models.context_net import RENDERED_OUTPUTS
from .models.either import decoded
from .posterior import Posterior
from .tracking.tracker import Tracker

USUAL_DTYPES = ("uint8", "uint16", "float32", "float64")
# A worker past this many bytes starts no more steps. With the compiler loaded, one adds about 45 MB.
_RETIRING_SIZE = 180e6
# Frames this large are read in blocks, and smaller ones by the pixel.
_SIZE, _THUMBNAIL = (256, 256), (48, 64)
# 16-bit sRGB this large is corrected through a table.
_PHOTOGRAPH = (600, 600)

Step = Callable[..., object]
Maker = Callable[..., Frame]


def rehearse(start: int, **limits: Any) -> tuple[int | None, str | None]:
    """Take steps from `start` while memory allows. Returns the next, if any, and any reason to give up."""
    try:
        if not storing.can_store():
            raise FastccError(
                "there is nowhere to keep compiled code: the folder that holds fastcc and the home folder "
                "are read-only. Run this as the user who installed fastcc, or set NUMBA_CACHE_DIR to a "
                "folder that only you can write"
            )
        numba.njit(lambda: np.ones(1))()  # Loads the compiler now, so that its size is counted.
        for number, step in itertools.islice(enumerate(steps(**limits)), start, None):
            if number > start and _resident_bytes() > _RETIRING_SIZE:
                return number, None
            step()
    except FastccError as error:
        return None, str(error)
    return None, None


def steps(models: list[str] | None, layouts: list[str] | None, dtypes: list[str] | None) -> Iterator[Step]:
    """Each compiles little that those before it have not, so that none needs much memory."""
    for path in set(models or ()) - set(BUNDLED):
        load_model(path)  # A wrong name is refused before the wait.
    forms = forms_of(layouts, dtypes)
    # Models never learn the layout, so one frame of each encoding serves them.
    for_models: dict[tuple[str | None, bool], Maker] = {}
    for layout, dtype in forms:
        for encoding in _encodings(layout, dtype):
            make: Maker = partial(example, layout, dtype, encoding=encoding)
            for_models.setdefault((encoding, dtype == np.uint8), make)
            yield from _layout_steps(make, layout, dtype, encoding)
    if layouts is None:
        yield rehearse_developing
    yield _judge_a_picture
    yield _smooth_a_map
    for model, make in itertools.product(BUNDLED if models is None else models, for_models.values()):
        for camera in (None, _toned_camera()):
            yield from _model_steps(partial(make, camera=camera), model)


def _layout_steps(make: Maker, layout: Layout, dtype: np.dtype, encoding: str | None) -> Iterator[Step]:
    encoding = encoding or ("srgb" if dtype == np.uint8 else None)
    yield lambda: sample(make(), encoding)
    yield lambda: sample(make(), encoding, np.ones(_SIZE, bool))
    if layout.family is BayerPixels:
        yield lambda: sample(make(camera=_shaded_camera()), encoding)
    if layout.family is RgbPixels:
        yield lambda: sample(make(_THUMBNAIL), encoding)
        for size in (_SIZE, _THUMBNAIL):
            yield lambda size=size: _sample_as_a_stack(make(size), encoding)
        yield lambda: _correct(_cropped(make()), encoding, False, 0)
    if layout.family is RgbPixels and (dtype, encoding) == (np.uint16, "srgb"):
        yield lambda: _correct(make(_PHOTOGRAPH), encoding, False, 0)
    toned = encoding in (None, "srgb")
    for local, shoulder in itertools.product((False, True), (0, 0.5) if toned else (0,)):
        yield lambda local=local, shoulder=shoulder: _correct(make(), encoding, local, shoulder)


def _model_steps(make: Maker, model: str) -> Iterator[Step]:
    yield lambda: estimate(make(), model)
    yield lambda: estimate_batch([make(), make()], model)
    yield lambda: estimate_map(make(), model).illuminant
    yield lambda: estimate_map(make(), model, window=_SIZE[0] // 2)
    yield lambda: _track(make(), Tracker(model=model))
    yield lambda: _track(make(), Tracker(local=True, model=model))


def _judge_a_picture() -> None:
    """A model reaches these only if it takes an undeclared frame for a finished picture."""
    decoded(np.ones((3, 4, 4), np.float32))
    judge_casts(np.zeros((1, RENDERED_OUTPUTS), np.float32), np.zeros((1, len(Posterior._fields))))


def _smooth_a_map() -> None:
    """And these only if it sees several lights."""
    cells = fill_holes(np.zeros((2, 4, 4), np.float32), np.eye(4, dtype=bool))
    guided_filter(np.ones((3, 8, 8), np.float32), resize(cells, 8, 8), 2)


def _correct(frame: Frame, encoding: str | None, local: bool, shoulder: float) -> None:
    """With a light of its own, since a model may find nothing to correct."""
    light = Light(Posterior(0.2, -0.1, shoulder=shoulder), encoding)
    uv = np.linspace(-0.2, 0.2, 32, dtype=np.float32).reshape(2, 4, 4)
    if frame.pixels.writable:
        balance(frame, Field(uv, light, frame.height, frame.width) if local else light)


def _sample_as_a_stack(frame: Frame, encoding: str | None) -> None:
    sample_stack(frame.data[None], frame, encoding)


def _track(frame: Frame, tracker: Tracker[Any]) -> None:
    for applied in (None, None, (1.5, 1.5), (1.8, 1.3)):
        tracker.update(frame, applied)


def _toned_camera() -> Camera:
    camera = Camera.from_gray_card((0.5, 1, 0.7))
    camera.tone_curve = ToneCurve((0.0, 0.2, 1.0), (0.0, 0.5, 1.0))
    return camera


def _shaded_camera() -> Camera:
    camera = Camera.from_gray_card((0.5, 1, 0.7))
    camera.shading = Shading.of_cells(np.ones((1, 1, 1, 3)))
    return camera


def rehearse_developing() -> None:
    """With the types that a RAW file brings, since LibRaw may not be installed."""
    counts, ones, places = np.ones((1, 3), np.uint16), np.ones((3, 3, 4), np.float32), neighbours([0], [0])
    developing.scale_sites(counts, (0, 0), np.zeros((1, 1), np.uint8), ones[0, 0], ones, places, places, 1.0)
    developing.render(counts[:0], ones[0], ones[0, 0], counts[0])


def _cropped(frame: Frame) -> Frame:
    return Frame(frame.data[::2, ::2], frame.layout, frame.encoding)


def _encodings(layout: Layout, dtype: np.dtype) -> tuple[str | None, ...]:
    if layout.family.encoding:
        return (layout.family.encoding,)
    # Other integers have no usual white level, which sRGB needs.
    return (None, "camera", "srgb") if dtype.kind == "f" or dtype.char in "BH" else (None, "camera")


def example(layout: Layout, dtype: np.dtype, size: tuple[int, int] = _SIZE, **declared: Any) -> Frame:
    """A frame of smooth waves in any layout."""
    height, width = size
    across, down = layout.chroma
    if layout.family is BayerPixels:
        pixels, words = group_of(layout.packing, layout.bits)
        columns = width * words // pixels
    else:
        columns = (
            width * len(layout.order) if layout.family is RgbPixels else width + 2 * width // (across * down)
        )
    y, x = np.ogrid[:height, :columns]
    waves = 0.5 + 0.15 * np.sin(x / 41 + y / 23) + 0.1 * np.sin(y / 11 + x % 4) + 0.05 * np.sin(x / 7)
    if dtype.kind != "f":
        bits = (
            layout.bits
            if layout.bits and not layout.packing
            else min(16, 8 * dtype.itemsize - (dtype.kind == "i"))
        )
        waves = np.rint(waves * (2**bits - 1)) * 2**layout.shift
    data = waves.astype(dtype).ravel()
    name = next(
        (names[0] for found, own in table() if found == layout for names in own.values() if names),
        layout.name,
    )
    return Frame(data, name, width=width, height=height, **declared)


def forms_of(names: list[str] | None, dtype_names: list[str] | None) -> list[tuple[Layout, np.dtype]]:
    """Each layout, with each dtype that its buffers may have."""
    dtypes = [_pixel_dtype(name) for name in (USUAL_DTYPES if dtype_names is None else dtype_names)]
    forms = []
    for layout in [row[0] for row in table()] if names is None else map(find_layout, names):
        own = np.dtype(layout.word if layout.bits > 8 and not layout.packing else np.uint8)
        if not layout.bits:
            forms += [(layout, dtype) for dtype in dtypes]
        elif names is not None or own.newbyteorder("=") in dtypes:
            forms.append((layout, own))
    if not forms:
        raise FastccError("there is nothing to compile: name at least one layout and one dtype")
    return forms


def _pixel_dtype(name: str) -> np.dtype:
    with contextlib.suppress(TypeError, ValueError, SyntaxError):
        if (dtype := np.dtype(name)).kind in "uif":
            return dtype
    raise FastccError(f"{name!r} is no dtype of pixels; use one such as {', '.join(USUAL_DTYPES)}")


def _resident_bytes() -> int:
    """0 where the system does not say, so that one process does it all."""
    with contextlib.suppress(OSError):
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
    return 0
