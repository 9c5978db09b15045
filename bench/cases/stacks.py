"""What unwinding stack copies costs, what saving them gains, and checking recorded chains."""

import statistics

from bench import agree
from bench.cases import perf
from bench.harness import Harness, Input, with_newest
from bench.inputs import deep
from bench.measure import Command, Failure, output_of

ITERATIONS = 3_500_000


def copies(harness: Harness, name: str, iterations: int) -> Input:
    perf.need_recorder()
    return harness.kept(name, deep.write_copies, harness.scaled(iterations))


def run_unwind(harness: Harness) -> None:
    capture = copies(harness, "copies.data", ITERATIONS)
    export = harness.profio("export --to folded", capture.path)
    script = perf.perf("script --no-inline", capture)
    harness.results.agreed(perf.check_folded(export, script))
    peers = [*with_newest(script), *harness.samply(capture)]
    ours, *theirs = harness.race(f"Stack copies, {capture.size}", export, *peers)
    harness.expect_speed_up(ours, theirs, "script", 8)
    harness.expect_speed_up(ours, theirs, "samply", 1)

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


def run_chains(harness: Harness) -> None:
    """No option turns the check off, so perf measures it inside a report."""
    report = harness.profio("report", perf.recording(harness).path)
    share = statistics.median(
        perf.share_under(harness, report, "check_chains") for _ in range(harness.repeats)
    )
    harness.results.at_most(
        "CPU time of checking chains, over that of the rest", share / (1 - share), 0.1
    )
