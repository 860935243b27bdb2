import numpy as np
import pytest

import fastcc
from fastcc.colour.spaces import angular_error
from fastcc.training.data import folders
from tests.io.samples import save_dng, save_png, sensor_counts
from tests.scenes import LIGHT, scene

CLEAN = "file,r,g,b,camera,fold\nim/a.png,0.5,1,0.7,One,1\nim/b.png,0.625,1,0.4,Twö,2\n"
SEMICOLONS = CLEAN.replace(",", ";").replace("0.", "0,")


@pytest.fixture
def load(tmp_path):
    for seed, name in enumerate("ab"):
        save_png(tmp_path / f"im/{name}.png", sensor_counts(seed))

    def from_text(text, encoding="utf-8", **options):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return fastcc.load_dataset(tmp_path, **options)

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        SEMICOLONS,
        "\ufeffMy camera;;\r\n;;\r\n"
        + SEMICOLONS.replace("file;r;g;b", "File; R; G; B").replace("\n", "\r\n;;;\r\n"),
        CLEAN.replace("One", "\xa0One "),
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n").replace("im/", "im\\"),
        CLEAN.replace("0.5", '"0,5"')
        .replace("0.7", '"0,7"')
        .replace("0.625", '"0,625"')
        .replace("0.4", '"0,4"'),
        CLEAN.replace("0.5,1,0.7", '5E+02,"1,000.0",700').replace("One,1", "One,1.0"),
    ],
)
def test_spreadsheet_forms_give_the_same_data_set(load, text):
    clean, data = load(CLEAN), load(text)
    np.testing.assert_allclose(data.illuminants, clean.illuminants)
    assert (data.cameras, data.folds.tolist()) == (["One", "Twö"], [1, 2])
    np.testing.assert_array_equal(data.images[1].data, sensor_counts(1))
    assert data.images[0].encoding == "camera"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file;r;g;b\nim/a.png;500;1.000;700", "line 2: 1.000 may have"),
        ("file,r,g,b\nim/a.png,0,5,1,0,7", "line 2 has more cells"),
        ("file,r,g,b\nim/a.png,0.5,,0.7", "line 2: give all of r, g, b"),
        ("file,r,g,b\nim/a.png,0.5,one,0.7", "line 2, column g: 'one'"),
        ("file,r,g,b\nim/a.png,0.5,0,0.7", "line 2: the light must be"),
        ("file,r,g,b\nim/c.png,1,1,1", "line 2: .*c.png: No such file"),
        ("file,r,g,b\n,1,1,1", "line 2 names no file"),
        ("file,r,g,b,R\n", "column r twice"),
        ("file,r,g,b\n", "no rows"),
        ("a,b\n1,2", "needs a header"),
        (CLEAN.replace("Twö,2", "Twö,"), "line 3 has no fold"),
    ],
)
def test_bad_labels_name_the_cause(load, text, cause):
    with pytest.raises(fastcc.FastccError, match=cause):
        load(text)


def test_other_text_encodings_are_named(load):
    with pytest.raises(fastcc.FastccError, match="CSV UTF-8"):
        load(CLEAN, "utf-16")


def test_levels_and_exposure(load):
    text = "file,r,g,b,black,white,shutter,f-number,ISO\n"
    text += "im/a.png,1,1,1,64,4095,1/250,f/2.8,100\nim/b.png,1,1,1,,,,N/A,"
    first, second = load(text, black=16).images
    assert (first.black[0], first.white, first.shot) == (64, 4095, (None, 0.004, 2.8, 100))
    assert (second.black[0], second.white, second.shot) == (16, None, (None,) * 4)


def test_a_gray_card_gives_the_light_and_is_masked_out(load, tmp_path):
    linear = scene(96, 128)
    linear[10:30, 20:50] = 0.4 * LIGHT
    save_png(tmp_path / "card.png", np.rint(linear * 4000 + 100).astype(np.uint16))
    save_dng(tmp_path / "card.dng", linear, black=100)
    data = load(
        "file,card_x,card_y,card_width,card_height\ncard.png,20,10,30,20\ncard.dng,20,10,30,20", black=100
    )
    assert angular_error(data.illuminants, LIGHT).max() < 0.1
    assert (~data.mask(0)).sum() == (~data.mask(1)[10:30, 20:50]).sum() == 600


def test_maps_and_masks(load, tmp_path):
    lights = np.zeros((96, 128, 3), np.uint8)
    lights[:, :32], lights[:, 32:64], lights[:, 64:96] = (30, 40, 120), (240, 80, 60), (9, 200, 9)
    save_png(tmp_path / "map.png", lights)
    save_png(tmp_path / "mask.png", np.where(lights[..., 1] == 200, 0, 255).astype(np.uint8))
    data = load("file,map,mask\nim/a.png,map.png,mask.png")
    assert angular_error(data.illuminants[0], (15, 8, 15)) < 1e-3
    np.testing.assert_allclose(data.maps[0][0, [0, 127]], [np.array([3, 4, 12]) / 13, (0, 0, 0)], 1e-6)
    assert data.mask(0).mean() == 0.75
    save_png(tmp_path / "map.png", lights[:9])
    with pytest.raises(fastcc.FastccError, match="its image is 128×96"):
        load("file,map\nim/a.png,map.png")


def test_the_ffcc_authors_layout(tmp_path):
    for index in (1, 2, 3):
        save_png(tmp_path / f"{index:06}.png", sensor_counts(index))
        (tmp_path / f"{index:06}.txt").write_text(f"0.{index}\n1\n0.7\n")
        (tmp_path / f"{index:06}_ccm.txt").write_text("1 0 0\n0 1 0\n0 0 1\n")
    (tmp_path / "cvfolds.txt").write_text("2\n1\n2")
    data = fastcc.load_dataset(tmp_path)
    assert data.folds.tolist() == [2, 1, 2]
    assert data.illuminants[:, 0] / data.illuminants[:, 1] == pytest.approx([0.1, 0.2, 0.3])
    (tmp_path / "cvfolds.txt").write_text("2\n1")
    with pytest.raises(fastcc.FastccError, match="2 folds for 3 images"):
        fastcc.load_dataset(tmp_path)


def test_small_images_are_held_and_large_ones_read_when_used(load, tmp_path, monkeypatch):
    held = load(CLEAN)
    monkeypatch.setattr(folders, "_SMALL_BYTES", 100)
    lazy = load(CLEAN)
    save_png(tmp_path / "im/b.png", sensor_counts()[:8])
    assert (held.images[1].height, lazy.images[1].height) == (96, 8)
