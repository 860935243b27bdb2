"""What a run reports."""

from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ...light import Light
    from ...maps.field import Field

CORRECTED, COPIED = "corrected", "copied"
DONE, KEPT, ALREADY_CORRECTED = "already done", "kept", "already corrected"


class Outcome(NamedTuple):
    """What became of one file. `error` names it and the cause.

    action: "corrected" or "copied"; or, when `skipped`, "already done", "kept" (its output was edited) or
    "already corrected" (it is itself an output).
    change: the correction in degrees, from the picture as it was shot.
    shots: for a clip, the start in seconds and the mean light of each shot.
    """

    source: Path
    light: "Light | Field | None" = None
    output: Path | None = None
    error: str | None = None
    skipped: bool = False
    note: str | None = None
    action: str | None = None
    change: float | None = None
    shots: "tuple[tuple[float, Light | Field], ...]" = ()
    # What smoothing needs to know of a frame, on its way from the worker.
    cells: Any = None


def skipping(source: Path, output: Path, action: str, note: str | None = None) -> Outcome:
    return Outcome(source, output=output, skipped=True, note=note, action=action)


class Run:
    """The outcomes of a run, in the files' order. The work happens as they are iterated over.

    `passed_over` counts what was not taken as input, by suffix or by reason.
    """

    def __init__(
        self, count: int, outcomes: Generator[Outcome, None, None], passed_over: Counter[str]
    ) -> None:
        self._count, self._outcomes, self.passed_over = count, outcomes, passed_over

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Outcome]:
        return self._outcomes

    def close(self) -> None:
        """Cancel the files that have not been started."""
        self._outcomes.close()
