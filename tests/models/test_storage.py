"""The model file."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import fastcc
from fastcc import FastccError
from fastcc.models import storage
from fastcc.models.catalogue import WEIGHTS
from fastcc.models.registry import BUNDLED, TRAINED
from tests.scenes import scene

S = scene(48, 64)


@pytest.mark.parametrize("name", BUNDLED)
def test_a_saved_model_gives_the_same_answers(name, tmp_path):
    model, path = fastcc.load_model(name), tmp_path / "model.npz"
    model.save(path)
    assert fastcc.load_model(path).trained_on == model.trained_on
    assert fastcc.estimate(S, path).posterior == pytest.approx(fastcc.estimate(S, name).posterior, abs=1e-6)
    np.testing.assert_allclose(fastcc.estimate_map(S, path).uv, fastcc.estimate_map(S, name).uv, atol=1e-4)


def test_bundled_models_are_small_and_say_what_they_saw():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 15 * 10**6
    for name in TRAINED:
        sets = fastcc.load_model(name).trained_on["sets"]
        assert [data["name"] for data in sets] == ["gehler", "nus", "intel-tau"]
        assert all(data["fingerprints"] for data in sets)


def test_a_replaced_file_is_read_again(tmp_path):
    for name in ("ffcc", "gray-world"):
        fastcc.load_model(name).save(tmp_path / "model.npz")
        assert fastcc.load_model(tmp_path / "model.npz").method == name


def test_a_cut_or_spoilt_file_is_refused(tmp_path):
    whole, rng = (WEIGHTS / "ffcc.npz").read_bytes(), np.random.default_rng(0)
    for number, place in enumerate([0, 10, *rng.integers(1000, len(whole) - 2000, 10)]):
        for kind, content in {
            "cut": whole[:place],
            "spoilt": whole[:place] + bytes(500) + whole[place + 500 :],
        }.items():
            (path := tmp_path / f"{kind}{number}.npz").write_bytes(content)
            with pytest.raises(FastccError, match=path.name):
                fastcc.load_model(path)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_foreign_file_is_refused_and_never_executed(tmp_path):
    trap = Trap(tmp_path / "sprung")
    np.savez(tmp_path / "objects.npz", header=np.array([trap]))
    np.savez(tmp_path / "arrays.npz", weights=np.ones(3))
    np.savez(tmp_path / "list.npz", header=np.array("[1]"))
    np.save(tmp_path / "array.npy", np.ones(3))
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps(trap))
    (tmp_path / "folder").mkdir()
    for path in list(tmp_path.iterdir()):
        with pytest.raises(FastccError, match=path.name):
            fastcc.load_model(path)
    assert not trap.path.exists()


@pytest.mark.parametrize(
    ("header", "arrays", "cause"),
    [
        ({"version": 3}, {}, "upgrade fastcc"),
        ({"estimators": {"any": "os.system"}}, {}, "unknown kind"),
        ({"frames": {"black": [-1], "white": None, "scale": None, "camera": None}}, {}, "black"),
        ({"frames": {"black": None, "white": 1, "scale": 1, "camera": {"xyz_to_camera": 1}}}, {}, "lacks"),
        ({"estimators": {}}, {}, "no estimator"),
        ({}, {"camera/second": np.ones((3, 3))}, "shape"),
        ({}, {"camera/output": np.full((5, 128), np.nan)}, "not finite"),
        ({}, {"rendered/coarse": np.ones((2, 4))}, "shape"),
        ({}, {"any/hidden": np.ones((2, 4))}, "shape"),
    ],
)
def test_contents_that_do_not_fit_are_named(header, arrays, cause, tmp_path):
    with np.load(WEIGHTS / "default.npz") as file:
        text = json.dumps(json.loads(str(file["header"])) | header)
        np.savez(tmp_path / "edited.npz", **dict(file) | arrays | {"header": np.array(text)})
    with pytest.raises(FastccError, match=cause):
        fastcc.load_model(tmp_path / "edited.npz")


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 1000)
    with pytest.raises(FastccError, match="limit"):
        storage.read(WEIGHTS / "ffcc.npz")


def test_a_file_of_format_1_still_opens_and_means_the_same():
    """It holds every kind of estimator, and is never saved again. The lights are what it first gave."""
    model = fastcc.load_model(Path(__file__).with_name("format-1.npz"))
    assert model.estimators["any"].mapped
    assert fastcc.estimate(fastcc.Frame(S, encoding="linear"), model).posterior.shoulder == 0
    frames = [
        fastcc.Frame(S, camera_name="a", iso=200),
        fastcc.Frame(S, encoding="camera"),
        fastcc.Frame(S, camera=fastcc.Camera.from_gray_card((0.5, 1, 0.7))),
        fastcc.Frame(S, encoding="linear"),
    ]
    first_gave = [[0.77921, 0.35798], [0.64379, 0.6403], [0.76859, 0.49084], [0.67375, 0.35316]]
    np.testing.assert_allclose(
        [fastcc.estimate(f, model).posterior[:2] for f in frames], first_gave, atol=2e-3
    )
