"""What unwinding stack copies costs, what saving them gains, and checking recorded chains."""

import re
import shutil
import statistics

from bench import agree
from bench.cases import perf
from bench.harness import Harness, Input
from bench.inputs import deep
from bench.measure import Command, Failure, Word, output_of

ITERATIONS = 3_500_000


def copies(harness: Harness, name: str, iterations: int) -> Input:
    perf.need_recorder()
    return harness.kept(name, deep.write_copies, harness.scaled(iterations))


def run_unwind(harness: Harness) -> None:
    capture = copies(harness, "copies.data", ITERATIONS)
    export = harness.profio("export --to folded", capture.path)
    commands = [export, perf.perf("script --no-inline", capture)]
    harness.results.agreed(perf.check_folded(*commands))
    if shutil.which("samply"):
        saved: list[Word] = ["-o", harness.folder / "samply.json", capture.path]
        commands.append(Command("samply import", ["samply", "import", "--save-only", *saved]))
    else:
        harness.results.skipped("samply is missing")
    ours, *theirs = harness.race(f"Stack copies, {capture.size}", *commands)
    for peer, limit in zip(theirs, (8, 1)):
        harness.results.at_least(
            f"Speed-up over `{peer.label}`", peer.seconds / ours.seconds, limit
        )

    quarter = copies(harness, "copies-quarter.data", ITERATIONS // 4)
    (small,) = harness.race(
        f"Stack copies, {quarter.size}", harness.profio("export --to folded", quarter.path)
    )
    harness.results.at_most("RSS with four times the samples", ours.rss / small.rss, 1.25)


def run_saved(harness: Harness) -> None:
    capture = copies(harness, "copies.data", ITERATIONS)
    saved, baseline = harness.folder / "copies.profio", harness.folder / "baseline.profio"
    output_of(harness.profio("save -o", saved, capture.path))
    output_of(harness.profio("save --no-times --no-code -o", baseline, capture.path))
    opening = Command("profio report (saved)", [harness.binary, "report", saved])
    unwinding = harness.profio("report", capture.path)
    if agree.document(opening) != agree.document(unwinding):
        raise Failure("the saved profile's report differs from its capture's")
    sizes = [file.stat().st_size for file in (saved, baseline, capture.path)]
    harness.results.agreed(
        f"the same report; {sizes[0]:,} bytes, and {sizes[1]:,} without times and code"
    )
    ours, theirs = harness.race(f"Stack copies, {capture.size}", opening, unwinding)
    harness.results.at_least("Speed-up over unwinding", theirs.seconds / ours.seconds, 5)
    harness.results.at_least("Size of the capture, over the saved one", sizes[2] / sizes[0], 10)


def share_of_check(harness: Harness, report: Command) -> float:
    """No option turns the check off, so perf measures it inside a report."""
    own = harness.folder / "profio.data"
    options: list[Word] = ["-F", "5000", "--call-graph", "dwarf,16384", "-o", own]
    output_of(Command("perf record", [*deep.RECORD, *options, "--", *report.words]))
    script = output_of(Command("perf script", ["perf", "script", "--no-inline", "-i", own]))
    samples = script.decode().strip().split("\n\n")
    checking = sum(bool(re.search(r"\scheck_chains\b", sample)) for sample in samples)
    if not checking:
        raise Failure("perf saw no sample in check_chains")
    return checking / (len(samples) - checking)


def run_chains(harness: Harness) -> None:
    report = harness.profio("report", perf.recording(harness).path)
    shares = [share_of_check(harness, report) for _ in range(harness.repeats)]
    harness.results.at_most(
        "CPU time of checking chains, over that of the rest", statistics.median(shares), 0.1
    )
