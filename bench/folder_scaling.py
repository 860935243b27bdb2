"""Time and peak memory as a folder of 12 MP JPEGs grows: `python -m bench.folder_scaling [FILES]`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from bench.test_files import jpeg_folder
from tests.conftest import SHARED

# A child's ru_maxrss starts at its parent's, so the command reports its own peak.
COMMAND = """
from fastcc.cli.commands import commands
commands(standalone_mode=False)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def measure(*arguments):
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", COMMAND, *arguments])
    return time.perf_counter() - start, int(output.split()[-1]) / 1024


if __name__ == "__main__":
    fewest, rows = int(sys.argv[1]) if sys.argv[1:] else 12, []
    for count in (fewest, 10 * fewest):
        with tempfile.TemporaryDirectory() as root:
            folder = jpeg_folder(SHARED, Path(root, "in"), count)
            rows.append(
                (count, *measure("estimate", folder), *measure("balance", folder, "-o", Path(root, "out")))
            )
    print(tabulate(rows, ("files", "estimate, s", "MB", "balance, s", "MB"), "github", floatfmt=".1f"))
