"""What `fastcc balance` says when it has finished."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from .terminal import above_bar, printable

if TYPE_CHECKING:
    from ..io.batch import Outcome

_NAMED = 3
# Less than this many degrees is not worth a look.
_NOTICEABLE = 0.5


class Summary(NamedTuple):
    output: str
    dry_run: bool
    action: str = "corrected"

    def show(self, outcomes: Iterable["Outcome"]) -> None:
        actions = Counter({self.action: 0})
        changes, doubts, blank, renamed = [], [], [], []
        for outcome in outcomes:
            actions[str(outcome.action)] += 1
            if outcome.skipped or outcome.output is None:
                continue
            if self.dry_run:
                with above_bar():
                    click.echo(printable(f"{outcome.source} -> {_short(outcome.output, self.output)}"))
            same_name = outcome.output.stem in (outcome.source.stem, outcome.source.name)
            if not same_name and not self.output.endswith(outcome.output.name):
                renamed.append(f"{outcome.source} as {outcome.output.name}")
            light: Any = getattr(outcome.light, "overall", outcome.light)
            if light is not None:
                changes.append((outcome.change or 0.0, str(outcome.source)))
                if light.valid:
                    doubts.append((light.error, str(outcome.source)))
                else:
                    blank.append(str(outcome.source))
        counts = ", ".join(f"{count} {action}" for action, count in actions.items())
        lines = [f"{'Dry run, nothing written. ' * self.dry_run}{counts}: {self.output}"]
        lines += _highest("Changed most", changes, "") + _highest("Least certain", doubts, "±")
        lines += _first("No light found", blank) + _first("Name taken", renamed)
        for line in lines:
            click.echo(printable(line))


def passed_over(counts: Mapping[str, int]) -> str:
    def counted(kind: str, count: int) -> str:
        return f"{count} {kind}{'s' * (count > 1 and kind.endswith(('folder', 'output')) and kind[0] != '.')}"

    return "Skipped: " + ", ".join(counted(*pair) for pair in Counter(counts).most_common())


def _short(path: Path, as_typed: str) -> Path:
    return Path(as_typed) / path.relative_to(Path(as_typed).absolute())


def _highest(title: str, degrees: list[tuple[float, str]], sign: str) -> list[str]:
    names = [
        f"{name} ({sign}{value:.1f}°)"
        for value, name in heapq.nlargest(_NAMED, degrees)
        if value >= _NOTICEABLE
    ]
    return _first(title, names)


def _first(title: str, names: list[str]) -> list[str]:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return [f"{title}: {', '.join(names[:_NAMED])}{more}"] if names else []
