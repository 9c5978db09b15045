"""Collects the figures, targets and checks, and prints them as Markdown."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bench.measure import Figures

MB = 1_000_000
PEERS = (
    "perf",
    "newest-perf",
    "samply",
    "llvm-symbolizer",
    "newest-llvm-symbolizer",
    "addr2line",
    "cksum",
)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def megabytes(size: int) -> str:
    return f"{size / MB:,.1f} MB"


def table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        print()
        for row in (heading, ["---"] * len(heading), *rows):
            print("|", " | ".join(" ".join(cell.replace("|", r"\|").split()) for cell in row), "|")


def version(program: str) -> str:
    if not shutil.which(program):
        return "missing"
    said = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    return "".join(re.findall(r"\d+\.\d[\d.]*", said.stdout)[:1]) or "unknown"


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{models[0] if models else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
        f"{memory / 2**30:.0f} GiB, Linux {platform.release()}"
    )


class Results:
    def __init__(self) -> None:
        self.case = ""
        self.failed = False
        self.runs: list[list[str]] = []
        self.targets: list[list[str]] = []
        self.checks: list[list[str]] = []

    def add(self, title: str, figures: Sequence[Figures]) -> None:
        for each in figures:
            self.runs.append(
                [
                    title if each is figures[0] else "",
                    f"`{each.label}`",
                    duration(each.seconds),
                    f"{duration(min(each.times))} to {duration(max(each.times))}",
                    f"{each.seconds / figures[0].seconds:.3g}",
                    duration(each.cpu_seconds),
                    megabytes(each.rss),
                    megabytes(each.heap) if each.heap else "unknown",
                ]
            )

    def at_least(self, what: str, value: float, limit: float) -> None:
        self.target(what, f"at least {limit:g}", value, value >= limit)

    def at_most(self, what: str, value: float, limit: float) -> None:
        self.target(what, f"at most {limit:g}", value, value <= limit)

    def heap_at_most(self, what: str, figures: Figures, limit: float, unit: int = MB) -> None:
        """Polling can miss a whole run, which must not count as a small heap."""
        if figures.heap and unit:
            self.at_most(what, figures.heap / unit, limit)
        else:
            self.skipped(f"{what}: the heap could not be read")

    def target(self, what: str, limit: str, value: float, met: bool) -> None:
        self.targets.append([self.case, what, limit, f"{value:.2f}", "yes" if met else "**no**"])

    def agreed(self, what: str) -> None:
        self.checks.append([self.case, what])

    def skipped(self, why: str) -> None:
        self.checks.append([self.case, f"**Skipped:** {why}"])

    def fail(self, why: str) -> None:
        self.failed = True
        self.checks.append([self.case, f"**Failed:** {why}"])

    def show(self, repeats: int, scale: float) -> None:
        print(f"Machine: {machine()}.")
        print("Peers:", ", ".join(f"{peer} {version(peer)}" for peer in PEERS) + ".")
        print(f"Timed runs of each command, after a warm-up: {repeats}.")
        if scale != 1:
            print(f"Inputs have {scale:g} times the size that the targets are set for.")
        table(
            ("Input", "Command", "Median", "Range", "Time / first", "CPU time", "Peak RSS", "Heap"),
            self.runs,
        )
        table(("Case", "Figure", "Target", "Measured", "Met"), self.targets)
        table(("Case", "Agreement"), self.checks)
