"""A real perf.data with many distinct stacks, against perf."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from bench import agree
from bench.harness import Harness, Input, Skip, need, with_newest
from bench.inputs import deep
from bench.measure import Command, Failure, Word, output_of
from bench.results import MB

# Only the workload's functions are compared: docs/perf.md says why other names differ.
OWN = re.compile(r"f\d+|main")
PRINTED_PERCENT = 0.00501  # perf gives totals only as percentages with two decimals.


def need_recorder() -> None:
    need("perf")
    if not deep.can_record():
        raise Skip("perf may not record here; see kernel.perf_event_paranoid")


def recording(harness: Harness) -> Input:
    need_recorder()
    return harness.kept("deep-calls.data", deep.write, harness.scaled(5_000_000))


def perf(shown: str, capture: Input) -> Command:
    return Command(f"perf {shown}", ["perf", *shown.split(), "-i", capture.path])


def check_report(ours: Command, theirs: Command) -> str:
    listed = output_of(theirs.plus("-n", "--sort", "sym")).decode()
    found = re.findall(rf"^ *(\S+)% +\S+% +(\d+) +\[\.\] ({OWN.pattern})\s", listed, re.M)
    rows = agree.document(ours)["events"][0]["rows"]
    named = {row["function"]: row for row in rows if OWN.fullmatch(row["function"] or "")}
    agree.expect_same(
        "self samples",
        {name: row["self_samples"] for name, row in named.items()},
        {name: int(own) for _, own, name in found},
    )
    agree.expect_none(
        "totals",
        [
            f"{name}: {named[name]['total_share']:.3%} instead of {total}%"
            for total, _, name in found
            if abs(100 * named[name]["total_share"] - float(total)) > PRINTED_PERCENT
        ],
    )
    return f"{len(found):,} functions have perf's self samples, and its totals to two decimals"


def own_frames(frames: Iterable[str]) -> str:
    return ";".join(filter(OWN.fullmatch, frames))


def check_folded(ours: Command, theirs: Command) -> str:
    folded: Counter[str] = Counter()
    for line in output_of(ours).decode().splitlines():
        stack, weight = line.rsplit(" ", 1)
        folded[own_frames(stack.split(";"))] += int(weight)
    scripted: Counter[str] = Counter()
    for sample in output_of(theirs.plus("-F", "period,ip,sym")).decode().split("\n\n"):
        if sample.strip():
            period, *frames = sample.strip().splitlines()
            scripted[own_frames(frame.split()[1] for frame in reversed(frames))] += int(period)
    agree.expect_same("the stacks' weights", folded, scripted)
    return f"{len(scripted):,} stacks have the weights that perf script's samples add up to"


def run_report(harness: Harness) -> None:
    capture = recording(harness)
    report = harness.profio("report", capture.path)
    totals, selves = (
        perf(f"report --stdio {each} -g none", capture) for each in ("--children", "--no-children")
    )
    harness.results.agreed(check_report(report.plus("--no-repair"), totals))
    peers = [*with_newest(totals), *with_newest(selves), *harness.samply(capture)]
    cksum = Command("cksum", ["cksum", capture.path])
    ours, *theirs = harness.race(f"perf.data, {capture.size}", report, *peers, cksum)
    harness.expect_speed_up(ours, theirs, "--children", 40)
    harness.expect_speed_up(ours, theirs, "--no-children", 4)
    harness.results.at_most("Time over cksum's", ours.seconds / theirs[-1].seconds, 5)
    harness.results.at_most("Peak RSS in MB", ours.rss / MB, 80)


def run_folded(harness: Harness) -> None:
    capture = recording(harness)
    export, script = harness.profio("export --to folded", capture.path), perf("script", capture)
    harness.results.agreed(check_folded(export.plus("--no-repair"), script))
    ours, *theirs = harness.race(f"perf.data, {capture.size}", export, *with_newest(script))
    harness.expect_speed_up(ours, theirs, "script", 25)


def run_small(harness: Harness) -> None:
    """Most of its time goes to this machine's kallsyms, and to the C library's debug file."""
    need_recorder()
    capture = Input(harness.folder / "small.data", {})
    workload = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=300000"]
    output_of(Command("perf record", [*deep.RECORD, "-g", "-o", capture.path, *workload]))
    report = harness.profio("report", capture.path)
    peers = with_newest(perf("report --stdio --no-children -g none", capture))
    harness.race(f"System calls, {capture.size}", report, report.plus("--no-lines"), *peers)


def share_under(harness: Harness, command: Command, functions: str) -> float:
    """The share of a command's CPU time under the functions that match, by perf's profile of it."""
    own = harness.folder / "profio.data"
    options: list[Word] = ["-F", "5000", "--call-graph", "dwarf,32768", "-m", "128M", "-o", own]
    output_of(replace(command, words=[*deep.RECORD, *options, "--", *command.words]))
    script = output_of(Command("perf script", ["perf", "script", "--no-inline", "-i", own]))
    samples = script.decode().strip().split("\n\n")
    inside = sum(bool(re.search(rf"\s({functions})\b", sample)) for sample in samples)
    if not inside:
        raise Failure(f"perf saw no sample in {functions}")
    return inside / len(samples)
