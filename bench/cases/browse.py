"""Each step of the browser, from its key to the last byte on the terminal, against a command."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import termios
import time
from typing import NamedTuple

from bench import agree
from bench.cases import perf
from bench.harness import Harness, Input
from bench.inputs import deep, script
from bench.measure import Failure, Word, output_of

STACKS, ITERATIONS = 100_000, 3_400_000
ROWS, COLUMNS = 50, 160
QUIET, PATIENCE = 0.1, 120  # seconds
REDRAW = "\f"


class Step(NamedTuple):
    name: str
    key: str
    shows: str = ""  # It is on the screen afterwards.
    before: str = ""  # Keys that are not timed.


def steps_for(hottest: str, has_code: bool) -> list[Step]:
    return [
        Step("last row", "G"),
        Step("search", hottest[-1], hottest, before=f"/{hottest[:-1]}"),
        Step("open the function", "\n", "Called from", before="\n"),
        *([Step("source", "a", "Instruction")] if has_code else []),
        Step("back", "\x1b"),
        Step("sort", "s", "Sorted by total", before="f"),
        Step("call tree", "c", "Function and callees"),
        Step("unfold the heaviest path", "*"),
        Step("invert", "i", "Function and callers"),
        Step("collapse recursion", "r", "collapsed"),
        Step("list the threads", "t", "Choose a thread", before="f"),
        Step("choose a thread", "\n", ", tid ", before="j"),
        Step("its timeline", "T", "Timeline"),
        Step("timeline", "T", "Timeline", before="fu"),
        Step("choose the whole range", "\n", ", time ", before=" " + "L" * 20),
    ]


class Terminal:
    def __init__(self, harness: Harness, capture: Input) -> None:
        self.fd, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        words: list[Word] = [harness.binary, "browse", capture.path]
        env = {**os.environ, "TERM": "vt100"}
        self.process = subprocess.Popen(
            words, stdin=child, stdout=child, stderr=subprocess.DEVNULL, env=env
        )
        os.close(child)
        while "q quit" not in self.press("")[1]:
            pass

    def press(self, keys: str) -> tuple[float, str]:
        """Returns the time until the answer's last byte, and the answer."""
        answer, start = b"", time.perf_counter()
        end = start
        os.write(self.fd, keys.encode())
        while select.select([self.fd], [], [], QUIET if answer else PATIENCE)[0]:
            answer += os.read(self.fd, 1 << 16)
            end = time.perf_counter()
        if not answer:
            raise Failure(f"the browser did not answer {keys!r}")
        return end - start, answer.decode(errors="replace")

    def take(self, step: Step) -> float:
        if step.before:
            self.press(step.before + REDRAW)
            time.sleep(3 * QUIET)
            self.press(REDRAW)
        seconds = self.press(step.key)[0]
        if step.shows not in self.press(REDRAW)[1]:
            raise Failure(f"after the step '{step.name}' the screen lacks '{step.shows}'")
        return seconds

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        os.close(self.fd)


def run_on(harness: Harness, title: str, capture: Input, has_code: bool) -> None:
    report = harness.profio("report", capture.path)
    hottest = agree.document(report)["events"][0]["rows"][0]["function"]
    stacks = output_of(harness.profio("export --to folded", capture.path)).count(b"\n")
    times: dict[str, list[float]] = {}
    for _ in range(harness.repeats):
        terminal = Terminal(harness, capture)
        try:
            for step in steps_for(hottest, has_code):
                times.setdefault(step.name, []).append(terminal.take(step))
        finally:
            terminal.close()
    medians = {name: statistics.median(each) for name, each in times.items()}
    slowest = max(medians, key=lambda name: medians[name])
    (plain,) = harness.race(f"{title}, {stacks:,} distinct stacks", report)
    listed = ", ".join(f"{name} {seconds * 1000:.0f}" for name, seconds in medians.items())
    harness.results.agreed(f"{title}: each step shows its view. In ms: {listed}")
    harness.results.at_most(f"{title}: ms of the slowest step", medians[slowest] * 1000, 100)
    harness.results.at_least(
        f"{title}: time of `report`, over that step's", plain.seconds / medians[slowest], 1
    )


def run(harness: Harness) -> None:
    run_on(harness, "Text", harness.kept("wide.txt", script.write, harness.scaled(STACKS)), False)
    perf.need_recorder()
    run_on(
        harness,
        "perf.data",
        harness.kept("browse.data", deep.write, harness.scaled(ITERATIONS)),
        True,
    )
