"""Runs whole processes for their time, their memory and their output."""

import os
import re
import resource
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

Word = str | Path


class Failure(Exception):
    """A command failed, or an answer is wrong."""


@dataclass(frozen=True)
class Command:
    label: str
    words: Sequence[Word]
    stdin: Path | None = None
    through_pipe: bool = False  # Not for timed runs, which always read the file itself.

    def plus(self, *words: str) -> "Command":
        return replace(self, label=" ".join([self.label, *words]), words=[*self.words, *words])


@dataclass
class Figures:
    label: str
    times: list[float]
    rss: int
    heap: int
    cpu_times: list[float]

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    @property
    def cpu_seconds(self) -> float:
        return statistics.median(self.cpu_times)


@contextmanager
def running(
    command: Command, output: Word = os.devnull, prefix: Sequence[Word] = ()
) -> Iterator["subprocess.Popen[bytes]"]:
    with ExitStack() as stack:
        source = stack.enter_context(open(command.stdin or os.devnull, "rb"))
        feed = None
        if command.through_pipe:
            cat = subprocess.Popen(["cat"], stdin=source, stdout=subprocess.PIPE)
            feed = stack.enter_context(cat).stdout
        sink = stack.enter_context(open(output, "wb"))
        errors = stack.enter_context(tempfile.TemporaryFile())
        words = [*prefix, *command.words]
        with subprocess.Popen(words, stdin=feed or source, stdout=sink, stderr=errors) as process:
            yield process
        if process.returncode:
            errors.seek(0)
            said = errors.read().decode(errors="replace")[-500:].strip()
            shown = shlex.join(map(str, command.words[:12]))
            raise Failure(f"{shown} ended with status {process.returncode}: {said}")


def output_of(command: Command) -> bytes:
    with tempfile.NamedTemporaryFile() as output:
        with running(command, output.name):
            pass
        return output.read()


def clocks() -> tuple[float, float]:
    """The wall time, and the CPU time of the children that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), usage.ru_utime + usage.ru_stime


def note_times(figures: Figures, start: tuple[float, float]) -> None:
    wall, cpu = clocks()
    figures.times.append(wall - start[0])
    figures.cpu_times.append(cpu - start[1])


def time_once(command: Command, figures: Figures) -> None:
    """Some runs take milliseconds, so nothing is set up while the clock runs but the process."""
    with open(command.stdin or os.devnull, "rb") as source, open(os.devnull, "wb") as sink:
        start = clocks()
        subprocess.run(command.words, stdin=source, stdout=sink, stderr=sink, check=True)
        note_times(figures, start)


def heap_of_child(parent: int) -> int:
    """RssAnon leaves out mapped files, which the kernel can drop at will."""
    with suppress(OSError, IndexError):  # The child has not started yet, or has ended.
        child = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()[0]
        status = Path(f"/proc/{child}/status").read_text()
        return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", status)[0])
    return 0


def watch(command: Command, output: Word = os.devnull) -> Figures:
    """One run for the peaks of memory. Polling disturbs its time.

    GNU time starts the command because a child of Python would inherit Python's peak RSS.
    """
    with tempfile.NamedTemporaryFile() as usage:
        heap, start = 0, clocks()
        with running(command, output, ["time", "-f", "%M", "-o", usage.name]) as process:
            while process.poll() is None:
                heap = max(heap, heap_of_child(process.pid))
                time.sleep(0.001)
        figures = Figures(command.label, [], 1024 * int(usage.read()), heap, [])
        note_times(figures, start)
        return figures


def race(commands: Sequence[Command], repeats: int) -> list[Figures]:
    """The run for memory is also the warm-up. Taking turns spreads a machine's drift over all."""
    figures = [replace(watch(command), times=[], cpu_times=[]) for command in commands]
    for _ in range(repeats):
        for command, each in zip(commands, figures):
            time_once(command, each)
    return figures
