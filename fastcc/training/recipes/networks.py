"""How `default`, `accurate`, `no-prior` and the map network are put together from their stages."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...models import Estimator, Model
from ...models.blend import Blend
from ...models.context_net import ContextNet, Network
from ...models.either import Either
from ...models.map_net import MapNet
from ...models.pixel_net import PixelNet
from ..data.dataset import Dataset
from ..network.map_gradients import random_map_net
from . import finished_recipe, judge_recipe, map_recipe
from .finished_scenes import Studio, Verdicts
from .furnishing import Furnisher
from .mixed_scenes import Stage
from .photographs import Photographs, load_photographs
from .rooms import random_room
from .school import School, scaled
from .sensor_recipe import DOMAINS, SensorSchool, for_domain
from .simulation import Simulator

# The true error over the one that a network expects: on unseen sets, or on held-back photographs.
_DOUBT = {"student": 1.3, "teacher": 1.3, "no-prior": 1.2, "rendered": 1.0}
# The shoulder that suits most cameras, for a network that cannot see one.
_USUAL_SHOULDER = 0.7
# The colour maps before this one are for tests.
_FIRST_PRESET = 60


def recipe(name: str, sets: Sequence[Dataset], root: Path, seed: int) -> dict[str, Estimator]:
    sensor = SensorSchool(sets, root, seed)
    if name == "no-prior":
        layers, doubt = sensor.unbiased(), _DOUBT[name]
        return {
            "any": PixelNet(layers, False, doubt),
            "rendered": PixelNet(layers, False, doubt, _USUAL_SHOULDER),
        }
    pictures = picture_school(sets, root, seed)
    quick = {
        domain: PixelNet(layers, doubt=_DOUBT["student"]) for domain, layers in sensor.students().items()
    }
    judge = sensor.stage(
        "judge", lambda rng: judge_recipe.learn(quick["camera"].layers, pictures.studio, rng)
    )
    rendered = ContextNet(pictures.network(name), _DOUBT["rendered"])
    if name == "default":
        return {"any": Either(quick["camera"], judge, rendered), **quick, "rendered": rendered}
    slow = {domain: _ensemble(sensor.teachers(), domain) for domain in DOMAINS}
    return {"any": Either(quick["camera"], judge, rendered, slow["camera"]), **slow, "rendered": rendered}


def _ensemble(teachers: Sequence[Network], domain: str) -> Blend:
    members = [ContextNet(for_domain(teacher, domain), _DOUBT["teacher"]) for teacher in teachers]
    return Blend(members, np.full(len(members), 1 / len(members)))


def picture_school(sets: Sequence[Dataset], root: Path, seed: int) -> "PictureSchool":
    """Of the sensor sets it sees only the largest, so that the others stay unseen for pictures and maps."""
    return PictureSchool([max(sets, key=len)], root, seed)


class PictureSchool(School):
    @functools.cached_property
    def photographs(self) -> Photographs:
        return load_photographs(self.root / "photos")

    @functools.cached_property
    def verdicts(self) -> Verdicts:
        return finished_recipe.judged(self.photographs, self.finder())

    @functools.cached_property
    def studio(self) -> Studio:
        return self._studio(self.verdicts, finished_recipe.SHARES)

    def _studio(self, verdicts: Verdicts | None, shares: Sequence[float]) -> Studio:
        presets = np.load(self.root / "finished" / "presets.npy")[_FIRST_PRESET:]
        return Studio(self.simulator, self.photographs, verdicts, presets, shares)

    def finder(self) -> Network:
        return self.stage(
            "finder", lambda rng: finished_recipe.learn_finder(self._studio(None, (1, 0, 0.9)), rng)
        )

    @functools.cached_property
    def _bank(self) -> finished_recipe.Bank:
        return finished_recipe.draw_bank(self.studio, finished_recipe.EXAMPLES, self.rng("pictures"))

    def _lessons(self, _: np.random.Generator) -> np.ndarray:
        teachers = [
            self.stage(f"rendered-teacher-{n}", lambda rng: finished_recipe.learn_teacher(self._bank, rng))
            for n in range(finished_recipe.TEACHERS)
        ]
        return finished_recipe.lessons(self._bank, self.finder(), teachers)

    def network(self, name: str) -> Network:
        """For the rendered pictures of `default` or `accurate`."""
        taught = self.stage("lessons", self._lessons)
        return self.stage(
            f"rendered-{name}", lambda rng: finished_recipe.learn_student(name, self._bank, taught, rng)
        )

    def stage_for(self, simulator: Simulator) -> Stage:
        """Scenes of mixed light. Only photographs taken outdoors, and faces, stand for one light."""
        photographs, plain = self.photographs, ~self.verdicts.casts[:, :2].any(axis=1)
        rooms = self.stage("rooms", lambda rng: [random_room(rng) for _ in range(scaled(map_recipe.ROOMS))])
        furnisher = Furnisher(
            photographs, np.flatnonzero(plain & (self.verdicts.weights == 1)), self.rng("paints")
        )
        one_light = plain & ~photographs.of(*finished_recipe.INDOORS)
        return Stage(simulator, photographs.subset(one_light), rooms, furnisher)

    def map_net(self, model: Model) -> MapNet:
        """It learns to refine the lights of `model`."""
        stage = self.stage_for(self.simulator)

        houses = self.photographs.subset(self.photographs.of("houses"))

        def learn(
            count: int, steps: int, rate: float, last: MapNet | None, rng: np.random.Generator
        ) -> MapNet:
            bank = map_recipe.draw_bank(stage, model, count, rng, last and map_recipe.Interiors(houses, last))
            return map_recipe.learn(bank, last or random_map_net(map_recipe.WIDTHS, rng), steps, rng, rate)

        nets: list[MapNet] = []
        for number, effort in enumerate(map_recipe.ROUNDS):
            nets.append(
                self.stage(f"maps-{number}", functools.partial(learn, *effort, nets[-1] if nets else None))
            )
        # The last round goes on from the one before, so their mean works, and softens the faults of each.
        before, last = (net.arrays() for net in nets[-2:])
        return MapNet.from_arrays({name: (before[name] + last[name]) / 2 for name in last})
