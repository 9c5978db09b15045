"""Large pmclogs with real stacks: against cksum, at two sizes, and past 4 GiB."""

import json
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from bench import agree, measure
from bench.harness import Harness, Input, need
from bench.inputs import replay
from bench.measure import Command, Word

VARIANTS = {"steady": replay.write_steady, "busy": replay.write_busy}
SIZE = 1_000_000_000
HUGE_SIZE = 4_400_000_000


def log(harness: Harness, variant: str) -> Input:
    return harness.kept(f"{variant}.pmclog", VARIANTS[variant], harness.scaled(SIZE))


def report(harness: Harness, *captures: Word) -> Command:
    return harness.profio("report", "-r", replay.SYSROOT, *captures)


def run(harness: Harness) -> None:
    for variant in VARIANTS:
        capture = log(harness, variant)
        what = f"{variant.title()} pmclog"
        ours, cksum = harness.against_cksum(what, report(harness, capture.path), capture)
        harness.results.at_most(f"{what}: time over cksum's", ours.seconds / cksum.seconds, 3.5)
        harness.results.heap_at_most(f"{what}: heap in MB", ours, 64)


def run_scaling(harness: Harness) -> None:
    for variant, write in VARIANTS.items():
        what = f"{variant.title()} pmclog"
        tenth = harness.kept(f"{variant}-tenth.pmclog", write, harness.scaled(SIZE // 10))
        commands = []
        for capture in (tenth, log(harness, variant)):
            command = report(harness, capture.path)
            harness.check(what, command, capture)
            commands.append(replace(command, label=f"{command.label} ({capture.size})"))
        small, large = harness.race(f"{what}, two sizes", *commands)
        harness.results.at_most(f"{what}: growth of time", large.seconds / small.seconds, 11)
        harness.results.heap_at_most(f"{what}: growth of heap", large, 1.5, unit=small.heap)
        harness.results.at_most(f"{what}: growth of peak RSS", large.rss / small.rss, 2)


def run_huge(harness: Harness) -> None:
    """Each way is run once, and that run is checked. The files are too large to keep."""
    need("gzip")
    with tempfile.TemporaryDirectory() as folder:
        path, packed, answer = (Path(folder, name) for name in ("log", "log.gz", "answer"))
        capture = Input(path, replay.write_steady(path, harness.scaled(HUGE_SIZE)))
        subprocess.run(["gzip", "-1", "--keep", path], check=True)
        ways = {
            "FILE": report(harness, path),
            "FILE.gz": report(harness, packed),
            "- (a pipe)": replace(report(harness, "-"), stdin=path, through_pipe=True),
        }
        figures = []
        for way, command in ways.items():
            each = measure.watch(command.plus("--format", "json"), answer)
            figures.append(replace(each, label=f"{command.label} {way}"))
            verdict = agree.with_truth(json.loads(answer.read_bytes()), capture.truths)
            harness.results.agreed(f"`{way}`: {verdict}")
        harness.results.add(f"Steady pmclog, {capture.size}, one run each", figures)
