"""Scores to print, each saying whether the model had seen the images."""

from typing import Any, NamedTuple

from ..models import BUNDLED, Model, load_model
from ..models.registry import LEARNING_FREE
from ..training import Dataset, Scores, cross_validate, score, statistics
from ..training.data.overlap import share_images
from ..training.recipes.building import TRAINING_SETS

_HEADERS = ("model", "mean", "median", "trimean", "best 25%", "worst 25%", "images", "failed", "held out")


class Result(NamedTuple):
    """`seen` names the model's training sets that hold some of the scored images."""

    name: str
    scores: Scores
    seen: list[str]

    def record(self) -> dict[str, Any]:
        return {
            "model": self.name,
            **statistics(self.scores)._asdict(),
            "held_out": not self.seen,
            "seen": self.seen,
        }


def of_model(data: Dataset, name: str) -> Result:
    model = load_model(name)
    label = f"{name} (bundled)" if name in BUNDLED and model.trained_on else name
    return Result(label, score(data, model), _seen(data, model))


def cross_validated(data: Dataset, method: str, settings: dict[str, Any], by_camera: bool = False) -> Result:
    seen: set[str] = set()

    def scorer(held_out: Dataset, model: Any) -> Scores:
        # A model adapted from a bundled one has seen whatever that one saw.
        seen.update(_seen(data, model, skip=1), _seen(held_out, model))
        return score(held_out, model)

    scores = cross_validate(data, method, data.cameras if by_camera else None, scorer, **settings)
    return Result(f"{method} ({'camera left out' if by_camera else 'cross-validated'})", scores, sorted(seen))


def table(results: list[Result]) -> tuple[tuple[str, ...], list[list[Any]]]:
    rows = []
    for name, scores, seen in results:
        *degrees, images, failed = statistics(scores)
        verdict = f"NO: trained on {', '.join(seen)}" if seen else "yes"
        rows.append([name, *(f"{value:.2f}°" for value in degrees), images, failed, verdict])
    return _HEADERS, rows


def _seen(data: Dataset, model: Model, skip: int = 0) -> list[str]:
    if "sets" not in model.trained_on and model.method not in LEARNING_FREE:
        return ["unrecorded images"]
    scored = data.describe()
    return [
        str(other.get("name") or "unnamed")
        for other in model.trained_on.get("sets", [])[skip:]
        # The published sets also circulate with other labels and file names.
        if share_images(scored, other)
        or (other.get("name") in TRAINING_SETS and other.get("images") == len(data))
    ]
