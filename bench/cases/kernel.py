"""A real kernel's DWARF: many addresses, one address, and a small profile."""

import shutil
from functools import partial
from pathlib import Path

from bench.cases.symbolizers import Reference, check_addr2line
from bench.harness import Harness, need, with_newest
from bench.inputs import kernel_profile, vmlinux
from bench.measure import Command
from bench.results import MB

ADDRESSES = 100_000
SAMPLES = 2000


def addresses(harness: Harness, name: str, count: int) -> Path:
    kernel = harness.kernel()
    write = partial(vmlinux.write_addresses, kernel)
    return harness.kept(name, write, count, vmlinux.build_id(kernel).hex()).path


def many_addresses(harness: Harness) -> Path:
    return addresses(harness, "addresses.txt", harness.scaled(ADDRESSES))


def one_address(harness: Harness) -> Path:
    return addresses(harness, "address.txt", 1)


def symbolize(harness: Harness, listed: Path) -> Command:
    return harness.profio("symbolize", "-e", harness.kernel(), stdin=listed)


def llvm_symbolizer(harness: Harness, listed: Path) -> Command:
    need("llvm-symbolizer")
    return Command("llvm-symbolizer", ["llvm-symbolizer", f"--obj={harness.kernel()}"], listed)


def run_symbolize(harness: Harness) -> None:
    results, kernel, listed = harness.results, harness.kernel(), many_addresses(harness)
    full, peer = symbolize(harness, listed), llvm_symbolizer(harness, listed)
    commands = [full, full.plus("--no-lines"), *with_newest(peer)]
    if shutil.which("addr2line"):
        commands.append(Command("addr2line -fi", ["addr2line", "-fi", "-e", kernel], listed))
        results.agreed(check_addr2line(full, commands[-1]))
    else:
        results.skipped("addr2line is missing")

    reference = Reference(kernel, peer)
    results.agreed(reference.check(full))
    results.agreed(reference.check(commands[1], lines=False))
    title = f"vmlinux, {harness.scaled(ADDRESSES):,} addresses"
    ours, bare, *theirs = harness.race(title, *commands)
    harness.expect_speed_up(ours, theirs, "llvm-symbolizer", 10)
    results.at_most("Peak RSS in MB", ours.rss / MB, 150)
    results.at_least("Speed-up with `--no-lines`", theirs[0].seconds / bare.seconds, 40)


def run_address(harness: Harness) -> None:
    listed = one_address(harness)
    command, peer = symbolize(harness, listed), llvm_symbolizer(harness, listed)
    harness.results.agreed(Reference(harness.kernel(), peer).check(command))
    ours, llvm = harness.race("vmlinux, one address", command, peer)
    harness.results.at_least("Speed-up over llvm-symbolizer", llvm.seconds / ours.seconds, 3)


def run_report(harness: Harness) -> None:
    kernel = harness.kernel()
    write, source = partial(kernel_profile.write, kernel), vmlinux.build_id(kernel).hex()
    capture = harness.kept("kernel.data", write, SAMPLES, source)
    report = harness.profio("report", "-k", kernel, capture.path)
    harness.check("Kernel profile", report, capture)
    title = f"vmlinux, {SAMPLES:,} samples or one address"
    ours, one = harness.race(title, report, symbolize(harness, one_address(harness)))
    harness.results.at_most("Time over that of one address", ours.seconds / one.seconds, 2)
