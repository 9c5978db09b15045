"""Captures of unusual shapes and of the embedded formats."""

from bench.cases import pmclog
from bench.harness import Harness, Input
from bench.inputs import bperf, extremes, replay, sb1250, xlr
from bench.measure import Command
from bench.results import MB

SIZE = 100_000_000


def run_distinct(harness: Harness) -> None:
    capture = harness.kept("distinct.pmclog", extremes.write_distinct, harness.scaled(SIZE))
    command = harness.profio("report", "-k", capture.path.with_suffix(".nm"), capture.path)
    harness.against_cksum("Every stack distinct", command, capture)


def run_processes(harness: Harness) -> None:
    count = harness.scaled(10_000)
    capture = harness.kept("processes.pmclog", extremes.write_crowd, count)
    command = harness.profio("report --by process", "-r", replay.SYSROOT, capture.path)
    harness.against_cksum(f"{count:,} processes", command, capture)


def small_captures(harness: Harness) -> Input:
    return harness.kept("small", replay.write_copies, harness.scaled(1000))


def run_merge(harness: Harness) -> None:
    captures = small_captures(harness)
    command = pmclog.report(harness, *captures.files)
    harness.against_cksum(f"{len(captures.files):,} captures", command, captures)


def run_embedded(harness: Harness, what: str, command: Command, capture: Input) -> None:
    ours, _ = harness.against_cksum(what, command, capture)
    harness.results.at_least(f"{what}: MB/s", capture.path.stat().st_size / MB / ours.seconds, 300)


def run_sb1250(harness: Harness) -> None:
    capture = harness.kept("sb1250.bin", sb1250.write, harness.scaled(SIZE))
    listing, request = (capture.path.with_suffix(suffix) for suffix in (".nm", ".request"))
    command = harness.profio("report", "-k", listing, "--set", f"request={request}", capture.path)
    run_embedded(harness, "SB1250 stream", command, capture)


def run_xlr(harness: Harness) -> None:
    capture = harness.kept("xlr.pfc", xlr.write, harness.scaled(SIZE))
    run_embedded(harness, "XLR rings", harness.profio("counters", capture.path), capture)


def run_bperf(harness: Harness) -> None:
    capture = harness.kept("bperf.bin", bperf.write, harness.scaled(SIZE))
    settings = ("--set", "core=bmips3300", "--set", "mode=dcache")
    listing = capture.path.with_suffix(".nm")
    command = harness.profio("report", "-e", listing, *settings, capture.path)
    run_embedded(harness, "bperf table", command, capture)
