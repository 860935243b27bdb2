import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def missing(reason):
    """CI has everything, so there a test may not be skipped for want of something."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def ffmpeg_program():
    if not (shutil.which("ffmpeg") and shutil.which("ffprobe")):
        missing("needs the ffmpeg programs")


@pytest.fixture(scope="session")
def shared():
    """The folder of photographs and sample files beside the checkout."""
    if not SHARED.is_dir():
        missing("needs the data folder ../shared")
    return SHARED
