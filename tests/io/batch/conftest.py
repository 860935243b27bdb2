import pytest

from tests.io.samples import photograph, save_jpeg


@pytest.fixture
def shoot(tmp_path, monkeypatch):
    """Three JPEGs in the folder `shoot` of an otherwise empty current folder."""
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate("abc"):
        save_jpeg(tmp_path / f"shoot/{name}.jpg", photograph(seed))
    return tmp_path / "shoot"
