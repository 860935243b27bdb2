"""Smoothing with later frames in view, on simulated recordings."""

import functools
import itertools

import numpy as np
import pytest

import fastcc
from fastcc import Frame
from fastcc.colour.spaces import angular_error
from fastcc.posterior import Posterior
from fastcc.tracking.hindsight import _windows, frames_ahead, steadied
from tests.scenes import LIGHT, scene
from tests.streams import WARMER, with_red_object

SCENE, OTHER = scene(64, 64) * 0.6, scene(64, 64, LIGHT * WARMER, seed=1) * 0.6
estimate = functools.partial(fastcc.estimate, model="gray-world")


def frames(views):
    return (Frame(view, encoding="camera", white=1) for view in views)


def lights(views, span=120):
    return np.array([light.illuminant for _, light in steadied(frames(views), estimate, span)])


def own(views):
    return np.array([estimate(frame).illuminant for frame in frames(views)])


@pytest.mark.parametrize(("count", "reach"), list(itertools.product([0, 1, 3, 4, 7, 12], [0, 1, 3])))
def test_windows_against_slices(count, reach):
    items = list(range(count))
    expected = [(items[max(0, i - reach) : i + reach + 1], min(i, reach)) for i in items]
    assert list(_windows(items, reach)) == expected


def test_a_fade_is_followed_with_no_lag():
    views = [SCENE * WARMER ** (i / 200) for i in range(200)]
    assert angular_error(lights(views), own(views))[68:-68].max() < 0.05


@pytest.mark.parametrize("second", [OTHER, SCENE * WARMER], ids=["cut", "switch"])
def test_shots_do_not_affect_each_other(second):
    views = [SCENE] * 20 + [second] * 3 + [SCENE] * 20
    assert angular_error(lights(views), own(views)).max() < 1e-3
    assert [moment.shot for moment in steadied(frames(views), estimate)] == [0] * 20 + [1] * 3 + [2] * 20


def test_a_brief_object_is_ignored_and_a_lasting_one_moves_the_light_slowly():
    red = with_red_object(SCENE, 0.5)
    assert angular_error(lights([SCENE] * 20 + [red] * 7 + [SCENE] * 20), own([SCENE])).max() < 1e-3
    series, step = lights([SCENE] * 70 + [red] * 70), angular_error(*own([SCENE, red]))
    assert step > 5 and angular_error(series[1:], series[:-1]).max() < step / 50


def test_a_lamp_that_warms_up_quickly_is_followed_as_early_as_late():
    views = [SCENE * WARMER ** np.clip((i - 70) / 10, 0, 1) for i in range(151)]
    series, (first, halfway, last) = lights(views), own([views[0], views[75], views[-1]])
    assert angular_error(series[[0, 75, -1]], [first, halfway, last]).max() < 0.3


def test_a_model_that_changes_its_mind_is_heeded_only_if_that_lasts():
    cast, none = (fastcc.Light(Posterior(u, -u, spread, 0, spread)) for u, spread in ((0.4, 0.02), (0, 1e-6)))
    verdicts = iter([cast] * 70 + [none] * 45 + [cast] * 100 + [none] * 350)
    moments = steadied(frames([SCENE] * 565), lambda _: next(verdicts))
    series = np.array([light.illuminant for _, light in moments])
    assert angular_error(series[1:], series[:-1]).max() < 0.1
    assert angular_error(series[:180], cast.illuminant).max() < 1.5
    assert angular_error(series[-1], none.illuminant) < 0.1


def test_black_frames_take_their_shots_light_and_a_card_is_left_alone():
    card = np.ones_like(SCENE) * (0.1, 0.2, 0.8)
    views = [0 * SCENE, SCENE, 0 * SCENE, SCENE, card, card, SCENE]
    found = [light for _, light in steadied(frames(views), estimate)]
    assert [light.valid for light in found] == [False, True, False, True, False, False, True]
    assert found[0].gains == pytest.approx(found[1].gains) and found[4].gains.tolist() == [1, 1, 1]


def test_maps_follow_a_lamp_and_the_shoulder_is_smoothed():
    lit = SCENE * np.where(np.arange(64)[:, None] < 32, WARMER, 1)
    (frame,) = frames([lit])
    fields = [field for _, field in steadied([frame] * 5, fastcc.estimate_map)]
    assert angular_error(fields[2].illuminant, fastcc.estimate_map(frame).illuminant).max() < 0.01

    light = estimate(frame)
    flickering = (fastcc.Light(light.posterior._replace(shoulder=i % 2)) for i in range(200))
    moments = list(steadied([frame] * 200, lambda _: next(flickering)))
    assert moments[100].light.posterior.shoulder == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("span", [1, 9, 120])
def test_it_reads_only_so_far_ahead(span):
    read = []
    views = (read.append(0) or (SCENE, OTHER)[i // 90 % 2] for i in range(200))
    leads = [len(read) - i for i, _ in enumerate(steadied(frames(views), estimate, span), 1)]
    assert len(leads) == 200 and max(leads) == frames_ahead(span)
