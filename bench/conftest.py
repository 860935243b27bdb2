"""Times fastcc beside its peers, on one thread, and prints the ratios."""

import statistics
import time

import cv2
import pytest
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from tests.conftest import shared  # noqa: F401

_ROWS = []


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        yield


def median_seconds(call, budget):
    times, deadline = [], time.perf_counter() + budget
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def paired_seconds(ours, peer):
    """The two take turns, since a shared machine changes pace. The turn with the median ratio counts."""
    ours(), peer()
    turns, deadline = [], time.perf_counter() + 0.3
    while len(turns) < 3 or time.perf_counter() < deadline:
        turns.append((median_seconds(ours, 0.02), median_seconds(peer, 0.02)))
    return sorted(turns, key=lambda turn: turn[1] / turn[0])[len(turns) // 2]


@pytest.fixture
def race(benchmark, request):
    """race(ours, peer, "peer's name", target): `target` is the least wanted peer time / our time."""

    def run(ours, peer, peer_name, target=None):
        own, theirs = paired_seconds(ours, peer)
        benchmark(ours)
        benchmark.extra_info.update(peer=peer_name, peer_seconds=theirs, ratio=theirs / own)
        verdict = "" if target is None else f"{target:.3g} {'met' if theirs / own >= target else 'MISSED'}"
        _ROWS.append(
            (
                request.node.name.removeprefix("test_"),
                own * 1e3,
                peer_name,
                theirs * 1e3,
                theirs / own,
                verdict,
            )
        )

    return run


def pytest_configure(config):
    config.option.benchmark_min_rounds = 1
    config.option.benchmark_max_time = "0.05"
    config.option.benchmark_quiet = True


def pytest_terminal_summary(terminalreporter):
    headers = ("case", "fastcc, ms", "peer", "peer, ms", "times faster", "target")
    terminalreporter.write_line(tabulate(_ROWS, headers, "github", floatfmt=".3g"))
