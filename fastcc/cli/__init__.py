"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys


def main() -> None:
    try:
        from .commands import commands

        commands(prog_name="fastcc")
    except ModuleNotFoundError as error:
        # A device image may hold only NumPy and Numba, and still needs its kernels compiled.
        if error.name == "click" and sys.argv[1:2] == ["warmup"]:
            from .warming import run

            run(sys.argv[2:])
        else:
            sys.exit(f"Error: this command needs {error.name}; install fastcc with its dependencies")
