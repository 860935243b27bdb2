"""The time and peak memory of `fastcc warmup` with nothing compiled, on Linux.

python -m bench.warmup_memory [the arguments of fastcc warmup]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fastcc

# The command's own peak plus its largest worker's, in kB. Workers run one at a time.
MEASURED = """
import re, resource, fastcc.cli
try:
    fastcc.cli.main()
finally:
    own = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    print(own + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def cold_warmup(folder, arguments):
    """Peak resident megabytes, and the files of compiled code."""
    # A copy of the package is found before the installed one, and has no compiled code beside it.
    shutil.copytree(Path(fastcc.__file__).parent, folder / "fastcc")
    environment = os.environ | {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(folder / "none")}
    command = [sys.executable, "-c", MEASURED, "warmup", *arguments]
    output = subprocess.check_output(command, cwd=folder, env=environment)
    return int(output.split()[-1]) * 1024 / 1e6, list(folder.glob("fastcc.cache/*"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        start = time.perf_counter()
        megabytes, builds = cold_warmup(Path(temporary), sys.argv[1:])
        print(
            f"{len(builds)} builds of {sum(build.stat().st_size for build in builds) / 1e6:.0f} MB in all, "
            f"in {time.perf_counter() - start:.0f} s ({os.times().children_user:.0f} s of CPU); "
            f"peak memory {megabytes:.0f} MB (target 250)"
        )
