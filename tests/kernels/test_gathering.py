"""Each gatherer against plain NumPy."""

import numpy as np
import pytest

from fastcc import Frame
from fastcc.kernels.exclusion import mask_applier
from tests import buffers

DTYPES = ["u1", "u2", ">u2", "i2", ">i4", "u8", "f2", ">f2", "f4", "f8", ">f8"]


def gather(frame, rows, columns, blocks=True):
    out = np.empty((4, len(rows), len(columns)), np.float32)
    frame.pixels.gather(np.array(rows, np.uint32), np.array(columns, np.uint32), blocks, out)
    return out


def whole(frame):
    return gather(frame, range(0, frame.height - 1, 2), range(0, frame.width - 1, 2))


def unaligned(image):
    return np.frombuffer(b"\0" + image.tobytes(), image.dtype, offset=1).reshape(image.shape)


def views(image):
    """The same pixels in other memory, each with its layout."""
    yield image, "rgb"
    yield np.asfortranarray(image), "rgb"
    yield image[::-1, ::-1].copy()[::-1, ::-1], "rgb"
    yield np.repeat(image, 2, axis=1)[:, ::2], "rgb"
    yield np.pad(image, ((0, 0), (1, 2), (0, 0)))[:, 1:-2], "rgb"
    yield np.moveaxis(np.moveaxis(image, 2, 0).copy(), 0, 2), "rgb"
    yield unaligned(image), "rgb"
    yield image[..., ::-1].copy(), "bgr"
    yield image[..., ::-1], "bgr"
    yield image[..., [0, 1, 2, 0]].copy(), "rgba"
    yield image[..., [2, 1, 0, 0]].copy(), "bgra"


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("blocks", [False, True])
def test_rgb(dtype, blocks):
    image = np.random.default_rng(0).uniform(0, 255 if dtype == "u1" else 30000, (9, 37, 3)).astype(dtype)
    step = 1 + blocks
    values = image.astype(float)
    for rows, columns in [(range(0, 10 - step, step), range(0, 38 - step, step)), ([1, 7], [0, 5, 35])]:
        corners = np.array(
            [values[np.add(rows, y)][:, np.add(columns, x)] for y, x in np.ndindex(step, step)]
        )
        expected = [*np.moveaxis(corners.mean(axis=0), 2, 0), corners.max(axis=(0, 3))]
        for data, layout in views(image):
            np.testing.assert_allclose(
                gather(Frame(data, layout), rows, columns, blocks), expected, rtol=1e-6
            )


def test_every_half_float():
    halves = np.arange(65536, dtype=np.uint16).view(np.float16)
    found = gather(Frame(np.repeat(halves, 3).reshape(1, -1, 3)), [0], range(65536), False)[0, 0]
    usable = np.isfinite(halves) & ~np.signbit(halves)
    np.testing.assert_array_equal(found[usable], halves[usable])
    assert (found[~usable] == -np.inf).all()


@pytest.mark.parametrize(("dtype", "bad"), [("i2", -1), ("f4", -1), ("f4", np.nan), ("f2", np.inf)])
def test_one_bad_pixel_spoils_only_its_block(dtype, bad):
    image = np.full((2, 4, 3), 100, dtype)
    image[1, 1, 2] = bad
    assert np.isfinite(whole(Frame(image))[2, 0]).tolist() == [False, True]


def quad_colour(window):
    """Red, green, blue and the peak of a 4×4 `window` whose central quad is RGGB."""
    taps, turned = np.array([0, 3, 0, 1]) / 4, window[::-1, ::-1]

    def green_at_red(w):
        pairs = np.array([w[1, [0, 2]], w[[0, 2], 1]])
        return np.average(pairs.mean(axis=1), weights=(np.ptp(pairs, axis=1) + 0.04 * pairs.mean()) ** -2)

    own = np.array([window[1, 1], (window[1, 2] + window[2, 1]) / 2, window[2, 2]])
    sharp = (2 * own[1] + green_at_red(window) + green_at_red(turned)) / 4

    def red(w):
        greens = [green_at_red(w), w[[0, 2], 3].mean(), w[3, [0, 2]].mean(), (w[2, 3] + w[3, 2]) / 2]
        blurred = np.average(greens, weights=[9, 3, 3, 1])
        return taps @ w @ taps * (1 + np.clip(sharp / blurred - 1, -1, 1) / 2)

    green = (sharp + taps @ (window + window.T) @ taps[::-1] / 2) / 2
    limit = 3 * abs(window[1, 2] - window[2, 1])
    return [*np.clip([red(window), green, red(turned)], own - limit, own + limit), window[1:3, 1:3].max()]


def test_black_does_not_change_a_mosaics_interpolation():
    counts, black = np.random.default_rng(0).integers(0, 200, (6, 40), np.uint16), (60.0, 64.0, 64.0, 70.0)
    raised, out = counts + np.tile(np.uint16(black).reshape(2, 2), (3, 20)), np.empty((4, 3, 20), np.float32)
    places = (np.arange(0, size, 2, np.uint32) for size in counts.shape)
    Frame(raised, "SRGGB10").pixels.gather(*places, True, out, black)
    expected = whole(Frame(counts, "SRGGB10"))[:3] + np.reshape([60, 64, 70], (3, 1, 1))
    np.testing.assert_allclose(out[:3], expected, rtol=1e-4)


@pytest.mark.parametrize("order", buffers.ORDERS)
@pytest.mark.parametrize("form", ["8", "10", "16", "10_CSI2P", "12_CSI2P", "14_CSI2P"])
def test_bayer(order, form):
    bits = int(form.removesuffix("_CSI2P"))
    counts = np.random.default_rng(0).integers(0, 2**bits, (6, 40)).astype("u1" if bits == 8 else "<u2")
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(counts, 1, "reflect"), (4, 4))[::2, ::2]
    down, across = (1 - 2 * place for place in divmod(order.index("R"), 2))
    expected = np.moveaxis([[quad_colour(w[::down, ::across] * 1.0) for w in row] for row in windows], 2, 0)
    data = buffers.pack(counts, bits) if "CSI2P" in form else counts
    for rows in (data, np.asfortranarray(data), buffers.pad(data, 96)):
        np.testing.assert_allclose(whole(Frame(rows, f"S{order}{form}", width=40)), expected, rtol=1e-4)


@pytest.mark.parametrize("dtype", [">u2", "i2", "f4", "f8"])
def test_a_mosaic_of_other_numbers_and_odd_size(dtype):
    counts = np.random.default_rng(0).integers(0, 4096, (7, 41), np.uint16)
    np.testing.assert_array_equal(
        whole(Frame(counts.astype(dtype), "SGBRG12")), whole(Frame(counts, "SGBRG12"))
    )


@pytest.mark.parametrize("layout", buffers.YUV)
@pytest.mark.parametrize("matrix", buffers.LUMA_WEIGHTS)
@pytest.mark.parametrize("span", ["limited", "full"])
def test_yuv(layout, matrix, span):
    colours = np.random.default_rng(0).uniform(0, 255, (3, 21, 3))
    data = buffers.yuv(colours.repeat(2, 0).repeat(2, 1), layout, matrix, span == "full", padding=6)
    found = whole(Frame(data, layout, width=42, yuv_matrix=matrix, yuv_range=span))
    # Rounding to 8 bits moves a channel by up to 1.7 counts.
    np.testing.assert_allclose(found, [*np.moveaxis(colours, 2, 0), colours.max(axis=2)], atol=1.7)


@pytest.mark.parametrize("reach", [0, 1, 2])
def test_a_mask_spoils_the_samples_that_touch_it(reach):
    mask = np.random.default_rng(0).random((12, 20)) > 0.05
    grown = np.pad(mask, reach // 2, constant_values=True)
    expected = np.lib.stride_tricks.sliding_window_view(grown, (2**reach,) * 2)[::2, ::2].all(axis=(2, 3))
    out = np.zeros((4, 6, 10), np.float32)
    kept = mask_applier(mask.dtype)(
        mask, reach, np.arange(0, 12, 2, np.uint32), np.arange(0, 20, 2, np.uint32), out
    )
    assert kept == expected.sum() and (np.isfinite(out[1]) == expected).all()
