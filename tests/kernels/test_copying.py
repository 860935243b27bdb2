import numpy as np
import pytest

from fastcc.kernels.copying import narrow_to_halves, pixel_copier, widen_halves


def test_every_float16_widens_as_numpy_does_and_comes_back():
    words = np.arange(2**16).astype(np.uint16)
    wide, back = np.empty(len(words), np.float32), np.empty_like(words)
    widen_halves(words, wide)
    narrow_to_halves(wide, back)
    np.testing.assert_array_equal(wide, words.view(np.float16).astype(np.float32))
    np.testing.assert_array_equal(back.view(np.float16), words.view(np.float16))


def test_narrowing_finds_a_nearest_float16():
    rng = np.random.default_rng(0)
    values = (rng.choice([-1, 1], 10**5) * 2 ** rng.uniform(-30, 15.99, 10**5)).astype(np.float32)
    words = np.empty(len(values), np.uint16)
    narrow_to_halves(values, words)
    np.testing.assert_array_equal(
        abs(words.view(np.float16) - values), abs(values.astype(np.float16) - values)
    )


@pytest.mark.parametrize("channels", [3, 4])
def test_pixels_are_copied_from_any_strides(channels):
    image = np.random.default_rng(0).integers(2**16, size=(131, 150, channels), dtype=np.uint16)
    for view in (image[..., ::-1], image[::-2, ::3], np.asfortranarray(image), image.swapaxes(0, 1)):
        out = np.empty(view.shape, np.uint16)
        pixel_copier(image.dtype)(view, out)
        np.testing.assert_array_equal(out, view)
