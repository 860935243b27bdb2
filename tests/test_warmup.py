"""What warm-up covers and refuses, and its memory. `test_deployment` checks that it is complete."""

import sys

import numpy as np
import pytest
from click.testing import CliRunner

import fastcc
from bench.warmup_memory import cold_warmup
from fastcc import rehearsal
from fastcc.cli.commands import commands
from fastcc.frames.names import table
from fastcc.warmup import warmup


def test_every_layout_has_an_example():
    forms = rehearsal.forms_of(None, None)
    assert {layout for layout, _ in forms} == {layout for layout, _ in table()}
    for layout, dtype in forms:
        pixels = rehearsal.example(layout, dtype, (8, 16)).pixels
        assert (pixels.layout, pixels.dtype, pixels.height, pixels.width) == (layout, dtype, 8, 16)


def test_dtypes_choose_among_layouts_unless_those_are_named():
    def chosen(*limits):
        return {(layout.name, dtype.name) for layout, dtype in rehearsal.forms_of(*limits)}

    assert chosen(["bgr", "p010le"], ["float32"]) == {("bgr", "float32"), ("P010", "uint16")}
    assert ("NV12", "uint8") in chosen(None, ["u1"]) and "P010" not in dict(chosen(None, ["u1"]))


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ({"models": "defualt"}, "no model file or bundled model 'defualt'"),
        ({"models": [np.mean]}, "names and model files"),
        ({"layouts": ["NV13"]}, "unknown layout 'NV13'"),
        ({"dtypes": bool}, "'bool' is no dtype of pixels"),
        ({"layouts": []}, "nothing to compile"),
    ],
)
def test_a_wrong_limit_is_named(limits, cause):
    with pytest.raises(fastcc.FastccError, match=cause):
        warmup(**limits)


def test_the_command_passes_its_limits(monkeypatch):
    calls = []
    monkeypatch.setattr("fastcc.warmup.warmup", lambda **limits: calls.append(limits))
    result = CliRunner().invoke(commands, "warmup --layout bgr NV12 --model ffcc --model default")
    assert result.exit_code == 0
    assert calls == [{"models": ["ffcc", "default"], "layouts": ["bgr", "NV12"], "dtypes": None}]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's account of memory")
def test_a_limited_warmup_compiles_only_its_own_kernels_and_fits_a_pi_zero(tmp_path):

    megabytes, builds = cold_warmup(tmp_path, ["--model", "default", "--layout", "SRGGB10_CSI2P"])
    assert 100 < megabytes < 250
    modules = {build.name.split(".")[0] for build in builds}
    assert "mosaics" in modules and not modules & {"yuv", "gathering", "patches", "statistics"}
