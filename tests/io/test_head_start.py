import sys

import numpy as np

import fastcc
from fastcc.io import head_start
from tests.io.samples import photograph, save_jpeg


def test_a_head_start_changes_no_result(tmp_path, monkeypatch):
    paths = [save_jpeg(tmp_path / f"{seed}.jpg", photograph(seed)) for seed in range(4)]
    paths[2].write_bytes(paths[2].read_bytes()[:2000])
    plain = fastcc.read(paths[0]).data
    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "numba")
        head_start.begin(paths, 1)
    ahead = [future.result() for future in head_start._waiting.values()]
    save_jpeg(paths[1], photograph(height=50))

    first = fastcc.read(paths[0]).data
    assert np.shares_memory(first, ahead[0][0]) and np.array_equal(first, plain)
    assert not np.shares_memory(fastcc.read(paths[0]).data, first)
    assert fastcc.read(paths[1]).height == 50
    assert "truncated" in fastcc.estimate_files(paths[2])[0].error
    assert not head_start._waiting
