"""Prints pip constraints that hold each of the users' dependencies to the lower bound in setup.cfg."""

import configparser
import re
import sys
from pathlib import Path

CONTRIBUTORS_EXTRAS = {"test", "lint", "bench"}

settings = configparser.ConfigParser()
settings.read(Path(__file__).parents[1] / "setup.cfg", "utf-8")
extras = settings["options.extras_require"]
lists = [
    settings["options"]["install_requires"],
    *(extras[name] for name in set(extras) - CONTRIBUTORS_EXTRAS),
]
for requirement in sorted({line for lines in lists for line in lines.splitlines() if line}):
    if not (bound := re.fullmatch(r"([\w.-]+)[^;]*?>= ?([\w.]+)[^;]*(;.*)?", requirement)):
        sys.exit(f"setup.cfg gives no lower bound for {requirement}")
    print(f"{bound[1]}=={bound[2]}{bound[3] or ''}")
