import tracemalloc

import numpy as np
import pytest

import fastcc
from fastcc.colour.spaces import angular_error
from fastcc.frames.sampling import sample
from fastcc.kernels.hulls import BLOCK_PIXELS, find_candidates, pack_blocks
from fastcc.models import Model, load_model
from fastcc.models.catalogue import WEIGHTS
from fastcc.models.patch_cnn import PatchCnn
from tests.models.plain_cnn import plain_lights, random_weights
from tests.models.planes import awkward_planes
from tests.scenes import LIGHT, scene

FORMS = {"cnn": (False, 1), "cnn-sp": (True, 1), "cnn-ms": (False, 4), "cnn-mssp": (True, 4)}


def cells_of_colours(size):
    """Clouds that strain a hull: round, thin, flat, straight, tiny, repeated, masked and constant."""
    rng = np.random.default_rng(size)
    shape = (size, 3, 64)
    cloud, shade = rng.random(shape), rng.random((size, 1, 64))
    gray = shade * LIGHT[:, None]
    spike = np.where(np.arange(size)[:, None, None] == 3, 500, 1)
    clouds = [cloud, gray + 1e-2 * cloud, gray + 1e-5 * cloud, gray, gray + shade[::-1], 0.5 + 1e-6 * cloud]
    clouds += [
        1e-7 * cloud,
        np.rint(3 * cloud),
        cloud * (shade < 0.2),
        cloud * spike,
        0 * cloud,
        0 * cloud + 1,
    ]
    return [np.ascontiguousarray(colours, np.float32) for colours in clouds]


def candidates(pixels):
    kept = np.empty(64, np.uint64)
    find_candidates(pixels, kept)
    return kept, (kept >> np.arange(len(pixels), dtype=np.uint64)[:, None]) & 1 == 1


@pytest.mark.parametrize("size", [16, 64])
def test_dropped_pixels_never_change_a_maximum(size):
    filters = np.random.default_rng(0).standard_normal((3, 400))
    # Half of them ignore gray, and so see only how thin the thin clouds are.
    filters[:, ::2] -= np.outer(LIGHT, LIGHT @ filters[:, ::2]) / (LIGHT @ LIGHT)
    for pixels in cells_of_colours(size):
        responses = pixels.transpose(0, 2, 1) @ filters
        pruned = responses.max(axis=0, initial=-np.inf, where=candidates(pixels)[1][..., None])
        np.testing.assert_allclose(pruned, responses.max(axis=0), rtol=1e-12, atol=1e-12 * pixels.max())


def test_many_pixels_are_dropped():
    cloud = np.exp(np.random.default_rng(0).normal(0, 0.3, (64, 3, 64))).astype(np.float32)
    assert candidates(cloud)[1].mean() < 0.55
    assert (candidates(0 * cloud)[1].sum(axis=0) == 1).all()


@pytest.mark.parametrize("size", [16, 64])
def test_blocks_hold_every_kept_pixel_and_none_from_another_cell(size):
    for pixels in cells_of_colours(size):
        kept, flags = candidates(pixels)
        colours, places, blocks = np.empty((4096, 3), np.float32), np.empty(64, int), np.empty((64, 2), int)
        packed = []
        for depth, cells in blocks[: pack_blocks(pixels, kept, colours, places, blocks)]:
            assert depth * cells <= BLOCK_PIXELS
            packed += list(colours[: depth * cells].reshape(depth, cells, 3).swapaxes(0, 1))
            colours = colours[depth * cells :]
        for cell, place in enumerate(places):
            wanted, everything = pixels[flags[:, cell], :, cell], pixels[:, :, cell]
            assert {*map(bytes, wanted)} <= {*map(bytes, packed[place])} <= {*map(bytes, everything)}


@pytest.mark.parametrize(("salient", "scales"), FORMS.values())
def test_outputs_match_the_plain_network(salient, scales):
    weights = random_weights(scales)
    cnn = PatchCnn(weights, salient)
    for planes in [sample(fastcc.Frame(scene()), None).planes, *list(awkward_planes())[::3]]:
        expected = plain_lights(weights, planes, salient)
        np.testing.assert_allclose(cnn.patch_lights(planes[None])[0][0], expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", FORMS)
def test_bundled_forms_have_the_papers_size(name):
    cnn, (salient, scales) = load_model(name).estimators["camera"], FORMS[name]
    assert cnn.salient == salient
    assert sum(array.size for array in cnn.weights) == {1: 154_723, 4: 618_403}[scales]
    assert (WEIGHTS / f"{name}.npz").stat().st_size < 400_000 * scales


@pytest.mark.parametrize("name", FORMS)
def test_any_planes_give_a_proper_belief(name):
    salient, scales = FORMS[name]
    for cnn in (load_model(name).estimators["camera"], PatchCnn(random_weights(scales), salient)):
        for planes in awkward_planes():
            u, v, uu, uv, vv, _ = cnn.locate(planes, None)
            assert np.isfinite([u, v]).all()
            assert uu > 0
            assert uu * vv > uv**2


@pytest.mark.parametrize("name", FORMS)
def test_bundled_forms_beat_gray_world_on_unseen_scenes(name, shared):
    data = fastcc.load_dataset(shared / "data" / "intel-tau-384x256")
    lights = [fastcc.estimate(frame, name) for frame in data.images]
    errors = angular_error([light.illuminant for light in lights], data.illuminants)
    assert errors.mean() < 0.8 * fastcc.training.score(data, "gray-world").errors.mean()
    assert 0.5 < np.mean([light.error for light in lights]) / errors.mean() < 2


@pytest.mark.parametrize("name", FORMS)
def test_a_call_allocates_under_a_megabyte(name):
    image = scene(1080, 1920)
    fastcc.estimate(image, name)
    tracemalloc.start()
    fastcc.estimate(image, name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


def test_a_model_file_gives_the_same_light(tmp_path):
    Model("cnn-mssp", load_model("cnn-mssp").estimators).save(tmp_path / "model.npz")
    assert fastcc.estimate(scene(), tmp_path / "model.npz") == fastcc.estimate(scene(), "cnn-mssp")


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("filters", np.zeros((2, 3, 240)), "1 or 4 scales"),
        ("hidden", np.zeros((1, 16, 240, 39)), "hidden should be"),
        ("output", np.full((40, 3), 1e30), "too large"),
        ("output_bias", np.full(3, np.nan), "not finite"),
    ],
)
def test_damaged_weights_are_refused(name, array, message):
    with pytest.raises(fastcc.FastccError, match=message):
        PatchCnn.from_arrays({**PatchCnn(random_weights(1), False).arrays(), name: array})
