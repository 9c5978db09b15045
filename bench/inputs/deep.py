"""A real recording of the program that deep_calls.py prints."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "deep_calls.py"
# -N keeps the program out of the user's ~/.debug.
RECORD = ("perf", "record", "-q", "-N", "-e", "cpu-clock")


def can_record() -> bool:
    trial = ["perf", "record", "-N", "-e", "cpu-clock", "-o", "-", "--", "true"]
    return subprocess.run(trial, capture_output=True, check=False).returncode == 0


def record(path: Path, iterations: int, flags: str, options: str) -> None:
    """The program and its source go beside the recording."""
    program, source = path.with_suffix(""), path.with_suffix(".c")
    with source.open("w") as stream:
        subprocess.run([sys.executable, SCRIPT], stdout=stream, check=True)
    compiler = shlex.split(os.environ.get("CC", "cc"))
    subprocess.run([*compiler, *flags.split(), source, "-o", program], check=True)
    subprocess.run([*RECORD, *options.split(), "-o", path, program, str(iterations)], check=True)


def write(path: Path, iterations: int) -> None:
    record(path, iterations, "-O1 -g -fno-omit-frame-pointer", "-F 25000 -g")


def write_copies(path: Path, iterations: int) -> None:
    record(path, iterations, "-O2 -g", "-F 5000 --call-graph dwarf")
