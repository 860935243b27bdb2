"""Random histories of runs, edits, renames, swapped sources and interruptions.

Each picture is flat. Its green says which it is, and its red how often it has been corrected.
"""

import contextlib
import random
import shutil
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest

from fastcc import atomic
from fastcc.io import balance_files
from fastcc.io.batch import pictures, stamps
from tests.io.batch.trees import tree
from tests.io.samples import save_png

RED = 1000
# No product of two of these is one of them.
GAINS = (2, 3, 5)
NAMES = ("a.png", "b.png", "A.png", "a-2.png", "day/a.png")
STEPS = (pictures, "write"), (stamps, "seal"), (atomic, "create"), (atomic, "replace")


class PowerCut(BaseException):
    pass


def describe(data):
    """Which picture, and its gain."""
    red, green, _ = imagecodecs.png_decode(data)[0, 0].tolist()
    return green, round(red / RED)


class History:
    def __init__(self, root, seed):
        self.root, self.rng = root, random.Random(seed)
        self.folders = [root / "card", root / "out", root / "card/v1", root / "other"]
        self.pictures = 0
        self.edits = set()

    def files(self):
        return sorted(path for path in self.root.rglob("*.png") if ".partial" not in str(path))

    def state(self):
        return {name: data for name, data in tree(self.root).items() if ".partial" not in name}

    def shoot(self):
        """A new picture, which may take an old one's path."""
        self.pictures += 1
        pixels = np.full((8, 8, 3), (RED, 2000 + self.pictures, 2000), np.uint16)
        save_png(self.rng.choice(self.folders[::3]) / self.rng.choice(NAMES), pixels)

    def edit(self):
        path = self.rng.choice(self.files())
        data, chunk = path.read_bytes(), b"tEXtRating\0%d" % self.rng.randrange(10**9)
        data = (
            data[:-12]
            + struct.pack(">I", len(chunk) - 4)
            + chunk
            + struct.pack(">I", zlib.crc32(chunk))
            + data[-12:]
        )
        path.write_bytes(data)
        self.edits.add(data)

    def move_file(self):
        path, new = self.rng.choice(self.files()), self.rng.choice(self.folders) / self.rng.choice(NAMES)
        if not new.exists():
            new.parent.mkdir(parents=True, exist_ok=True)
            self.rng.choice((shutil.move, shutil.copy))(path, new)

    def swap(self):
        first, second = self.rng.choice(self.files()), self.rng.choice(self.files())
        data = first.read_bytes()
        first.write_bytes(second.read_bytes())
        second.write_bytes(data)

    def rename_folder(self):
        old = self.rng.choice([folder for folder in self.folders if folder.parent == self.root])
        new = self.root / f"folder{self.rng.randrange(10**9)}"
        if old.exists():
            old.rename(new)
            self.folders = [new / f.relative_to(old) if f.is_relative_to(old) else f for f in self.folders]

    def run(self):
        rng, gain = self.rng, self.rng.choice(GAINS)
        sources = rng.sample(self.folders, rng.choice((1, 1, 2))) + rng.sample(
            self.files(), rng.choice((0, 0, 1))
        )
        sources = [path for path in sources if path.exists()]
        output, overwrite = rng.choice(self.folders), rng.random() < 0.25
        options = {"light": (1 / gain, 1, 1), "white": 65535, "overwrite": overwrite}
        options["recursive"] = rng.random() < 0.5
        before = self.state()
        if rng.random() < 0.3:
            self.interrupted(sources, output, options)
            self.check(before, overwrite)
        outcomes = balance_files(sources, output, **options)
        after = self.check(before, overwrite)
        for outcome in outcomes:
            if outcome.error:
                assert any(cause in outcome.error for cause in ("would replace it", "no pictures")), (
                    outcome.error
                )
                continue
            picture, _ = describe(outcome.source.read_bytes())
            made, applied = describe(outcome.output.read_bytes())
            assert made == picture and applied > 1
            assert outcome.action != "corrected" or applied == gain
        assert all(each.skipped or each.error for each in balance_files(sources, output, **options))
        assert self.state() == after

    def interrupted(self, sources, output, options):
        """Stop just before or after one step of writing, and clean nothing up."""
        module, name = self.rng.choice(STEPS)
        step, turns, late = getattr(module, name), iter(range(self.rng.randrange(3))), self.rng.random() < 0.5

        def cut(*arguments, **keywords):
            last = next(turns, None) is None
            result = step(*arguments, **keywords) if late or not last else None
            if last:
                raise PowerCut
            return result

        with (
            pytest.MonkeyPatch.context() as patch,
            contextlib.suppress(PowerCut),
            ThreadPoolExecutor(1) as pool,
        ):
            patch.setattr(module, name, cut)
            patch.setattr(shutil, "rmtree", lambda *_, **__: None)
            balance_files(sources, output, executor=pool, **options)

    def check(self, before, overwrite):
        after = self.state()
        assert {describe(data)[1] for data in after.values()} <= {1, *GAINS}, "corrected twice"
        assert before.keys() <= after.keys()
        for name, data in before.items():
            if after[name] != data and not overwrite:
                picture, gain = describe(data)
                assert gain > 1 and data not in self.edits, "a source or an edit was lost"
                assert describe(after[name])[0] == picture, "another picture's output was lost"
        return after


@pytest.mark.parametrize("seed", [*range(24), 83, 131, 235])
def test_nothing_is_lost_or_corrected_twice(tmp_path, seed):
    history = History(tmp_path, seed)
    for _ in range(3):
        history.shoot()
    events = (
        history.run,
        history.shoot,
        history.edit,
        history.move_file,
        history.swap,
        history.rename_folder,
    )
    for event in history.rng.choices(events, (6, 3, 3, 2, 1, 1), k=24):
        event()
